"""Natural mergesort (Knuth, 1998)."""

from collections.abc import Iterable

from frft_engine.sorts.protocol import Sort, T
from frft_engine.sorts.runs import Merge, find_runs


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
