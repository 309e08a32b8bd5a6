"""Each participant's group, from a column of a table of participants or of answers."""

from itertools import islice
from pathlib import Path
from typing import NamedTuple

from frft_engine.answers.read.cells import ROWS_ABOVE_HEADER, Table, filled, plain
from frft_engine.answers.read.containers import Tables, distinct_labels
from frft_engine.answers.read.details import TITLES
from frft_engine.answers.write import unguard
from frft_engine.common.errors import InputError
from frft_engine.common.wording import listed

ID_TITLES = *TITLES["participant"], "id"

Members = dict[tuple[str, str], str]  # for a participant and a group, where that is first said


class Header(NamedTuple):
    person: int | None  # the column of ids, if there is one
    group: int
    width: int


def read_groups(
    path: Path, column: str, participant: str | None = None, encoding: str | None = None
) -> dict[str, str]:
    """`participant` is a title to try before the usual ones. Blank cells are skipped.

    Of several tables, one that names nobody is one person's, as a table of answers is.
    """
    tables = Tables([path], columns=2, encoding=encoding)
    id_titles = (plain(participant), *ID_TITLES) if participant else ID_TITLES
    found: dict[str, Members] = {}
    for table in tables:
        try:
            found[table.label] = _members(table, column, id_titles)
        except InputError as error:
            tables.pass_over(table.name, table.was_named, error)
    if not found:
        raise tables.first_error()
    tables.warn()
    first_seen: dict[str, tuple[str, str]] = {}
    for label, members in zip(distinct_labels(list(found)), found.values(), strict=True):
        if len(found) > 1 and not any(person for person, _ in members):
            members = {(label, group): place for (_, group), place in members.items()}
        for (person, group), place in members.items():
            earlier, earlier_place = first_seen.setdefault(person, (group, place))
            if person and group != earlier:
                raise InputError(
                    f"{place}: participant {person!r} has {column} {group!r}, but {earlier!r} in "
                    f"{earlier_place.removeprefix(f'{path}, ')}; each must have one. To compare "
                    "the same people under two conditions, give a file of answers for each"
                )
    first_seen.pop("", None)
    if not first_seen:
        raise InputError(f"{path} has no row with both a participant and their {column}")
    return {person: group for person, (group, _) in first_seen.items()}


def _members(table: Table, column: str, id_titles: tuple[str, ...]) -> Members:
    rows, above, members = table.rows(), [], Members()
    for row, cells in islice(rows, ROWS_ABOVE_HEADER):
        if header := _header(cells, column, id_titles, table.place(row), table.was_named):
            break
        above.append((not {*id_titles}.isdisjoint(map(plain, cells)), row, cells))
    else:
        if not above:
            raise InputError(f"{table.name} is empty")
        has_ids, row, cells = max(above, key=lambda each: (each[0], len(each[2])))
        missing = column if has_ids or not table.was_named else "participant"
        titles = listed(filled(cells), most=30)
        raise InputError(f"{table.place(row)}: no column {missing!r} among {titles}")
    for row, cells in rows:
        if (said := (_cell(cells, header.person), _cell(cells, header.group))) not in members:
            place, has_ids = table.place(row), header.person is not None
            if later := _header(cells, column, id_titles, place, has_ids):  # of a file joined on
                header = later
                continue
            members[said] = place
        if filled(cells[header.width :]):
            raise InputError(
                f"{table.place(row)}: {len(cells)} cells where {header.width} were expected; "
                "put quotation marks around names that hold the separator"
            )
    return {(person, group): place for (person, group), place in members.items() if group}


def _header(
    cells: list[str], column: str, id_titles: tuple[str, ...], place: str, needs_ids: bool
) -> Header | None:
    """None if these cells are not the titles."""
    titles, group = list(map(plain, cells)), plain(column)
    person = next((title for title in id_titles if title in titles), None)
    if not group or group not in titles or (needs_ids and not person):
        return None
    for title in person, group:
        if title and titles.count(title) > 1:
            raise InputError(f"{place}: two columns are called {title!r}; rename one")
    return Header(titles.index(person) if person else None, titles.index(group), len(cells))


def _cell(cells: list[str], at: int | None) -> str:
    return unguard(cells[at]) if at is not None and at < len(cells) else ""
