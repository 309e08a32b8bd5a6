"""Invented files in the shapes that real tools save. NAME.expected.csv has the answers of NAME."""

import csv
from pathlib import Path

import numpy as np
import pytest

import frft_engine as fe

CASES = Path(__file__).with_name("cases")
ODD = "odd_one_out"


def read(name, choices=None, question=None, **columns):
    return fe.read_answers(CASES / name, columns=columns, choices=choices, question=question)


def expected(name):
    with (CASES / f"{name.partition('.')[0]}.expected.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    return header, [" ".join(row).split() for row in rows]


def sides(head, left, right, winner, *choices):
    return {"head": head, "left": left, "right": right, "winner": winner, "choices": choices}


@pytest.mark.parametrize(
    ("name", "options", "note"),
    [
        ("joined_reordered.csv", {}, None),
        ("qualtrics.csv", {}, "2 rows of further titles, left out"),
        ("odd_last.txt", {"question": ODD}, "are taken as alike, alike, odd"),
        ("odd_first.txt", {"question": ODD, "winner": 1}, "are taken as odd, alike, alike"),
        ("practice_unmarked.csv", sides("probe", "opt_l", "opt_r", "key", "q", "p"), None),
        ("next_winner_always_left.csv", {}, "the sides are taken as unknown"),
        ("salmon_stale_winner.csv", {}, "row 9: winner '0' is neither option"),
        (
            "mturk_ties.csv",
            sides("Input.probe", "Input.one", "Input.two", "Answer.pick", "a", "b"),
            "3 rows unanswered",
        ),
        ("timeout_minus_one.csv", sides("target", "a", "b", "key_press", 70, 74), "1 row unans"),
        (
            "jspsych_list_cell.csv",
            {"head": "stimulus", "options": "choices", "winner": "response", "choices": "01"},
            "14 rows with no question",
        ),
        (
            "jspsych_other_screens.csv",
            sides("stimulus", "a", "b", "response", 0, 1),
            "14 rows with no question",
        ),
        ("bare_names.csv", {}, "are taken as head, winner, loser"),
        ("bare_names.csv", {"head": 1, "winner": 2, "loser": "3"}, None),
        ("odd_with_person.txt", {"question": ODD, "participant": 4}, "alike, alike, odd"),
        (
            "odd_position.tsv",
            {
                "question": ODD,
                "options": [1, 2, 3],
                "winner": 4,
                "participant": 5,
                "choices": "123",
            },
            None,
        ),
        ("odd_named.csv", {"question": ODD}, "odd (picked), options (item_a, item_b, item_c)"),
        ("ranked_clicks.csv", {"question": "pick"}, "head (probe)"),
        ("psiz_pick2.json", {}, None),
        ("per_person", {}, "the name of the file"),
        ("zipped.csv.zip", {}, None),
        ("anchor_positive_negative.csv", {}, None),
    ],
)
def test_each_gives_its_answers(name, options, note):
    answers, (header, rows) = read(name, **options), expected(name)
    found = [list(map(str, row)) for row in answers]
    if "participant" in header:
        found = [[*row, who] for row, who in zip(found, answers.participants, strict=True)]
    assert found == rows
    assert any(note in each for each in answers.notes) if note else answers.notes == ()


def test_titles_that_could_be_an_answer_are_pointed_out():
    answers = read("pandas_header.csv")
    assert [list(map(str, row)) for row in answers][1:] == expected("pandas_header")[1]
    assert "row 1: 0, 1, 2 could be the titles that pandas gives" in answers.notes[1]
    by_title = read("pandas_header.csv", head="0", winner="1", loser="2")
    assert list(by_title) == list(answers)[1:]


def test_practice_and_participants_are_kept_apart():
    answers = read("practice_unmarked.csv", **sides("probe", "opt_l", "opt_r", "key", "q", "p"))
    assert answers.participants.tolist() == ["u1"] * 6 + ["u2"] * 6
    assert answers.roles.tolist() == (["practice"] * 2 + ["fit"] * 4) * 2


def test_nexts_older_table_has_times_but_no_sides():
    answers = read("next_winner_always_left.csv")
    assert np.isnan(answers.chose_left).all()
    assert answers.seconds[:2].tolist() == [1.5, 1.59]


@pytest.mark.parametrize("name", ["next_current.json", "next_current.csv"])
def test_todays_next(name):
    [row] = read(name).table()
    assert [*row.values()] == [0, 1, 2, 1, 2, "u", "test", 1.2, None, False]
    by_name = read(name, head="target_center", winner="target_winner")
    assert list(by_name) in ([("a", "b", "c")], [("x0.png", "x1.png", "x2.png")])


@pytest.mark.parametrize(
    ("name", "options", "advice"),
    [
        ("triplets_short_header.csv", {}, "header's 6 titles, .* The header is too short"),
        ("quadruplets_r_export.csv", {}, "row 1: found 'resp', 'S1'"),
        ("counts.mat", {}, "is a MATLAB file, .* writetable"),
        ("odd_named.csv", {}, "give --question odd_one_out"),
        ("odd_with_person.txt", {"question": ODD}, "--participant 4"),
        ("jspsych_list_cell.csv", {}, "--options can be one column of lists, such as 'choices'"),
        ("jspsych_other_screens.csv", {}, "the answers are '0', '1', .* --choices"),
        ("odd_position.tsv", {"question": ODD, "winner": 4, "participant": 5}, "'3', .* --choices"),
    ],
)
def test_a_refusal_says_what_will_help(name, options, advice):
    with pytest.raises(fe.InputError, match=advice):
        read(name, **options)


ORDER = ["teak", "pine", "oak", "larch", "elm", "ash"]


@pytest.mark.parametrize("name", ["count_column", "chosen_not_chosen", "few_ties"])
def test_pairs_give_their_order(name):
    answers = read(f"pairs_{name}.csv")
    assert fe.Sorter(answers.items, strategy="bayes", answers=answers).order() == ORDER


def test_comparative_judgement_has_its_judges():
    assert {"j0", "j1"} <= {*read("pairs_chosen_not_chosen.csv").participants}


def test_the_table_holds_ties_and_gives_them_back():
    with (CASES / "pairs_many_ties.csv").open() as file:
        given = list(csv.DictReader(file))
    ties = [(row["left"], row["right"]) for row in given if row["winner"] == "tie"]
    answers = read("pairs_many_ties.csv")
    assert (len(answers.rows), len(answers)) == (len(given), len(given) - len(ties))
    assert not answers.notes
    assert (answers.rows == -1).all(axis=1).sum() == np.isnan(answers.chose_left).sum() == len(ties)
    written = [row for row in answers.table() if (row["winner"], row["loser"]) == ("tie", None)]
    assert [(row["left"], row["right"]) for row in written] == ties
    assert fe.read_answers(answers.to_frame()).table() == answers.table()


def test_thousands_in_times():
    assert read("thousands_in_times.csv").seconds.tolist() == [1.25, 0.83, 2.1, 0.64]
