"""Read answers that were collected elsewhere. docs/files.md lists the formats."""

import json
import os
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from frft_engine import checks
from frft_engine.answers import Answers
from frft_engine.errors import InputError
from frft_engine.formats import table
from frft_engine.formats.collector import Collector
from frft_engine.formats.columns import ITEM_FIELDS, find_layout, has_triplet_titles, top_rows
from frft_engine.formats.menu_columns import MenuLayout, find_menu_layout
from frft_engine.formats.table import Row
from frft_engine.questions import kind_of_rows, map_kinds
from frft_engine.questions.triplet import TRIPLET
from frft_engine.storage.address import is_address


def read_answers(
    path: str | os.PathLike[str],
    *,
    columns: Mapping[str, str] | None = None,
    choices: tuple[str, str] | None = None,
    question: str | None = None,
    picks: int | None = None,
) -> Answers:
    """Read a table, a NumPy array of rows, or an export of Salmon, NEXT or tripletTools.

    Args:
        path: The file. A table or JSON may be gzipped.
        columns: Titles of your own for "head", "winner", "loser", "left", "right", "participant",
            "role" or "seconds".
        choices: What the winner column holds for the left and for the right option, if it names a
            side and not an item: ("0", "1") or ("f", "j"), say.
        question: "triplet", "odd_one_out" or "pick". By default the titles tell, and rows without
            any are triplets.
        picks: For "pick", how many of a row's options to take as picked. By default as many as
            the titles say, and 1 without titles.
    """
    if is_address(os.fspath(path)):
        raise InputError(
            "this reads files; for a study in a database, use Session.open(...).answers()"
        )
    path = Path(path)
    if choices is not None and not len(choices) == len(set(map(str, choices)) - {""}) == 2:
        raise InputError(f"choices must be two different values, left then right, not {choices!r}")
    if question is not None:
        checks.one_of("question", question, map_kinds())
    sides = choices and (str(choices[0]), str(choices[1]))
    if table.suffix(path) == ".npy":
        collector = _read_array(path, question or TRIPLET.name, picks)
    elif table.suffix(path) == ".json":
        if question not in (None, TRIPLET.name):
            raise InputError(f"{path}: only triplets are read from JSON; save it as CSV")
        _read_next(path, collector := Collector(path, sides))
    else:
        collector = _read_table(path, columns or {}, sides, question, picks)
    answers = collector.finish()
    if picks not in (None, answers.picks):
        raise InputError(f"{path} has {answers.question} answers; picks is for the question pick")
    return answers


def _read_table(
    path: Path,
    named: Mapping[str, str],
    sides: tuple[str, str] | None,
    question: str | None,
    picks: int | None,
) -> Collector:
    rows = table.read_rows(path, columns=3)
    top = top_rows(rows, named, path)
    is_of_triplets = question in (None, TRIPLET.name) and has_triplet_titles(top, named, path)
    if not is_of_triplets and (menu := find_menu_layout(top, rows, named, question, picks, path)):
        if sides:
            raise InputError(f"{path}: choices is for triplets; here, an answer must name an item")
        return _read_menus(path, *menu)
    (columns, header), rows = find_layout(top, rows, named, path)
    needed = 1 + max(columns.get(field, 0) for field in ITEM_FIELDS)
    collector = Collector(path, sides)
    for row, cells in _evened(path, rows, header, needed, fewest=needed - 1):
        collector.add(row, **{field: cells[column] for field, column in columns.items()})
    return collector


def _read_menus(path: Path, layout: MenuLayout, rows: Iterator[Row]) -> Collector:
    parts = layout.head, layout.picks, layout.others, layout.shown
    needed, collector = 1 + max(chain(*parts)), Collector(path, kind=layout.kind)
    for row, cells in _evened(path, rows, layout.header, needed, fewest=2):
        head, picks, others, shown = ([cells[column] for column in part] for part in parts)
        details = {field: cells[column] for field, column in layout.details.items()}
        collector.add_menu(row, head, picks, others, shown, **details)
    return collector


def _evened(
    path: Path, rows: Iterator[Row], header: list[str], needed: int, fewest: int
) -> Iterator[Row]:
    """Each with a cell for every column."""
    width = max(len(header), needed)
    for row, cells in rows:
        if cells == header:  # several files joined into one
            continue
        if len(cells) > width and any(map(str.strip, cells[width:])):
            raise InputError(
                f"{path}, row {row}: {len(cells)} cells where {width} were expected; "
                "put quotation marks around names that hold the separator"
            )
        if len(cells) < fewest:
            raise InputError(f"{path}, row {row}: {cells!r:.80} has too few cells to be an answer")
        yield row, cells + [""] * (width - len(cells))


def _read_array(path: Path, question: str, picks: int | None) -> Collector:
    array = table.read_array(path)
    kind = kind_of_rows(question, array.shape, picks)
    if array.ndim != 2 or array.shape[1] != kind.width or array.dtype.kind not in "iuf":
        raise InputError(
            f"{path} must hold rows of {'three' if kind.width == 3 else kind.width} item indexes, "
            f"not {array.dtype} of shape {array.shape}"
        )
    if len(array) > table.MAX_ROWS:
        raise InputError(f"{path} is past the limit of {table.MAX_ROWS:,} rows")
    if (bad := ~((array >= 0) & (array < 2**31) & (array == array.round())).all(axis=1)).any():
        row = bad.argmax()
        raise InputError(f"{path}, row {row + 1}: {array[row].tolist()} are not all item indexes")
    collector = Collector(path, kind=kind)
    for row, indexes in enumerate(array.astype(int), 1):
        collector.keep(row, list(map(str, indexes.tolist())))
    return collector


def _read_next(path: Path, collector: Collector) -> None:
    try:
        participants = json.loads(table.read_text(path))["participant_responses"].items()
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    except (KeyError, TypeError, AttributeError):
        raise InputError(
            f"{path} has no participant_responses, so it is no export of NEXT; save it as CSV"
        ) from None
    for participant, questions in participants:
        place = f"participant {participant}"
        try:
            for count, question in enumerate(questions, 1):
                place = f"participant {participant}, question {count}"
                shown = {
                    target["label"]: _text(target["index"]) for target in question["target_indices"]
                }
                collector.add(
                    place,
                    head=shown["center"],
                    winner=_text(question.get("index_winner")),
                    left=shown["left"],
                    right=shown["right"],
                    participant=participant,
                    role=_text(question.get("alg_label")),
                    seconds=_text(question.get("response_time")),
                )
        except (KeyError, TypeError):
            raise InputError(
                f"{path}, {place}: target_indices must give a center, a left and a right index"
            ) from None


def _text(value: Any) -> str:
    return "" if value is None else str(value)
