"""Timsort (Peters, 2002), with galloping."""

from collections.abc import Callable, Iterable
from typing import Generic

from frft_engine.sorts.insertion import bisect, insert
from frft_engine.sorts.natural import Merge, Run, find_run
from frft_engine.sorts.protocol import Asking, Sort, T

MIN_GALLOP = 7


def timsort(items: Iterable[T]) -> Sort[T]:
    """Extend natural runs to 32 to 64 items by binary insertion, and merge them off a stack."""
    items = list(items)
    merger: _GallopingMerger[T] = _GallopingMerger()
    stack: list[Run] = []
    start, shortest = 0, _shortest_run(len(items))
    while start < len(items):
        stack.append((yield from _next_run(items, start, shortest)))
        start += len(stack[-1].order)
        while (at := _due_merge(stack, finishing=start == len(items))) is not None:
            stack[at : at + 2] = [(yield from merger.merge(Merge(items, *stack[at : at + 2])))]
    return [items[index] for run in stack for index in run.order]


def _shortest_run(n: int) -> int:
    """The top six bits of n, rounded up, so that the runs number just under a power of two."""
    return -(-n >> max(n.bit_length() - 6, 0))


def _next_run(items: list[T], start: int, shortest: int) -> Asking[T, Run]:
    run = yield from find_run(items, start, or_falling=True)
    if run.link is None or len(run.order) >= shortest:
        return run
    order, (_, following, follows_the_lowest) = run.order, run.link
    low, high = (1, len(order)) if follows_the_lowest else (0, len(order) - 1)
    for new in range(following, min(start + shortest, len(items))):
        yield from insert(items, order, new, low, high)
        low, high = 0, len(order)
    return Run(order, None)


def _due_merge(stack: list[Run], *, finishing: bool) -> int | None:
    """Where to merge, so that each run stays longer than the two above it together."""
    if len(stack) < 2:
        return None
    w, x, y, z = [float("inf")] * (4 - len(stack)) + [len(run.order) for run in stack[-4:]]
    if finishing or x <= y + z or (len(stack) > 3 and w <= x + y):
        return len(stack) - (3 if x < z else 2)
    return len(stack) - 2 if y <= z else None


class _GallopingMerger(Generic[T]):
    def __init__(self) -> None:
        self._patience = MIN_GALLOP  # wins in a row that start galloping; adapted across merges

    def merge(self, merge: Merge[T]) -> Asking[T, Run]:
        # Skip the start of the left run and the end of the right one, which are in place already.
        m, n = merge.sizes
        lead = yield from _gallop(lambda i: merge.before(i, 0), 0, m)
        if lead == m:
            return merge.result([])
        n -= yield from _gallop(lambda j: merge.before(m - 1, merge.sizes[1] - 1 - j), 0, n - 1)
        if m - lead <= n:
            picks = yield from self._picks(lambda i, j: merge.before(lead + i, j), m - lead, n)
        else:  # the same from the far end, with the runs' roles swapped
            back = yield from self._picks(
                lambda j, i: merge.before(m - 1 - i, n - 1 - j), n, m - lead
            )
            picks = [not pick for pick in reversed(back)]
        return merge.result([True] * lead + picks)

    def _picks(
        self, before: Callable[[int, int], Asking[T, bool]], m: int, n: int
    ) -> Asking[T, list[bool]]:
        """Interleave m left and n right items, where the right starts and the left ends."""

        def left_leads(at: int) -> Asking[T, bool]:
            return before(at, j)

        def right_leads(at: int) -> Asking[T, bool]:
            return not (yield from before(i, at))

        picks, i, j, streak = [False], 0, 1, 0
        while i < m - 1 and j < n:
            if streak < self._patience:
                pick = yield from before(i, j)
                streak = streak + 1 if pick == picks[-1] else 1
                picks.append(pick)
                i, j = i + pick, j + (not pick)
                continue
            lefts = (yield from _gallop(left_leads, i, m - 1)) - i
            picks += [True] * lefts + [False]
            i, j, rights = i + lefts, j + 1, 0
            if i < m - 1:
                rights = (yield from _gallop(right_leads, j, n)) - j
                picks += [False] * rights + [True]
                i, j = i + 1, j + rights
            if max(lefts, rights) >= MIN_GALLOP:
                self._patience = max(self._patience - 1, 1)
            else:
                self._patience, streak = self._patience + 1, 0
        return picks + [False] * (n - j) + [True] * (m - i)


def _gallop(holds: Callable[[int], Asking[T, bool]], start: int, end: int) -> Asking[T, int]:
    """As `bisect`, but trying offsets 0, 1, 3, 7, ... first, for an answer near `start`."""
    low, offset = start, 0
    while start + offset < end and (yield from holds(start + offset)):
        low, offset = start + offset + 1, 2 * offset + 1
    return (yield from bisect(holds, low, min(start + offset, end)))
