"""The covariance of the items' scores, kept only between items that are near in the order.

An answer is about a difference of scores, and neighbours' scores are strongly correlated, so
variances alone are not enough. The whole matrix would take n² memory and n³ time.

So the items are cut into blocks along the order. An answer couples its two items if their blocks
are the same or adjacent; otherwise it only adds to the precision of each. The precision matrix is
then block tridiagonal, and one pass down and one up give its inverse on those blocks.
"""

import numpy as np

from frft_engine.common.arrays import Floats, Ints, Mask

TINY = 1e-14

# Calibrated by benchmarks/sorter.py:
BLOCK = 64
SOLVER_STEPS = 5


class Band:
    """The banded posterior, from a precision on each pair's gap and a `prior` one on each item."""

    def __init__(self, order: Ints, pairs: Ints, precision: Floats, prior: Floats) -> None:
        n, self._prior = len(order), prior
        self._pairs, self._precision, self._rank = pairs, precision, np.argsort(order)
        self._size = size = n if n <= 2 * BLOCK else BLOCK
        blocks = -(-n // size)

        # Each block's row of the matrix: its own columns, then those of the next block.
        low, high, coupled = self._locate(pairs)
        places = self._cell(low, high)[coupled]
        cells = np.bincount(places, precision[coupled], 2 * blocks * size * size)
        own, onward = np.split(-cells.astype(float).reshape(blocks, size, 2 * size), 2, axis=2)
        own = own + own.transpose(0, 2, 1)
        totals = np.bincount(np.r_[low, high], np.tile(precision, 2), blocks * size)
        totals = totals + np.r_[prior[order], np.ones(blocks * size - n)]
        own[:, range(size), range(size)] += totals.reshape(blocks, size)

        self._pivots, self._gains = np.empty_like(own), np.empty_like(own)
        for k in range(blocks):
            passed_on = onward[k - 1].T @ self._gains[k - 1] if k else 0
            self._pivots[k] = np.linalg.inv(own[k] - passed_on)
            self._gains[k] = self._pivots[k] @ onward[k]
        rows = np.concatenate([self._pivots, np.zeros_like(own)], axis=2)
        for k in reversed(range(blocks - 1)):
            rows[k, :, size:] = -self._gains[k] @ rows[k + 1, :, :size]
            rows[k, :, :size] -= rows[k, :, size:] @ self._gains[k].T
        self._covariance, self._variance = rows.ravel(), rows.diagonal(axis1=1, axis2=2).ravel()

    def gap_variance(self, pairs: Ints) -> Floats:
        """The variance of the difference between the scores of each pair."""
        low, high, coupled = self._locate(pairs)
        cells = np.where(coupled, self._cell(low, high), 0)
        shared = np.where(coupled, self._covariance[cells], 0)
        return np.asarray(np.maximum(self._variance[low] + self._variance[high] - 2 * shared, TINY))

    def item_variance(self) -> Floats:
        return np.asarray(self._variance[self._rank])

    def mean(self, pull: Floats, prior_mean: Floats, start: Floats) -> Floats:
        """The mean scores, where `pull` is each pair's precision times its mean gap.

        Conjugate gradients from `start` solve the full system, with the band as preconditioner.
        """
        from scipy.sparse.linalg import LinearOperator, cg

        forces = self._on_items(pull) + self._prior * prior_mean
        if len(self._pivots) <= 2:
            return self._solve(forces)
        whole, band = (
            LinearOperator((len(start), len(start)), function, dtype=float)
            for function in (self._times, self._solve)
        )
        mean, _ = cg(whole, forces, start, rtol=TINY, maxiter=SOLVER_STEPS, M=band)
        return np.asarray(mean)

    def _locate(self, pairs: Ints) -> tuple[Ints, Ints, Mask]:
        a, b = self._rank[pairs[:, 0]], self._rank[pairs[:, 1]]
        low, high = np.minimum(a, b), np.maximum(a, b)
        return low, high, high // self._size - low // self._size <= 1

    def _cell(self, low: Ints, high: Ints) -> Ints:
        return np.asarray(2 * self._size * low + high - low // self._size * self._size)

    def _on_items(self, forces: Floats) -> Floats:
        first, second = (np.bincount(items, forces, len(self._rank)) for items in self._pairs.T)
        return np.asarray(second - first, float)

    def _times(self, scores: Floats) -> Floats:
        return self._prior * scores + self._on_items(self._precision * gaps(scores, self._pairs))

    def _solve(self, forces: Floats) -> Floats:
        parts = np.zeros(self._pivots.shape[:2])
        parts.ravel()[self._rank] = forces
        for k in range(1, len(parts)):
            parts[k] -= parts[k - 1] @ self._gains[k - 1]
        parts = (self._pivots @ parts[:, :, None])[:, :, 0]
        for k in reversed(range(len(parts) - 1)):
            parts[k] -= self._gains[k] @ parts[k + 1]
        return np.asarray(parts.ravel()[self._rank])


def gaps(scores: Floats, pairs: Ints) -> Floats:
    """Each pair's second score less its first: positive where the first item goes first."""
    return np.asarray(scores[pairs[:, 1]] - scores[pairs[:, 0]])
