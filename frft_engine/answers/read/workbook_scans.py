"""What calamine cannot tell of a workbook: how far its cells reach, and which are merged in .ods.

Calamine holds a sheet as a rectangle up to its last filled row and column, at 32 bytes a cell. One
stray cell far from the table can thus take gigabytes, and a failed allocation ends the process.
It cannot say how large a sheet is without loading it, and the size that a file declares may be
wrong. So each of its formats has a small scanner here.
"""

import html
import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

SPARE_CELLS = 8_000_000  # the sheets' rectangles may have so many, and one more per byte of theirs
DAMAGE = LookupError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error, zlib.error

Parts = dict[str, bytes]  # the files in a workbook's zip
Place = tuple[int, int]  # a row and a column, from 1


class Extent(NamedTuple):
    sheet: str
    size: int  # in bytes
    places: Iterable[Place]  # of filled cells, or only of the farthest in each row


class Merge(NamedTuple):
    """Merged cells, by the first of them, which holds their value. It counts from 0."""

    row: int
    column: int
    height: int


def stray_cell(parts: Parts) -> tuple[str, str] | None:
    """Its sheet and its address, if the sheets that calamine would load are too large together."""
    spare = SPARE_CELLS
    with suppress(*DAMAGE):  # then calamine says what is wrong
        for sheet, size, filled in _extents(parts):
            places = np.fromiter(filled, (float, 2))
            spare += size - places.max(axis=0, initial=0).prod()
            if spare < 0:
                row, column = places[(places / np.median(places, axis=0)).max(axis=1).argmax()]
                return sheet, f"{_letters(int(column))}{row:.0f}"
    return None


def may_list_merges(parts: Parts) -> bool:
    """Whether to ask calamine for merged cells, which costs it a second pass over each sheet."""
    if "content.xml" in parts:
        return False
    return "xl/workbook.bin" in parts or any(b"mergeCell" in each for each in parts.values())


def _letters(column: int) -> str:
    return _letters((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column else ""


def _column(letters: bytes) -> int:
    return _column(letters[:-1]) * 26 + letters[-1] - ord("A") + 1 if letters else 0


def _extents(parts: Parts) -> Iterator[Extent]:
    """Calamine loads all sheets of .ods, and of the others only those that we ask for."""
    if "content.xml" in parts:
        for sheet, table in _ods_tables(parts["content.xml"]):
            yield Extent(sheet, len(table), _ods(table))
        return
    is_binary = "xl/workbook.bin" in parts
    main = "workbook.bin" if is_binary else "workbook.xml"
    links = ElementTree.fromstring(parts[f"xl/_rels/{main}.rels"])
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    by_path = {part.casefold().replace("\\", "/"): content for part, content in parts.items()}
    for sheet, link in (_xlsb_shown if is_binary else _xlsx_shown)(parts[f"xl/{main}"]):
        target = targets[link].casefold().removeprefix("/").removeprefix("xl/")
        content = by_path[f"xl/{target}"]
        yield Extent(sheet, len(content), _xlsb(content) if is_binary else _xlsx(content))


_XLSX_TAG = re.compile(rb"""<(?:\w+:)?(row|c|v|is)\b(?:[^>]*?\sr=["']([A-Z]*)(\d+))?[^>]*?(/?)>""")


def _xlsx_shown(workbook: bytes) -> Iterator[tuple[str, str]]:
    """The name of each visible sheet, and the id of the link to its part of the zip."""
    for sheet in ElementTree.fromstring(workbook).iterfind("{*}sheets/{*}sheet"):
        values = {key.rpartition("}")[2]: value for key, value in sheet.items()}
        if values.get("state", "visible") == "visible":
            yield values["name"], values["id"]


def _xlsx_bound(xml: bytes) -> int:
    """The cells of the rectangle if none were empty, which is far quicker to find."""
    letters = set(re.findall(rb" r=.([A-Z]+)", xml))
    width = max(map(_column, letters) if letters else (r.count(b"<") for r in xml.split(b"row>")))
    last = xml.rfind(b" r=", 0, xml.rfind(b"sheetData>"))
    digits = re.findall(rb"\d+", xml[last : last + 20])[0] if last >= 0 else 0
    return width * max(int(digits), 0 if letters else xml.count(b"row>"))


def _xlsx(xml: bytes) -> Iterator[Place]:
    """A row or a cell without an address follows the one before it."""
    if _xlsx_bound(xml) <= len(xml):
        return
    row = column = 0
    for tag, letters, digits, is_empty in map(re.Match.groups, _XLSX_TAG.finditer(xml)):
        if tag == b"row":
            row, column = int(digits or row + 1), 0
        elif tag == b"c":
            row, column = int(digits or row), _column(letters) or column + 1
        elif not is_empty:
            yield row, column


def _xlsb_records(data: bytes) -> Iterator[tuple[int, int]]:
    """Each one's type, and where its content starts. Type and length have 7 bits to a byte."""
    at = 0
    while at < len(data):
        kind, at = data[at], at + 1
        if kind > 127:
            kind, at = kind - 128 + (data[at] << 7), at + 1
        length = shift = 0
        while data[at] > 127:
            length, shift, at = length + (data[at] - 128 << shift), shift + 7, at + 1
        yield kind, at + 1
        at += 1 + length + (data[at] << shift)


XLSB_ROW, XLSB_FILLED, XLSB_SHEET = 0, range(2, 12), 156  # types of records, from [MS-XLSB]


def _xlsb_shown(workbook: bytes) -> Iterator[tuple[str, str]]:
    for kind, at in _xlsb_records(workbook):
        if kind == XLSB_SHEET:
            is_hidden, _, letters = struct.unpack_from("<3I", workbook, at)
            link, letters = struct.unpack_from(f"<{2 * letters}sI", workbook, at + 12)
            name = workbook[at + 16 + len(link) :][: 2 * letters]
            if not is_hidden:
                yield name.decode("utf-16-le"), link.decode("utf-16-le")


def _xlsb(sheet: bytes) -> Iterator[Place]:
    row = 0
    for kind, at in _xlsb_records(sheet):
        if kind == XLSB_ROW:
            row = struct.unpack_from("<I", sheet, at)[0] + 1
        elif kind in XLSB_FILLED:
            yield row, struct.unpack_from("<I", sheet, at)[0] + 1


_ODS_ROWS, _ODS_COLUMNS = (re.compile(rb'%b-repeated="(\d+)' % n) for n in (b"rows", b"columns"))
_ODS_SPAN = re.compile(rb'rows-spanned="(\d+)')
_ODS_CELL = re.compile(rb"<table:(?:covered-)?table-cell[^>]*")


def _ods_tables(xml: bytes) -> Iterator[tuple[str, bytes]]:
    for table in re.split(rb"<table:table\s", xml)[1:]:
        name = re.findall(rb'table:name="([^"]*)', table[: table.find(b">")])
        yield html.unescape(b"".join(name).decode(errors="replace")), table


def _ods_rows(table: bytes) -> Iterator[tuple[int, bytes]]:
    """Equal rows and equal cells are written once, with their number."""
    row = 0
    for text in re.split(rb"<table:table-row(?=[\s/>])", table)[1:]:
        row += _number(_ODS_ROWS, text)
        yield row, text


def _number(attribute: re.Pattern[bytes], text: bytes) -> int:
    return int(found[1]) if (found := attribute.search(text)) else 1


def _ods(table: bytes) -> Iterator[Place]:
    for row, text in _ods_rows(table):
        if (last := text.rfind(b"office:value-type")) >= 0:
            text = text[: text.index(b">", last)]
            written = text.count(b"<table:table-cell") + text.count(b"<table:covered-table-cell")
            yield row, written + sum(int(count) - 1 for count in _ODS_COLUMNS.findall(text))


def ods_merges(parts: Parts) -> dict[str, list[Merge]]:
    """By sheet, of those that have any. Empty for the other formats."""
    tables = _ods_tables(parts.get("content.xml", b""))
    return {sheet: list(_ods_merges(table)) for sheet, table in tables if _ODS_SPAN.search(table)}


def _ods_merges(table: bytes) -> Iterator[Merge]:
    for row, text in _ods_rows(table):
        if not _ODS_SPAN.search(text):
            continue
        column = 0
        for cell in _ODS_CELL.findall(text):
            if (height := _number(_ODS_SPAN, cell)) > 1:
                yield Merge(row - 1, column, height)
            column += _number(_ODS_COLUMNS, cell)
