"""Strategies with many open questions."""

import random
import warnings
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from helpers import EXACT, TRUTH, N, answer, random_triples
from scipy.linalg import orthogonal_procrustes

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import Oracle, cities, cube


def bayes(items=N, **options):
    return fe.Session(items, strategy="bayes", **options)


def identity(q):
    return q.head, frozenset((q.left, q.right))


def unending(strategy):
    return {"min_gain": 0} if strategy in ("bayes", "random") else {}


def final_tau(strategy, seed, **errors):
    session = fe.Session(N, strategy=strategy, seed=seed, budget=350, **unending(strategy))
    session.run(Oracle(TRUTH, seed=seed, **errors))
    return mean_tau_ap(TRUTH, session.embedding())


@pytest.mark.slow
@pytest.mark.parametrize("errors", [{}, {"noise": 0.05, "lapse": 0.05}])
def test_it_beats_random_questions_and_sorting(errors):
    ours, *rivals = (
        np.mean([final_tau(strategy, seed, **errors) for seed in range(2)])
        for strategy in ("bayes", "random", "frft")
    )
    assert ours > max(rivals) + 0.02


@pytest.mark.slow
def test_the_cities_take_fewer_questions_than_sorting():
    session = bayes(500, dim=3, seed=9, budget=15_500)
    session.run(Oracle(cities()))
    assert mean_tau_ap(cities(), session.embedding()) >= 0.99
    assert session.progress.estimated_tau_ap > 0.98


def test_batches_are_answered_in_any_order_or_never():
    session, rng, asked = bayes(budget=400), random.Random(0), []
    while batch := session.ask_many(30):
        assert session.ask_many(30) == batch
        asked += batch
        for q in rng.sample(batch, len(batch)):
            if rng.random() < 0.1:
                session.skip(q.id)
            else:
                session.tell(q.id, EXACT(q.head, q.left, q.right))
    assert len({identity(q) for q in asked}) == len(asked) > 400
    assert session.progress.answers == 400
    assert mean_tau_ap(TRUTH, session.embedding()) > 0.9


def test_open_questions_count_against_the_budget_until_released():
    session = bayes(budget=3)
    held = session.ask_many(5, participant="p1")
    with pytest.raises(fe.NotReady):
        session.ask(participant="p2")
    session.release(held[1].id)
    assert len(held) == 3
    assert identity(session.ask(participant="p2")) == identity(held[1])


def test_a_skipped_question_is_gone_for_everyone():
    session = bayes(3)
    q = session.ask(participant="p1")
    session.skip(q.id)
    with pytest.raises(fe.AnswerError, match="skipped"):
        session.tell(q.id, q.left)
    others = {identity(other) for other in answer(session, participant="p2")}
    assert len(others) == 2
    assert identity(q) not in others


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["bayes", "random", "random_tails", "crowd_kernel"])
def test_a_tiny_study_runs_out_for_one_participant_at_a_time(strategy):
    session = fe.Session(4, strategy=strategy, holdout=0.2, **unending(strategy))
    for participant in ("p1", "p2", None):
        asked = answer(session, participant=participant)
        assert len(asked) == len({identity(q) for q in asked}) == 12
        assert session.stop_reason == "exhausted"


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["bayes", "frft"])
def test_held_out_answers_test_the_fit_and_do_not_enter_it(strategy):
    honest, liar = (fe.Session(N, strategy=strategy, holdout=0.2, budget=400) for _ in range(2))
    answer(honest)
    roles = honest.answers().roles
    assert np.mean(roles == "holdout") == pytest.approx(0.2, abs=0.01)
    for role in roles:
        q = liar.ask()
        winner = EXACT(q.head, q.left, q.right)
        liar.tell(q.id, q.left + q.right - winner if role == "holdout" else winner)
    assert np.array_equal(honest.embedding(), liar.embedding())
    good, bad = honest.fit().holdout_accuracy, liar.fit().holdout_accuracy
    assert good.value == pytest.approx(1 - bad.value)
    assert 0.8 < good.low < good.value <= good.high
    assert honest.progress.holdout_accuracy.count == good.count


def test_it_stops_at_a_target_and_goes_on_to_a_higher_one():
    session = bayes(target=0.85)
    for target in (0.85, 0.96):
        session.configure(target=target)
        answer(session)
        assert session.stop_reason == "target"
        assert target <= session.progress.estimated_tau_ap < target + 0.06
        # The estimate errs low: at 0.85, forty seeds have a true 0.88 to 0.96.
        assert target - 0.01 < mean_tau_ap(TRUTH, session.embedding()) < target + 0.11


@pytest.mark.slow
@pytest.mark.parametrize("errors", [{}, {"noise": 0.1, "lapse": 0.05}])
def test_it_stops_when_answers_stop_helping(errors):
    session = bayes(min_gain=0.02)
    session.run(Oracle(TRUTH, **errors))
    assert session.stop_reason == "converged"
    assert mean_tau_ap(TRUTH, session.embedding()) > 0.85


@pytest.mark.slow
def test_heavy_noise_is_not_taken_for_convergence():
    """Its estimate stalls now and then, while 30% more answers still add about 0.03."""
    for seed in range(3):
        session = bayes(seed=seed, budget=1200)
        session.run(Oracle(TRUTH, noise=0.4, lapse=0.15, seed=seed))
        assert session.stop_reason == "budget"


@pytest.mark.slow
@pytest.mark.parametrize("errors", [{"lapse": 0.5}, {"lean": 9}], ids=["coin", "always left"])
def test_guesses_get_a_warning_and_a_reason_of_their_own(errors):
    session = bayes()
    with pytest.warns(fe.NoisyAnswersWarning, match="coin flips") as caught:
        session.run(Oracle(TRUTH, **errors))
    assert (len(caught), session.stop_reason) == (1, "no_map")
    assert max(session.progress.estimated_tau_ap, session.fit().estimated_tau_ap) < 0.2
    session.configure(min_gain=0)
    assert session.ask()


@pytest.mark.slow
@pytest.mark.parametrize("seed", [507, 529])  # on near-ties alone, these reach about 0.5
def test_guesses_do_not_build_a_map_that_confirms_itself(seed):
    session = bayes(30, seed=seed, budget=600)
    session.run(Oracle(cube(30, 2), lapse=0.5, seed=seed))
    assert session.progress.estimated_tau_ap < 0.2


def test_a_budget_that_cannot_give_a_map_is_warned_of():
    with pytest.warns(fe.TooFewAnswersWarning, match="2,500 is far too small .* about 3,000"):
        bayes(150, dim=5, budget=2500)
    with warnings.catch_warnings(action="error"):
        bayes(150, dim=5, budget=3000)
        bayes(150, dim=5, budget=2500, question="pick")
        bayes(150, dim=5, budget=2500, features=cube(150, 5))
        bayes(budget=10, answers=random_triples(TRUTH, 200))
        bayes(4, budget=12)  # which is every question


@pytest.mark.slow
def test_a_target_is_not_reached_by_a_map_with_too_few_dimensions():
    truth, session = cube(N, 5), bayes(target=0.82, budget=1000, seed=4)
    session.run(Oracle(truth))
    assert session.stop_reason != "target"
    true = mean_tau_ap(truth, session.embedding())
    assert abs(session.progress.estimated_tau_ap - true) < 0.08
    session.configure(dim=5, budget=None)
    session.run(Oracle(truth))
    assert (session.stop_reason, session.dim) == ("target", 5)
    assert mean_tau_ap(truth, session.embedding()) > 0.82


@pytest.mark.slow
@pytest.mark.parametrize(("lapse", "reason"), [(0, "target"), (0.3, "converged")])
def test_held_out_answers_veto_a_target_that_they_contradict(lapse, reason):
    held = pd.DataFrame(
        random_triples(TRUTH, 200, lapse=lapse), columns=["head", "winner", "loser"]
    )
    session = bayes(target=0.9, answers=held.assign(role="holdout"))
    session.run(Oracle(TRUTH))
    assert session.stop_reason == reason


def test_a_session_starts_from_earlier_answers():
    names, earlier = np.array([f"item {i}" for i in range(N)]), random_triples(TRUTH, 600)
    session = fe.Session.restore(bayes(names, answers=names[earlier], budget=50).snapshot())
    before = mean_tau_ap(TRUTH, session.embedding())
    asked = answer(session, oracle=lambda *q: names[EXACT(*map(list(names).index, q))])
    assert len(asked) == 50
    assert not {identity(q) for q in asked} & {(h, frozenset(o)) for h, *o in names[earlier]}
    assert mean_tau_ap(TRUTH, session.embedding()) > before > 0.8
    assert len(bayes(names[::-1], answers=session.answers()).answers()) == 650


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ([(0, 1, 99)], "row 0: there is no item 99"),
        ([(0, 1)], "is not"),
        ([(0, 1, 1)], "twice"),
        (5, "rows"),
    ],
)
def test_bad_earlier_answers(answers, message):
    with pytest.raises(fe.InputError, match=message):
        bayes(answers=answers)


@pytest.mark.slow
def test_excluding_a_participant_restores_the_map():
    session = bayes(min_gain=0)
    answer(session, 900, Oracle(TRUTH[::-1]), participant="elsewhere")
    answer(session, 400, participant="careful")
    assert mean_tau_ap(TRUTH, session.embedding()) < 0.5
    session.configure(excluded=["elsewhere"])
    alone = mean_tau_ap(TRUTH, fe.embed(session.answers().rows[900:]))
    assert mean_tau_ap(TRUTH, session.embedding()) > max(alone - 0.03, 0.8)


@pytest.mark.slow
def test_looking_changes_nothing_and_the_map_does_not_spin():
    watched, asked, maps = bayes(budget=400), [], []
    while batch := answer(watched, 40):
        asked += batch
        maps.append(watched.fit().embedding)
    assert asked == answer(bayes(budget=400))
    turns = [orthogonal_procrustes(*pair)[0] for pair in pairwise(maps[3:])]
    assert np.abs(turns - np.eye(2)).max() < 0.1


def test_noisy_sorting_warns_once_and_gets_the_noise_aware_fit():
    session, oracle = fe.Session(N, strategy="frft"), Oracle(TRUTH, lapse=0.1)
    with pytest.warns(fe.NoisyAnswersWarning, match="bayes") as caught:  # noqa: PT031
        while answer(session, 100, oracle):
            session = fe.Session.restore(session.snapshot())
    assert len(caught) == 1
    assert session.fit().method == "noise_aware"
    aware = mean_tau_ap(TRUTH, session.embedding())
    session.configure(method="soe")
    assert aware > mean_tau_ap(TRUTH, session.embedding())


def test_exact_sorting_does_not_warn():
    with warnings.catch_warnings(action="error"):
        session = fe.Session(N, tolerance=0, strategy="frft")
        answer(session)
    assert session.fit().method == "soe"


def test_too_many_items_are_refused():
    with pytest.raises(fe.InputError, match="items for bayes must be at most 20,000"):
        bayes(20_001)


def test_late_answers_keep_the_held_out_share_and_are_not_asked_for_twice():
    session = bayes(holdout=0.25)
    for _ in range(40):
        q = session.ask()
        session.release(q.id)
        session.ask()
        session.tell(q.id, q.left)
        for other in session.ask_many(1):
            assert identity(other) != identity(q)
            session.release(other.id)
    assert (session.answers().roles == "holdout").sum() == 10


@pytest.mark.slow
def test_erasing_a_few_answers_leaves_the_map_as_it_lies(tmp_path):
    with fe.Session.create(tmp_path / "s", N, strategy="bayes", min_gain=0) as session:
        answer(session, 400, participant="stays")
        answer(session, 2, participant="leaves")
        before = session.embedding()
        session.erase("leaves")
        stored = fe.Session.open(tmp_path / "s", readonly=True)
        assert np.array_equal(stored.embedding(), session.embedding())
        assert np.abs(session.embedding() - before).mean() < 0.1


def test_erasing_most_answers_leaves_no_map_that_they_made():
    session = bayes(min_gain=0, holdout=0.2)
    answer(session, 60, participant="stays")
    answer(session, 200, participant="leaves")
    assert session.progress.holdout_accuracy  # which is of the map in its memory
    session.erase("leaves")
    assert session.progress.holdout_accuracy is None


def test_erasing_lifts_a_stop_that_rested_on_the_erased_answers():
    session = bayes(target=0.7)
    answer(session, participant="p")
    session.erase("p")
    assert (session.stop_reason, session.progress.estimated_tau_ap) == (None, None)
    assert session.ask()


def test_adding_items_voids_the_last_estimate():
    session = bayes(target=0.7)
    answer(session)
    assert session.progress.estimated_tau_ap >= 0.7
    session.add([N])
    assert session.progress.estimated_tau_ap is None
