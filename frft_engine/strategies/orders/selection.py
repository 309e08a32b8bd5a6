"""Choose a batch of questions for an order, by the variance that their answers should remove.

Pairs are valued first. A list grows from the best pair, by the items that are worth most beside it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from frft_engine.answers.kinds.ordering import PAIR
from frft_engine.common.arrays import Floats, Ints, Mask
from frft_engine.common.threads import cached_property
from frft_engine.models.likelihood import Probit
from frft_engine.models.orders.band import gaps
from frft_engine.models.orders.prior import Covariance
from frft_engine.models.orders.scores import Belief, Scores, covariance_of
from frft_engine.models.orders.uncertainty import Uncertainty
from frft_engine.strategies.orders.confirming import Doubts, fresh_chance
from frft_engine.strategies.orders.stopping import SURE
from frft_engine.strategies.protocol import Evidence

MOST_ROUNDS = 20
PAIRS_AT_A_TIME = 512
JITTER = 0.01  # breaks ties in worth
LEAST_WORTH = 1e-100

# Calibrated by benchmarks/sorter.py:
NEAREST, FURTHER = 3, 16  # candidates per item: the next so many in the order, and a sample beyond
# Of the items in play, a batch shows a quarter. A larger one comes in rounds that show a half.
ITEMS_PER_BATCH, ITEMS_PER_ROUND = 4, 2
ANSWERS_PER_QUESTION = 100  # a batch grows with the answers too, as a plan's time does
# Exponents in a pair's worth, set by simulation: of its gap's variance, of the density of scores
# there, and of its true chance of a swap over the Gaussian's.
WIDTH_BONUS, CROWD_BONUS, SETTLED_PENALTY = 0.25, 0.5, 0.35

# Calibrated by benchmarks/richer_sorts.py:
ITEMS_PER_BATCH_FOR_TOP = 10  # there, each answer changes more of what is worth asking
# An item whose chance of being among the first is c has the stake c (1 + IN_ORDER - c), to a power.
IN_ORDER, STAKE_POWER = 0.1, 0.65
POOL = 40  # a list grows from so many items near its first two, and so many others
LEAST_FRESH = 0.1  # a question is not asked if its answer is less likely than this to be no copy
FOREGONE = 0.95  # with only systematic errors left, a pair is not asked if its answer is so sure
NEARLY_SORTED = 0.1  # swaps per item, below which confirming the order comes first


@dataclass(frozen=True)
class Chooser:
    """One plan's choice. It works in ranks, which are places in `_order`."""

    belief: Belief
    uncertainty: Uncertainty
    doubts: Doubts
    evidence: Evidence
    rng: np.random.Generator

    def choose(self, wanted: int, answers: int) -> Ints:
        """At least `wanted` questions, if so many are worth asking, after so many `answers`.

        They come in rounds. Each round allows for the questions that are chosen or pending.
        """
        kind, count = self.evidence.kind, 0
        per_batch = ITEMS_PER_BATCH_FOR_TOP if self.uncertainty.top else ITEMS_PER_BATCH
        chosen = np.zeros((0, kind.options), int)
        while not count or len(chosen) < count:
            coming = np.r_[self.evidence.pending, chosen]
            covariance = self._expecting(coming)
            pairs, worth = self._candidates(covariance, coming)
            if not len(pairs):
                break
            in_play = _in_play(pairs, worth) / kind.options
            count = count or max(wanted, int(in_play / per_batch), answers // ANSWERS_PER_QUESTION)
            # A large batch has larger rounds, in which an item may be in several questions.
            disjoint = math.ceil(in_play / ITEMS_PER_ROUND)
            size = max(disjoint, math.ceil(count / MOST_ROUNDS))
            uses = np.full(len(self._order), math.ceil(size / disjoint))
            found = self._questions(covariance, pairs, min(size, count - len(chosen)), uses)
            if not len(found):
                break
            chosen = np.r_[chosen, found]
            del covariance  # it is large, and the next round makes its own
        return chosen

    @cached_property
    def _order(self) -> Ints:
        """The items that may be shown. Those that are level meet at random."""
        items = self.uncertainty.order
        return items[np.lexsort((self.rng.random(len(items)), self.belief.scores.mean[items]))]

    @cached_property
    def _ranks(self) -> Ints:
        ranks = np.zeros(self.evidence.n, int)
        ranks[self._order] = np.arange(len(self._order))
        return ranks

    @cached_property
    def _stakes(self) -> Floats:
        """By rank, how much an item matters to finding the first and putting them in order."""
        chance = np.zeros(len(self._order))
        chance[self._ranks[self.uncertainty.order]] = self.uncertainty.in_top
        return np.asarray((chance * (1 + IN_ORDER - chance)) ** STAKE_POWER)

    @cached_property
    def _is_confirming(self) -> bool:
        return self.doubts.swaps < max(
            NEARLY_SORTED * (self.uncertainty.top or len(self._order)), 2 * SURE
        )

    @cached_property
    def _answered_shares(self) -> Floats:
        """By item, about how likely a question that shows it is to be answered, and not skipped."""
        answers = self.belief.data.mentions + 1
        return np.asarray(answers / (answers + self.evidence.skips))

    def _expecting(self, coming: Ints) -> Covariance:
        """The covariance as it should be once these questions are answered."""
        scores, data, covariance = self.belief
        if not len(coming):
            return covariance
        likeliest = np.take_along_axis(coming, scores.mean[coming].argsort(axis=1), axis=1)
        pairs = likeliest[:, data.kind.links].reshape(-1, 2)
        variance = covariance.gap_variance(pairs)
        information = _information(scores, gaps(scores.mean, pairs), variance)
        precision = np.r_[scores.precision, information / (1 - information * variance)]
        return covariance_of(scores, np.r_[data.pairs, pairs], precision, covariance.predictors)

    def _candidates(self, covariance: Covariance, coming: Ints) -> tuple[Ints, Floats]:
        """Pairs of ranks that may be asked, from the best down, and what each is worth."""
        (scores, data, _), doubts, pairs = self.belief, self.doubts, self._sample()
        if len(doubts.pairs) and doubts.swaps < SURE and scores.errors.copying.any():
            items = self._order[pairs]
            moments = gaps(scores.mean, items), covariance.gap_variance(items)
            pairs = pairs[Probit(scores.likelihood.sigma, 0).chance(*moments) < FOREGONE]
        worth = self._worth(covariance, pairs) * (1 + JITTER * self.rng.random(len(pairs)))
        if self._is_confirming:
            due = ~self._shown_in(coming)
            if not due.any():  # whoever holds them may never answer
                due = ~self._shown_in(coming[len(self.evidence.pending) :])
            ahead = worth.max(initial=LEAST_WORTH) * (2 + 1 / (1 + doubts.answers[due]))
            pairs, worth = np.r_[pairs, self._ranks[doubts.pairs[due]]], np.r_[worth, ahead]

        asker = [at for at, name in enumerate(data.names) if name == (self.evidence.asker or "")]
        fresh = fresh_chance(self.belief, self._order[pairs], np.array(asker))
        is_skipped = np.isin(PAIR.keys(self._order[pairs]), self.evidence.skipped)
        askable = data.kind.can_compare(pairs[:, 0], pairs[:, 1], len(self._order)) & ~is_skipped
        kept, worth = np.flatnonzero((fresh >= LEAST_FRESH) & askable), worth * fresh**2
        kept = kept[np.argsort(-worth[kept])]
        return pairs[kept], worth[kept]

    def _shown_in(self, questions: Ints) -> Mask:
        """Which of the pairs in doubt these questions show."""
        shown = questions[:, self.belief.data.places].reshape(-1, 2)
        return np.isin(PAIR.keys(self.doubts.pairs), PAIR.keys(shown))

    def _sample(self) -> Ints:
        """Pairs of ranks, (earlier, later). Their distances are log-uniform beyond the nearest."""
        n, rng = len(self._order), self.rng
        ranks = np.arange(n)[:, None]
        further = (NEAREST * (1 + n / NEAREST) ** rng.random((n, FURTHER))).astype(int)
        partners = np.c_[ranks + np.arange(1, NEAREST + 1), ranks + further]
        if self.uncertainty.top:  # few of those are with the items that matter
            shares = self._stakes + LEAST_WORTH
            partners = np.c_[partners, rng.choice(n, (n, NEAREST), p=shares / shares.sum())]
        first, column = np.nonzero((partners < n) & (partners != ranks))
        return np.sort(np.column_stack([first, partners[first, column]]), axis=1)

    def _worth(self, covariance: Covariance, ranks: Ints) -> Floats:
        """Of asking each (earlier, later)."""
        from scipy.special import ndtr

        scores, pairs = self.belief.scores, self._order[ranks]
        margin, variance = gaps(scores.mean, pairs), covariance.gap_variance(pairs)
        # The share of the gap's variance that the answer should remove, leaning towards wide gaps.
        worth = _information(scores, margin, variance) * variance ** (1 + WIDTH_BONUS)
        if len(self.evidence.skipped):
            worth *= self._answered_shares[pairs].prod(axis=1)
        if self.uncertainty.top:
            worth *= self._stakes[ranks].sum(axis=1)
        else:  # an error in a score costs more ranks where the items lie close together
            crowding = np.exp(-((scores.mean[pairs].mean(axis=1) / scores.spread) ** 2) / 2)
            worth *= crowding**CROWD_BONUS
        # The Gaussian overstates the chance of a swap for pairs that their own answers settle.
        gaussian = np.maximum(ndtr(-margin / np.sqrt(variance)), 1e-9)
        overstated = self.uncertainty.at_most(*ranks.T) / gaussian
        return np.asarray(worth * overstated.clip(0, 1) ** SETTLED_PENALTY + LEAST_WORTH)

    def _questions(self, covariance: Covariance, pairs: Ints, count: int, uses: Ints) -> Ints:
        """Up to `count`, each from the best pair left. No item is in more than its `uses`."""
        kind, skipped = self.evidence.kind, set(self.evidence.skipped.tolist())
        taken: list[list[int]] = []
        seen = set()
        for first, second in _while_free(pairs, uses):
            if (first, second) in seen:  # a candidate may have been drawn twice
                continue
            seen.add((first, second))
            ranks = [first, second]
            if kind.options > 2:
                if np.count_nonzero(uses) < kind.options:
                    break
                if not (ranks := self._grown(covariance, ranks, uses)):
                    continue
            if not skipped or kind.key(tuple(self._order[ranks].tolist())) not in skipped:
                taken.append(ranks)
                uses[ranks] -= 1
            if len(taken) == count:
                break
        return np.asarray(self._order[np.array(taken, int)])

    def _grown(self, covariance: Covariance, ranks: list[int], uses: Ints) -> list[int]:
        """A list from a pair. Each further item is the one worth most beside those that it has.

        It is empty if too few items are left.
        """
        kind, pool = self.belief.data.kind, np.flatnonzero(uses)
        pool = pool[(pool != ranks[0]) & (pool != ranks[1])]
        if self._is_confirming:  # then it is this very pair that the answer must compare
            company = kind.company(min(ranks), max(ranks), len(uses))
            pool = pool[(pool >= company.start) & (pool < company.stop)]
        if len(pool) < kind.options - 2:
            return []
        if len(pool) > 2 * POOL:
            near = pool[np.abs(pool - np.mean(ranks)).argpartition(POOL)[:POOL]]
            pool = np.union1d(near, self.rng.choice(pool, POOL))

        def beside(rank: int) -> Floats:
            others = np.sort(np.column_stack([np.full(len(pool), rank), pool]), axis=1)
            return np.where(pool == rank, -np.inf, self._worth(covariance, others))

        totals = beside(ranks[0]) * (1 + JITTER * self.rng.random(len(pool)))
        if self._is_confirming:
            totals += totals.max() * np.isin(self._order[pool], self.doubts.pairs)
        while len(ranks) < kind.options:
            totals += beside(ranks[-1])
            ranks.append(int(pool[totals.argmax()]))
        return ranks


def _while_free(pairs: Ints, uses: Ints) -> Iterator[list[int]]:
    """Each pair whose items have `uses` left when its turn comes. Most are passed over in bulk."""
    for start in range(0, len(pairs), PAIRS_AT_A_TIME):
        part = pairs[start : start + PAIRS_AT_A_TIME]
        for first, second in part[uses[part].all(axis=1)].tolist():
            if uses[first] and uses[second]:
                yield [first, second]


def _information(scores: Scores, margin: Floats, variance: Floats) -> Floats:
    """The Fisher information of an answer to a pair, which may be shown either way round."""
    (sigma, lapse), (people, width, _) = scores.likelihood, scores.errors
    lean = people.lean.mean() if people.names else 0
    if abs(lean) > sigma / 2:  # a smaller one is not worth twice the time
        margin = margin + np.array([[lean], [-lean]])
    if not width:
        return np.asarray(
            np.atleast_2d(scores.likelihood.information(margin, variance)).mean(axis=0)
        )
    attentive, wins = Probit(sigma, 0), np.array([margin - width, -margin - width])
    chances, (first, second) = attentive.chance(wins, variance), attentive.slope(wins, variance)
    chances = 2 * lapse / 3 + (1 - 2 * lapse) * np.r_[chances, [1 - chances.sum(axis=0)]]
    slopes = (1 - 2 * lapse) * np.array([first, second, second - first])  # two wins, and a tie
    return np.asarray(np.atleast_2d((slopes**2 / chances).sum(axis=0)).mean(axis=0))


def _in_play(pairs: Ints, worth: Floats) -> float:
    """About how many items the good candidates are spread over."""
    totals = np.bincount(pairs.ravel(), np.repeat(worth / worth[0], 2))
    return float(totals.sum() ** 2 / (totals @ totals))
