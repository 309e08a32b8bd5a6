"""Numbers as people write them: with a decimal comma, or with marks between the thousands.

Most cells have one reading. An *open* cell, such as "1,250" or "1.250", has two, and is decided by
the first of these that tells:

1. other cells of the column, such as "1,5" or "1,250,000";
2. other columns of the table;
3. the size of the column's other numbers: "1,250" beside 830 is 1250;
4. custom: a point is a decimal point.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from frft_engine.answers.read.cells import Stored, batched, number
from frft_engine.common.arrays import Floats, Mask
from frft_engine.common.errors import InputError


class Mark(NamedTuple):
    """A point or a comma, and a bit for each use that a cell can make of it."""

    text: str
    decimal: int
    thousands: int
    open: int


POINT, COMMA = Mark(".", 1, 2, 4), Mark(",", 8, 16, 32)
MARKS = {mark.text: mark for mark in (POINT, COMMA)}
TRUTHS = {"true": 1.0, "false": 0.0}
_OPEN = re.compile(r"\s*[-+−]?[1-9]\d{0,2}[.,]\d{3}\s*")
# Groups of two are India's, as in 1,25,000.
_GROUPED = re.compile(
    r"([-+−]?[1-9]\d{0,2}([.,'\u2019\s])(?:\d{2,3}\2)*\d{3})(?:(?!\2)([.,])(\d*))?"
)


Uses = NDArray[np.uint8]  # per cell, the bits of `Mark`
Place = Callable[[int, int], str]  # names a cell in a message, from its row and its column


def column_of_numbers(cells: Sequence[str], place: str, either_will_do: bool = False) -> Floats:
    """A column's numbers, with NaN for a cell that holds none.

    Raises InputError if the column leaves a mark open. With `either_will_do`, for a caller that
    finds the unit by size, such a mark is read as decimal if all numbers are then of one size.
    """
    values, uses = _parse(cells)
    return _settled(values[:, None], uses[:, None], lambda *_: place, either_will_do)[:, 0]


def table_of_numbers(rows: Iterable[list[str]], place: Place, may_lack: bool = False) -> Floats:
    """From rows of one length, of finite numbers or TRUE and FALSE. Their text is not kept.

    With `may_lack`, a cell may be blank, which gives NaN, or hold a number that is not finite.
    """
    parts, done = [], 0
    for batch in batched(rows):
        cells, width = list(chain.from_iterable(batch)), len(batch[0])
        values, uses = _parse(cells)
        for at in np.flatnonzero(~np.isfinite(values)).tolist():
            if (cell := cells[at].strip()).casefold() in TRUTHS:
                values[at] = TRUTHS[cell.casefold()]
            elif not may_lack or (cell and not is_number(cell)):
                raise InputError(f"{place(done + at // width, at % width)}: {_no_number(cell)}")
        parts.append((values.reshape(len(batch), width), uses.reshape(len(batch), width)))
        done += len(batch)
    if not parts:
        return np.zeros((0, 0))
    values, uses = (np.concatenate(each) for each in zip(*parts, strict=True))
    return _settled(values, uses, place)


def _no_number(cell: str) -> str:
    wanted = "a finite number" if is_number(cell) else "a number"
    cause = f"{cell!r:.60} is not {wanted}" if cell else "the value is missing"
    return f"{cause}; mend it, or drop the column"


def trimmed(cells: list[str]) -> list[str]:
    """A row without the blank cells at its end."""
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]


def is_number(cell: str) -> bool:
    return number(cell) is not None or bool(_GROUPED.fullmatch(cell.strip()))


def _parse(cells: Sequence[str]) -> tuple[Floats, Uses]:
    """Each cell by itself. An open one's mark is taken as decimal, and no number gives NaN."""
    try:
        values = np.array(cells, float)
    except ValueError:
        values = np.array(list(map(number, cells)), float)
    point, comma = POINT.decimal, COMMA.decimal
    uses = np.array([point if "." in c else comma if "," in c else 0 for c in cells], np.uint8)
    places = np.flatnonzero((uses > 0) & (values.clip(-1000, 1000).round(3) == values)).tolist()
    places = [at for at in places if _OPEN.fullmatch(cells[at]) and type(cells[at]) is not Stored]
    uses[places] = np.where(uses[places] == point, POINT.open, COMMA.open)
    if places := np.flatnonzero(np.isnan(values)).tolist():
        values[places], uses[places] = zip(*[_grouped(cells[at]) for at in places], strict=True)
    return values, uses


def _grouped(cell: str) -> tuple[float, int]:
    """The value and the uses of a cell such as "1.250,5" or "1 250"."""
    if not (match := _GROUPED.fullmatch(cell.strip())):
        return math.nan, 0
    whole, between, decimal, fraction = match.groups("")
    uses = MARKS[between].thousands if between in MARKS else 0
    uses |= MARKS[decimal].decimal if decimal else 0
    return float(f"{whole.replace(between, '').replace('−', '-')}.{fraction}"), uses


def _settled(values: Floats, uses: Uses, place: Place, either_will_do: bool = False) -> Floats:
    """Decide the open cells of a parsed table, in place."""
    in_columns = np.bitwise_or.reduce(uses, axis=0).tolist()
    for column, own in enumerate(in_columns):
        if _is_mixed(own) and not either_will_do:
            so_far = np.bitwise_or.accumulate(uses[:, column]).tolist()
            row = next(at for at, each in enumerate(so_far) if _is_mixed(each))
            raise InputError(
                f"{place(row, column)}: the numbers have both decimal points and commas; "
                "write them all with one of the two"
            )
    in_table = int(np.bitwise_or.reduce(uses, axis=None))
    for mark in POINT, COMMA:
        is_open = uses & mark.open > 0
        columns = np.flatnonzero(is_open.any(axis=0)).tolist()
        by_size = {at: _thousands_by_size(mark, values[:, at], is_open[:, at]) for at in columns}
        for column in columns:
            cells, own = is_open[:, column], in_columns[column]
            thousands = _thousands(mark, own, in_table, by_size[column], any(by_size.values()))
            if thousands is None and not (
                either_will_do and _of_one_size(values[:, column], cells)
            ):
                row = int(cells.argmax())
                raise InputError(f"{place(row, column)}: {_open(mark, values[row, column], own)}")
            if thousands:
                values[cells, column] = np.rint(1000 * values[cells, column])
    return values


def _other(mark: Mark) -> Mark:
    return COMMA if mark is POINT else POINT


def _shows_decimal(mark: Mark, uses: int) -> bool:
    return bool(uses & (mark.decimal | _other(mark).thousands))


def _is_mixed(uses: int) -> bool:
    return _shows_decimal(POINT, uses) and _shows_decimal(COMMA, uses)


def _thousands(
    mark: Mark, own: int, in_table: int, by_size: bool | None, in_any_by_size: bool
) -> bool | None:
    """Does a column's open mark stand between thousands? None if nothing tells."""
    if _shows_decimal(mark, own) or own & mark.thousands:
        return not _shows_decimal(mark, own)
    if own & _other(mark).decimal:  # "1,200" beside 3.5 may be a slip for 1.2
        return by_size or None
    is_decimal, other_is_decimal = (_shows_decimal(each, in_table) for each in (mark, _other(mark)))
    if is_decimal != other_is_decimal:
        return not is_decimal
    return True if in_any_by_size and not is_decimal else by_size


def _thousands_by_size(mark: Mark, values: Floats, is_open: Mask) -> bool | None:
    """Judged by the column's other numbers, and by whether an open cell ends in 0.

    A program that writes 830 and not 830.000 would write the decimal 1.250 as 1.25.
    """
    largest, is_near = _largest_other(values, is_open), not _of_one_size(values, is_open)
    ends_in_zero = bool((np.rint(1000 * values[is_open]) % 10 == 0).any())
    in_hundreds = 100 <= largest < 1000
    if mark is COMMA:
        return (in_hundreds and is_near) or (largest >= 100 and ends_in_zero) or None
    if in_hundreds and is_near:
        return ends_in_zero or None
    return None if ends_in_zero and (is_near or largest >= 100) else False


def _largest_other(values: Floats, is_open: Mask) -> float:
    return float(np.abs(values[~is_open & np.isfinite(values)]).max(initial=0))


def _of_one_size(values: Floats, is_open: Mask) -> bool:
    """Are the other numbers nearer, as a ratio, to the open ones as decimals than as thousands?"""
    return bool(_largest_other(values, is_open) <= math.sqrt(1000) * np.abs(values[is_open]).min())


def _open(mark: Mark, value: float, own: int) -> str:
    cell = f"{value:.3f}".replace(".", mark.text)
    cause, as_decimal = "", f"give one of them a fourth decimal, as in {cell}0"
    if own & _other(mark).decimal:
        cause, as_decimal = ", as the column has both decimal points and commas", "use one mark"
    return (
        f"{cell!r} is not a number with one reading: it could be {1000 * value:.0f} or "
        f"{value:g}{cause}. If such cells are thousands, write them without the mark; if they are "
        f"decimals, {as_decimal}"
    )
