"""Text and rows from a file, however a spreadsheet or an editor saved it."""

import csv
import gzip
import re
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from frft_engine.errors import InputError

MAX_BYTES = 500_000_000
MAX_ROWS = 5_000_000
SEPARATORS = "\t;,| "  # of two that split as many rows, the earlier is the likelier
ROWS_TO_JUDGE = 200
WORKBOOKS = ".xlsx", ".xls", ".ods", ".numbers"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")

Row = tuple[int, list[str]]  # its number as a spreadsheet shows it, and its cells


def suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size <= MAX_BYTES:
        try:
            with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{path}: cannot be decompressed ({error})") from None
        if len(data) <= MAX_BYTES:
            return data
    raise InputError(f"{path} is past the limit of {MAX_BYTES // 10**6} MB; drop unused columns")


def read_text(path: Path) -> str:
    from bs4.dammit import UnicodeDammit

    if suffix(path) in WORKBOOKS:
        raise InputError(f"{path} is a workbook; save the sheet as CSV")
    text = UnicodeDammit(read_bytes(path), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(
            f"{path} is not text, or is UTF-16 with no byte-order mark; save it as UTF-8"
        )
    return text


def read_rows(path: Path, columns: int, separators: str = SEPARATORS) -> Iterator[Row]:
    """The rows that are not empty, split by what gives most of them at least `columns` cells."""
    text = read_text(path)
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS + ROWS_TO_JUDGE:
        raise InputError(f"{path} is past the limit of {MAX_ROWS:,} rows")

    def split(separator: str, strict: bool) -> Iterator[list[str]]:
        lines = (line[0] for line in _LINE.finditer(text))
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)

    def rows_split(separator: str) -> int:
        try:
            return sum(
                len(row) >= columns for row in islice(split(separator, False), ROWS_TO_JUDGE)
            )
        except csv.Error:
            return 0

    counts = {separator: rows_split(separator) for separator in separators}
    if any(count > counts.get(" ", 0) / 2 for each, count in counts.items() if each != " "):
        counts.pop(" ", None)  # titles and names hold spaces too
    number = 0
    try:
        for number, cells in enumerate(split(max(counts, key=counts.__getitem__), True), 1):
            if any(map(str.strip, cells)):
                yield number, cells
    except csv.Error as error:
        raise InputError(f"{path}, row {number + 1}: {error}; check its quotation marks") from None


def read_array(path: Path) -> NDArray[Any]:
    try:
        # Mapped, so that a header cannot ask for more memory than the file has bytes.
        array = np.lib.format.open_memmap(path, mode="r")
    except ValueError as error:
        raise InputError(f"{path} is not a NumPy array of numbers ({error})") from None
    if array.nbytes > MAX_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_BYTES // 10**6} MB")
    return np.array(array)


def plain(title: str) -> str:
    """A column's title without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", title.casefold())


def number(cell: str) -> float | None:
    """With a decimal point or a decimal comma."""
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
