"""The type of a sort, and the contract that all of ours keep.

A sort is a generator. It yields a pair `(a, b)`, is sent True if `a` goes before `b`, and returns
the sorted list. Whatever the answers, it ends with a permutation of its input, and it never asks
what its earlier answers settle.
"""

from collections.abc import Callable, Generator, Iterator
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

Asking = Generator[tuple[T, T], bool, R]  # a part of a sort, which returns R
Sort = Generator[tuple[T, T], bool, list[T]]
SortFunction = Callable[..., Generator[Any, Any, Any]]  # from a list of items


def verdicts(sort: Sort[T], goes_first: Callable[[T, T], bool]) -> Iterator[tuple[T, T]]:
    """Run a sort to its end with a function that answers, and yield each (winner, loser)."""
    try:
        a, b = next(sort)
        while True:
            reply = goes_first(a, b)
            yield (a, b) if reply else (b, a)
            a, b = sort.send(reply)
    except StopIteration:
        return
