"""Whether a file's items are indexes or names, and their order."""

import unicodedata

import numpy as np

from frft_engine.answers.read.details import NO_VALUE
from frft_engine.answers.read.words import as_index
from frft_engine.common.arrays import Ints
from frft_engine.common.settings import Item


def items_of(names: list[str], is_our_own: bool) -> tuple[tuple[Item, ...], Ints]:
    """The items in order, and where each name falls among them."""
    indexes = [as_index(name) for name in names]
    values: list[Item] = list(names)
    items = sorted(values)
    if None not in indexes:
        numbers = [int(index or 0) for index in indexes]
        values, used = list(numbers), sorted(set(numbers))
        items = list(range(used[0], used[-1] + 1) if _are_indexes(used, is_our_own) else used)
    position = {item: at for at, item in enumerate(items)}
    return tuple(items), np.array([position[value] for value in values], np.int32)


def _are_indexes(numbers: list[int], is_our_own: bool) -> bool:
    """Indexes keep their gaps. They are close, not in steps, and in our exports start at 0."""
    are_close = numbers[-1] - numbers[0] < 2 * len(numbers)
    has_steps = np.gcd.reduce(np.diff(numbers)) > 1
    return are_close and not has_steps and not (is_our_own and numbers[0] > 0)


def suspect_names(items: tuple[Item, ...]) -> list[str]:
    names, notes = [item for item in items if isinstance(item, str)], []
    first: dict[str, str] = {}
    if twin := next((name for name in names if first.setdefault(_fold(name), name) != name), None):
        notes.append(
            f"{first[_fold(twin)]!r} and {twin!r} differ only in case or form, but are two items"
        )
    words = [name for name in names if not as_index(name)]
    if 0 < len(words) <= len(names) / 5:
        notes.append(f"most items are indexes, but {words[0]!r} is not, and counts as an item too")
    elif gap := next((name for name in names if name.casefold() in NO_VALUE), None):
        notes.append(f"{gap!r} is taken as an item; if it stands for a missing value, blank it")
    return notes


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
