"""Sorts that rest on an excluded participant's answers are done again."""

import numpy as np
from helpers import EXACT, TRUTH, N, answer, satisfied, shown

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap


def contrary(head, left, right):
    return left + right - EXACT(head, left, right)


def test_excluding_the_only_participant_starts_frft_again():
    session = fe.Session(N, tolerance=0, max_anchors=8, strategy="frft")
    answer(session, oracle=contrary, participant="contrary")
    assert session.stop_reason == "max_anchors"
    session.configure(excluded=["contrary"])
    assert session.ask(participant="contrary") is None
    assert session.stop_reason is None
    while answer(session, 50, participant="careful"):
        session = fe.Session.restore(session.snapshot())
    assert (session.stop_reason, len(session.progress.anchors)) == ("max_anchors", 8)
    careful = session.answers().without(["contrary"]).rows
    assert satisfied(session.embedding(), careful) == 1
    assert mean_tau_ap(TRUTH, session.embedding()) > 0.6  # 0.65 to 0.96, by the seed's anchors


def test_only_the_excluded_answers_are_asked_for_again():
    session = fe.Session(N, max_anchors=3, strategy="frft")
    answer(session, 70, participant="a")
    theirs = answer(session, 10, participant="b")
    answer(session, participant="a")
    session.configure(excluded=["b"])
    again = answer(session, participant="a")
    assert [set(shown(q)) for q in again] == [set(shown(q)) for q in theirs]


def test_a_sorter_mends_its_order_after_each_exclusion():
    items = np.random.default_rng(0).permutation(30).tolist()
    sorter = fe.Sorter(items, strategy="mergesort")
    answer(sorter, 20, min, participant="careful")
    answer(sorter, 10, max, participant="first")
    answer(sorter, oracle=min, participant="careful")
    sorter.configure(excluded=["first"])
    answer(sorter, 5, max, participant="second")
    answer(sorter, oracle=min, participant="careful")
    assert sorter.order() != sorted(items)
    sorter.configure(excluded=["first", "second"])
    sorter.ask(participant="careful")
    assert 0 < sorter.progress.questions_left < 60
    again = answer(sorter, oracle=min, participant="careful")
    assert (sorter.order(), sorter.stop_reason) == (sorted(items), "sorted")
    assert len(again) < len(answer(fe.Sorter(items, strategy="mergesort"), oracle=min)) / 2
    careful = [row for row in sorter.answers().table() if row["participant"] == "careful"]
    assert len({(row["winner"], row["loser"]) for row in careful}) == len(careful)


def test_bayes_gives_no_estimate_from_answers_that_are_excluded():
    session = fe.Session(N, strategy="bayes")
    answer(session, 200, participant="only")
    assert session.progress.estimated_tau_ap > 0.5
    session.configure(excluded=["only"])
    answer(session, 10)  # into the next plan
    assert session.progress.estimated_tau_ap is None
