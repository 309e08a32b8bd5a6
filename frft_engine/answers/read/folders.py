"""Two ways in which several files give a wrong result together: one is lost, or counts twice."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import permutations

import numpy as np

from frft_engine.answers.read.cells import Batch, number, plain
from frft_engine.answers.read.layout import ENOUGH_ROWS, Layout
from frft_engine.answers.read.titles import ITEM_TITLES
from frft_engine.answers.read.words import as_whole
from frft_engine.answers.table import Answers
from frft_engine.common.arrays import Floats, Ints

MOST_ALIKE = 30  # answers to the same questions that two people may well give alike
MOST_COMPARED = 20  # files that one is compared with, so that the time stays linear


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


def copies(answers: Answers, tables: dict[int, Ints], named: Ints) -> Iterator[tuple[int, int]]:
    """Pairs of tables with the same answers, in whole or in part, that nothing tells apart.

    `tables` has each one's rows. `named` has each row's participant, or 0 where no column says.
    """
    kind, times = answers.kind, np.nan_to_num(answers.seconds).round(3)
    said, weights = np.zeros(len(times), int), 1_000_003 ** np.arange(kind.width)  # a hash of each
    for rows in tables.values():  # one table at a time, to save memory
        said[rows] = kind.rows(answers.shown[rows], answers.outcome[rows]) @ weights
    yield from _sharing_rows(tables, said, named, times)

    def digest(keys: Ints) -> int:
        return hash(np.sort(keys).tobytes())

    asked = {at: digest(kind.keys(answers.shown[rows])) for at, rows in tables.items()}
    whole = {at: digest(said[rows]) for at, rows in tables.items()}
    ways_to_answer = Counter(questions for questions, _ in {(asked[t], whole[t]) for t in tables})
    longest_first = sorted(tables, key=lambda at: -len(tables[at]))
    longest = longest_first[0]  # it may be all the others joined
    earlier: dict[object, list[int]] = {}  # by all their answers, and by their first ones
    for count, at in enumerate(longest_first):
        rows, own = tables[at], said[tables[at]]
        twins, alike = (earlier.setdefault(k, []) for k in (whole[at], own[:ENOUGH_ROWS].tobytes()))
        others = twins[:MOST_COMPARED]
        others += (o for o in alike[:MOST_COMPARED] if (said[tables[o][: len(own)]] == own).all())
        is_compared = 0 < count <= MOST_COMPARED and asked[at] != asked[longest]
        if is_compared and _is_cut_from(own, said[tables[longest]]):
            others.append(longest)
        twins.append(at)
        alike.append(at)
        details = [column for column in (named, times) if column[rows].any()]
        if not details and len(rows) < MOST_ALIKE and ways_to_answer[asked[at]] > 1:
            continue  # others got the same few questions, so two people may just agree
        for other in others:
            theirs = [(column[rows], column[tables[other]]) for column in details]
            if all(np.isin(ours, column).all() for ours, column in theirs if column.any()):
                yield other, at


def _is_cut_from(own: Ints, longer: Ints) -> bool:
    """Whether it is a stretch of the longer, overlaps an end of it, or is it less some rows."""
    if len(own) < MOST_ALIKE:
        return len(own) >= ENOUGH_ROWS and own.tobytes() in longer.tobytes()
    for first, second in permutations([own.tobytes(), longer.tobytes()]):
        start = first.find(second[: MOST_ALIKE * own.itemsize])
        if start >= 0 and second.startswith(first[start : start + len(second)]):
            return True
    rest = iter(longer.tolist())
    return len(own) >= len(longer) / 2 and all(answer in rest for answer in own.tolist())


def _sharing_rows(
    tables: dict[int, Ints], said: Ints, named: Ints, times: Floats
) -> Iterator[tuple[int, int]]:
    """Tables in which one participant gives the same answers, in any order, as exports overlap."""
    table = np.zeros(len(said), np.int32)
    for at, rows in tables.items():
        table[rows] = at
    some_table = np.zeros(named.max() + 1, np.int32)
    some_table[named] = table
    is_in_several = np.zeros(len(some_table), bool)  # by participant
    is_in_several[named[some_table[named] != table]] = True
    rows = np.flatnonzero(is_in_several[named] & ((named > 0) | (times > 0)))
    keys = (said[rows] * 1_000_003 + named[rows]) * 1_000_003 + (1000 * times[rows]).astype(int)
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    is_shared = table[rows] != table[rows[first[group]]]
    rows, originals = rows[is_shared], table[rows[first[group]]][is_shared]
    shared = Counter(map(tuple, np.c_[originals, table[rows], named[rows]].tolist()))
    for (other, at, who), count in shared.most_common(MOST_COMPARED):
        # A person may repeat many answers, but not all of them, nor in the very same times.
        is_timed = len(np.unique(times[rows[table[rows] == at]])) >= MOST_ALIKE
        shorter = min((named[tables[each]] == who).sum() for each in (at, other))
        if count >= MOST_ALIKE and (count >= shorter or (is_timed and count >= shorter / 10)):
            yield other, at
