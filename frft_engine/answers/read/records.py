"""Rows from JSON: a list of records, or an export of NEXT or PsiZ. And fields nested in a cell."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, zip_longest
from typing import Any

from frft_engine.answers.read import cells
from frft_engine.answers.read.cells import NotATable, Table, text_of
from frft_engine.common.errors import InputError

Record = dict[str, Any]

SUFFIXES = ".json", ".jsonl", ".ndjson"
# Keys under which records are nested. Other lists of objects are data, such as a mouse's track.
NESTS = "data", "trials", "records", "responses", "results", "answers", "sequence", "subunits"
_START = re.compile(r'\s*(\[\s*)*\{\s*"')
_GAP = re.compile(r"\s*")
_PSIZ_PART = re.compile(r"(?:content|stimulus|behavior):(query|reference|rank)(_\d+|)")
_PSIZ_TITLES = {"query": "head", "reference": "option", "rank": "pick"}


def is_json(text: str, name: str) -> bool:
    return cells.suffix(name) in SUFFIXES or bool(_START.match(text))


def rows_of(text: str, name: str) -> Iterator[list[str]]:
    """The keys of all records make the first row. Lists in their place are rows with no titles."""
    try:
        documents = list(_documents(text))
        if all(isinstance(row, list) and not _holds(row, list | dict) for row in documents):
            return _untitled(documents)
        if len(documents) == 1 and _holds(documents[0], list) and not _holds(documents[0][0], dict):
            return _untitled(documents[0])
        if len(documents) == 1 and _is_by_column(keyed := documents[0]):
            is_by_row = all(key.isdecimal() and isinstance(keyed[key], dict) for key in keyed)
            if not is_by_row:
                return _transposed(keyed)
            documents = list(keyed.values())
        records = list(_records(documents, {}))
    except InputError as error:
        raise InputError(f"{name}, {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON: {error}") from None
    except (KeyError, TypeError, AttributeError):
        raise NotATable(
            f"{name} is no list of records, and no export of NEXT or PsiZ; save it as CSV"
        ) from None
    cells.check_rows(len(records), name)
    titles = list(dict.fromkeys(chain.from_iterable(records)))
    return chain([titles], (list(map(text_of, map(record.get, titles))) for record in records))


def _documents(text: str) -> Iterator[Any]:
    """JSON Lines, and the results of JATOS, have one after another."""
    decoder, at = json.JSONDecoder(), 0
    while (gap := _GAP.match(text, at)) and gap.end() < len(text):
        document, at = decoder.raw_decode(text, gap.end())
        yield document


def _holds(value: Any, kind: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], kind)


def _untitled(rows: list[Any]) -> Iterator[list[str]]:
    return iter([[], *(list(map(text_of, row)) for row in rows)])


def _is_by_column(document: Any) -> bool:
    """As pandas writes a frame, unless it is asked for records."""
    if not isinstance(document, dict) or "participant_responses" in document:
        return False
    return all(isinstance(v, list | dict) and not _holds(v, dict) for v in document.values())


def _transposed(columns: Record) -> Iterator[list[str]]:
    if {"columns", "data"} <= columns.keys():
        rows = [columns["columns"], *columns["data"]]
    else:
        values = [[*each.values()] if isinstance(each, dict) else each for each in columns.values()]
        rows = [list(columns), *zip_longest(*values)]
    return iter([list(map(text_of, row)) for row in rows])


def _records(values: list[Any], shared: Record) -> Iterator[Record]:
    """`shared` holds what stands beside a nest, such as the participant's id."""
    for value in values:
        if isinstance(value, list):
            yield from _records(value, shared)
        elif "participant_responses" in value:
            for who, questions in value["participant_responses"].items():
                yield from (_of_next(each, who, k) for k, each in enumerate(questions, 1))
        elif _holds(value.get("interactions"), dict):
            yield shared | _of_psiz(value)
        elif nest := next((key for key in NESTS if key in value and _holds(value[key], dict)), ""):
            beside = {key: each for key, each in value.items() if not isinstance(each, list | dict)}
            yield from _records(value[nest], shared | beside)
        else:
            yield shared | value if shared else value


def _of_next(question: Record, participant: str, count: int) -> Record:
    """As in NEXT's own CSV. Its older versions say index where it now says target_id."""
    if not _holds(question.get("target_indices"), dict):
        raise InputError(f"participant {participant}, question {count} has no target_indices")
    record = {key: value for key, value in question.items() if key != "target_indices"}
    winner = question.get("target_winner", question.get("index_winner"))
    record |= {"participant_uid": participant, "winner_id": winner, "target_winner": None}
    for target in question["target_indices"]:
        index = target["target_id"] if "target_id" in target else target["index"]
        description = target.get("primary_description")
        record |= {f"{target['label']}_id": index, f"target_{target['label']}": description}
        if index == winner:
            record["target_winner"] = description
    return record


def _of_psiz(step: Record) -> Record:
    record = {key: value for key, value in step.items() if key != "interactions"}
    for interaction in step["interactions"]:
        if part := _PSIZ_PART.fullmatch(str(interaction.get("kind"))):
            record[_PSIZ_TITLES[part[1]] + part[2]] = interaction.get("detail")
    return record


def record_name(row: int) -> str:
    """For `Table.row_name`. The keys make the first row, which is no record."""
    return f"record {row - 1}" if row > 1 else ""


def with_fields(table: Table, wanted: Iterable[str]) -> Table:
    """With a column for each name such as response.Q0: a field of the JSON in another column."""
    if not (paths := [name for name in wanted if "." in name]):
        return table
    fields: dict[str, tuple[int, list[str]]] = {}  # each one's column, and its keys in there
    width = 0

    def extended(row: list[str]) -> list[str]:
        nonlocal fields, width
        if any(path.partition(".")[0] in row for path in paths):  # a header
            parts = {path: path.split(".") for path in paths if path not in row}
            fields = {
                path: (row.index(top), keys) for path, (top, *keys) in parts.items() if top in row
            }
            width = len(row)
            return [*row, *fields]
        if not fields or not any(row):
            return row
        own = row[:width] + [""] * (width - len(row))
        return [*own, *(_field(own[at], keys) for at, keys in fields.values()), *row[width:]]

    return table._replace(batches=(list(map(extended, batch)) for batch in table.batches))


def _field(cell: str, keys: list[str]) -> str:
    """Blank where the cell has no such field, as on an experiment's other screens."""
    try:
        value = json.loads(cell)
        for key in [".".join(keys)] if ".".join(keys) in value else keys:  # a key may hold a dot
            value = value[int(key) if isinstance(value, list) else key]
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""
    return text_of(value)
