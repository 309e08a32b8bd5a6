"""How likely the believed order is to be wrong: between neighbours, in all, and for each item."""

import numpy as np

from frft_engine.common.arrays import Floats, Ints, Mask
from frft_engine.common.threads import cached_property
from frft_engine.models.orders import chains
from frft_engine.models.orders.band import gaps
from frft_engine.models.orders.cavities import PairCavities, cavity, sides
from frft_engine.models.orders.data import Data
from frft_engine.models.orders.errors import Judging
from frft_engine.models.orders.scores import Belief
from frft_engine.models.orders.top import across_the_cut, chances

NODES = (np.arange(24) + 0.5) / 24  # quantiles, over which an integral is summed
# Pairs are looked at for so many distances in rank, densest among the short ones; and with very
# many items, for as many as keep the pairs to this number.
DISTANCES, FEWEST_DISTANCES, PAIRS_AT_MOST = 60, 24, 2_000_000

# Calibrated by benchmarks/sorter.py:
# An item's interval ends at the ranks that it would have, were its score so many errors off;
# but it passes no more items than it may be swapped with by over this chance.
REACH, SWAP_CHANCE = 2.1, 0.06
TIED = 0.85  # two items surely tie if an answer would say so with this chance


class Uncertainty:
    """The chances that items are swapped in a belief's order, leaving out the items in `without`.

    Two items of groups that no answer connects are as likely swapped as not.

    Attributes:
        order: The items, first to last; with `by_group`, one group after the other.
        top: How many of the first are all that matters; None if all do.
        neighbours: For each item but the last, the chance that the next one belongs before it.
    """

    def __init__(
        self,
        belief: Belief,
        without: tuple[int, ...] = (),
        top: int | None = None,
        by_group: bool = False,
    ) -> None:
        order = np.lexsort((belief.scores.mean, belief.groups)) if by_group else belief.scores.order
        self._belief, self.order = belief, order[~np.isin(order, without)]
        self.top = top if top and top < len(self.order) else None
        self._groups, self._by_group = belief.groups[self.order], by_group
        self.neighbours = _between_neighbours(belief, self.order)
        self._cumulated = np.r_[0, np.cumsum(self.neighbours)]

    @cached_property
    def in_top(self) -> Floats:
        """By rank, the chance that the item belongs among the first `top`."""
        if (top := self.top) is None:
            return np.ones(len(self.order))
        ranks, chance = np.arange(len(self.order)), chances(self._belief, self.order, top)
        at_most = np.abs(self.at_most(ranks, np.where(ranks < top, top, top - 1)))
        ahead, behind = np.maximum(chance, 1 - at_most), np.minimum(chance, at_most)
        return np.concatenate([ahead[:top], behind[top:]])

    @cached_property
    def misplaced(self) -> Floats:
        """By rank, the chance of being on the wrong side of the cut after `top`, ties aside."""
        if (top := self.top) is None:
            return np.zeros(len(self.order))
        chance = np.r_[1 - self.in_top[:top], self.in_top[top:]]
        return np.asarray(chance * ~self.are_tied(across_the_cut(self.order, top)))

    def votes(self, reach: int) -> tuple[Ints, Ints]:
        """Of each rank with each of the next `reach`: the number of answers, and the *lead*.

        That is how many more of them agree with the order than do not. A tie agrees.
        """
        data = self._belief.data
        own, place, step = _stated(data, self.order, reach)
        cells, size = place * reach + np.abs(step) - 1, len(self.order) * reach
        agrees = (step > 0) | data.ties[own // len(data.places)]
        answers, agreeing = (np.bincount(each, minlength=size) for each in (cells, cells[agrees]))
        return answers.reshape(-1, reach), (2 * agreeing - answers).reshape(-1, reach)

    def are_tied(self, pairs: Ints) -> Mask:
        """Which pairs surely tie. None do while the noise, and so a tie's width, is a guess."""
        scores = self._belief.scores
        if not (scores.errors.tie_width and scores.knows_its_noise):
            return np.zeros(len(pairs), bool)
        return self._tie_chance(pairs) > TIED

    def _tie_chance(self, pairs: Ints) -> Floats:
        """That an attentive answer to each pair would be a tie."""
        scores, _, covariance = self._belief
        cavities = PairCavities(
            gaps(scores.mean, pairs), covariance.gap_variance(pairs), np.zeros(1), np.ones(1, bool)
        )
        return cavities.attentive(
            Judging(scores.likelihood.sigma, 0, scores.errors.tie_width, 0, 1)
        )

    def swaps_along(self, order: Ints) -> Floats:
        """As `neighbours`, for another order of the same items; NaN between two groups."""
        groups = self._belief.groups[order]
        return np.where(groups[1:] == groups[:-1], _between_neighbours(self._belief, order), np.nan)

    def at_most(self, earlier: Ints, later: Ints) -> Floats:
        """A union bound on the chance of a swap: the sum over the neighbours between the ranks."""
        return np.asarray(self._cumulated[later] - self._cumulated[earlier])

    @cached_property
    def tau(self) -> float:
        """The expected Kendall's τ between this order and the true one.

        With `top`, it is that among the first, times the share of them that belong there, and
        items that tie may stand in for each other.
        """
        n = self.top or len(self.order)
        found = (1 - float(self.misplaced[:n].mean())) * self._belief.trust
        if n == 1:
            return found
        earlier, later, weight, chance = self._swaps(n) if self.top else self._all_swaps
        if self.top:
            chance = chance * ~self.are_tied(self.order[np.column_stack([earlier, later])])
        chance = np.where(self._groups[earlier] == self._groups[later], chance, 0.5)
        return found * max(0.0, 1 - 4 * float(weight @ chance) / (n * (n - 1)))

    @cached_property
    def in_doubt(self) -> tuple[Ints, Ints]:
        """For each rank, counted from 0: the ranks that it spans with all that it may swap with."""
        n, (earlier, later, weight, chance) = len(self.order), self._rival_swaps
        doubtful = weight * (chance > SWAP_CHANCE)
        ahead, behind = np.bincount(later, doubtful, n), np.bincount(earlier, doubtful, n)
        low, high = np.rint(np.arange(n) - ahead), np.rint(np.arange(n) + behind)
        return low.clip(min=0).astype(int), high.clip(max=n - 1).astype(int)

    @cached_property
    def intervals(self) -> tuple[Ints, Ints]:
        """Within `in_doubt`, the lowest and highest plausible rank of each rank's item."""
        from scipy.special import ndtr, ndtri

        n, (earlier, later, weight, chance) = len(self.order), self._rival_swaps
        # The doubt about a gap is half each item's, so this is the gap in errors of one item.
        lead = -np.sqrt(2) * ndtri(chance.clip(1e-12, 0.5))
        passed, passing = weight * ndtr(REACH - lead), weight * ndtr(-REACH - lead)
        ahead = np.bincount(later, passed, n) - np.bincount(earlier, passing, n)
        behind = np.bincount(earlier, passed, n) - np.bincount(later, passing, n)
        ranks, (lowest, highest) = np.arange(n), self.in_doubt
        low, high = np.rint(ranks - ahead).astype(int), np.rint(ranks + behind).astype(int)
        return low.clip(lowest, ranks), high.clip(ranks, highest)

    @cached_property
    def _rival_swaps(self) -> tuple[Ints, Ints, Floats, Floats]:
        """`_all_swaps`; with `by_group`, as if the groups were known to follow each other."""
        earlier, later, weight, chance = self._all_swaps
        if self._by_group:
            weight = weight * (self._groups[earlier] == self._groups[later])
        return earlier, later, weight, chance

    @cached_property
    def _all_swaps(self) -> tuple[Ints, Ints, Floats, Floats]:
        return self._swaps(len(self.order))

    def _swaps(self, n: int) -> tuple[Ints, Ints, Floats, Floats]:
        """Among the first n: two ranks, how many pairs they stand for, and the chance of a swap."""
        from scipy.special import ndtr

        scores, _, covariance = self._belief
        count = int(np.clip(PAIRS_AT_MOST // n, FEWEST_DISTANCES, DISTANCES))
        distances = np.unique(np.geomspace(1, n - 1, count).round().astype(int))
        weights = np.diff(np.r_[0.5, (distances[1:] + distances[:-1]) / 2, n - 0.5])
        earlier, which = np.nonzero(np.arange(n)[:, None] + distances < n)
        later = earlier + distances[which]
        pairs = np.array([self.order[earlier], self.order[later]]).T
        gaussian = ndtr(-gaps(scores.mean, pairs) / np.sqrt(covariance.gap_variance(pairs)))
        at_most = self.at_most(earlier, later)
        chance = np.where(which == 0, at_most, np.minimum(gaussian, at_most))
        return earlier, later, weights[which], chance


def ranked(belief: Belief, by_group: bool) -> tuple[Ints, tuple[Ints, Ints]]:
    """The items from first to last, and the lowest and highest plausible rank of each, from 0.

    Groups that no answer connects follow each other if `by_group`, and are otherwise mixed.
    """
    uncertainty = Uncertainty(belief, by_group=True)
    order = uncertainty.order if by_group else belief.scores.order
    # The scores allow for slips. But if no answer contradicts another, the order must obey all,
    # unless there are features, which may outweigh a lone answer.
    if belief.data.is_consistent and not belief.has_features:
        order = chains.corrected(order, belief.data.wins.tolist())
    ranks, places = np.arange(len(order)), np.argsort(uncertainty.order)[order]
    sizes, group = np.bincount(belief.groups), belief.groups[order]
    start, size = (sizes.cumsum() - sizes)[group], sizes[group]
    low, high = ((ends[places] - start).clip(0, size - 1) for ends in uncertainty.intervals)
    high += len(order) - size  # all the other groups may go before it, or after
    return order, (np.minimum(low, ranks), np.maximum(high, ranks))


def _between_neighbours(belief: Belief, order: Ints) -> Floats:
    """For each pair of neighbours, the chance that it is swapped.

    A Gaussian stays unsure of the sign of a small gap, however often the pair is answered. So the
    pair's own sites are taken out, and their exact likelihood is integrated on each side of 0.
    """
    from scipy.special import expit, logsumexp, ndtr, ndtri

    scores, data, covariance = belief
    own, place, step = _stated(data, order, 1)
    answer, which = np.divmod(own, len(data.places))
    neighbours = np.column_stack([order[:-1], order[1:]])
    site = scores.precision[own], step * scores.pull[own]
    totals = (np.bincount(place, each, len(neighbours)).astype(float) for each in site)
    margin, variance = cavity(
        gaps(scores.mean, neighbours), covariance.gap_variance(neighbours), *totals
    )
    deviation = np.sqrt(variance)
    wrong = ndtr(-margin / deviation).clip(1e-9, 1 - 1e-9)

    judging = belief.judging().where(answer)
    if data.kind.options > 2:  # a guess or a copy has these two in this order about half the time
        judging = judging._replace(floor=np.maximum(judging.floor, (1 - judging.attention) / 2))
    side = sides(data, data.places)[answer, which]

    def log_mass(start: Floats | float, share: Floats) -> Floats:
        margins = step * (margin + deviation * ndtri(start + share * NODES[:, None]))[:, place]
        attentive = PairCavities(margins, np.zeros(1), side, data.ties[answer]).attentive(judging)
        fits = np.zeros((len(NODES), len(neighbours)))
        np.add.at(fits.T, place, (data.weights[answer] * np.log(judging.chance(attentive))).T)
        return np.asarray(logsumexp(np.log(share) + fits, axis=0))

    return np.asarray(expit(log_mass(0, wrong) - log_mass(wrong, 1 - wrong)))


def _stated(data: Data, order: Ints, reach: int) -> tuple[Ints, Ints, Ints]:
    """Which of `data.pairs` compare items up to `reach` ranks apart.

    Also the earlier rank of each, and the step from its winner's rank to its loser's.
    """
    rank_of = np.full(data.n, -2 * reach)  # an item that is left out is near to no other
    rank_of[order] = np.arange(len(order))
    winners, losers = rank_of[data.pairs.T]
    step, place = losers - winners, np.minimum(winners, losers)
    own = np.flatnonzero((np.abs(step) <= reach) & (place >= 0) & data.is_stated)
    return own, place[own], step[own]
