"""Several options or picks in one cell, as JavaScript, Python, R or a person would list them."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

_BRACKETED = re.compile(r"(?:\[|c?\()(.*)[\])]", re.DOTALL)
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")


def is_bracketed(cell: str) -> bool:
    return bool(_BRACKETED.fullmatch(cell.strip()))


def entries(cell: str) -> list[str]:
    cell = cell.strip()
    if bracketed := _BRACKETED.fullmatch(cell):
        with suppress(ValueError, RecursionError):
            return ["" if entry is None else str(entry) for entry in json.loads(cell)]
        if (cell := bracketed[1].strip()).startswith(("'", '"')):
            return [single or double for single, double in _QUOTED.findall(cell)]
    separator = next((each for each in "|;," if each in cell), None)
    return [entry.strip() for entry in cell.split(separator)]


def usual_length(cells: Iterable[str], fewest: int) -> int:
    """0 if no list is that long. Of two as usual, the longer: screens have fewer buttons."""
    counts = Counter(length for length in map(len, map(entries, cells)) if length >= fewest)
    return max(counts, key=lambda length: (counts[length], length), default=0)
