import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist, pdist

import frft_engine as fe
from frft_engine import Dissimilarities
from frft_engine.evaluation import distance_rmse, mean_tau_ap, tau_ap


def tau_ap_by_counting(order):
    shares = [sum(a < order[i] for a in order[:i]) / i for i in range(1, len(order))]
    return 2 * np.mean(shares) - 1


@pytest.mark.parametrize(
    ("order", "value"),
    [((2, 1, 3), 0), ((1, 3, 2), 1 / 2), ((1, 2, 4, 3), 7 / 9), ((3, 1, 2), -1 / 2)],
)
def test_tau_ap_worked_examples(order, value):
    assert tau_ap(order, sorted(order)) == pytest.approx(value)


@given(st.integers(2, 70).flatmap(lambda m: st.permutations(range(m))))
def test_tau_ap_equals_brute_force(order):
    assert tau_ap(order, sorted(order)) == pytest.approx(tau_ap_by_counting(order))


def test_mean_tau_ap_equals_brute_force_in_any_blocks(monkeypatch):
    truth, estimate = np.random.default_rng(0).normal(size=(2, 30, 2))
    true, fitted = cdist(truth, truth), cdist(estimate, estimate)
    expected = np.mean([tau_ap_by_counting(true[i][fitted[i].argsort()[1:]]) for i in range(30)])
    assert mean_tau_ap(truth, estimate) == pytest.approx(expected)
    monkeypatch.setattr("frft_engine.models.distances.BLOCK", 200)
    assert mean_tau_ap(Dissimilarities(true), estimate) == pytest.approx(expected)


def test_ties_in_the_truth_cost_nothing_but_a_collapsed_map_does():
    grid = np.indices((4, 4)).reshape(2, -1).T
    jitter = np.random.default_rng(0).normal(0, 1e-6, grid.shape)
    assert mean_tau_ap(grid, grid + jitter) == 1
    scattered = np.random.default_rng(0).normal(size=(50, 2))
    assert abs(mean_tau_ap(scattered, np.zeros((50, 2)))) < 0.1


def test_rmse_is_the_least_over_all_scales():
    truth, estimate = np.random.default_rng(1).normal(size=(2, 30, 3))
    squares = minimize_scalar(lambda s: ((pdist(truth) - s * pdist(estimate)) ** 2).sum()).fun
    assert distance_rmse(truth, estimate) == pytest.approx(np.sqrt(squares / 435))
    assert distance_rmse(truth, estimate, paper_scaling=True) == pytest.approx(
        np.sqrt(squares / 30)
    )
    assert distance_rmse(truth, 5 * truth[:, ::-1] + 2) < 1e-6


def test_a_sample_of_heads_comes_close():
    rng = np.random.default_rng(2)
    truth = rng.normal(size=(400, 2))
    estimate = truth + 0.1 * rng.normal(size=truth.shape)
    whole = mean_tau_ap(truth, estimate)
    assert 0 < abs(mean_tau_ap(truth, estimate, heads=100) - whole) < 0.01


def test_sizes_must_agree():
    with pytest.raises(fe.InputError, match="5 items but the embedding has 4"):
        mean_tau_ap(np.ones((5, 2)), np.ones((4, 2)))
