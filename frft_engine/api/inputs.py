"""Answers as callers give them, checked and brought into one form."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from frft_engine.answers.kinds import kind_of_rows
from frft_engine.answers.kinds.base import Kind
from frft_engine.answers.kinds.menus import PICK
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.read import frames
from frft_engine.answers.table import (
    FIT,
    UNINFORMATIVE,
    Answers,
    map_kind,
    picked_positions,
    with_items,
)
from frft_engine.api.features import GivenFeatures, table_of
from frft_engine.common import checks
from frft_engine.common.errors import InputError
from frft_engine.common.settings import EXCLUDED
from frft_engine.engine import events as ev
from frft_engine.engine.roster import Roster
from frft_engine.models.features import Features, checked
from frft_engine.models.maps.data import Data

# Earlier answers, as the events that a new session starts with.


def imported(answers: Iterable[Sequence[Any]], roster: Roster, kind: Kind) -> list[ev.Event]:
    """`Answers` and frames bring their participants and roles; `Answers` also who is excluded."""
    if is_table(answers):
        picks = kind.picks if kind.name == PICK.name else None
        return _from_table(as_answers(answers, kind.name, picks), roster, kind)
    if isinstance(answers, str | bytes) or not isinstance(answers, Iterable):
        raise InputError(f"answers must be rows of {_shape(kind)}, not {checks.quoted(answers)}")
    return [ev.Imported(_indexes(k, row, FIT, roster, kind)) for k, row in enumerate(answers)]


def _from_table(answers: Answers, roster: Roster, kind: Kind) -> list[ev.Event]:
    if answers.question != kind.name:
        raise InputError(f"these answers are to {answers.question} questions, not {kind.name} ones")
    if (theirs := answers.kind).columns != kind.columns:
        raise InputError(f"these answers are to {theirs.description}, not {kind.description}")
    events: list[ev.Event] = []
    layouts = zip(answers.has_layout.tolist(), picked_positions(answers).tolist(), strict=True)
    choices = [kind.choice(positions) if is_known else None for is_known, positions in layouts]
    columns = answers.rows.tolist(), answers.participants, answers.roles, choices
    # A file cannot tell the name "10" from the number.
    by_text = {str(name): name for name in roster.index}
    items = [i if i in roster.index else by_text.get(str(i), i) for i in answers.items]
    for number, (row, who, role, choice) in enumerate(zip(*columns, strict=True)):
        names = [items[index] for index in row]
        # A check or a practice question may have shown something that is not among these items.
        if role not in UNINFORMATIVE or all(name in roster.index for name in names):
            indexes = _indexes(number, names, role, roster, kind)
            participant = checks.participant(who) if who else None
            role = checks.text("a role", str(role))
            events.append(ev.Imported(indexes, participant, role, choice))
    if answers.excluded:
        events.append(ev.Configured({EXCLUDED.name: EXCLUDED.checked(answers.excluded)}))
    return events


def _indexes(number: int, row: Any, role: str, roster: Roster, kind: Kind) -> tuple[int, ...]:
    try:
        indexes = tuple(roster.index[item] for item in row)
    except KeyError as error:
        cause = f"there is no item {checks.quoted(error.args[0])}"
        raise InputError(f"answers, row {number}: {cause}") from None
    except TypeError:
        indexes = ()
    if len(indexes) != kind.width:
        raise InputError(f"answers, row {number}: {checks.quoted(row)} is not {_shape(kind)}")
    if len(set(indexes)) < kind.width and role not in UNINFORMATIVE:
        raise InputError(f"answers, row {number}: {checks.quoted(row)} names an item twice")
    return indexes


def _shape(kind: Kind) -> str:
    return f"({', '.join(kind.columns)})"


GivenAnswers: TypeAlias = ArrayLike | Answers | tuple[ArrayLike, ArrayLike]


def is_table(given: object) -> bool:
    """As opposed to bare rows."""
    return isinstance(given, Answers) or frames.is_frame(given) or frames.is_x_and_y(given)


def as_answers(
    table: Any,
    question: str | None = None,
    picks: int | None = None,
    participants: Iterable[Any] | None = None,
) -> Answers:
    """From `Answers`, a data frame, or (X, y). `question` is for where the table does not say."""
    if isinstance(table, Answers):
        if participants is not None:
            raise InputError("Answers know their own participants; leave participants out")
        return table
    length = len(table if frames.is_frame(table) else table[0])
    names = None if participants is None else _names(participants, length)
    if frames.is_frame(table):
        answers = frames.from_frame(table, question, picks, names)
    else:
        answers = frames.from_x_and_y(table[0], table[1], question, names)
    for note in answers.notes:
        warnings.warn(note, stacklevel=4)
    return answers


def checked_data(
    given: Any,
    question: str | None,
    picks: int | None,
    n_items: int | None,
    participants: Iterable[Any] | None,
    features: GivenFeatures | None,
) -> tuple[Data, Sequence[Any]]:
    """The data, and the names of its items."""
    if not is_table(given):
        return _from_rows(given, question or TRIPLET.name, picks, n_items, participants, features)
    answers = as_answers(given, question, picks, participants)
    if not isinstance(given, Answers):
        answers = _with_every_item(answers, n_items, features)
    if frames.is_frame(given) and n_items is None and features is None:
        _warn_of_unused_indexes(answers)
    own = {"question": answers.question, "picks": answers.picks, "n_items": len(answers.items)}
    for name, value in {"question": question, "picks": picks, "n_items": n_items}.items():
        if value not in (None, own[name]):
            raise InputError(f"these answers have {name} {own[name]!r}, not {value!r}")
    answers = answers.without(answers.excluded)
    known = None
    if features is not None:
        answers, known = with_features(answers, features)
    data = Data.from_answers(answers, known)
    checks.answer_rows(data.rows, map_kind(answers).columns, data.n)
    return data, answers.items


def with_features(answers: Answers, features: GivenFeatures) -> tuple[Answers, Features]:
    """Where the items are indexes, features for 0 to n - 1 bring in those that no answer names."""
    table, items = table_of(features), answers.items
    indexes = range(table.count())
    is_indexed = not table.labels or set(table.labels) == set(map(str, indexes))
    if is_indexed and len(indexes) > len(items) and set(items) <= set(indexes):
        answers = with_items(answers, indexes, np.array(items))
    return answers, checked(table, answers.items)


def _with_every_item(
    answers: Answers, n_items: int | None, features: GivenFeatures | None
) -> Answers:
    """For a frame or (X, y), which give no list of their items."""
    if answers.items == tuple(range(len(answers.items))):
        count = 0 if n_items is None else checks.item_count(n_items)
        return replace(answers, items=tuple(range(max(count, len(answers.items)))))
    if features is not None and not table_of(features).labels:
        raise InputError(
            "these answers name their items, and an array of features does not say which row is "
            "whose; give a mapping or a DataFrame by item"
        )
    return answers


def _warn_of_unused_indexes(answers: Answers) -> None:
    if len(answers.rows) and (unused := len(answers.items) - len(np.unique(answers.rows))):
        warnings.warn(
            f"the frame's numbers are taken as indexes from 0, so no answer names {unused:,} of "
            f"the {len(answers.items):,} items; if they are ids, use astype(str), or else give "
            "n_items",
            stacklevel=4,
        )


def warn_of_missing_rows(given: object, items: Sequence[Any]) -> None:
    """For a map with no labels, whose rows a caller will match with the items of a session."""
    if missing := set(frames.remembered_items(given)).difference(items):
        warnings.warn(
            f"no answer names {checks.quoted(min(missing))}, so the map has no row for it; "
            "fit(...).to_frame() says which row is whose",
            stacklevel=3,
        )


def _from_rows(
    rows: ArrayLike,
    question: str,
    picks: int | None,
    n_items: int | None,
    participants: Iterable[Any] | None,
    features: GivenFeatures | None,
) -> tuple[Data, Sequence[Any]]:
    if isinstance(rows, Mapping) or getattr(rows, "dtype", None) == np.dtype(object):
        raise InputError("bare answers must hold numbers; for names or titles, give a DataFrame")
    kind, known = kind_of_rows(question, checks.numbers("answers", rows).shape, picks), None
    indexes, n = checks.answer_rows(rows, kind.columns, n_items)
    if features is not None:
        table = table_of(features)
        if n_items is None:  # further rows are of items that no answer names
            n = checks.item_count(max(n, table.count()))
        known = checked(table, range(n))
    names = None if participants is None else _names(participants, len(indexes))
    return Data.of(kind, n, indexes, None, names, known), range(n)


def _names(participants: Iterable[Any], count: int) -> list[str]:
    if isinstance(participants, str | bytes | Mapping) or not isinstance(participants, Iterable):
        raise InputError(
            f"participants must have an id for each answer, not {checks.quoted(participants)}"
        )
    names = list(map(frames.as_text, participants))
    if len(names) != count:
        raise InputError(f"there are {len(names):,} participants' ids for {count:,} answers")
    return names
