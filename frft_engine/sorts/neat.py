"""Neatsort, after La Rocca and Cantone (2014)."""

from collections.abc import Iterable

from frft_engine.sorts.protocol import Asking, Sort, T
from frft_engine.sorts.runs import Merge, Run, bisect, find_runs

LOPSIDED = 1.3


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
