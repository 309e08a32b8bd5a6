"""Run a sort to its end with a function that answers."""

from collections.abc import Callable, Iterator

from frft_engine.sorts.protocol import Sort, T


def verdicts(sort: Sort[T], goes_first: Callable[[T, T], bool]) -> Iterator[tuple[T, T]]:
    """(winner, loser) of each comparison that the sort makes."""
    try:
        a, b = next(sort)
        while True:
            reply = goes_first(a, b)
            yield (a, b) if reply else (b, a)
            a, b = sort.send(reply)
    except StopIteration:
        return
