"""Writing files: each whole or not at all, and CSV that a spreadsheet opens safely.

A name that a spreadsheet would run as a formula is guarded with an apostrophe, which our readers
take off again.
"""

import codecs
import csv
import io
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path

from frft_engine.common.arrays import Floats
from frft_engine.common.checks import is_address
from frft_engine.common.errors import InputError


def check_output(path: Path, *inputs: object) -> None:
    """Refuse a path that cannot be written or is one of `inputs`. Call it before long work."""
    files = [each for each in inputs if isinstance(each, Path) and each.exists()]
    if path.exists() and any(map(path.samefile, files)):
        raise InputError(f"{path} is the input too; give the output another name")
    if path.is_dir():
        raise InputError(f"{path} is a folder; give a file name")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")


def make_folder(path: Path) -> None:
    if is_address(str(path)):
        raise InputError("give a folder to write in, not an address; frft copy fills a database")
    path.mkdir(parents=True, exist_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    """Write to a draft and rename it, so that a failure leaves the old file as it was."""
    check_output(path)
    if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        path.write_bytes(content)
        return
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


# Text that has a guard already is guarded again, so that `unguard` always gives back the original.
_FORMULA = re.compile(r"'*[=+\-@]")
# A spreadsheet that splits at semicolons or tabs overlooks our quotation marks, and so may start a
# cell in the middle of ours.
_INNER_FORMULA = re.compile(r"""([;\t\r\n])(?=['"]*[=+\-@])""")
_INNER_GUARD = re.compile(r"""([;\t\r\n])'(?=['"]*[=+\-@])""")
_PADDED = re.compile(r"'*\s.*|.*\s'*", re.DOTALL)


def guard(text: str) -> str:
    """Put an apostrophe before a formula, and a pair around text with spaces at its ends."""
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
    """Add a byte-order mark: Excel needs one to read UTF-8, but some programs trip over it."""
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


def embedding_csv(
    items: Sequence[object], points: Floats, own_maps: Mapping[str, Floats] | None = None
) -> bytes:
    """A row per item. With participants' `own_maps`, a first column says whose map a row is of."""
    header = ["participant", "item", *(f"x{axis + 1}" for axis in range(points.shape[1]))]
    start = 1 if own_maps is None else 0
    rows = (
        [participant, item, *point][start:]
        for participant, own in {"": points, **(own_maps or {})}.items()
        for item, point in zip(items, own.round(7).tolist(), strict=True)
    )
    return csv_bytes(header[start:], rows)
