"""Answers that are in memory as a data frame, or as cblearn's (X, y). It imports neither library.

A frame's titles are read as a file's are, but its values are taken as they stand.
"""

import json
from collections.abc import Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from frft_engine.answers.kinds.base import Kind
from frft_engine.answers.kinds.menus import ODD_ONE_OUT
from frft_engine.answers.kinds.similarity import repeats_an_item
from frft_engine.answers.kinds.two_options import PAIR, TRIPLET
from frft_engine.answers.read import frame_columns
from frft_engine.answers.read.details import role_by_phase, role_of, truth, unclear_marks
from frft_engine.answers.read.frame_columns import Column, Columns
from frft_engine.answers.read.titles import SIDES
from frft_engine.answers.table import CHECK, ITEMS_ATTR, UNINFORMATIVE, Answers, old_table
from frft_engine.common import checks
from frft_engine.common.arrays import NONE, Ints, Mask
from frft_engine.common.errors import InputError
from frft_engine.common.settings import Item


def is_frame(given: object) -> bool:
    return hasattr(given, "columns") and hasattr(given, "to_numpy")


def is_x_and_y(given: object) -> bool:
    """Rows of answers are flat, so a table in the first place tells the two apart."""
    if not isinstance(given, tuple | list) or len(given) != 2:
        return False
    x = given[0]
    is_nested = isinstance(x, tuple | list) and bool(x) and np.iterable(x[0])
    return getattr(x, "ndim", 0) == 2 or (is_nested and not isinstance(x[0], str))


def as_text(value: object) -> str:
    """A gap gives "". In pandas, a gap also turns the integers beside it into floats."""
    if not isinstance(value, str) and str(value) in ("None", "nan", "<NA>"):
        return ""
    is_whole = isinstance(value, float) and value.is_integer()
    return f"{value:.0f}" if is_whole else str(value)


def remembered_items(table: Any) -> list[Item]:
    """Those of the `Answers` that a frame was made from, unless they are indexes."""
    return list(json.loads(getattr(table, "attrs", {}).get(ITEMS_ATTR, "[]")))


def from_frame(
    frame: Any, question: str | None, picks: int | None, participants: list[str] | None
) -> Answers:
    frame = frame_columns.with_its_index(frame)
    columns, notes = frame_columns.of_answers(frame, question, picks)
    checks.whole_number("the number of answers", len(frame), 0, checks.MAX_TRIPLES)
    names, details = _Names(frame), _details(frame, columns.details, participants, len(frame))
    rows, positions, is_answered = _rows(columns, names, len(frame))
    if not is_answered.all():
        notes.append(f"rows with no answer, left out: {(~is_answered).sum():,}")
    kept = np.flatnonzero(is_answered)
    return _answers(columns.kind, names, details, kept, rows, positions, notes)


def from_x_and_y(x: Any, y: Any, question: str | None, participants: list[str] | None) -> Answers:
    """`y` says whether the first option won: as booleans, or as counts that are negative if not."""
    if question not in (None, TRIPLET.name, PAIR.name):
        raise InputError(f"(X, y) is for triplets and pairs, not for {question}")
    x = frame_columns.with_its_index(x)
    kind, names = PAIR if question == PAIR.name else TRIPLET, _Names(x)
    shown = np.column_stack([names.coded(each) for each in frame_columns.of_questions(x, kind)])
    counts = _counts(y, len(shown))
    if (counts < 0).any() and frame_columns.names_the_winners(x, kind):
        raise InputError(
            "X has a column of winners, and y says that some of them lost; leave y out, or give "
            f"the columns {', '.join(kind.places)}"
        )
    rows = kind.rows(shown, kind.outcome_of_choices(counts.clip(0, 1)))
    sides = np.full((len(shown), 1), NONE)  # unknown, since cblearn sorts the options
    undecided = (counts == 0).sum()
    notes = [f"undecided answers, left out: {undecided:,}"] if undecided else []
    if (counts >= 0).all() and (counts > 1).any():
        notes.append("y is taken as counts, and left won them all; for right, give 0 or -1")
    details = _details(x, frame_columns.details_of(x), participants, len(shown))
    kept = np.repeat(np.arange(len(shown)), np.abs(counts))
    return _answers(kind, names, details, kept, rows, sides, notes)


def _counts(y: Any, length: int) -> Ints:
    values = np.ones(length, bool) if y is None else np.asarray(y)
    if values.dtype == object:  # as pandas leaves a column that once had gaps
        values = np.array(values.tolist())
    if values.shape != (length,):
        raise InputError(f"y must have a value for each of X's {length:,} rows, not {values.shape}")
    if values.dtype.kind not in "biuf" or (values != np.round(values.astype(float))).any():
        raise InputError("y must hold booleans, or whole numbers such as 1 and -1")
    if np.isin(values, (0, 1)).all():
        return np.where(values, 1, -1)
    total = np.abs(values.astype(float)).sum()
    checks.real_number("the number of answers in y", total, 0, checks.MAX_TRIPLES)
    return values.astype(int)


class _Details(NamedTuple):
    """Of each row."""

    participants: NDArray[np.object_]
    roles: NDArray[np.object_]
    is_excluded: Mask
    notes: list[str]


def _details(
    table: Any, columns: dict[str, Column], participants: list[str] | None, length: int
) -> _Details:
    if participants is not None and "participant" in getattr(table, "columns", ()):
        raise InputError("this frame has a column of participants; leave participants out")

    def texts(field: str) -> list[str]:
        return list(map(as_text, columns[field].tolist())) if field in columns else [""] * length

    roles = list(map(cache(role_of), texts("role")))
    for title, column in frame_columns.phases_of(table).items():
        phases = map(cache(partial(role_by_phase, title=title)), map(as_text, column.tolist()))
        roles = [phase or role for phase, role in zip(phases, roles, strict=True)]
    marks, notes = texts("excluded"), []
    if unclear := [mark for mark in marks if truth(mark) is None]:
        notes.append(unclear_marks(len(unclear), checks.quoted(unclear[0])))
    return _Details(
        np.array(participants or texts("participant"), object),
        np.array(roles, object),
        np.array(list(map(truth, marks)), bool),
        notes,
    )


class _Names:
    """Numbers a table's items as they come, and knows what its rows are called."""

    def __init__(self, table: Any) -> None:
        self.codes: dict[Item, int] = {}
        self.remembered = remembered_items(table)
        self._labels = getattr(table, "index", None) if is_frame(table) else None

    def row(self, at: int) -> str:
        return f"answers, row {at if self._labels is None else self._labels[at]}"

    def coded(self, column: Any) -> Ints:
        """NONE for a gap."""
        if column.dtype.kind in "iuf":
            distinct, places = np.unique(column, return_inverse=True)
            return np.array(list(map(self._code, distinct.tolist())), np.int32)[places]
        return np.fromiter(map(self._code, column.tolist()), np.int32, len(column))

    def of(self, codes: Ints) -> list[Item | None]:
        names = [*self.codes, None]
        return [names[code] for code in codes]

    def spellings(self, word: str) -> list[int]:
        """The codes of the names that are this word, but for letter case and spaces."""
        return [code for name, code in self.codes.items() if str(name).strip().casefold() == word]

    def _code(self, value: Any) -> int:
        if not (text := as_text(value)):
            return NONE
        if not isinstance(value, str) and not text.removeprefix("-").isdecimal():
            hint = "; to say which side won, give (X, y)" if isinstance(value, bool) else ""
            raise InputError(
                f"an item is a string or a whole number, not {checks.quoted(value)}{hint}"
            )
        return self.codes.setdefault(text if isinstance(value, str) else int(text), len(self.codes))


def _rows(columns: Columns, names: _Names, length: int) -> tuple[Ints, Ints, Mask]:
    """The answers' rows and positions, and which have an answer at all."""
    kind = columns.kind
    head, picks, others, shown = (
        np.array([names.coded(column) for column in part], np.int32).reshape(len(part), length).T
        for part in (columns.head, columns.picks, columns.others, columns.shown)
    )
    if others.shape[1] != kind.options - kind.picks:
        others = np.full((length, kind.options - kind.picks), NONE)
    is_answered, positions = (picks != NONE).any(axis=1), np.full(picks.shape, NONE)
    rows = np.hstack([others, picks] if kind is ODD_ONE_OUT else [head, picks, others])
    if not columns.shown:
        return rows, positions, is_answered

    # Where the options are given, find each pick among them, by its name or else as a side.
    is_laid_out = is_answered & (shown != NONE).all(axis=1)
    matches = picks[:, :, None] == shown[:, None, :]
    if kind.options == len(SIDES):
        names_a_side = np.stack([np.isin(picks, names.spellings(side)) for side in SIDES], axis=2)
        matches |= names_a_side & ~matches.any(axis=2, keepdims=True)
    found = matches.argmax(axis=2)
    by_layout = kind.rows(np.hstack([head, shown]), kind.outcome_of_picks(found))
    # Any losers that are given too must be among the options, and must not be picks.
    is_known = (others[:, :, None] == by_layout[:, None, :]).any(axis=2) | (others == NONE)
    is_twice = (others[:, :, None] == picks[:, None, :]).any(axis=(1, 2)) & ~repeats_an_item(shown)
    fits = matches.any(axis=2).all(axis=1) & ~repeats_an_item(found) & is_known.all(axis=1)
    if (wrong := is_laid_out & (~fits | is_twice)).any():
        row = wrong.argmax()
        said = [name for name in names.of(np.r_[picks[row], others[row]]) if name is not None]
        raise InputError(
            f"{names.row(int(row))}: {said} does not fit the options {names.of(shown[row])}"
        )
    rows[is_laid_out], positions[is_laid_out] = by_layout[is_laid_out], found[is_laid_out]
    return rows, positions, is_answered


def _answers(
    kind: Kind,
    names: _Names,
    details: _Details,
    kept: Ints,
    rows: Ints,
    positions: Ints,
    notes: list[str],
) -> Answers:
    """Of the `kept` rows, less the excluded."""
    kept = kept[~details.is_excluded[kept]]
    rows, positions, own_roles = rows[kept], positions[kept], details.roles[kept]

    def refuse(wrong: Mask, cause: str) -> None:
        if wrong.any():
            at = wrong.argmax()
            raise InputError(f"{names.row(kept[at])} {names.of(rows[at])}: {cause}")

    refuse((rows == NONE).any(axis=1), "an item is missing")
    is_possible = getattr(kind, "is_possible", lambda rows: ~repeats_an_item(rows))
    refuse(~is_possible(rows), "it must name different items")
    if (is_check := repeats_an_item(rows) & ~np.isin(own_roles, UNINFORMATIVE)).any():
        own_roles[is_check] = CHECK
        notes.append(f"rows that show an item twice, left out as checks: {is_check.sum():,}")
    used, places = np.unique(rows, return_inverse=True)
    items, indexes = _items(names.of(used), names.remembered)
    notes += details.notes + _near_twins(items)
    return old_table(
        kind,
        items,
        indexes[places].reshape(rows.shape),
        positions,
        details.participants[kept],
        own_roles,
        notes=tuple(notes),
    )


def _near_twins(items: Sequence[Item]) -> list[str]:
    texts = {item for item in items if isinstance(item, str)}
    twins = sorted(text for text in texts if text != text.strip() and text.strip() in texts)
    return [f"{twin!r} and {twin.strip()!r} are taken as two items" for twin in twins[:1]]


def _items(names: Sequence[Any], remembered: list[Item]) -> tuple[tuple[Item, ...], Ints]:
    """The items in order, and where each name falls among them."""
    texts = [name for name in names if isinstance(name, str)]
    if 0 < len(texts) < len(names):
        number = next(name for name in names if not isinstance(name, str))
        raise InputError(f"items must be all strings or all numbers, not {texts[0]!r} and {number}")
    may_be_indexes = names and not texts and not remembered
    if may_be_indexes and min(names) >= 0 and max(names) < checks.MAX_ITEMS:
        return tuple(range(max(names) + 1)), np.array(names, np.int32)  # indexes, as in rows
    used = set(names)
    order = [name for name in remembered if name in used] + sorted(used.difference(remembered))
    place = {name: at for at, name in enumerate(order)}
    return tuple(place), np.array([place[name] for name in names], np.int32)
