import csv
import gzip
import io
import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from helpers import TRUTH
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import frft_engine as fe
from frft_engine.answers.read.item_lists import read_items
from frft_engine.answers.write import csv_bytes, embedding_csv, write_whole
from frft_engine.evaluation.coverage import remarks
from frft_engine.simulation.truth_files import read_geometry

CLEAN = "head,winner,loser\n007,NA,Zürich\nNA,red oak,007\n007,NA,Zürich\n"
TRIPLES = [("007", "NA", "Zürich"), ("NA", "red oak", "007"), ("007", "NA", "Zürich")]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", ", ", " ,")),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", "\n,,\n", ",,\n")),
        CLEAN.replace("head,winner,loser", " HEAD , Winner,LOSER "),
        CLEAN.rstrip(),
        CLEAN + "head,winner,loser\n",
        "Trees, second wave, spring\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "loser,note,head,winner\nZürich,,007,NA\n007,x,NA,red oak\nZürich,,007,NA\n",
        "head,left,right,winner\n007,Zürich,NA,NA\nNA,red oak,007,Left\n007,NA,Zürich,NA\n",
    ],
)
def test_files_as_people_save_them(file, content):
    assert list(fe.read_answers(file(content))) == TRIPLES


def test_gzip(file):
    assert list(fe.read_answers(file(gzip.compress(CLEAN.encode()), "a.csv.gz"))) == TRIPLES


@pytest.mark.parametrize(
    "content",
    [
        "0,1,2\n3,2,1\n",
        "0 1 2\n3  2 1\n",
        "My triples\n0;1;2\n3;2;1\n",
        "# head winner loser\n0 1 2\n3 2 1\n",
        "0.000000e+00 1.000000e+00 2.000000e+00\n3.000000e+00 2.000000e+00 1.000000e+00\n",
        ",head,winner,loser\n0,0,1,2\n1,3,2,1\n",
        "head,left,right,winner\n0,1,2,1.0\n1,2,3,\n3,1,2,2.0\n",
    ],
)
def test_indexes(file, content):
    answers = fe.read_answers(file(content))
    assert (answers.items, answers.triples.tolist()) == ((0, 1, 2, 3), [[0, 1, 2], [3, 2, 1]])


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, float])
def test_npy_from_one_has_no_item_zero(tmp_path, dtype):
    np.save(tmp_path / "t.npy", np.array([[1, 2, 3], [4, 3, 2]], dtype))
    answers = fe.read_answers(tmp_path / "t.npy")
    assert (answers.items, list(answers)) == ((1, 2, 3, 4), [(1, 2, 3), (4, 3, 2)])


def test_gaps_and_islands_are_pointed_out(file):
    found = "\n".join(remarks(fe.read_answers(file("0,1,2\n1,2,3\n5,6,7\n"))))
    assert "no answer mentions 1 of the items, so their places mean nothing: 4" in found
    assert "2 groups" in found
    assert "the smallest is 5, 6, 7" in found
    assert fe.read_answers(file("101,5000,9999\n")).items == (101, 5000, 9999)
    assert "differ only in case" in fe.read_answers(file(CLEAN + "na,007,Zürich\n")).notes[0]


def test_salmon(file):
    answers = fe.read_answers(
        file(
            "winner,head,left,right,alg_ident,puid,response_time,head_html,loser\n"
            "2,0,1,2,TSTE,u1,4.5,<img src='a.png' />,1\n"
        )
    )
    assert list(answers) == [(0, 2, 1)]
    assert (*answers.participants, *answers.roles, *answers.seconds) == ("u1", "tste", 4.5)
    assert answers.chose_left.tolist() == [0]


def test_triplettools(file):
    answers = fe.read_answers(
        file(
            "head,winner,loser,worker_id,rt,Center,Left,Right,Answer,sampleAlg,sampleSet\n"
            "0,1,2,7,1500,ash,fir,elm,elm,random,train\n"
            "0,0,2,7,900,ash,ash,fir,ash,check,NA\n"
            "1,2,1,7,800,elm,elm,fir,fir,check,NA\n"
        )
    )
    assert list(answers) == [("ash", "elm", "fir")]
    assert answers.seconds.tolist() == [1.5, 0.9, 0.8]
    assert remarks(answers) == ["attention checks, not fitted: 2, of which 1 failed"]


def test_next(file):
    shown = [{"label": label, "index": k} for k, label in enumerate(["right", "center", "left"])]
    answered = {"index_winner": 0, "q": [2, 0, 1], "response_time": 2, "alg_label": "Test"}
    questions = [{"target_indices": shown} | answered, {"target_indices": shown}]
    answers = fe.read_answers(
        file(json.dumps({"participant_responses": {"u": questions}}), "n.json")
    )
    assert list(answers) == [(1, 0, 2)]
    assert answers.notes == ("1 row unanswered, left out",)


@pytest.mark.parametrize("choices", [("0", "1"), ("f", "j")])
def test_jspsych(file, choices):
    content = (
        "rt,trial_type,target,a,b,response,subject_id\n"
        '900,instructions,,,,"{""Q0"":1}",s\n'
        f"1200,choice,2,1,0,{choices[0]},s\n1300,choice,2,1,0,{choices[1]},s\nnull,choice,0,1,2,null,s\n"
    )
    columns = {"head": "target", "left": "a", "right": "b", "winner": "response"}
    answers = fe.read_answers(file(content), columns=columns, choices=choices)
    assert list(answers) == [(2, 1, 0), (2, 0, 1)]
    assert answers.notes == ("1 row with no question, left out", "1 row unanswered, left out")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("head,winner,loser\n", "holds no answers"),
        ("a,b,c\n0,1,2\n", "row 1: found 'a', 'b', 'c', but not"),
        ("head,left,right\n0,1,2\n", "--winner"),
        (",1,2\n0,1,2\n", "but not the columns"),
        ("0,1,2\nNaN,1,2\n", "row 2: the head is missing"),
        ("0,1,2,1\n", "but not the columns"),
        ("head,winner,loser,Head\n0,1,2,3\n", "two columns are called 'head'"),
        (
            "head,left,right,winner\n\nfir,ash,elm,oak\n",
            r"row 3: winner 'oak' is neither option \('ash', 'elm'\)",
        ),
        (CLEAN + "a,b,b\n", "row 5: both options are 'b'"),
        (CLEAN + ",a,b\n", "row 5: the head is missing"),
        (CLEAN + "a,b\n", "row 5: the loser"),
        (CLEAN + "a,b,c,d\n", "row 5: it has more cells than there are columns"),
        (CLEAN + 'a,b,"c\nd,e,f\n', "row 5: .*quotation"),
        (CLEAN.encode("utf-16-le"), "not text"),
    ],
)
def test_bad_tables(file, content, message):
    with pytest.raises(fe.InputError, match=f"answers.csv.*{message}"):
        fe.read_answers(file(content))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.npy", "text", "not a NumPy array"),
        ("a.json", "{", "not valid JSON"),
        ("a.json", "[]", "is empty"),
        ("a.json", "7", "no list of records"),
        ("a.json", '{"participant_responses": {"u": [{}]}}', "participant u, question 1"),
        ("a.csv.gz", "text", "decompressed"),
        ("a.xlsx", b"PK\x03\x04", "damaged or cut off"),
    ],
)
def test_bad_files(file, name, content, message):
    with pytest.raises(fe.InputError, match=message):
        fe.read_answers(file(content, name))


@pytest.mark.parametrize(("limit", "name"), [("MAX_ROWS", "a.csv"), ("MAX_BYTES", "a.csv.gz")])
def test_limits(file, monkeypatch, limit, name):
    monkeypatch.setattr(f"frft_engine.answers.read.cells.{limit}", 200)
    content = b"0,1,2\n" * 500
    with pytest.raises(fe.InputError, match="past the limit"):
        fe.read_answers(file(gzip.compress(content) if name.endswith("gz") else content, name))


@given(
    st.lists(
        st.text("=+-@'\" ,;\t\r\n<>aü7", min_size=1, max_size=5),
        min_size=3,
        max_size=3,
        unique=True,
    )
)
def test_our_csv_is_inert_and_reads_back(names):
    names = [*names, "=HYPERLINK(1)", "<script>"]
    rows = [tuple(names[:3]), tuple(names[2:])]
    content = csv_bytes(["head", "winner", "loser"], rows)
    for text in (content, embedding_csv(names, np.ones((5, 2)))):
        for row in csv.reader(io.StringIO(text.decode(), newline="")):
            assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in row)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.csv").write_bytes(content)
        assert list(fe.read_answers(Path(folder, "a.csv"))) == rows


def test_a_failed_write_leaves_the_old_file(file, monkeypatch):
    def full(_):
        raise OSError("No space left on device")

    path = file("old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        write_whole(path, b"new")
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


def as_text(array, separator=",", labels=None, header=None):
    rows = [
        [*([labels[i]] if labels else []), *map(str, row)] for i, row in enumerate(array.tolist())
    ]
    return "\n".join(separator.join(row) for row in [*([header] if header else []), *rows])


POINTS, NAMES, NUMBERS = TRUTH[:4], list("abcd"), list("0123")
MATRIX = cdist(POINTS, POINTS)


@pytest.mark.parametrize(
    "content",
    [
        as_text(POINTS),
        as_text(POINTS, " "),
        "x,y,note\n" + as_text(POINTS).replace("\n", ",ok\n"),
        as_text(POINTS, ";").replace(".", ","),
        as_text(POINTS, header=["0", "1"]),
        "Colours 2024\n\n" + as_text(POINTS, "\t", NAMES, ["Name", "x", "y"]),
        as_text(POINTS, ",", NUMBERS, ["", "0", "1"]),
        embedding_csv([7, 8, 9, 10], POINTS),
        embedding_csv(["007", "a", "b", "1"], POINTS),
    ],
)
def test_points(file, content):
    assert np.allclose(read_geometry(file(content)), POINTS)


@pytest.mark.parametrize(
    "content",
    [
        as_text(MATRIX),
        as_text(MATRIX, header=NAMES),
        as_text(MATRIX, ";", NAMES, ["", *NAMES]).encode("utf-16"),
        as_text(MATRIX, ",", NUMBERS, ["", *NUMBERS]),
        "\n".join(",".join(map(str, row[: i + 1])) for i, row in enumerate(MATRIX.tolist())),
    ],
)
def test_matrices(file, content):
    assert np.allclose(read_geometry(file(content)), MATRIX)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (as_text(1 - MATRIX), "--kind"),
        ("1,2\n3,x\n5,6\n", "row 2: 'x' is not a number"),
        ("1,x\n3,4\n5,6\n7,8\n", "row 1: 'x' is not a number"),
        ("1,2\n3\n5,6\n", "row 2: a number is missing"),
        ("item,x,y\na,n/a,1\nb,2,3\nc,4,5\nd,6,7\n", "row 2: 'n/a' is not a number"),
        ("a,1,1\nb,2,3\nc,4,5\nTotal,7,9\n", "row 4: this looks like a summary"),
        ('1.5,1\n2,3\n"1,200",5\n', "row 3: '1,200' is not a number"),
        ("a,b\nc,d\n", "no rows of numbers"),
    ],
)
def test_bad_geometry(file, content, message):
    with pytest.raises(fe.InputError, match=message):
        read_geometry(file(content))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "007\r\n\r\n red oak \r\nZürich, CH"),
        ("a.txt", "007\nred oak\nZürich, CH\n".encode("utf-16")),
        ("a.csv", '007\nred oak\n"Zürich, CH"\n'),
        ("a.csv", 'item,n\n007,1\nN,Item\n2,red oak\n3,"Zürich, CH"\n'),
        ("a.csv", 'Item\n007\nred oak\n"Zürich, CH"\n'),
        ("a.csv", "My list\n\nid; NAME \n1;007\n;\n2;red oak\n3;Zürich, CH\n".encode("cp1252")),
    ],
)
def test_item_lists(file, name, content):
    assert list(read_items(file(content, name))) == ["007", "red oak", "Zürich, CH"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\nb\na\n", "row 3: 'a' is in row 1"),
        ("a,1\nb,2\n", "row 1: more cells"),
        ("item,x\n,1\n", "row 2"),
    ],
)
def test_bad_item_lists(file, content, message):
    with pytest.raises(fe.InputError, match=message):
        read_items(file(content))
