"""Mergesort (Knuth, 1998): close to the fewest questions when nothing is known about the order."""

from collections.abc import Iterable

from frft_engine.sorts.protocol import Sort, T


def mergesort(items: Iterable[T]) -> Sort[T]:
    """Sort each half, then merge: about n log2(n) - 1.25 n questions for a shuffled list."""
    items = list(items)
    if len(items) < 2:
        return items
    middle = len(items) // 2
    left = yield from mergesort(items[:middle])  # only log2(n) calls deep
    right = yield from mergesort(items[middle:])
    merged, i, j = [], 0, 0
    while i < len(left) and j < len(right):
        if (yield left[i], right[j]):
            merged.append(left[i])
            i += 1
        else:
            merged.append(right[j])
            j += 1
    return merged + left[i:] + right[j:]
