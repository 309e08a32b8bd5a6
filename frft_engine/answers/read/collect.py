"""Gathers the cells of all sections into columns of codes, one code for each different text.

NumPy can then work on whole columns, and Python looks at each different text only once.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum
from functools import partial
from itertools import islice, zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from frft_engine.answers.kinds.base import Kind
from frft_engine.answers.read import details
from frft_engine.answers.read.cells import Batch, Coded, Stored, Table
from frft_engine.answers.read.headers import Section
from frft_engine.answers.read.layout import Layout
from frft_engine.answers.table import FIT
from frft_engine.common.arrays import Floats, Ints, Mask, grouped
from frft_engine.common.errors import InputError

BLANK = 0  # the code of an empty cell
_DECIMAL_POINT = re.compile(r"\.(?!\d{3}\b)")  # the point of 1.250 may stand between thousands

MOST_LABELS = 2000  # different ones in a column that answers may be ranked by

Column = Sequence[str]


class Flaw(IntEnum):
    """What is wrong with the shape of a row."""

    NONE = 0
    EMPTY = 1
    TOO_MANY_CELLS = 2
    OTHER_SEPARATOR = 3
    OTHER_OPTIONS = 4
    MORE_PICKS = 5


class Cells(NamedTuple):
    """The cells that were collected, before any is judged. A code is a place in `texts`."""

    kind: Kind
    texts: list[str]
    tables: list[Table]
    layouts: list[Layout]
    head: Ints  # these four have a column for each item, blank where the table has none
    picks: Ints
    others: Ints
    shown: Ints
    is_shown: Mask
    participant: Ints
    excluded: Ints
    tie: Ints
    count_text: Ints
    time_text: Ints  # blank where `time` has the number already
    role: Ints
    time: Floats
    flaw: Ints
    table: Ints
    layout: Ints
    row: Ints
    labels: dict[str, Ints]  # by title, the `Layout.labels` that have few different cells

    @property
    def is_our_own(self) -> bool:
        return all(layout.is_our_own for layout in self.layouts)

    def rows_by_layout(self) -> Mapping[int, Ints | slice]:
        return grouped(self.layout) if len(self.layouts) > 1 else {0: slice(None)}

    def place(self, at: int) -> str:
        return self.tables[int(self.table[at])].place(int(self.row[at]))


class _Memo(dict[str, int]):
    """A function of cells that remembers its results, much faster than `functools.cache`."""

    def __init__(self, function: Callable[[str], int]) -> None:
        self._function = function

    @classmethod
    def numbering(cls) -> "_Memo":
        """Numbers the cells as they come, after the blank one."""
        memo = cls(lambda _: len(memo))
        memo[""] = BLANK
        return memo

    def __missing__(self, cell: str) -> int:
        self[cell] = value = self._function(cell)
        return value

    def of(self, cells: Column) -> Ints:
        if isinstance(cells, Coded):
            return self.of(cells.texts)[cells.codes]
        return np.fromiter(map(self.__getitem__, cells), np.int32, len(cells))


class Collector:
    """Takes sections one at a time, and keeps only the codes of the cells that matter."""

    def __init__(self, tidy: Callable[[str], str]) -> None:
        """`tidy` gives the text that a cell stands for."""
        self.count = 0
        self.tables: list[Table] = []
        self._layouts: dict[Layout, int] = {}
        self._codes = {"": BLANK}
        self._texts = _Memo(lambda cell: self._code(tidy(cell)))
        self._roles: dict[tuple[object, str], _Memo] = {}
        self._blocks: list[dict[str, NDArray[Any]]] = []  # of each section, the columns of Cells
        # By title: the codes of its own cells, and for each block those of its column.
        self._labels: dict[str, tuple[_Memo, dict[int, Ints]] | None] = {}

    def add(self, table: Table, section: Section) -> None:
        layout, start, rows = section
        width, flaws = len(layout.titles), np.zeros(len(rows), np.int8)
        columns: list[Column] = list(islice(zip_longest(*rows, fillvalue=""), width))
        columns += [[""] * len(rows)] * (width - len(columns))
        _find_flaws(flaws, rows, columns[layout.parts.columns[0]], width)
        self.add_columns(table, layout, start, columns, flaws)

    def add_columns(
        self, table: Table, layout: Layout, start: int, columns: list[Column], flaws: Ints
    ) -> None:
        """As `add`, for rows that come column by column."""
        self._enter(table, layout, start)
        self.count += (count := len(flaws))
        self._add_labels(layout, columns)
        items = _item_columns(layout, columns, flaws)
        found = {detail: columns[at] for detail, at in layout.details.items()}
        times = _plain_numbers(found.get("seconds", ()))
        blank = np.broadcast_to(np.int32(BLANK), count)

        def codes(cells: Column | None) -> Ints:
            return self._texts.of(cells) if cells else blank

        block = {
            "items": np.array(list(map(codes, items))),
            "participant": codes(found.get("participant")),
            "excluded": codes(found.get("excluded")),
            "tie": codes(found.get("tie")),
            "count_text": codes(found.get("count")),
            "time_text": codes(found.get("seconds") if times is None else None),
            "time": np.full(count, np.nan) if times is None else times,
            "role": self._role_codes(layout, columns),
            "flaw": flaws,
            "table": np.broadcast_to(np.int32(len(self.tables) - 1), count),
            "layout": np.broadcast_to(np.int32(self._layouts[layout]), count),
            "row": np.arange(start, start + count, dtype=np.int32),
        }
        self._blocks.append(block)

    def finish(self) -> Cells:
        kind, blocks = next(iter(self._layouts)).kind, self._blocks
        labels = self._finished_labels()
        columns = {name: np.concatenate([b.pop(name) for b in blocks], -1) for name in [*blocks[0]]}
        # Items are stored column by column, which makes tests along a row several times as fast.
        ends = np.cumsum([kind.has_head, kind.picks, kind.options - kind.picks])
        head, picks, others, shown = np.split(columns.pop("items").T, ends, axis=1)
        items = head, picks, others, shown, (shown != BLANK).any(axis=1)
        layouts = list(self._layouts)
        return Cells(
            kind, list(self._codes), self.tables, layouts, *items, **columns, labels=labels
        )

    def _add_labels(self, layout: Layout, columns: list[Column]) -> None:
        for at in layout.labels:
            title = layout.title(at)
            if title not in self._labels:
                self._labels[title] = _Memo.numbering(), {}
            if known := self._labels[title]:
                memo, blocks = known
                blocks[len(self._blocks)] = memo.of(columns[at])
                if len(memo) > MOST_LABELS:
                    self._labels[title] = None

    def _finished_labels(self) -> dict[str, Ints]:
        found = {}
        for title, known in self._labels.items():
            if known:
                memo, blocks = known
                sizes = enumerate(len(block["flaw"]) for block in self._blocks)
                own = np.concatenate([blocks.get(at, np.zeros(size, int)) for at, size in sizes])
                found[title] = self._texts.of(list(memo))[own]
        return found

    def _enter(self, table: Table, layout: Layout, row: int) -> None:
        if not self.tables or self.tables[-1] is not table:
            self.tables.append(table)
        self._layouts.setdefault(layout, len(self._layouts))
        kind, first = layout.kind.description, next(iter(self._layouts)).kind.description
        if kind != first:
            raise InputError(
                f"{table.place(row)}: these answers are to {kind} questions, and those at the "
                f"start of {self.tables[0].name} to {first} ones; read them apart"
            )

    def _code(self, text: str) -> int:
        return self._codes.setdefault(text, len(self._codes))

    def _role_codes(self, layout: Layout, columns: list[Column]) -> Ints:
        """Each row's role. A column of phases overrules the column of roles."""
        roles = np.full(len(columns[0]), self._code(FIT), np.int32)
        own = [(details.role_of, layout.details["role"])] if "role" in layout.details else []
        for read, at in [*own, *((details.role_by_phase, at) for at in layout.phases)]:
            if (key := (read, layout.titles[at])) not in self._roles:
                self._roles[key] = _Memo(partial(self._code_of_role, *key))
            found = self._roles[key].of(columns[at])
            roles = np.where(found == BLANK, roles, found)
        return roles

    def _code_of_role(self, read: Callable[[str, str], str], title: str, cell: str) -> int:
        return self._code(read(cell, title))


def _item_columns(layout: Layout, columns: list[Column], flaws: Ints) -> list[Column | None]:
    """The head, the picks, the others and the shown. A column of lists gives several."""
    spread: dict[int, Iterator[Column]] = {}
    for at, shape in layout.shapes.items():
        listed, length = [*map(shape.entries, columns[at])], shape.length
        for row, entries in enumerate(listed):
            if at not in layout.parts.shown:
                if len(entries) > length and not flaws[row]:
                    flaws[row] = Flaw.MORE_PICKS
            elif len(entries) != length:
                listed[row] = []
                if len(entries) > 1:  # a screen with one button has no question at all
                    flaws[row] = Flaw.OTHER_OPTIONS
        spread[at] = (each[1:] for each in zip_longest([""] * length, *listed, fillvalue=""))
    kind, found = layout.kind, list[Column | None]()
    sizes = kind.has_head, kind.picks, kind.options - kind.picks, kind.options
    for part, size in zip(layout.parts.items, sizes, strict=True):
        own = [next(spread[at]) if at in spread else columns[at] for at in part]
        found += own if len(own) == size else [None] * size
    return found


def _plain_numbers(cells: Column) -> Floats | None:
    """Times are mostly too many to code. None if only their whole column can say what they mean."""
    text = " ".join(cells)
    is_open = "." in text and not _DECIMAL_POINT.search(text) and Stored not in map(type, cells)
    if not cells or is_open:
        return None
    try:
        return np.array(cells if all(cells) else [cell or "nan" for cell in cells], float)
    except ValueError:
        return None


def _find_flaws(flaws: Ints, rows: Batch, items: Column, width: int) -> None:
    if {*map(len, rows)} == {width} and all(items):
        return
    for at, cells in enumerate(rows):
        if not any(map(str.strip, cells)):
            flaws[at] = Flaw.EMPTY
        elif len(cells) > width and any(map(str.strip, cells[width:])):
            flaws[at] = Flaw.TOO_MANY_CELLS
        elif len(cells) == 1 and max(map(cells[0].count, ",;\t|")) >= 2:
            flaws[at] = Flaw.OTHER_SEPARATOR
