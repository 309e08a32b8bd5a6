"""A data frame as a `Table`, to be read as a file's is. pandas itself is never imported.

A frame knows two things that a file does not: whether "10" is a number, and, if it comes from
`Answers.to_frame`, the items and their order.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from frft_engine.answers.kinds.menus import MAX_OPTIONS
from frft_engine.answers.read.cells import (
    BATCH_ROWS,
    Coded,
    Table,
    batched,
    counts_up,
    number,
    plain,
    text_of,
)
from frft_engine.answers.read.titles import is_title
from frft_engine.answers.table import ITEMS_ATTR
from frft_engine.common.arrays import Ints
from frft_engine.common.settings import Item

NAME = "the frame"
Column = NDArray[Any]


class Frame(NamedTuple):
    titles: list[str]  # all blank where they only number the columns
    columns: list[Column]
    labels: Sequence[object]  # of the rows
    items: dict[str, Item]  # those that it remembers, in order, by their text

    @classmethod
    def of(cls, frame: Any) -> "Frame":
        """The levels of its index that have a title that we know count as columns."""
        labels = getattr(frame, "index", range(len(frame)))
        levels = [name for name in getattr(labels, "names", ()) if is_title(plain(str(name)))]
        if levels := [name for name in levels if name not in frame.columns]:
            frame = frame.reset_index(levels)
        given = list(frame.columns)
        columns = [np.asarray(frame[title]) for title in given]
        # A title that two columns have gives both.
        columns = [
            each if each.ndim == 1 else np.asarray(frame)[:, at] for at, each in enumerate(columns)
        ]
        titles = list(map(str, given))
        if counts_up(list(map(number, titles))) or not any(isinstance(t, str) for t in given):
            titles = [""] * len(titles)
        if _is_a_matrix(frame):
            titles, columns = ["", *map(str, given)], [np.asarray(labels), *columns]
        items = json.loads(getattr(frame, "attrs", {}).get(ITEMS_ATTR, "[]"))
        return cls(titles, columns, labels, {str(item): item for item in items})

    def with_column(self, title: str, column: Column) -> "Frame":
        titles = [*self.titles, title if any(self.titles) else ""]
        return self._replace(titles=titles, columns=[*self.columns, column])

    def table(self, columns: Sequence[Sequence[str]]) -> Table:
        """With these cells, which are `coded` columns or the start of them."""

        def row_name(row: int) -> str:
            return f"row {self.labels[row - 2]}" if 1 < row <= len(self.labels) + 1 else ""

        rows = map(list, zip(*columns, strict=True))
        return Table(NAME, NAME, True, batched(chain([self.titles], rows)), row_name)

    def holds_text(self, columns: Sequence[int]) -> bool:
        """Whether these columns have nothing but strings and gaps."""
        values = chain.from_iterable(self.columns[at] for at in columns if at < len(self.columns))
        return all(isinstance(value, str) or not text_of(value) for value in values)


def is_frame(given: object) -> bool:
    return hasattr(given, "columns") and hasattr(given, "to_numpy")


def coded(column: Column) -> Coded:
    if column.dtype.kind == "m":
        column = column / np.timedelta64(1, "s")
    if column.dtype.kind in "biuf":
        distinct, places = np.unique(column, return_inverse=True)
        return Coded(list(map(text_of, distinct.tolist())), places)
    cells, objects = column.astype(object, copy=False), np.arange(len(column))
    # Where equal cells are one object, its address is far quicker to look up than its text.
    sample = cells[:BATCH_ROWS].tolist()
    if len({*map(id, sample)}) <= 2 * len({*map(_cell, sample)}):
        objects, cells = _numbered(np.frombuffer(cells.tobytes(), np.intp), cells)
    if {*map(type, cells.tolist())} != {str}:
        cells = np.fromiter(map(_cell, cells), object, len(cells))
    # Without the 0, pandas would compare them as C strings, which end at a NUL.
    cells = np.concatenate([np.zeros(1, object), cells])
    codes, texts = _numbered(cells, cells)
    return Coded(texts[1:].tolist(), (codes[1:] - 1)[objects])


def _numbered(keys: Column, values: Column) -> tuple[Ints, Column]:
    """A number for each key, counting them as they first come; and one of each number's values."""
    if pandas := sys.modules.get("pandas"):  # as below, several times as fast
        codes = pandas.factorize(keys)[0]
    else:
        numbers = defaultdict[Any, int](count().__next__)
        codes = np.fromiter(map(numbers.__getitem__, keys.tolist()), int, len(keys))
    example = np.zeros(codes.max(initial=-1) + 1, int)
    example[codes] = np.arange(len(keys))
    return codes, values[example]


def _is_a_matrix(frame: Any) -> bool:
    """Whether its rows and columns are labelled with the same items, and not just numbered."""
    labels = getattr(frame, "index", range(0))
    is_named = len(labels) == len(frame.columns) and (not hasattr(labels, "step") or labels[0] != 0)
    return is_named and {*labels} == {*frame.columns}


def _cell(value: Any) -> str:
    if isinstance(value, list | np.ndarray) and len(value) > MAX_OPTIONS + 1:
        return ""  # no list of options, and slow to spell out
    return text_of(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)
