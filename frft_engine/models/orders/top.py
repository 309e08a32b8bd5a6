"""Each item's chance of belonging among the first k."""

import numpy as np

from frft_engine.common.arrays import Floats, Ints
from frft_engine.models.orders.band import gaps
from frft_engine.models.orders.cavities import PairCavities, sides
from frft_engine.models.orders.scores import Belief

MOST_BURIED = 0.1  # a larger chance is no matter of the tail, and the Gaussian has it right

# Calibrated by benchmarks/richer_sorts.py:
MORE_SLIPS = 1.5  # than were learned, since those that bury an item go unseen


def chances(belief: Belief, order: Ints, top: int) -> Floats:
    """By rank in `order`."""
    from scipy.optimize import brentq
    from scipy.special import ndtr

    scores, _, covariance = belief
    variance = covariance.gap_variance(across_the_cut(order, top))
    deviation = np.sqrt(np.maximum(variance - variance[top] / 2, variance / 2))
    mean = scores.mean[order]
    bar = brentq(lambda bar: ndtr((bar - mean) / deviation).sum() - top, -99, 99, xtol=1e-6)
    found = ndtr((bar - mean) / deviation)
    found[top:] = np.maximum(found, _buried(belief, order[:top], bar)[order])[top:]
    return np.asarray(found)


def across_the_cut(order: Ints, top: int) -> Ints:
    """Each item, with the nearest one on the other side of the cut after `top`."""
    return np.column_stack(
        [order, np.where(np.arange(len(order)) < top, order[top], order[top - 1])]
    )


def _buried(belief: Belief, first: Ints, bar: float) -> Floats:
    """By item, the chance that its score is under `bar`, and that its losses were slips.

    A Gaussian's tail is far too thin for that. So this weighs the item's own answers twice: as if
    it stood in the place of one of the `first`, and where it is believed to be.
    """
    from scipy.special import expit, log_ndtr

    scores, data, covariance = belief
    judging = belief.judging()
    by_pair = judging.where(np.arange(len(data)).repeat(len(data.places)))
    side, ties = sides(data, data.places).ravel(), data.ties.repeat(len(data.places))
    is_stated, options = data.is_stated, data.kind.options
    floor, attention = judging.floor[:, None], judging.attention[:, None]
    if options > 2:  # a guess gives an item its place about so often
        floor = np.maximum(floor, (1 - attention) / options)

    def log_attentive(pairs: Ints) -> Floats:
        moments = gaps(scores.mean, pairs), covariance.gap_variance(pairs)
        attentive = PairCavities(*moments, side, ties).attentive(by_pair)
        return np.where(is_stated, np.log(attentive + 1e-12), 0)

    def log_likelihood(as_earlier: Floats, as_later: Floats) -> Floats:
        """By item, from each pair's log chance with its earlier item moved, and with its later."""
        earlier, later = np.eye(options)[data.places.T]
        shape = len(data), len(data.places)
        attentive = np.exp(as_earlier.reshape(shape) @ earlier + as_later.reshape(shape) @ later)
        log_chances = np.log(MORE_SLIPS * floor + attention * attentive)
        return np.bincount(data.rows.ravel(), log_chances.ravel(), data.n).astype(float)

    def as_if(item: int) -> Floats:
        (earlier, later), moved = data.pairs.T, np.full(len(data.pairs), item)
        as_earlier, as_later = np.column_stack([moved, later]), np.column_stack([earlier, moved])
        return log_likelihood(log_attentive(as_earlier), log_attentive(as_later))

    expected = covariance.predictors.values @ scores.prior.weights
    deviation = np.sqrt(scores.prior.variance)
    among_first = np.logaddexp(*(as_if(first[len(first) * k // 4]) for k in (1, 3))) - np.log(2)
    among_first += log_ndtr((bar - expected) / deviation)
    unmoved = log_attentive(data.pairs)
    believed = log_likelihood(unmoved, unmoved)
    # The prior's mass over the width of the belief (Laplace's method).
    believed += np.log(np.sqrt(covariance.item_variance()) / deviation)
    believed -= ((scores.mean - expected) / deviation) ** 2 / 2
    return np.asarray(expit(among_first - believed).clip(max=MOST_BURIED))
