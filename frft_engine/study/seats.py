"""What participants hold while they are under way: a share of the budget, and a question.

The question lapses if it is not answered, and the share once their page is gone. Neither clock is
stored, and both are monotonic, so setting the time of day changes nothing.
"""

import time
from collections.abc import Collection
from typing import NamedTuple

from frft_engine.answers.table import PRACTICE
from frft_engine.common.settings import BUDGET
from frft_engine.engine import Engine, wave_and_list
from frft_engine.study.design import Design
from frft_engine.study.roll import CONSENTED, Roll

BREAK_SECONDS = 600  # a seat is kept this much longer when a break is offered
SEEN_PER_SEAT = 8  # the most times that an open page is logged while one seat lasts


class _Seat(NamedTuple):
    share: int  # of the budget, in answers
    promised: int  # the part of the share that is neither answered nor open
    lapses_at: float


class Seats:
    """A seat for each participant under way, which reserves budget for the rest of their quota.

    After a restart, those who hold a question get a seat, as do those who have just consented or
    been seen. Servers that share a study each work out the same seats from what the others log.
    """

    def __init__(self, engine: Engine, design: Design) -> None:
        self._engine, self._design, self._roll = engine, design, Roll(engine)
        self._seats: dict[str, _Seat] = {}
        self._promised = 0
        self.reseat()

    def __len__(self) -> int:
        return len(self._seats)

    def __contains__(self, participant: str) -> bool:
        return participant in self._seats

    def reseat(self) -> None:
        """Work out the seats from the log: at the start, and after an erasure."""
        roll, held = self._roll, self._engine.questions.open
        lately = (self._engine.now() or 0) - 1000 * self._design.abandon_seconds
        for who in list(self._seats):
            if not roll.is_enrolled(who) or roll.has_ended(who):
                self.leave(who)
        self._recount(self._seats)
        here = [asked.participant for asked in held.values() if asked.participant]
        for (who, step), at in roll.steps.items():
            if step == CONSENTED and (at or 0) > lately and not roll.has_started(who):
                here.append(who)
        here += (who for who, at in roll.seen if at > lately and not roll.has_ended(who))
        for who in here:
            if who not in self._seats and not wave_and_list(who):
                self.keep(who)

    def follow(self, people: Collection[str] | None) -> None:
        """Catch up on other servers: these people had a turn there, or None for an erasure."""
        if people is None:
            self.reseat()
            return
        self._recount(people)
        for who in people:
            if self._roll.has_ended(who):
                self.leave(who)
        for who in people:
            if not self._roll.has_ended(who) and not wave_and_list(who):
                self._renew(who)

    def stay(self, participant: str) -> None:
        """Renew the seat of someone whose page is still open."""
        self._renew(participant)
        if self._engine.settings[BUDGET] is not None:  # then other servers must know of it
            interval = 1000 * self._design.abandon_seconds / SEEN_PER_SEAT
            self._roll.record_seen(participant, round(interval))

    def _renew(self, participant: str) -> None:
        counted = self._roll.towards_quota(participant)
        self.keep(participant, for_a_break=self._design.has_break_after(counted))

    def room(self, participant: str) -> int:
        """How many more questions they may be asked, practice aside."""
        wanted = self._design.quota - self._used(participant)
        return int(max(0, min(wanted, self.budget_for(participant))))

    def budget_for(self, participant: str | None) -> float:
        """The budget that is left, less what is reserved for others."""
        own = self._seats.get(participant) if participant else None
        return self._engine.budget_left - self._promised + (own.promised if own else 0)

    def keep(self, participant: str, *, for_a_break: bool = False) -> int:
        """Give or renew a seat. Returns its share: the quota, unless less budget is left."""
        seconds = self._design.abandon_seconds + (BREAK_SECONDS if for_a_break else 0)
        room = self.room(participant)
        seat = _Seat(self._used(participant) + room, room, time.monotonic() + seconds)
        self._put(participant, seat)
        return seat.share

    def leave(self, participant: str) -> None:
        if seat := self._seats.pop(participant, None):
            self._promised -= seat.promised

    def sweep(self) -> None:
        """Free the seats that have lapsed, and return released questions to the others' shares."""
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
        """How much of their quota their answers and open questions take up."""
        questions = self._engine.questions
        held = (questions.open[question] for question in questions.held_by(participant))
        return self._roll.towards_quota(participant) + sum(asked.role != PRACTICE for asked in held)


class Stopwatch:
    """How long each open question has been out."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._since: dict[int, float] = {}

    def seconds(self, question: int) -> float:
        """The first call starts the clock from the logged time, which outlasts a restart."""
        if question not in self._since:
            asked = self._engine.questions.asked(question)
            milliseconds = (self._engine.now() or 0) - (asked.time or 0)
            self._since[question] = time.monotonic() - max(milliseconds, 0) / 1000
        return time.monotonic() - self._since[question]

    def out_for(self, seconds: float) -> list[int]:
        """The open questions that have been out for longer than this. A wave's may take days."""
        every = self._engine.questions.open.items()
        held = {question for question, asked in every if not wave_and_list(asked.participant)}
        self._since = {question: at for question, at in self._since.items() if question in held}
        return [question for question in sorted(held) if self.seconds(question) > seconds]
