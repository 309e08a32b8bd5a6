"""A data frame as a `Table`, to be read as a file's is. pandas itself is never imported.

A frame knows two things that a file does not: whether "10" is a number, and, if it comes from
`Answers.to_frame`, the items and their order.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from frft_engine.answers.kinds.menus import MAX_OPTIONS
from frft_engine.answers.read.cells import Coded, Table, batched, counts_up, number, plain, text_of
from frft_engine.answers.read.titles import is_title
from frft_engine.answers.table import ITEMS_ATTR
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
    with suppress(TypeError):  # a list has no hash
        found = _numbered(column.astype(object, copy=False))
        if all(type(text) is str for text in found.texts) and (found.codes >= 0).all():
            return found
    cells = (value if type(value) is str else _cell(value) for value in column.tolist())
    return _numbered(np.fromiter(cells, object, len(column)))


def _numbered(cells: Column) -> Coded:
    if pandas := sys.modules.get("pandas"):  # as below, up to three times as fast
        # Without the None it would compare them as C strings, which end at a NUL.
        codes, texts = pandas.factorize(np.concatenate([[None], cells]))
        return Coded(texts.tolist(), codes[1:])
    numbers = defaultdict[str, int](count().__next__)
    codes = np.fromiter(map(numbers.__getitem__, cells), np.int32, len(cells))
    return Coded(list(numbers), codes)


def _is_a_matrix(frame: Any) -> bool:
    """Whether its rows and columns are labelled with the same items, and not just numbered."""
    labels = getattr(frame, "index", range(0))
    is_named = len(labels) == len(frame.columns) and (not hasattr(labels, "step") or labels[0] != 0)
    return is_named and {*labels} == {*frame.columns}


def _cell(value: Any) -> str:
    if isinstance(value, list | np.ndarray) and len(value) > MAX_OPTIONS + 1:
        return ""  # no list of options, and slow to spell out
    return text_of(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)
