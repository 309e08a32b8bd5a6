"""What an answer, a release or a skip leads to. Each function returns the events to log.

Every answer is kept. One that comes after its question was released *counts* unless that would
count its participant twice on that question, or pass the budget or their quota. It is then surplus.
"""

import math

from frft_engine.common.errors import AnswerError
from frft_engine.engine import events as ev
from frft_engine.engine.erasure import ALIASES
from frft_engine.engine.leases import OPEN, RELEASED, SKIPPED, Status
from frft_engine.engine.state import State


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
    leases, who = state.leases, answer.participant
    if said := _answer_to_a_copy(state, asked, who):
        is_resent = said == state.kind.row(asked.shown, answer.choice)
        return [] if is_resent else [ev.Surplus(*answer)]
    # The question may have come back to the same person. This answer settles that copy too.
    held = {*leases.held_by(who), *leases.held_by(None)}
    copies = sorted(other for other in held if _are_copies(state, asked, leases.open[other]))
    room = state.budget_left + len(copies)
    if quota < math.inf:
        room = min(room, quota - len({*leases.answered_by(who), *leases.held_by(who)} - {*copies}))
    if room < 1:
        return [ev.Surplus(*answer)]
    return [*map(ev.Released, copies), answer]


def _answer_to_a_copy(state: State, asked: ev.Asked, who: str | None) -> tuple[int, ...] | None:
    """The row of this participant's answer that counts for the same question, if there is one."""
    if not state.leases.has_had(who, state.kind.key(asked.shown)):
        return None
    for question in reversed(state.leases.answered_by(who)):
        other = state.leases.asked(question)
        if not _are_copies(state, asked, other):
            continue
        answer = state.leases.answer(question)
        if answer and answer.participant == who:
            return state.kind.row(other.shown, answer.choice)
    return None


def _are_copies(state: State, one: ev.Asked, other: ev.Asked) -> bool:
    """A strategy that repeats a question on purpose plans a job for each time."""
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
