"""The fit from a spectral start is used only where it is as good as the annealed one."""

import numpy as np
import pytest
from helpers import random_triples, satisfied

import frft_engine as fe
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.evaluation import mean_tau_ap
from frft_engine.models.maps import ep, search, soe
from frft_engine.models.maps.data import Data
from frft_engine.models.maps.geometry import gaps
from frft_engine.models.maps.spectral import SpectralFit, spectral_map
from frft_engine.simulation import Oracle, cube, mixture

N = 60
TRUTH = mixture(N, 2, seed=1)


def spectral(triples):
    return SpectralFit(Data.of(TRIPLET, N, triples), 2, np.random.default_rng(0))


@pytest.mark.slow
@pytest.mark.parametrize(("noise", "lapse"), [(0.1, 0.05), (0.6, 0.1), (0, 0.25)])
@pytest.mark.parametrize("seed", range(3))
def test_it_is_as_good_as_annealing(seed, noise, lapse):
    truth = (cube if seed % 2 else mixture)(N, 2, seed=seed)
    triples = random_triples(truth, 5000, seed, noise=noise, lapse=lapse)
    annealed = search.thorough_fit(Data.of(TRIPLET, N, triples), 2, np.random.default_rng(seed))
    quick = spectral(triples).beliefs
    assert mean_tau_ap(truth, quick.mean) > mean_tau_ap(truth, annealed.mean) - 0.015


@pytest.mark.slow
def test_sharp_answers_do_not_leave_clusters_folded():
    def tau(seed):
        truth = mixture(80, 8, seed=seed)
        triples = random_triples(truth, 12_000, seed, noise=0.03, lapse=0.02)
        fit = SpectralFit(Data.of(TRIPLET, 80, triples), 8, np.random.default_rng(seed))
        return [mean_tau_ap(truth, beliefs.mean) for beliefs in (fit.rough, fit.beliefs)]

    rough, final = np.mean([tau(seed) for seed in range(4)], axis=0)
    assert final > rough + 0.003


def test_plainly_noisy_answers_need_neither_soe_nor_annealing(monkeypatch):
    monkeypatch.delattr(soe, "fit")
    monkeypatch.delattr(ep, "annealed")
    points = fe.embed(random_triples(TRUTH, 5000, noise=0.3, lapse=0.1))
    assert mean_tau_ap(TRUTH, points) > 0.7


@pytest.mark.parametrize("seed", range(4))
def test_exact_answers_are_not_taken_for_noise(seed):
    assert not spectral(random_triples(mixture(N, 2, seed=seed), 3000, seed)).shows_noise


@pytest.mark.parametrize("seed", range(4))
def test_no_map_forms_from_coin_flips(seed):
    assert spectral(random_triples(TRUTH, 5000, seed, lapse=0.5)).rough is None


@pytest.mark.slow
def test_near_ties_and_few_answers_need_annealing():
    session = fe.Session(N, strategy="bayes", budget=2600, min_gain=0)
    session.run(Oracle(TRUTH, noise=0.2, lapse=0.05))
    assert len(session.answers()) == 2600
    assert spectral(np.array(session.answers().rows)).beliefs is None
    assert spectral(random_triples(TRUTH, 1000, noise=0.1)).beliefs is None


def test_narrow_questions_give_only_a_rough_fit():
    triples = random_triples(TRUTH, 9000, noise=0.1)
    width = np.abs(gaps(TRUTH, triples))
    fit = spectral(triples[width < np.quantile(width, 0.6)])
    assert fit.rough is not None
    assert fit.beliefs is None


def test_a_spectral_map_predicts_other_answers():
    points = spectral_map(random_triples(TRUTH, 5000, lapse=0.2), N, 2, np.random.default_rng(0))
    assert satisfied(points, random_triples(TRUTH, 1000, seed=1)) > 0.8


def test_answers_that_cancel_out_still_give_a_map():
    triples = random_triples(TRUTH, 1500)
    assert np.isfinite(fe.embed(np.r_[triples, triples[:, [0, 2, 1]]])).all()
