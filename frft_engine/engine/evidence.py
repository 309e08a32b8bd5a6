"""The state as strategies and users see it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from frft_engine.answers import HOLDOUT, SURPLUS, UNINFORMATIVE, Answers, chose_first
from frft_engine.arrays import Floats, Ints
from frft_engine.engine import events as ev
from frft_engine.engine.leases import WITHDRAWN
from frft_engine.engine.state import State
from frft_engine.observations import NONE, Observations
from frft_engine.questions.menu import Menu
from frft_engine.settings import EXCLUDED
from frft_engine.strategies.protocol import Evidence, Glance, SortSoFar


def evidence(state: State, asker: str | None = None) -> Evidence:
    every, jobs = observations(state), state.jobs
    usable = ~every.by(*state.settings[EXCLUDED]) & ~every.having(*UNINFORMATIVE)
    is_held_out = every.having(HOLDOUT)
    out = [asked.job for asked in state.leases.open.values() if asked.job is not None]
    pending = sorted({*jobs.free, *out} - jobs.sorts.keys())
    return Evidence(
        settings=state.settings,
        n=len(state.roster),
        retired=state.roster.retired,
        features=state.roster.features,
        fitted=every.where(usable & ~is_held_out),
        held_out=every.where(usable & is_held_out),
        sorts=sorts(state),
        pending=jobs.questions(pending, state.kind),
        skipped=np.array(list(state.leases.skipped), np.int64),
        had=np.array(state.leases.had_by(asker), np.int64),
    )


def glance(state: State, evidence: Callable[[], Evidence]) -> Glance:
    log = state.log
    since = max(log.last(ev.Planned), log.last(ev.Stopped)) + 1
    changes = log.column(ev.Configured, "changes")
    new_changes = changes[len(changes) - log.count_from(since, ev.Configured) :]
    revised = max(log.last(ev.Imported), log.last(ev.Withdrawn)) >= since
    revised |= any(EXCLUDED.name in each for each in new_changes)
    new_answers = log.count_from(since, ev.Answered)
    return Glance(state.settings, sorts(state), new_answers, revised, evidence)


def sorts(state: State) -> tuple[SortSoFar, ...]:
    return tuple(sorting.so_far() for sorting in state.jobs.sorts.values())


def held_out(state: State) -> Ints:
    """The rows of `evidence(state).held_out`, at a fraction of the cost."""
    if not state.leases.standing_by_role[HOLDOUT] and not state.log.count(ev.Imported):
        return np.zeros((0, state.kind.width), int)
    roles = state.log.codes(ev.Asked, "role")[state.log.numbers(ev.Answered, "question")]
    imported = _imported(state)
    found = imported.where(imported.having(HOLDOUT)).followed_by(
        _answered(state, ev.Answered, np.flatnonzero(roles == state.log.code(HOLDOUT)))
    )
    return found.rows[~found.by(*state.settings[EXCLUDED])]


def observations(state: State) -> Observations:
    """Every answer that was not withdrawn."""
    log, imported = state.log, _imported(state)
    answered = _answered(state, ev.Answered, np.arange(log.count(ev.Answered)))
    if log.count(ev.Surplus):
        answered = answered.followed_by(
            _answered(state, ev.Surplus, np.arange(log.count(ev.Surplus)))
        )
        arrival = np.zeros(len(state.leases), int)
        for event_type in ev.Answered, ev.Surplus:
            arrival[log.numbers(event_type, "question")] = log.positions(event_type)
        answered = answered.where(arrival[answered.questions].argsort())
    return imported.followed_by(answered) if len(imported) else answered


def _imported(state: State) -> Observations:
    log = state.log
    return Observations.of(
        log.items(ev.Imported, "row", state.kind.width),
        participants=log.codes(ev.Imported, "participant"),
        roles=log.codes(ev.Imported, "role"),
        choices=log.numbers(ev.Imported, "choice"),
        texts=log.texts,
    )


def _answered(state: State, event_type: Any, rows: Ints) -> Observations:
    """These rows of the log's table of answers, or of surplus answers, less the withdrawn."""
    log = state.log
    rows = rows[~state.leases.where(WITHDRAWN)[log.numbers(event_type, "question")[rows]]]
    questions, choices, response_times, times = (
        log.numbers(event_type, field)[rows]
        for field in ("question", "choice", "response_time", "time")
    )
    roles = log.codes(ev.Asked, "role")[questions]
    if event_type is ev.Surplus:
        roles[:] = log.code(SURPLUS)
    return Observations(
        rows=state.kind.rows(log.items(ev.Asked, "shown", state.kind.width)[questions], choices),
        choices=choices,
        participants=log.codes(event_type, "participant")[rows],
        roles=roles,
        questions=questions,
        jobs=log.numbers(ev.Asked, "job")[questions],
        response_times=response_times,
        times=times,
        texts=log.texts,
    )


def answers(state: State) -> Answers:
    def known(column: Ints) -> Floats:
        return np.where(column == NONE, np.nan, column)

    every = observations(state)
    texts = np.array([text or "" for text in every.texts], object)
    positions = np.where(every.choices[:, None] == NONE, NONE, state.kind.positions(every.choices))
    return Answers(
        items=state.roster.names,
        rows=every.rows,
        participants=texts[every.participants],
        roles=texts[every.roles],
        seconds=known(every.response_times) / 1000,
        chose_left=chose_first(positions),
        times=known(every.times) / 1000,
        excluded=state.settings[EXCLUDED],
        question=state.kind.name,
        picks=state.kind.picks,
        positions=positions if isinstance(state.kind, Menu) else None,
    )
