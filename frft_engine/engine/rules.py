"""The rules for answering, releasing and skipping questions, and for adding and retiring items.

Each function checks a call against the state, and returns the events to log.

Every answer is kept. One that comes after its question was released *counts* unless that would
count its participant twice on that question, or pass the budget or their quota. It is then surplus.

An item keeps its index and its answers for good. Retiring it only ends the questions about it.
"""

import math
from dataclasses import replace
from typing import Any

from frft_engine.answers.kinds.base import Shown
from frft_engine.common.errors import AnswerError, InputError
from frft_engine.common.settings import METADATA, Item, Settings
from frft_engine.engine import events as ev
from frft_engine.engine.erasure import ALIASES
from frft_engine.engine.leases import OPEN, RELEASED, SKIPPED, Status
from frft_engine.engine.roster import checked_names, described
from frft_engine.engine.state import State
from frft_engine.models.features import Table, check_size, checked
from frft_engine.strategies import registry
from frft_engine.strategies.protocol import EXHAUSTED


def tell(state: State, answer: ev.Answered, quota: float = math.inf) -> list[ev.Event]:
    question = answer.question
    asked = _not_erased(state, question)
    if asked.participant not in (None, answer.participant):
        if answer.participant is not None:
            raise AnswerError(f"question {question} was asked of another participant")
        answer = answer._replace(participant=asked.participant)
    if state.leases.status[question] == OPEN:
        return [answer]
    if earlier := state.leases.answer(question):
        if earlier.choice != answer.choice:
            raise AnswerError(f"question {question} has a different answer already; undo it first")
        return []
    _require_unanswered(state, question)
    return _tell_late(state, asked, answer, quota)


def _tell_late(state: State, asked: ev.Asked, answer: ev.Answered, quota: float) -> list[ev.Event]:
    who = answer.participant
    if _answer_to_a_copy(state, asked, who) == _meaning(state, asked, answer.choice):
        return []  # it was only sent again
    copies = _open_copies(state, asked, who)  # this answer settles those too
    if is_extra(state, answer, quota) or state.budget_left + len(copies) < 1:
        return [ev.Surplus(*answer)]
    return [*map(ev.Released, copies), answer]


def is_extra(state: State, answer: ev.Answered, quota: float) -> bool:
    """Would a late answer count its participant twice on its question, or pass their quota?"""
    leases, who = state.leases, answer.participant
    asked = leases.asked(answer.question)
    if _answer_to_a_copy(state, asked, who):
        return True
    if quota == math.inf:
        return False
    theirs = {*leases.answered_by(who), *leases.held_by(who)}
    return len(theirs.difference(_open_copies(state, asked, who))) >= quota


def _open_copies(state: State, asked: ev.Asked, who: str | None) -> list[int]:
    """A released question may have been dealt to the same participant again, under a new id."""
    held = {*state.leases.held_by(who), *state.leases.held_by(None)}
    return sorted(other for other in held if _are_copies(state, asked, state.leases.open[other]))


def _meaning(state: State, asked: ev.Asked, choice: int) -> tuple[Shown, bool]:
    """What an answer says, whatever its question's layout: its row, and whether it is a tie."""
    return state.kind.row(asked.shown, choice), state.kind.is_tie(choice)


def _answer_to_a_copy(state: State, asked: ev.Asked, who: str | None) -> tuple[Shown, bool] | None:
    """What this participant's answer that counts for the same question says, if there is one."""
    if not state.leases.times_had(who, state.kind.key(asked.shown)):
        return None
    for question in reversed(state.leases.answered_by(who)):
        other = state.leases.asked(question)
        if not _are_copies(state, asked, other):
            continue
        answer = state.leases.answer(question)
        if answer and answer.participant == who:
            return _meaning(state, other, answer.choice)
    return None


def _are_copies(state: State, one: ev.Asked, other: ev.Asked) -> bool:
    """Are they the same question? Deliberate repeats are not: each has a job of its own."""
    if state.strategy.repeats and one.job != other.job:
        return False
    return state.kind.key(one.shown) == state.kind.key(other.shown)


def release(state: State, question: int) -> list[ev.Event]:
    if state.leases.status[question] == RELEASED:
        return []
    _require_unanswered(state, question)
    return [ev.Released(question)]


def skip(state: State, question: int) -> list[ev.Event]:
    if state.sorting_of(_not_erased(state, question)):
        raise AnswerError(
            f"question {question} is part of a sort, which cannot go on without its answer; "
            "answer it, or release it to someone else"
        )
    if state.leases.status[question] == SKIPPED:
        return []
    _require_unanswered(state, question)
    return [ev.Skipped(question)]


def _not_erased(state: State, question: int) -> ev.Asked:
    asked = state.leases.asked(question)
    if asked.participant in ALIASES:
        raise AnswerError(f"question {question} was asked of someone who has been erased")
    return asked


def _require_unanswered(state: State, question: int) -> None:
    status = Status(state.leases.status[question])
    if status not in (OPEN, RELEASED):
        fate = "answered" if status is Status.SURPLUS else status.name.lower()
        raise AnswerError(f"question {question} was {fate}; ask for a new one")


def stop_that_stands(state: State, first: Settings) -> list[ev.Event]:
    """An earlier `Stopped` to log again, if it had the answers, items and settings of now.

    So a change of settings that is taken back, such as an exclusion, does not reopen a session.
    `first` are the settings at the start.
    """
    log = state.log
    # A map would use an anchor's unfinished sort in the place of the earlier, finished one.
    if state.stop or any(each.job.head is not None for each in state.jobs.unfinished_sorts()):
        return []
    outdating = ev.Answered, ev.Withdrawn, ev.Skipped, ev.Imported, ev.Added, ev.Retired, ev.Erased
    reopened = [position for position, event in log.placed(ev.Sorted) if event.order is None]
    since = max(*map(log.last, outdating), *reopened)
    if log.last(ev.Stopped) < since:
        return []
    values = {**first.values, METADATA.name: None}  # no stop depends on the metadata
    stops: list[tuple[dict[str, Any], ev.Event]] = []
    for position, event in log.placed(ev.Configured, ev.Stopped):
        if isinstance(event, ev.Configured):
            values = {**values, **event.changes, METADATA.name: None}
        elif position > since and event.reason != EXHAUSTED:
            stops.append((values, event))
    return [stop for then, stop in stops if then == values][-1:]


def add(state: State, names: tuple[Item, ...], table: Table | None) -> list[ev.Event]:
    """Retired items among the names come back. `table` has the features of the others."""
    registry.require_flexible(state.settings, "add items")
    roster, retired = state.roster, set(state.roster.retired)
    for name in names:
        if name in roster.index and roster.index[name] not in retired:
            raise InputError(f"item {name!r} is here already")
    if not (new := tuple(name for name in names if name not in roster.index)):
        return bring_back(state, names)
    features = None if table is None else checked(table, new, roster.features, spare=roster.names)
    registry.check_workable(replace(state.settings, items=checked_names((*roster.names, *new), 0)))
    events: list[ev.Event] = [ev.Added(new)]
    if roster.features:
        if features is None:
            raise InputError("the other items have features, so give those of the new ones too")
        check_size(len(roster) + len(new), features.values.shape[1])
        events.append(described(features))
    elif features is not None:
        raise InputError("the other items have no features, so the new ones can have none")
    return events + bring_back(state, names)


def bring_back(state: State, names: tuple[Item, ...]) -> list[ev.Event]:
    """End the retirement of any of these items. It needs no strategy that takes new items."""
    roster = state.roster
    back = {roster.index.get(name) for name in names}
    staying = tuple(item for item in roster.retired if item not in back)
    return [ev.Retired(staying)] if len(staying) < len(roster.retired) else []


def retire(state: State, names: tuple[Item, ...]) -> list[ev.Event]:
    """Open questions about these items are released, so that a late answer still counts."""
    registry.require_retiring(state.settings)
    roster, kind = state.roster, state.kind
    if unknown := [name for name in names if name not in roster.index]:
        raise InputError(f"there is no item {unknown[0]!r} to retire")
    retired = {*roster.retired, *(roster.index[name] for name in names)}
    if (left := len(roster) - len(retired)) < kind.width:
        raise InputError(f"that would leave {left} items, and a question shows {kind.width}")
    if len(retired) == len(roster.retired):
        return []
    out = [q for q, asked in state.leases.open.items() if retired.intersection(asked.shown)]
    return [*map(ev.Released, sorted(out)), ev.Retired(tuple(sorted(retired)))]
