"""Whole rankings around a head: finding them among triples, and what SOE derives from them."""

from graphlib import CycleError, TopologicalSorter

import numpy as np

from frft_engine.common.arrays import Floats, Ints


def find_rankings(triples: Ints, n: int) -> Ints:
    """A row (head, nearest, ..., farthest) for each head whose triples order all other items."""
    counts = np.bincount(triples[:, 0], minlength=n)
    heads = np.flatnonzero(counts >= n - 2)
    if not heads.size:
        return np.zeros((0, n), np.int32)
    pairs = triples[np.argsort(triples[:, 0], kind="stable"), 1:]
    ends = np.cumsum(counts)
    orders = ((head, _total_order(pairs[ends[head] - counts[head] : ends[head]])) for head in heads)
    rows = [[head, *order] for head, order in orders if len(order) == n - 1]
    return np.array(rows, np.int32).reshape(-1, n)


def _total_order(pairs: Ints) -> list[int]:
    """The one order that fits all (earlier, later) pairs; empty if none does, or several do."""
    # A total order has exactly one first item. This rules out most heads quickly.
    if np.setdiff1d(pairs[:, 0], pairs[:, 1]).size != 1:
        return []
    graph: TopologicalSorter[int] = TopologicalSorter()
    for earlier, later in pairs.tolist():
        graph.add(later, earlier)
    try:
        graph.prepare()
    except CycleError:
        return []
    order: list[int] = []
    while ready := graph.get_ready():
        if len(ready) > 1:
            return []
        order += ready
        graph.done(*ready)
    return order


def shortcuts(triples: Ints, n: int, rng: np.random.Generator) -> Ints:
    """Triples that follow from chains: (a, b, c) and (a, c, d) give (a, b, d), and so on.

    Neighbours' triples only fix local order, and these untangle a map. Each triple gives at most
    one, which skips a random power of two of the links after it.
    """
    head, winner, loser = triples.T.astype(np.int64)
    starts, ends = head * n + winner, head * n + loser
    by_start = np.argsort(starts)
    found = by_start[np.searchsorted(starts[by_start], ends).clip(max=len(triples) - 1)]
    own = np.arange(len(triples))
    ahead = chosen = np.where(starts[found] == ends, found, own)
    for level in range(2, n.bit_length()):
        further = ahead[ahead]
        chosen = np.where((further != ahead) & (rng.random(len(own)) < 1 / level), further, chosen)
        ahead = further
    implied = np.column_stack([head, winner, loser[chosen]])
    return np.asarray(implied[(chosen != own) & (winner != loser[chosen])], np.int32)


def sample_rankings(rankings: Ints, size: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """About `size` items, the heads among them, and the rankings by position in that sample."""
    n = rankings.shape[1]
    sample = np.union1d(rankings[:, 0], rng.choice(n, size, replace=False))
    kept = rankings[np.isin(rankings, sample)].reshape(len(rankings), -1)
    return sample, np.searchsorted(sample, kept)


def trilaterate(rankings: Ints, sample: Ints, placed: Floats) -> Floats:
    """Place all items by least squares, from their distances to the heads.

    Each distance is interpolated by rank between those of the `sample`, which is `placed` already.
    """
    heads = placed[np.searchsorted(sample, rankings[:, 0])]
    distances = [
        np.interp(ranks, np.sort(ranks[sample]), np.sort(np.linalg.norm(placed - head, axis=1)))
        for ranks, head in zip(np.argsort(rankings, axis=1), heads, strict=True)
    ]
    # |x - h|^2 = |x|^2 - 2 h.x + |h|^2 is linear in x and |x|^2.
    design = np.c_[-2 * heads, np.ones(len(heads))]
    known = np.square(distances) - (heads**2).sum(axis=1, keepdims=True)
    return np.asarray(np.linalg.lstsq(design, known)[0][:-1].T)
