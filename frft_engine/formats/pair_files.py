"""Read answers about pairs, as `frft export` writes them."""

from itertools import chain
from pathlib import Path

import numpy as np

from frft_engine.answers import FIT, Answers
from frft_engine.errors import InputError
from frft_engine.formats import table
from frft_engine.formats.collector import MARKED
from frft_engine.formats.columns import TITLES, top_rows
from frft_engine.formats.csv_out import unguard
from frft_engine.questions.pair import PAIR

FIELDS = "winner", "loser", "left", "participant", "role", "excluded"


def read_pairs(path: Path) -> Answers:
    """From a table with the columns winner and loser."""
    records = [each for each in _records(path) if each["excluded"].lower() not in MARKED]
    if not records:
        raise InputError(f"{path} holds no answers")
    names = [(record["winner"], record["loser"]) for record in records]
    index = {name: at for at, name in enumerate(dict.fromkeys(chain.from_iterable(names)))}
    sides = [record["left"] == record["winner"] if record["left"] else np.nan for record in records]
    return Answers(
        items=tuple(index),
        rows=np.array([(index[winner], index[loser]) for winner, loser in names]),
        participants=np.array([record["participant"] for record in records], object),
        roles=np.array([record["role"].lower() or FIT for record in records], object),
        seconds=np.full(len(records), np.nan),
        chose_left=np.array(sides, float),
        times=np.full(len(records), np.nan),
        question=PAIR.name,
    )


def _records(path: Path) -> list[dict[str, str]]:
    rows = table.read_rows(path, columns=2)
    rows = chain(top_rows(rows, {}, path), rows)
    for _, header in rows:
        titles = list(map(table.plain, header))
        columns = {
            field: titles.index(title)
            for field in (*FIELDS, "head")
            for title in reversed(TITLES[field])
            if title in titles
        }
        if {"winner", "loser"} <= columns.keys() and "head" not in columns:
            break
    else:
        raise InputError(
            f"{path} does not have the columns of pairs: winner and loser, but no head"
        )
    records = []
    for row, cells in rows:
        record = dict.fromkeys(FIELDS, "")
        record |= {field: unguard(cells[at]) for field, at in columns.items() if at < len(cells)}
        if not (record["winner"] and record["loser"]):
            raise InputError(f"{path}, row {row}: the winner or the loser is missing")
        if cells != header:  # as where several files were joined into one
            records.append(record)
    return records
