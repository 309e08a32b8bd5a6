"""Quicksort (Hoare, 1962)."""

from collections.abc import Iterable

from frft_engine.sorts.protocol import Sort, T


def quicksort(items: Iterable[T]) -> Sort[T]:
    """Split around the middle item, which a good guess makes a good pivot.

    Answers that ignore the items, such as always True, can drive it to n (n - 1) / 2 questions.
    """
    result: list[T] = []
    stack = [list(items)]
    while stack:
        part = stack.pop()
        if len(part) < 2:
            result += part
            continue
        pivot = part.pop(len(part) // 2)
        before: list[T] = []
        after: list[T] = []
        for item in part:
            (before if (yield item, pivot) else after).append(item)
        stack += after, [pivot], before
    return result
