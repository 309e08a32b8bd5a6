"""Which sort jobs still hold once answers are excluded, and how to rerun the others.

A sort cannot take an answer back. So one that rests on an excluded answer runs again from its
start, and asks only what the remaining answers leave open.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from frft_engine.answers.kinds.base import SPAN
from frft_engine.answers.table import ordered
from frft_engine.common.arrays import NONE, Ints, Mask
from frft_engine.common.settings import EXCLUDED, Settings
from frft_engine.sorts.registry import is_own
from frft_engine.strategies.protocol import Evidence, SortJob, SortSoFar


def own_sort(settings: Settings) -> tuple[str, str] | None:
    """The setting that names a user's own sort, and that name; None if no setting does."""
    names = {"strategy": settings.strategy, "sort": settings.values.get("sort", "")}
    return next(((setting, name) for setting, name in names.items() if is_own(name)), None)


def options(settings: Settings) -> dict[str, Any]:
    """The settings that one of our sorts takes as arguments. Only a tournament has one."""
    return {"top": settings.values["top"]} if "top" in settings.values else {}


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
    """Whether the sort has ended, and rests on no answer that fits may not use."""
    if sort.order is None:
        return False
    if not evidence.settings[EXCLUDED] and not sort.job.known:
        return True
    if sort.verdicts is None:
        return _is_confirmed(sort, evidence)
    return bool(among(as_array(sort.verdicts), usable_comparisons(sort.job, evidence)).all())


def is_ranking(sort: SortSoFar, evidence: Evidence) -> bool:
    """Whether its order says all that its answers do, and no more. A user's own sort's may not."""
    if not sort.is_whole or not is_sound(sort, evidence):
        return False
    if sort.verdicts is None:
        return True
    assert sort.order is not None
    rank = np.zeros(evidence.n, int)
    rank[sort.order] = np.arange(len(sort.order))
    winners, losers = rank[as_array(sort.verdicts)].T
    return bool((winners < losers).all()) and _is_confirmed(sort, evidence)


def _is_confirmed(sort: SortSoFar, evidence: Evidence) -> bool:
    """Whether usable answers put each item before its neighbour. Those imply the whole order."""
    assert sort.order is not None
    neighbours = np.column_stack([sort.order[:-1], sort.order[1:]])
    return bool(among(neighbours, usable_comparisons(sort.job, evidence)).all())


def as_array(comparisons: Sequence[tuple[int, int]]) -> Ints:
    return np.array(comparisons, int).reshape(-1, 2)


def rerun(sort: SortSoFar, evidence: Evidence) -> SortJob:
    known: dict[frozenset[int], tuple[int, int]] = {}
    for winner, loser in usable_comparisons(sort.job, evidence).tolist():
        known.setdefault(frozenset((winner, loser)), (winner, loser))
    return sort.job._replace(known=tuple(known.values()))
