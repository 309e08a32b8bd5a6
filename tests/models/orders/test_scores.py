"""The beliefs about scores, against dense algebra and against sampling."""

from itertools import permutations

import numpy as np
import pytest
from helpers import judge
from scipy.stats import kendalltau, norm

from frft_engine.answers.kinds.ordering import PAIR
from frft_engine.answers.table import from_rows
from frft_engine.models.likelihood import Probit
from frft_engine.models.orders import chains
from frft_engine.models.orders.band import BLOCK, Band
from frft_engine.models.orders.scores import Scores, update
from frft_engine.models.orders.uncertainty import Uncertainty


def dense(n, pairs, precision):
    sign = np.eye(n)[pairs[:, 1]] - np.eye(n)[pairs[:, 0]]
    return sign, np.linalg.inv(np.eye(n) + sign.T @ (precision[:, None] * sign))


@pytest.mark.parametrize("n", [7, 2 * BLOCK, 5 * BLOCK + 3])
def test_the_band_equals_the_dense_inverse_where_all_pairs_are_near(n):
    rng = np.random.default_rng(n)
    order, ranks = rng.permutation(n), PAIR.draw(n, 30 * n, rng)
    pairs = order[ranks[np.ptp(ranks, axis=1) <= BLOCK]]
    precision, pull = rng.exponential(50, len(pairs)), rng.normal(size=len(pairs))
    band, (sign, covariance) = Band(order, pairs, precision), dense(n, pairs, precision)
    assert np.allclose(band.gap_variance(pairs), ((sign @ covariance) * sign).sum(axis=1))
    assert np.allclose(band.mean(pull, np.zeros(n)), covariance @ sign.T @ pull)


def test_far_pairs_still_count_for_the_mean():
    n, rng = 6 * BLOCK, np.random.default_rng(0)
    pairs = PAIR.draw(n, 5 * n, rng)
    precision, pull = rng.exponential(2, len(pairs)), rng.normal(size=len(pairs))
    band, (sign, covariance) = Band(np.arange(n), pairs, precision), dense(n, pairs, precision)
    mean = band.mean(pull, band.mean(pull, np.zeros(n)))
    assert np.allclose(mean, covariance @ sign.T @ pull, atol=0.01)


def test_beliefs_and_chances_of_swaps_agree_with_sampling():
    rows = np.array([(0, 1), (1, 2), (1, 2), (0, 3), (2, 3), (3, 2), (2, 3), (3, 4), (1, 4)])
    likelihood = Probit(0.3, 0.05)
    belief = update(
        Scores.blank(5)._replace(likelihood=likelihood), from_rows(PAIR, range(5), rows)
    )
    draws = np.random.default_rng(0).normal(size=(400_000, 5))
    margins = draws[:, rows[:, 1]] - draws[:, rows[:, 0]]
    weights = (0.05 + 0.9 * norm.cdf(margins / 0.3)).prod(axis=1)
    uncertainty = Uncertainty(belief)
    assert uncertainty.order.tolist() == [0, 1, 2, 3, 4]
    assert belief.scores.mean == pytest.approx(np.average(draws, 0, weights), abs=0.1)
    swapped = np.diff(draws, axis=1) < 0
    assert uncertainty.neighbours == pytest.approx(np.average(swapped, 0, weights), abs=0.04)
    first, second = np.triu_indices(5, 1)
    tau = np.sign(draws[:, second] - draws[:, first]).mean(axis=1)
    assert uncertainty.tau() == pytest.approx(np.average(tau, 0, weights), abs=0.07)


@pytest.mark.parametrize(("noise", "lapse"), [(0.3, 0), (0.05, 0.15), (0.4, 0.08), (1, 0.05)])
def test_the_noise_is_learned_from_random_pairs(noise, lapse):
    rng = np.random.default_rng(1)
    scores = rng.normal(size=60)
    first = judge(scores / scores.std(), noise, lapse)
    rows = [(a, b) if first(a, b) == a else (b, a) for a, b in PAIR.draw(60, 6000, rng)]
    learned = update(Scores.blank(60), from_rows(PAIR, range(60), np.array(rows))).scores
    assert learned.errors.sigma == pytest.approx(noise, abs=0.03, rel=0.2)
    assert learned.errors.lapse == pytest.approx(lapse, abs=0.025)
    assert kendalltau(learned.mean, scores)[0] > 0.85


@pytest.mark.parametrize("seed", range(10))
def test_guessed_orders_agree_with_every_comparison(seed):
    rng = np.random.default_rng(seed)
    truth = rng.permutation(30)
    comparisons = truth[np.sort(PAIR.draw(30, 60, rng), axis=1)].tolist()
    for order in chains.best_guess(30, comparisons), chains.plausible(30, comparisons, rng):
        rank = np.argsort(order)
        assert sorted(order) == list(range(30))
        assert all(rank[winner] < rank[loser] for winner, loser in comparisons)


@pytest.mark.parametrize("seed", range(20))
def test_a_contradiction_is_what_no_order_agrees_with(seed):
    pairs = PAIR.draw(5, 5, np.random.default_rng(seed))
    agrees = any(all(rank[a] < rank[b] for a, b in pairs) for rank in permutations(range(5)))
    assert chains.contradict(5, pairs) == (not agrees)
