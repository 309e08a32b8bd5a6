"""A table's layout: the kind of question, and which column holds what."""

from dataclasses import dataclass, field
from itertools import combinations

from frft_engine.answers.kinds.base import Kind
from frft_engine.answers.kinds.menus import PICK
from frft_engine.answers.read import details, lists
from frft_engine.answers.read.cells import Batch, plain
from frft_engine.answers.read.lists import Shape
from frft_engine.answers.read.request import Request
from frft_engine.answers.read.titles import LOOSE_WINNERS, Parts, sized
from frft_engine.common.errors import InputError

FEWEST_KEYS = 10  # answers, before a few winners that never lose are more than chance


@dataclass(frozen=True, eq=False)
class Layout:
    kind: Kind
    parts: Parts  # a column of lists stands in them once for each entry that it gives
    shapes: dict[int, Shape]  # of the lists, by column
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
    def says_it_twice(self) -> bool:
        """As our own exports do, with the answer in order and the options as they were shown."""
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
    """`found` has the columns of details. `sample`, the first rows, settles what titles cannot."""
    rows = [cells + [""] * (len(titles) - len(cells)) for cells in sample if any(cells)]
    if _has_other_names_for_the_sides(parts, rows, request):
        parts = parts._replace(shown=[])
    parts, shapes = _with_lists(parts, rows, place)
    kind, parts = sized(parts, request.picks, place)
    _check(kind, parts, request, rows, place)
    free = [at for at in range(len(titles)) if at not in (*parts.columns, *found.values())]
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


def _has_other_names_for_the_sides(parts: Parts, rows: Batch, request: Request) -> bool:
    """As where the user takes indexes, and the sides have names. Else they check the answer."""
    if "loser" not in request.columns or "left" in request.columns or not parts.others:
        return False
    losers = [(cells[parts.others[0]].strip(), cells) for cells in rows]
    agree = [loser in (cells[at].strip() for at in parts.shown) for loser, cells in losers if loser]
    return not _mostly(agree)


def _with_lists(parts: Parts, rows: Batch, place: str) -> tuple[Parts, dict[int, Shape]]:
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
    """As opposed to naming one option, whose name has brackets or spaces in it."""
    cell, options = cells[parts.picks[0]].strip(), [cells[at].strip() for at in parts.shown]
    if len(set(parts.shown)) == 1:
        options = lists.entries(options[0])
    may_be_several = parts.question == PICK.name or (not parts.question and len(parts.shown) > 2)
    is_list = lists.is_bracketed(cell) or (may_be_several and len(lists.entries(cell)) > 1)
    return is_list and cell not in options


def _check(kind: Kind, parts: Parts, request: Request, rows: Batch, place: str) -> None:
    if request.question not in (None, kind.name):
        raise InputError(f"{place}: the table has {kind.name} answers, not {request.question} ones")
    if request.picks not in (None, kind.picks):
        raise InputError(f"{place}: these are {kind.name} answers; picks is for the question pick")
    if request.choices and parts.shown and len(request.choices) != kind.options:
        raise InputError(f"{place}: --choices needs a value for each of the {kind.options} options")
    for first, second in combinations(("head", "winner", "loser", "left", "right"), 2):
        if request.columns.get(first) == request.columns.get(second, []):
            given = request.columns[first][0]
            raise InputError(f"{place}: column {given} is given as both {first} and {second}")
    if not parts.shown and _names_places(kind, parts, request, rows):
        raise InputError(
            f"{place}: these answers name places and not items, which takes a table that has the "
            "options as they were shown; name their columns with --left and --right, or --options"
        )


def _names_places(kind: Kind, parts: Parts, request: Request, rows: Batch) -> bool:
    """As keys do: the same few words, which are the name of no item."""
    answers = [cell for cells in rows if (cell := cells[parts.picks[0]].strip().casefold())]
    if request.choices:
        return kind.options > 2 or _mostly([answer in request.choices for answer in answers])
    items = {cells[at].strip().casefold() for cells in rows for at in parts.head + parts.others}
    are_few = len({*answers}) <= kind.options + 1 < len(items) and len(answers) >= FEWEST_KEYS
    return "winner" in request.columns and are_few and items.isdisjoint(answers)


def _mostly(truths: list[bool]) -> bool:
    return sum(truths) > len(truths) / 2
