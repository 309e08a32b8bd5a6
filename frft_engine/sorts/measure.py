"""Reg (Petersson and Moffat, 1992): how far a guessed order is from the true one."""

import math
from collections.abc import Hashable, Sequence

import numpy as np


def reg(guess: Sequence[Hashable], order: Sequence[Hashable]) -> int:
    """The product over i of the least t + |rank(guess[i]) - rank(guess[i - t])| - 1, for t >= 1.

    It is 1 for the true order and for its reverse.

    >>> reg("abcd", "abcd"), reg("dcba", "abcd"), reg("acbd", "abcd")
    (1, 1, 4)
    """
    return math.prod(_factors(guess, order))


def disorder(guess: Sequence[Hashable], order: Sequence[Hashable]) -> float:
    """log2(Reg) per item: 0 for a perfect guess, about 4 for a random one of 500 items."""
    return math.fsum(map(math.log2, _factors(guess, order))) / max(len(order), 1)


def _factors(guess: Sequence[Hashable], order: Sequence[Hashable]) -> list[int]:
    rank = {item: position for position, item in enumerate(order)}
    if not len(guess) == len(order) == len(rank) or rank.keys() != set(guess):
        raise ValueError("the guess and the order must hold the same items, each once")
    ranks = np.array([rank[item] for item in guess], int)
    least = np.full(len(ranks), len(ranks))
    open_places, t = np.arange(1, len(ranks)), 1
    while len(open_places):
        terms = t + np.abs(ranks[open_places] - ranks[open_places - t]) - 1
        least[open_places] = np.minimum(least[open_places], terms)
        t += 1
        # Every further term is at least t.
        open_places = open_places[(t <= open_places) & (t < least[open_places])]
    return list(least[1:].tolist())
