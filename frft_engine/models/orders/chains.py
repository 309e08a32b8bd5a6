"""Orders that agree with a partial order, such as the answers to an unfinished sort."""

import heapq
from collections.abc import Sequence

import numpy as np

from frft_engine.common.arrays import Floats, Ints

Pairs = Sequence[Sequence[int]]  # (winner, loser)
NO_TIES = np.zeros((0, 2), int)


def best_guess(n: int, comparisons: Pairs) -> Ints:
    """The expected order: the i-th of a chain of L items goes at i / (L + 1). Ties go by index."""
    before, after = _longest_chains(n, comparisons)
    return np.argsort((before + 1) / (before + after + 2), kind="stable")


def plausible(n: int, comparisons: Pairs, rng: np.random.Generator) -> list[int]:
    """A random order that agrees with the comparisons."""
    before, after = _longest_chains(n, comparisons)
    return _agreeing(_losers(n, comparisons), rng.beta(before + 1, after + 1))


def corrected(order: Ints, comparisons: Pairs) -> Ints:
    """An order near this one that agrees: the mean of a topological sort from each end."""
    n, rank = len(order), np.argsort(order).astype(float)
    forward = _agreeing(_losers(n, comparisons), rank)
    backward = _agreeing(_losers(n, [pair[::-1] for pair in comparisons]), -rank)
    return np.argsort(np.argsort(forward) - np.argsort(backward), kind="stable")


def contradict(n: int, pairs: Ints, ties: Ints = NO_TIES) -> bool:
    """Whether one of the pairs is in a cycle, so that no order agrees with them and the ties."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges = np.r_[pairs, ties, ties[:, ::-1]]
    graph = coo_array((np.ones(len(edges), bool), edges.T), shape=(n, n))
    winners, losers = connected_components(graph, connection="strong")[1][pairs.T]
    return bool((winners == losers).any())


def _losers(n: int, comparisons: Pairs) -> list[list[int]]:
    losers: list[list[int]] = [[] for _ in range(n)]
    for winner, loser in comparisons:
        losers[winner].append(loser)
    return losers


def _agreeing(losers: list[list[int]], priority: Floats) -> list[int]:
    """A topological sort that takes the available item of lowest `priority` first."""
    waiting, keys = [0] * len(losers), priority.tolist()
    for each in losers:
        for loser in each:
            waiting[loser] += 1
    ready, order = sorted((keys[item], item) for item, count in enumerate(waiting) if not count), []
    while ready:
        order.append(heapq.heappop(ready)[1])
        for loser in losers[order[-1]]:
            waiting[loser] -= 1
            if not waiting[loser]:
                heapq.heappush(ready, (keys[loser], loser))
    return order


def _longest_chains(n: int, comparisons: Pairs) -> tuple[Ints, Ints]:
    """For each item, the length of the longest chain of items before it, and of that after it."""
    losers, before, after = _losers(n, comparisons), [0] * n, [0] * n
    order = _agreeing(losers, np.zeros(n))
    for item in order:
        for loser in losers[item]:
            before[loser] = max(before[loser], before[item] + 1)
    for item in reversed(order):
        after[item] = max((after[loser] + 1 for loser in losers[item]), default=0)
    return np.array(before), np.array(after)
