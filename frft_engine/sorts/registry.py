"""The sorts by the names that logs store: ours as "name/version", a user's own as "module:name".

A stored session is replayed through our sorts, so the order in which one asks is part of the
stored format. To change that order, add "name/2" and keep "name/1".
"""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from frft_engine import sorts
from frft_engine.common import checks
from frft_engine.common.errors import InputError
from frft_engine.sorts.protocol import SortFunction

TOURNAMENT = "tournament/1"
SORTS: dict[str, SortFunction] = {
    "mergesort/1": sorts.mergesort,
    "splaysort/1": sorts.splaysort,
    "binary_insertion/1": sorts.binary_insertion,
    "quicksort/1": sorts.quicksort,
    "natural_mergesort/1": sorts.natural_mergesort,
    "timsort/1": sorts.timsort,
    "neatsort/1": sorts.neatsort,
    "merge_insertion/1": sorts.merge_insertion,
    TOURNAMENT: sorts.tournament,
}


def plain_name(stored_name: str) -> str:
    return stored_name.partition("/")[0]


NEWEST = {plain_name(name): name for name in SORTS}


def is_own(name: object) -> bool:
    """Whether it names a user's own sort. Such a name is only a label: nothing imports it."""
    return isinstance(name, str) and ":" in name


def stored_name(name: str) -> str:
    return name if is_own(name) else NEWEST[name]


def may_change(stored_name: str) -> bool:
    """Whether the sort may ask otherwise tomorrow: its code is a user's, or it reads `top`."""
    return is_own(stored_name) or stored_name == TOURNAMENT


def name_and_function(setting: str, given: Any) -> tuple[Any, SortFunction | None]:
    """For what a caller gave as this setting: its name, and the function if it is their own."""
    if is_own(given) or inspect.isgenerator(given):
        raise InputError(
            f"{setting} must be a name or a generator function itself, not {checks.quoted(given)}"
        )
    if not callable(given):
        return given, None
    for name, stored in NEWEST.items():
        if SORTS[stored] is given:
            return name, None
    return name_of(given), given


def name_of(function: Callable[..., Any]) -> str:
    while isinstance(function, partial):
        function = function.func
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}:{named.__qualname__}"
