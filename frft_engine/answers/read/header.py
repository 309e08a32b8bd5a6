"""Finds a table's header among its first rows, or finds that it has none."""

import re
from dataclasses import replace
from itertools import islice, takewhile

from frft_engine.answers.kinds.menus import ODD_ONE_OUT
from frft_engine.answers.read import advice, bare
from frft_engine.answers.read.cells import (
    ROWS_ABOVE_HEADER,
    Batch,
    Table,
    counts_up,
    filled,
    filled_rows,
    number,
    plain,
)
from frft_engine.answers.read.layout import Layout, layout_of
from frft_engine.answers.read.request import Request
from frft_engine.answers.read.titles import Named, Titles, is_title
from frft_engine.common.errors import InputError

_MADE_UP_TITLE = re.compile(r"(?:v|x|var|col|column|field)?([0-9]{1,2})")  # by R, pandas or Excel
_COMMENT = re.compile(r"#(?![0-9A-Fa-f]{3,8}$)")  # but not a colour


def find_layout(table: Table, top: Batch, request: Request) -> tuple[Layout, int]:
    """And the number of the header's row, or of the row above the first answer."""
    rows = list(islice(filled_rows(top), ROWS_ABOVE_HEADER))
    if not rows:
        raise InputError(f"{table.name} is empty")
    for loosely in (False, True):
        for row, cells in rows:
            if layout := by_titles(cells, top[row:], request, table.place(row), loosely):
                return layout, row
    row, first = next((each for each in rows if not _is_caption(each[1], request)), rows[0])
    below, place = top[row:], table.place(row)
    words = recurring(below, but=first)
    strange = [cell for cell in filled(first) if number(cell) is None and plain(cell) not in words]
    if layout := _by_other_titles(first, strange, below, request, place):
        could_be_an_answer = all(number(cell) is not None for cell in first)
        return layout if could_be_an_answer else replace(layout, header=first), row
    is_header = any(is_title(plain(cell)) for cell in strange)
    may_be_an_answer = not strange or ("winner" in request.columns and not is_header)
    if may_be_an_answer and (layout := bare.layout([first, *below], first, request, place)):
        return layout, row - 1
    raise advice.refusal(table, top, rows, (row, first), request)


def by_titles(
    cells: list[str], below: Batch, request: Request, place: str, loosely: bool
) -> Layout | None:
    """If these cells are a header that says which column holds what."""
    if request.is_all_by_position:  # then any row would do
        return None
    named = request.named(cells)
    if named is None or not Titles(cells, named).parts(request.question, loosely):
        return None
    titles = _above_their_columns(cells, below)
    layout = _titled(titles, request.named(titles), below, request, place)
    return layout and replace(layout, header=cells)


def _by_other_titles(
    cells: list[str], strange: list[str], below: Batch, request: Request, place: str
) -> Layout | None:
    """If they are a header that says less. The `strange` ones are in no row below."""
    numbers = [cell for cell in filled(cells) if number(cell) is not None]
    if _are_made_up(numbers) and (cells[0].strip() in ("", "0") or strange):
        # Then a number that the user gives may be a title, and not a position.
        named = request.named(cells, numbers_are_titles=True)
        if layout := _titled(cells, named, below, request, place):
            return layout
    titles = _above_their_columns(cells, below)
    if any(is_title(plain(cell)) for cell in strange):
        return _titled(titles, request.named(titles), below, request, place)
    next_row = next(filter(any, below), cells)
    is_unlike_the_next = (next_row[0] and not cells[0]) or {*map(number, next_row)} == {None}
    if _are_made_up(filled(cells)) and (strange or (numbers and is_unlike_the_next)):
        return bare.layout(below, titles, request, place)
    return None


def _titled(
    cells: list[str], named: Named | None, below: Batch, request: Request, place: str
) -> Layout | None:
    titles = Titles(cells, named)
    if named is None or not (parts := titles.parts(request.question, loosely=True)):
        return None
    titles.check(parts, place)
    is_odd_by_guess = (
        parts.question == ODD_ONE_OUT.name and "winner" in named and not request.question
    )
    notes = []
    if is_odd_by_guess or titles.parts(request.question) != parts:
        uses = {use: [cells[at] for at in own] for use, own in parts.uses.items() if own}
        taken = ", ".join(f"{use} ({', '.join(own)})" for use, own in uses.items())
        notes.append(
            f"going by their titles, the columns are taken as {taken}; if they are not, name them, "
            "and give --question"
        )
    return layout_of(parts, titles.details(), cells, below, request, place, notes)


def _above_their_columns(header: list[str], below: Batch) -> list[str]:
    """NumPy puts a # before the titles, and R gives none to its column of row numbers."""
    if header[0] == "#" and len(header) > len(next(filter(any, below), header)):
        return header[1:]
    rows = list(takewhile(lambda cells: number(cells[0]) is not None, filter(any, below)))
    if len(rows) < 2 or any(len(cells) != len(header) + 1 for cells in rows):
        return header
    are_numbered = len({cells[0] for cells in rows}) == len(rows)
    return ["", *header] if are_numbered and any(cells[-1].strip() for cells in rows) else header


def recurring(rows: Batch, but: list[str]) -> set[str]:
    """The words in these rows, made `plain`. Rows that have all the words of `but` do not count."""
    own = {*map(plain, but)}
    others = ({*map(plain, cells)} for cells in rows)
    return {word for words in others if not own <= words for word in words}


def _is_caption(cells: list[str], request: Request) -> bool:
    """Not three unknown titles, which could be in any order, nor an answer with a slip in it."""
    numbers = sum(number(cell) is not None for cell in cells)
    is_short = len(filled(cells)) < request.fewest_columns and numbers < 2
    return is_short or bool(_COMMENT.match(cells[0]))


def _are_made_up(titles: list[str]) -> bool:
    """Whether they only count the columns, as 0, 1, 2 or V1, V2, V3 do."""
    matches = [_MADE_UP_TITLE.fullmatch(plain(title)) for title in titles]
    return len(titles) > 1 and counts_up([match and int(match[1]) for match in matches])
