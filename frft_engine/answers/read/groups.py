"""Each participant's group, from a column of a table of participants or of answers."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from frft_engine.answers.read.cells import ROWS_ABOVE_HEADER, Row, Table, plain
from frft_engine.answers.read.containers import Tables, distinct_labels
from frft_engine.answers.read.details import TITLES
from frft_engine.answers.write import unguard
from frft_engine.common import checks
from frft_engine.common.errors import InputError

ID_TITLES = *TITLES["participant"], "id"

Entry = tuple[str, str, str]  # a participant, their group, and where that is said


def read_groups(
    path: Path, column: str, participant: str | None = None, encoding: str | None = None
) -> dict[str, str]:
    """`participant` is a title to try before the usual ones. Blank cells say nothing."""
    tables = Tables([path], columns=2, encoding=encoding)
    id_titles = (plain(participant), *ID_TITLES) if participant else ID_TITLES
    found: dict[str, list[Entry]] = {}
    for table in tables:
        try:
            found[table.label] = _entries(table, column, id_titles)
        except InputError as error:
            tables.pass_over(table.name, table.was_named, error)
    if not found:
        raise tables.first_error()
    tables.warn()
    first_seen: dict[str, tuple[str, str]] = {}
    for label, entries in zip(distinct_labels(list(found)), found.values(), strict=True):
        names_nobody = len(found) > 1 and not any(person for person, _, _ in entries)
        for person, group, place in entries:
            if person := label if names_nobody else person:
                earlier, earlier_place = first_seen.setdefault(person, (group, place))
                if group != earlier:
                    raise InputError(
                        f"{place}: participant {person!r} has {column} {group!r}, but {earlier!r} "
                        f"in {earlier_place.removeprefix(f'{path}, ')}; each must have one. To "
                        "compare the same people under two conditions, give a file of answers "
                        "for each"
                    )
    if not first_seen:
        raise InputError(f"{path} has no row with both a participant and their {column}")
    return {person: group for person, (group, _) in first_seen.items()}


def _entries(table: Table, column: str, id_titles: tuple[str, ...]) -> list[Entry]:
    """The first row of each participant and group. Joined files have a header for each."""
    rows, entries = table.rows(), dict[tuple[str, str], Entry]()
    header, places = _header(table, rows, column, id_titles)
    for row, cells in rows:
        person, group = (unguard(cells[at]) if 0 <= at < len(cells) else "" for at in places)
        if (person, group) not in entries:
            if new := _places(cells, column, id_titles, table.place(row), needs_id=places[0] >= 0):
                header, places = cells, new
                continue
            entries[person, group] = person, group, table.place(row)
        if any(map(str.strip, cells[len(header) :])):
            raise InputError(
                f"{table.place(row)}: {len(cells)} cells where {len(header)} were expected; "
                "put quotation marks around names that hold the separator"
            )
    return [entry for entry in entries.values() if entry[1]]


def _header(
    table: Table, rows: Iterator[Row], column: str, id_titles: tuple[str, ...]
) -> tuple[list[str], tuple[int, int]]:
    """Takes the rows up to the titles."""
    seen = []
    for row, cells in islice(rows, ROWS_ABOVE_HEADER):
        if places := _places(cells, column, id_titles, table.place(row), needs_id=table.was_named):
            return cells, places
        seen.append((row, cells, not {*id_titles}.isdisjoint(map(plain, cells))))
    if not seen:
        raise InputError(f"{table.name} is empty")
    row, cells, has_id = max(seen, key=lambda each: (each[2], len(each[1])))
    found = ", ".join(checks.quoted(cell.strip()) for cell in cells if cell.strip())[:300]
    missing = column if has_id or not table.was_named else "participant"
    raise InputError(f"{table.place(row)}: no column {missing!r} among {found}")


def _places(
    cells: list[str], column: str, id_titles: tuple[str, ...], place: str, needs_id: bool
) -> tuple[int, int] | None:
    """Those of the ids and the groups, if these cells are titles. -1 where there are no ids."""
    titles = list(map(plain, cells))
    id_title = next((title for title in id_titles if title in titles), None)
    if not plain(column) or plain(column) not in titles or (needs_id and not id_title):
        return None
    for title in filter(None, (id_title, plain(column))):
        if titles.count(title) > 1:
            raise InputError(f"{place}: two columns are called {title!r}; rename one")
    return titles.index(id_title) if id_title else -1, titles.index(plain(column))
