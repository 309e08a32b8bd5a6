"""The covariance of the items' scores, kept only between items that are near in the order.

An answer is about a difference of scores, and neighbours' scores are strongly correlated, so
variances alone are not enough. The whole matrix would take n² memory and n³ time.

So the items are cut into blocks along the order. An answer couples its two items if their blocks
are the same or adjacent; otherwise it only adds to the precision of each. The precision matrix is
then block tridiagonal, and one pass down and one up give its inverse on those blocks. Where most
pairs lie far apart, as random ones do among thousands of items, its diagonal does as well.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from frft_engine.common.arrays import Floats, Ints, Mask
from frft_engine.common.threads import cached_property

TINY = 1e-14

# Calibrated by benchmarks/sorter.py:
BLOCK = 64
SOLVER_STEPS = 5
# With more blocks than so many, the diagonal will do if no item has that share of its precision
# within the band.
MANY_BLOCKS, MOST_COUPLED = 16, 0.5


class Band:
    """The banded posterior, from a precision on each pair's gap and a `prior` one on each item."""

    def __init__(self, order: Ints, pairs: Ints, precision: Floats, prior: Floats) -> None:
        n, self._prior = len(order), prior
        self._pairs, self._precision = pairs, precision
        self._rank = np.argsort(order).astype(np.int32)  # half the memory to look up in
        self._size = size = n if n <= 2 * BLOCK else BLOCK
        blocks, (low, high, coupled) = -(-n // size), self._locate(pairs)
        totals: Floats = (
            prior[order] + np.bincount(low, precision, n) + np.bincount(high, precision, n)
        )
        within = np.bincount(np.r_[low[coupled], high[coupled]], np.tile(precision[coupled], 2), n)
        self._variance: Floats = 1 / totals
        self._is_diagonal = blocks > MANY_BLOCKS and bool((within < MOST_COUPLED * totals).all())
        if self._is_diagonal:
            return

        # Each block's row of the matrix: its own columns, then those of the next block.
        places = self._cell(low, high)[coupled]
        sums = np.bincount(places, -precision[coupled], 2 * blocks * size * size)
        cells = sums.astype(float, copy=False).reshape(blocks, size, 2 * size)
        diagonal = np.r_[totals, np.ones(blocks * size - n)].reshape(blocks, size)

        # They take the matrix's place, and all goes block by block, to spare memory and the cache.
        self._pivots, self._gains = pivots, gains = cells[:, :, :size], cells[:, :, size:]
        passed_on = np.zeros((size, size))
        for k in range(blocks):
            onward = gains[k].copy()
            pivots[k] = np.linalg.inv(pivots[k] + pivots[k].T + np.diag(diagonal[k]) - passed_on)
            gains[k] = pivots[k] @ onward
            passed_on = onward.T @ gains[k]
        rows, below = np.empty_like(cells), np.zeros((size, size))
        for k in reversed(range(blocks)):
            rows[k, :, size:] = -gains[k] @ below
            rows[k, :, :size] = below = pivots[k] - rows[k, :, size:] @ gains[k].T
        self._covariance, self._variance = rows.ravel(), rows.diagonal(axis1=1, axis2=2).ravel()

    def gap_variance(self, pairs: Ints) -> Floats:
        """The variance of the difference between the scores of each pair."""
        if self._is_diagonal:
            variance = self.item_variance()
            return np.asarray(variance[pairs[:, 0]] + variance[pairs[:, 1]])
        low, high, coupled = self._locate(pairs)
        cells = np.where(coupled, self._cell(low, high), 0)
        shared = np.where(coupled, self._covariance[cells], 0)
        return np.asarray(np.maximum(self._variance[low] + self._variance[high] - 2 * shared, TINY))

    def item_variance(self) -> Floats:
        return np.asarray(self._variance[self._rank])

    def centred_variance(self, groups: Ints) -> Floats:
        """Of each score less the mean of its group, where no pair joins two `groups`."""
        shares = 1 / np.bincount(groups)[groups]
        with_mean = self._solve(shares[:, None])[:, 0]  # each score's covariance with that mean
        of_mean = np.bincount(groups, shares * with_mean)[groups]
        return np.asarray(np.maximum(self.item_variance() - 2 * with_mean + of_mean, 0))

    def solve(self, forces: Floats, start: Floats | None = None) -> Floats:
        """The scores that balance each column of `forces`.

        Conjugate gradients from `start` solve the full system, with the band as preconditioner.
        """
        from scipy.sparse.linalg import LinearOperator, cg

        if len(self._rank) <= 2 * BLOCK:
            return self._solve(forces)

        def operator(function: Callable[[Floats], Floats]) -> LinearOperator:
            shape = forces.size, forces.size
            return LinearOperator(shape, lambda x: function(x.reshape(forces.shape)), dtype=float)

        whole = operator(lambda scores: self._prior[:, None] * scores + self.by_answers(scores))
        first = None if start is None else start.ravel()
        found, _ = cg(
            whole, forces.ravel(), first, rtol=TINY, maxiter=SOLVER_STEPS, M=operator(self._solve)
        )
        return np.asarray(found.reshape(forces.shape))

    def by_answers(self, scores: Floats) -> Floats:
        """The pairs' part of the precision matrix, times each column of `scores`."""
        if scores.shape[1] == 1:  # as below, without the cost of building a matrix
            return self.on_items(self._precision * gaps(scores[:, 0], self._pairs))[:, None]
        return np.asarray(self._laplacian @ scores)

    def on_items(self, forces: Floats) -> Floats:
        """From a force on each pair's gap, that on each item."""
        first, second = (np.bincount(items, forces, len(self._rank)) for items in self._pairs.T)
        return np.asarray(second - first, float)

    @cached_property
    def _laplacian(self) -> Any:
        from scipy.sparse import csr_array

        (a, b), weights, n = self._pairs.T, self._precision, len(self._rank)
        places = np.r_[a, b, a, b], np.r_[a, b, b, a]
        return csr_array((np.r_[weights, weights, -weights, -weights], places), (n, n))

    def _locate(self, pairs: Ints) -> tuple[Ints, Ints, Mask]:
        a, b = self._rank[pairs[:, 0]], self._rank[pairs[:, 1]]
        low, high = np.minimum(a, b), np.maximum(a, b)
        return low, high, high // self._size - low // self._size <= 1

    def _cell(self, low: Ints, high: Ints) -> Ints:
        return np.asarray(2 * self._size * low + high - low // self._size * self._size)

    def _solve(self, forces: Floats) -> Floats:
        if self._is_diagonal:
            return np.asarray(self.item_variance()[:, None] * forces)
        flat = np.zeros((len(self._pivots) * self._size, forces.shape[1]))
        flat[self._rank] = forces
        parts = flat.reshape(len(self._pivots), self._size, -1)
        for k in range(1, len(parts)):
            parts[k] -= self._gains[k - 1].T @ parts[k - 1]
        parts[:] = self._pivots @ parts
        for k in reversed(range(len(parts) - 1)):
            parts[k] -= self._gains[k] @ parts[k + 1]
        return flat[self._rank]


def gaps(scores: Floats, pairs: Ints) -> Floats:
    """Each pair's second score less its first: positive where the first item goes first."""
    return np.asarray(scores[pairs[:, 1]] - scores[pairs[:, 0]])
