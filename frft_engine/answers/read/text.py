"""Rows from text, however a spreadsheet or an editor saved it."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice, repeat

from frft_engine.answers.read import cells
from frft_engine.answers.read.cells import Batch, NotATable
from frft_engine.common import checks
from frft_engine.common.errors import InputError

SEPARATORS = "\t;,| "  # of two that split as many rows, the earlier is the likelier
ROWS_TO_JUDGE, BYTES_TO_JUDGE = 200, 100_000
CHUNK_LETTERS = 2**16


def check_encoding(encoding: str | None) -> None:
    try:
        b"text".decode(encoding or "utf-8", "replace")
    except (LookupError, ValueError, TypeError):
        raise InputError(
            f"there is no encoding {checks.quoted(encoding)}; try utf-8, cp1251 or shift_jis"
        ) from None


def decode(data: bytes, name: str, encoding: str | None) -> tuple[str, tuple[str, ...]]:
    """The text, and a note if it was not UTF-8."""
    from bs4.dammit import UnicodeDammit

    if encoding:
        text, used = data.decode(encoding, "replace").removeprefix("\ufeff"), encoding
    else:
        decoded = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
        text, used = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if "\0" in text[:BYTES_TO_JUDGE]:
        # Under such a name it is meant to be a table, and must not be passed over.
        raise (InputError if cells.suffix(name) in (".csv", ".tsv", ".txt") else NotATable)(
            f"{name} is not text; save it as CSV or plain text. If it is UTF-16 with no byte-order "
            "mark, give --encoding utf-16-le"
        )
    is_utf8 = cells.plain(used).startswith("utf8")
    if is_utf8 and "\ufffd" not in text:
        return text, ()
    doubt = "is not all UTF-8, and " if is_utf8 else "is not UTF-8, and "
    doubt = "" if encoding else doubt
    return text, (_with_a_sample(f"the file {name} {doubt}was read as {used}", text),)


def _with_a_sample(note: str, text: str) -> str:
    """A word as it was read, by which the user can tell whether that was right."""
    letter = re.search("\ufffd", text) or re.search(r"[^\x00-\x7f]", text)
    if not letter:
        return note
    start = letter.start()
    word = re.split(r'[\s,;|"]', text[max(0, start - 20) : start])[-1]
    word += letter[0] + re.split(r'[\t\r\n ,;|"]', text[start + 1 : start + 20])[0]
    line = 1 + text.count("\n", 0, start)
    return (
        f"{note}, so that line {line:,} has {word!r}. If that is wrong, save it as UTF-8, or "
        "give --encoding: cp1251 for Russian, cp932 for Japanese, utf-8 if only a stray byte is off"
    )


def split(text: str, name: str, columns: int, separators: str) -> Iterator[Batch]:
    """The rows, split at the separator that gives most of them at least `columns` cells."""
    if '"' not in text:  # then each line is a row, and too many can be refused at once
        cells.check_rows(text.count("\n") or text.count("\r"), name)
    return _batches(text.encode(errors="replace"), name, columns, separators)


def _batches(data: bytes, name: str, columns: int, separators: str) -> Iterator[Batch]:
    separator, count = _separator(data, columns, separators), 0
    rows = _reader(data, separator, strict=True)
    if b'"' not in data and separator != " ":  # then this is all that csv does, in a third the time
        rows = map(str.split, chain.from_iterable(_lines_in_bulk(data)), repeat(separator))
    while True:
        batch: Batch = []
        try:
            with _cells_of_any_size():
                batch.extend(islice(rows, cells.BATCH_ROWS))
        except csv.Error as error:
            if batch:  # by which prose is found to be no table, and is read no further
                yield batch
            row = count + len(batch) + 1
            raise InputError(f"{name}, row {row}: {error}; check its quotation marks") from None
        if not batch:
            return
        count += len(batch)
        cells.check_rows(count, name)
        yield batch


def _reader(data: bytes, separator: str, strict: bool) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")  # a StringIO is 4 times as big
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _lines_in_bulk(data: bytes) -> Iterator[list[str]]:
    file = io.TextIOWrapper(io.BytesIO(data), "utf-8")
    while chunk := file.read(CHUNK_LETTERS) + file.readline():
        yield chunk.removesuffix("\n").split("\n")


def _separator(data: bytes, columns: int, separators: str) -> str:
    def score(separator: str) -> tuple[float, bool]:
        """The share of rows with enough cells, and whether all are split into equally many."""
        with _cells_of_any_size():
            rows = list(islice(filter(None, _reader(data, separator, False)), ROWS_TO_JUDGE))
        widths = {*map(len, rows)}
        share = sum(len(row) >= columns for row in rows) / max(1, len(rows))
        return share, len(widths) == 1 and widths != {1}

    start = data[:BYTES_TO_JUDGE]
    present = [separator for separator in separators if separator.encode() in start] or [","]
    if len(present) == 1:
        return present[0]
    scores = {separator: score(separator) for separator in present}
    if " " in scores:  # titles and names hold spaces too, so it must do better
        space_share, space_is_even = scores.pop(" ")
        share, is_even = max(scores.values())
        if share <= space_share / 2 and space_share > 0 and (space_is_even or not is_even):
            return " "
    return max(scores, key=scores.__getitem__)


@contextmanager
def _cells_of_any_size() -> Iterator[None]:
    """Some tools save a whole picture in a cell. The limit is the process's, so it is put back."""
    before = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(before)
