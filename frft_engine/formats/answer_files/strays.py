"""Rows that have the shape of an answer but are none: a second line of titles, a consent screen.

They give themselves away by naming things that no other question does, in a file whose items
otherwise come up again and again.
"""

import numpy as np

from frft_engine.arrays import Ints, Mask
from frft_engine.formats.answer_files.collector import Cells

MOST_STRAYS = 3  # different ones
SURE, DOUBTFUL = 0.001, 0.05  # the chance that a true answer would look so
MOST_AMONG_INDEXES = 1 / 3
RECURRING = 4  # mentions of an item, on average


def items_recur(rows: Ints) -> bool:
    return bool(rows.size >= RECURRING * len(np.unique(rows)) > 0)


def found(cells: Cells, codes: Ints, among: Mask, is_index: Mask) -> tuple[Mask, Mask]:
    """Of the rows `among`, those that are sure to be no answers, and those that may be none."""
    sure, doubtful = np.zeros((2, len(among)), bool)
    rows = np.array([column[among] for column in codes.T]).T
    indexes = is_index[rows].sum(axis=1)
    is_text = indexes == 0
    if (is_text | (indexes == rows.shape[1])).all() and is_text.sum() <= MOST_AMONG_INDEXES * len(
        rows
    ):
        sure[among] = is_text
        return sure, doubtful
    questions = cells.kind.keys(rows)
    is_alone = _is_alone(rows, questions, len(is_index))
    if 0 < len(np.unique(questions[is_alone])) <= MOST_STRAYS:
        mentions = np.bincount(rows[~is_alone].ravel())
        chance = (((mentions == 1).sum() + 1) / (mentions.sum() + 1)) ** rows.shape[1]
        is_first = np.diff(cells.table[among], prepend=-1) != 0
        sure[among] = np.isin(questions, questions[is_alone & is_first]) & (chance < SURE)
        doubtful[among] = is_alone & (chance * len(rows) < DOUBTFUL)
    return sure, doubtful & ~sure


def _is_alone(rows: Ints, questions: Ints, n: int) -> Mask:
    """Whether none of a row's items is in another question."""
    one_question, is_shared = np.zeros(n, np.int64), np.zeros(n, bool)
    for items in rows.T:
        one_question[items] = questions
    for items in rows.T:
        is_shared[items[one_question[items] != questions]] = True
    return np.asarray(~is_shared[rows].any(axis=1))
