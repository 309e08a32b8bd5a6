"""Several options or picks in one cell, as JavaScript, Python, R or a person would list them."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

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


class Shape(NamedTuple):
    """That of a column's lists."""

    length: int
    has_brackets: bool

    @classmethod
    def usual(cls, cells: Iterable[str], fewest: int) -> "Shape | None":
        """Of two that are as usual, the longer: screens have fewer buttons than questions."""
        shapes = (cls(len(entries(cell)), is_bracketed(cell)) for cell in cells)
        counts = Counter(shape for shape in shapes if shape.length >= fewest)
        return max(counts, key=lambda shape: (counts[shape], shape), default=None)

    def entries(self, cell: str) -> list[str]:
        """Among lists in brackets, other text is one entry."""
        return entries(cell) if not self.has_brackets or is_bracketed(cell) else [cell]
