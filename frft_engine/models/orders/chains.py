"""Whole orders from comparisons that never contradict each other, as those of a sort."""

import heapq
from collections.abc import Sequence

import numpy as np

from frft_engine.common.arrays import Floats, Ints

Comparisons = Sequence[Sequence[int]]  # (winner, loser)


def best_guess(n: int, comparisons: Comparisons) -> Ints:
    """The i-th of a chain of L items is expected at i / (L + 1) of the way. Ties go by index."""
    before, after = _longest_chains(n, comparisons)
    return np.argsort((before + 1) / (before + after + 2), kind="stable")


def plausible(n: int, comparisons: Comparisons, rng: np.random.Generator) -> list[int]:
    """A random order that agrees with the comparisons."""
    before, after = _longest_chains(n, comparisons)
    return _agreeing(_losers(n, comparisons), rng.beta(before + 1, after + 1))


def corrected(order: Ints, comparisons: Comparisons) -> Ints:
    """An order near this one that agrees with the comparisons.

    One pass holds items back until their winners are placed, and another does so from the end.
    """
    n, rank = len(order), np.argsort(order).astype(float)
    forward = _agreeing(_losers(n, comparisons), rank)
    backward = _agreeing(_losers(n, [pair[::-1] for pair in comparisons]), -rank)
    return np.argsort(np.argsort(forward) - np.argsort(backward), kind="stable")


def contradict(n: int, pairs: Ints) -> bool:
    """Does no order agree with all of these?"""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(pairs), bool), pairs.T), shape=(n, n))
    return bool(connected_components(graph, connection="strong")[0] < n)


def _losers(n: int, comparisons: Comparisons) -> list[list[int]]:
    losers: list[list[int]] = [[] for _ in range(n)]
    for winner, loser in comparisons:
        losers[winner].append(loser)
    return losers


def _agreeing(losers: list[list[int]], priority: Floats) -> list[int]:
    """Takes the item of lowest priority among those whose winners have all been taken."""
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


def _longest_chains(n: int, comparisons: Comparisons) -> tuple[Ints, Ints]:
    """For each item, the most items that are known to come before it in a row, and after it."""
    losers, before, after = _losers(n, comparisons), [0] * n, [0] * n
    order = _agreeing(losers, np.zeros(n))
    for item in order:
        for loser in losers[item]:
            before[loser] = max(before[loser], before[item] + 1)
    for item in reversed(order):
        after[item] = max((after[loser] + 1 for loser in losers[item]), default=0)
    return np.array(before), np.array(after)
