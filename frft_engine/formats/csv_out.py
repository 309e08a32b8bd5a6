"""CSV that a spreadsheet opens safely, and that reads back to the same names."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from frft_engine.arrays import Floats

# Both patterns look past the marks that guard them, so that guarding can always be undone.
_FORMULA = re.compile(r"'*[=+\-@]")
_PADDED = re.compile(r"'*\s.*|.*\s'*", re.DOTALL)


def guard(text: str) -> str:
    """An apostrophe before what would run as a formula; a pair around what readers would trim."""
    if _PADDED.fullmatch(text):
        return f"'{text}'"
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(cell: str) -> str:
    text = cell.strip()
    return next((inner for inner in (text[1:-1], text[1:]) if guard(inner) == text), text)


def csv_bytes(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    return csv_text(chain([header], rows)).encode()


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([_cell(value) for value in row] for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return guard(value)
    return None if value != value else value  # NaN is left blank


def embedding_csv(items: Sequence[object], points: Floats) -> bytes:
    header = ["item", *(f"x{axis + 1}" for axis in range(points.shape[1]))]
    rows = zip(items, points.round(7).tolist(), strict=True)
    return csv_bytes(header, ([item, *point] for item, point in rows))


def individual_csv(items: Sequence[object], maps: Mapping[str, Floats]) -> bytes:
    dim = next(iter(maps.values())).shape[1]
    rows = (
        [participant, item, *point]
        for participant, points in maps.items()
        for item, point in zip(items, points.round(7).tolist(), strict=True)
    )
    return csv_bytes(["participant", "item", *(f"x{axis + 1}" for axis in range(dim))], rows)
