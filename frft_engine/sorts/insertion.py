"""Binary insertion sort (Knuth, 1998)."""

from collections.abc import Callable, Iterable

from frft_engine.sorts.protocol import Asking, Sort, T


def binary_insertion(items: Iterable[T]) -> Sort[T]:
    """Place each item by bisection: about n log2(n) - 1.4 n questions, in any input order."""
    items = list(items)
    order: list[int] = []
    for new in range(len(items)):
        yield from insert(items, order, new, 0, len(order))
    return [items[index] for index in order]


def insert(items: list[T], order: list[int], new: int, low: int, high: int) -> Asking[T, None]:
    """Put the index `new` into the sorted indexes, at a place known to be from `low` to `high`."""

    def goes_before_new(position: int) -> Asking[T, bool]:
        return (yield items[order[position]], items[new])

    order.insert((yield from bisect(goes_before_new, low, high)), new)


def bisect(holds: Callable[[int], Asking[T, bool]], low: int, high: int) -> Asking[T, int]:
    """Binary search for the first position from `low` to `high` at which `holds` is false."""
    while low < high:
        middle = (low + high) // 2
        if (yield from holds(middle)):
            low = middle + 1
        else:
            high = middle
    return low
