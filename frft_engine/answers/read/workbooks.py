"""Rows from the sheets of a workbook. xlrd reads .xls, and python-calamine the others."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from frft_engine.answers.read import cells
from frft_engine.answers.read.workbook_scans import (
    DAMAGE,
    Merge,
    Parts,
    may_list_merges,
    ods_merges,
    stray_cell,
)
from frft_engine.common.errors import InputError

SUFFIXES = ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"
OLD_SIGNATURE = bytes.fromhex("d0cf11e0")  # of .xls, and of any workbook with a password
MAIN_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}  # of the others, which are zips
PICTURES = "xl/media/", "Pictures/", "Thumbnails/"  # folders in those, where damage does no harm

Sheets = dict[str, Iterator[list[str]]]  # the rows of each, by its name


def sheets(data: bytes, name: str) -> Sheets:
    """Those that are neither hidden nor empty."""
    found = _by_xlrd(data, name) if data.startswith(OLD_SIGNATURE) else _by_calamine(data, name)
    if not found:
        raise cells.NotATable(f"{name} is empty")
    return found


def _by_xlrd(data: bytes, name: str) -> Sheets:
    import xlrd

    try:
        book = xlrd.open_workbook(  # merges count as formatting
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError, *DAMAGE) as error:
        raise _unreadable(name, error) from None
    found = {}
    for sheet in book:
        rows = range(sheet.nrows)
        if not sheet.visibility and any(cell != "" for at in rows for cell in sheet.row_values(at)):
            values = map(sheet.row_values, rows)
            merges = [Merge(top, left, end - top) for top, end, left, _ in sheet.merged_cells]
            found[sheet.name] = _filled_down(_rows(values, margin=0), merges)
    return found


def _by_calamine(data: bytes, name: str) -> Sheets:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    parts = _unpacked(data, name)
    if stray := stray_cell(parts):
        raise InputError(
            f"{name} cannot be read as a workbook: in sheet {stray[0]}, cell {stray[1]} lies too "
            "far from the others. Delete that cell, or copy the table to a new workbook"
        )
    merges, ask_for_merges = ods_merges(parts), may_list_merges(parts)
    del parts  # not to hold a large sheet twice
    found = {}
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for each in book.sheets_metadata:
            if each.visible != SheetVisibleEnum.Visible:
                continue
            sheet = book.get_sheet_by_name(each.name, load_merged_cells=ask_for_merges)
            if ask_for_merges:
                merges[each.name] = _merges(sheet.merged_cell_ranges)
            if sheet.start:
                cells.check_rows(sheet.height, name)
                rows = _rows(sheet.iter_rows(), margin=sheet.start[1])
                found[each.name] = _filled_down(rows, merges.get(each.name, []))
    except (CalamineError, OSError) as error:
        raise _unreadable(name, error) from None
    return found


def _unpacked(data: bytes, name: str) -> Parts:
    """This also verifies the checksums, which calamine misses where it stops before the end."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    wanted = [each for each in archive.infolist() if not each.filename.startswith(PICTURES)]
    cells.check_bytes(sum(each.file_size for each in wanted), name)  # with hidden files too
    try:
        return {each.filename: archive.read(each) for each in wanted}
    except (zipfile.BadZipFile, OSError, *DAMAGE) as error:
        raise _unreadable(name, f"it is damaged: {error}") from None


def _unreadable(name: str, cause: Exception | str) -> InputError:
    return InputError(f"{name} cannot be read as a workbook ({cause}); save it as CSV")


def _merges(ranges: Iterable[tuple[tuple[int, int], tuple[int, int]]]) -> list[Merge]:
    return [Merge(top, left, bottom - top + 1) for (top, left), (bottom, _) in ranges]


def _rows(values: Iterable[Sequence[object]], margin: int) -> Iterator[list[str]]:
    """After `margin` empty columns, so that a column's position is that in the sheet."""
    return ([""] * margin + list(map(cells.text_of, row)) for row in values)


def _filled_down(rows: Iterator[list[str]], merges: list[Merge]) -> Iterator[list[str]]:
    """A cell that is merged down a column holds for each row beside it, as the sheet shows it.

    Rows with nothing else stay empty, so that a tall title or footnote is not repeated.
    """
    starting = defaultdict(list)
    for merge in merges:
        starting[merge.row].append(merge)
    above: dict[int, tuple[str, int]] = {}  # by column: a text, and the row at which it ends
    for at, row in enumerate(rows):
        for column, (text, end) in above.items():
            if at < end and any(row):
                row += [""] * (column + 1 - len(row))
                row[column] = row[column] or text
        for _, column, height in starting.get(at, ()):
            if height > 1 and column < len(row):
                above[column] = row[column], at + height
        yield row
