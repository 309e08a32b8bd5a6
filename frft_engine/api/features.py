"""Read items' features: a NumPy array with a row per item, or a table keyed by item."""

import os
import warnings
from collections.abc import Mapping
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from frft_engine.answers.read import containers, item_lists
from frft_engine.answers.read.cells import (
    FEWEST_COUNTED,
    Row,
    counts_up,
    in_one_order,
    number,
    plain,
    suffix,
)
from frft_engine.answers.write import unguard
from frft_engine.common.arrays import Floats
from frft_engine.common.errors import InputError
from frft_engine.models import features
from frft_engine.models.features import Table

# Features as callers give them: in memory, or as the path of a file.

GivenFeatures: TypeAlias = ArrayLike | Mapping[Any, ArrayLike] | os.PathLike[str] | Table


def table_of(given: GivenFeatures) -> Table:
    return read_features(Path(given)) if isinstance(given, str | os.PathLike) else Table.of(given)


KEY_TITLES = *item_lists.TITLES, "file", "filename", "id", "index"
ROWS_ABOVE_HEADER = 20
TRUTHS = {"true": 1.0, "false": 0.0}


def read_features(path: Path, encoding: str | None = None) -> Table:
    if not path.is_file():
        raise InputError(f"there is no file of features {path}")
    if suffix(path) == ".npy":
        return Table(containers.read_array(path), name=str(path))
    rows = containers.read_rows(path, 2, encoding)
    top = list(islice(rows, ROWS_ABOVE_HEADER))
    titles, key, body, has_header = _layout(top, path)
    # A first column with no title counts the rows, as pandas and R write it.
    columns = [at for at, title in enumerate(titles) if at != key and (title or at > key)]
    found: dict[str, Floats] = {}
    marks: set[str] = set()
    for row, cells in in_one_order(titles if has_header else [], chain(body, rows)):
        place = f"{path}, row {row}"
        if any(map(str.strip, cells[len(titles) :])):
            raise InputError(f"{place}: {len(cells)} cells where {len(titles)} were expected")
        cells = cells + [""] * (len(titles) - len(cells))
        if not (name := unguard(cells[key])) or name in found:
            cause = f"item {name!r} has a row already" if name else "the item's name is missing"
            raise InputError(f"{place}: {cause}")
        features.check_size(len(found) + 1, len(columns), str(path))
        found[name] = _values(cells, columns, titles, f"{place} (item {name!r})")
        marks |= {".", ","} & set("".join(cells[column] for column in columns))
        if len(marks) > 1:  # so that 1,200 could be either
            raise InputError(f"{place}: the numbers have both decimal points and commas")
    if not found or not columns:
        raise InputError(f"{path} holds no features")
    first = [values[0] for values in found.values()]
    if columns[0] == 0 and len(first) >= FEWEST_COUNTED and counts_up(first):
        warnings.warn(
            f"{path}: column {titles[0]!r} only counts the rows, but is taken as a feature; "
            "drop it, unless the order of the items means something",
            stacklevel=2,
        )
    named = tuple(titles[column] for column in columns) if has_header else ()
    return Table(list(found.values()), tuple(found), named, str(path))


def _layout(top: list[Row], path: Path) -> tuple[list[str], int, list[Row], bool]:
    """The columns' titles, which holds the items, the rows of items, and if the file has titles."""
    if not top:
        raise InputError(f"{path} is empty")
    widest = max(len(_trimmed(cells)) for _, cells in top)
    top = list(dropwhile(lambda row: _is_caption(row[1], widest), top))
    if (
        top[1:]
        and _has_only_titles(top[0][1])
        and _has_only_titles(top[1][1])
        and _has_key(top[1][1])
    ):
        top = top[1:]  # the first titles groups of columns
    (_, first), *below = top
    titles = _trimmed(first)
    words = list(map(plain, titles))
    if known := next((title for title in KEY_TITLES if title in words), None):
        return titles, words.index(known), below, True
    has_names = any(number(cells[0]) is None for _, cells in below)
    if not titles[0] or (has_names and any(_value(cell) is None for cell in titles[1:])):
        return titles, 0, below, True
    if has_names:
        return [str(column + 1) for column in range(widest)], 0, top, False
    raise InputError(f'{path} does not say which item a row is of; add a column titled "item"')


def _has_only_titles(cells: list[str]) -> bool:
    return all(_value(cell) is None for cell in cells)


def _has_key(cells: list[str]) -> bool:
    return any(plain(cell) in KEY_TITLES for cell in cells)


def _is_caption(cells: list[str], widest: int) -> bool:
    return len(_trimmed(cells)) == 1 < widest


def _trimmed(cells: list[str]) -> list[str]:
    filled = [at for at, cell in enumerate(cells) if cell.strip()]
    return [cell.strip() for cell in cells[: filled[-1] + 1]]


def _value(cell: str) -> float | None:
    value = number(cell)
    return TRUTHS.get(cell.strip().casefold()) if value is None else value


def _values(cells: list[str], columns: list[int], titles: list[str], place: str) -> Floats:
    values = np.array([_value(cells[column]) for column in columns], float)  # None becomes NaN
    if not np.isfinite(values).all():
        column = columns[np.isfinite(values).argmin()]
        cell = cells[column].strip()
        cause = f"{cell!r:.60} is not a finite number" if cell else "the value is missing"
        raise InputError(
            f"{place}, column {titles[column]!r}: {cause}; mend it, or drop the column"
        )
    return values
