"""The paper's two baselines that look distances up, and so cannot be session strategies."""

from itertools import islice

import numpy as np

from frft_engine.common.arrays import Ints
from frft_engine.models.distances import Distances
from frft_engine.models.maps.geometry import order_by, ranking_triples
from frft_engine.strategies.maps.frft import traverse


def knn(distances: Distances, k: int) -> Ints:
    """The k triples per head that put its k + 1 nearest neighbours in order."""
    nearest = [np.r_[h, order_by(distances.row(h), h)[: k + 1]] for h in range(distances.n)]
    return ranking_triples(np.array(nearest))


def landmarks(distances: Distances, count: int, rng: np.random.Generator) -> Ints:
    """Every item's order of `count` landmarks, which are taken in farthest-rank-first order.

    Each new landmark adds up to two triples per head: one for its neighbour on either side among
    the landmarks before it.
    """
    n = distances.n
    marks = np.array([ranking[0] for ranking in islice(traverse(n, distances.row, rng), count)])
    to_marks, heads, triples = distances.rows(marks), np.arange(n), []
    for new in range(1, count):
        offset = to_marks[:new] - to_marks[new]
        offset[np.arange(new), marks[:new]] = np.nan  # a head is not in its own order
        for side in (-1, 1):
            gap = np.where(side * offset > 0, side * offset, np.inf)
            pair = [np.full(n, marks[new]), marks[gap.argmin(axis=0)]][::side]
            exists = np.isfinite(gap.min(axis=0)) & (heads != marks[new])
            triples.append(np.column_stack([heads, *pair])[exists])
    return np.concatenate(triples)
