"""The estimate of τ_AP, where it is weakest."""

import warnings

import numpy as np
import pytest
from helpers import TRUTH, N, answer, random_triples

import frft_engine as fe
from frft_engine.answers.kinds.menus import ODD_ONE_OUT
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.evaluation import mean_tau_ap
from frft_engine.evaluation.quality import one_per_question
from frft_engine.models.maps.data import Data
from frft_engine.simulation import Oracle


def excess(truth, fit):
    return fit.estimated_tau_ap - mean_tau_ap(truth, fit.embedding)


@pytest.mark.slow
def test_early_looks_are_seldom_too_high():
    excesses = []
    for seed in range(3):
        session = fe.Session(N, strategy="bayes", seed=seed)
        oracle = Oracle(TRUTH, noise=0.3, lapse=0.15, seed=seed)
        for _ in range(5):
            answer(session, 35, oracle)
            excesses.append(excess(TRUTH, session.fit()))
    assert np.mean(np.array(excesses) <= 0.08) >= 0.9


@pytest.mark.slow
def test_a_truth_from_the_default_stream_is_not_flattered():
    truth = np.random.default_rng(0).normal(size=(200, 2))  # so many that one draw is made
    fit = fe.fit(random_triples(truth, 6000, seed=1, noise=0.2, lapse=0.05))
    assert -0.08 < excess(truth, fit) < 0.02


def test_unconnected_groups_are_warned_of_and_lower_the_estimate():
    rows = np.r_[random_triples(TRUTH[:10], 250), 10 + random_triples(TRUTH[10:], 250)]
    with pytest.warns(fe.TooFewAnswersWarning, match="2 groups that no answer connects"):
        fit = fe.fit(rows)
    assert fit.estimated_tau_ap < 0.5
    with pytest.warns(fe.TooFewAnswersWarning, match="2 groups"):
        fe.Session(N, answers=rows, strategy="frft").fit()


@pytest.mark.parametrize("flipped", [0, 0.05])
def test_repeats_do_not_vouch_for_each_other(flipped):
    rows = np.tile(random_triples(TRUTH, 60, noise=0.2, lapse=0.1), (10, 1))
    flips = np.random.default_rng(1).random(len(rows)) < flipped
    rows[flips] = rows[flips][:, [0, 2, 1]]
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert excess(TRUTH, fe.fit(rows, n_items=N)) < 0.08
    assert any("if they are copies" in str(each.message) for each in caught) == (not flipped)


def test_a_crowd_that_repeats_every_question_is_still_believed():
    # Among ten items one swap of neighbours is worth 0.025, so a single map is mostly luck.
    sets = (random_triples(TRUTH[:10], 4000, seed, noise=0.1, lapse=0.15) for seed in range(6))
    fits = [fe.fit(triples) for triples in sets]
    assert min(fit.estimated_tau_ap for fit in fits) > 0.85
    errors = np.abs([excess(TRUTH[:10], fit) for fit in fits])
    assert errors.mean() < 0.1
    assert errors.max() < 0.125


def test_a_question_keeps_its_commonest_answer_and_a_tie_is_dropped():
    rows = np.array([(0, 2, 1), (0, 1, 2), (0, 1, 2), (1, 0, 2), (1, 2, 0), (3, 1, 2)])
    assert one_per_question(Data.of(TRIPLET, 4, rows)).rows.tolist() == [[0, 1, 2], [3, 1, 2]]


@pytest.mark.parametrize("kind", [TRIPLET, ODD_ONE_OUT])
def test_a_map_of_ties_predicts_as_a_guess_does(kind):
    questions = np.tile(kind.every(6), (kind.options, 1))
    every_answer = kind.rows(
        questions, kind.outcome_of_picks(np.arange(kind.options).repeat(kind.count(6))[:, None])
    )
    assert kind.hits(np.zeros((6, 2)), every_answer).mean() == pytest.approx(kind.chance)
