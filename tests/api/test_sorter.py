"""A sorter with each of its strategies."""

import pickle
import random

import numpy as np
import pytest
from helpers import answer, drive, judge, python, shown
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import kendalltau

import frft_engine as fe
from frft_engine import sorts
from frft_engine.sorts.registry import NEWEST

WORDS = [f"word {k:03}" for k in random.Random(0).sample(range(1000), 40)]
EVERY = [*NEWEST, "bayes"]


def restored(sorter):
    return fe.Sorter.restore(sorter.snapshot())


@pytest.mark.parametrize("name", NEWEST)
def test_it_asks_what_the_bare_sort_does_though_restored_at_every_question(name):
    sorter, asked = fe.Sorter(WORDS, strategy=name), []
    while batch := answer(sorter, 1, min):
        asked += batch
        sorter = restored(sorter)
    _, expected = drive(getattr(sorts, name)(WORDS), str.__lt__)
    assert [set(shown(q)) for q in asked] == [{a, b} for a, b, _ in expected]
    assert (sorter.order(), sorter.stop_reason) == (sorted(WORDS), "sorted")
    assert {(rank.low, rank.high) for rank in sorter.ranks()} == {(None, None)}


@pytest.mark.parametrize("strategy", ["quicksort", pytest.param("bayes", marks=pytest.mark.slow)])
@settings(max_examples=3)
@given(st.lists(st.integers(0, 60), min_size=1, max_size=4), st.integers(0, 99))
def test_resuming_equals_never_having_stopped_and_looking_changes_nothing(
    strategy, stretches, seed
):
    scores = np.random.default_rng(seed).normal(size=20)
    whole, sorter = (fe.Sorter(20, strategy=strategy, seed=seed, budget=180) for _ in range(2))
    person, asked = judge(scores, lapse=0.1), []
    for count in stretches:
        asked += answer(sorter, count, person)
        before = sorter.ranks(), sorter.progress
        sorter = pickle.loads(pickle.dumps(sorter))
        assert (sorter.ranks(), sorter.progress) == before
    assert asked + answer(sorter, oracle=person) == answer(whole, oracle=judge(scores, lapse=0.1))
    assert (sorter.ranks(), sorter.progress) == (whole.ranks(), whole.progress)


@pytest.mark.parametrize("strategy", ["mergesort", pytest.param("bayes", marks=pytest.mark.slow)])
def test_a_study_file_goes_on_where_it_was_closed(strategy, tmp_path):
    fe.Sorter.create(tmp_path / "s.frft", WORDS, strategy=strategy, metadata={"k": 1}).close()
    asked = []
    for count in (130, 1, 999):
        with fe.Sorter.open(tmp_path / "s.frft") as sorter:
            asked += answer(sorter, count, min)
    assert asked == answer(fe.Sorter(WORDS, strategy=strategy), oracle=min)
    assert (sorter.order(), sorter.metadata) == (sorted(WORDS), {"k": 1})


@pytest.mark.parametrize("strategy", EVERY)
def test_wrong_answers_that_are_undone_do_no_harm(strategy):
    sorter = fe.Sorter(WORDS, strategy=strategy)
    while asked := answer(sorter, 3, max):
        sorter.ask()
        for q in reversed(asked):
            assert shown(sorter.undo()) == shown(q)
        answer(sorter, 7, min)
    assert sorter.order() == sorted(WORDS)
    assert all(winner < loser for winner, loser in sorter.answers())


@pytest.mark.parametrize("strategy", EVERY)
@pytest.mark.parametrize("items", [["b", "a"], [3, -1, 2]])
def test_the_shortest_lists(strategy, items):
    sorter = fe.Sorter(items, strategy=strategy)
    assert sorter.order() == items
    sorter.run(min)
    assert (sorter.order(), sorter.stop_reason) == (sorted(items), "sorted")


@pytest.mark.parametrize("name", NEWEST)
def test_the_best_guess_agrees_with_every_answer_and_improves(name):
    sorter, taus = fe.Sorter(WORDS, strategy=name), []
    while answer(sorter, 45, min):
        order = sorter.order()
        assert all(order.index(winner) < order.index(loser) for winner, loser in sorter.answers())
        taus.append(kendalltau(order, sorted(WORDS))[0])
    assert taus[0] < taus[2] < taus[-1] + 1e-9
    assert taus[2] > 0.6


@pytest.mark.parametrize("strategy", [*NEWEST, pytest.param("bayes", marks=pytest.mark.slow)])
def test_the_estimate_of_the_questions_left_closes_in(strategy):
    sorter, estimates = fe.Sorter(random.Random(1).sample(range(200), 200), strategy=strategy), []
    while sorter.ask():
        estimates.append(sorter.progress.questions_left)
        answer(sorter, 1, min)
    total = len(estimates)
    errors = np.abs(np.array(estimates) - np.arange(total, 0, -1)) / total
    assert min(estimates) > 0 == sorter.progress.questions_left
    assert errors.max() < (0.5 if strategy == "bayes" else 0.2)
    assert errors[-total // 10 :].max() < 0.07


def test_the_budget_stops_it_and_caps_the_estimate():
    sorter = fe.Sorter(WORDS, budget=30, strategy="mergesort")
    answer(sorter, 10, min)
    assert sorter.progress.questions_left == 20
    sorter.run(min)
    assert (sorter.progress.answers, sorter.stop_reason) == (30, "budget")
    sorter.configure(budget=None)
    sorter.run(min)
    assert sorter.order() == sorted(WORDS)


@pytest.mark.slow
def test_the_side_gives_nothing_away():
    for strategy in "mergesort", "bayes":
        asked = answer(fe.Sorter(100, strategy=strategy), oracle=min)
        assert np.mean([q.left < q.right for q in asked]) == pytest.approx(0.5, abs=0.08)


def test_bad_input():
    sorter = fe.Sorter(WORDS, strategy="mergesort")
    q = sorter.ask()
    for call, message in [
        (lambda: fe.Sorter(["only"], strategy="mergesort"), "at least 2"),
        (lambda: fe.Sorter(WORDS, strategy="frft"), "strategy must be one of mergesort"),
        (lambda: fe.Sorter(100_001), "at most 100,000"),
        (
            lambda: fe.Sorter(3, answers=[(0, 1)], strategy="mergesort"),
            "cannot start from earlier answers",
        ),
        (lambda: fe.Sorter(3, strategy="bayes", answers=[(0, 1, 2)]), r"is not \(winner, loser\)"),
        (lambda: sorter.run(lambda left, right: left < right), "neither option"),
        (lambda: sorter.skip(q.id), "part of a sort"),
        (lambda: sorter.configure(holdout=0.1), "holdout is a setting of bayes"),
    ]:
        with pytest.raises(fe.FrftError, match=message):
            call()
    with pytest.raises(fe.InputError, match="target is a setting of bayes, not of mergesort"):
        fe.Sorter(WORDS, target=0.9, strategy="mergesort")


def test_importing_and_a_plain_sort_load_no_slow_library():
    code = """
import sys, frft_engine as fe
fe.Sorter(9, strategy="mergesort").run(max)
print(sys.modules.keys() & {"scipy.sparse", "scipy.spatial", "jax"})
"""
    assert python("-c", code, check=True).stdout == "set()\n"


def test_sorting_needs_no_jax():
    code = """
import sys, frft_engine as fe
for strategy in "mergesort", "bayes":
    sorter = fe.Sorter(9, strategy=strategy)
    sorter.run(max)
    print(sorter.order()[0], "jax" in sys.modules)
"""
    assert python("-c", code, check=True).stdout.split() == ["8", "False"] * 2


@pytest.mark.parametrize("strategy", ["mergesort", "bayes"])
@pytest.mark.parametrize("remedy", ["exclude", "undo"])
def test_the_questions_left_grow_when_answers_are_taken_away(strategy, remedy):
    sorter = fe.Sorter(WORDS, strategy=strategy)
    given = answer(sorter, oracle=min, participant="p")
    if remedy == "exclude":
        sorter.configure(excluded=["p"])
    else:
        for _ in given:
            sorter.undo(participant="p")
    assert sorter.progress.questions_left == pytest.approx(len(given), rel=0.4)
    assert sorter.progress.estimated_tau is None


def test_a_strategy_for_the_other_kind_of_question_is_named_as_such():
    with pytest.raises(fe.InputError, match="mergesort is a strategy for pair questions"):
        fe.Session(5, strategy="mergesort")
    with pytest.raises(fe.InputError, match="frft is a strategy for triplet questions"):
        fe.Sorter(5, strategy="frft")


def test_the_plain_call_finds_out_slips():
    scores = np.random.default_rng(0).permutation(100)
    sorter = fe.Sorter(100)
    sorter.run(judge(scores, lapse=0.05))
    assert kendalltau(scores[sorter.order()], range(100)).statistic > 0.99


def test_the_first_estimate_under_heavy_noise_is_not_flattering():
    def excess(seed):
        scores, sorter = np.random.default_rng(seed).normal(size=100), fe.Sorter(100, budget=332)
        sorter.run(judge(scores, noise=0.4, lapse=0.15, seed=seed))
        true = kendalltau(scores[sorter.order()], range(100)).statistic
        return sorter.progress.estimated_tau - true

    assert np.mean([excess(seed) for seed in range(8)]) < 0.1


def test_someone_who_was_excluded_and_erased_stays_excluded():
    sorter = fe.Sorter(12, strategy="mergesort")
    answer(sorter, 8, max, "vandal")
    answer(sorter, 2, min, "other")
    sorter.configure(excluded=["vandal"])
    assert sorter.erase("vandal") == 8
    sorter.configure(excluded=["other"])
    sorter = fe.Sorter.restore(sorter.snapshot())
    sorter.configure(excluded=[])
    answer(sorter, oracle=min, participant="careful")
    assert sorter.order() == list(range(12))


def test_a_sort_of_the_most_items_resumes():
    sorter = fe.Sorter(100_000, strategy="mergesort")
    question = sorter.ask()
    sorter.tell(question.id, question.left)
    assert shown(fe.Sorter.restore(sorter.snapshot()).ask()) == shown(sorter.ask())


def test_the_default_takes_as_many_items_as_a_plain_sort():
    assert len(fe.Sorter(100_000).items) == 100_000
