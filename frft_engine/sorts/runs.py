"""Stretches of the input that are in order already, and how two neighbouring ones interleave."""

from collections.abc import Callable
from typing import Generic, NamedTuple

from frft_engine.sorts.protocol import Asking, T


class Run(NamedTuple):
    order: list[int]  # indexes into the input, sorted
    # The answer that ended the run, which ties it to the next one: its own index, the next run's,
    # and whether its own goes first. Textbook merges forget this answer, and may ask it again.
    link: tuple[int, int, bool] | None


def find_run(items: list[T], start: int, *, or_falling: bool) -> Asking[T, Run]:
    rising, end, link = True, start + 1, None
    while end < len(items):
        rises = bool((yield items[end - 1], items[end]))
        if or_falling and end == start + 1:
            rising = rises
        if rises != rising:
            link = end - 1, end, rises
            break
        end += 1
    return Run(list(range(start, end))[:: 1 if rising else -1], link)


def find_runs(items: list[T], *, or_falling: bool) -> Asking[T, list[Run]]:
    runs, start = [], 0
    while start < len(items):
        runs.append((yield from find_run(items, start, or_falling=or_falling)))
        start += len(runs[-1].order)
    return runs


class Merge(Generic[T]):
    """Two neighbouring runs, addressed by position."""

    def __init__(self, items: list[T], left: Run, right: Run) -> None:
        self._items, self._left, self._right = items, left, right
        self.sizes = len(left.order), len(right.order)
        self._known = None
        if left.link:
            own, other, own_first = left.link
            self._known = left.order.index(own), right.order.index(other), own_first

    def before(self, i: int, j: int) -> Asking[T, bool]:
        """Does left[i] go before right[j]? Asks only if the link leaves it open."""
        if self._known:
            p, q, left_first = self._known
            if (i <= p and j >= q) if left_first else (i >= p and j <= q):
                return left_first
        return bool((yield self._items[self._left.order[i]], self._items[self._right.order[j]]))

    def in_step(self, i: int = 0, j: int = 0) -> Asking[T, Run]:
        """The plain merge, given that left[:i] and then right[:j] come first."""
        picks = [True] * i + [False] * j
        while i < self.sizes[0] and j < self.sizes[1]:
            picks.append((yield from self.before(i, j)))
            i, j = i + picks[-1], j + (not picks[-1])
        return self.result(picks)

    def result(self, picks: list[bool]) -> Run:
        """Take from the left for each True and from the right for each False; then the rest."""
        left, right = iter(self._left.order), iter(self._right.order)
        order = [next(left if from_left else right) for from_left in picks]
        return Run([*order, *left, *right], self._right.link)


def bisect(holds: Callable[[int], Asking[T, bool]], low: int, high: int) -> Asking[T, int]:
    """The first position from `low` to `high` at which `holds` no longer does."""
    while low < high:
        middle = (low + high) // 2
        if (yield from holds(middle)):
            low = middle + 1
        else:
            high = middle
    return low
