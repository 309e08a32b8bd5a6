"""Finds each pick among the options that were shown."""

from functools import partial

import numpy as np

from frft_engine.answers.kinds.menus import ODD_ONE_OUT
from frft_engine.answers.read.cells import plain
from frft_engine.answers.read.collector import BLANK, Cells
from frft_engine.answers.read.layout import Layout
from frft_engine.answers.read.titles import SIDES
from frft_engine.answers.read.words import Words, as_index
from frft_engine.common.arrays import NONE, Ints, grouped


def positions_of(cells: Cells, words: Words, choices: tuple[str, ...]) -> Ints:
    """NONE where a pick is none of them. It may name an option, or be a word for its place."""
    exactly = _first_match(cells.picks, cells.shown)
    if not choices and (exactly != NONE).all(where=cells.is_shown[:, None]):
        return exactly
    loosely = _first_match(words.folded[cells.picks], words.folded[cells.shown])
    if choices:
        if any(map(as_index, choices)):  # then 2 may mean a tie, and never means item 2
            is_number = words.is_index[cells.picks]
            exactly[is_number] = loosely[is_number] = NONE
        places = {_as_choice(word): at for at, word in enumerate(choices)}
        chosen = words.mapped(lambda text: places.get(_as_choice(text), NONE), cells.picks, np.int8)
        ways = chosen, exactly, loosely
    else:
        ways = exactly, _by_title(cells, words), loosely
    is_shown = cells.is_shown[:, None]
    return np.select([is_shown & (way != NONE) for way in ways], ways, NONE)


def rows_of(cells: Cells, positions: Ints) -> Ints:
    """In the order of the kind's columns."""
    kind, parts = cells.kind, [cells.head, cells.picks, cells.others]
    as_given = np.hstack(parts[::-1] if kind is ODD_ONE_OUT else parts)
    is_shown = cells.is_shown[:, None]
    if is_shown.any():
        chosen = kind.outcome_of_picks(positions.clip(0))
        np.copyto(as_given, kind.rows(np.hstack([cells.head, cells.shown]), chosen), where=is_shown)
    return as_given


def _first_match(picks: Ints, shown: Ints) -> Ints:
    found = np.full_like(picks, NONE, np.int8)
    for at in reversed(range(shown.shape[1])):
        np.copyto(found, at, where=(picks == shown[:, at, None]) & (picks != BLANK))
    return found


def _as_choice(text: str) -> str:
    return as_index(text) or text.casefold()


def _by_title(cells: Cells, words: Words) -> Ints:
    """An option's place goes by the title of its column, unless an item does; or by its side."""
    found = np.full_like(cells.picks, NONE, np.int8)
    is_item = np.bincount(cells.shown.ravel("K"), minlength=len(words.texts)) > 0
    items = {plain(words.texts[code]) for code in np.flatnonzero(is_item)}
    for at, rows in grouped(cells.layout).items():
        place = partial(_place, _places(cells.layouts[at], items))
        found[rows] = words.mapped(place, cells.picks[rows], np.int8)
    return found


def _places(layout: Layout, items: set[str]) -> dict[str, int]:
    titles = [plain(layout.titles[at]) for at in layout.parts.shown]
    words = {t for t in titles if titles.count(t) == 1 and t.strip("0123456789")} - items
    sides = {side: at for at, side in enumerate(SIDES)} if len(titles) == len(SIDES) else {}
    return sides | {word: titles.index(word) for word in words}


def _place(places: dict[str, int], text: str) -> int:
    return places.get(plain(text), NONE)
