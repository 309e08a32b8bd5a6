"""How likely the believed order is to be wrong: between neighbours, in all, and for each item."""

import numpy as np

from frft_engine.common.arrays import Floats, Ints, Mask
from frft_engine.models.orders.band import gaps
from frft_engine.models.orders.scores import Belief, cavity

NODES = (np.arange(24) + 0.5) / 24  # quantiles, over which an integral is summed
DISTANCES = 60  # pairs are looked at for so many distances in rank, densest among the short ones

# Calibrated by benchmarks/sorter.py:
# An item's interval reaches past each item that it may be swapped with by more than this chance.
SWAP_CHANCE = 0.05


class Uncertainty:
    """The chances that items are swapped in a belief's order, leaving out the items in `without`.

    Attributes:
        order: The items, first to last.
        neighbours: For each item but the last, the chance that the next one belongs before it.
        confirmed: For each of those pairs, whether most of its own answers agree with the order.
    """

    def __init__(self, belief: Belief, without: tuple[int, ...] = ()) -> None:
        order = belief.scores.order
        self._belief, self.order = belief, order[~np.isin(order, without)]
        self.neighbours, self.confirmed = _between_neighbours(belief, self.order)
        self._cumulated = np.r_[0, np.cumsum(self.neighbours)]

    def at_most(self, earlier: Ints, later: Ints) -> Floats:
        """A union bound on the chance of a swap: the sum over the neighbours between the ranks."""
        return np.asarray(self._cumulated[later] - self._cumulated[earlier])

    def tau(self) -> float:
        """The expected Kendall's τ between this order and the true one."""
        n, (_, _, weight, chance) = len(self.order), self._swaps()
        return max(0.0, 1 - 4 * float(weight @ chance) / (n * (n - 1)))

    def intervals(self) -> tuple[Ints, Ints]:
        """For each rank, counted from 0: the lowest and highest plausible rank of its item."""
        n, (earlier, later, weight, chance) = len(self.order), self._swaps()
        doubtful = np.where(chance > SWAP_CHANCE, weight, 0)
        ahead, behind = np.bincount(later, doubtful, n), np.bincount(earlier, doubtful, n)
        low, high = np.rint(np.arange(n) - ahead), np.rint(np.arange(n) + behind)
        return low.clip(min=0).astype(int), high.clip(max=n - 1).astype(int)

    def _swaps(self) -> tuple[Ints, Ints, Floats, Floats]:
        """Earlier and later ranks, how many pairs each stands for, and the chance of a swap."""
        from scipy.special import ndtr

        (scores, _, band), n = self._belief, len(self.order)
        distances = np.unique(np.geomspace(1, n - 1, DISTANCES).round().astype(int))
        weights = np.diff(np.r_[0.5, (distances[1:] + distances[:-1]) / 2, n - 0.5])
        earlier, which = np.nonzero(np.arange(n)[:, None] + distances < n)
        later = earlier + distances[which]
        pairs = np.column_stack([self.order[earlier], self.order[later]])
        gaussian = ndtr(-gaps(scores.mean, pairs) / np.sqrt(band.gap_variance(pairs)))
        at_most = self.at_most(earlier, later)
        chance = np.where(which == 0, at_most, np.minimum(gaussian, at_most))
        return earlier, later, weights[which], chance


def _between_neighbours(belief: Belief, order: Ints) -> tuple[Floats, Mask]:
    """For each pair of neighbours, the chance that it is swapped, and whether it is confirmed.

    A Gaussian stays unsure of the sign of a small gap, however often the pair is answered. So the
    pair's own sites are taken out, and their exact likelihood is integrated on each side of 0.
    """
    from scipy.special import expit, logsumexp, ndtr, ndtri

    scores, pairs, band = belief
    rank_of = np.full(len(scores.mean), -2)  # an item that is left out is nobody's neighbour
    rank_of[order] = np.arange(len(order))
    ranks = rank_of[pairs]
    step, place = ranks[:, 1] - ranks[:, 0], ranks.min(axis=1)
    own = np.abs(step) == 1

    def total(values: Floats | Mask) -> Floats:
        return np.bincount(place[own], values[own], len(order) - 1).astype(float)

    agreeing, opposed = total(step > 0)[:, None], total(step < 0)[:, None]
    neighbours = np.column_stack([order[:-1], order[1:]])
    sites = total(scores.precision), total(step * scores.pull)
    margin, variance = cavity(gaps(scores.mean, neighbours), band.gap_variance(neighbours), *sites)
    margin, deviation = margin[:, None], np.sqrt(variance)[:, None]
    wrong = ndtr(-margin / deviation).clip(1e-9, 1 - 1e-9)

    def log_mass(start: Floats | float, share: Floats) -> Floats:
        chance = scores.likelihood.chance(margin + deviation * ndtri(start + share * NODES))
        log_likelihood = agreeing * np.log(chance) + opposed * np.log1p(-chance)
        return np.asarray(logsumexp(np.log(share) + log_likelihood, axis=1))

    return expit(log_mass(0, wrong) - log_mass(wrong, 1 - wrong)), (agreeing > opposed)[:, 0]
