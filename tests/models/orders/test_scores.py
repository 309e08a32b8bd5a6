"""The beliefs about scores, against dense algebra and against sampling."""

from itertools import permutations

import numpy as np
import pytest
from helpers import judge
from scipy.stats import kendalltau, norm

from frft_engine.answers.kinds.ordering import PAIR, BestWorstKind, ListKind
from frft_engine.answers.table import from_rows, from_shown, with_participants
from frft_engine.models.likelihood import Probit
from frft_engine.models.orders import chains
from frft_engine.models.orders import scores as scores_module
from frft_engine.models.orders.band import BLOCK, Band
from frft_engine.models.orders.data import Data
from frft_engine.models.orders.prior import Covariance, Predictors, Prior
from frft_engine.models.orders.scores import Scores, update
from frft_engine.models.orders.uncertainty import Uncertainty


def dense(pairs, precision, prior):
    """The posterior covariance, from the prior's."""
    sign = np.eye(len(prior))[pairs[:, 1]] - np.eye(len(prior))[pairs[:, 0]]
    return sign, np.linalg.inv(np.linalg.inv(prior) + sign.T @ (precision[:, None] * sign))


def fitted(kind, n, rows, ties=()):
    """With predictors that say nothing."""
    answers = from_rows(kind, range(n), np.array(rows))
    answers.outcome[list(ties)] = 0
    return update(Scores.blank(), Data.from_answers(answers), Predictors(np.zeros((n, 1)), n))


@pytest.mark.parametrize("n", [7, 2 * BLOCK, 5 * BLOCK + 3])
def test_the_covariance_equals_the_dense_inverse_where_all_pairs_are_near(n):
    rng = np.random.default_rng(n)
    order, ranks = rng.permutation(n), PAIR.draw(n, 30 * n, rng)
    pairs = order[ranks[np.ptp(ranks, axis=1) <= BLOCK]]
    precision, pull = rng.exponential(50, len(pairs)), rng.normal(size=len(pairs))
    x, prior = rng.normal(size=(n, 3)), Prior(rng.uniform(0.1, 1, n), rng.normal(size=3))
    found = Covariance(Band(order, pairs, precision, 1 / prior.variance), prior, Predictors(x, n))
    sign, covariance = dense(
        pairs, precision, np.diag(prior.variance) + (x * prior.weight_variances) @ x.T
    )
    assert np.allclose(found.gap_variance(pairs), ((sign @ covariance) * sign).sum(axis=1))
    assert np.allclose(found.item_variance(), covariance.diagonal())
    assert np.allclose(found.means(pull, np.zeros(n))[0], covariance @ sign.T @ pull)


def test_far_pairs_still_count_for_the_mean():
    n, rng = 6 * BLOCK, np.random.default_rng(0)
    pairs = PAIR.draw(n, 5 * n, rng)
    precision, pull = rng.exponential(2, len(pairs)), rng.normal(size=len(pairs))
    band, (sign, covariance) = (
        Band(np.arange(n), pairs, precision, np.ones(n)),
        dense(pairs, precision, np.eye(n)),
    )
    forces = band.on_items(pull)[:, None]
    assert np.allclose(
        band.solve(forces, band.solve(forces))[:, 0], covariance @ sign.T @ pull, atol=0.01
    )


@pytest.fixture
def nothing_learned(monkeypatch):
    """The prior stays standard normal, and the errors: sigma 0.3, lapse 0.05, ties within 0.3."""
    monkeypatch.setattr(scores_module, "FIRST_GUESS", Probit(0.3, 0.05))
    monkeypatch.setattr(scores_module, "_with_errors_learned", lambda belief: belief.scores)
    monkeypatch.setattr(scores_module, "with_prior_learned", lambda belief, *_: (belief.scores, 1))


@pytest.mark.usefixtures("nothing_learned")
@pytest.mark.parametrize(
    "kind", [ListKind(4), ListKind(4, 2), BestWorstKind(4), PAIR], ids=lambda kind: kind.description
)
def test_beliefs_from_lists_and_ties_agree_with_sampling(kind):
    rng, rows, ties = np.random.default_rng(0), [(0, 1, 2, 3), (0, 1, 4, 3), (1, 2, 3, 4)], []
    if kind is PAIR:
        rows, ties = [(0, 1), (1, 2), (2, 3), (1, 3), (3, 4), (0, 2)], [1, 4]
    belief, draws = fitted(kind, 5, rows, ties), rng.normal(size=(400_000, 5))
    weights = np.ones(len(draws))
    for number, (row, guessed) in enumerate(zip(rows, belief.data.guessed, strict=True)):
        seen = draws[:, row] + 0.3 / 2**0.5 * rng.normal(size=(len(draws), len(row)))
        places = kind.outcome_in_order(1)[0]
        gaps = np.array([seen[:, b] - seen[:, a] for a, b in np.argwhere(places[:, None] < places)])
        agrees = np.abs(gaps[0]) < 0.3 if number in ties else (gaps > 0.3 * bool(ties)).all(axis=0)
        weights *= 0.1 * guessed + 0.9 * agrees
    mean = np.average(draws, 0, weights)
    deviation = np.average((draws - mean) ** 2, 0, weights) ** 0.5
    assert belief.scores.mean == pytest.approx(mean, abs=0.1)
    assert belief.covariance.item_variance() ** 0.5 == pytest.approx(deviation, abs=0.1)


def test_earlier_answers_are_counted_by_who_gave_them_and_in_which_layout():
    shown = np.array([(0, 1), (1, 0), (0, 1), (0, 2), (0, 1)])
    outcome = PAIR.outcome_of_choices(np.array([1, 0, 0, 1, 1]))
    answers = with_participants(from_shown(PAIR, range(3), shown, outcome), "aaaab")
    data = Data.from_answers(answers)
    assert data.earlier.tolist() == [[0, 0, 0], [0, 1, 0], [0, 1, 1], [0, 0, 0], [3, 0, 0]]
    assert data.agreeing.tolist() == [[0, 0, 0], [0, 1, 0], [0, 0, 0], [0, 0, 0], [2, 0, 0]]


@pytest.mark.usefixtures("nothing_learned")
def test_beliefs_and_chances_of_swaps_agree_with_sampling():
    rows = np.array([(0, 1), (1, 2), (1, 2), (0, 3), (2, 3), (3, 2), (2, 3), (3, 4), (1, 4)])
    belief = fitted(PAIR, 5, rows)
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
    assert uncertainty.tau == pytest.approx(np.average(tau, 0, weights), abs=0.07)


@pytest.mark.parametrize(("noise", "lapse"), [(0.3, 0), (0.05, 0.15), (0.4, 0.08), (1, 0.05)])
def test_the_noise_is_learned_from_random_pairs(noise, lapse):
    rng = np.random.default_rng(1)
    scores = rng.normal(size=60)
    first = judge(scores / scores.std(), noise, lapse)
    rows = [(a, b) if first(a, b) == a else (b, a) for a, b in PAIR.draw(60, 6000, rng)]
    learned = fitted(PAIR, 60, rows).scores
    assert learned.noise.sigma == pytest.approx(noise, abs=0.03, rel=0.2)
    assert learned.noise.lapse == pytest.approx(lapse, abs=0.025)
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
