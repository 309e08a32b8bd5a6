"""Lists of items: a text file with a name on each line, or a table with a column of names.

A table may also have a column of texts, which participants are shown in place of the names.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from frft_engine.answers.read import containers, workbooks
from frft_engine.answers.read.cells import Row, filled, in_one_order, plain, suffix
from frft_engine.answers.write import unguard
from frft_engine.common.errors import InputError

# Titles of the column of names, best first. Those of texts serve where there is no other.
NAME_TITLES = "item", "items", "name", "names", "label"
TITLES = *NAME_TITLES, "text", "word", "words", "stimulus"
TEXT_TITLES = "text", "word", "sentence", "phrase", "statement", "passage", "essay", "content"
EVERYDAY_WORDS = "label", "text", "word"  # titles that a list of words may well start with
ROWS_ABOVE_HEADER = 5
_CAPTION_MARKS = re.compile(r"^# |:( |$)")  # as in "# Nouns" and "Exported: 2 May"


class UnclearList(InputError):
    """A table whose title or texts are in doubt. A study that has stored its items can go on."""


class Entry(NamedTuple):
    row: int
    name: str
    text: str = ""


def read_items(path: Path, encoding: str | None = None) -> dict[str, str]:
    """The text to show for each name, in the file's order. Without texts, it is the name."""
    if suffix(path) in (".csv", ".tsv", *workbooks.SUFFIXES):
        entries = _in_table(list(containers.read_rows(path, 2, encoding, separators="\t;,")), path)
    else:
        lines = enumerate(containers.read_text(path, encoding).splitlines(), 1)
        entries = [Entry(row, line.strip()) for row, line in lines if line.strip()]
    has_texts, first_row = any(entry.text for entry in entries), dict[str, int]()
    for row, name, text in entries:
        if not name:
            raise InputError(f"{path}, row {row}: the item's name is missing")
        if has_texts and not text:
            raise UnclearList(f"{path}, row {row}: the text of {name!r} is missing")
        if first_row.setdefault(name, row) != row:
            raise InputError(f"{path}, row {row}: {name!r} is in row {first_row[name]} already")
    return {name: text or name for _, name, text in entries}


def _in_table(rows: list[Row], path: Path) -> list[Entry]:
    if rows and filled(rows[0][1]) == ["sep="]:  # it tells Excel the separator
        rows = rows[1:]
    width, columns = 1, [0]
    if (at := _header_at(rows, path)) is not None:
        row, header = rows[at]
        width, columns = len(header), _columns(header, f"{path}, row {row}")
        rows = list(in_one_order(header, rows[at + 1 :]))
    entries = []
    for row, cells in rows:
        if filled(cells[width:]):
            raise InputError(
                f'{path}, row {row}: more cells than expected; title the column of names "item", '
                "and put quotation marks around names that hold the separator"
            )
        entries.append(Entry(row, *(unguard(cells[k]) if k < len(cells) else "" for k in columns)))
    return entries


def _columns(header: list[str], place: str) -> list[int]:
    """The position of the names, and then that of the texts if there are any."""
    titles = list(map(plain, header))
    name = next(title for title in TITLES if title in titles)
    texts = [title for title in TEXT_TITLES if title in titles and name in NAME_TITLES]
    if len(texts) > 1 and texts[0] != "text":
        raise UnclearList(
            f"{place}: the columns {texts[0]!r} and {texts[1]!r} could both be what participants "
            'see; title the right one "text"'
        )
    return [titles.index(title) for title in (name, *texts[:1])]


def _header_at(rows: list[Row], path: Path) -> int | None:
    """The header's place among the rows. Only captions may stand above it."""
    top = enumerate(rows[:ROWS_ABOVE_HEADER])
    candidates = [at for at, (_, cells) in top if not {*map(plain, cells)}.isdisjoint(TITLES)]
    for at in candidates:
        if at + 1 in candidates and _starts_block(rows, at + 1) and len(filled(rows[at][1])) == 1:
            continue  # a caption such as "Items", with the header below it
        above, (row, cells), below = rows[:at], rows[at], rows[at + 1 :]
        starts_block = _starts_block(rows, at)
        if any(filled(own[1:]) for _, own in rows[at:]):
            if starts_block or all(len(filled(own)) < len(filled(cells)) for _, own in above):
                return at
            continue
        word = cells[0].strip()
        before, after = ([own[0].strip() for _, own in part] for part in (above, below))
        is_title = _is_title(word, before, after, starts_block)
        if is_title is None:
            raise UnclearList(
                f"{path}, row {row}: {word!r} may be the column's title, or an item. If it is the "
                'title, change it to "item" and remove any rows above it. If it is an item, add '
                'a first row "item"'
            )
        if is_title:
            return at
    return None


def _starts_block(rows: list[Row], at: int) -> bool:
    """Whether the row is the first, or has a blank line above it but none below."""
    row = rows[at][0]
    has_blank_below = at + 1 < len(rows) and rows[at + 1][0] > row + 1
    return at == 0 or (rows[at - 1][0] < row - 1 and not has_blank_below)


def _is_title(word: str, above: list[str], below: list[str], starts_block: bool) -> bool | None:
    """Whether a word such as "name" heads a list of one column. None if it may be an item too."""
    could_be_item = _is_written_like(word, below) and not _breaks_the_order(word, below)
    if starts_block:
        return None if could_be_item and plain(word) in EVERYDAY_WORDS else True
    if _is_written_like(word, above):
        return False
    has_captions = all(
        _CAPTION_MARKS.search(line) or not (line.isalpha() or _is_written_like(line, below))
        for line in above
    )
    return True if has_captions and (plain(word) == "item" or not could_be_item) else None


def _is_written_like(word: str, others: Sequence[str]) -> bool:
    """Whether one of the others has the same letter case, and is as much a single Latin word."""

    def form(text: str) -> tuple[bool, ...]:
        return text.isascii() and text.isalpha(), text.islower(), text.isupper()

    return form(word) in map(form, others)


def _breaks_the_order(word: str, below: list[str]) -> bool:
    """Whether the list is alphabetical, but for this word at its top."""
    return len(below) > 2 and below == sorted(below) and word > below[0]
