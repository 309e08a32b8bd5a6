"""Rows from the sheets of a workbook."""

import io
from collections.abc import Iterator, Sequence

from frft_engine.answers.read import cells
from frft_engine.common.errors import InputError

SUFFIXES = ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"
OLD_SIGNATURE = bytes.fromhex("d0cf11e0")  # of .xls, and of any workbook with a password
PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}  # of the others, which are zips


def sheets(data: bytes, name: str) -> dict[str, Iterator[list[str]]]:
    """By their names, those that are neither hidden nor empty."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    found = {}
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for each in book.sheets_metadata:
            if each.visible != SheetVisibleEnum.Visible:
                continue
            if (sheet := book.get_sheet_by_name(each.name)).start:
                margin = [""] * sheet.start[1]  # so that a column's position is that in the sheet
                found[each.name] = _rows(sheet.iter_rows(), margin)
                cells.check_rows(sheet.height, name)
    except CalamineError as error:
        raise InputError(f"{name} cannot be read as a workbook ({error}); save it as CSV") from None
    if not found:
        raise InputError(f"{name} is empty")
    return found


def _rows(values: Iterator[Sequence[object]], margin: list[str]) -> Iterator[list[str]]:
    return ([*margin, *map(_cell, row)] for row in values)


def _cell(value: object) -> str:
    """A workbook keeps whole numbers as floats."""
    return f"{value:.0f}" if isinstance(value, float) and value.is_integer() else str(value)
