"""Who is under way, and the part of the budget that is set aside for the rest of their quota.

None of this is stored. After a restart, those who hold a question are under way.
"""

import time
from typing import NamedTuple

from frft_engine.answers import PRACTICE
from frft_engine.engine.engine import Engine
from frft_engine.study.design import Design
from frft_engine.study.roll import towards_quota


class _Seat(NamedTuple):
    promised: int  # answers, beyond those that the engine has given or set aside
    seen: float


class Seats:
    def __init__(self, engine: Engine, design: Design) -> None:
        self._engine, self._design = engine, design
        self._seats: dict[str, _Seat] = {}
        self._promised = 0
        for asked in engine.state.leases.open.values():
            if asked.participant:
                self.keep(asked.participant)

    def __len__(self) -> int:
        return len(self._seats)

    def __contains__(self, participant: str) -> bool:
        return participant in self._seats

    def room(self, participant: str) -> int:
        """How many more questions they may be asked, practice aside."""
        own = self._seats.get(participant)
        others = self._promised - (own.promised if own else 0)
        wanted = self._design.quota - self.used(participant)
        return int(max(0, min(wanted, self._engine.state.budget_left - others)))

    def used(self, participant: str) -> int:
        """Of their quota, by answers and by the questions that they hold."""
        state = self._engine.state
        held = (state.leases.open[question] for question in state.leases.held_by(participant))
        return towards_quota(state, participant) + sum(asked.role != PRACTICE for asked in held)

    def keep(self, participant: str) -> None:
        seat = _Seat(self.room(participant), time.monotonic())
        self.leave(participant)
        self._seats[participant] = seat
        self._promised += seat.promised

    def leave(self, participant: str) -> None:
        if seat := self._seats.pop(participant, None):
            self._promised -= seat.promised

    def free_abandoned(self) -> None:
        limit = time.monotonic() - self._design.abandon_seconds
        for participant in [who for who, seat in self._seats.items() if seat.seen < limit]:
            self.leave(participant)
