"""The items. Inside the engine an item is its index here, which never changes."""

from collections.abc import Iterable, Set
from dataclasses import dataclass, replace
from itertools import islice
from numbers import Integral

import numpy as np

from frft_engine.common import checks
from frft_engine.common.arrays import Floats, Ints, Mask, repeats_an_item
from frft_engine.common.errors import InputError
from frft_engine.common.settings import Item
from frft_engine.common.threads import cached_property
from frft_engine.engine import events as ev
from frft_engine.models.features import Features

MAX_ITEMS = 100_000


@dataclass(frozen=True)
class Roster:
    """The items' names, which of them are retired, and their features."""

    names: tuple[Item, ...]
    retired: tuple[int, ...] = ()
    features: Features | None = None

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def index(self) -> dict[Item, int]:
        return {name: index for index, name in enumerate(self.names)}

    @cached_property
    def active(self) -> Ints:
        """The items that questions may show."""
        return np.setdiff1d(np.arange(len(self)), self.retired)

    def showable(self, avoid: Set[int]) -> Ints:
        """The active items, less those to avoid."""
        return self.active[~np.isin(self.active, list(avoid))] if avoid else self.active

    def after(self, event: ev.RosterChange) -> "Roster":
        match event:
            case ev.Added(names):
                return replace(self, names=checked_names((*self.names, *names), 0))
            case ev.Retired(items):
                self.check(np.array([items], int))
                return replace(self, retired=items)
            case ev.Described(columns, values, titles):
                rows: Floats = np.frombuffer(values, "<f8").reshape(-1, columns)
                rows = np.concatenate([self.features.values, rows]) if self.features else rows
                if len(rows) != len(self):
                    raise ValueError("the features are of another number of items")
                return replace(self, features=Features(rows, titles))

    def named(self, items: Iterable[int]) -> list[Item]:
        return [self.names[item] for item in items]

    def check(self, rows: Ints, may_repeat: Mask | bool = False) -> None:
        """Validate rows from storage, which compiled code will index by without bounds checks."""
        exist = not rows.size or (rows.min() >= 0 and rows.max() < len(self))
        if not exist or (repeats_an_item(rows) & np.logical_not(may_repeat)).any():
            raise ValueError("an event names an item twice, or one that does not exist")


def described(features: Features) -> ev.Described:
    values = features.values
    return ev.Described(values.shape[1], values.astype("<f8").tobytes(), features.titles)


def checked_names(items: object, fewest: int) -> tuple[Item, ...]:
    """Item names from a count, or from distinct names that are all strings or all integers."""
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
