"""The layout of a table with no titles: by the positions that the user gave, or else by order."""

from frft_engine.answers.kinds import KINDS
from frft_engine.answers.kinds.menus import ODD_ONE_OUT, PICK
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.read.cells import FEWEST_COUNTED, Batch, counts_up, filled, number
from frft_engine.answers.read.layout import Layout, layout_of
from frft_engine.answers.read.request import Request
from frft_engine.answers.read.titles import ITEM_FIELDS, Named, Parts, Titles


def layout(rows: Batch, first: list[str], request: Request, place: str) -> Layout | None:
    """The cells of `first` show which columns there are. It may be the first of the rows."""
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


def _counts_rows(rows: Batch, column: int) -> bool:
    counter = [number(cells[column]) for cells in rows if len(cells) > column and any(cells)]
    return len(counter) >= FEWEST_COUNTED and counts_up(counter)


def _assumed(parts: Parts, request: Request) -> str:
    uses = sorted((at, use) for use, columns in parts.uses.items() for at in columns)
    note = (
        "no titles say what the columns hold, so columns "
        f"{', '.join(str(at + 1) for at, _ in uses)} are taken as "
        f"{', '.join(use for _, use in uses)}"
    )
    if request.question is None:
        return (
            f"{note}. For odd-one-out answers give --question odd_one_out; for another order, "
            "positions such as --head 3 --winner 1 --loser 2"
        )
    if parts.question == ODD_ONE_OUT.name and "winner" not in request.columns:
        return f"{note}. If the odd one comes first, as in cblearn, give --winner 1"
    return note
