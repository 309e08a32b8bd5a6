"""Natural mergesorts, which merge the runs that their input already has.

A run is a stretch of the input that is in order. The plain sort is from Knuth (1998), and Neatsort
follows La Rocca and Cantone (2014). Timsort uses the same runs and merges.
"""

from collections.abc import Iterable
from typing import Generic, NamedTuple

from frft_engine.sorts.insertion import bisect
from frft_engine.sorts.protocol import Asking, Sort, T

LOPSIDED = 1.3  # in Neatsort, a run waits if it is this much longer than the next two together


class Run(NamedTuple):
    """A sorted stretch of the input."""

    order: list[int]  # indexes into the input, sorted
    # The answer that ended the run: an index in this run, one in the next, and whether this run's
    # goes first. It is kept so that the merge does not ask it again.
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
    """The merge of two neighbouring runs, whose items are addressed by position in their run."""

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


def natural_mergesort(items: Iterable[T]) -> Sort[T]:
    """Find the rising runs, then merge them in pairs: n - 1 questions for a sorted list."""
    items = list(items)
    runs = yield from find_runs(items, or_falling=False)
    while len(runs) > 1:
        merged = []
        for left, right in zip(runs[::2], runs[1::2], strict=False):
            merged.append((yield from Merge(items, left, right).in_step()))
        runs = merged + runs[2 * len(merged) :]
    return [items[index] for run in runs for index in run.order]


def neatsort(items: Iterable[T]) -> Sort[T]:
    """A natural mergesort that turns falling runs round, and keeps its merges balanced.

    A run sits a pass out when it is much longer than the next two together, and each merge finds
    its first meeting point by bisection.

    This was not checked against its authors' description, which was not at hand. It follows the
    outline of their method, and its question counts may differ from those of their code.
    """
    items = list(items)
    runs = yield from find_runs(items, or_falling=True)
    while len(runs) > 1:
        merged, at = [], 0
        while at < len(runs):
            first, *following = (len(run.order) for run in runs[at : at + 3])
            if not following or (len(following) == 2 and first > LOPSIDED * sum(following)):
                merged.append(runs[at])
                at += 1
            else:
                merged.append((yield from _merge(Merge(items, runs[at], runs[at + 1]))))
                at += 2
        runs = merged
    return [items[index] for run in runs for index in run.order]


def _merge(merge: Merge[T]) -> Asking[T, Run]:
    leading = yield from bisect(lambda i: merge.before(i, 0), 0, merge.sizes[0])
    return (yield from merge.in_step(leading, 1))
