"""A log as it would be without one participant. Other people's questions keep their ids.

Their questions stay, under an alias and released. So do their answers to sorts, with no times,
since a sort cannot be replayed without them.
"""

from typing import Any, NamedTuple

from frft_engine.engine import events as ev
from frft_engine.engine.leases import ANSWERED
from frft_engine.engine.log import Log
from frft_engine.engine.state import State
from frft_engine.settings import EXCLUDED

ANONYMOUS, ANONYMOUS_EXCLUDED = "(erased)", "(erased and excluded)"
ALIASES = ANONYMOUS, ANONYMOUS_EXCLUDED


class Erasure(NamedTuple):
    log: Log
    kept: int  # answers that had to stay for the sake of sorts


def took_part(log: Log, participant: str) -> bool:
    named = ev.Asked, ev.Answered, ev.Surplus, ev.Imported, ev.Noted
    return any(participant in log.column(each, "participant") for each in named)


def mentions(log: Log, participant: str) -> bool:
    exclusions = (changes.get(EXCLUDED.name, ()) for (changes,) in log.each(ev.Configured))
    return took_part(log, participant) or any(participant in each for each in exclusions)


def memory_after(state: State, new: Log, memory: Any) -> Any:
    """The strategy's bearings, provided that they come mostly from other people's answers."""
    before, after = (log.count(ev.Answered) + log.count(ev.Imported) for log in (state.log, new))
    return state.strategy.bearings(memory) if after > before / 2 else None


def without(state: State, participant: str) -> Erasure:
    log = state.log
    alias = ANONYMOUS_EXCLUDED if participant in state.settings[EXCLUDED] else ANONYMOUS
    answered = {a.question for a in log.each(ev.Answered) if a.participant == participant}
    kept = {question for question in answered if state.sorting_of(state.leases.asked(question))}
    theirs = answered | {a.question for a in log.each(ev.Surplus) if a.participant == participant}
    theirs |= {q for q, who in enumerate(log.column(ev.Asked, "participant")) if who == participant}
    new = Log()

    def rewritten(event: ev.Event) -> ev.Event | None:
        match event:
            case ev.Asked() if new.count(ev.Asked) in theirs:
                return event._replace(participant=alias, time=None)
            case ev.Answered(question, choice) if question in kept:
                return ev.Answered(question, choice, alias)
            case ev.Answered() | ev.Surplus() | ev.Withdrawn() if event.question in theirs:
                return event if event.question in kept else None
            case ev.Stopped():  # it may have rested on their answers
                return None
            case ev.Imported() | ev.Noted() if event.participant == participant:
                return None
            case ev.Configured(changes) if participant in changes.get(EXCLUDED.name, ()):
                names = {*changes[EXCLUDED.name], ANONYMOUS_EXCLUDED} - {participant}
                return ev.Configured(changes | {EXCLUDED.name: tuple(sorted(names))})
        return event

    for event in filter(None, map(rewritten, log.events())):
        new.append(event)
    closed = {*kept, *log.column(ev.Released, "question"), *log.column(ev.Skipped, "question")}
    for question in sorted(theirs - closed):
        new.append(ev.Released(question))
    return Erasure(new, sum(state.leases.status[question] == ANSWERED for question in kept))
