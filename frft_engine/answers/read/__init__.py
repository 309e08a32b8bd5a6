"""The one way in: files and data frames become `Answers` under one set of rules.

    containers, text, records, workbooks, frames    whatever was given, as tables of text (`cells`)
    shapes                                          those without a row per answer, given one
    titles, details, layout, headers                which column holds what
    collect, words, numbers                         the cells as codes, and what each stands for
    rows                                            which rows are answers
    assemble, folders, copies                       those rows as `Answers`, none lost or doubled
    replies                                         or else answers that name a question by its id

What has one sensible reading is read. What has two is refused, with the flag that picks one.
docs/files.md has the rules as users see them.
"""

import os
import warnings
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from functools import cache, reduce
from itertools import chain
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np

from frft_engine.answers.read import records
from frft_engine.answers.read.assemble import Assembly
from frft_engine.answers.read.cells import (
    BATCH_ROWS,
    ROWS_ABOVE_HEADER,
    Batch,
    Coded,
    check_rows,
    plain,
)
from frft_engine.answers.read.collect import Cells, Collector, Flaw
from frft_engine.answers.read.containers import Tables
from frft_engine.answers.read.folders import seems_to_hold_answers
from frft_engine.answers.read.frames import Frame, coded, is_frame
from frft_engine.answers.read.headers import Cutter
from frft_engine.answers.read.layout import BY_ORDER, Layout
from frft_engine.answers.read.request import Columns, Request
from frft_engine.answers.read.rows import EXCLUDED, Rows, left_out_note
from frft_engine.answers.read.shapes import reshaped
from frft_engine.answers.read.titles import is_title
from frft_engine.answers.table import Answers, informative
from frft_engine.answers.write import unguard
from frft_engine.common import checks, progress
from frft_engine.common.errors import InputError
from frft_engine.common.wording import counted, listed

FilePath = str | os.PathLike[str]


class Read(NamedTuple):
    """The answers in some files, with what a command tells of them."""

    answers: Answers
    account: list[str]  # lines that say how the files were read
    files: list[Path]  # those that gave answers, which an output must not replace
    columns: list[str]  # as `Layout.row_columns`


def read_answers(
    path: FilePath | Sequence[FilePath] | Any,
    *,
    columns: Columns | None = None,
    choices: Sequence[str] | None = None,
    question: str | None = None,
    picks: int | None = None,
    missing: Sequence[str] | None = None,
    encoding: str | None = None,
) -> Answers:
    """Read a table, a workbook, JSON records or a NumPy array; or several, in a folder or a zip.

    Whatever was assumed or left out gives a warning, and is in the result's `notes`. The flags
    that messages name are these arguments: `--head probe` is `columns={"head": "probe"}`.

    Args:
        path: The file or folder, or a list of them. A file may be gzipped. A DataFrame will do too.
        columns: Where to find "head", "winner", "loser", "left", "right", "options",
            "participant", "role", "seconds" or "count": by title, or by position from 1. "options"
            and "winner" take a list of columns too, or one whose cells are lists. For the last
            four, "" says that there is no such column.
        choices: What the winner column holds for each option in turn, if it names a place and not
            an item: ("0", "1") or ("f", "j") for left and right, say.
        question: "triplet", "odd_one_out", "pick", "pair", "list" or "best_worst".
            By default the titles tell, and rows without any are triplets.
        picks: For "pick", how many of a row's options to take as picked. By default as many as
            the table has, and 1 without titles.
        missing: The words that stand for no item, such as ["NA", "999"]; [] if NA is an item. By
            default NA, -1 and the like do, unless they come up as the items do.
        encoding: That of the text, such as "cp1251". By default UTF-8, or else Windows-1252.
    """
    request = Request.checked(columns, choices, question, picks, missing)
    if is_frame(path):
        answers = read_frame(Frame.of(path), request)
    else:
        paths = [path] if isinstance(path, str | os.PathLike) else path
        answers = read(paths, request, encoding).answers
    for note in answers.notes:
        warnings.warn(note, stacklevel=2)
    return answers


def read(
    paths: Sequence[FilePath], request: Request, encoding: str | None, items: Iterable[str] = ()
) -> Read:
    """Files and folders, whose notes the caller shows. `items` are surely items, even NA."""
    tables = Tables(checked_paths(paths), request.fewest_columns, encoding)
    cutter, collector, unread = Cutter(request), Collector(unguard), dict[str, Batch]()
    shape_notes = set[str]()
    try:
        for table in tables:
            table = records.with_fields(table, request.every([]))
            top: Batch = []
            table, shape = reshaped(table, request)
            shape_notes.add(shape.note if shape else "")
            try:
                sections = cutter.sections(table, top := next(table.batches, []))
                first = next(sections)
            except InputError as error:
                tables.pass_over(table.name, table.was_named, error)
                unread[table.name] = top[:ROWS_ABOVE_HEADER]
                continue
            for section in chain([first], sections):
                collector.add(table, section)
                check_rows(collector.count, tables.name)
                progress.tell(f"{collector.count:,} rows")
        if not collector.tables:
            raise tables.first_error()
        cells = collector.finish()
        answers, account = _answers(cells, cutter, request, tables.name, {*items})
    except InputError as error:
        if tables.notes:  # garbled text may well be the cause
            raise InputError(f"{error}. Note that {tables.notes[0]}") from None
        raise
    for name, top in unread.items():
        if seems_to_hold_answers(top, answers, cells.layouts[0]):
            raise InputError(
                f"{name} seems to hold answers too, but cannot be read as the others are. Give it "
                f"their titles; or move it away, or name the files to read. "
                f"{tables.passed_over[name]}"
            )
    notes = *_notes_on_files(tables), *sorted(shape_notes - {""}), *answers.notes
    files = [Path(table.name) for table in cells.tables]
    return Read(replace(answers, notes=notes), account, files, cells.layouts[0].row_columns)


def read_frame(frame: Frame, request: Request) -> Answers:
    """Its notes leave out what a program means to happen: exclusions, and columns by order."""
    checks.whole_number("the number of answers", len(frame.labels), 0, checks.MAX_TRIPLES)
    columns = list(map(coded, frame.columns))
    table, shape = reshaped(records.with_fields(frame.table(columns), request.every([])), request)
    spellings = defaultdict(list)

    def tidy(cell: str) -> str:
        spellings[text := cell if cell in frame.items else cell.strip()].append(cell)
        return text

    cutter, collector = Cutter(request), Collector(tidy)
    is_plain = not shape and len(frame.labels) > BATCH_ROWS and _is_plain(columns, request)
    if is_plain:  # then its first rows settle the layout, and the rest can come column by column
        table = frame.table([column[:BATCH_ROWS] for column in columns])
    for section in cutter.sections(table, next(table.batches)):
        collector.add(table, section)
    if is_plain:
        rest = [column[BATCH_ROWS:] for column in columns]
        is_filled = reduce(np.logical_or, (column.where(str.strip) for column in rest))
        flaws = np.where(is_filled, np.int8(Flaw.NONE), np.int8(Flaw.EMPTY))
        collector.add_columns(table, section.layout, BATCH_ROWS + 2, rest, flaws)
    if shape:  # it no longer has the frame's columns
        frame = frame._replace(columns=[np.zeros(1)] * len(section.layout.titles))
    answers, _ = _answers(collector.finish(), cutter, request, table.name, frame.items, frame)
    # A name keeps the spaces around it, as the caller's own list has them, unless they vary.
    items = (own[0] if len(own := spellings.get(item, [])) == 1 else item for item in answers.items)
    intended = f"{EXCLUDED}, left out", BY_ORDER
    notes = (note for note in answers.notes if not any(each in note for each in intended))
    shape_note = [shape.note] if shape and shape.note else []
    return replace(answers, items=tuple(items), notes=(*shape_note, *notes))


def _is_plain(columns: list[Coded], request: Request) -> bool:
    """Whether no row of a frame can be a header, and no field is wanted from within a cell."""
    is_a_title = cache(lambda text: is_title(plain(text), loosely=True))
    titles = sum(column.where(is_a_title).view(np.int8) for column in columns)
    return bool(np.max(titles) < 2) and not any("." in each for each in request.every([]))


def checked_paths(paths: Sequence[FilePath]) -> list[Path]:
    if any(checks.is_address(os.fspath(path)) for path in paths):
        raise InputError(
            "this reads files; for a study in a database, use Session.open(...).answers()"
        )
    if not paths:
        raise InputError("the list of files is empty")
    first: dict[Path, Path] = {}
    for path in map(Path, paths):
        if first.setdefault(path.resolve(), path) is not path:
            raise InputError(f"{path} is given twice")
    return list(first.values())


def _answers(
    cells: Cells,
    cutter: Cutter,
    request: Request,
    name: str,
    known: Container[str],
    frame: Frame | None = None,
) -> tuple[Answers, list[str]]:
    """The answers among the cells, and the lines of their account. Only a frame may have none."""
    rows = Rows(cells, request, {*cells.texts} if cells.is_our_own else known)
    left_out = [left_out_note(n, why) for why, n in cutter.left_out.items() if n]
    left_out += rows.sieve.notes()
    if not (kept := int(rows.sieve.kept.sum())) and not frame:
        nested = [each for each in request.every([]) if "." in each]
        advice = [f"check that the cells have a field for {listed(nested)}"] if nested else []
        raise InputError("; ".join([f"{name} holds no answers", *left_out, *advice]))
    assembly = Assembly(cells, rows, request, frame)
    answers = assembly.answers
    notes = _notes_on_layouts(cells.layouts) + left_out + rows.notes + assembly.notes

    tally = f"{(used := int(informative(answers).sum())):,} used"
    if unfitted := len(answers.shown) - used:
        tally += f", {unfitted:,} read but not fitted"
    if len(answers.shown) != kept:
        tally = f"{kept:,} that stand for {len(answers.shown):,} answers ({tally})"
    tally = f"Rows: {tally}, {rows.sieve.total + cutter.left_out.total() - kept:,} left out"
    account = [_how_it_was_read(name, cells, assembly), tally]
    return replace(answers, notes=tuple(dict.fromkeys(notes))), account


# What the user is told.


def _how_it_was_read(name: str, cells: Cells, assembly: Assembly) -> str:
    layout, count = cells.layouts[0], len(cells.tables)
    source = PurePath(name if count > 1 else cells.tables[0].name).name or name
    if count > 1:
        source = f"{count:,} tables in {source}"
    first, *others = dict.fromkeys(_uses(each, assembly) for each in cells.layouts)
    line = f"Read {source} as {layout.kind.description} answers: {first}"
    if others:
        line += f"; and by {counted(len(others), 'more header')}"
    if layout.unused:
        line += f". Not used: {listed(layout.unused, layout.title)}"
    return line


def _uses(layout: Layout, assembly: Assembly) -> str:
    uses = layout.parts.uses | {detail: [at] for detail, at in layout.details.items()}
    uses |= {"any marks of practice": layout.phases}
    if layout.parts.shown and layout.kind.options > 2:
        uses.pop("other", None)
    if not assembly.has_counts:
        uses.pop("count", None)
    told = []
    for use, columns in uses.items():
        titles = ", ".join(dict.fromkeys(map(layout.title, columns)))
        if use == "seconds" and titles in assembly.in_milliseconds:
            titles += ", in milliseconds"
        if titles:
            told.append(use if titles == use else f"{use} ({titles})")
    return ", ".join(told)


def _notes_on_files(tables: Tables) -> list[str]:
    notes = _first_of(tables.notes, "files")
    if failed := [name for name, error in tables.passed_over.items() if error]:
        cause = str(tables.first_error()).partition("; ")[0]  # its advice is for a file by itself
        notes.append(f"no answers were read from {listed(failed, str)}: {cause}")
    if others := [name for name, error in tables.passed_over.items() if not error]:
        notes.append(f"passed over, as no tables: {listed(others, str)}")
    return notes


def _notes_on_layouts(layouts: Iterable[Layout]) -> list[str]:
    """Each file with no titles has its own, and they all say the same."""
    by_kind: dict[str, list[str]] = {}
    for layout in layouts:
        for place, note in layout.notes:
            by_kind.setdefault(note, []).append(f"in {place}: {note}")
    return [note for notes in by_kind.values() for note in _first_of(notes, "tables")]


def _first_of(notes: list[str], what: str) -> list[str]:
    return [f"{notes[0]} (likewise in {len(notes) - 1:,} more {what})"] if notes[1:] else notes[:]
