"""The shapes that comparisons come in, as files and as frames."""

from collections import Counter
from pathlib import Path

import pandas
import pytest

import frft_engine as fe
from frft_engine.answers.read import headers

CASES = Path(__file__).with_name("cases")
TRUE = ["teak", "pine", "oak", "larch", "elm", "ash"]
PAIRS = [("ash", "elm"), ("elm", "fir"), ("fir", "ash")]


def outcomes(answers):
    return [(row["winner"], row["loser"]) for row in answers.table()]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("model_a,model_b,winner,judge", ["model_a,x", "model_b,x", "tie (bothbad),x"]),
        (
            "model_a,model_b,conversation_a,conversation_b,winner",
            ["1,2,a", "3,4,B", "5,6,both_bad"],
        ),
        ("model_a,model_b,winner_model_a,winner_model_b,winner_tie", ["1,0,0", "0,1,0", "0,0,1"]),
        (
            "INPUT:image_left,INPUT:image_right,OUTPUT:result,ASSIGNMENT:worker_id",
            ["L,x", "RIGHT,x", "equal,x"],
        ),
        ("condition_A,condition_B,is_B_selected", ["false", "TRUE", "0.5"]),
        ("condition_1,condition_2,selection", ["1", "2", "tie"]),
        ("left,right,label,worker", ["ash,x", "fir,x", "draw,x"]),
    ],
)
def test_the_usual_titles_of_two_sides(file, header, cells):
    path = file(
        "\n".join(
            [header, *(",".join([*pair, own]) for pair, own in zip(PAIRS, cells, strict=True))]
        )
    )
    for answers in fe.read_answers(path), fe.read_answers(pandas.read_csv(path)):
        assert outcomes(answers) == [("ash", "elm"), ("fir", "elm"), ("tie", None)]
        assert answers.notes == ()
        assert set(answers.participants) == {"x" if cells[0].endswith("x") else ""}


def test_a_flag_is_not_taken_for_the_item_of_that_number(file):
    answers = fe.read_answers(file("item_a,item_b,a_won\n0,1,1\n1,2,0\n2,0,1\n0,1,0"))
    assert list(answers) == [(0, 1), (2, 1), (2, 0), (1, 0)]


def test_ones_beside_zeros_may_be_either_side(file):
    rows = "".join(f"{a},{b},{k % 2}\n" for k, (a, b) in enumerate(PAIRS * 4))
    with pytest.raises(fe.InputError, match="--choices LEFT,RIGHT"):
        fe.read_answers(file(f"item_1,item_2,winner\n{rows}"))


@pytest.mark.parametrize("name", ["pairs_win_matrix", "whole_rankings", "best_worst_long"])
def test_a_case_gives_its_order_however_it_is_saved(file, name):
    text = (CASES / f"{name}.csv").read_text()
    saved = "Exported today\r\n\r\n" + text.replace(",", ";").replace("\n", "\r\n\r\n", 3)
    frame = pandas.read_csv(CASES / f"{name}.csv", index_col=0 if "matrix" in name else None)
    clean = fe.read_answers(file(text))
    assert fe.rank(clean).order() == TRUE
    for given in file(saved, "saved.csv"), frame:
        assert fe.read_answers(given).table() == clean.table()


def test_a_matrix_counts_wins_and_halves(file):
    answers = fe.read_answers(file("wins,a,b,c\nb,1,-,0\na,,2,0.5\nc,1.5,0,x"))
    assert Counter(outcomes(answers)) == {
        ("a", "b"): 2,
        ("b", "a"): 1,
        ("c", "a"): 1,
        ("tie", None): 1,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",a,b,c\na,0,1,2\nb,1,0,3\nc,2,3,0", "symmetric"),
        (",a,b,c,d\na,0,1,2,1\nb,2,0,3,1\nc,2,3,0,1\ne,1,1,1,0", "row 5: 'e' has no column"),
        ("id,item,rank\n1,a,1\n1,b,0\n2,a,1\n2,b,2", "a rank of 0 in this set may be the first"),
        ("id,item,rank\n1,a,1\n1,b,2\n1,c,-99", "'-99' is not a rank"),
        ("rank_1,rank_2,rank_3\na,b,a\nb,c,", "row 2: 'a' is ranked twice"),
        (",a,b\na,0,0.7\nb,0.3,0", "row 2: '0.7' is no count of wins"),
        (",a,b\na,0,1.5\nb,1,0", "half a win over 'b'"),
        ("id,item,value\n1,a,1\n1,b,-1\n1,c,0\n1,a,0", "row 5: 'a' is in this set already"),
        ("id,item,value\n1,a,1\n1,b,1\n1,c,-1", "row 2: this set has more than one best"),
        ("id,item,rank\n1,a,1\n1,b,2\n1,c,last", "row 4: 'last' is not a rank"),
    ],
)
def test_what_is_refused(file, text, message):
    with pytest.raises(fe.InputError, match=message):
        fe.read_answers(file(text))


def test_a_row_per_item_with_its_rank(file):
    answers = fe.read_answers(file("judge,item,rank\nx,a,2\ny,c,1\nx,b,1\nx,c,3\ny,a,3\ny,b,2"))
    assert list(zip(answers, answers.participants, strict=True)) == [
        (tuple("bac"), "x"),
        (tuple("cba"), "y"),
    ]


def test_uneven_rankings_become_their_pairs(file):
    answers = fe.read_answers(file("rank_1,rank_2,rank_3\na,b,c\nc,d,\n"))
    assert list(answers) == list(map(tuple, ["ab", "ac", "bc", "cd"]))
    assert answers.participants.tolist() == ["row 2"] * 3 + ["row 3"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("id,item,position,value\n1,c,1,-1\n1,a,2,1\n1,b,3,0", ["abc"]),
        ("id,item,position,best,worst\n1,c,1,0,1\n1,a,2,1,0\n1,b,3,0,0", ["abc"]),
        ("model_a,model_b,a_won,b_won\nx,y,0,0\nx,y,1,0\nx,y,0,1\nx,y,1,1", ["xy", "yx"]),
        ("player1,player2,player1_wins,player2_wins\nx,y,1,2", ["xy", "yx", "yx"]),
        ("model_a,model_b,left_won\nx,y,0", ["yx"]),
        ("winner_name,loser_name\nx,y", ["xy"]),
        ("rank_1,rank_2,rank_3\nx,NA,y\ny,x,NA", [("x", "NA", "y"), ("y", "x", "NA")]),
        ("rank_1,rank_2,rank_3\nx,y,NA\ny,NA,NA\ny,x,NA", ["xy", "yx"]),
        (",X,Y,Total\nx,0,2,2\ny,0,0,0\nTotal,0,2,2", ["xy", "xy"]),
    ],
)
def test_no_column_is_misread_or_lost(file, text, expected):
    assert list(fe.read_answers(file(text))) == list(map(tuple, expected))


def test_a_third_choice_is_a_tie(file):
    answers = fe.read_answers(file("left,right,winner\nx,y,H\nx,y,A\nx,y,D"), choices="HAD")
    assert outcomes(answers) == [("x", "y"), ("y", "x"), ("tie", None)]


def test_a_long_frame_is_read_as_its_file_is(tmp_path):
    rows = [(*PAIRS[k % 3], ("left", "right", "tie")[k % 7 % 3], f"j{k % 4}") for k in range(1500)]
    rows[900], rows[1200] = (None,) * 4, ("ash", "elm", None, "j0")
    rows[1301:1303] = ("a\0b", "elm", "left", "j0"), ("a\0c", "elm", "left", "j0")
    rows[1300] = "ASH".lower(), "elm", "left", "j0"  # an equal text, but another object
    frame = pandas.DataFrame(rows, columns=["left", "right", "winner", "judge"], dtype=object)
    found = fe.read_answers(frame)
    in_parts = [
        row for at in range(0, 1500, 300) for row in fe.read_answers(frame[at : at + 300]).table()
    ]
    assert found.table() == in_parts
    assert {"a\0b", "a\0c"} < set(found.items)
    assert found.notes == ("1 row unanswered, left out",)


def test_winners_called_left_do_not_make_each_row_a_suspected_header(file, monkeypatch):
    calls, layout_of = [], headers.Cutter._layout_of  # noqa: SLF001
    monkeypatch.setattr(
        headers.Cutter, "_layout_of", lambda *given: calls.append(1) or layout_of(*given)
    )
    fe.read_answers(file("left,right,winner\n" + "ash,elm,left\nelm,fir,right\n" * 500))
    assert len(calls) == 2
