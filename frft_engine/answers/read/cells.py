"""`Table`: rows of text cells, which every file and frame is turned into first."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from frft_engine.common.arrays import Ints, Mask
from frft_engine.common.errors import InputError

MAX_BYTES = 500_000_000
MAX_ROWS = 5_000_000
MAX_FILES = 100_000
BATCH_ROWS = 500  # enough to work a column at a time, and few enough to stay in the CPU's cache
ROWS_ABOVE_HEADER = 50
FEWEST_COUNTED = 4  # rows that count up, before their column is taken for a counter
LONGEST_TITLE = 1000
_PUNCTUATION = re.compile(r"[\W_]+")

Row = tuple[int, list[str]]  # its number as a spreadsheet shows it, and its cells
Batch = list[list[str]]


class NotATable(InputError):
    """A file that holds something else. In a folder it is passed over, unlike a damaged one."""


class Stored(str):
    """The text of what was stored as a number, so that its point is surely a decimal one."""

    __slots__ = ()


class Coded(Sequence[str]):
    """A column of cells, as its different `texts` and each cell's place among them."""

    def __init__(self, texts: list[str], codes: Ints) -> None:
        self.texts, self.codes = texts, codes

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, at: Any) -> Any:
        codes = self.codes[at]
        return Coded(self.texts, codes) if isinstance(at, slice) else self.texts[codes]

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), BATCH_ROWS):
            yield from map(self.texts.__getitem__, self.codes[start : start + BATCH_ROWS].tolist())

    def where(self, test: Callable[[str], object]) -> Mask:
        """Which cells pass the test."""
        return np.array([bool(test(text)) for text in self.texts], bool)[self.codes]


class Table(NamedTuple):
    name: str  # for messages
    label: str  # among those read with it: a file's name without its suffix, or a sheet's
    was_named: bool  # by the user, and not just found in a folder, a zip or a workbook
    batches: Iterator[Batch]  # read as they are taken; empty rows are among them
    row_name: Callable[[int], str] = "row {}".format  # from a row's number; "" if it has none

    def place(self, row: int) -> str:
        """Where a row is, as a message says it."""
        return f"{self.name}, {name}" if (name := self.row_name(row)) else self.name

    def rows(self) -> Iterator[Row]:
        return filled_rows(chain.from_iterable(self.batches))


def check_rows(count: int, name: str) -> None:
    if count > MAX_ROWS + ROWS_ABOVE_HEADER:
        raise InputError(f"{name} is past the limit of {MAX_ROWS:,} rows")


def check_bytes(count: int, name: str) -> None:
    if count > MAX_BYTES:
        raise InputError(
            f"{name} is past the limit of {MAX_BYTES // 10**6} MB; drop unused columns"
        )


def batched(rows: Iterable[list[str]]) -> Iterator[Batch]:
    rows = iter(rows)
    while batch := list(islice(rows, BATCH_ROWS)):
        yield batch


def filled(cells: list[str]) -> list[str]:
    """Those that are not blank, without the spaces around them."""
    return [cell.strip() for cell in cells if cell.strip()]


def filled_rows(rows: Iterable[list[str]]) -> Iterator[Row]:
    return ((row, cells) for row, cells in enumerate(rows, 1) if any(map(str.strip, cells)))


def in_one_order(header: list[str], rows: Iterable[Row]) -> Iterator[Row]:
    """Without the headers of files that were joined on, whose columns may be in another order."""
    titles = list(map(plain, header))
    words = {*titles} - {""}
    order: list[int] | None = None

    def is_header(cells: list[str]) -> bool:
        if len(words) < 2:  # a single title could as well be an item
            return False
        ends_in_a_title = plain(cells[-1]) in {*words, ""}  # which spares most rows the whole test
        return ends_in_a_title and {*map(plain, cells)} - {""} == words

    for row, cells in rows:
        if is_header(cells):
            own = list(map(plain, cells))
            order = None if own == titles else [own.index(t) if t else len(own) for t in titles]
        elif order is None:
            yield row, cells
        else:
            yield row, [cells[at] if at < len(cells) else "" for at in order]


def counts_up(numbers: Sequence[float | None]) -> bool:
    """Whether they are 0, 1, 2, ... or 1, 2, 3, ..."""
    return any(list(numbers) == list(range(k, k + len(numbers))) for k in (0, 1))


def suffix(name: str | PurePath) -> str:
    return PurePath(str(name).lower().removesuffix(".gz")).suffix


def plain(title: str) -> str:
    """A column's title without case, spaces or punctuation."""
    return _PUNCTUATION.sub("", title[:LONGEST_TITLE].casefold())


def text_of(value: object) -> str:
    """A value from JSON, a workbook or a frame, as a text file would have it."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, float) and value == value:  # workbooks keep whole numbers as floats too
        return f"{value:.0f}" if value.is_integer() else Stored(value)
    return "" if (text := str(value)) in ("None", "nan", "<NA>", "NaT") else text


def number(cell: str) -> float | None:
    """One cell's number, with a decimal point or a decimal comma; None if it has none."""
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
