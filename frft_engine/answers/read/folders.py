"""Tells whether a file that could not be read holds answers too, which would then be lost."""

import re
from collections import Counter

from frft_engine.answers.read.cells import Batch, number, plain
from frft_engine.answers.read.layout import Layout
from frft_engine.answers.read.titles import ITEM_TITLES
from frft_engine.answers.read.words import as_whole
from frft_engine.answers.table import Answers


def seems_to_hold_answers(top: Batch, answers: Answers, layout: Layout) -> bool:
    """Whether a table that could not be read has the others' titles, or columns of items."""
    rows = [cells for cells in top if any(cells)]
    keys = [cells[0] for cells in rows]
    if not rows or (plain(keys[0]) in ("item", "participant") and len({*keys}) == len(keys)):
        return False  # a row for each item or person, as in the other files of an export
    winner = layout.titles[layout.parts.picks[0]]
    if {*map(plain, rows[0])} <= {*map(plain, layout.titles)} - {"", plain(winner)}:
        return False  # the same table without its answers, such as a list of the trials
    titles = {*ITEM_TITLES, *(plain(layout.titles[at]) for at in layout.parts.columns)} - {""}
    if any(len(titles.intersection(map(plain, cells))) >= 2 for cells in rows[:-1]):
        return True

    width, body = max(map(len, rows)), rows[1:] or rows
    columns = [[_words(cells[at]) for cells in body if at < len(cells)] for at in range(width)]
    items = {*map(str, answers.items)}
    if width == len(layout.titles):  # then it may be about other items, which share columns
        spread = Counter(word for column in columns for word in set().union(*column))
        items |= {word for word in spread if spread[word] > 1 and number(word) is None} - {""}
    per_row = 0.0
    for column in columns:
        named = [words & items for words in column]
        if len(set().union(*named)) >= min(3, len(body)):  # unlike a column of 0 and 1
            per_row += sum(map(len, named)) / len(body)
    is_numbered = isinstance(answers.items[0], int)  # then a column or two prove little
    return per_row > (answers.kind.width if is_numbered else 2) - 0.5


def _words(cell: str) -> set[str]:
    """The cell, or the entries of a list in it."""
    return {as_whole(word.strip()) or word.strip() for word in re.split(r"[][|;,'\"]", cell)}
