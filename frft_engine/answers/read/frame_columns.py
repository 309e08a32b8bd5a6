"""Which column of a data frame holds what."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from frft_engine.answers.kinds import kind_of_rows
from frft_engine.answers.kinds.base import Kind
from frft_engine.answers.kinds.menus import ODD_ONE_OUT
from frft_engine.answers.kinds.two_options import PAIR, TRIPLET
from frft_engine.answers.read.cells import plain
from frft_engine.answers.read.details import is_of_phases
from frft_engine.answers.read.titles import ITEM_FIELDS, TITLES, Titles, sized
from frft_engine.common.errors import InputError

Column = NDArray[Any]
DETAILS = "participant", "role", "excluded"
PLACE = "the frame"
PREFERENCE_TITLES = {"winner": ("chosen",), "loser": ("rejected",)}


class Columns(NamedTuple):
    """As in `Parts`, but with the values."""

    kind: Kind
    head: list[Column]
    picks: list[Column]
    others: list[Column]
    shown: list[Column]
    details: dict[str, Column]


def with_its_index(table: Any) -> Any:
    """As columns, those levels of a frame's index that have a title we know."""
    levels = getattr(getattr(table, "index", None), "names", ())
    known = [name for name in levels if _fields([str(name)]) and name not in table.columns]
    return table.reset_index(known) if known else table


def of_answers(frame: Any, question: str | None, picks: int | None) -> tuple[Columns, list[str]]:
    """By their titles, or else in their order. With a note if that was a guess."""
    titles = _titles(frame)

    def taken(kind: Kind, parts: Sequence[list[int]], fields: dict[str, int]) -> Columns:
        head, picked, others, shown = ([_column(frame, at) for at in part] for part in parts)
        return Columns(kind, head, picked, others, shown, _details(frame, fields))

    def of_two_options(kind: Kind, fields: dict[str, int]) -> Columns:
        groups = ["head"], ["winner"], ["loser"], ["left", "right"]
        parts = [
            [fields[f] for f in group] if fields.keys() >= {*group} else [] for group in groups
        ]
        return taken(kind, parts, fields)

    header = Titles(titles)
    if found := header.parts(question):
        header.check(found, PLACE)
        kind, found = sized(found, picks, PLACE)
        return taken(kind, found.items, header.details()), []
    fields = _fields(titles)
    has_the_other = "loser" in fields or fields.keys() >= {"left", "right"}
    if question == PAIR.name and "winner" in fields and has_the_other:
        return of_two_options(PAIR, fields), []

    shape = len(frame), len(titles)
    kind = PAIR if question == PAIR.name else kind_of_rows(question or TRIPLET.name, shape, picks)
    _check_order(titles, kind)
    order, first = list(range(kind.width)), int(kind.has_head)
    parts = [order[:first], order[first : first + kind.picks], order[first + kind.picks :], []]
    if kind is ODD_ONE_OUT:
        parts = [[], order[2:], order[:2], []]
    guess = f"the columns {titles} are taken as {', '.join(kind.columns)}; rename them to be sure"
    if "left" in fields and "right" in fields:
        guess = "the frame has no column of winners, so left is taken to have won every time"
    return taken(kind, parts, {}), [] if all(map(str.isdecimal, titles)) else [guess]


def of_questions(x: Any, kind: Kind) -> list[Column]:
    """The items of triplets or pairs, from an array or a frame."""
    fields = _fields(_titles(x))
    for wanted in kind.places, kind.columns:
        if fields.keys() >= {*wanted}:
            return [_column(x, fields[field]) for field in wanted]
    array = np.asarray(x, None if isinstance(x, np.ndarray) else object)
    if array.ndim != 2 or array.shape[1] != kind.width:
        raise InputError(f"X must be rows of ({', '.join(kind.places)}), not shape {array.shape}")
    if hasattr(x, "columns"):
        _check_order(_titles(x), kind)
    return list(array.T)


def names_the_winners(x: Any, kind: Kind) -> bool:
    """Whether `of_questions` gives a column of winners in the place of the left options."""
    fields = _fields(_titles(x))
    return "winner" in fields and not fields.keys() >= {*kind.places}


def details_of(x: Any) -> dict[str, Column]:
    return _details(x, _fields(_titles(x)))


def phases_of(table: Any) -> dict[str, Column]:
    """The columns that may mark practice and checks, by their titles."""
    titles = enumerate(_titles(table))
    return {title: _column(table, at) for at, title in titles if is_of_phases(title)}


def _details(frame: Any, fields: dict[str, int]) -> dict[str, Column]:
    return {field: _column(frame, fields[field]) for field in DETAILS if field in fields}


def _titles(table: Any) -> list[str]:
    """An array has none."""
    return list(map(str, getattr(table, "columns", ())))


def _column(frame: Any, at: int) -> Column:
    column = np.asarray(frame[list(frame.columns)[at]])
    return column if column.ndim == 1 else np.asarray(frame)[:, at]  # two have its title


def _fields(titles: list[str]) -> dict[str, int]:
    known = list(map(plain, titles))
    return {
        field: known.index(title)
        for field, choices in TITLES.items()
        for title in reversed(choices + PREFERENCE_TITLES.get(field, ()))
        if title in known
    }


def _check_order(titles: list[str], kind: Kind) -> None:
    """Columns go by their order only where no title speaks against that."""
    places = {plain(column): at for at, column in enumerate(kind.columns)}
    own = {plain(title): at for at, title in enumerate(titles)} | _fields(titles)
    is_misplaced = any(places.get(field, at) != at for field, at in own.items())
    if is_misplaced or len(titles) != kind.width or own.keys() & TITLES.keys() - {*ITEM_FIELDS}:
        needed = ", ".join(kind.columns)
        if kind in (TRIPLET, PAIR):
            needed += f"; or {', '.join(kind.places)}, winner"
        raise InputError(f"the frame has the columns {titles!r:.300}, and needs {needed}")
