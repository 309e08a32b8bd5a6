"""The same answers, whatever they come in."""

import csv
import gzip
import io
import json
import zipfile

import openpyxl
import pandas
import pytest
from helpers import answer, frft
from made_up_answers import NAMES, table, trials, triples

import frft_engine as fe
from frft_engine.answers.read.groups import read_groups
from frft_engine.answers.read.item_lists import read_items
from frft_engine.api.features import read_features

TRIALS = trials()
TRIPLES = triples(TRIALS)
SHAPE = "head,winner,loser", "{head},{winner},{loser}"
TEXT, FIRST, SECOND = (table(*SHAPE, part) for part in (TRIALS, TRIALS[:12], TRIALS[12:]))
RECORDS = [{key: each[key] for key in ("head", "left", "right", "winner")} for each in TRIALS]
FRAME = pandas.DataFrame(RECORDS)


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def workbook(hidden=(), corner=(0, 0), **sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()  # its first sheet stays empty
    for title, text in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row, cells in enumerate(csv.reader(text.splitlines()), 1 + corner[0]):
            for column, cell in enumerate(cells, 1 + corner[1]):
                sheet.cell(row, column, int(cell) if cell.isdecimal() else cell)
    book.save(data)
    return data.getvalue()


def lines(records):
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.zip", zipped({"a/b.csv": TEXT, "__MACOSX/a/._b.csv": b"\0", "a/.DS_Store": b"\0"})),
        ("a.zip", zipped({"inner.zip": zipped({"a.csv.gz": gzip.compress(TEXT.encode())})})),
        ("a.xlsx", workbook(corner=(3, 2), hidden=["old"], old=FIRST, answers=TEXT)),
        ("download", workbook(answers=TEXT)),
        ("a.xls", TEXT.replace(",", "\t")),  # as web applications name their text
        ("a.mat", TEXT),
        ("a.json", json.dumps(RECORDS, indent=1)),
        ("a.json", json.dumps({"version": 2, "trials": RECORDS})),
        ("a.json", json.dumps([each | {"track": [{"x": 1}]} for each in RECORDS])),
        *(("a.json", FRAME.to_json(orient=each)) for each in ("columns", "index", "split")),
        ("a.json", json.dumps(FRAME.to_dict("list"))),
        ("a.jsonl", lines(RECORDS)),
        ("jatos.txt", lines([RECORDS[:5], RECORDS[5:]])),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_one_table(file, name, content):
    answers = fe.read_answers(file(content, name))
    assert (list(answers), set(answers.participants), answers.notes) == (TRIPLES, {""}, ())


@pytest.mark.parametrize("text", [json.dumps(TRIPLES), lines(TRIPLES)], ids=len)
def test_json_lists_are_bare_rows(file, text):
    assert list(fe.read_answers(file(text, "a.json"))) == TRIPLES


def test_jspsychs_json(file):
    screen = {"stimulus": "<p>Hello</p>", "response": {"Q0": "x"}, "rt": 9000}
    steps = [
        {
            "stimulus": t["head"],
            "choices": [t["left"], t["right"]],
            "response": t["side"],
            "rt": 800,
        }
        for t in TRIALS
    ]
    people = [{"subject": 7, "data": [screen, *steps[:12]]}, {"subject": 8, "data": steps[12:]}]
    options = {"columns": {"head": "stimulus", "options": "choices", "winner": "response"}}
    answers = fe.read_answers(file(json.dumps(people), "a.json"), choices=(0, 1), **options)
    assert (list(answers), set(answers.seconds)) == (TRIPLES, {0.8})
    assert answers.participants.tolist() == ["7"] * 12 + ["8"] * 12
    with pytest.raises(fe.InputError, match=r"a\.json, record 2: winner '0'"):
        fe.read_answers(file(json.dumps(people), "a.json"), **options)


def test_a_workbooks_rows_and_columns_count_as_it_shows_them(file):
    text = table(None, SHAPE[1], found := trials(names=range(6))) + "1,2,2"
    path = file(workbook(corner=(3, 2), answers=text), "a.xlsx")
    answers = fe.read_answers(path, columns={"head": 3, "winner": 4, "loser": 5})
    assert list(answers) == triples(found)
    assert "a.xlsx, row 28: both options are '2'" in answers.notes[0]


@pytest.mark.parametrize(
    "files",
    [
        {"u2.csv": FIRST, "u10.csv": SECOND},
        {"u2/task/data.txt": FIRST, "u10/task/data.txt": SECOND},
        {"u2.xlsx": workbook(a=FIRST), "u10.json": json.dumps(RECORDS[12:])},
        {"all.xlsx": workbook(u2=FIRST, u10=SECOND, notes="Collected in May")},
        {"u2.csv": FIRST, "x.csv": table(SHAPE[0] + ",subject", SHAPE[1] + ",u10", TRIALS[12:])},
    ],
    ids=" ".join,
)
def test_several_tables_are_named_after_their_participants(file, tmp_path, files):
    paths = [file(content, f"data/{name}") for name, content in files.items()]
    for source in paths, tmp_path / "data", file(zipped(files), "data.zip"):
        answers = fe.read_answers(source)
        assert list(answers) == TRIPLES
        assert answers.participants.tolist() == ["u2"] * 12 + ["u10"] * 12


def test_what_else_a_folder_holds_is_named(file, tmp_path):
    others = {"empty.csv": "", "map.csv": "item,x1\na,1\n", "a.png": b"\0", "~$a.xlsx": b"\0"}
    paths = [file(content, name) for name, content in {"answers.csv": TEXT, **others}.items()]
    answers = fe.read_answers(tmp_path)
    assert (list(answers), set(answers.participants)) == (TRIPLES, {""})
    assert [[name for name in others if name in note] for note in answers.notes] == [
        ["empty.csv", "map.csv"],
        ["a.png"],
    ]
    with pytest.raises(fe.InputError, match=r"empty\.csv is empty"):
        fe.read_answers(paths[:2])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("u1 (1).csv", FIRST),
        ("u1.xlsx", workbook(a=FIRST)),
        ("sorted.csv", table(*SHAPE, sorted(TRIALS[:12], key=str))),
        ("all.csv", table(SHAPE[0] + ",subject", SHAPE[1] + ",u", TRIALS)),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_a_file_that_is_there_twice_is_refused(file, tmp_path, name, content):
    path, _, _ = file(FIRST, "u1.csv"), file(SECOND, "u2.csv"), file(content, name)
    with pytest.raises(fe.InputError, match=r"has the same answers as .* leave it out") as refusal:
        fe.read_answers(tmp_path)
    assert name in str(refusal.value)
    with pytest.raises(fe.InputError, match="is given twice"):
        fe.read_answers([path, tmp_path / "." / path.name])


@pytest.mark.parametrize(("title", "cells"), [("subject", "ab"), ("rt", "12")])
def test_two_people_may_agree_where_something_tells_them_apart(file, title, cells):
    paths = [
        file(table(f"{SHAPE[0]},{title}", f"{SHAPE[1]},{c}", TRIALS), f"{c}.csv") for c in cells
    ]
    assert list(fe.read_answers(paths)) == TRIPLES * 2


MANY = [
    each | {"rt": 500 + k, "who": k // 50, "visit": k // 10} for k, each in enumerate(trials(300))
]


@pytest.mark.parametrize(
    ("more", "parts"),
    [
        (("", ""), [MANY[:200], MANY[200:], MANY[200:240]]),
        ((",subject", ",u"), [sorted(MANY, key=str), MANY[:150], MANY[150:]]),
        ((",rt", ",{rt}"), [MANY[:200], MANY[150:]]),
        ((",subject", ",u{who}"), [MANY[:200], sorted(MANY[150:], key=str)]),
        (("", ""), [MANY[:200], MANY[150:]]),
        (("", ""), [MANY[:150], MANY[100:]]),
        (("", ""), [MANY, [each for each in MANY if each["number"] % 7]]),
        ((",subject", ",u{visit}"), [MANY[:200], MANY[:99:-1]]),
        ((",rt", ",{rt}"), [MANY[:200], MANY[180:]]),
    ],
    ids=[
        *("autosave", "sorted", "same times", "same person", "next", "previous", "cleaned"),
        *("short visits", "a few same times"),
    ],
)
def test_answers_that_are_there_twice_in_part_are_refused(file, more, parts):
    texts = (table(SHAPE[0] + more[0], SHAPE[1] + more[1], part) for part in parts)
    paths = [file(text, f"{k}.csv") for k, text in enumerate(texts)]
    with pytest.raises(fe.InputError, match="has the same answers as"):
        fe.read_answers(paths)


def test_people_who_get_one_list_from_different_starts_may_agree_on_most(file):
    other = [each | {"winner": each["loser"], "loser": each["winner"]} for each in MANY[:1]]
    parts = MANY, MANY[200:] + other + MANY[1:200]
    paths = [file(table(*SHAPE, part), f"{k}.csv") for k, part in enumerate(parts)]
    assert len(fe.read_answers(paths)) == 600


@pytest.mark.parametrize("people", [4, 60])
def test_a_cleaned_copy_is_found_whosever_it_is(file, tmp_path, people):
    for person in range(people):
        file(table(*SHAPE, trials(200 - person, person)), f"{person}.csv")
    assert len(set(fe.read_answers(tmp_path).participants)) == people
    cleaned = [each for k, each in enumerate(trials(201 - people, people - 1)) if k % 9]
    file(table(*SHAPE, cleaned), "tidy.csv")
    with pytest.raises(
        fe.InputError, match=rf"tidy.csv has the same answers as .*{people - 1}.csv"
    ):
        fe.read_answers(tmp_path)


def test_one_who_leaves_a_questionnaire_early_may_agree_with_another(file):
    first, other = MANY[:20], MANY[0] | {"winner": MANY[0]["loser"], "loser": MANY[0]["winner"]}
    parts = first, [other, *first[1:]], first[:12]
    paths = [file(table(*SHAPE, part), f"{k}.csv") for k, part in enumerate(parts)]
    assert len(fe.read_answers(paths)) == 52
    with pytest.raises(fe.InputError, match="has the same answers as"):
        fe.read_answers(paths[::2])


def test_one_person_may_come_twice(file):
    paths = [
        file(table(SHAPE[0] + ",subject", SHAPE[1] + ",u", trials(150, seed)), f"{seed}.csv")
        for seed in (1, 2)
    ]
    assert len(fe.read_answers(paths)) == 300


@pytest.mark.parametrize(
    "other",
    [
        "subject,stimulus,response\n1,age,30\n1,hand,left\n",
        "id,age,sex,hand\n" + "".join(f"{k},{18 + k % 9},{k % 2},1\n" for k in range(20)),
    ],
    ids=["a survey", "people"],
)
def test_other_tables_are_still_passed_over(file, tmp_path, other):
    file(table(*SHAPE, trials(99, names=range(20))), "a.csv"), file(other, "b.csv")
    assert len(fe.read_answers(tmp_path)) == 99


def test_no_file_loses_all_its_answers_among_the_others(file, tmp_path):
    file(table("head,left,right,winner", "{head},{left},{right},{winner}", MANY), "a.csv")
    file(table("head,left,right,winner", "{head},{left},{right},k{side}", TRIALS), "b.csv")
    with pytest.raises(fe.InputError, match=r"b\.csv, row 2: .* gives no answer at all"):
        fe.read_answers(tmp_path)
    for shape in [
        ("oben,l,r,wahl", "x{head},x{left},x{right},x{winner}"),
        ("head,left,winner", "{head},{left},{winner}"),
    ]:
        file(table(*shape, TRIALS), "b.csv")
        with pytest.raises(fe.InputError, match=r"b\.csv seems to hold answers too"):
            fe.read_answers(tmp_path)


def test_two_people_may_agree_on_a_few_questions_that_all_were_asked(file, tmp_path):
    for name, row in ("a", SHAPE[1]), ("b", SHAPE[1]), ("c", "{head},{loser},{winner}"):
        file(table(SHAPE[0], row, TRIALS[:5]), f"{name}.csv")
    assert len(fe.read_answers(tmp_path)) == 15


@pytest.mark.parametrize("names", [NAMES, range(6)], ids=["names", "indexes"])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("oben,ja,nein", SHAPE[1]),
        ("kopf,beide,taste", "{head},{left}|{right},f"),
        ("head,left,right,key", "x{head},x{left},x{right},f"),
    ],
)
def test_a_file_of_answers_under_other_titles_is_not_passed_over(
    file, tmp_path, names, header, row
):
    found = trials(names=names)
    file(table(*SHAPE, found[:12]), "u1.csv"), file(table(header, row, found[12:]), "u2.csv")
    with pytest.raises(fe.InputError, match=r"u2\.csv seems to hold answers too.* their titles"):
        fe.read_answers(tmp_path)


@pytest.mark.parametrize(
    ("name", "content"),
    [("b.csv.gz", b"text"), ("b.json", '[{"head": '), ("b.csv", SECOND.encode("utf-16-le"))],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_nor_is_a_damaged_one(file, tmp_path, name, content):
    file(FIRST, "a.csv"), file(content, name)
    with pytest.raises(fe.InputError, match=name):
        fe.read_answers(tmp_path)


def test_a_list_of_the_trials_is_passed_over(file, tmp_path):
    file(table("head,left,right,winner", "{head},{left},{right},{winner}", TRIALS), "a.csv")
    file(table("head,left,right", "{head},{left},{right}", TRIALS), "conditions.csv")
    assert list(fe.read_answers(tmp_path)) == TRIPLES


def test_an_export_is_read_beside_its_other_files(tmp_path):
    with fe.Session.create(tmp_path / "s.frft", 5, strategy="random", dim=1) as session:
        for count, who in enumerate("0123", 1):
            answer(session, count, lambda head, left, right: left, who)
    frft("export", tmp_path / "s.frft", "-o", tmp_path / "out", check=True)
    (tmp_path / "out" / "README.txt").write_text('"Wave one" was run in May\n')
    assert list(fe.read_answers(tmp_path / "out")) == list(session.answers())


@pytest.mark.parametrize("name", ["a.json", "a.csv"])
def test_a_nested_field_can_be_named(file, name):
    records = [
        {"response": {"age": 30}},
        *({**r, "response": {"Q0": r["winner"]}} for r in RECORDS),
    ]
    frame = pandas.DataFrame(records)[["head", "left", "right", "response"]]
    flat = frame.assign(response=frame.response.map(json.dumps))
    path = file(frame.to_json(orient="records") if name == "a.json" else flat.to_csv(), name)
    for source in path, frame:
        assert list(fe.read_answers(source, columns={"winner": "response.Q0"})) == TRIPLES
        with pytest.raises(fe.InputError, match=r"give --winner response\.Q0"):
            fe.read_answers(source)


def test_jspsychs_default_data_are_refused_with_what_to_save(file):
    path = file(json.dumps([{"trial_type": "button", "stimulus": "oak", "response": 0}]), "a.json")
    with pytest.raises(fe.InputError, match="save_trial_parameters"):
        fe.read_answers(
            path, columns={"head": "stimulus", "options": "choices", "winner": "response"}
        )


def with_a_password():
    data = bytearray(zipped({"a.csv": TEXT}))
    data[data.index(b"PK\x01\x02") + 8] |= 1
    return bytes(data)


def far_apart():
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1000000"] = "x"
    book.save(data)
    return data.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.rds", gzip.compress(b"X\n"), "is an R data file, .* write.csv"),
        ("a.parquet", b"PAR1\0", "is a Parquet"),
        ("a.npz", zipped({"a.npy": b""}), "is an archive of NumPy arrays"),
        ("a.tar.gz", gzip.compress(b"\0" * 512), "unpack it"),
        ("a.zip", zipped({"a.mat": b"\0"}), "a.zip/a.mat is a MATLAB file"),
        ("a.zip", zipped({}), "holds no files"),
        ("a.zip", zipped({"a.csv": TEXT})[:-30], "a.zip is damaged or cut off"),
        ("a.zip", with_a_password(), "password"),
        ("a.xlsx", zipped({"xl/workbook.xml": "<"}), "cannot be read as a workbook"),
        ("a.xlsx", far_apart(), "cannot be read as a workbook"),
        ("a.xlsx", workbook(), "is empty"),
        ("a.json", "[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_what_cannot_be_read_is_named(file, name, content, message):
    with pytest.raises(fe.InputError, match=message):
        fe.read_answers(file(content, name))


@pytest.mark.parametrize(
    ("limit", "most"), [("MAX_BYTES", 3000), ("MAX_ROWS", 100), ("MAX_FILES", 9)]
)
def test_the_limits_are_on_all_files_together(file, monkeypatch, limit, most):
    monkeypatch.setattr(f"frft_engine.answers.read.cells.{limit}", most)
    with pytest.raises(fe.InputError, match="past the limit"):
        fe.read_answers(file(zipped({f"{k}.csv": TEXT for k in range(10)}), "a.zip"))


RUSSIAN, JAPANESE = ["дуб", "ель", "вяз", "липа"], ["りんご", "みかん", "表", "ぶどう"]


@pytest.mark.parametrize(
    ("names", "encoding"), [(RUSSIAN, "cp1251"), (JAPANESE, "shift_jis"), (RUSSIAN, "utf-16-le")]
)
def test_an_encoding_can_be_given(file, names, encoding):
    path = file(table(*SHAPE, found := trials(names=names)).encode(encoding))
    assert list(fe.read_answers(path, encoding=encoding)) == triples(found)
    try:
        said = " ".join(fe.read_answers(path).notes)
    except fe.InputError as error:
        said = str(error)
    assert "--encoding" in said


def test_a_stray_byte_is_noted_and_need_not_garble_the_rest(file):
    text = table(SHAPE[0] + ",note", SHAPE[1] + ",", found := trials(names=["é", "ü", "ñ", "ø"]))
    path = file(text.encode().rstrip() + b"caf\xe9")
    assert (
        "is not UTF-8, and was read as cp1252, so that line 2 has" in fe.read_answers(path).notes[0]
    )
    answers = fe.read_answers(path, encoding="utf-8")
    assert list(answers) == triples(found)
    assert "line 25 has 'caf\ufffd'" in answers.notes[0]


def test_a_refusal_mentions_the_encoding(file):
    path = file(table("цель,winner,loser", SHAPE[1], TRIALS).encode("cp1251"))
    with pytest.raises(fe.InputError, match=r"no column 'цель' .* is not UTF-8"):
        fe.read_answers(path, columns={"head": "цель"})
    with pytest.raises(fe.InputError, match="there is no encoding 'russian'"):
        fe.read_answers(path, encoding="russian")


@pytest.mark.parametrize(
    ("read", "right"),
    [
        (lambda *given: read_features(*given).labels, ("дуб", "ель")),
        (lambda *given: list(read_items(*given)), ["дуб", "ель"]),
        (
            lambda path, encoding=None: read_groups(path, "age", "item", encoding),
            {"дуб": "1", "ель": "2"},
        ),
    ],
)
def test_the_other_readers_take_workbooks_and_encodings(file, read, right):
    text = "\n".join(["item,age", "дуб,1", "ель,2"])
    assert read(file(workbook(a=text), "a.xlsx")) == right
    with pytest.warns(UserWarning, match="was read as cp1251"):
        assert read(file(text.encode("cp1251")), "cp1251") == right
    with pytest.warns(UserWarning, match="give --encoding"):
        assert read(file(text.encode("cp1251"))) != right


def test_features_are_not_picked_from_among_several_sheets(file):
    with pytest.raises(fe.InputError, match="holds several tables"):
        read_features(file(workbook(a="item,x\na,1", b="item,x\na,2"), "a.xlsx"))


def test_groups_come_from_joined_files_and_from_folders(file, tmp_path):
    joined = file("participant,age\na,old\nAge,Participant\nyoung,b\n")
    file("head,age\nx,old\n", "people/a.csv"), file("age,head\nyoung,x\n", "people/b.csv")
    for path in joined, tmp_path / "people":
        assert read_groups(path, "age") == {"a": "old", "b": "young"}
