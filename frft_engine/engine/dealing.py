"""Which question to hand out next. These functions only read the state; the engine logs the result.

Where a function takes items to `avoid`, its question shows none of them.
"""

from collections.abc import Iterable, Set
from itertools import islice

import numpy as np

from frft_engine.answers.kinds.base import Shown
from frft_engine.answers.table import FIT, HOLDOUT
from frft_engine.common import streams
from frft_engine.common.settings import EXCLUDED, HOLDOUT_SHARE, SEED
from frft_engine.engine import events as ev
from frft_engine.engine.sortings import Sorting
from frft_engine.engine.state import State

MAX_SEARCHED = 200  # planned questions, for one without the items to avoid


def is_over(state: State, participant: str | None) -> bool:
    """Do they get no more questions? Whoever is excluded would be paid in vain."""
    return state.stopped_for_all or participant in state.settings[EXCLUDED]


def holders(state: State, sorting: Sorting) -> list[int]:
    """The open questions about the pair that this sort waits for."""
    return [
        question
        for question, asked in state.leases.open.items()
        if asked.job == sorting.number and waits_on(state, asked)
    ]


def sort_is_held(state: State) -> bool:
    """Does someone hold the question that a sort waits for?"""
    return any(holders(state, sorting) for sorting in state.jobs.unfinished_sorts())


def waits_on(state: State, asked: ev.Asked) -> bool:
    """Does this question's job need an answer to it now?"""
    if sorting := state.sorting_of(asked):
        return sorting.waits_for(asked.shown[-2:])
    return asked.job is not None and state.jobs.is_free(asked.job)


def sort_shows(state: State, items: Set[int]) -> bool:
    """Does the question that the oldest sort waits on show one of these?"""
    if not items or not (sorts := state.jobs.unfinished_sorts()):
        return False
    return not items.isdisjoint(sorts[0].with_head(sorts[0].pair or ()))


def planned_question(state: State, participant: str | None, avoid: Set[int]) -> ev.Asked | None:
    """The oldest free job's question. Single questions that the participant has had are passed."""
    if sorts := state.jobs.unfinished_sorts():
        if (state.leases.open and sort_is_held(state)) or sort_shows(state, avoid):
            return None
        oldest, pair = sorts[0], sorts[0].pair
        assert pair is not None
        return _laid_out(state, oldest.number, oldest.with_head(pair), participant)
    free: Iterable[int] = state.jobs.free
    if avoid:  # newest first, since questions with a broken item pile up among the oldest
        free = islice(reversed(state.jobs.free), MAX_SEARCHED)
    for job in free:
        question = state.jobs.question(job)
        is_new = _is_new(state, question, participant, may_repeat=state.strategy.repeats)
        if is_new and avoid.isdisjoint(question):
            return _laid_out(state, job, question, participant)
    return None


def held_out_question(state: State, participant: str | None, avoid: Set[int]) -> ev.Asked | None:
    """A random question to test the fit on, whenever those fall short of their share."""
    share, standing = state.settings.values.get(HOLDOUT_SHARE.name), state.leases.standing_by_role
    if not share or standing[HOLDOUT] + 1 > share * (standing[HOLDOUT] + standing[FIT] + 1):
        return None
    return random_question(state, participant, HOLDOUT, avoid)


def random_question(
    state: State, participant: str | None, role: str, avoid: Set[int]
) -> ev.Asked | None:
    """A random question that is new to this participant; None if there is none."""
    kind, items = state.kind, state.roster.showable(avoid)
    rng = streams.random_question(state.settings[SEED], len(state.leases))
    shown = tuple(items[kind.draw(len(items), 1, rng)[0]].tolist())
    if not _is_new(state, shown, participant):
        barred = np.array([*state.leases.had_by(participant), *state.leases.skipped], np.int64)
        left = kind.draw_fresh(items, 1, barred, rng).tolist()
        if not left:
            return None
        shown = kind.shuffled(tuple(left[0]), rng)
    return ev.Asked(None, shown, participant, role)


def _is_new(state: State, shown: Shown, participant: str | None, may_repeat: bool = False) -> bool:
    key = state.kind.key(shown)
    if key in state.leases.skipped:
        return False
    return may_repeat or not state.leases.times_had(participant, key)


def _laid_out(state: State, job: int, question: Shown, participant: str | None) -> ev.Asked:
    """In a random layout. A repeat is the other way round, so that it is not the same prompt."""
    kind, plain = state.kind, state.kind.plain(question)
    if not state.strategy.repeats:
        shown = kind.laid_out(plain, streams.lot(state.settings[SEED], job, plain))
        return ev.Asked(job, shown, participant)
    had = state.leases.times_had(participant, kind.key(plain))
    shown = kind.laid_out(plain, streams.lot(state.settings[SEED], had // 2, plain, participant))
    shown = shown[::-1] if had % 2 else shown
    return ev.Asked(job, shown, participant)
