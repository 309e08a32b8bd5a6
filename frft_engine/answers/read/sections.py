"""Cuts tables at their headers. Files that were joined into one have a header for each."""

import re
from collections import Counter
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

from frft_engine.answers.read import header
from frft_engine.answers.read.cells import (
    BATCH_ROWS,
    ROWS_ABOVE_HEADER,
    Batch,
    Table,
    number,
    plain,
)
from frft_engine.answers.read.layout import Layout
from frft_engine.answers.read.request import Request
from frft_engine.answers.read.titles import is_title
from frft_engine.common import checks
from frft_engine.common.errors import InputError

QUALTRICS_IDS = '{"ImportId"'  # how the cells of its third row of titles start
ABOVE, MORE_TITLES = "above the header", "of further titles"
NEARBY, FEWEST_NEARBY = 50, 5  # the rows that show which words are items


class Section(NamedTuple):
    """Rows that follow each other, and have one layout."""

    layout: Layout
    start: int  # the number of the first
    rows: Batch


class Cutter:
    def __init__(self, request: Request) -> None:
        self.left_out: Counter[str] = Counter()  # rows, by a reason that can follow "3 rows"
        self._request = request
        self._layouts: dict[tuple[str, ...], Layout] = {}  # by header, for all tables
        self._seen: set[str] = set()  # items

    def sections(self, table: Table) -> Iterator[Section]:
        """The first comes as soon as the table's layout is known, and has no rows."""
        rows = next(table.batches, [])
        layout, done = self._first_layout(table, rows)
        yield Section(layout, done + 1, [])
        above = rows[: max(0, done - 1)]
        self.left_out[ABOVE] += sum(map(_could_be_an_answer, above))
        rows, titles = rows[done:], layout.header
        while True:
            if len(rows) < BATCH_ROWS:  # a new layout is worked out from the rows below it
                rows += next(table.batches, [])
            if not rows:
                return
            skipped = self._more_titles(rows, layout, titles)
            self.left_out[MORE_TITLES] += skipped
            rows, done = rows[skipped:], done + skipped
            end, new = self._next_header(table, done, rows, layout)
            yield Section(layout, done + 1, rows[:end])
            titles = []
            if new:
                layout, titles = new, rows[end]
                end += 1
            rows, done = rows[end:], done + end

    def _first_layout(self, table: Table, top: Batch) -> tuple[Layout, int]:
        for row, cells in enumerate(top[:ROWS_ABOVE_HEADER], 1):
            if tuple(cells) in self._layouts:
                return self._layouts[tuple(cells)], row
        layout, row = header.find_layout(table, top, self._request)
        if layout.header:
            self._layouts[tuple(layout.header)] = layout
        return layout, row

    def _more_titles(self, rows: Batch, layout: Layout, titles: list[str]) -> int:
        """How many of the rows, if they follow a header, are its second and third line."""
        if not titles:
            return 0
        for count, cells in enumerate(rows[:2], 1):
            if any(cell.startswith(QUALTRICS_IDS) for cell in cells):
                return count
        repeats = any(plain(a) == plain(b) != "" for a, b in zip(rows[0], titles, strict=False))
        items = {plain(cell) for at, cell in enumerate(rows[0]) if at in layout.parts.columns}
        is_titles = repeats and tuple(rows[0]) not in self._layouts and len(rows) > 2
        return int(is_titles and items.isdisjoint(header.recurring(rows, but=rows[0])))

    def _next_header(
        self, table: Table, done: int, rows: Batch, layout: Layout
    ) -> tuple[int, Layout | None]:
        """Its index and its layout; or the number of rows."""
        end = rows.index(layout.header) if layout.header and layout.header in rows else len(rows)
        for at in self._unfamiliar(rows[:end], layout):
            if new := self._layout_of(rows, at, layout, table.place(done + at + 1)):
                return at, new
        return end, layout if end < len(rows) else None

    def _unfamiliar(self, rows: Batch, layout: Layout) -> Iterator[int]:
        """Few rows need a closer look: a header has a word for an item that no answer has had."""
        first, last, width = layout.parts.columns[0], layout.parts.columns[-1], len(layout.titles)
        if {*map(len, rows)} == {width} and self._seen.issuperset(map(itemgetter(first), rows)):
            return
        for at, cells in enumerate(rows):
            word = cells[first] or cells[last] if len(cells) == width else None
            if cells and word != "" and word not in self._seen:
                yield at
                if word and not is_title(plain(word), loosely=True):
                    self._seen.add(word)

    def _layout_of(self, rows: Batch, at: int, old: Layout, place: str) -> Layout | None:
        """If this row is a header."""
        cells = rows[at]
        if tuple(cells) in self._layouts:
            return self._layouts[tuple(cells)]
        words, old_titles = {*map(plain, cells)} - {""}, {*map(plain, old.header)}
        titles = {word for word in words if word in old_titles or is_title(word, loosely=True)}
        if len(titles) < 2:
            return None
        if len(cells) > len(old.titles) and _is_glued(cells, old, titles):
            raise InputError(
                f"{place}: an answer runs into a header, as where a file with no line break at its "
                "end was joined to the next; give the files side by side instead"
            )
        if any(number(cell) is not None for cell in cells):
            return None
        # Items may be called head and left, or a and b like their columns.
        nearby = [row for row in rows[max(0, at - NEARBY) : at + NEARBY] if any(row)]
        titles -= header.recurring(nearby, but=cells)
        alike = sum({*row} == {*cells} for row in nearby)
        if not titles or (alike > len(nearby) / 2 and not any(map(is_title, titles))):
            return None
        if new := header.by_titles(cells, rows[at + 1 :], self._request, place, loosely=True):
            return self._layouts.setdefault(tuple(cells), new)
        if [*map(plain, cells)] == [*map(plain, old.header)]:
            return old
        is_unseen = len(nearby) >= FEWEST_NEARBY and self._seen.isdisjoint(cells)
        if is_unseen and titles & old_titles and len(titles) > len(words) / 2:
            raise InputError(
                f"{place}: {checks.quoted(cells)} looks like the header of a file that was joined "
                "on, but does not have the same columns; give it the titles of the first header"
            )
        return None


def _is_glued(cells: list[str], old: Layout, titles: set[str]) -> bool:
    """Whether they start as an answer, and end in a header whose first title is stuck to it."""
    width, firsts = len(old.titles), tuple({*map(plain, old.header)} - {""})
    joint = plain(cells[width - 1])
    return joint not in titles and joint.endswith(firsts) and plain(cells[width]) in titles


def _could_be_an_answer(cells: list[str]) -> bool:
    """Unlike a caption, it has three parts, if perhaps by another separator."""
    line = ",".join(filter(str.strip, cells))
    return len(re.findall(r"[,;\t|]", line)) >= 2 and not line.startswith("# ")
