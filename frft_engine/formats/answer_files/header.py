"""Finds the layout in a table's first rows: by titles, by positions, or by the columns' order."""

import re
from collections import Counter
from dataclasses import replace
from itertools import dropwhile, islice, takewhile

from frft_engine import checks
from frft_engine.errors import InputError
from frft_engine.formats.answer_files import lists
from frft_engine.formats.answer_files.layout import Layout, layout_of
from frft_engine.formats.answer_files.request import Request
from frft_engine.formats.table import ROWS_ABOVE_HEADER, Batch, Table, filled_rows, number, plain
from frft_engine.formats.titles import ITEM_FIELDS, Named, Parts, Titles, is_title
from frft_engine.questions import KINDS
from frft_engine.questions.odd_one_out import ODD_ONE_OUT
from frft_engine.questions.pair import PAIR
from frft_engine.questions.pick import PICK
from frft_engine.questions.triplet import TRIPLET

FEWEST_COUNTED = 4  # rows that count up by one, before their column is taken for a counter
TITLES_SHOWN = 40
ADVICE = {
    TRIPLET.name: "head, winner, loser or head, left, right, winner; name yours with --head, "
    "--winner, and --loser, or --left and --right, or --options",
    ODD_ONE_OUT.name: "alike_1, alike_2, odd or option_1, option_2, option_3, odd; name the three "
    "items with --options A,B,C and the odd one with --winner",
    PICK.name: "head and pick_1, ... with other_1, ... or option_1, ...; or head and rank_1, ...; "
    "name yours with --head, --options A,B,... and --winner",
    PAIR.name: "winner, loser or left, right, winner",
}
_MADE_UP_TITLE = re.compile(r"(?:v|x|var|col|column|field)?([0-9]{1,2})")  # by R, pandas or Excel


def find_layout(table: Table, top: Batch, request: Request) -> tuple[Layout, int]:
    """And the number of the header's row, or of the row above the first answer."""
    rows = list(islice(filled_rows(top), ROWS_ABOVE_HEADER))
    if not rows:
        raise InputError(f"{table.name} is empty")
    for loosely in (False, True):
        for row, cells in rows:
            if layout := by_titles(cells, top[row:], request, table.place(row), loosely):
                return replace(layout, header=cells), row
    for row, cells in islice(dropwhile(lambda each: _is_caption(each[1], request), rows), 1):
        if found := _untitled(cells, top[row:], request, table.place(row)):
            layout, is_header = found
            could_be_an_answer = all(number(cell) is not None for cell in cells)
            if is_header and not could_be_an_answer:
                layout = replace(layout, header=cells)
            return layout, row if is_header else row - 1
    row, cells = max(rows, key=lambda each: (-len(request.missing(each[1])), len(_filled(each[1]))))
    raise _refusal(cells, top[row:], request, table.place(row))


def by_titles(
    cells: list[str], below: Batch, request: Request, place: str, loosely: bool
) -> Layout | None:
    """If these cells are a header."""
    if request.is_by_position("winner") and all(map(request.is_by_position, request.columns)):
        return None  # any row would do
    named = request.named(cells)
    if named is None or not Titles(cells, named).parts(request.question, loosely):
        return None
    cells = _above_their_columns(cells, below)
    return _titled(cells, request.named(cells), below, request, place)


def _titled(
    cells: list[str], named: Named | None, below: Batch, request: Request, place: str
) -> Layout | None:
    titles = Titles(cells, named)
    if named is None or not (parts := titles.parts(request.question, loosely=True)):
        return None
    titles.check(parts, place)
    notes = []
    is_plain = titles.parts(request.question) == parts
    is_odd_by_guess = (
        parts.question == ODD_ONE_OUT.name and "winner" in named and not request.question
    )
    if not is_plain or is_odd_by_guess:
        uses = (
            f"{use} ({', '.join(cells[at] for at in own)})"
            for use, own in parts.uses.items()
            if own
        )
        notes.append(
            f"going by their titles, the columns are taken as {', '.join(uses)}; if they are not, "
            "name them, and give --question"
        )
    return layout_of(parts, titles.details(), cells, below, request, place, notes)


def _above_their_columns(header: list[str], below: Batch) -> list[str]:
    """NumPy puts a # before the titles, and R gives none to its column of row numbers."""
    rows = list(takewhile(lambda cells: number(cells[0]) is not None, filter(any, below)))
    if header[0] == "#" and len(header) > len(next(filter(any, below), header)):
        return header[1:]
    if len(rows) < 2 or any(len(cells) != len(header) + 1 for cells in rows):
        return header
    are_numbered = len({cells[0] for cells in rows}) == len(rows)
    return ["", *header] if are_numbered and any(cells[-1].strip() for cells in rows) else header


def _untitled(
    first: list[str], below: Batch, request: Request, place: str
) -> tuple[Layout, bool] | None:
    """The layout where no titles tell it, and whether the first row is a header all the same."""
    words = recurring(below, but=first)
    strange = [cell for cell in _filled(first) if number(cell) is None and plain(cell) not in words]
    numbers = [cell for cell in _filled(first) if number(cell) is not None]
    # With titles that are numbers, a number that the user gives is a title and not a position.
    if _count_up(numbers) and (first[0].strip() in ("", "0") or strange):
        named = request.named(first, numbers_are_titles=True)
        if layout := _titled(first, named, below, request, place):
            return layout, True
    if any(is_title(plain(cell)) for cell in strange):
        first = _above_their_columns(first, below)
        layout = _titled(first, request.named(first), below, request, place)
        return (layout, True) if layout else None
    if _count_up(_filled(first)) and (strange or _is_unlike(first, below)):
        layout = _bare(_above_their_columns(first, below), below, request, place)
        return (layout, True) if layout else None
    if strange and "winner" not in request.columns:
        return None
    if (layout := _bare(first, [first, *below], request, place)) is None:
        return None
    if _count_up(_filled(first)) and numbers[:1] == ["0"]:
        note = f"{', '.join(numbers)} could be the titles that pandas gives an array"
        layout.notes.append(
            (place, f"{note}. They are taken as an answer; if they are none, delete the row")
        )
    return layout, False


def _bare(first: list[str], rows: Batch, request: Request, place: str) -> Layout | None:
    """By the positions that the user gave, and for the rest by the columns' order."""
    if (named := request.named(first)) is None:
        return None
    blanks, notes = [""] * len(first), []
    titles, taken = Titles(blanks, named), {at for columns in named.values() for at in columns}
    free = [at for at, cell in enumerate(first) if cell.strip() and at not in taken]
    parts = titles.parts(request.question)
    if not parts or not (parts.others or parts.shown or parts.picks[1:] or not free):
        parts = _in_order(free, named, request)
        if not parts and free and _counts_rows(rows, free[0]):
            notes.append(f"column {free[0] + 1} counts the rows, and is passed over")
            parts = _in_order(free[1:], named, request)
        if not parts:
            return None
        notes.append(_assumed(parts, request))
    if _counts_rows(rows, at := min(parts.columns)):
        notes.append(f"column {at + 1} counts the rows, but is taken for items; is it an index?")
    return layout_of(parts, titles.details(), blanks, rows, request, place, notes)


def _in_order(free: list[int], named: Named, request: Request) -> Parts | None:
    """The columns that were not named, as the rest of an answer's row."""
    kind, free = KINDS[request.question or TRIPLET.name], list(free)
    if named.keys() & ITEM_FIELDS - {"head", "winner"} or len(free) < 2:
        return None
    head = (named.get("head") or [free.pop(0)]) if kind.has_head else []
    if picks := named.get("winner"):
        if kind is PICK or len(free) == kind.options:
            return Parts(kind.name, head, picks, [], free)
    elif kind is PICK:
        count = request.picks or 1
        return Parts(kind.name, head, free[:count], free[count:], []) if len(free) > 1 else None
    else:
        picks = [free.pop(-1 if kind is ODD_ONE_OUT else 0)]
    return Parts(kind.name, head, picks, free, []) if len(free) == kind.options - 1 else None


def _assumed(parts: Parts, request: Request) -> str:
    is_odd = parts.question == ODD_ONE_OUT.name
    meant = sorted((at, use) for use, columns in parts.uses.items() for at in columns)
    note = (
        "no titles say what the columns hold, so columns "
        f"{', '.join(str(at + 1) for at, _ in meant)} are taken as "
        f"{', '.join(word for _, word in meant)}"
    )
    if request.question is None:
        return (
            f"{note}. For odd-one-out answers give --question odd_one_out; for another order, "
            "positions such as --head 3 --winner 1 --loser 2"
        )
    if is_odd and "winner" not in request.columns:
        return f"{note}. If the odd one comes first, as in cblearn, give --winner 1"
    return note


def recurring(rows: Batch, but: list[str]) -> set[str]:
    """The words in these rows, as titles. Rows that only have the words of `but` do not count."""
    own = {*map(plain, but)}
    others = ({*map(plain, cells)} for cells in rows)
    return {word for words in others if not own <= words for word in words}


def _filled(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def _is_caption(cells: list[str], request: Request) -> bool:
    """Not three unknown titles, which could be in any order, nor an answer with a slip in it."""
    numbers = sum(number(cell) is not None for cell in cells)
    is_short = len(_filled(cells)) < request.fewest_columns and numbers < 2
    return is_short or bool(re.match(r"#(?![0-9A-Fa-f]{6}$)", cells[0]))  # but for a colour


def _count_up(titles: list[str]) -> bool:
    """Whether they only count the columns, as 0, 1, 2 or V1, V2, V3 do."""
    matches = [_MADE_UP_TITLE.fullmatch(plain(title)) for title in titles]
    numbers = [int(match[1]) for match in matches if match]
    return len(titles) > 1 and numbers in (list(range(k, k + len(titles))) for k in (0, 1))


def _is_unlike(numbers: list[str], below: Batch) -> bool:
    """Whether the next row starts with a name of its own, or has no numbers."""
    cells = next(filter(any, below), numbers)
    has_row_name = bool(cells[0]) and not numbers[0]
    return has_row_name or all(number(cell) is None for cell in cells)


def _counts_rows(rows: Batch, column: int) -> bool:
    counter = [number(cells[column]) for cells in rows if len(cells) > column and any(cells)]
    is_counted = any(counter == list(range(k, k + len(counter))) for k in (0, 1))
    return len(counter) >= FEWEST_COUNTED and is_counted


def _refusal(cells: list[str], below: Batch, request: Request, place: str) -> InputError:
    found = ", ".join(map(checks.quoted, _filled(cells)[:TITLES_SHOWN]))
    found += ", ..." * (len(_filled(cells)) > TITLES_SHOWN)
    if missing := request.missing(cells):
        hint = "; positions count from 1" * missing[0].isdecimal()
        return InputError(f"{place}: no column {missing[0]!r} among {found}{hint}")
    if list(map(plain, cells[:4])) == ["winner", "loser", "left", "right"] and not request.columns:
        return InputError(f"{place}: no column head. Answers about pairs give an order, not a map")
    problem = f"{place}: found {found}, but not the columns"
    if all(number(cell) is not None for cell in _filled(cells)):
        return InputError(
            f"{problem} of an answer, and no titles. Say by their positions, from 1, what the "
            "columns hold: --participant 4, say, or --head 2 --winner 3 --loser 4, or --options "
            "1,2,3 --winner 4"
            + ". For odd-one-out answers or picks, give --question"
            * (not request.question)
        )
    if not request.question and Titles(cells).parts(ODD_ONE_OUT.name, loosely=True):
        return InputError(
            f"{problem} of a triplet. If the odd one of three was chosen, give --question "
            "odd_one_out; else name the columns with --head, --left, --right and --winner"
        )
    advice = f"{ADVICE[request.question or TRIPLET.name]}. A column's position, from 1, will do too"
    listing = Counter(c for row in below for c, cell in enumerate(row) if lists.is_bracketed(cell))
    if listing and (at := listing.most_common(1)[0][0]) < len(cells):
        advice += f". --options can be one column of lists, such as {checks.quoted(cells[at])}"
    if request.question is None:
        advice += ". For odd-one-out answers or picks, give --question"
    return InputError(f"{problem} {advice}")
