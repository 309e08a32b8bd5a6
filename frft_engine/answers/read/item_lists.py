"""Read a list of items: a text file with one to a line, or a table with a column of names."""

from pathlib import Path

from frft_engine.answers.read import containers, workbooks
from frft_engine.answers.read.cells import Row, in_one_order, plain, suffix
from frft_engine.answers.write import unguard
from frft_engine.common.errors import InputError

TITLES = "item", "items", "name", "names", "label", "text", "word", "words", "stimulus"
ROWS_ABOVE_HEADER = 5


def read_item_list(path: Path, encoding: str | None = None) -> list[str]:
    if suffix(path) in (".csv", ".tsv", *workbooks.SUFFIXES):
        rows = containers.read_rows(path, 2, encoding, separators="\t;,")
        named = _names_in_table(list(rows), path)
    else:
        lines = enumerate(containers.read_text(path, encoding).splitlines(), 1)
        named = [(row, line.strip()) for row, line in lines if line.strip()]
    first_row: dict[str, int] = {}
    for row, name in named:
        if not name:
            raise InputError(f"{path}, row {row}: the item's name is missing")
        if first_row.setdefault(name, row) != row:
            raise InputError(f"{path}, row {row}: {name!r} is in row {first_row[name]} already")
    return list(first_row)


def _names_in_table(rows: list[Row], path: Path) -> list[tuple[int, str]]:
    for at, (_, header) in enumerate(rows[:ROWS_ABOVE_HEADER]):
        titles = list(map(plain, header))
        if title := next((title for title in TITLES if title in titles), None):
            column, width = titles.index(title), len(header)
            rows = list(in_one_order(header, rows[at + 1 :]))
            break
    else:
        column, width = 0, 1
    for row, cells in rows:
        if any(map(str.strip, cells[width:])):
            raise InputError(
                f'{path}, row {row}: more cells than expected; title the column of names "item", '
                "and put quotation marks around names that hold the separator"
            )
    return [(row, unguard(cells[column]) if column < len(cells) else "") for row, cells in rows]
