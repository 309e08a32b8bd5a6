"""How far two groups' pulls differ, under each of many labellings: as wholes, and item by item.

Both statistics are studentised. So they vary about as much under a permutation as under the true
labels, even where one group is smaller and noisier than the other.
"""

from collections.abc import Iterator

import numpy as np

from frft_engine import progress
from frft_engine.arrays import Floats, Ints, Mask
from frft_engine.evaluation.pulls import Pulls

NUMBERS_AT_A_TIME = 2**22
LEAST_LEFT = 0.1  # of someone's pull, however much the map has given way to them


def whole_map(pulled: Pulls, pairs: Ints, labellings: Mask) -> Floats:
    """How much more alike people pull within the groups than between them, in standard errors.

    This is Chen and Qin's (2010) statistic, with people weighted by their information. It leaves
    out everyone's product with themselves, which is where their noise would show.
    """
    vectors, weights = pulled.vectors.reshape(len(pulled.vectors), -1), pulled.weights.mean(axis=1)
    products, weight = vectors @ vectors.T, np.outer(weights, weights)
    for matrix in products, weight:
        np.fill_diagonal(matrix, 0)
        matrix[pairs, pairs[:, ::-1]] = 0
    squares, found = products**2, []
    for first in _batches(labellings, len(products), "the whole map"):
        factors = np.array([[1], [1], [-2]]) / np.maximum(_block_sums(weight, first), 1e-12)
        excess = (factors * _block_sums(products, first)).sum(axis=0)
        variance = np.array([2, 2, 1]) @ (factors**2 * _block_sums(squares, first))
        found.append(excess / np.sqrt(np.maximum(variance, 1e-30)))
    return np.concatenate(found)


def _block_sums(matrix: Floats, first: Floats) -> Floats:
    """Within the first group, within the second, and from the one to the other."""
    second = 1 - first
    of_first, of_second = first @ matrix, second @ matrix
    blocks = of_first * first, of_second * second, of_first * second
    return np.array([block.sum(axis=1, dtype=float) for block in blocks])


class ItemContrasts:
    """Per item: the squared difference between the groups' mean pulls, over its variance."""

    def __init__(self, pulled: Pulls) -> None:
        self._vectors, self._weights = pulled
        self._total = pulled.vectors.sum(axis=0)
        # The map has given way to each participant as far as their weight goes.
        self._left = np.maximum(1 - pulled.weights, LEAST_LEFT)
        squares = np.einsum("pid,pid->pi", pulled.vectors, pulled.vectors)
        # One square is a poor guess at a variance. So it is averaged with what the information
        # foretells, at the rates that are usual for that participant and for that item.
        usual = pulled.weights
        for axis in 1, 0:
            seen, foretold = squares.sum(axis, keepdims=True), usual.sum(axis, keepdims=True)
            usual = usual * seen / (foretold + 1e-12)
        self._variances = (squares + usual) / 2 / self._left

    def permuted(self, labellings: Mask) -> Iterator[Floats]:
        """In batches of shape (labellings, items)."""
        for first in _batches(labellings, self._width, "the items"):
            share = first @ self._weights
            contrast = np.tensordot(first, self._vectors, 1) - share[..., None] * self._total
            yield _squared_lengths(contrast) / self._variance(first, share)

    def flipped(self, is_first: Mask, flips: Mask) -> Iterator[Floats]:
        """The same with everyone in their own group, and the pulls of some turned round."""
        first = is_first.astype(np.float32)
        share = first @ self._weights
        parts = ((first[:, None] - share) / np.sqrt(self._left))[..., None] * self._vectors
        variance = self._variance(first, share)
        for turned in _batches(flips, self._width, "the items' signs"):
            yield _squared_lengths(np.tensordot(1 - 2 * turned, parts, 1)) / variance

    def _variance(self, first: Floats, share: Floats) -> Floats:
        of_first, of_second = first @ self._variances, (1 - first) @ self._variances
        return np.asarray((1 - share) ** 2 * of_first + share**2 * of_second + 1e-6)

    @property
    def _width(self) -> int:
        return max(self._total.size, len(self._vectors))


def _squared_lengths(vectors: Floats) -> Floats:
    return np.asarray(np.einsum("lid,lid->li", vectors, vectors))


def _batches(rows: Mask, width: int, subject: str) -> Iterator[Floats]:
    step = max(1, NUMBERS_AT_A_TIME // width)
    for start in range(0, len(rows), step):
        progress.tell(f"{subject}, {start:,} of {len(rows):,}")
        yield rows[start : start + step].astype(np.float32)
