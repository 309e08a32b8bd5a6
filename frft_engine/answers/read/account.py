"""Tells the user how their files were read."""

from collections.abc import Iterable
from pathlib import PurePath

from frft_engine.answers.read.collector import Cells
from frft_engine.answers.read.containers import Tables
from frft_engine.answers.read.layout import Layout
from frft_engine.answers.table import Answers

MOST_NAMED = 8


def lines(
    name: str, cells: Cells, in_milliseconds: set[str], answers: Answers, rows: int
) -> list[str]:
    """The kind, the columns, and the rows used and left out."""
    layout, count = cells.layouts[0], len(cells.tables)
    source = PurePath(name if count > 1 else cells.tables[0].name).name or name
    if count > 1:
        source = f"{count:,} tables in {source}"
    ways = dict.fromkeys(_columns(each, in_milliseconds) for each in cells.layouts)
    first = f"Read {source} as {layout.kind.description} answers: {next(iter(ways))}"
    if len(ways) > 1:
        first += f"; and by {len(ways) - 1:,} more header{'s' * (len(ways) > 2)}"
    if layout.unused:
        first += f". Not used: {_some(map(layout.title, layout.unused))}"
    second = f"Rows: {(used := len(answers)):,} used"
    if unfitted := len(answers.rows) - used:
        second += f", {unfitted:,} read but not fitted"
    return [first, f"{second}, {rows - len(answers.rows):,} left out"]


def _columns(layout: Layout, in_milliseconds: set[str]) -> str:
    uses = layout.parts.uses | {detail: [at] for detail, at in layout.details.items()}
    uses |= {"any marks of practice": layout.phases}
    if layout.parts.shown and layout.kind.options > 2:
        uses.pop("other", None)
    told = []
    for use, columns in uses.items():
        if titles := ", ".join(dict.fromkeys(map(layout.title, columns))):
            unit = ", in milliseconds" * (use == "seconds" and titles in in_milliseconds)
            told.append(use if titles == use and not unit else f"{use} ({titles}{unit})")
    return ", ".join(told)


def of_files(tables: Tables) -> list[str]:
    notes = _first_of(tables.notes, "files")
    if failed := {name: error for name, error in tables.passed_over.items() if error}:
        cause = str(tables.first_error()).partition("; ")[0]  # its advice is for a file by itself
        notes.append(f"no answers were read from {_some(failed)}. See {cause}")
    if others := [name for name in tables.passed_over if name not in failed]:
        notes.append(f"passed over, as no tables: {_some(others)}")
    return notes


def of_layouts(layouts: list[Layout]) -> list[str]:
    """Each file with no titles has its own, and they all say the same."""
    by_kind: dict[str, list[str]] = {}
    for layout in layouts:
        for place, note in layout.notes:
            by_kind.setdefault(note, []).append(f"in {place}: {note}")
    return [note for notes in by_kind.values() for note in _first_of(notes, "tables")]


def _first_of(notes: list[str], what: str) -> list[str]:
    return [f"{notes[0]} (likewise in {len(notes) - 1:,} more {what})"] if notes[1:] else notes[:]


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    more = f" and {len(listed) - MOST_NAMED:,} more" if len(listed) > MOST_NAMED else ""
    return ", ".join(listed[:MOST_NAMED]) + more
