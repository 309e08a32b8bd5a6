"""The sorts by the names that logs store.

A stored session is replayed through its sorts, so the order in which a sort asks is part of the
stored format. To change that order, add "name/2" and keep "name/1".
"""

from collections.abc import Callable, Iterable

from frft_engine.sorts import mergesort, splaysort
from frft_engine.sorts.protocol import Sort

SORTS: dict[str, Callable[[Iterable[int]], Sort[int]]] = {
    "mergesort/1": mergesort,
    "splaysort/1": splaysort,
}


def plain_name(stored_name: str) -> str:
    return stored_name.partition("/")[0]


NEWEST = {plain_name(name): name for name in SORTS}
