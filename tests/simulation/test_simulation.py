import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.stats import norm

import frft_engine as fe
from frft_engine import Dissimilarities
from frft_engine.simulation import Oracle, cities, cube, mixture


def test_cities_lie_on_the_globe():
    points = cities()
    assert points.shape == (500, 3)
    assert np.allclose(np.linalg.norm(points, axis=1), 1)
    shanghai, _, istanbul = points[:3]
    assert 6371 * np.arccos(shanghai @ istanbul) == pytest.approx(7990, abs=30)


@pytest.mark.parametrize("make", [mixture, cube])
def test_datasets_follow_their_seed(make):
    assert make(9, 4, seed=1).shape == (9, 4)
    assert np.array_equal(make(9, 4, seed=1), make(9, 4, seed=1))
    assert not np.array_equal(make(9, 4, seed=1), make(9, 4, seed=2))


def test_a_session_of_the_same_seed_does_not_draw_the_true_points():
    assert not np.allclose(cube(9, 2, seed=3), np.random.default_rng([3, 0]).random((9, 2)))


def test_points_and_their_matrix_answer_alike():
    points = mixture(15, 3)
    matrix = cdist(points, points)
    oracles = [Oracle(truth, noise=0.2) for truth in (points, Dissimilarities(matrix))]
    exact, rng = Oracle(points), np.random.default_rng(0)
    for _ in range(300):
        head, a, b = rng.choice(15, 3, replace=False)
        assert exact(head, a, b) == min(a, b, key=matrix[head].__getitem__)
        assert oracles[0](head, a, b) == oracles[1](head, a, b)


@pytest.mark.parametrize(("noise", "lapse"), [(0.5, 0), (0, 0.2), (0.5, 0.1)])
def test_error_rate_follows_the_model(noise, lapse):
    points = np.array([[0.0], [2], [-3]])
    oracle = Oracle(points, noise=noise, lapse=lapse)
    right = norm.cdf(1 / (noise * pdist(points).mean())) if noise else 1
    share = np.mean([oracle(0, 1, 2) == 1 for _ in range(20_000)])
    assert share == pytest.approx(lapse + (1 - 2 * lapse) * right, abs=0.01)


def test_an_oracle_carries_on_where_another_stopped():
    whole, rest = (Oracle(cube(5, 2), noise=1, lapse=0.2, answered=k) for k in (0, 30))
    assert [whole(0, 1, 2) for _ in range(80)][30:] == [rest(0, 1, 2) for _ in range(50)]


def test_ties_do_not_depend_on_the_side():
    oracle = Oracle(np.zeros((3, 1)))
    assert oracle(0, 1, 2) == oracle(0, 2, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Oracle(cube(5, 2), noise=-1), "noise must be at least 0"),
        (lambda: Oracle(cube(5, 2), lapse=2), "lapse must be between"),
        (lambda: Oracle([[0], [1], [np.nan]]), "row 2.*finite"),
        (lambda: Dissimilarities(np.ones((4, 3))), "square"),
        (lambda: mixture(2, 2), "at least 3"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(fe.InputError, match=message):
        call()
