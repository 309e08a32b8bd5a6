"""Ties, lists, best-worst and the rest, all the way: calls, storage, tables and refusals."""

import numpy as np
import pytest
from helpers import answer

import frft_engine as fe
from frft_engine.simulation import Judge
from frft_engine.sorts.registry import NEWEST

SCORES = np.random.default_rng(0).normal(size=14)
KINDS = {
    "ties": {},
    "list": {"question": "list", "options": 4},
    "part": {"question": "list", "options": 5, "picks": 2},
    "best_worst": {"question": "best_worst"},
}


def person(kind):
    own = {name: kind[name] for name in kind.keys() - {"options"}} or {"tie_width": 0.4}
    return Judge(SCORES, noise=0.3, lapse=0.05, **own)


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_everything_combines_and_resumes_as_if_it_had_never_stopped(kind, tmp_path):
    options = {"top": 4, "features": SCORES[:12] + np.arange(12) % 3, "holdout": 0.1, "min_gain": 0}
    whole, path = fe.Sorter(12, **options, **kind), tmp_path / "s.frft"
    fe.Sorter.create(path, 12, **options, **kind).close()
    people = person(kind), person(kind)

    def stage(sorter, number, oracle):
        if number == 1:
            sorter.add([12, 13], features=SCORES[12:])
            sorter.retire([0])
        return answer(sorter, 12, oracle, participant=f"p{number % 2}")

    for number in range(3):
        with fe.Sorter.open(path) as stored:
            assert stage(stored, number, people[0]) == stage(whole, number, people[1])
            restored = fe.Sorter.restore(stored.snapshot())
    assert (restored.ranks(), restored.progress) == (whole.ranks(), whole.progress)
    assert restored.fit().participants == whole.fit().participants


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_answers_come_back_from_their_table_and_start_another_sorter(kind):
    sorter = fe.Sorter(14, budget=20, **kind)
    sorter.run(person(kind), participant="p")
    table, frame = sorter.answers().table(), sorter.answers().to_frame()
    assert fe.read_answers(frame).table() == table
    again = fe.Sorter(14, answers=frame, **kind)
    assert fe.Sorter.restore(again.snapshot()).answers().table() == table
    assert np.corrcoef(again.fit().scores, sorter.fit().scores)[0, 1] > 0.95


def test_a_worked_example_of_each_answer():
    def row(kind, reply):
        sorter = fe.Sorter(list("abcd"), options=4, **kind)
        sorter.tell(sorter.ask().id, list(reply))
        return "".join(*sorter.answers())

    assert row({"question": "list"}, "cadb") == row({"question": "list"}, "cad") == "cadb"
    assert row({"question": "list", "picks": 2}, "db")[:2] == "db"
    assert row({"question": "best_worst"}, "db")[::3] == "db"


@pytest.mark.parametrize("name", NEWEST)
def test_a_plain_sort_keeps_tied_items_in_the_order_given(name):
    words = ["ccc", "tie", "a", "bb", "z", "aaa", "yy"]
    sorter = fe.Sorter(words, strategy=name)
    while answer(sorter, 1, lambda a, b: fe.TIE if len(a) == len(b) else min(a, b, key=len)):
        sorter = fe.Sorter.restore(sorter.snapshot())
    assert sorter.order() == sorted(words, key=len)


def test_a_tie_counts_and_can_be_undone():
    sorter = fe.Sorter(["tie", "win"], budget=5)
    q = sorter.ask()
    sorter.tell(q.id, fe.TIE)
    sorter.tell(q.id, fe.TIE)
    with pytest.raises(fe.AnswerError, match="different answer"):
        sorter.tell(q.id, "tie")
    assert sorter.progress.answers == 1
    assert sorter.fit().tie_width > 0
    sorter.tell(sorter.undo().id, "tie")
    assert (list(sorter.answers()), sorter.fit().tie_width) == ([("tie", "win")], 0)


def test_a_repeat_is_shown_the_other_way_round():
    sorter = fe.Sorter(2, min_gain=0, budget=6)
    asked = [q.options for q in answer(sorter, oracle=min)]
    assert asked[1::2] == [pair[::-1] for pair in asked[::2]]


def tell(reply, **kind):
    sorter = fe.Sorter(4, options=4, **kind)
    sorter.tell(sorter.ask().id, reply)


def plain(**options):
    return fe.Sorter(9, strategy="mergesort", **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plain(top=3), "top is a setting of tournament and bayes"),
        (lambda: plain(features=range(9)), "mergesort cannot use features; use the strategy bayes"),
        (lambda: plain(question="list"), "for list questions, strategy must be one of bayes"),
        (lambda: plain().add([9]), "mergesort cannot add items"),
        (lambda: plain().retire([0]), "mergesort cannot retire items"),
        (lambda: fe.Sorter(5, question="list"), "shows 6 items, and there are 5; lower options"),
        (lambda: fe.Sorter(9, top=0), "top must be"),
        (lambda: fe.Sorter(20, question="list", options=13), "options must be"),
        (lambda: fe.Sorter(9, question="list", picks=7), "at most the 6 options"),
        (lambda: fe.Sorter(9, options=4), "it goes with the question pick or list"),
        (lambda: fe.Sorter(9, question="triplet"), "one of pair, list, best_worst"),
        (lambda: fe.Sorter(9, features=range(8)), "8 rows for 9 items"),
        (lambda: tell([0, 1], question="list"), "a list of 4 options in order"),
        (lambda: tell([0, 1, 1, 2], question="list"), "picked twice"),
        (lambda: tell(fe.TIE, question="best_worst"), r"\[best, worst\], not fe.TIE"),
    ],
)
def test_what_cannot_be_done_is_refused(call, message):
    with pytest.raises(fe.FrftError, match=message):
        call()
