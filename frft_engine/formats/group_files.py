"""Each participant's group, from a column of a table of participants or of answers."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from frft_engine.errors import InputError
from frft_engine.formats import table
from frft_engine.formats.columns import ROWS_ABOVE_HEADER, TITLES
from frft_engine.formats.csv_out import unguard
from frft_engine.formats.table import Row, plain

ID_TITLES = *TITLES["participant"], "id"


def read_groups(path: Path, column: str, participant: str | None = None) -> dict[str, str]:
    """`participant` is a title to try before the usual ones. Blank cells say nothing."""
    rows = table.read_rows(path, columns=2)
    header, id_at, group_at = _header(path, rows, column, participant)
    first_seen: dict[str, tuple[str, int]] = {}
    for row, cells in rows:
        if cells == header:  # several files joined into one
            continue
        if any(map(str.strip, cells[len(header) :])):
            raise InputError(
                f"{path}, row {row}: {len(cells)} cells where {len(header)} were expected; "
                "put quotation marks around names that hold the separator"
            )
        person, group = (unguard(cells[at]) if at < len(cells) else "" for at in (id_at, group_at))
        if not (person and group):
            continue
        earlier, earlier_row = first_seen.setdefault(person, (group, row))
        if group != earlier:
            raise InputError(
                f"{path}, row {row}: participant {person!r} has {column} {group!r}, but "
                f"{earlier!r} in row {earlier_row}; each must have one. To compare the same people "
                "under two conditions, give a file of answers for each"
            )
    if not first_seen:
        raise InputError(f"{path} has no row with both a participant and their {column}")
    return {person: group for person, (group, _) in first_seen.items()}


def _header(
    path: Path, rows: Iterator[Row], column: str, participant: str | None
) -> tuple[list[str], int, int]:
    """Takes the rows up to the titles. Gives those, and the places of the ids and the groups."""
    id_titles = (plain(participant), *ID_TITLES) if participant else ID_TITLES
    seen = []
    for row, cells in islice(rows, ROWS_ABOVE_HEADER):
        titles = list(map(plain, cells))
        id_title = next((title for title in id_titles if title in titles), None)
        if id_title and plain(column) and plain(column) in titles:
            for title in id_title, plain(column):
                if titles.count(title) > 1:
                    raise InputError(
                        f"{path}, row {row}: two columns are called {title!r}; rename one"
                    )
            return cells, titles.index(id_title), titles.index(plain(column))
        seen.append((row, cells, id_title))
    if not seen:
        raise InputError(f"{path} is empty")
    row, cells, id_title = max(seen, key=lambda each: (bool(each[2]), len(each[1])))
    found = ", ".join(repr(cell.strip()) for cell in cells if cell.strip())[:300]
    raise InputError(
        f"{path}, row {row}: no column {column if id_title else 'participant'!r} among {found}"
    )
