"""`import_answers`: none lost, and none counted twice."""

import random

import pandas as pd
import pytest
from helpers import EXACT, N, answer, shown

import frft_engine as fe

WORDS = [f"word {k:02}" for k in range(12)]


def rows_for(questions, who, choose=min):
    return [
        {"question_id": q.id, "participant": who, "answer": choose(q.options)} for q in questions
    ]


def stored(session):
    return sorted((row["participant"] or "", row["role"]) for row in session.answers().table())


@pytest.mark.parametrize("seed", range(4))
def test_any_order_any_part_and_any_repeat_give_the_same_answers(seed, tmp_path):
    rng, path = random.Random(seed), tmp_path / "s.frft"
    with fe.Sorter.create(path, WORDS, budget=12) as sorter:
        asked = sorter.ask_many(12, participant="a slot")
        sorter.release(asked[0].id)
    rows = rows_for(asked, "ann") + rows_for(asked[:7], "bob") + rows_for(asked[5:9], "cy", max)
    new = 0
    for part in (*(rng.choices(rows, k=8) for _ in range(3)), rows, rows):
        with fe.Sorter.open(path) as sorter:
            new += sorter.import_answers(part)
            copy = fe.Sorter.restore(sorter.snapshot())
    table = copy.answers().table()
    assert new == copy.progress.answers == len(rows)
    assert sorted((row["participant"], row["winner"]) for row in table) == sorted(
        (row["participant"], row["answer"]) for row in rows
    )
    assert not copy.open_questions()


def test_a_second_answer_that_differs_is_kept_once_and_does_not_count():
    sorter = fe.Sorter(WORDS)
    asked = sorter.ask_many(1)
    rows = rows_for(asked, "ann") + rows_for(asked, "ann", max)
    assert (sorter.import_answers(rows), sorter.import_answers(rows[::-1])) == (1, 0)
    assert stored(sorter) == [("ann", "fit"), ("ann", "surplus")]
    sorter.undo(participant="ann")
    assert sorter.import_answers(rows) == 0


def test_rows_with_ids_and_rows_without_may_be_mixed():
    sorter = fe.Sorter(WORDS)
    q = sorter.ask()
    frame = pd.DataFrame(
        [(q.id, *sorted(q.options), "ann", 1500), (None, "word 00", "word 11", "ann", 2500)],
        columns=["question_id", "winner", "loser", "participant", "rt"],
    )
    assert (sorter.import_answers(frame), sorter.import_answers(frame)) == (2, 0)
    assert sorted(sorter.answers().seconds) == [1.5, 2.5]
    assert not sorter.open_questions()
    assert sorter.import_answers(sorter.answers().to_frame()) == 0


def test_answers_that_name_nobody_are_repeats_only_as_whole_runs():
    rng, sorter = random.Random(0), fe.Sorter(WORDS[:4])
    first, second, more = (
        [tuple(sorted(rng.sample(WORDS[:4], 2))) for _ in range(40)] for _ in range(3)
    )
    imports = first, first[::-1], second, second, first + more, first + more
    assert list(map(sorter.import_answers, imports)) == [40, 0, 40, 0, 40, 0]


def test_imported_answers_reach_the_fit_and_lift_a_stop():
    sorter = fe.Sorter(["a", "b", "c"])
    sorter.run(min)
    rows = [
        {"winner": "c", "loser": other, "participant": f"p{k}"} for k in range(30) for other in "ab"
    ]
    assert sorter.import_answers(rows) == 60
    assert (sorter.stop_reason, sorter.order()[0]) == (None, "c")


def test_the_answers_of_a_copy_settle_its_questions_and_keep_both_exclusions():
    session = fe.Session(N, strategy="random_tails")
    answer(session, 2, participant="here")
    session.ask_many(5, participant="there")
    copy = fe.Session.restore(session.snapshot())
    answer(copy, 8, participant="there")
    session.configure(excluded=["here"])
    copy.configure(excluded=["there"])
    assert (session.import_answers(copy.answers()), session.import_answers(copy.answers())) == (
        8,
        0,
    )
    assert (session.excluded, session.open_questions()) == (("here", "there"), [])


def test_a_sort_goes_on_from_an_imported_answer_and_needs_its_id():
    sorter = fe.Sorter(WORDS[::-1], strategy="mergesort")
    while q := sorter.ask():
        sorter.import_answers(rows_for([q], "ann"))
    assert sorter.order() == WORDS
    with pytest.raises(fe.InputError, match="no question id"):
        sorter.import_answers([WORDS[:2]])


def test_a_row_in_another_layout_is_stored_as_it_was_seen():
    session = fe.Session(N, strategy="random_tails")
    q = session.ask()
    row = {"question_id": q.id, "head": q.head, "left": q.right, "right": q.left, "response": "f"}
    assert session.import_answers([row | {"participant": "p"}], choices=["f", "j"]) == 1
    [stored_row] = session.answers().table()
    assert (stored_row["winner"], stored_row["left"]) == (q.right, q.right)
    assert not session.open_questions()


def test_a_file_that_is_read_again_does_not_bring_back_the_erased():
    session = fe.Session(N, strategy="random_tails")
    asked = session.ask_many(6)
    rows = rows_for(asked[:3], "gone") + rows_for(asked[:3], "stays") + rows_for(asked[3:], "too")
    session.import_answers(rows[:-1])
    session.erase("gone")
    session.erase("too")
    with pytest.warns(UserWarning, match="6 answers left out.*erased"):
        assert session.import_answers(rows) == 0
    assert {who for who, _ in stored(session)} == {"stays"}
    again = session.ask_many(9, participant="a slot")  # the questions that were freed, among others
    assert session.import_answers(rows_for(again, "new")) == 9


def test_wrong_rows_are_refused_whole():
    session = fe.Session(N, strategy="random_tails")
    asked = session.ask_many(4)
    good = [
        {
            "question_id": q.id,
            **dict(zip(("head", "left", "right"), shown(q), strict=True)),
            "winner": EXACT(*shown(q)),
        }
        for q in asked
    ]
    for rows, message in [
        ([*good, good[0] | {"question_id": 99}], "row 4: no question has the id '99'"),
        ([*good, good[0] | {"question_id": 1}], "row 4: question 1 has other items"),
        ([{"question_id": q.id, "response": "f"} for q in asked], "'f' is neither.*--choices"),
        ([{"question_id": q.id} for q in asked], "no answers.*--winner"),
        ([(0, 1, 2), (0, 1, 99)], "no item 99"),
    ]:
        with pytest.raises(fe.InputError, match=message):
            session.import_answers(rows)
    assert (stored(session), len(session.open_questions())) == ([], 4)
    with pytest.warns(UserWarning, match="other ids than this study's"):
        assert (
            session.import_answers([row | {"question_id": f"x{k}"} for k, row in enumerate(good)])
            == 4
        )


def test_progress_does_not_judge_the_answers_by_a_plan_from_before_them():
    session = fe.Session(N, holdout=0.2)
    asked = session.ask_many(60)
    session.import_answers(
        [{"question_id": q.id, "participant": "p", "answer": EXACT(*shown(q))} for q in asked]
    )
    assert session.progress.holdout_accuracy is None
