"""The graph of what questions compare, and how firmly it ties the items together.

For a map, it has an edge between two items for each time that their distance was an option; for an
order, for each time that they were compared.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from frft_engine.common import streams
from frft_engine.common.arrays import Floats, Ints
from frft_engine.common.threads import cached_property

# Calibrated by benchmarks/defaults.py:
# A cut is weak if fewer answers cross it than its smaller side has items, and each side has this
# many times as many answers within it as cross it.
WEAK_CUT = 10
UNEVEN = 0.1  # how far the second eigenvalue may exceed a random graph's


class Cut(NamedTuple):
    items: Ints  # on its smaller side
    answers: int  # that have items on both sides


def pair_counts(ones: Ints, others: Ints, n: int) -> Any:
    """A sparse n × n table of how often each (one, other) occurs."""
    from scipy.sparse import csr_array

    # SciPy would sort them itself, at five times the cost.
    keys = np.sort(ones.astype(np.int64) << 32 | others)
    starts, columns = keys.searchsorted(np.arange(n + 1) << 32), keys.astype(np.int32)
    counts = csr_array((np.ones(len(keys), np.float32), columns, starts.astype(np.int32)), (n, n))
    counts.sum_duplicates()
    return counts


class Graph:
    """The graph of these rows of answers, about `n` items. Each property is lazy."""

    def __init__(self, edges: Sequence[tuple[int, int]], rows: Ints, n: int) -> None:
        """`edges` are those of one answer, as places in its row."""
        ones, others = (rows[:, places].ravel() for places in np.transpose(edges))
        counts = pair_counts(ones, others, n)
        self._rows, self._edges = rows, counts + counts.T
        self._degrees = self._edges.sum(axis=1).astype(float)

    @cached_property
    def groups(self) -> list[Ints]:
        """The sets of items that chains of answers connect, largest first; none for lone items."""
        from scipy.sparse.csgraph import connected_components

        _, labels = connected_components(self._edges, connection="strong")
        sizes = np.bincount(labels)
        members = np.split(np.argsort(labels, kind="stable"), sizes.cumsum())
        return sorted((members[at] for at in np.flatnonzero(sizes > 1)), key=len, reverse=True)

    @property
    def is_mixed(self) -> bool:
        """Whether it looks like the graph of random questions, which favour no pairs.

        The second eigenvalue of a random graph is about 2 / √degree (Friedman, 2008).
        """
        value, _ = self._fiedler
        return value <= 2 / math.sqrt(self._degrees.mean()) + UNEVEN

    @cached_property
    def weak_cut(self) -> Cut | None:
        """Two parts of the items that only a few answers join; None if there are none such.

        The cuts tried are those along the Fiedler vector (Shi and Malik, 2000).
        """
        mentioned = np.flatnonzero(self._degrees)
        if not len(mentioned):
            return None
        order = mentioned[np.argsort(self._fiedler[1][mentioned])]
        ranks = np.zeros(len(self._degrees), int)
        ranks[order] = np.arange(len(order))
        # For the cut after each rank: the answers that begin before it, and that end before it.
        begun, ended = (
            np.bincount(end.reduce(ranks[self._rows.T.copy()]), minlength=len(order)).cumsum()[:-1]
            for end in (np.minimum, np.maximum)
        )
        crossing, within = begun - ended, np.minimum(ended, len(self._rows) - begun)
        at = int(np.argmax(within / (crossing + 1)))
        smaller = min(order[: at + 1], order[at + 1 :], key=len)
        if crossing[at] < len(smaller) and WEAK_CUT * max(crossing[at], 1) <= within[at]:
            return Cut(np.sort(smaller), int(crossing[at]))
        return None

    def is_rigid(self, dim: int) -> bool:
        """Whether `moved` leaves a map of this dimension as it is."""
        return len(self.groups) < 2 and not len(self._loose(dim))

    def moved(self, points: Floats, rng: np.random.Generator) -> Floats:
        """The points after a random move that changes no distance in the graph.

        A group that nothing connects to the largest can be turned and shifted. An item with at most
        `dim` neighbours can be reflected in any plane through those. With one head in all the
        questions, every other item can.
        """
        points, dim, spread = points.copy(), points.shape[1], points.std()
        starts = self._edges.indptr
        for item in self._loose(dim):
            first, *others = points[self._edges.indices[starts[item] : starts[item + 1]]]
            if len(others) < dim - 1 or rng.random() < 0.5:  # one plane only: half the time
                along = np.column_stack([*(each - first for each in others), rng.normal(size=dim)])
                normal = np.linalg.qr(along).Q[:, -1]
                points[item] -= 2 * (points[item] - first) @ normal * normal
        for group in self.groups[1:]:
            turn = np.linalg.svd(rng.normal(size=(dim, dim)))
            points[group] = points[group] @ turn.U @ turn.Vh + spread * rng.normal(size=dim)
        return points

    def _loose(self, dim: int) -> Ints:
        neighbours = np.diff(self._edges.indptr)
        return np.flatnonzero((neighbours > 0) & (neighbours <= dim))

    @cached_property
    def _fiedler(self) -> tuple[float, Floats]:
        """The second eigenvalue of a random walk on the graph, and its eigenvector."""
        from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

        n, root = len(self._degrees), np.sqrt(np.maximum(self._degrees, 1))
        first = np.sqrt(self._degrees / self._degrees.sum())

        def step(vector: Floats) -> Floats:
            rest = (vector - first * (first @ vector)) / root
            return np.asarray(self._edges @ rest.astype(np.float32) / root)

        walk, start = (
            LinearOperator((n, n), step, dtype=float),
            streams.measurement().normal(size=n),
        )
        try:
            values, vectors = eigsh(walk, 1, which="LA", tol=0.05, v0=start)
        except ArpackError:  # no eigenvalue stands out
            return 0, start
        return float(values[0]), vectors[:, 0] / root
