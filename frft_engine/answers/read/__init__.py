"""Read answers that were collected elsewhere. docs/files.md has the rules.

Containers give tables of text. `sections` cuts those at their headers, for each of which `header`
finds the `layout`. The `collector` codes the cells, `rows` makes answers of them or leaves them
out, and `assembly` adds who answered and when.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from frft_engine.answers.read import account
from frft_engine.answers.read.assembly import Assembly
from frft_engine.answers.read.collector import Collector
from frft_engine.answers.read.containers import Tables
from frft_engine.answers.read.request import Columns, Request
from frft_engine.answers.read.rows import Rows
from frft_engine.answers.read.sections import Cutter
from frft_engine.answers.read.sieve import left_out_note
from frft_engine.answers.table import Answers
from frft_engine.common import progress
from frft_engine.common.checks import is_address
from frft_engine.common.errors import InputError

FilePath = str | os.PathLike[str]


class Reading(NamedTuple):
    answers: Answers
    account: list[str]  # lines that say how the files were read
    files: list[Path]  # those that gave answers, which an output must not replace


def read_answers(
    path: FilePath | Sequence[FilePath],
    *,
    columns: Columns | None = None,
    choices: Sequence[str] | None = None,
    question: str | None = None,
    picks: int | None = None,
    encoding: str | None = None,
) -> Answers:
    """Read a table, a workbook, JSON records or a NumPy array; or several, in a folder or a zip.

    Look at the result's `notes`, which say what was assumed and which rows were left out. The
    flags that they name are these arguments: `--head probe` is `columns={"head": "probe"}`.

    Args:
        path: The file or folder, or a list of them. A file may be gzipped.
        columns: Where to find "head", "winner", "loser", "left", "right", "options",
            "participant", "role" or "seconds": by title, or by position from 1. "options" and
            "winner" take a list of columns too, or one whose cells are lists.
        choices: What the winner column holds for each option in turn, if it names a place and not
            an item: ("0", "1") or ("f", "j") for left and right, say.
        question: "triplet", "odd_one_out", "pick" or "pair". By default the titles tell, and rows
            without any are triplets.
        picks: For "pick", how many of a row's options to take as picked. By default as many as
            the table has, and 1 without titles.
        encoding: That of the text, such as "cp1251". By default UTF-8, or else Windows-1252.
    """
    paths = [path] if isinstance(path, str | os.PathLike) else path
    return read(paths, Request.checked(columns, choices, question, picks), encoding).answers


def read(paths: Sequence[FilePath], request: Request, encoding: str | None) -> Reading:
    tables = Tables(_checked(paths), request.fewest_columns, encoding)
    cutter, collector = Cutter(request), Collector(tables.name)
    try:
        _collect(tables, cutter, collector)
        cells = collector.finish()
        rows = Rows(cells, request.choices)
        left_out = [left_out_note(n, why) for why, n in cutter.left_out.items() if n]
        left_out += rows.sieve.notes()
        if not (kept := rows.sieve.kept).any():
            raise InputError("; ".join([f"{tables.name} holds no answers", *left_out]))
    except InputError as error:
        if tables.notes:  # garbled text may well be the cause
            raise InputError(f"{error}. Note that {tables.notes[0]}") from None
        raise
    assembly = Assembly(cells, kept)
    answers = assembly.answers(rows.codes, rows.positions)
    notes = account.of_files(tables) + account.of_layouts(cells.layouts)
    notes += left_out + rows.notes + assembly.notes
    total = rows.sieve.total + cutter.left_out.total()
    lines = account.lines(tables.name, cells, assembly.in_milliseconds, answers, total)
    return Reading(
        replace(answers, notes=tuple(dict.fromkeys(notes))),
        lines,
        [Path(table.name) for table in cells.tables],
    )


def _checked(paths: Sequence[FilePath]) -> list[Path]:
    if any(is_address(os.fspath(path)) for path in paths):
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


def _collect(tables: Tables, cutter: Cutter, collector: Collector) -> None:
    for table in tables:
        sections = cutter.sections(table)
        try:
            first = next(sections)
        except InputError as error:
            tables.pass_over(table.name, table.was_named, error)
            continue
        collector.add(table, first)
        for section in sections:
            collector.add(table, section)
            progress.tell(f"{collector.count:,} rows")
    if not collector.tables:
        raise tables.first_error()
