"""Choose a batch of pairs for an order, by the variance that their answers should remove."""

import math

import numpy as np

from frft_engine.answers.kinds.two_options import PAIR
from frft_engine.common.arrays import Floats, Ints
from frft_engine.models.orders.band import Band, gaps
from frft_engine.models.orders.scores import Belief
from frft_engine.models.orders.uncertainty import Uncertainty
from frft_engine.strategies.protocol import Evidence

MOST_ROUNDS = 20
JITTER = 0.01  # breaks ties in worth

# Calibrated by benchmarks/sorter.py:
NEAREST, FURTHER = 3, 16  # candidates per item: the next so many in the order, and a sample beyond
ITEMS_PER_PAIR = 4  # in one round, which leaves each pair a choice of partners
# Exponents in a pair's worth, set by simulation: of its gap's variance, of the density of scores
# there, and of its true chance of a swap over the Gaussian's.
WIDTH_BONUS, CROWD_BONUS, SETTLED_PENALTY = 0.25, 0.5, 0.35


def choose(
    belief: Belief,
    uncertainty: Uncertainty,
    evidence: Evidence,
    barred: Ints,
    count: int,
    rng: np.random.Generator,
) -> Ints:
    """Up to `count` pairs, in rounds. Each round allows for pairs already chosen or pending."""
    disjoint = math.ceil(evidence.n / ITEMS_PER_PAIR)
    # A large batch has larger rounds, in which an item may be in several pairs.
    size = max(disjoint, math.ceil(count / MOST_ROUNDS))
    uses = math.ceil(size / disjoint)
    chosen = np.zeros((0, 2), int)
    for _ in range(math.ceil(count / size)):
        band = _expecting(belief, np.r_[evidence.pending, chosen])
        pairs, worth = _candidates(belief, uncertainty, band, rng)
        best = PAIR.fresh(pairs[np.argsort(-worth)], barred)
        chosen = np.r_[chosen, _spread(best, min(size, count - len(chosen)), uses, evidence.n)]
    return chosen if len(chosen) else PAIR.draw_fresh(evidence.active, count, barred, rng)


def _expecting(belief: Belief, coming: Ints) -> Band:
    """The covariance as it should be once these pairs are answered."""
    scores, pairs, band = belief
    if not len(coming):
        return band
    variance = band.gap_variance(coming)
    information = scores.likelihood.information(gaps(scores.mean, coming), variance)
    precision = information / (1 - information * variance)
    return Band(scores.order, np.r_[pairs, coming], np.r_[scores.precision, precision])


def _candidates(
    belief: Belief, uncertainty: Uncertainty, band: Band, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    from scipy.special import ndtr

    mean, likelihood, n = belief.scores.mean, belief.scores.likelihood, len(uncertainty.order)
    # Distances in rank, log-uniform from NEAREST to the length of the list.
    further = (NEAREST * (1 + n / NEAREST) ** rng.random((n, FURTHER))).astype(int)
    distances = np.c_[np.tile(np.arange(1, NEAREST + 1), (n, 1)), further]
    earlier, column = np.nonzero(np.arange(n)[:, None] + distances < n)
    later = earlier + distances[earlier, column]
    items = np.sort(uncertainty.order)
    order = items[np.lexsort((rng.random(n), mean[items]))]  # those that are level meet at random
    pairs = np.column_stack([order[earlier], order[later]])

    margin, variance = gaps(mean, pairs), band.gap_variance(pairs)
    # The share of the gap's variance that the answer should remove, leaning towards wide gaps.
    worth = likelihood.information(margin, variance) * variance ** (1 + WIDTH_BONUS)
    # An error in a score costs more ranks where the items lie close together.
    crowding = np.exp(-((mean[pairs].mean(axis=1) / belief.scores.spread) ** 2) / 2)
    worth *= crowding**CROWD_BONUS
    # The Gaussian overstates the chance of a swap for pairs that their own answers have settled.
    gaussian = np.maximum(ndtr(-margin / np.sqrt(variance)), 1e-9)
    overstated = uncertainty.at_most(earlier, later) / gaussian
    worth *= overstated.clip(0, 1) ** SETTLED_PENALTY
    return pairs, worth * (1 + JITTER * rng.random(len(pairs)))


def _spread(pairs: Ints, count: int, uses: int, n: int) -> Ints:
    """The first `count` pairs that put no item in more than `uses` of them."""
    left = [uses] * n
    taken: list[tuple[int, int]] = []
    for a, b in pairs.tolist():
        if len(taken) == count:
            break
        if left[a] and left[b]:
            left[a], left[b] = left[a] - 1, left[b] - 1
            taken.append((a, b))
    return np.array(taken, int).reshape(-1, 2)
