"""Reg (Petersson and Moffat, 1992): how far a guessed order is from the true one."""

import math
from collections.abc import Hashable, Iterator, Sequence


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


def _factors(guess: Sequence[Hashable], order: Sequence[Hashable]) -> Iterator[int]:
    rank = {item: position for position, item in enumerate(order)}
    if not len(guess) == len(order) == len(rank) or rank.keys() != set(guess):
        raise ValueError("the guess and the order must hold the same items, each once")
    ranks = [rank[item] for item in guess]
    for i in range(1, len(ranks)):
        least = len(ranks)
        for t in range(1, i + 1):
            if t >= least:  # every further term is at least t
                break
            least = min(least, t + abs(ranks[i] - ranks[i - t]) - 1)
        yield least
