"""Read answers that were collected elsewhere. docs/files.md lists the formats."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from frft_engine.answers import Answers
from frft_engine.errors import InputError
from frft_engine.formats import table
from frft_engine.formats.collector import Collector
from frft_engine.formats.columns import ITEM_FIELDS, find_layout


def read_answers(
    path: str | os.PathLike[str],
    *,
    columns: Mapping[str, str] | None = None,
    choices: tuple[str, str] | None = None,
) -> Answers:
    """Read a table, a NumPy array of triples, or an export of Salmon, NEXT or tripletTools.

    Args:
        path: The file. A table or JSON may be gzipped.
        columns: Titles of your own for "head", "winner", "loser", "left", "right", "participant",
            "role" or "seconds".
        choices: What the winner column holds for the left and for the right option, if it names a
            side and not an item: ("0", "1") or ("f", "j"), say.
    """
    path = Path(path)
    if choices is not None and not len(choices) == len(set(map(str, choices)) - {""}) == 2:
        raise InputError(f"choices must be two different values, left then right, not {choices!r}")
    collector = Collector(path, choices and (str(choices[0]), str(choices[1])))
    if table.suffix(path) == ".npy":
        _read_array(path, collector)
    elif table.suffix(path) == ".json":
        _read_next(path, collector)
    else:
        _read_table(path, columns or {}, collector)
    return collector.finish()


def _read_table(path: Path, named: Mapping[str, str], collector: Collector) -> None:
    (columns, header), rows = find_layout(table.read_rows(path, columns=3), named, path)
    needed = 1 + max(columns[field] for field in ITEM_FIELDS if field in columns)
    width = max(len(header), needed)
    for row, cells in rows:
        if cells == header:  # several files joined into one
            continue
        if len(cells) > width and any(map(str.strip, cells[width:])):
            raise InputError(
                f"{path}, row {row}: {len(cells)} cells where {width} were expected; "
                "put quotation marks around names that hold the separator"
            )
        if len(cells) < needed - 1:
            raise InputError(f"{path}, row {row}: {cells!r:.80} has too few cells to be an answer")
        cells += [""] * (width - len(cells))
        collector.add(row, **{field: cells[column] for field, column in columns.items()})


def _read_array(path: Path, collector: Collector) -> None:
    array = table.read_array(path)
    if array.ndim != 2 or array.shape[1] != 3 or array.dtype.kind not in "iuf":
        raise InputError(
            f"{path} must hold rows of three item indexes, not {array.dtype} of shape {array.shape}"
        )
    if len(array) > table.MAX_ROWS:
        raise InputError(f"{path} is past the limit of {table.MAX_ROWS:,} rows")
    if (bad := ~((array >= 0) & (array < 2**31) & (array == array.round())).all(axis=1)).any():
        row = bad.argmax()
        raise InputError(f"{path}, row {row + 1}: {array[row].tolist()} are not all item indexes")
    for row, triple in enumerate(array.astype(int), 1):
        collector.add(row, *map(str, triple.tolist()))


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
