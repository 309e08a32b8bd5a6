"""CSV that a spreadsheet opens safely, and that reads back to the same names."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from frft_engine.arrays import Floats

# The patterns look past the marks that guard them, so that guarding can always be undone.
_FORMULA = re.compile(r"'*[=+\-@]")
# A spreadsheet that splits at semicolons or tabs overlooks our quotation marks, and so may start a
# cell in the middle of ours.
_INNER_FORMULA = re.compile(r"""([;\t\r\n])(?=['"]*[=+\-@])""")
_INNER_GUARD = re.compile(r"""([;\t\r\n])'(?=['"]*[=+\-@])""")
_PADDED = re.compile(r"'*\s.*|.*\s'*", re.DOTALL)


def guard(text: str) -> str:
    """An apostrophe before what would run as a formula; a pair around what readers would trim."""
    return _guard_ends(_INNER_FORMULA.sub(r"\1'", text))


def _guard_ends(text: str) -> str:
    if _PADDED.fullmatch(text):
        return f"'{text}'"
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(cell: str) -> str:
    text = cell.strip()
    if "'" not in text:
        return text
    text = next((inner for inner in (text[1:-1], text[1:]) if _guard_ends(inner) == text), text)
    return _INNER_GUARD.sub(r"\1", text)


def with_bom(content: bytes, wanted: bool) -> bytes:
    """Excel on Windows knows UTF-8 only by this mark, which some programs take for a letter."""
    return codecs.BOM_UTF8 + content if wanted else content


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
