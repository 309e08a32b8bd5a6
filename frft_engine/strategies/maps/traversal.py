"""Farthest-rank-first traversal: spread anchors out, knowing only ranks.

It is the farthest-first traversal of Gonzalez (1985), with ranks in the place of distances.
"""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from frft_engine.arrays import Floats, Ints
from frft_engine.embedding.geometry import order_by


def next_anchor(n: int, rankings: Iterable[Ints], rng: np.random.Generator) -> int:
    """A random one of the items whose smallest rank in any (anchor, nearest, ...) is largest."""
    smallest_rank = np.full(n, n)
    for ranking in rankings:
        smallest_rank[ranking] = np.minimum(smallest_rank[ranking], np.arange(len(ranking)))
    return int(rng.choice(np.flatnonzero(smallest_rank == smallest_rank.max())))


def traverse(
    n: int, distances_from: Callable[[int], Floats], rng: np.random.Generator
) -> Iterator[Ints]:
    """Rankings (anchor, nearest, ..., farthest), where distances can be looked up."""
    rankings: list[Ints] = []
    while len(rankings) < n:
        anchor = next_anchor(n, rankings, rng)
        rankings.append(np.r_[anchor, order_by(distances_from(anchor), anchor)])
        yield rankings[-1]
