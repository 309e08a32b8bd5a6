"""Farthest-rank-first traversal: spread anchors out, knowing only ranks."""

from collections.abc import Iterable

import numpy as np

from frft_engine.arrays import Ints


def next_anchor(n: int, orders: Iterable[tuple[int, Ints]], rng: np.random.Generator) -> int:
    """A random one of the items whose smallest rank in any (anchor, order) is largest."""
    smallest_rank = np.full(n, n)
    for anchor, order in orders:
        smallest_rank[order] = np.minimum(smallest_rank[order], np.arange(1, n))
        smallest_rank[anchor] = 0
    return int(rng.choice(np.flatnonzero(smallest_rank == smallest_rank.max())))
