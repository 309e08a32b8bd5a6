"""Merge insertion (Ford and Johnson, 1959), which asks the fewest questions of the sorts here."""

from collections.abc import Iterable

from frft_engine.sorts.insertion import insert
from frft_engine.sorts.protocol import Asking, Sort, T


def merge_insertion(items: Iterable[T]) -> Sort[T]:
    """Pair the items, sort the pairs by their later items, and insert the earlier ones.

    It asks at most the sum of ⌈log2(3 k / 4)⌉ for k up to n: 66 questions for 21 items, which no
    sort can beat.
    """
    items = list(items)
    order = yield from _sorted(items, list(range(len(items))))
    return [items[index] for index in order]


def _sorted(items: list[T], indexes: list[int]) -> Asking[T, list[int]]:
    if len(indexes) < 2:
        return indexes
    partners = {}  # the earlier item of each pair, by the later one
    for a, b in zip(indexes[::2], indexes[1::2], strict=False):
        earlier, later = (a, b) if (yield items[a], items[b]) else (b, a)
        partners[later] = earlier
    laters = yield from _sorted(items, list(partners))  # only log2(n) calls deep
    waiting = [partners[later] for later in laters]
    if len(indexes) % 2:
        waiting.append(indexes[-1])

    # An item is sought only before its partner. Groups that end at 3, 5, 11, 21, ... and go in
    # backwards keep that stretch under a power of two, so that no bisection wastes a question.
    order, start, end = [waiting[0], *laters], 1, 3
    while start < len(waiting):
        high = min(start + end, len(order))
        for number in reversed(range(start, min(end, len(waiting)))):
            if number < len(laters):
                high = min(high, len(order) - 1)
                while order[high] != laters[number]:
                    high -= 1
            yield from insert(items, order, waiting[number], 0, high)
        start, end = end, end + 2 * start
    return order
