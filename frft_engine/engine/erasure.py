"""The edits that take one participant out of a log. Every other event keeps its place.

Their answers and attachments go. Their questions stay, released, under an alias or a wave's list.
Their answers to sorts stay too, with no times, since a sort cannot be replayed without them.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from frft_engine.answers.table import PRACTICE
from frft_engine.common.settings import EXCLUDED
from frft_engine.engine import events as ev
from frft_engine.engine.holders import COPIES, FORGOTTEN, mark, wave_and_list
from frft_engine.engine.leases import ANSWERED
from frft_engine.engine.log import Log
from frft_engine.engine.state import ANONYMOUS, ANONYMOUS_EXCLUDED, State

ALIASES = ANONYMOUS, ANONYMOUS_EXCLUDED
ABOUT_A_PERSON = ev.Imported, ev.Attached  # and about no question


def took_part(log: Log, participant: str) -> bool:
    named = ev.Asked, ev.Answered, ev.Surplus, *ABOUT_A_PERSON
    return any(participant in log.column(each, "participant") for each in named)


def mentions(log: Log, participant: str) -> bool:
    exclusions = (changes.get(EXCLUDED.name, ()) for (changes,) in log.each(ev.Configured))
    return took_part(log, participant) or any(participant in each for each in exclusions)


def memory_after(state: State, new: Log, memory: Any) -> Any:
    """What the strategy may keep of its memory: nothing if half of the answers or more are gone."""
    before, after = (log.count(ev.Answered) + log.count(ev.Imported) for log in (state.log, new))
    return state.strategy.after_erasure(memory) if after > before / 2 else None


def without(state: State, participant: str, *, refund: bool) -> tuple[dict[int, ev.Event], int]:
    """The edits by position, and how many answers stay for sorts. `refund` frees their budget."""
    log, leases = state.log, state.leases
    alias = ANONYMOUS_EXCLUDED if participant in state.settings[EXCLUDED] else ANONYMOUS
    answered = {answer.question for _, answer in _by(log, ev.Answered, participant)}
    kept = {question for question in answered if state.sorting_of(leases.asked(question))}
    theirs = answered | {answer.question for _, answer in _by(log, ev.Surplus, participant)}
    theirs |= set(_rows_by(log, ev.Asked, participant))

    edits: dict[int, ev.Event] = {}
    for position, asked in _at(log, ev.Asked, sorted(theirs)):
        if not wave_and_list(asked.participant):
            edits[position] = asked._replace(participant=alias, time=None)
    for position, (question, choice, *_) in _about(log, ev.Answered, theirs):
        is_paid = leases.status[question] == ANSWERED and leases.asked(question).role != PRACTICE
        if question in kept:
            edits[position] = ev.Answered(question, choice, alias)
        else:
            edits[position] = ev.Erased(paid=is_paid and not refund)
    gone = [*_about(log, ev.Surplus, theirs), *_about(log, ev.Withdrawn, theirs - kept)]
    gone += (found for each in ABOUT_A_PERSON for found in _by(log, each, participant))
    if answered - kept or _rows_by(log, ev.Imported, participant):
        gone += _every(log, ev.Stopped)  # a stop may have rested on the answers that go
    edits |= {position: ev.Erased() for position, _ in gone}
    for position, (changes,) in _every(log, ev.Configured):
        if participant in changes.get(EXCLUDED.name, ()):
            names = {*changes[EXCLUDED.name], ANONYMOUS_EXCLUDED} - {participant}
            edits[position] = ev.Configured(changes | {EXCLUDED.name: tuple(sorted(names))})

    closed = {*kept, *log.column(ev.Released, "question"), *log.column(ev.Skipped, "question")}
    added = [*map(ev.Released, sorted(theirs - closed)), *_marks(state, participant, theirs)]
    edits |= dict(enumerate(added, len(log)))
    return edits, sum(leases.status[question] == ANSWERED for question in kept)


def _marks(state: State, participant: str, theirs: set[int]) -> list[ev.Event]:
    """Mark the questions that they answered by an import, so that no other brings them back."""
    copies, made = state.attachments.get(COPIES, {}), state.attachments.get(FORGOTTEN, {})
    originals = {
        copies.get((participant, question), question)
        for question in theirs
        if (participant, question) in copies
        or wave_and_list(state.leases.asked(question).participant)
    }
    keys = ((original, mark(participant)) for original in sorted(originals))
    return [ev.Attached("", FORGOTTEN, (key,)) for key in keys if ("", key) not in made]


# These yield (position, event) for some events of one type, without building the other events.


def _at(log: Log, event_type: Any, rows: list[int]) -> Iterator[tuple[int, Any]]:
    positions = log.positions(event_type)[rows].tolist()
    return zip(positions, (log.event(event_type, row) for row in rows), strict=True)


def _every(log: Log, event_type: Any) -> Iterator[tuple[int, Any]]:
    return _at(log, event_type, list(range(log.count(event_type))))


def _about(log: Log, event_type: Any, questions: set[int]) -> Iterator[tuple[int, Any]]:
    is_about = np.isin(log.numbers(event_type, "question"), list(questions))
    return _at(log, event_type, np.flatnonzero(is_about).tolist())


def _by(log: Log, event_type: Any, participant: str) -> Iterator[tuple[int, Any]]:
    return _at(log, event_type, _rows_by(log, event_type, participant))


def _rows_by(log: Log, event_type: Any, participant: str) -> list[int]:
    is_theirs = log.codes(event_type, "participant") == log.code(participant)
    return np.flatnonzero(is_theirs).tolist()
