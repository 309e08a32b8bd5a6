"""Who is under way, and the part of the budget that is set aside for the rest of their quota.

None of this is stored. After a restart, those are under way who hold a question, or have only just
consented. Servers that share a study each work the same seats out, from what the others log.
"""

import time
from collections.abc import Collection
from typing import NamedTuple

from frft_engine.answers.table import PRACTICE
from frft_engine.engine.engine import Engine
from frft_engine.study.design import Design
from frft_engine.study.roll import CONSENTED, has_ended, has_started, is_enrolled, towards_quota

BREAK_SECONDS = 600  # for which a seat is kept beyond the usual time, when a break is offered


class _Seat(NamedTuple):
    share: int  # answers
    promised: int  # of those, the ones that the engine has neither taken nor set aside
    lapses_at: float


class Seats:
    def __init__(self, engine: Engine, design: Design) -> None:
        self._engine, self._design = engine, design
        self._seats: dict[str, _Seat] = {}
        self._promised = 0
        self.reseat()

    def __len__(self) -> int:
        return len(self._seats)

    def __contains__(self, participant: str) -> bool:
        return participant in self._seats

    def reseat(self) -> None:
        """By the log alone: at the start, and after it has been rewritten."""
        state = self._engine.state
        lately = (self._engine.now() or 0) - 1000 * self._design.abandon_seconds
        for who in list(self._seats):
            if not is_enrolled(state, who) or has_ended(state, who):
                self.leave(who)
        self._recount(self._seats)
        here = [asked.participant for asked in state.leases.open.values() if asked.participant]
        for (who, note), at in state.notes.items():
            if note == CONSENTED and (at or 0) > lately and not has_started(state, who):
                here.append(who)
        for who in here:
            if who not in self._seats:
                self.keep(who)

    def follow(self, people: Collection[str]) -> None:
        """These have had a turn at other servers, in this order."""
        self._recount(people)
        for who in people:
            if has_ended(self._engine.state, who):
                self.leave(who)
        for who in people:
            if not has_ended(self._engine.state, who):
                counted = towards_quota(self._engine.state, who)
                self.keep(who, for_a_break=self._design.has_break_after(counted))

    def room(self, participant: str) -> int:
        """How many more questions they may be asked, practice aside."""
        wanted = self._design.quota - self._used(participant)
        return int(max(0, min(wanted, self.budget_for(participant))))

    def budget_for(self, participant: str | None) -> float:
        """What is left of it, less what is set aside for others."""
        own = self._seats.get(participant) if participant else None
        return self._engine.state.budget_left - self._promised + (own.promised if own else 0)

    def keep(self, participant: str, *, for_a_break: bool = False) -> int:
        """Returns their share of the budget, which is their quota unless too little is left."""
        seconds = self._design.abandon_seconds + (BREAK_SECONDS if for_a_break else 0)
        room = self.room(participant)
        seat = _Seat(self._used(participant) + room, room, time.monotonic() + seconds)
        self._put(participant, seat)
        return seat.share

    def leave(self, participant: str) -> None:
        if seat := self._seats.pop(participant, None):
            self._promised -= seat.promised

    def sweep(self) -> None:
        """Free those that have lapsed. The others get back what their released questions held."""
        now = time.monotonic()
        for participant in [who for who, seat in self._seats.items() if seat.lapses_at < now]:
            self.leave(participant)
        self._recount(self._seats)

    def _recount(self, people: Collection[str]) -> None:
        for participant in list(people):
            if seat := self._seats.get(participant):
                unused = max(0, seat.share - self._used(participant))
                self._put(participant, seat._replace(promised=unused))

    def _put(self, participant: str, seat: _Seat) -> None:
        self.leave(participant)
        self._seats[participant] = seat
        self._promised += seat.promised

    def _used(self, participant: str) -> int:
        """Of their quota, by answers and by the questions that they hold."""
        state = self._engine.state
        held = (state.leases.open[question] for question in state.leases.held_by(participant))
        return towards_quota(state, participant) + sum(asked.role != PRACTICE for asked in held)
