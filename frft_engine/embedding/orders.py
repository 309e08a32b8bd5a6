"""Find the rankings that a heap of triples spells out, so that they can be fitted as rankings."""

from graphlib import CycleError, TopologicalSorter

import numpy as np

from frft_engine.arrays import Ints

# Leaving out one neighbouring triple breaks a chain in two, and the triples then say nothing about
# which part comes first. So only whole rankings are worth looking for.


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
    # One item alone can lack an earlier one: a quick way out for most heads.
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
