"""Choose a batch of questions for an order, by the variance that their answers should remove."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from frft_engine.answers.kinds.ordering import PAIR
from frft_engine.common.arrays import Floats, Ints
from frft_engine.models.likelihood import Probit
from frft_engine.models.orders.band import Band, gaps
from frft_engine.models.orders.scores import Belief
from frft_engine.models.orders.uncertainty import Uncertainty
from frft_engine.strategies.orders.confirming import Doubts, fresh_chance
from frft_engine.strategies.protocol import Evidence

MOST_ROUNDS = 20
JITTER = 0.01  # breaks ties in worth

# Calibrated by benchmarks/sorter.py:
# Candidates per item: the next so many in the order, and a sample of those beyond.
NEAREST, FURTHER = 3, 16
# A batch shows one in so many of the items that are in play, and a round of it one in so many.
ITEMS_PER_BATCH, ITEMS_PER_ROUND = 5, 2
ANSWERS_PER_QUESTION = 100  # a batch grows with the answers too, as a plan's time does
POOL = 40  # the items that a list is grown from
# Exponents in a pair's worth, set by simulation: of its gap's variance, of the density of scores
# there, and of its true chance of a swap over the Gaussian's.
WIDTH_BONUS, CROWD_BONUS, SETTLED_PENALTY = 0.25, 0.5, 0.35
ORDER_IN_TOP = 0.2  # what an item matters once it is surely among the first
LEAST_FRESH = 0.1  # a question is not asked if its answer is less likely than this to be no copy
NEARLY_SORTED = 0.1  # swaps per item, below which confirming the order comes first


@dataclass(frozen=True)
class Chooser:
    """One plan's choice. It works in ranks, which are places in `order`."""

    belief: Belief
    uncertainty: Uncertainty
    doubts: Doubts
    evidence: Evidence
    rng: np.random.Generator

    def choose(self, wanted: int, answers: int) -> Ints:
        """At least `wanted` questions, if so many are worth asking. Each round allows for those already chosen or pending."""
        size, chosen = self.evidence.kind.options, np.zeros((0, self.evidence.kind.options), int)
        count = 0
        while not count or len(chosen) < count:
            coming = np.r_[self.evidence.pending, chosen]
            band = self._expecting(coming)
            pairs, worth = self._candidates(band, coming)
            if not len(pairs):
                break
            in_play = _in_play(pairs, worth)
            count = count or max(wanted, int(in_play / ITEMS_PER_BATCH / size), answers // ANSWERS_PER_QUESTION)
            # A large batch has larger rounds, in which an item may be in several questions.
            disjoint = math.ceil(in_play / ITEMS_PER_ROUND / size)
            in_round = max(disjoint, math.ceil(count / MOST_ROUNDS))
            uses = np.full(len(self.order), math.ceil(in_round / disjoint))
            found = self._questions(band, pairs, min(in_round, count - len(chosen)), uses)
            if not len(found := self.evidence.kind.fresh(found, self.evidence.skipped)):
                break
            chosen = np.r_[chosen, found]
        return chosen

    @cached_property
    def order(self) -> Ints:
        """The items that may be shown. Those that are level meet at random."""
        items = self.uncertainty.order
        return items[np.lexsort((self.rng.random(len(items)), self.belief.scores.mean[items]))]

    @cached_property
    def _stakes(self) -> Floats:
        """By rank, how much an item matters. With `top`, that is as far as it may be among those."""
        chance = np.zeros(self.evidence.n)
        chance[self.uncertainty.order] = self.uncertainty.in_top
        return np.sqrt(chance * (1 + ORDER_IN_TOP - chance))[self.order]

    def _expecting(self, coming: Ints) -> Band:
        """The covariance as it should be once these questions are answered."""
        scores, data, band = self.belief
        if not len(coming):
            return band
        likeliest = np.take_along_axis(coming, scores.mean[coming].argsort(axis=1), axis=1)
        pairs = likeliest[:, data.kind.links].reshape(-1, 2)
        variance = band.gap_variance(pairs)
        information = self._information(gaps(scores.mean, pairs), variance)
        precision = np.r_[scores.precision, information / (1 - information * variance)]
        return Band(scores.order, np.r_[data.pairs, pairs], precision, scores.prior.precision)

    def _information(self, margin: Floats, variance: Floats) -> Floats:
        """The Fisher information of an answer to a pair: a win for either, or else a tie."""
        likelihood, width = self.belief.scores.likelihood, self.belief.scores.errors.tie_width
        if not width:
            return np.asarray(likelihood.information(margin, variance))
        third = Probit(likelihood.sigma, 0)
        wins = np.array([third.chance(sign * margin - width, variance) for sign in (1, -1)])
        first, second = (third.slope(sign * margin - width, variance) for sign in (1, -1))
        slopes, guesses = np.array([first, second, second - first]), 2 * likelihood.lapse
        chances = guesses / 3 + (1 - guesses) * np.r_[wins, [1 - wins.sum(axis=0)]]
        return np.asarray((((1 - guesses) * slopes) ** 2 / chances).sum(axis=0))

    def _candidates(self, band: Band, coming: Ints) -> tuple[Ints, Floats]:
        """Pairs of ranks that may be asked, from the best down, and what each is worth."""
        n, rng = len(self.order), self.rng
        # Distances in rank, log-uniform from NEAREST to the length of the list.
        further = (NEAREST * (1 + n / NEAREST) ** rng.random((n, FURTHER))).astype(int)
        distances = np.c_[np.tile(np.arange(1, NEAREST + 1), (n, 1)), further]
        ranks = np.arange(n)[:, None]
        partners = ranks + distances
        if self.uncertainty.top:  # few of those would be with the items that matter
            partners = np.c_[partners, rng.choice(n, (n, NEAREST), p=self._stakes / self._stakes.sum())]
        first, column = np.nonzero((partners < n) & (partners != ranks))
        pairs = np.sort(np.column_stack([first, partners[first, column]]), axis=1)
        worth = self._worth(band, pairs) * (1 + JITTER * rng.random(len(pairs)))

        if self.doubts.swaps < NEARLY_SORTED * (self.uncertainty.top or n):
            rank_of = np.zeros(self.evidence.n, int)
            rank_of[self.order] = np.arange(n)
            is_coming = np.isin(PAIR.keys(self.doubts.pairs), PAIR.keys(coming[:, self.belief.data.places].reshape(-1, 2)))
            pairs = np.r_[pairs, rank_of[self.doubts.pairs[~is_coming]]]
            worth = np.r_[worth, worth.max() * (2 + 1 / (1 + self.doubts.answers[~is_coming]))]
        items = self.order[pairs]
        fresh = self._fresh(items, coming)
        worth = worth * fresh**2
        kept = np.flatnonzero((fresh >= LEAST_FRESH) & ~np.isin(PAIR.keys(items), self.evidence.skipped))
        kept = kept[np.argsort(-worth[kept])]
        return pairs[kept], worth[kept]

    def _fresh(self, pairs: Ints, coming: Ints) -> Floats:
        names = np.array(self.belief.data.names, object)
        return fresh_chance(self.belief, pairs, np.flatnonzero(names == (self.evidence.asker or "")))

    def _worth(self, band: Band, ranks: Ints) -> Floats:
        """Of asking each (earlier, later)."""
        from scipy.special import ndtr

        scores, pairs = self.belief.scores, self.order[ranks]
        margin, variance = gaps(scores.mean, pairs), band.gap_variance(pairs)
        # The share of the gap's variance that the answer should remove, leaning towards wide gaps.
        worth = self._information(margin, variance) * variance ** (1 + WIDTH_BONUS)
        if self.uncertainty.top:
            worth *= self._stakes[ranks].sum(axis=1)
        else:  # an error in a score costs more ranks where the items lie close together
            worth *= np.exp(-CROWD_BONUS * (scores.mean[pairs].mean(axis=1) / scores.spread) ** 2 / 2)
        # The Gaussian overstates the chance of a swap for pairs that their own answers have settled.
        gaussian = np.maximum(ndtr(-margin / np.sqrt(variance)), 1e-9)
        overstated = self.uncertainty.at_most(*ranks.T) / gaussian
        return np.asarray(worth * overstated.clip(0, 1) ** SETTLED_PENALTY + 1e-100)

    def _questions(self, band: Band, pairs: Ints, count: int, uses: Ints) -> Ints:
        """Up to `count`, each from the best pair left. No item is in more than its `uses` of them."""
        size = self.evidence.kind.options
        taken: list[list[int]] = []
        for ranks in PAIR.fresh(pairs, np.zeros(0, int)).tolist():
            if uses[ranks[0]] and uses[ranks[1]]:
                taken.append(ranks if size == 2 else self._grown(band, ranks, pairs, uses))
                uses[taken[-1]] -= 1
                if len(taken) == count or (size > 2 and np.count_nonzero(uses) < size):
                    break
        return self.order[np.array(taken, int)]

    def _grown(self, band: Band, ranks: list[int], pairs: Ints, uses: Ints) -> list[int]:
        """A list from a pair. Each further item is the one worth most beside those that it has."""
        free = np.setdiff1d(np.flatnonzero(uses), ranks)
        pool = free
        if len(free) > 2 * POOL:
            near = free[np.abs(free - np.mean(ranks)).argsort()[:POOL]]
            pool = np.union1d(near, self.rng.choice(free, POOL))

        def beside(rank: int) -> Floats:
            others = np.sort(np.column_stack([np.full(len(pool), rank), pool]), axis=1)
            return np.where(pool == rank, -np.inf, self._worth(band, others))

        totals = beside(ranks[0]) * (1 + JITTER * self.rng.random(len(pool)))
        while len(ranks) < self.evidence.kind.options:
            totals += beside(ranks[-1])
            ranks.append(int(pool[totals.argmax()]))
        return ranks


def _in_play(pairs: Ints, worth: Floats) -> float:
    """About how many items the good candidates are spread over."""
    totals = np.bincount(pairs.ravel(), np.repeat(worth / worth[0], 2))
    return float(totals.sum() ** 2 / (totals @ totals))
