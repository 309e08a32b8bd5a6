"""Participants, roles, times and marks are read, or else named in a note."""

import numpy as np
import pandas
import pytest
from helpers import answer
from made_up_answers import table, trials

import frft_engine as fe
from frft_engine.answers.write import csv_bytes
from frft_engine.api.inputs import as_answers

TRIALS = trials(12)


@pytest.fixture
def read(file):
    def with_column(title, *cells, **columns):
        found = [each | {"cell": cells[k % len(cells)]} for k, each in enumerate(TRIALS)]
        text = table(f"head,winner,loser,{title}", "{head},{winner},{loser},{cell}", found)
        return fe.read_answers(file(text), columns=columns)

    return with_column


@pytest.mark.parametrize(
    ("title", "cell", "seconds", "is_noted"),
    [
        ("seconds", 120, 120, False),
        ("seconds", 1500, 1500, True),
        ("WorkTimeInSeconds", 240, 240, False),
        ("Response time (s)", 120, 120, False),
        ("Response time (s)", 1500, 1.5, True),
        ("rt_ms", 80, 0.08, False),
        ("rt", "1,5", 1.5, False),
        ("rt", 1500, 1.5, False),
        ("rt", 120, 0.12, True),
    ],
)
def test_a_title_that_gives_the_unit_is_believed(read, title, cell, seconds, is_noted):
    answers = read(title, cell)
    assert (set(answers.seconds), bool(answers.notes)) == ({seconds}, is_noted)


@pytest.mark.parametrize(
    ("title", "cells", "roles"),
    [
        ("sampler", ["ARR", "Validation"], ["arr", "validation"]),
        (
            "role",
            ["Practice trial", "catch_2", "checkerboard"],
            ["practice", "check", "checkerboard"],
        ),
        ("block", ["practice", "1", "catch"], ["practice", "fit", "check"]),
        ("is_practice", ["TRUE", "FALSE"], ["practice", "fit"]),
        ("practice", ["Y", "N"], ["practice", "fit"]),
        ("task", ["triplet_practice", "after practice", "attention"], ["practice", "fit", "fit"]),
        ("practice.thisN", ["0", "1", "2", ""], ["practice"] * 3 + ["fit"]),
        ("isCatchTrial", ["0", "1"], ["fit", "check"]),
    ],
)
def test_roles(read, title, cells, roles):
    answers = read(title, *cells)
    assert (answers.roles[: len(roles)].tolist(), answers.notes) == (roles, ())


@pytest.mark.parametrize(
    ("title", "cells", "detail", "column", "value"),
    [
        ("Session Code", ["a", "b"], "participant", "participants", "a"),
        ("ID", ["7"], "participant", "participants", "7"),
        ("set", ["practice_A", "main"], "role", "roles", "practice"),
        ("attention_check", ["true", "false"], "role", "roles", "check"),
        ("key_resp.rt", ["1.5"], "seconds", "seconds", 1.5),
        ("durationMs", ["90"], "seconds", "seconds", 0.09),
    ],
)
def test_a_column_that_is_passed_over_is_named_with_a_flag_that_works(
    read, title, cells, detail, column, value
):
    passed_over = read(title, *cells)
    [note] = passed_over.notes
    assert f"{title!r} is not used" in note
    assert f"give --{detail} " in note
    assert len(passed_over) == 12
    named = read(title, *cells, **{detail: title})
    assert (getattr(named, column)[0], named.notes) == (value, ())


@pytest.mark.parametrize(
    ("title", "cells"), [("id", range(12)), ("timestamp", [1.7e9]), ("x", "a")]
)
def test_other_columns_bring_no_advice(read, title, cells):
    assert read(title, *cells).notes == ()


@pytest.mark.parametrize(("title", "cell"), [("phase", "training"), ("is_catch", "sí")])
def test_what_may_be_practice_is_fitted_and_pointed_out(read, title, cell):
    answers = read(title, cell, "")
    assert len(answers) == 12
    assert f"rows whose {title} is {cell!r} are fitted" in answers.notes[0]


def test_an_answer_beside_a_response_may_be_the_key(file):
    row = "{head},{left},{right},{left},{winner}"
    answers = fe.read_answers(file(table("reference,left,right,answer,response", row, TRIALS[:8])))
    assert "give --winner response" in answers.notes[0]


def test_participants_that_are_missing_are_pointed_out(read, file):
    assert read("subject", "a", "").notes == ("the participant is blank or NA in 6 of the answers",)
    text = table("head,winner,loser,subject,prolific_pid", "{head},{winner},{loser},NA,u", TRIALS)
    assert "give --participant prolific_pid" in fe.read_answers(file(text)).notes[0]


def test_an_unclear_mark_is_kept_and_noted_in_files_and_frames(read, tmp_path):
    answers = read("excluded", "1.0", "maybe", "no")
    with pytest.warns(UserWarning, match="4 rows are kept, .* 'maybe'"):
        assert list(as_answers(pandas.read_csv(tmp_path / "answers.csv"))) == list(answers)
    assert (len(answers), answers.notes[0]) == (8, "4 rows marked as excluded, left out")
    assert "4 rows are kept" in answers.notes[1]


def test_a_frame_knows_the_same_titles(file):
    row = "{head},{winner},{loser},u,ARR,{phase}"
    found = [each | {"phase": ["main", "practice"][each["side"]]} for each in TRIALS]
    path = file(table("head,winner,loser,prolific_id,sampler,phase", row, found))
    frame = pandas.read_csv(path)
    for answers in fe.read_answers(path), as_answers(frame):
        assert (answers.participants[0], *answers.roles[:2]) == ("u", "arr", "practice")
    assert set(as_answers(frame, participants=["v"] * 12).participants) == {"v"}


def exported(file, session):
    rows = session.answers().table()
    return fe.read_answers(file(csv_bytes(list(rows[0]), (row.values() for row in rows))))


@pytest.mark.parametrize(
    "items",
    [["10", "12", "14", "16"], ["1", "2", "3", "5"], [10, 11, 13, 14], ["0", "2", "4", "6"]],
)
def test_our_export_of_numbers_reads_back_and_can_be_imported(file, items):
    session = fe.Session(items, strategy="random", dim=1)
    answer(session, 12, lambda head, left, right: left)
    answers = exported(file, session)
    assert list(map(str, answers.items)) == list(map(str, items))
    assert answers.chose_left.tolist() == [1] * 12  # our own sides are never in doubt
    again = fe.Session(items, strategy="random", dim=1, answers=answers)
    assert list(again.answers()) == list(session.answers())


def test_our_export_reads_back_though_its_items_look_like_titles_and_gaps(file):
    rows = [("winner", "right"), ("NA", "none"), ("tie", "NA"), ("none", "tie")]
    items = ["winner", "right", "NA", "none", "tie"]
    answers = exported(file, fe.Sorter(items, strategy="bayes", answers=rows))
    assert (list(answers), answers.notes) == (rows, ())


def test_a_few_answers_on_one_side_keep_their_sides(file):
    shape = "head,left,right,winner", "{head},{winner},{loser},{winner}"
    assert fe.read_answers(file(table(*shape, TRIALS[:9]))).chose_left.all()
    assert np.isnan(fe.read_answers(file(table(*shape, TRIALS))).chose_left).all()


@pytest.mark.parametrize("mark", [",", ".", " "])
def test_thousands_are_known_however_far_the_other_times_are(file, mark):
    found = [
        each | {"rt": "830" if each["number"] <= 500 else f"1{mark}250"} for each in trials(510)
    ]
    path = file(table("head,winner,loser,rt", "{head},{winner},{loser},{rt}", found, ";"))
    assert fe.read_answers(path).seconds.tolist() == [0.83] * 500 + [1.25] * 10


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("head,winner,loser", "{head},{winner},{loser}"),
        ("left,right,winner", "{left},{right},{winner}"),
        ("alike_1,alike_2,odd", "{head},{winner},{loser}"),
        ("head,pick_1,other_1,other_2", "{head},{winner},{loser},z"),
    ],
)
def test_a_count_stands_for_so_many_answers_of_any_kind(file, header, row):
    found = [each | {"count": each["number"] * 7 % 4} for each in TRIALS]
    one_by_one = [each for each in found for _ in range(each["count"])]
    counted = fe.read_answers(file(table(header + ",Count", row + ",{count}", found)))
    assert counted.table() == fe.read_answers(file(table(header, row, one_by_one))).table()
    assert counted.notes == ("3 rows with a count of 0, left out",)


def test_a_count_that_numbers_the_trials_repeats_nothing(read):
    assert len(read("count", *range(1, 13))) == len(read("n", *range(12))) == 12
    assert len(read("count", *range(1, 13), count="count")) == 78
    assert len(read("count", *range(100, 124, 2))) == len(read("count", *range(99, 87, -1))) == 12


@pytest.mark.parametrize(
    ("cells", "total"), [(("1,250", "3"), 1253), (("2.000", "3"), 2003), (("2.000", "3.000"), 5)]
)
def test_marks_in_counts(read, cells, total):
    assert len(read("count", *cells)) == 6 * total


@pytest.mark.parametrize(
    "title",
    [
        "n",
        "Freq",
        "weight",
        "vote_count",
        "size",
        "amount",
        "responses",
        "count_winner",
        "times_chosen",
        "n_participants",
    ],
)
def test_what_may_be_a_count_is_refused_until_a_flag_says(read, title):
    with pytest.raises(fe.InputError, match=f"give --count {title}, or --count= "):
        read(title, 3, 1)
    assert (len(read(title, 3, 1, count=title)), len(read(title, 3, 1, count=""))) == (24, 12)


@pytest.mark.parametrize("cell", ["", "-2", "0.5", "many", "inf", "1e12"])
def test_a_bad_count_is_refused(read, cell):
    with pytest.raises(fe.InputError, match=r"row 3: .* is no count|counts must be at most"):
        read("count", 2, cell)


def test_what_changes_the_result_is_heard_in_python(file):
    path = file(table("head,winner,loser", "{head},{winner},{loser}", TRIALS) + "bolt,timeout,cork")
    with pytest.warns(UserWarning, match="1 row unanswered or stale, left out") as caught:
        fe.read_answers(path)
    assert caught[0].filename == __file__


def test_counts_that_often_go_up_are_no_trial_numbers_unless_they_are_each_persons(read, file):
    assert len(read("count", 1, 2, 3)) == 24
    found = [each | {"count": 1 + k % 3, "who": k // 3} for k, each in enumerate(TRIALS)]
    text = table("head,winner,loser,count,subject", "{head},{winner},{loser},{count},{who}", found)
    assert len(fe.read_answers(file(text))) == 12


def test_trial_numbers_out_of_order_are_no_counts(read):
    shuffled = [3, 9, 1, 12, 5, 7, 2, 11, 4, 14, 6, 10]
    assert len(read("n", *shuffled)) == 12
    with pytest.raises(fe.InputError, match="give --count count, or --count= "):
        read("count", *shuffled)


def test_a_column_of_counts_is_judged_whole(file):
    found = [each | {"n": 1 + each["number"] // 550} for each in trials(600)]
    text = table("head,winner,loser,n", "{head},{winner},{loser},{n}", found) + "a,b,c,NA"
    with pytest.raises(fe.InputError, match="give --count n"):
        fe.read_answers(file(text))


def test_a_frames_decimals_are_never_thousands():
    frame = pandas.DataFrame(TRIALS[:3])[["head", "winner", "loser"]]
    assert fe.read_answers(frame.assign(seconds=[1.125, 2.125, 130])).seconds[0] == 1.125
