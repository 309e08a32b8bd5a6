"""A table's layout: the kind of question, and which column holds what.

Titles or positions give a first idea. The table's first rows then settle the rest: whether cells
are lists, whether a column counts answers or rows, and whether the reading has a rival.
"""

import json
import re
import shlex
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from frft_engine.answers.kinds import KINDS
from frft_engine.answers.kinds.base import Kind
from frft_engine.answers.kinds.menus import ODD_ONE_OUT, PICK
from frft_engine.answers.kinds.ordering import BEST_WORST, LIST, PAIR, Ordering
from frft_engine.answers.read import details
from frft_engine.answers.read.cells import FEWEST_COUNTED, Batch, counts_up, filled, number, plain
from frft_engine.answers.read.request import Request
from frft_engine.answers.read.titles import (
    ITEM_FIELDS,
    ITEM_TITLES,
    LOOSE_WINNERS,
    Named,
    Parts,
    Titles,
    sized,
)
from frft_engine.answers.table import DETAILS
from frft_engine.common.checks import quoted
from frft_engine.common.errors import InputError

ENOUGH_ROWS = 10  # for a pattern in them to be more than chance


@dataclass(frozen=True, eq=False)
class Layout:
    kind: Kind
    parts: Parts  # a column of lists stands in them once for each entry that it gives
    shapes: dict[int, "Shape"]  # of the lists, by column
    details: dict[str, int]
    phases: list[int]  # the columns that may mark practice and checks
    titles: list[str]  # one for each column; blank where the table has none
    hints: dict[str, int]  # the columns that seem to hold a field, and are not read
    notes: list[tuple[str, str]]  # where, and what
    header: list[str] = field(default_factory=list)  # the row itself, to know it again

    def title(self, column: int) -> str:
        return self.titles[column].strip() or f"column {column + 1}"

    @property
    def unused(self) -> list[int]:
        used = {*self.parts.columns, *self.details.values(), *self.phases}
        return [at for at, title in enumerate(self.titles) if at not in used and title.strip()]

    @property
    def row_columns(self) -> list[str]:
        """For each item of an answer's row, its column as a flag takes it; none if that varies."""
        if self.parts.shown or self.shapes:
            return []
        start, columns = self.kind.first_pick, [*self.parts.head, *self.parts.others]
        columns[start:start] = self.parts.picks
        is_word = [number(self.titles[at] or "0") is None for at in columns]
        return [self.titles[at] if all(is_word) else str(at + 1) for at in columns]

    @property
    def labels(self) -> list[int]:
        """The columns that an order's answers may be ranked by."""
        if not isinstance(self.kind, Ordering):
            return []
        return [
            *self.unused,
            *self.phases,
            *(at for name, at in self.details.items() if name in ("participant", "role")),
        ]

    @property
    def is_our_own(self) -> bool:
        """Whether it is that of `Answers.table`, in which every row and name is as it seems."""
        return _ends_as_our_own(self.titles)

    @property
    def has_row_and_options(self) -> bool:
        """Whether it has both the ordered answer and the options as shown, as our exports do."""
        return bool(self.parts.others and self.parts.shown)


def layout_of(
    parts: Parts,
    found: dict[str, int],
    titles: list[str],
    sample: Batch,
    request: Request,
    place: str,
    notes: list[str],
) -> Layout:
    """From the columns of the items, and those `found` for details. `sample` is the first rows."""
    rows = [cells + [""] * (len(titles) - len(cells)) for cells in sample if any(cells)]
    if _has_other_names_for_the_sides(parts, rows, request):
        parts = parts._replace(shown=[])
    parts, shapes = _with_lists(parts, rows, place)
    kind, parts = sized(parts, request.picks, place)
    _check(kind, parts, request, rows, place)
    end = len(titles) - len(DETAILS) if _ends_as_our_own(titles) else len(titles)
    free = [at for at in range(end) if at not in (*parts.columns, *found.values())]
    if isinstance(kind, Ordering) and not request.question and request.usual != PAIR.name:
        no_heads = {*details.TIE_TITLES, *details.SET_TITLES}
        unknown = [at for at in free if plain(titles[at]) not in no_heads]
        _check_no_head(parts, titles, rows, unknown, place)
    if ties := [at for at in free if plain(titles[at]) in details.TIE_TITLES]:
        found["tie"] = ties[0]
    if "count" not in request.columns:  # whether the column is one, only all its rows can tell
        likely = [found.pop("count")] if "count" in found else []
        likely += [at for at in free if details.may_be_counts(titles[at])]
        for at in [at for at in likely if not _numbers_trials(rows, at, found)][:1]:
            found["count"] = at
    phases = [at for at in free if details.is_of_phases(titles[at])]
    columns = {at: [cells[at] for cells in rows] for at in (*free, *found.values())}
    hints = {details.may_hold(titles[at], columns[at]): at for at in reversed(free)}
    # A column of answers beside one of responses may be the key to them.
    if plain(titles[parts.picks[0]]) == "answer" and "winner" not in request.columns:
        for at in free:
            if plain(titles[at]) in LOOSE_WINNERS:
                hints.setdefault("winner", at)
    for at in [*phases, found["role"]] if "role" in found else phases:
        unclear = (c for c in dict.fromkeys(columns[at]) if details.may_be_practice(c, titles[at]))
        if word := next(unclear, None):
            note = f"rows whose {titles[at]} is {word!r} are fitted"
            notes = [*notes, f"{note}; if they are not to be, put practice or catch there"]
    return Layout(
        kind=kind,
        parts=parts,
        shapes=shapes,
        details=found,
        phases=phases,
        titles=titles,
        hints={name: at for name, at in hints.items() if name},
        notes=[(place, note) for note in notes],
    )


def _ends_as_our_own(titles: list[str]) -> bool:
    return tuple(map(plain, titles[-len(DETAILS) :])) == DETAILS


def _check_no_head(
    parts: Parts, titles: list[str], rows: Batch, free: list[int], place: str
) -> None:
    """What looks like pairs or lists may have a head, with a title that we do not know."""
    ours, theirs = ("pairs", "triplets") if parts.question == PAIR.name else ("lists", "picks")
    items = {cells[at].strip() for cells in rows for at in parts.shown or parts.columns}
    for at in free:
        column = filled([cells[at] for cells in rows])
        is_an_option = _mostly([row[at] in (row[own] for own in parts.columns) for row in rows])
        are_items = [cell in items for cell in column]
        could_be_heads = any(are_items) if len(rows) < ENOUGH_ROWS else _mostly(are_items)
        if titles[at] and could_be_heads and not (is_an_option or _counts_rows(rows, at)):
            raise InputError(
                f"{place}: these are {ours}, or else {theirs} whose head is in a column "
                f"such as {quoted(titles[at])}; give --question {parts.question}, or "
                f"--head {shlex.quote(titles[at])}"
            )


def _numbers_trials(rows: Batch, column: int, found: dict[str, int]) -> bool:
    """Whether it nearly always takes the same step from a participant's row to their next."""
    last, steps = dict[str, float](), Counter[float]()
    for cells in rows:
        who = cells[found["participant"]] if "participant" in found else ""
        if (value := number(cells[column])) is not None:
            if who in last:
                steps[value - last[who]] += 1
            last[who] = value
    [(step, count)] = steps.most_common(1) or [(0, 0)]
    fewest = ENOUGH_ROWS // 2 if step == 1 else ENOUGH_ROWS  # a few sorted counts may fall evenly
    return step != 0 and count >= max(fewest, 0.9 * steps.total())


def _has_other_names_for_the_sides(parts: Parts, rows: Batch, request: Request) -> bool:
    """Whether left and right call the items otherwise than the given winner and loser do."""
    if "loser" not in request.columns or "left" in request.columns or not parts.others:
        return False
    losers = [(cells[parts.others[0]].strip(), cells) for cells in rows]
    agree = [loser in (cells[at].strip() for at in parts.shown) for loser, cells in losers if loser]
    return not _mostly(agree)


def _with_lists(parts: Parts, rows: Batch, place: str) -> tuple[Parts, dict[int, "Shape"]]:
    shapes = {}
    rows = [cells for cells in rows if cells[parts.picks[0]].strip()]
    if len(parts.shown) == 1:
        [at] = parts.shown
        if not (shape := Shape.usual((cells[at] for cells in rows), fewest=2)):
            cause = "--options must be several columns, or one of lists"
            raise InputError(f"{place}: {cause if rows else 'no answers follow'}")
        shapes[at], parts = shape, parts._replace(shown=[at] * (shape.length - (at in parts.head)))
    if len(parts.picks) == 1 and not parts.others:
        [at] = parts.picks
        listing = [cells[at] for cells in rows if _lists_picks(cells, parts)]
        if len(listing) > len(rows) / 2 and (shape := Shape.usual(listing, fewest=1)):
            shapes[at], parts = shape, parts._replace(picks=[at] * shape.length)
    return parts, shapes


def _lists_picks(cells: list[str], parts: Parts) -> bool:
    """Whether the cell lists picks, and is not one option with brackets or spaces in its name."""
    cell, options = cells[parts.picks[0]].strip(), [cells[at].strip() for at in parts.shown]
    if len(set(parts.shown)) == 1:
        options = entries(options[0])
    may_be_several = parts.question == PICK.name or (not parts.question and len(parts.shown) > 2)
    is_list = is_bracketed(cell) or (may_be_several and len(entries(cell)) > 1)
    return is_list and cell not in options


def _check(kind: Kind, parts: Parts, request: Request, rows: Batch, place: str) -> None:
    if request.question not in (None, kind.name):
        raise InputError(f"{place}: the table has {kind.name} answers, not {request.question} ones")
    if request.picks not in (None, kind.picks):
        raise InputError(f"{place}: these are {kind.name} answers; picks is for the question pick")
    allowed = kind.options, kind.options + kind.has_ties
    if request.choices and parts.shown and len(request.choices) not in allowed:
        raise InputError(f"{place}: --choices needs a value for each of the {kind.options} options")
    for first, second in combinations((*ITEM_TITLES, *details.TITLES), 2):
        if request.columns.get(first) and request.columns[first] == request.columns.get(second):
            given = request.columns[first][0]
            raise InputError(f"{place}: column {given} is given as both {first} and {second}")
    if not parts.shown and _names_places(kind, parts, request, rows):
        raise InputError(
            f"{place}: these answers name places and not items, which takes a table that has the "
            "options as they were shown; name their columns with --left and --right, or --options"
        )


def _names_places(kind: Kind, parts: Parts, request: Request, rows: Batch) -> bool:
    """Whether the winners are the same few words that name no item, as keys are."""
    answers = [cell for cells in rows if (cell := cells[parts.picks[0]].strip().casefold())]
    if request.choices:
        return kind.options > 2 or _mostly([answer in request.choices for answer in answers])
    items = {cells[at].strip().casefold() for cells in rows for at in parts.head + parts.others}
    are_few = len({*answers}) <= kind.options + 1 < len(items) and len(answers) >= ENOUGH_ROWS
    return "winner" in request.columns and are_few and items.isdisjoint(answers)


def _mostly(truths: list[bool]) -> bool:
    return sum(truths) > len(truths) / 2


# A table with no titles.

BY_ORDER = "no titles say what the columns hold"


def bare_layout(rows: Batch, first: list[str], request: Request, place: str) -> Layout | None:
    """By the positions that the user gave, or else by order. `first` shows the filled columns."""
    if (named := request.named(first)) is None:
        return None
    blanks, notes = [""] * len(first), []
    titles, taken = Titles(blanks, named), {at for columns in named.values() for at in columns}
    free = [at for at, cell in enumerate(first) if cell.strip() and at not in taken]
    parts = titles.parts(request.question)
    if not parts or (free and len(parts.columns) < 3 and not parts.shown and not parts.others):
        parts = _in_order(free, named, request)
        if not parts and free and _counts_rows(rows, free[0]):
            notes.append(f"column {free[0] + 1} counts the rows, and is passed over")
            parts = _in_order(free[1:], named, request)
        if not parts:
            return None
        notes.append(_assumed(parts, request))
    if _counts_rows(rows, at := min(parts.columns)):
        notes.append(f"column {at + 1} counts the rows, but is taken for items; is it an index?")
    if first in rows[:1] and filled(first) == [str(k) for k in range(len(filled(first)))]:
        notes.append(
            f"{', '.join(filled(first))} could be the titles that pandas gives an array. They are "
            "taken as an answer; if they are none, delete the row"
        )
    return layout_of(parts, titles.details(), blanks, rows, request, place, notes)


def _in_order(free: list[int], named: Named, request: Request) -> Parts | None:
    """The columns that were not named, as the rest of an answer's row."""
    kind, free = KINDS[request.question or request.usual], list(free)
    if named.keys() & ITEM_FIELDS - {"head", "winner"} or len(free) < 2:
        return None
    if kind is LIST:
        count = request.picks or len(free)
        return Parts(kind.name, [], free[:count], free[count:], [])
    if kind is BEST_WORST:
        return Parts(kind.name, [], [free[0], free[-1]], free[1:-1], [])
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


def _counts_rows(rows: Batch, column: int) -> bool:
    counter = [number(cells[column]) for cells in rows if len(cells) > column and any(cells)]
    return len(counter) >= FEWEST_COUNTED and counts_up(counter)


def _assumed(parts: Parts, request: Request) -> str:
    uses = sorted((at, use) for use, columns in parts.uses.items() for at in columns)
    note = (
        f"{BY_ORDER}, so columns {', '.join(str(at + 1) for at, _ in uses)} are taken as "
        f"{', '.join(use for _, use in uses)}"
    )
    if request.question is None and parts.question != PAIR.name:
        return (
            f"{note}. For odd-one-out answers give --question odd_one_out; for another order, "
            "positions such as --head 3 --winner 1 --loser 2"
        )
    if parts.question == ODD_ONE_OUT.name and "winner" not in request.columns:
        return f"{note}. If the odd one comes first, as in cblearn, give --winner 1"
    return note


# Several options or picks in one cell, as JavaScript, Python, R or a person would list them.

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
    """The length and the form of a column's lists."""

    length: int
    has_brackets: bool

    @classmethod
    def usual(cls, cells: Iterable[str], fewest: int) -> "Shape | None":
        """The commonest, and of two the longer, since screens have fewer buttons than questions."""
        shapes = (cls(len(entries(cell)), is_bracketed(cell)) for cell in cells)
        counts = Counter(shape for shape in shapes if shape.length >= fewest)
        return max(counts, key=lambda shape: (counts[shape], shape), default=None)

    def entries(self, cell: str) -> list[str]:
        """Among lists in brackets, other text is one entry."""
        return entries(cell) if not self.has_brackets or is_bracketed(cell) else [cell]
