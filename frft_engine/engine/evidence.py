"""The state as strategies and users see it: the log's answers as a table, and what is planned."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from frft_engine.answers.table import (
    HOLDOUT,
    SURPLUS,
    Answers,
    from_rows,
    from_shown,
    given_by,
    having_role,
    informative,
    joined,
    where,
)
from frft_engine.common import streams
from frft_engine.common.arrays import NONE, Floats, Ints
from frft_engine.common.settings import BUDGET, EXCLUDED, METADATA, SEED
from frft_engine.engine import events as ev
from frft_engine.engine.leases import SKIPPED, WITHDRAWN
from frft_engine.engine.state import State
from frft_engine.strategies import registry
from frft_engine.strategies.protocol import Evidence, Overview, Plan, SortSoFar, Stop


class View(NamedTuple):
    """All that a strategy works from. It is frozen, and can be sent to another process."""

    evidence: Evidence
    memory: Any
    step: int  # plans so far, which seeds the next
    epoch: int  # the engine's, when the view was taken

    def plan(self, wanted: int, as_a_wave: bool = False) -> Plan | Stop:
        settings = self.evidence.settings
        strategy, rng = registry.strategy_of(settings), streams.plan(settings[SEED], self.step)
        plan = strategy.plan_wave if as_a_wave and strategy.plan_wave else strategy.plan
        return plan(self.evidence, self.memory, rng, wanted)

    def estimate(self) -> Any:
        settings = self.evidence.settings
        rng = streams.plan(settings[SEED], self.step)
        return registry.strategy_of(settings).estimate(self.evidence, self.memory, rng)


def evidence(state: State, asker: str | None = None) -> Evidence:
    every, jobs = answers(state), state.jobs
    usable = informative(every) & ~given_by(every, set(state.settings[EXCLUDED]))
    is_held_out = having_role(every, HOLDOUT)
    out = [asked.job for asked in state.leases.open.values() if asked.job is not None]
    pending = sorted({*jobs.free, *out} - jobs.sorts.keys())
    skipped = state.log.items(ev.Asked, "shown", state.kind.width)[state.leases.where(SKIPPED)]
    return Evidence(
        settings=state.settings,
        n=len(state.roster),
        retired=state.roster.retired,
        features=state.roster.features,
        fitted=where(every, usable & ~is_held_out),
        held_out=where(every, usable & is_held_out),
        question_jobs=state.log.numbers(ev.Asked, "job"),
        sorts=sorts(state),
        pending=jobs.questions(pending, state.kind),
        skipped=np.array(list(state.leases.skipped), np.int64),
        skips=np.bincount(skipped.ravel(), minlength=len(state.roster)),
        asker=asker,
        had=np.array(state.leases.had_by(asker), np.int64),
    )


def overview(state: State, evidence: Callable[[], Evidence]) -> Overview:
    log = state.log
    since = _after_last_plan(state)
    if state.stop and log.last(ev.Configured) == since - 2:  # it may stand again, with no new plan
        since = log.last(ev.Configured)
    changes = log.column(ev.Configured, "changes")
    new_changes = changes[len(changes) - log.count_from(since, ev.Configured) :]
    revised = max(map(log.last, (ev.Imported, ev.Withdrawn, ev.Added, ev.Retired))) >= since
    revised |= any(each.keys() - {BUDGET.name, METADATA.name} for each in new_changes)
    new_answers = log.count_from(since, ev.Answered)
    return Overview(state.settings, sorts(state), new_answers, revised, evidence)


def plan_is_far_behind(state: State) -> bool:
    """Whether most answers came after the last plan, as a wave's do, so that it says little."""
    log, answered = state.log, (ev.Answered, ev.Imported)
    since = _after_last_plan(state)
    return 2 * sum(log.count_from(since, each) for each in answered) > sum(map(log.count, answered))


def _after_last_plan(state: State) -> int:
    """The position in the log that follows the strategy's last plan or stop."""
    return max(state.log.last(ev.Planned), state.log.last(ev.Stopped)) + 1


def sorts(state: State) -> tuple[SortSoFar, ...]:
    return tuple(sorting.so_far() for sorting in state.jobs.sorts.values())


def held_out(state: State) -> Ints:
    """The rows of `evidence(state).held_out`, at a fraction of the cost."""
    if not state.leases.standing_by_role[HOLDOUT] and not state.log.count(ev.Imported):
        return np.zeros((0, state.kind.width), int)
    found = with_role(state, HOLDOUT)
    return found.without(found.excluded).rows


def with_role(state: State, role: str) -> Answers:
    """Those of `answers` that have this role, which is not that of surplus ones."""
    roles = state.log.codes(ev.Asked, "role")[state.log.numbers(ev.Answered, "question")]
    imported = _imported(state)
    answered = _answered(state, ev.Answered, np.flatnonzero(roles == state.log.code(role)))
    return joined(where(imported, having_role(imported, role)), answered)


def answers(state: State) -> Answers:
    """Every answer that was not withdrawn: the imported ones, then the others as they came."""
    log, imported = state.log, _imported(state)
    answered = _answered(state, ev.Answered, np.arange(log.count(ev.Answered)))
    if log.count(ev.Surplus):
        answered = joined(answered, _answered(state, ev.Surplus, np.arange(log.count(ev.Surplus))))
        arrival = np.zeros(len(state.leases), int)
        for event_type in ev.Answered, ev.Surplus:
            arrival[log.numbers(event_type, "question")] = log.positions(event_type)
        answered = where(answered, arrival[answered.question_ids].argsort())
    return joined(imported, answered) if log.count(ev.Imported) else answered


def _imported(state: State) -> Answers:
    log = state.log
    return from_rows(
        state.kind,
        state.roster.names,
        log.items(ev.Imported, "row", state.kind.width),
        log.numbers(ev.Imported, "choice"),
        participant_codes=log.codes(ev.Imported, "participant"),
        role_codes=log.codes(ev.Imported, "role"),
        texts=_texts(state),
        seconds=_in_seconds(log.numbers(ev.Imported, "response_time")),
    )


def _answered(state: State, event_type: Any, rows: Ints) -> Answers:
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
    return from_shown(
        state.kind,
        state.roster.names,
        log.items(ev.Asked, "shown", state.kind.width)[questions],
        state.kind.outcome_of_choices(choices),
        participant_codes=log.codes(event_type, "participant")[rows],
        role_codes=roles,
        texts=_texts(state),  # after the codes, since coding a column adds texts
        question_ids=questions,
        seconds=_in_seconds(response_times),
        times=_in_seconds(times),
        excluded=state.settings[EXCLUDED],
    )


def _texts(state: State) -> list[str]:
    return [text or "" for text in state.log.texts]


def _in_seconds(milliseconds: Ints) -> Floats:
    return np.where(milliseconds == NONE, np.nan, milliseconds / 1000)
