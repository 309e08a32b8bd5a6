"""Sorting by answers that may be wrong: how well it does, and whether it knows."""

import functools
import random

import numpy as np
import pytest
from helpers import answer, judge
from scipy.stats import kendalltau

import frft_engine as fe


def start(n, seed, **options):
    scores = np.random.default_rng(seed).normal(size=n)
    return scores, fe.Sorter(n, **{"strategy": "bayes", "seed": seed} | options)


def tau(scores, sorter):
    return kendalltau(scores[sorter.order()], range(len(scores)))[0]


def true_ranks(scores):
    return scores.argsort().argsort() + 1


def coverage(scores, sorter):
    true = true_ranks(scores)
    return np.mean([rank.low <= true[rank.item] <= rank.high for rank in sorter.ranks()])


@pytest.mark.slow
@pytest.mark.parametrize(("noise", "early", "late"), [(0, 0.93, 0.99), (0.2, 0.88, 0.935)])
def test_wrong_answers_cost_little_and_it_knows_how_much(noise, early, late):
    found = []
    for seed in range(3):
        scores, sorter = start(100, seed)
        person = judge(scores, noise, 0.05, seed)
        for budget in 540, 1000:
            sorter.configure(budget=budget)
            sorter.run(person)
            p = sorter.progress
            found.append(
                (tau(scores, sorter), p.estimated_tau, coverage(scores, sorter), p.noise, p.lapse)
            )
    taus, estimates, covered, noises, lapses = np.median(np.reshape(found, (3, 2, -1)), axis=0).T
    assert (taus > (early, late)).all()
    assert (estimates < taus + 0.015).all()
    assert (estimates > taus - (0.05, 0.015)).all()  # early on, flips may still be noise
    assert (covered > 0.88).all()
    assert noises[1] == pytest.approx(noise, abs=0.06)
    assert lapses[1] == pytest.approx(0.05, abs=0.025)


@pytest.mark.slow
def test_intervals_are_no_wider_than_they_need_be():
    scores, sorter = start(100, 0, budget=1000)
    sorter.run(judge(scores, 0.2, 0.05))
    true = true_ranks(scores)
    errors = [rank.rank - true[rank.item] for rank in sorter.ranks()]
    assert np.mean([rank.high - rank.low for rank in sorter.ranks()]) < 6 * np.std(errors)


@pytest.mark.slow
@pytest.mark.parametrize(("n", "seed"), [(30, 0), (100, 2), (300, 4)])
def test_exact_answers_end_in_the_exact_order_for_little_more_than_mergesort(n, seed):
    (scores, sorter), (_, merging) = start(n, seed), start(n, seed, strategy="mergesort")
    for each in sorter, merging:
        each.run(judge(scores))
    assert (sorter.order(), sorter.stop_reason) == (merging.order(), "sorted")
    assert sorter.progress.answers <= {30: 1.6}.get(n, 1.35) * merging.progress.answers
    assert np.mean([rank.low == rank.high for rank in sorter.ranks()]) > 0.9


@pytest.mark.slow
def test_under_noise_it_stops_when_more_answers_add_little():
    gains = []
    for seed in range(3):
        scores, sorter = start(60, seed, min_gain=0.01)
        person = judge(scores, 0.3, 0.05, seed)
        sorter.run(person)
        assert sorter.stop_reason == "converged"
        at_the_stop = tau(scores, sorter)
        assert sorter.progress.estimated_tau == pytest.approx(at_the_stop, abs=0.04)
        sorter.configure(min_gain=0, budget=round(1.3 * sorter.progress.answers))
        sorter.run(person)
        assert sorter.stop_reason == "budget"
        gains.append(tau(scores, sorter) - at_the_stop)
    assert np.mean(gains) < 0.02


def test_it_stops_at_a_target():
    scores, sorter = start(100, 0, target=0.85)
    sorter.run(judge(scores, 0.2, 0.05))
    assert sorter.stop_reason == "target"
    assert tau(scores, sorter) == pytest.approx(0.85, abs=0.06)


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "side"), [(0, "at random"), (1, "always left")])
def test_answers_that_follow_no_order_are_called_that(seed, side):
    scores, sorter = start(20, seed)
    sorter.run(judge(scores, lapse=0.5, seed=seed) if side == "at random" else lambda a, _: a)
    assert sorter.stop_reason == "no_order"
    assert sorter.progress.estimated_tau < 0.35
    assert coverage(scores, sorter) >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_judge_who_repeats_its_mistakes_is_not_believed_the_more(seed):
    scores, sorter = start(50, seed, budget=900)
    settled = functools.cache(judge(scores, 0.2, 0.05, seed))
    asked = answer(sorter, oracle=lambda *pair: settled(*sorted(pair)))
    assert coverage(scores, sorter) > 0.85
    assert sorter.progress.estimated_tau < tau(scores, sorter) + 0.04
    assert len({frozenset((q.left, q.right)) for q in asked}) > 0.9 * len(asked)


@pytest.mark.slow
def test_items_that_are_level_do_not_keep_it_going_for_ever():
    levels, sorter = np.arange(16) % 4, fe.Sorter(16, strategy="bayes", budget=5000)
    sorter.run(judge(levels))
    assert sorter.stop_reason in ("converged", "exhausted")
    assert levels[sorter.order()].tolist() == sorted(levels)


def test_pairs_that_are_skipped_are_not_asked_again_and_it_still_stops():
    levels, sorter, skipped = np.arange(16) // 2, fe.Sorter(16, strategy="bayes", budget=999), []
    while q := sorter.ask():
        if levels[q.left] == levels[q.right]:
            sorter.skip(q.id)
            skipped.append(levels[q.left])
        else:
            sorter.tell(q.id, min(q.left, q.right))
    assert sorter.stop_reason == "undecided"
    assert sorted(skipped) == list(range(8))
    assert levels[sorter.order()].tolist() == sorted(levels)


@pytest.mark.slow
def test_many_people_at_once_do_about_as_well_as_one():
    scores, sorter = start(100, 0, budget=1000)
    person, rng, people = judge(scores, 0.2, 0.05), random.Random(0), list(map(str, range(40)))
    held = [(who, sorter.ask(participant=who)) for who in people]
    assert len({frozenset((q.left, q.right)) for _, q in held}) == 40
    while held:
        who, q = held.pop(rng.randrange(len(held)))
        sorter.tell(q.id, person(q.left, q.right))
        if sorter.progress.answers + len(held) < 1000:
            held.append((who, sorter.ask(participant=who)))
    assert tau(scores, sorter) > 0.925


@pytest.mark.slow
@pytest.mark.parametrize("remedy", ["exclude", "erase"])
def test_a_contrary_participant_can_be_taken_out(remedy):
    scores, sorter = start(30, 0, min_gain=0)
    answer(sorter, 160, judge(scores), participant="careful")
    answer(sorter, 600, judge(-scores), participant="contrary")
    assert tau(scores, sorter) < 0.5
    if remedy == "erase":
        assert sorter.erase("contrary") == 0
    else:
        sorter.configure(excluded=["contrary"])
    assert tau(scores, sorter) > 0.97


def test_it_mends_what_mergesort_made_of_wrong_answers():
    scores, merging = start(100, 0, strategy="mergesort")
    merging.run(person := judge(scores, lapse=0.05))
    _, sorter = start(100, 0, answers=merging.answers(), budget=400)
    sorter.run(person)
    _, afresh = start(100, 0, budget=400)
    afresh.run(person)
    assert tau(scores, sorter) > max(0.97, tau(scores, merging) + 0.05, tau(scores, afresh) + 0.03)


@pytest.mark.slow
@pytest.mark.parametrize("noise", [0, 0.2])
def test_with_a_fifth_of_the_answers_flipped_it_claims_no_more_than_it_knows(noise):
    found = []
    for seed in range(3):
        scores, sorter = start(100, seed, budget=1200)
        sorter.run(judge(scores, noise, 0.2, seed))
        claimed = sorter.progress.estimated_tau
        found.append((claimed - tau(scores, sorter), coverage(scores, sorter)))
    overstated, covered = np.mean(found, axis=0)
    assert overstated < 0.02
    assert covered > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(("n", "seed"), [(20, 0), (20, 1), (100, 2), (300, 3)])
def test_a_faultless_sort_that_is_imported_keeps_its_order_and_shows_little_noise(n, seed):
    scores, merging = start(n, seed, strategy="mergesort")
    merging.run(judge(scores))
    _, sorter = start(n, seed, answers=merging.answers())
    assert sorter.order() == merging.order()
    assert coverage(scores, sorter) == 1
    assert sorter.progress.noise < 0.15
    assert sorter.progress.questions_left < start(n, seed)[1].progress.questions_left


def after_a_late_slip(seed):
    """A faultless sort, contradicted once it has stopped and run on; and the pair's true ranks."""
    scores, sorter = start(15, seed)
    slow, person = sorter.ask(participant="slow"), judge(scores)
    sorter.run(person)
    sorter.tell(slow.id, slow.left + slow.right - person(slow.left, slow.right))
    assert sorter.stop_reason is None
    sorter.run(person)
    return scores, sorter, sorted(true_ranks(scores)[[slow.left, slow.right]])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_slip_that_comes_after_the_stop_is_mended(seed):
    scores, sorter, (earlier, later) = after_a_late_slip(seed)
    assert later - earlier > 1
    assert sorter.order() == scores.argsort().tolist()


@pytest.mark.slow
@pytest.mark.parametrize("seed", [4, 7])  # whose first question is of two neighbours
def test_a_late_slip_between_neighbours_is_outvoted_with_few_questions(seed):
    scores, sorter, (earlier, later) = after_a_late_slip(seed)
    assert later - earlier == 1
    assert (sorter.order(), sorter.stop_reason) == (scores.argsort().tolist(), "sorted")
    assert sorter.progress.answers < 85  # without the slip it takes about 70


def test_an_agreeing_answer_after_the_stop_leaves_it_stopped():
    scores, sorter = start(15, 0)
    slow = sorter.ask(participant="slow")
    sorter.run(person := judge(scores))
    sorter.tell(slow.id, person(slow.left, slow.right))
    assert (sorter.stop_reason, sorter.ask()) == ("sorted", None)


@pytest.mark.slow
def test_imported_answers_that_stop_it_at_once_still_give_the_noise():
    scores, first = start(30, 0, min_gain=0, budget=600)
    first.run(judge(scores, lapse=0.1))
    _, sorter = start(30, 0, answers=first.answers(), target=0.8)
    assert sorter.ask() is None
    assert sorter.progress.lapse == pytest.approx(0.1, abs=0.04)
