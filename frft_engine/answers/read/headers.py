"""Finds a table's headers, and cuts its rows into sections that each have one layout.

The first header may stand below captions, or be missing. Files that were joined into one have a
header each, with the columns in any order.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, takewhile
from operator import itemgetter
from typing import NamedTuple

from frft_engine.answers.kinds.menus import ODD_ONE_OUT, PICK
from frft_engine.answers.kinds.ordering import BEST_WORST, LIST, PAIR
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.read.cells import (
    BATCH_ROWS,
    ROWS_ABOVE_HEADER,
    Batch,
    Row,
    Table,
    counts_up,
    filled,
    filled_rows,
    number,
    plain,
)
from frft_engine.answers.read.layout import Layout, bare_layout, is_bracketed, layout_of
from frft_engine.answers.read.request import Request
from frft_engine.answers.read.titles import Named, Titles, is_title
from frft_engine.common import checks
from frft_engine.common.errors import InputError
from frft_engine.common.wording import listed

QUALTRICS_IDS = '{"ImportId"'  # how the cells of its third row of titles start
ABOVE, MORE_TITLES = "above the header", "of further titles"
NEARBY, FEWEST_NEARBY = 50, 5  # the rows that show which words are items


class Section(NamedTuple):
    """Rows that follow each other, and have one layout."""

    layout: Layout
    start: int  # the number of the first
    rows: Batch


class Cutter:
    """Cuts tables into sections. It remembers their headers, and counts the rows of titles."""

    def __init__(self, request: Request) -> None:
        self.left_out: Counter[str] = Counter()  # rows, by a reason that can follow "3 rows"
        self._request = request
        self._layouts: dict[tuple[str, ...], Layout] = {}  # by header, for all tables
        self._seen: set[str] = set()  # items

    def sections(self, table: Table, rows: Batch) -> Iterator[Section]:
        """`rows` is its first batch. The first section comes once the layout is known, empty."""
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
        layout, row = _find_layout(table, top, self._request)
        if layout.header:
            self._layouts[tuple(layout.header)] = layout
        return layout, row

    def _more_titles(self, rows: Batch, layout: Layout, titles: list[str]) -> int:
        """How many of the rows, if they follow a header, are its second and third line."""
        if not titles or layout.is_our_own:
            return 0
        for count, cells in enumerate(rows[:2], 1):
            if any(cell.startswith(QUALTRICS_IDS) for cell in cells):
                return count
        repeats = any(plain(a) == plain(b) != "" for a, b in zip(rows[0], titles, strict=False))
        items = {plain(cell) for at, cell in enumerate(rows[0]) if at in layout.parts.columns}
        is_titles = repeats and tuple(rows[0]) not in self._layouts and len(rows) > 2
        return int(is_titles and items.isdisjoint(_recurring(rows, but=rows[0])))

    def _next_header(
        self, table: Table, done: int, rows: Batch, layout: Layout
    ) -> tuple[int, Layout | None]:
        """The next header's index and layout; or the number of rows, and None."""
        end = rows.index(layout.header) if layout.header and layout.header in rows else len(rows)
        for at in self._unfamiliar(rows[:end], layout):
            if new := self._layout_of(rows, at, layout, table.place(done + at + 1)):
                return at, new
        return end, layout if end < len(rows) else None

    def _unfamiliar(self, rows: Batch, layout: Layout) -> Iterator[int]:
        """The rows that may be headers: where an item should be, they have a word not yet seen."""
        # Not the winner's column if there are options, since that may be full of "left".
        parts, width = layout.parts, len(layout.titles)
        first, last = (parts.head or parts.shown or parts.picks)[0], parts.columns[-1]
        if {*map(len, rows)} == {width} and self._seen.issuperset(map(itemgetter(first), rows)):
            return
        for at, cells in enumerate(rows):
            word = cells[first] or cells[last] if len(cells) == width else None
            if cells and word != "" and word not in self._seen:
                yield at
                if word and not is_title(plain(word), loosely=True):
                    self._seen.add(word)

    def _layout_of(self, rows: Batch, at: int, old: Layout, place: str) -> Layout | None:
        """The layout, if this row is a header."""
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
        titles -= _recurring(nearby, but=cells)
        alike = sum({*row} == {*cells} for row in nearby)
        if not titles or (alike > len(nearby) / 2 and not any(map(is_title, titles))):
            return None
        request = self._request
        parts = Titles(cells).parts(request.question, loosely=True)
        if (
            parts
            and parts.question == PAIR.name
            and old.kind is not PAIR
            and not titles & old_titles
        ):
            return None  # two of its items happen to be titles
        if new := _by_titles(cells, rows[at + 1 :], request, place, loosely=True):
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
    """Whether a row has three parts, perhaps by another separator, and so is no caption."""
    line = ",".join(filter(str.strip, cells))
    return len(re.findall(r"[,;\t|]", line)) >= 2 and not line.startswith("# ")


# The first header.

_MADE_UP_TITLE = re.compile(r"(?:v|x|var|col|column|field)?([0-9]{1,2})")  # by R, pandas or Excel
_COMMENT = re.compile(r"#(?![0-9A-Fa-f]{3,8}$)")  # but not a colour


def _find_layout(table: Table, top: Batch, request: Request) -> tuple[Layout, int]:
    """The layout, and the number of the header's row or of the row above the first answer."""
    rows = list(islice(filled_rows(top), ROWS_ABOVE_HEADER))
    if not rows:
        raise InputError(f"{table.name} is empty")
    for loosely in (False, True):
        for row, cells in rows:
            if layout := _by_titles(cells, top[row:], request, table.place(row), loosely):
                return layout, row
    row, first = next((each for each in rows if not _is_caption(each[1], request)), rows[0])
    below, place = top[row:], table.place(row)
    words = _recurring(below, but=first)
    strange = [cell for cell in filled(first) if number(cell) is None and plain(cell) not in words]
    if layout := _by_other_titles(first, strange, below, request, place):
        could_be_an_answer = all(number(cell) is not None for cell in first)
        return layout if could_be_an_answer else replace(layout, header=first), row
    is_header = any(is_title(plain(cell)) for cell in strange)
    may_be_an_answer = not strange or ("winner" in request.columns and not is_header)
    if may_be_an_answer and (layout := bare_layout([first, *below], first, request, place)):
        return layout, row - 1
    raise _refusal(table, top, rows, (row, first), request)


def _by_titles(
    cells: list[str], below: Batch, request: Request, place: str, loosely: bool
) -> Layout | None:
    """The layout, if these cells are a header with titles that we know or were given."""
    if request.is_all_by_position:  # then any row would do
        return None
    named = request.named(cells)
    if named is None or not (parts := Titles(cells, named).parts(request.question, loosely)):
        return None
    if parts.question == PAIR.name and plain(cells[parts.picks[0]]) in _recurring(below, but=cells):
        return None  # two titles prove little, since items may be called positive and negative
    titles = _above_their_columns(cells, below)
    layout = _titled(titles, request.named(titles), below, request, place)
    return layout and replace(layout, header=cells)


def _by_other_titles(
    cells: list[str], strange: list[str], below: Batch, request: Request, place: str
) -> Layout | None:
    """The layout, if the cells are titles that say less. `strange` ones are in no row below."""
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
        return bare_layout(below, titles, request, place)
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
    if is_odd_by_guess or parts not in (titles.parts(request.question), titles.parts(PAIR.name)):
        uses = {use: [cells[at] for at in own] for use, own in parts.uses.items() if own}
        taken = ", ".join(f"{use} ({', '.join(own)})" for use, own in uses.items())
        notes.append(
            f"going by their titles, the columns are taken as {taken}; if they are not, name them, "
            "and give --question"
        )
    return layout_of(parts, titles.details(), cells, below, request, place, notes)


def _above_their_columns(header: list[str], below: Batch) -> list[str]:
    """The titles, lined up: NumPy puts a # before them, and R gives its row numbers none."""
    if header[0] == "#" and len(header) > len(next(filter(any, below), header)):
        return header[1:]
    rows = list(takewhile(lambda cells: number(cells[0]) is not None, filter(any, below)))
    if len(rows) < 2 or any(len(cells) != len(header) + 1 for cells in rows):
        return header
    are_numbered = len({cells[0] for cells in rows}) == len(rows)
    return ["", *header] if are_numbered and any(cells[-1].strip() for cells in rows) else header


def _recurring(rows: Batch, but: list[str]) -> set[str]:
    """The words in these rows, made `plain`. Rows that have all the words of `but` do not count."""
    own = {*map(plain, but)}
    others = ({*map(plain, cells)} for cells in rows)
    return {word for words in others if not own <= words for word in words}


def _is_caption(cells: list[str], request: Request) -> bool:
    """Whether a row is a comment, or too short to be either a header or a damaged answer."""
    telling = sum(number(cell) is not None or is_title(plain(cell)) for cell in cells)
    is_short = len(filled(cells)) < request.fewest_columns and telling < 2
    return is_short or bool(_COMMENT.match(cells[0]))


def _are_made_up(titles: list[str]) -> bool:
    """Whether they only count the columns, as 0, 1, 2 or V1, V2, V3 do."""
    matches = [_MADE_UP_TITLE.fullmatch(plain(title)) for title in titles]
    return len(titles) > 1 and counts_up([match and int(match[1]) for match in matches])


# What to say where none is found.

TITLES_SHOWN = 40
FOR_NUMBERS = (
    "of an answer, and no titles; if this row has a slip in it, mend that. Else say what the "
    "columns hold by their positions, from 1: --participant 4, say, or --head 2 --winner 3 "
    "--loser 4, or --options 1,2,3 --winner 4"
)
NEEDED = {
    TRIPLET.name: "head, winner, loser or head, left, right, winner; name yours with --head, "
    "--winner, and --loser, or --left and --right, or --options",
    ODD_ONE_OUT.name: "alike_1, alike_2, odd or option_1, option_2, option_3, odd; name the three "
    "items with --options A,B,C and the odd one with --winner",
    PICK.name: "head and pick_1, ... with other_1, ... or option_1, ...; or head and rank_1, ...; "
    "name yours with --head, --options A,B,... and --winner",
    PAIR.name: "winner, loser or left, right, winner; name yours with --winner, and --loser or "
    "--left and --right",
    LIST.name: "rank_1, rank_2, ..., with other_1, ... or option_1, ... if only some are ranked",
    BEST_WORST.name: "best, worst and option_1, option_2, ...",
}


def _refusal(table: Table, top: Batch, rows: list[Row], first: Row, request: Request) -> InputError:
    """The header was sought among `rows`, of which `first` is the first that is no caption."""

    def likelihood(cells: list[str]) -> tuple[int, int, int]:
        width = max(at for at, cell in enumerate(cells) if cell.strip())
        titles = {word for word in map(plain, cells) if is_title(word)} - _recurring(top, but=cells)
        return -len(request.lacking(cells)), width, len(titles)

    is_bare = sum(number(cell) is not None for cell in first[1]) >= 2
    row, cells = first if is_bare else max(rows, key=lambda row: likelihood(row[1]))
    found = listed(filled(cells), most=TITLES_SHOWN)
    if lacking := request.lacking(cells):
        cause = f"no column {lacking[0]!r} among {found}"
        if lacking[0].isdecimal():
            cause += "; positions count from 1"
        if lacking[0] == "choices" and "trial_type" in cells:
            cause += "; jsPsych saves it only with save_trial_parameters: {choices: true}"
        return InputError(f"{table.place(row)}: {cause}")
    advice = FOR_NUMBERS if is_bare else _for_titles(cells, top[row:], request)
    if not request.question and "--question" not in advice:
        others = (
            "lists or best-worst"
            if request.usual == PAIR.name
            else "pairs, odd-one-out answers or picks"
        )
        advice += f". For {others}, give --question"
    return InputError(f"{table.place(row)}: found {found}, but not the columns {advice}")


def _for_titles(titles: list[str], below: Batch, request: Request) -> str:
    if not request.question and Titles(titles).parts(ODD_ONE_OUT.name, loosely=True):
        return (
            "of a triplet; if the odd one of three was chosen, give --question odd_one_out. Else "
            "name the columns with --head, --left, --right and --winner"
        )
    advice = (
        f"{NEEDED[request.question or request.usual]}. A column's position, from 1, will do too"
    )
    cells = (pair for row in below for pair in zip(titles, row, strict=False))
    for title, _ in Counter(title for title, cell in cells if is_bracketed(cell)).most_common(1):
        advice += f". --options can be one column of lists, such as {checks.quoted(title)}"
    return advice
