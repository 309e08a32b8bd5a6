"""The items. Inside the engine an item is its index here, which never changes."""

from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from numbers import Integral

import numpy as np

from frft_engine import checks
from frft_engine.arrays import Ints, Mask
from frft_engine.errors import InputError
from frft_engine.settings import Item

MAX_ITEMS = 100_000


class Roster:
    def __init__(self, names: tuple[Item, ...]) -> None:
        self.names = names

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def index(self) -> dict[Item, int]:
        return {name: index for index, name in enumerate(self.names)}

    def named(self, items: Iterable[int]) -> list[Item]:
        return [self.names[item] for item in items]

    def check(self, rows: Ints, may_repeat: Mask | bool = False) -> None:
        """For rows from storage. Compiled code will index by them without bounds checks."""
        exist = not rows.size or (rows.min() >= 0 and rows.max() < len(self))
        repeat = (np.diff(np.sort(rows, axis=1), axis=1) == 0).any(axis=1)
        if not exist or (repeat & np.logical_not(may_repeat)).any():
            raise ValueError("an event names an item twice, or one that does not exist")


def checked_names(items: object, fewest: int) -> tuple[Item, ...]:
    """From a count, or from distinct names that are all strings or all integers."""
    if isinstance(items, str | bytes) or not isinstance(items, Integral | Iterable):
        raise InputError(f"items must be a list of names or a count, not {checks.quoted(items)}")
    if isinstance(items, Integral):
        return tuple(range(checks.whole_number("the number of items", items, fewest, MAX_ITEMS)))
    given = list(islice(items, MAX_ITEMS + 1))
    checks.whole_number("the number of items", len(given), fewest, MAX_ITEMS)
    names: list[Item]
    if all(isinstance(item, str) for item in given):
        names = [checks.text("an item's name", item) for item in given]
    elif all(isinstance(item, int | Integral) for item in given):
        names = [checks.whole_number("an item", item, -checks.MAX_STORED_INTEGER) for item in given]
    else:
        kinds = " and ".join(sorted({type(item).__name__ for item in given}))
        raise InputError(f"items must be all strings or all integers, not {kinds}")
    seen = set()
    for name in names:
        if name in seen:
            raise InputError(f"item {name!r} is repeated; give each item a name of its own")
        seen.add(name)
    return tuple(names)
