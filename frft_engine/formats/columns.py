"""Which column of a table of answers holds what."""

from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from frft_engine.errors import InputError
from frft_engine.formats.table import Row, number, plain

ROWS_ABOVE_HEADER = 50
ITEM_FIELDS = "head", "winner", "loser", "left", "right"
TITLES = {
    "head": ("head", "center", "centre", "anchor", "reference"),
    "winner": ("winner", "answer"),
    "loser": ("loser",),
    "left": ("left",),
    "right": ("right",),
    "participant": (
        "participant",
        "participantid",
        "puid",
        "workerid",
        "subject",
        "subjectid",
        "prolificpid",
    ),
    "role": ("role", "samplealg", "algident", "alglabel"),
    "seconds": ("seconds", "responsetime", "rt", "rtms", "responsetimems"),
    "excluded": ("excluded",),
}
# tripletTools has indexes under head, winner and loser, and beside them the names, which say more.
TRIPLETTOOLS = {"head": "center", "winner": "answer", "left": "left", "right": "right"}


class Layout(NamedTuple):
    columns: dict[str, int]
    header: list[str]  # empty for three bare columns


def top_rows(rows: Iterator[Row], named: Mapping[str, str], path: Path) -> list[Row]:
    """Takes those among which a header may be."""
    if unknown := named.keys() - TITLES.keys():
        raise InputError(f"columns can name {', '.join(TITLES)}; not {min(unknown)!r}")
    top = list(islice(rows, ROWS_ABOVE_HEADER))
    if not top:
        raise InputError(f"{path} is empty")
    return top


def has_triplet_titles(top: list[Row], named: Mapping[str, str], path: Path) -> bool:
    return any(match_triplet_titles(cells, named, f"{path}, row {row}") for row, cells in top)


def find_layout(
    top: list[Row], rows: Iterator[Row], named: Mapping[str, str], path: Path
) -> tuple[Layout, Iterator[Row]]:
    """Of triplets: the layout, and the rows below its header."""
    for at, (row, cells) in enumerate(top):
        if cells[0] == "#" and len(cells) > len(top[-1][1]):  # as numpy.savetxt marks a header
            cells = cells[1:]
        if columns := match_triplet_titles(cells, named, f"{path}, row {row}"):
            return Layout(columns, cells), chain(top[at + 1 :], rows)
    for below, (_, later) in enumerate(top):
        if not named and _is_bare(later) and all(_is_caption(r) for _, r in top[:below]):
            first = next(column for column, cell in enumerate(later) if cell.strip())
            columns = {field: first + k for k, field in enumerate(ITEM_FIELDS[:3])}
            return Layout(columns, []), chain(top[below:], rows)
    row, cells = max(top, key=lambda r: len(r[1]))
    found = ", ".join(map(repr, _filled(cells)))[:300]
    if missing := [title for title in named.values() if plain(title) not in map(plain, cells)]:
        raise InputError(f"{path}, row {row}: no column {missing[0]!r} among {found}")
    if list(map(plain, cells[:4])) == ["winner", "loser", "left", "right"] and not named:
        raise InputError(f"{path} has no column head. Answers about pairs give an order, not a map")
    raise InputError(
        f"{path}, row {row}: found {found}, but not the columns head, winner, loser or head, left, "
        "right, winner; name yours with --head, --winner, and --loser or --left and --right. For "
        "odd-one-out answers or picks, give --question"
    )


def _filled(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def _is_bare(cells: list[str]) -> bool:
    return len(_filled(cells)) == 3 and None not in map(number, _filled(cells))


def _is_caption(cells: list[str]) -> bool:
    """Not three unknown titles, which could be in any order, nor an answer with a slip in it."""
    numbers = sum(number(cell) is not None for cell in cells)
    return cells[0].startswith("#") or (len(_filled(cells)) < 3 and numbers < 2)


def match_triplet_titles(
    cells: list[str], named: Mapping[str, str], place: str
) -> dict[str, int] | None:
    titles = [plain(cell) for cell in cells]
    wanted = {field: plain(title) for field, title in named.items()}
    if not set(wanted.values()) <= set(titles):
        return None
    if not wanted.keys() & ITEM_FIELDS and set(TRIPLETTOOLS.values()) <= set(titles):
        wanted |= TRIPLETTOOLS
    # Where the options are named one way, columns that give them the other way are left alone.
    unused = {"loser"} if "left" in wanted else {"left", "right"} if "loser" in wanted else set()
    for field in TITLES.keys() - wanted.keys() - unused:
        if title := next(
            (t for t in TITLES[field] if t in titles and t not in wanted.values()), None
        ):
            wanted[field] = title
    if not {"left", "right"} <= wanted.keys():
        wanted = {field: title for field, title in wanted.items() if field not in ("left", "right")}
    if not {"head", "winner"} <= wanted.keys() or not wanted.keys() & {"loser", "left"}:
        return None
    for title in wanted.values():
        if titles.count(title) > 1:
            raise InputError(f"{place}: two columns are called {title!r}; rename one")
    return {field: titles.index(title) for field, title in wanted.items()}
