"""Rows that have the shape of an answer but are none: a second line of titles, a consent screen.

They give themselves away by naming things that no other question does, in a file whose items
otherwise come up again and again.
"""

from typing import NamedTuple

import numpy as np

from frft_engine.answers.kinds.menus import scrambled
from frft_engine.answers.read.cells import plain
from frft_engine.answers.read.collector import Cells
from frft_engine.answers.read.titles import is_title
from frft_engine.answers.read.words import Words
from frft_engine.common.arrays import Ints, Mask

MOST_STRAYS = 3  # different ones
SURE, DOUBTFUL = 0.001, 0.05  # the chance that a true answer would look so
ROWS_TO_SETTLE = 20_000
RECURRING = 4  # mentions of an item, on average


class Strays(NamedTuple):
    sure: Mask  # to be no answers, and harmless to leave out
    headers: Mask  # below which the columns may mean something else
    doubtful: Mask


def items_recur(rows: Ints) -> bool:
    return bool(rows.size >= RECURRING * len(np.unique(rows)) > 0)


def find(cells: Cells, words: Words, codes: Ints, among: Mask, has_buttons: bool) -> Strays:
    """Where options are buttons, a screen is known by those alone, since its text may vary."""
    found = Strays(*np.zeros((3, len(among)), bool))
    rows = np.array([words.spelling[column[among]] for column in codes.T]).T
    width = cells.kind.options if has_buttons else cells.kind.width
    start = rows[:ROWS_TO_SETTLE]  # in most files these show every item to be in good company
    if np.isin(rows[:, -1], start[~_alone(start, width, len(words.texts))[0]]).all():
        return found
    is_alone, questions = _alone(rows, width, len(words.texts))
    if has_buttons and is_alone.any():  # a fixed pair of options, below true heads, is no screen
        is_alone &= ~np.isin(rows[:, 0], rows[~is_alone])
    if not 0 < len(np.unique(questions[is_alone])) <= MOST_STRAYS or is_alone.all():
        return found
    mentions = np.bincount(rows[~is_alone].ravel())
    chance = (((mentions == 1).sum() + 1) / (mentions.sum() + 1)) ** width
    is_text = ~words.is_index[rows].any(axis=1) & words.is_index[rows[~is_alone]].all()
    is_clear = is_alone & (is_text | (chance < SURE))
    tables = cells.table[among]
    is_first, is_last = np.diff(tables, prepend=-1) != 0, np.diff(tables, append=-1) != 0
    is_harmless = is_first | (is_last & is_text) | has_buttons
    sure = np.isin(questions, questions[is_clear & is_harmless])
    has_title = words.mapped(lambda text: is_title(plain(text), loosely=True), rows, bool)
    found.sure[among] = sure
    found.headers[among] = is_clear & ~sure & (is_text | has_title.any(axis=1))
    found.doubtful[among] = is_alone & ~sure & (chance * len(rows) < DOUBTFUL)
    return found


def _alone(rows: Ints, width: int, n: int) -> tuple[Mask, Ints]:
    """Whether a row's last `width` items are only ever seen together; and a number for that set."""
    hashes = scrambled(np.arange(n, dtype=np.uint64)).view(np.int64)
    questions = hashes[rows[:, -width:]].sum(axis=1)
    one_question, is_shared = np.zeros(n, np.int64), np.zeros(n, bool)
    for items in rows.T:
        one_question[items] = questions
    for items in rows.T:
        is_shared[items[one_question[items] != questions]] = True
    return np.asarray(~is_shared[rows[:, -width:]].any(axis=1)), questions


def only_winners(cells: Cells, codes: Ints, among: Mask) -> Ints:
    """A few items that are picked, and never a head or passed over, as a code for a gap is."""
    rows = codes[among]
    if not cells.kind.has_head or cells.kind.picks > 1 or not len(rows):
        return np.zeros(0, int)
    picked = np.bincount(rows[:, 1], minlength=len(cells.texts))
    others = np.bincount(rows.ravel(), minlength=len(cells.texts)) - picked
    found = np.flatnonzero((picked > 0) & (others == 0))
    is_dense = rows.size >= 2 * RECURRING * np.count_nonzero(picked + others)
    return found if is_dense and len(found) <= MOST_STRAYS else found[:0]
