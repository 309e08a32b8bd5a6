"""Balanced designs, for questions that are all asked before any is answered."""

from itertools import combinations

import numpy as np

from frft_engine.answers.kinds.base import SPAN, Kind
from frft_engine.common.arrays import Ints, scrambled

COUNTERS = 2**22  # pairs of items, or questions, share so many, so that no array is n × n

# Chosen, not fitted. benchmarks/waves.py measures the waves that they give.
CANDIDATES = 300  # for each question
IN_A_ROW = 1.5  # the cost of an item that the list's last question showed, in earlier showings


def spread(kind: Kind, items: Ints, count: int, earlier: Ints, rng: np.random.Generator) -> Ints:
    """Questions that cover the items, and the pairs that they relate, as evenly as can be.

    Random questions leave some pairs out and repeat others. Here each is the candidate whose pairs
    and items have come up least, in the `earlier` questions and in those before it.
    """
    uses, chosen = np.zeros(COUNTERS, np.int32), np.zeros((count, kind.width), int)
    np.add.at(uses, _counters(kind, earlier), 1)
    for at in range(count):
        candidates = items[kind.draw(len(items), CANDIDATES, rng)]
        counters = _counters(kind, candidates)
        best = uses[counters].sum(axis=1).argmin()
        chosen[at] = candidates[best]
        uses[counters[best]] += 1
    return chosen


def _counters(kind: Kind, questions: Ints) -> Ints:
    """For each question, those of its pairs. A head, or else each item, is paired with itself."""
    if kind.has_head:
        places = [(0, place) for place in range(kind.width)]
    else:
        places = [*combinations(range(kind.width), 2), *((at, at) for at in range(kind.width))]
    pairs = np.sort(questions[:, places].astype(np.uint64), axis=2)
    return np.asarray(scrambled(pairs[..., 0] * SPAN + pairs[..., 1]) % COUNTERS, int)


def capped(questions: Ints, most: int) -> Ints:
    """Without those that would show an item more than so often."""
    uses, kept = np.zeros(questions.max(initial=0) + 1, int), []
    for at, items in enumerate(questions):
        if uses[items].max() < most:
            uses[items] += 1
            kept.append(at)
    return questions[kept]


def split(kind: Kind, questions: Ints, lists: int) -> Ints:
    """Deal shuffled questions into equally long lists. Returns their places, a row for each list.

    Each round gives every list one more, by the assignment that repeats least: above all no
    question, and then no item that the list has often had, or has just had.
    """
    from scipy.optimize import linear_sum_assignment

    rounds = np.arange(len(questions)).reshape(-1, lists)
    items = np.unique(questions, return_inverse=True)[1].reshape(questions.shape)
    numbers = np.unique(kind.keys(questions), return_inverse=True)[1] % (COUNTERS * 4 // lists)
    every, last = np.arange(lists)[:, None], np.zeros((lists, 0), int)
    shown, had = (
        np.zeros((lists, each.max(initial=0) + 1), np.float32) for each in (items, numbers)
    )
    for dealt in rounds:
        shown[every, last] += IN_A_ROW
        cost = np.zeros((lists, lists))
        for column in items[dealt].T:
            # Squares, so that an item shown far too often costs more than several near misses.
            cost += shown[:, column] ** 2
        shown[every, last] -= IN_A_ROW
        cost += (cost.max() * lists + 1) * had[:, numbers[dealt]]
        dealt[:] = dealt[linear_sum_assignment(cost)[1]]
        last = items[dealt]
        shown[every, last] += 1
        had[every, numbers[dealt, None]] += 1
    return rounds.T
