"""A permutation test over participants of whether two groups have different maps, or orders.

One is fitted to everyone, and the statistics compare the groups' `pulls` on it: for the whole
of it, and item by item. The pulls do not depend on who is in which group, so permuting them is as
exact as refitting, and far cheaper. Both statistics are studentised, so that the test holds even
where one group is smaller and noisier than the other.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from frft_engine.common import progress
from frft_engine.common.arrays import NONE, Floats, Ints, Mask
from frft_engine.common.threads import cached_property
from frft_engine.evaluation.models import AnyData
from frft_engine.evaluation.pulls import Pulls

MOST_LABELLINGS = 10_000  # which give a p near 0.05 to within 0.002
NUMBERS_AT_A_TIME = 2**22
LEVEL = 0.05
TIE = 1e-4  # statistics this close are equal but for rounding

# Calibrated by benchmarks/groups.py:
LEAST_LEFT = 0.1  # the lower limit on 1 - leverage, which corrects a squared pull


@dataclass(frozen=True, eq=False)
class Labels:
    """Which of two groups each participant is in, and the permutations of that.

    Someone who is in both groups counts as two participants, who only swap with each other.
    """

    is_first: Mask  # per participant
    pairs: Ints  # (pairs, 2): the two participants that are one person

    @cached_property
    def count(self) -> int:
        """The number of labellings, the true one included."""
        return int(2 ** len(self.pairs) * math.comb(len(self._single), self._single_first))

    @property
    def least_p_value(self) -> float:
        """1 / count; doubled where swapping the whole groups is a labelling, which ties."""
        can_mirror = 2 * self._single_first == len(self._single)
        return (2 if can_mirror else 1) / self.count

    def labellings(self, rng: np.random.Generator) -> Mask:
        """A row each, the true one first: all of them, or a random sample if they are too many."""
        if self.count <= MOST_LABELLINGS:
            return self._all()
        rows = np.tile(self.is_first, (MOST_LABELLINGS, 1))
        rows[1:, self._single] = rng.permuted(rows[1:, self._single], axis=1)
        swapped = rng.integers(2, size=(len(rows) - 1, len(self.pairs)), dtype=bool)
        rows[1:, self.pairs] ^= swapped[..., None]
        return rows

    def flips(self, rng: np.random.Generator) -> Mask:
        """Rows of random signs, one per person."""
        rows = rng.integers(2, size=(MOST_LABELLINGS, len(self.is_first)), dtype=bool)
        rows[:, self.pairs[:, 1]] = rows[:, self.pairs[:, 0]]
        return rows

    def _all(self) -> Mask:
        # With the first group's members in front, the first combination is the true one.
        single = sorted(self._single, key=lambda each: not self.is_first[each])
        swaps = product((False, True), repeat=len(self.pairs))
        rows = np.tile(self.is_first, (self.count, 1))
        rows[:, self._single] = False
        ways = product(combinations(single, self._single_first), swaps)
        for row, (first, swapped) in zip(rows, ways, strict=True):
            row[list(first)] = True
            row[self.pairs] ^= np.array(swapped, bool)[:, None]
        return rows

    @cached_property
    def _single(self) -> Ints:
        return np.setdiff1d(np.arange(len(self.is_first)), self.pairs)

    @property
    def _single_first(self) -> int:
        return int(self.is_first[self._single].sum())


class Outcome(NamedTuple):
    p_value: float
    item_p_values: Floats  # corrected over the items, and never below `p_value`
    labellings: int


class _ItemTest(NamedTuple):
    statistics: Floats  # per item, under the true labels
    p_values: Floats
    largest: Floats  # per labelling


def permutation_test(
    pulls: Callable[[Ints | None], Pulls], data: AnyData, labels: Labels, rng: np.random.Generator
) -> Outcome:
    """P-values for the whole and each item. `pulls` are on a fit of all `data`, given owners."""
    labellings, flips, pulled = labels.labellings(rng), labels.flips(rng), pulls(None)
    whole = whole_map(pulled, labels.pairs, labellings)
    items = _test_items(pulled, labellings, flips)

    # One statistic is best at many small moves, and the other at a few large ones. The product of
    # their p-values is judged by the same permutations.
    whole_p = _share_reaching(whole, whole)
    largest_p = _share_reaching(items.largest, items.largest)
    largest_p[0] = max(largest_p[0], items.p_values.min())
    combined = -np.log(whole_p * largest_p)
    p_value = float(_share_reaching(combined, combined[:1])[0])

    item_p_values = np.maximum(items.p_values, p_value)
    suspects = np.flatnonzero(item_p_values <= LEVEL)
    if len(suspects) > 1:
        # An item that moved also pulls on those that it was shown with. So each must stay
        # significant without the answers about any item with a larger statistic.
        strongest_first = suspects[np.argsort(-items.statistics[suspects])]
        owners = _first_in_each(data.rows, strongest_first, data.n)
        alone = _test_items(pulls(owners), labellings, flips)
        item_p_values = np.maximum(item_p_values, alone.p_values)
    return Outcome(p_value, item_p_values, len(labellings))


def whole_map(pulled: Pulls, pairs: Ints, labellings: Mask) -> Floats:
    """Per labelling: how much more alike pulls are within the groups than between, in z-scores.

    This is Chen and Qin's (2010) statistic, with participants weighted by their information. It
    leaves out each one's product with themselves, which would measure their noise.
    """
    vectors, weights = pulled.vectors.reshape(len(pulled.vectors), -1), pulled.weights.mean(axis=1)
    products, weight = vectors @ vectors.T, np.outer(weights, weights)
    for matrix in products, weight:
        np.fill_diagonal(matrix, 0)
        matrix[pairs, pairs[:, ::-1]] = 0
    squares, found = products**2, []
    for first in _batches(labellings, len(products), "the whole"):
        factors = np.array([[1], [1], [-2]]) / np.maximum(_block_sums(weight, first), 1e-12)
        excess = (factors * _block_sums(products, first)).sum(axis=0)
        variance = np.array([2, 2, 1]) @ (factors**2 * _block_sums(squares, first))
        found.append(excess / np.sqrt(np.maximum(variance, 1e-30)))
    return np.concatenate(found)


def _block_sums(matrix: Floats, first: Floats) -> Floats:
    """The matrix's sums within the first group, within the second, and between the two."""
    second = 1 - first
    of_first, of_second = first @ matrix, second @ matrix
    blocks = of_first * first, of_second * second, of_first * second
    return np.array([block.sum(axis=1, dtype=float) for block in blocks])


class ItemContrasts:
    """Per item: the squared difference between the groups' mean pulls, over its variance."""

    def __init__(self, pulled: Pulls) -> None:
        self._vectors, self._weights = pulled
        self._total = pulled.vectors.sum(axis=0)
        self._width = max(self._total.size, len(self._vectors))
        # The map was fitted to each participant too, which shrinks their pull by their leverage.
        self._left = np.maximum(1 - pulled.weights, LEAST_LEFT)
        squares = _squared_lengths(pulled.vectors)
        # One square is a poor estimate of a variance. So it is averaged with the information,
        # scaled to the usual ratio for that participant and for that item.
        usual = pulled.weights
        for axis in 1, 0:
            seen, foretold = squares.sum(axis, keepdims=True), usual.sum(axis, keepdims=True)
            usual = usual * seen / (foretold + 1e-12)
        self._variances = (squares + usual) / 2 / self._left

    def permuted(self, labellings: Mask) -> Iterator[Floats]:
        """The statistics under each labelling, in batches of shape (labellings, items)."""
        for first in _batches(labellings, self._width, "the items"):
            share = first @ self._weights
            contrast = np.tensordot(first, self._vectors, 1) - share[..., None] * self._total
            yield _squared_lengths(contrast) / self._variance(first, share)

    def flipped(self, is_first: Mask, flips: Mask) -> Iterator[Floats]:
        """As `permuted`, but under the true labels, with the signs of some participants flipped."""
        first = is_first.astype(np.float32)
        share = first @ self._weights
        parts = ((first[:, None] - share) / np.sqrt(self._left))[..., None] * self._vectors
        variance = self._variance(first, share)
        for turned in _batches(flips, self._width, "the items' signs"):
            yield _squared_lengths(np.tensordot(1 - 2 * turned, parts, 1)) / variance

    def _variance(self, first: Floats, share: Floats) -> Floats:
        of_first, of_second = first @ self._variances, (1 - first) @ self._variances
        return np.asarray((1 - share) ** 2 * of_first + share**2 * of_second + 1e-6)


def _squared_lengths(vectors: Floats) -> Floats:
    return np.asarray(np.einsum("lid,lid->li", vectors, vectors))


def _batches(rows: Mask, width: int, subject: str) -> Iterator[Floats]:
    step = max(1, NUMBERS_AT_A_TIME // width)
    for start in range(0, len(rows), step):
        progress.tell(f"{subject}, {start:,} of {len(rows):,}")
        yield rows[start : start + step].astype(np.float32)


def _test_items(pulled: Pulls, labellings: Mask, flips: Mask) -> _ItemTest:
    """Each item's p-value: the larger of those by permuting labels and by flipping signs.

    The tails of its statistic depend on how many answers a group's members gave, and permuting
    changes those. Flipping signs does not, but is only approximate.
    """
    contrasts = ItemContrasts(pulled)
    statistics = next(contrasts.permuted(labellings[:1]))[0]
    permuted, largest = step_down(statistics, contrasts.permuted(labellings))
    flipped, _ = step_down(statistics, contrasts.flipped(labellings[0], flips))
    return _ItemTest(statistics, np.maximum(permuted, flipped), largest)


def step_down(statistics: Floats, batches: Iterable[Floats]) -> tuple[Floats, Floats]:
    """P-values corrected over the items (Westfall and Young, 1993), and each row's largest value.

    An item is held against the largest, in each row, of itself and the weaker items.
    """
    weakest_first = np.argsort(statistics)
    marks, reached, largest = _less_rounding(statistics[weakest_first]), 0, []
    for batch in batches:
        running = np.maximum.accumulate(batch[:, weakest_first], axis=1)
        reached += (running >= marks).sum(axis=0)
        largest.append(running[:, -1].copy())
    shares, p_values = reached / sum(map(len, largest)), np.empty(len(statistics))
    p_values[weakest_first[::-1]] = np.maximum.accumulate(np.flip(shares))
    return p_values, np.concatenate(largest)


def _share_reaching(statistics: Floats, values: Floats) -> Floats:
    below = np.searchsorted(np.sort(statistics), _less_rounding(values))
    return np.asarray((len(statistics) - below) / len(statistics))


def _less_rounding(values: Floats) -> Floats:
    return np.asarray(values - TIE * (1 + np.abs(values)))


def _first_in_each(rows: Ints, ranked: Ints, n: int) -> Ints:
    """Per row, the first of the ranked items that it has; or NONE."""
    rank = np.full(n, len(ranked))
    rank[ranked] = np.arange(len(ranked))
    return np.asarray(np.r_[ranked, NONE][rank[rows].min(axis=1)])
