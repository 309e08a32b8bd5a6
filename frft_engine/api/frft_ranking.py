"""FRFT Ranking: the paper's algorithm for when orders can be looked up rather than asked."""

from collections.abc import Callable
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from frft_engine.common import checks, streams
from frft_engine.common.arrays import Floats, Ints
from frft_engine.common.errors import InputError
from frft_engine.models.distances import Dissimilarities, Distances
from frft_engine.models.maps.geometry import ranking_triples
from frft_engine.strategies.maps.frft import traverse


def frft_ranking(
    source: ArrayLike | Dissimilarities | Callable[[int, int], float],
    *,
    dim: int = 2,
    anchors: int | None = None,
    n_items: int | None = None,
    seed: int = 0,
) -> Ints:
    """The few triples that pin a map down: n - 2 for each anchor, ready for `embed`.

    Args:
        source: Features with a row per item, compared by Euclidean distance; `Dissimilarities`; or
            a function `distance(i, j)` of item indexes, which is called n - 1 times per anchor.
        dim: The number of dimensions that the triples are meant for.
        anchors: How many anchors to take. The default is 3 * (dim + 1), or n if that is less.
        n_items: The number of items. Needed with a function.
        seed: Decides the first anchor, and breaks ties.

    >>> fe.frft_ranking(cube(100, 2), dim=2).shape  # 9 anchors, of 98 triples each
    (882, 3)
    """
    n, distances_from = _lookup(source, n_items)
    default = min(n, 3 * (checks.dimension(dim, n) + 1))
    count = default if anchors is None else checks.whole_number("anchors", anchors, 1, n)
    checks.whole_number("the number of triples", count * (n - 2), 1, checks.MAX_TRIPLES)
    rng = streams.traversal(checks.whole_number("seed", seed, 0))
    return ranking_triples(np.array(list(islice(traverse(n, distances_from, rng), count))))


def _lookup(
    source: ArrayLike | Dissimilarities | Callable[[int, int], float], n_items: int | None
) -> tuple[int, Callable[[int], Floats]]:
    if not callable(source):
        distances = Distances(source, "features")
        if n_items not in (None, distances.n):
            raise InputError(f"n_items is {n_items}, but the source has {distances.n:,} items")
        return distances.n, distances.row
    if n_items is None:
        raise InputError("with a distance function, give n_items too")
    n, distance = checks.item_count(n_items), source

    def checked(head: int, item: int) -> float:
        return checks.real_number(f"distance({head}, {item})", distance(head, item), -np.inf)

    return n, lambda head: np.array([checked(head, i) if i != head else 0 for i in range(n)])
