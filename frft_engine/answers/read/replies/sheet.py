"""`Sheet`: the rows below a table's header, and its columns by what they hold."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from frft_engine.answers.kinds.base import Shown
from frft_engine.answers.read import details
from frft_engine.answers.read.cells import Row, Table, check_rows, in_one_order, plain
from frft_engine.answers.read.headers import QUALTRICS_IDS
from frft_engine.answers.read.replies.questionnaire import Cell
from frft_engine.answers.read.rows import left_out_note
from frft_engine.answers.read.titles import Named
from frft_engine.answers.write import unguard
from frft_engine.common.errors import InputError

PERSON_TITLES = *details.TITLES["participant"], "responseid"


class Found(NamedTuple):
    """An answer whose cells are not yet understood."""

    place: str
    question: int
    shown: Shown
    cells: Sequence[Cell]
    ids: tuple[str, ...]  # of its participant, the best first
    seconds: float = math.nan


class Sheet:
    """Its `rows` are as long as its header. Qualtrics's further titles and previews are gone."""

    def __init__(self, table: Table, header: list[str], named: Named, rows: Iterable[Row]) -> None:
        self.table, self.header, self.named = table, header, named
        self.rows: list[Row] = []
        below = in_one_order(header, rows)
        for row, cells in chain(_without_titles(header, list(islice(below, 2))), below):
            check_rows(len(self.rows), table.name)
            if any(map(str.strip, cells[len(header) :])):
                raise InputError(f"{table.place(row)}: it has more cells than there are titles")
            self.rows.append((row, [*map(unguard, cells), *[""] * (len(header) - len(cells))]))
        self.notes: list[str] = []
        for at in columns_titled(header, ["distributionchannel"]):
            real = [(row, cells) for row, cells in self.rows if cells[at].casefold() != "preview"]
            if previews := len(self.rows) - len(real):
                self.notes.append(left_out_note(previews, "from a preview of the survey"))
            self.rows = real
        # Someone who came without a platform's id still has that of their response.
        self._people = (
            *self.columns("participant", PERSON_TITLES),
            *columns_titled(header, ["responseid"]),
        )

    def columns(self, field: str, titles: Iterable[str]) -> list[int]:
        """The user's for a field; or else the first with one of the titles that is not empty."""
        if field in self.named:
            return self.named[field]
        found = columns_titled(self.header, titles)
        return [at for at in found if not all(details.is_gap(row[at]) for _, row in self.rows)][:1]

    def ids(self, cells: list[str]) -> tuple[str, ...]:
        return tuple(cells[at] for at in self._people if not details.is_gap(cells[at]))


def columns_titled(header: list[str], titles: Iterable[str]) -> list[int]:
    """In the order of the titles."""
    own = list(map(plain, header))
    return [own.index(title) for title in map(plain, titles) if title in own]


def _without_titles(header: list[str], first: list[Row]) -> list[Row]:
    """Below its titles, Qualtrics has the questions' texts; and, except in a workbook, its ids."""
    for count, (_, cells) in enumerate(first, 1):
        if any(cell.startswith(QUALTRICS_IDS) for cell in cells):
            return first[count:]
    spelt_out = (
        plain(a) == plain(b) == "responseid"
        for _, row in first[:1]
        for a, b in zip(row, header, strict=False)
    )
    return first[1:] if any(spelt_out) else first
