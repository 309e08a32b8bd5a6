"""Answers as `fit` and `embed` are given them, checked and brought into one form."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from frft_engine import checks
from frft_engine.answers import Answers, map_kind
from frft_engine.api.given_features import GivenFeatures, table_of
from frft_engine.embedding.data import Data
from frft_engine.errors import InputError
from frft_engine.features import Features, checked
from frft_engine.questions import kind_of_rows
from frft_engine.questions.triplet import TRIPLET


def checked_data(
    answers: ArrayLike | Answers,
    question: str | None,
    picks: int | None,
    n_items: int | None,
    participants: Iterable[Any] | None,
    features: GivenFeatures | None,
) -> tuple[Data, Sequence[Any]]:
    """The data, and the names of its items."""
    if not isinstance(answers, Answers):
        return _from_rows(answers, question or TRIPLET.name, picks, n_items, participants, features)
    own = {"question": answers.question, "picks": answers.picks, "n_items": len(answers.items)}
    for name, value in {"question": question, "picks": picks, "n_items": n_items}.items():
        if value not in (None, own[name]):
            raise InputError(f"these answers have {name} {own[name]!r}, not {value!r}")
    if participants is not None:
        raise InputError("Answers know their own participants; leave participants out")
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
        answers = replace(answers, items=tuple(indexes), rows=np.array(items)[answers.rows])
    return answers, checked(table, answers.items)


def _from_rows(
    rows: ArrayLike,
    question: str,
    picks: int | None,
    n_items: int | None,
    participants: Iterable[Any] | None,
    features: GivenFeatures | None,
) -> tuple[Data, Sequence[Any]]:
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
    names = list(map(participant_id, participants))
    if len(names) != count:
        raise InputError(f"there are {len(names):,} participants' ids for {count:,} answers")
    return names


def participant_id(participant: object) -> str:
    """A gap stands for someone unknown. In pandas, it also turns the integers into floats."""
    if not isinstance(participant, str) and str(participant) in ("None", "nan", "<NA>"):
        return ""
    is_whole = isinstance(participant, float) and participant.is_integer()
    return f"{participant:.0f}" if is_whole else str(participant)
