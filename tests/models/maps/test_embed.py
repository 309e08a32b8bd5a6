import numpy as np
import pytest
from helpers import TRUTH, N, random_triples, satisfied
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.models.maps import soe, soe_kernels
from frft_engine.models.maps.geometry import ranking_triples

SIZES = soe_kernels.Sizes(8, 4)


def soe_loss(points, triples, margin):
    distance = cdist(points, points)
    head, winner, loser = triples.T
    return (np.maximum(distance[head, winner] + margin - distance[head, loser], 0) ** 2).sum()


def least_loss(loss, start):
    """By SciPy, on numerical gradients."""
    return minimize(lambda x: loss(x.reshape(start.shape)), start.ravel(), method="BFGS").fun


@pytest.mark.slow
def test_the_triple_kernel_finds_the_minimum_that_scipy_does():
    triples = random_triples(TRUTH, 2500, noise=0.2)  # more than one chunk

    def loss(points):
        return soe_loss(points / (points - points.mean(axis=0)).std(), triples, 0.2)

    stage = soe_kernels.Stage(0.2, 500, 1e-6)
    ours = soe_kernels.descend_triples(TRUTH, triples, stage, SIZES).points
    assert loss(ours) == pytest.approx(least_loss(loss, TRUTH), rel=1e-3)


@pytest.mark.slow
def test_the_ranking_kernel_finds_the_minimum_that_scipy_does():
    distances = cdist(TRUTH[:5], TRUTH) * np.random.default_rng(0).uniform(0.8, 1.2, (5, N))
    rankings, strides = distances.argsort(axis=1), np.array([1, 3, 7])
    triples = np.concatenate([ranking_triples(rankings, stride) for stride in strides])

    def loss(points):
        return soe_loss(points, triples, 0.2)

    stage = soe_kernels.Stage(0.2, 900, 1e-6)
    ours = soe_kernels.descend_rankings(TRUTH, rankings, strides, stage, SIZES).points
    assert loss(ours) == pytest.approx(least_loss(loss, TRUTH), rel=1e-2)


@pytest.mark.parametrize("seed", range(5))
def test_soe_satisfies_all_exact_triples(seed):
    triples = random_triples(TRUTH, 1500, seed)
    points = fe.embed(triples, dim=2, seed=seed, method="soe")
    assert satisfied(points, triples) == 1
    assert mean_tau_ap(TRUTH, points) > 0.9


@pytest.mark.parametrize(("count", "is_followed"), [(3, False), (4, True)])
def test_a_start_counts_only_if_it_came_from_enough_rankings(count, is_followed):
    rankings = np.argsort(cdist(TRUTH[:count], TRUTH), axis=1)
    plain, started = (
        soe.fit_rankings(rankings, 2, np.random.default_rng(0), start).points
        for start in (None, TRUTH)
    )
    assert np.array_equal(plain, started) != is_followed


def test_the_seed_decides_the_result():
    triples = random_triples(TRUTH, 300)
    assert np.array_equal(fe.embed(triples, seed=1), fe.embed(triples.tolist(), seed=1))
    assert np.array_equal(fe.embed(triples, seed=1), fe.embed(triples.astype(float), seed=1))
    assert not np.array_equal(fe.embed(triples, seed=1), fe.embed(triples, seed=2))


@pytest.mark.slow
@pytest.mark.parametrize("triples", [[[0, 1, 2]], [[0, 1, 2], [0, 2, 1]]])
def test_unmentioned_items_and_contradictions_get_finite_coordinates(triples):
    points = fe.embed(triples, n_items=N)
    assert points.shape == (N, 2)
    assert np.isfinite(points).all()


@pytest.mark.parametrize(
    ("triples", "options", "message"),
    [
        ([], {}, "no triples"),
        ([0, 1, 2], {}, "rows of"),
        ([[0, 1, 2], [0, 1]], {}, "differ in length"),
        ([["a", "b", "c"]], {}, "must hold numbers.*for names or titles, give a DataFrame"),
        ("answers.csv", {}, r"give fe.read_answers\(path\)"),
        ([[0, 1, 2], [0, 1.5, 2]], {}, "row 1.*whole numbers"),
        ([[0, 1, np.nan]], {}, "whole numbers"),
        ([[0, 1, -1]], {}, "row 0.*from 0 to"),
        ([[0, 1, 5]], {"n_items": 5}, "from 0 to 4"),
        ([[0, 1, 10**12]], {}, "from 0 to 999,999"),
        ([[0, 1, 2], [1, 2, 1]], {}, "row 1.*different items"),
        ([[0, 1, 2]], {"dim": 0}, "dim must be at least 1"),
        ([[0, 1, 2]], {"dim": 2.5}, "dim must be a whole number"),
        ([[0, 1, 2]], {"dim": 129}, "dim must be at most 128"),
        ([[0, 1, 2]], {"dim": 64, "n_items": 10**6}, "past the limit"),
        ([[0, 1, 2]], {"seed": -1}, "seed"),
    ],
)
def test_bad_input(triples, options, message):
    with pytest.raises(fe.InputError, match=message):
        fe.embed(triples, **options)
