"""Items' features as callers give them: in memory, or as the path of a file.

A file is a NumPy array with a row per item, or a table with a column that names the items.
Such a table may also hold *attributes*, which only describe the items, and may be words.
"""

import math
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from numpy.typing import ArrayLike

from frft_engine.answers.read import containers, item_lists
from frft_engine.answers.read.cells import (
    FEWEST_COUNTED,
    ROWS_ABOVE_HEADER,
    Row,
    counts_up,
    in_one_order,
    plain,
    suffix,
)
from frft_engine.answers.read.details import is_gap
from frft_engine.answers.read.numbers import (
    TRUTHS,
    column_of_numbers,
    is_number,
    table_of_numbers,
    trimmed,
)
from frft_engine.answers.write import unguard
from frft_engine.common.errors import InputError
from frft_engine.common.wording import listed
from frft_engine.models import features
from frft_engine.models.features import Table

GivenFeatures: TypeAlias = ArrayLike | Mapping[Any, ArrayLike] | os.PathLike[str] | Table

# By title, a value for each item: all numbers or all words, with None where it is not known.
Attributes: TypeAlias = dict[str, Sequence[Any]]

KEY_TITLES = *item_lists.TITLES, "file", "filename", "id", "index"


def table_of(given: GivenFeatures) -> Table:
    return read_features(Path(given)) if isinstance(given, str | os.PathLike) else Table.of(given)


def read_features(path: Path, encoding: str | None = None) -> Table:
    if not path.is_file():
        raise InputError(f"there is no file of features {path}")
    if suffix(path) == ".npy":
        return Table(containers.read_array(path), name=str(path))
    found = _by_item(path, encoding)

    def place_of(item: int, feature: int) -> str:
        name, row = list(found.row_of.items())[item]
        return f"{path}, row {row} (item {name!r}), column {found.titles[feature]!r}"

    values = table_of_numbers(found.cells, place_of)
    if not values.size:
        raise InputError(f"{path} holds no features")
    if len(values) >= FEWEST_COUNTED and found.columns[0] == 0 and counts_up(values[:, 0].tolist()):
        warnings.warn(
            f"{path}: column {found.titles[0]!r} only counts the rows, but is taken as a feature; "
            "drop it, unless the order of the items means something",
            stacklevel=2,
        )
    titles = tuple(found.titles) if found.has_header else ()
    return Table(values, tuple(found.row_of), titles, str(path))


def read_attributes(path: Path, *names: Sequence[Any], encoding: str | None = None) -> Attributes:
    """For the items, which the table may call by any one list of `names`. It may lack some."""
    found = _by_item(path, encoding)
    every = list(found.cells)
    rows = dict(zip(found.row_of, every, strict=True))
    keys = max((list(map(str, each)) for each in names), key=lambda own: len(rows.keys() & own))
    if rows.keys().isdisjoint(keys) or not found.titles:
        raise InputError(
            f"{path} has no attribute of any item here: it names {listed(rows)}, and the answers "
            f"{listed(keys)}"
        )
    attributes: Attributes = {}
    for at, title in enumerate(found.titles):
        cells = [unguard(rows[key][at]) if key in rows else "" for key in keys]
        values: list[Any] = [None if is_gap(cell) else cell for cell in cells]
        if all(is_number(cell) for cell in values if cell):
            numbers = column_of_numbers(
                [cell or "" for cell in values], f"{path}, column {title!r}"
            )
            values = [number if math.isfinite(number) else None for number in numbers.tolist()]
        attributes[title] = values
    return attributes


class _ByItem(NamedTuple):
    """A table with a row per item."""

    has_header: bool
    columns: list[int]  # all but that of the items
    titles: list[str]  # of those; their positions, without a header
    cells: Iterator[list[str]]  # of those, row by row
    row_of: dict[str, int]  # by item; it is filled as the cells are taken


def _by_item(path: Path, encoding: str | None) -> _ByItem:
    rows = containers.read_rows(path, 2, encoding)
    header, key, body = _split_header(list(islice(rows, ROWS_ABOVE_HEADER)), path)
    titles = header or [str(at + 1) for at in range(max(len(trimmed(c)) for _, c in body))]
    # A column with no title before the items' counts the rows, as pandas and R write it.
    columns = [at for at, title in enumerate(titles) if at != key and (title or at > key)]
    row_of: dict[str, int] = {}

    def cells_of_items() -> Iterator[list[str]]:
        for row, cells in in_one_order(header, chain(body, rows)):
            place = f"{path}, row {row}"
            if len(trimmed(cells)) > len(titles):
                raise InputError(f"{place}: {len(cells)} cells where {len(titles)} were expected")
            cells = cells + [""] * (len(titles) - len(cells))
            if not (name := unguard(cells[key])):
                raise InputError(f"{place}: the item's name is missing")
            if row_of.setdefault(name, row) != row:
                raise InputError(f"{place}: item {name!r} has a row already")
            features.check_size(len(row_of), len(columns), str(path))
            yield [cells[at] for at in columns]

    return _ByItem(bool(header), columns, [titles[at] for at in columns], cells_of_items(), row_of)


def _split_header(top: list[Row], path: Path) -> tuple[list[str], int, list[Row]]:
    """The titles if there are any, the column that names the items, and the rows of items."""
    if not top:
        raise InputError(f"{path} is empty")
    if any(len(trimmed(cells)) > 1 for _, cells in top):
        top = list(dropwhile(lambda row: len(trimmed(row[1])) == 1, top))  # captions
    if top[1:] and _key(top[1][1]) is not None and not any(map(_is_value, top[0][1] + top[1][1])):
        top = top[1:]  # the first row titles groups of columns
    titles, below = [cell.strip() for cell in trimmed(top[0][1])], top[1:]
    if (key := _key(titles)) is not None:
        return titles, key, below
    has_names = not all(is_number(cells[0]) for _, cells in below)
    if not titles[0] or (has_names and not all(map(_is_value, titles[1:]))):
        return titles, 0, below
    if has_names:
        return [], 0, top
    raise InputError(f'{path} does not say which item a row is of; add a column titled "item"')


def _key(titles: list[str]) -> int | None:
    words = list(map(plain, titles))
    return next((words.index(title) for title in KEY_TITLES if title in words), None)


def _is_value(cell: str) -> bool:
    return is_number(cell) or cell.strip().casefold() in TRUTHS
