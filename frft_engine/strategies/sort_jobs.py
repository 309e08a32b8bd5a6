"""Which sort jobs still hold once answers are excluded, and how to rerun the others.

A sort cannot take an answer back. So one that rests on an excluded answer runs again from its
start, and asks only what the remaining answers leave open.
"""

import numpy as np

from frft_engine.answers.kinds.base import SPAN
from frft_engine.answers.table import ordered
from frft_engine.common.arrays import NONE, Ints, Mask
from frft_engine.common.settings import EXCLUDED
from frft_engine.strategies.protocol import Evidence, SortJob, SortSoFar


def latest(sorts: tuple[SortSoFar, ...]) -> list[SortSoFar]:
    """For each head its last sort, in the place of its first."""
    return list({sort.job.head: sort for sort in sorts}.values())


def usable_comparisons(job: SortJob, evidence: Evidence) -> Ints:
    """(winner, loser) of the answers that sorts for this head were given, and that fits may use."""
    rows: Ints = ordered(evidence.fitted)[evidence.fitted_jobs != NONE]
    return rows if job.head is None else rows[rows[:, 0] == job.head, 1:]


def among(comparisons: Ints, others: Ints) -> Mask:
    """Which of the comparisons are also in `others`, with the same winner."""
    digits = np.array([SPAN, 1])
    return np.isin(comparisons @ digits, others @ digits)


def is_sound(sort: SortSoFar, evidence: Evidence) -> bool:
    """Whether the sort has ended, in an order that the usable answers confirm.

    Every sort compares each item with its final neighbour, and those answers imply all the others.
    """
    if sort.order is None:
        return False
    if not evidence.settings[EXCLUDED] and not sort.job.known:
        return True
    neighbours = np.column_stack([sort.order[:-1], sort.order[1:]])
    return bool(among(neighbours, usable_comparisons(sort.job, evidence)).all())


def rerun(sort: SortSoFar, evidence: Evidence) -> SortJob:
    known: dict[frozenset[int], tuple[int, int]] = {}
    for winner, loser in usable_comparisons(sort.job, evidence).tolist():
        known.setdefault(frozenset((winner, loser)), (winner, loser))
    return sort.job._replace(known=tuple(known.values()))
