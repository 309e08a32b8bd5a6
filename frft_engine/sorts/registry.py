"""The sorts by the names that logs store.

A stored session is replayed through its sorts, so the order in which a sort asks is part of the
stored format. To change that order, add "name/2" and keep "name/1".
"""

from collections.abc import Callable, Iterable

from frft_engine import sorts
from frft_engine.sorts.protocol import Sort

SORTS: dict[str, Callable[[Iterable[int]], Sort[int]]] = {
    "mergesort/1": sorts.mergesort,
    "splaysort/1": sorts.splaysort,
    "binary_insertion/1": sorts.binary_insertion,
    "quicksort/1": sorts.quicksort,
    "natural_mergesort/1": sorts.natural_mergesort,
    "timsort/1": sorts.timsort,
    "neatsort/1": sorts.neatsort,
}


def plain_name(stored_name: str) -> str:
    return stored_name.partition("/")[0]


NEWEST = {plain_name(name): name for name in SORTS}
