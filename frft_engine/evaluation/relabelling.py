"""The other ways in which participants could have fallen into two groups."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import numpy as np

from frft_engine.arrays import Ints, Mask

MOST_LABELLINGS = 10_000  # which give a p near 0.05 to within 0.002


@dataclass(frozen=True, eq=False)
class Labels:
    """Someone who is in both groups counts as two participants, who only swap with each other."""

    is_first: Mask  # per participant
    pairs: Ints  # (pairs, 2): the two participants that are one person

    @cached_property
    def count(self) -> int:
        """Of all labellings, the true one included."""
        return int(2 ** len(self.pairs) * math.comb(len(self._single), self._single_first))

    @property
    def least_p_value(self) -> float:
        """Where the groups can change places as wholes, no statistic tells the two ways apart."""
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
