"""Finds tables that repeat each other's answers: copies, cleaned copies and overlapping exports.

Two people may agree, and one may answer twice. So a repeat must be more than that explains: the
same answers in the same order, with the same response times, or all that a participant gave.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from frft_engine.answers.read.layout import ENOUGH_ROWS
from frft_engine.answers.table import Answers
from frft_engine.common.arrays import Ints, scrambled

MANY = 30  # two people who get the same questions may well give fewer answers alike

# These keep the time linear in the number of tables.
MARKS, LIKELIEST = 32, 3  # a table is indexed by so many marks, and compared with so many tables
MOST_COSTLY = 20  # comparisons that may each take as long as the longest table

PRIME = 1_000_003


class Sheet(NamedTuple):
    """A table's rows, as numbers to compare."""

    answers: Ints  # a hash of each
    people: Ints  # 0 where no column says
    times: Ints  # in milliseconds; 0 where no column says
    digest: int  # of all its answers
    all_questions: int  # a digest of them
    first_questions: int  # a digest of the first ENOUGH_ROWS

    @classmethod
    def of(cls, answers: Answers, rows: Ints, named: Ints) -> "Sheet":
        kind, shown = answers.kind, answers.shown[rows]
        hashes = kind.rows(shown, answers.outcome[rows]) @ PRIME ** np.arange(kind.width)
        seconds = np.nan_to_num(answers.seconds[rows]) % PRIME  # so that any time fits 32 bits
        times = (seconds * 1000).round().astype(np.int32)
        questions = kind.keys(shown)
        digests = map(_digest, (hashes, questions, questions[:ENOUGH_ROWS]))
        return cls(hashes, named[rows], times, *digests)

    def rows_beside(self, other: "Sheet") -> Ints:
        """A hash of each answer, with those of its details that the other has too."""
        people, times = self.people * other.people.any(), self.times * other.times.any()
        return np.asarray((self.answers * PRIME + people) * PRIME + times)


def copies(answers: Answers, tables: dict[int, Ints], named: Ints) -> Iterator[tuple[int, int]]:
    """Pairs of tables, of which the second repeats some or all of the first.

    `tables` has each one's rows. `named` has each row's participant, or 0 where no column says.
    """
    sheets = {at: Sheet.of(answers, rows, named) for at, rows in tables.items()}
    for other, at in _pairs_with_most_equal_rows(sheets):
        if _share_times(sheets[at], sheets[other]) or _share_people(sheets[at], sheets[other]):
            yield other, at

    responses = defaultdict(set)  # the different ways in which each questionnaire was answered
    for sheet in sheets.values():
        responses[sheet.all_questions].add(sheet.digest)
        responses[sheet.first_questions].add(sheet.digest)
    for other, at in _pairs_with_equal_marks(sheets):
        short, long = sheets[at], sheets[other]
        if _may_be_two_people(short, long, responses):
            continue
        if _is_taken_from(short.rows_beside(long), long.rows_beside(short)):
            yield other, at


# Which tables to compare.


def _pairs_with_most_equal_rows(sheets: dict[int, Sheet]) -> list[tuple[int, int]]:
    """Only rows with a participant or a time count, and not those of one who is in one table."""
    tables_of = Counter(chain.from_iterable(np.unique(s.people).tolist() for s in sheets.values()))
    is_spread = np.zeros(max(tables_of) + 1, bool)
    is_spread[[who for who, count in tables_of.items() if count > 1]] = True
    rows = []
    for sheet in sheets.values():
        has_details = (sheet.people > 0) | (sheet.times > 0)
        rows.append(sheet.rows_beside(sheet)[has_details & is_spread[sheet.people]])
    table = np.repeat(list(sheets), list(map(len, rows)))
    _, first, group = np.unique(np.concatenate(rows), return_index=True, return_inverse=True)
    pairs = np.c_[table[first[group]], table]
    equal = Counter(map(tuple, pairs[pairs[:, 0] != table].tolist()))
    return [pair for pair, _ in equal.most_common(MOST_COSTLY)]


def _pairs_with_equal_marks(sheets: dict[int, Sheet]) -> Iterator[tuple[int, int]]:
    """The longer first. Marks are hashes of a table, of its start, and of some neighbouring rows.

    Those neighbours are the ones with the least hashes, which a copy mostly keeps (MinHash).
    """
    longest_first = sorted(sheets, key=lambda at: -len(sheets[at].answers))
    marked = defaultdict[int, list[int]](list)
    for count, at in enumerate(longest_first):
        own = sheets[at].answers
        neighbours = np.unique(scrambled((own[1:] * PRIME + own[:-1]).view(np.uint64)))
        marks = sheets[at].digest, _digest(own[:ENOUGH_ROWS]), *neighbours[:MARKS].tolist()
        rarest_first = sorted((marked[mark] for mark in marks), key=len)
        if count <= MOST_COSTLY:
            yield from ((other, at) for other in longest_first[:count])
        else:
            alike = dict.fromkeys(chain.from_iterable(rarest_first))
            cheap = [each for each in alike if len(sheets[each].answers) < MOST_COSTLY * len(own)]
            yield from ((other, at) for other in cheap[:LIKELIEST])
        for others in rarest_first:
            if len(others) < LIKELIEST:
                others.append(at)


# Whether one repeats the other.


def _share_times(one: Sheet, other: Sheet) -> bool:
    """Whether far more answers also have the same time than chance would give."""
    untimed = (sheet.answers * PRIME + sheet.people for sheet in (one, other))
    chance = _equal_pairs(one.times, other.times) / len(one.times) / len(other.times)
    shared = _equal_pairs(one.rows_beside(one), other.rows_beside(other))
    return shared >= ENOUGH_ROWS + 3 * chance * _equal_pairs(*untimed)


def _share_people(one: Sheet, other: Sheet) -> bool:
    """Whether nearly all who are in both have, in one, nothing that is not in the other."""
    size = max(one.people.max(), other.people.max()) + 1
    is_shared = np.isin(_numbered(one.rows_beside(other)), _numbered(other.rows_beside(one)))
    shared, own, theirs = (
        np.bincount(people, minlength=size)[1:]
        for people in (one.people[is_shared], one.people, other.people)
    )
    fewer = np.minimum(own, theirs)
    return bool(shared[shared == fewer].sum() >= max(MANY, 0.9 * fewer.sum()))


def _may_be_two_people(short: Sheet, long: Sheet, responses: dict[int, set[int]]) -> bool:
    """They answer one questionnaire differently, or agree on a short one that others got too."""
    if short.all_questions == long.all_questions and short.digest != long.digest:
        return True
    if len(short.answers) >= MANY or short.people.any() or short.times.any():
        return False
    theirs = {short.digest, long.digest}
    return not (
        responses[short.all_questions] <= theirs and responses[short.first_questions] <= theirs
    )


def _is_taken_from(short: Ints, long: Ints) -> bool:
    """Whether it is the long one in any order, a stretch of it, overlaps it, or has most of it."""
    if len(short) == len(long) and _digest(short) == _digest(long):
        return True
    if len(short) < MANY:
        return len(short) >= ENOUGH_ROWS and short.tobytes() in long.tobytes()
    if short[0] not in long and long[0] not in short:  # which is quick, and settles most
        return False
    if _starts_inside(short, long) or _starts_inside(long, short):
        return True
    if not len(long) / 2 <= len(short) < len(long):
        return False
    rest = iter(long.tolist())  # each search goes on from where the last one ended
    return all(row in rest for row in short.tolist())


def _starts_inside(one: Ints, other: Ints) -> bool:
    """Whether it starts with many rows of the other, and goes on alike until either ends."""
    own, theirs = one.tobytes(), other.tobytes()
    start = theirs.find(one[:MANY].tobytes())
    return start >= 0 and own.startswith(theirs[start : start + len(own)])


def _digest(values: Ints) -> int:
    """The same in any order."""
    return hash(np.sort(values).tobytes())


def _equal_pairs(one: Ints, other: Ints) -> int:
    other = np.sort(other)
    return int((other.searchsorted(one, "right") - other.searchsorted(one)).sum())


def _numbered(rows: Ints) -> Ints:
    """With a new hash for each repeat, so that a row matches at most one other."""
    order = rows.argsort(kind="stable")
    repeats = np.empty_like(order)
    repeats[order] = np.arange(len(rows)) - rows[order].searchsorted(rows[order])
    return np.asarray(rows * PRIME + repeats)
