"""The noise-aware fit, and the choice between it and SOE."""

import jax.numpy as jnp
import numpy as np
import pytest
from helpers import TRUTH, N, python, random_triples, satisfied
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import cdist
from scipy.stats import binomtest, norm

import frft_engine as fe
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.evaluation import mean_tau_ap
from frft_engine.evaluation.metrics import share
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.blocks import Blocks
from frft_engine.models.maps.data import Data
from frft_engine.models.maps.ep import relocate
from frft_engine.models.maps.ep_kernels import predict
from frft_engine.models.maps.geometry import standardise
from frft_engine.models.maps.priors import local_prior, shaped_prior
from frft_engine.simulation import Oracle, cube

ERRORS = {"noise": 0.15, "lapse": 0.07}


@pytest.fixture(scope="module")
def noisy():
    return random_triples(TRUTH, 4000, **ERRORS)


@pytest.fixture(scope="module")
def fit(noisy):
    return fe.fit(noisy)


def test_the_data_choose_the_method_and_a_setting_overrides_it(noisy, fit):
    exact = random_triples(TRUTH, 6000)
    assert (fe.fit(exact).method, fit.method) == ("soe", "noise_aware")
    assert fe.fit(exact[:100]).method == "noise_aware"  # although SOE satisfies them all
    assert fe.fit(exact, method="noise_aware").method == "noise_aware"
    assert np.array_equal(fe.embed(noisy), fit.embedding)
    assert np.array_equal(fe.embed(exact), fe.fit(exact).embedding)
    by_soe = mean_tau_ap(TRUTH, fe.embed(noisy, method="soe"))
    assert mean_tau_ap(TRUTH, fit.embedding) > max(0.88, by_soe + 0.02)


def test_looked_up_orders_stay_with_soe_even_if_no_map_fits_them():
    distances = cdist(TRUTH, TRUTH) * np.random.default_rng(0).uniform(0.9, 1.1, (N, N))
    fit = fe.fit(fe.frft_ranking(fe.Dissimilarities(distances)))
    assert fit.method == "soe"
    assert mean_tau_ap(TRUTH, fit.embedding) > 0.7
    assert np.isfinite(fit.uncertainty).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n", "dim", "count", "noise", "wide_dim", "most_lost"),
    [
        pytest.param(150, 3, 4500, 0.25, 20, 0.015, id="many spare dimensions"),
        pytest.param(800, 2, 6000, 0.1, 6, 0.035, id="few answers about many items"),
    ],
)
def test_spare_dimensions_cost_little_under_noise(n, dim, count, noise, wide_dim, most_lost):
    truth = np.random.default_rng(0).normal(size=(n, dim))
    triples = random_triples(truth, count, noise=noise, lapse=0.05)
    right, wide = (mean_tau_ap(truth, fe.embed(triples, dim=each)) for each in (dim, wide_dim))
    assert wide > right - most_lost


@pytest.mark.slow
def test_a_large_sessions_map_is_found_again_from_its_near_ties_alone():
    truth, session = cube(800, 2), fe.Session(800, strategy="bayes", budget=7000)
    session.run(Oracle(truth))
    rows, own = session.answers().rows, mean_tau_ap(truth, session.embedding())
    assert mean_tau_ap(truth, fe.embed(rows, method="soe")) > 0.7
    assert mean_tau_ap(truth, fe.embed(rows)) > own - 0.02 > 0.8


def test_the_noise_is_recovered(fit):
    assert fit.noise == pytest.approx(ERRORS["noise"], rel=0.3)
    assert fit.lapse == pytest.approx(ERRORS["lapse"], abs=0.035)
    exact = fe.fit(random_triples(TRUTH, 2000))
    assert exact.noise < 0.02
    assert exact.lapse < 0.005


def test_uncertainty_is_about_the_real_error(fit):
    truth = standardise(TRUTH)
    errors = fit.embedding @ orthogonal_procrustes(fit.embedding, truth)[0] - truth
    assert 0.5 < np.sqrt((errors**2).sum(axis=1).mean()) / fit.uncertainty.mean() < 2
    assert fit.estimated_tau_ap == pytest.approx(mean_tau_ap(TRUTH, fit.embedding), abs=0.04)


def test_an_item_in_few_answers_is_the_least_certain(noisy):
    rare = (noisy != 3).all(axis=1) | (np.arange(len(noisy)) < 100)
    assert fe.fit(noisy[rare]).uncertainty.argmax() == 3


def test_probabilities_are_calibrated(fit):
    head, winner, loser = random_triples(TRUTH, 6000, seed=1, **ERRORS).T
    chance = fit.probability(head, winner, loser)
    assert np.allclose(chance + fit.probability(head, loser, winner), 1, atol=1e-5)
    confidence = np.maximum(chance, 1 - chance)
    for part in np.array_split(confidence.argsort(), 4):
        assert (chance[part] > 0.5).mean() == pytest.approx(confidence[part].mean(), abs=0.05)
    assert fit.probability(head[0], winner[0], loser[0]) == pytest.approx(chance[0])
    with pytest.raises(fe.InputError, match="no item 20"):
        fit.probability(0, 1, N)


def test_predictions_agree_with_sampling():
    rng, question = np.random.default_rng(0), (0, 1, 2)
    points = np.r_[[[0, 0], [1, 0.1], [-0.3, 1.0]], TRUTH[3:]]
    beliefs = Beliefs.around(points, 0.002, sigma=0.05, lapse=0.1)
    draws = points[:3] + np.sqrt(0.002) * rng.normal(size=(200_000, 3, 2))
    near, far = np.linalg.norm(draws[:, :1] - draws[:, 1:], axis=2).T
    first = 0.1 + 0.8 * norm.cdf((far - near) / 0.05)
    moves = [
        (p.mean(), np.average(draws, axis=0, weights=p) - draws.mean(axis=0))
        for p in (first, 1 - first)
    ]
    chance, shrinkage = predict(beliefs, Data.of(TRIPLET, N, np.array([question])))
    assert chance[0] == pytest.approx(first.mean(), abs=0.005)
    assert shrinkage[0] == pytest.approx(
        sum(p * (move**2).sum(axis=1) for p, move in moves), rel=0.05
    )


def test_an_item_that_is_sure_of_a_wrong_place_is_moved():
    points = TRUTH.copy()
    points[0] = -TRUTH[0] + 3
    beliefs = Beliefs.around(points, 1e-4, sigma=0.01, lapse=0.01)
    moved = relocate(beliefs, random_triples(TRUTH, 1000), np.random.default_rng(0))
    assert np.linalg.norm(moved.mean[0] - TRUTH[0]) < 0.3 * np.linalg.norm(points[0] - TRUTH[0])
    assert moved.variance[0] > 10 * beliefs.variance[0]


def test_priors_follow_the_shape_of_the_map():
    rng = np.random.default_rng(0)
    line = Beliefs.around(rng.normal(size=(300, 2)) * [1, 0.1], 1e-6, 0.1, 0.01)
    assert np.divide(*shaped_prior(line).precision[0].diagonal()[::-1]) > 50
    angle = rng.uniform(0, 2 * np.pi, 300)
    radial, along = np.c_[np.cos(angle), np.sin(angle)], np.c_[-np.sin(angle), np.cos(angle)]
    precision = local_prior(line._replace(mean=radial), rng).precision
    across, around = (np.einsum("ni,nij,nj->n", v, precision, v) for v in (radial, along))
    assert np.median(across / around) > 2


@pytest.mark.parametrize("count", [1, 5, 3000])
def test_coin_flips_give_a_finite_fit(count):
    fit = fe.fit(random_triples(TRUTH, count, lapse=0.5), n_items=N, method="noise_aware")
    assert np.isfinite([*fit.embedding.ravel(), *fit.uncertainty, fit.noise]).all()
    assert satisfied(fit.embedding, random_triples(TRUTH, 2000, seed=1)) < 0.7


@pytest.mark.parametrize(("hits", "count"), [(0, 5), (8, 10), (700, 1000)])
def test_the_interval_is_wilsons(hits, count):
    ours, theirs = share(hits, count), binomtest(hits, count).proportion_ci(method="wilson")
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=1e-4)


@pytest.mark.slow
def test_many_fits_at_once_do_not_deadlock():
    script = """
from concurrent.futures import ThreadPoolExecutor
import numpy as np, frft_engine as fe
triples = [np.random.default_rng(seed).permutation(300)[:3] for seed in range(900)]
fit = lambda seed: fe.embed(triples, dim=7, n_items=300, method="noise_aware", seed=seed).shape
print(set(ThreadPoolExecutor(6).map(fit, range(6))))
"""
    assert python("-c", script, check=True).stdout == "{(300, 7)}\n"


def test_our_inverse_equals_numpys():
    roots = np.random.default_rng(0).normal(size=(9, 5, 8))
    matrices = roots @ roots.transpose(0, 2, 1)
    inverse = Blocks(jnp.asarray(matrices), jnp.full((9, 2), 4.0)).inverse()
    ridged = matrices * (1 + 1e-5 * np.eye(5))
    assert np.allclose(inverse.block, np.linalg.inv(ridged), atol=1e-4)
    assert (inverse.rest == 0.25).all()
