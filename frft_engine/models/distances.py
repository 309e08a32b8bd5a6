"""Distances between items, from points or from a dissimilarity matrix."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from frft_engine.common import checks, streams
from frft_engine.common.arrays import Floats, Ints
from frft_engine.common.errors import InputError

BLOCK = 2**18  # distances held at a time


class Dissimilarities:
    """Marks a square array as a dissimilarity matrix, wherever points are accepted too.

    Row i holds how unlike each item is to item i. The diagonal is ignored.

    >>> oracle = Oracle(fe.Dissimilarities([[0, 1, 4], [1, 0, 2], [4, 2, 0]]))
    >>> oracle(2, 0, 1)  # item 2 is 4 from item 0, and 2 from item 1
    1
    """

    def __init__(self, matrix: ArrayLike) -> None:
        self._matrix = checks.matrix(matrix)

    def __len__(self) -> int:
        return len(self._matrix)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Floats:
        return np.array(self._matrix, dtype, copy=copy)


def looks_like_a_matrix(array: Floats) -> bool:
    if array.shape[0] != array.shape[1] or array.diagonal().any() or not array.any():
        return False
    return bool(np.allclose(array, array.T))


class Distances:
    """The rows of a distance matrix, computed on demand so that no n × n array is built."""

    def __init__(self, source: "ArrayLike | Dissimilarities", name: str = "points") -> None:
        self._is_matrix = isinstance(source, Dissimilarities)
        self._source = np.asarray(source) if self._is_matrix else checks.points(source, name)
        self.n = len(self._source)
        if not self._is_matrix and looks_like_a_matrix(self._source):
            raise InputError(
                f"{name}: this is square and symmetric with a zero diagonal, so it looks like a "
                "dissimilarity matrix; pass Dissimilarities(matrix)"
            )

    def between(self, head: int, other: int) -> float:
        if self._is_matrix:
            return float(self._source[head, other])
        return math.dist(self._source[head].tolist(), self._source[other].tolist())

    def row(self, head: int) -> Floats:
        return np.asarray(self.rows(np.array([head]))[0])

    def rows(self, heads: Ints) -> Floats:
        if self._is_matrix:
            rows = self._source[heads]
            rows[np.arange(len(heads)), heads] = 0
            return rows
        from scipy.spatial.distance import cdist  # slow to import, and a session may never need it

        return np.asarray(cdist(self._source[heads], self._source))

    def mean(self) -> float:
        """The mean distance between two items; past 1,000 items, from a sample of heads."""
        sums = np.concatenate([self.rows(block).sum(axis=1) for block in self.blocks(1000)])
        return abs(float(sums.mean())) / (self.n - 1)

    def blocks(self, heads: int | None = None) -> Iterator[Ints]:
        """All items, or a fixed random sample of `heads` of them, a small group at a time."""
        chosen = np.arange(self.n)
        if heads is not None and checks.whole_number("heads", heads, 1) < self.n:
            chosen = streams.measurement().choice(self.n, heads, replace=False)
        size = max(1, BLOCK // self.n)
        return (chosen[start : start + size] for start in range(0, len(chosen), size))
