"""The questions for a run.

A run claims each question until its answer is stored, so that no other run pays for it too. An open
question of its participant that nobody claims was left by a run that has ended, and is taken first.
"""

import time
from collections.abc import Callable

from frft_engine.api.judging.lookahead import Lookahead
from frft_engine.common.errors import NotReady
from frft_engine.engine import dealing
from frft_engine.engine.engine import HELD_BY_OTHERS, POLL_SECONDS, Engine, Lease
from frft_engine.strategies.protocol import BUDGET_SPENT

RECHECK_SECONDS = 1  # between checks that another run still claims its questions
PAUSE_SECONDS = 2  # after an outage, for other runs to claim their questions again


class Supply:
    def __init__(
        self, engine: Engine, participant: str | None, concurrency: int, on_plan: Callable[[], None]
    ) -> None:
        """`on_plan` is called from another thread, after each plan that was made ahead."""
        self._engine, self._participant = engine, participant
        self._ahead: Lookahead | None = None
        if concurrency > 1 and not engine.strategy.plans_sorts:
            self._ahead = Lookahead(engine, participant, concurrency, on_plan)
        self._ours: set[int] = set()
        self._elsewhere: set[int] = set()  # claimed by other runs, when last tried
        self._recheck_at = 0.0  # when to try those again
        self._paused_until = 0.0
        self._short = 0  # how many questions the last `take` lacked a plan for
        self._epoch = 0  # the engine's, at that time

    def take(self, room: int) -> list[Lease]:
        """Claim up to `room` questions, without waiting for a plan."""
        taken: list[Lease] = []
        # A shared store is visited even with no room, so that lost claims are soon made again.
        if not (room or self._ahead or self._engine.is_shared):
            return taken
        try:
            self._engine.transaction(self._take, 0 if self._is_paused() else room, taken)
        except BaseException:
            for question, _ in taken:
                self.let_go(question)
            raise
        return taken

    def replenish(self) -> bool:
        """Plan or wait, when `take` gave nothing and no call is out. Returns False at the end."""
        if self._is_over():
            return False
        if (self._ahead and self._ahead.is_busy) or self._is_paused():
            time.sleep(POLL_SECONDS)
            return True
        if self._short:
            return not self._engine.plan(self._participant, self._short, self._epoch)
        self._engine.transaction(self._require_other_runs)
        time.sleep(POLL_SECONDS)
        return True

    def let_go(self, question: int) -> None:
        self._ours.remove(question)
        self._engine.claims.let_go(_claim(question))

    def pause(self) -> None:
        """Take nothing for a while after an outage, so that other runs can renew their claims."""
        self._paused_until = time.monotonic() + PAUSE_SECONDS

    def stop_planning(self) -> None:
        """Call this when no `take` will collect a plan, or other runs would wait for it."""
        if self._ahead:
            self._ahead.drop_plan()

    def close(self) -> None:
        for question in list(self._ours):
            self.let_go(question)
        if self._ahead:
            self._ahead.close()

    def _take(self, room: int, taken: list[Lease]) -> None:
        engine, leases = self._engine, self._engine.state.leases
        if engine.stop_reason == BUDGET_SPENT:
            return
        if not self._ours or time.monotonic() > self._recheck_at:
            self._elsewhere, self._recheck_at = set(), time.monotonic() + RECHECK_SECONDS
        if self._ahead:
            self._ahead.poll()
        self._claim_open(room, taken)
        wanted = len(leases.held_by(self._participant)) + room - len(taken)
        self._short, self._epoch = engine.deal(self._participant, wanted), engine.epoch
        if self._ahead and self._short:
            self._ahead.fill_in(self._short)
        self._claim_open(room, taken)
        if taken:
            engine.check_writable()  # before anything is paid for
            if self._ahead:
                self._ahead.poll()

    def _claim_open(self, room: int, taken: list[Lease]) -> None:
        leases = self._engine.state.leases
        for question in leases.held_by(self._participant):
            if len(taken) == room or question in self._ours or question in self._elsewhere:
                continue
            if self._engine.claims.take(_claim(question)):
                self._ours.add(question)
                taken.append((question, leases.open[question]))
            else:
                self._elsewhere.add(question)

    def _require_other_runs(self) -> None:
        """Raise NotReady if it would wait for questions that people hold, who may never answer."""
        state, claims = self._engine.state, self._engine.claims
        if self._is_over() or state.leases.held_by(self._participant):
            return
        is_stuck = state.budget_left < 1 or dealing.sort_is_held(state)
        if is_stuck and not any(claims.is_taken(_claim(each)) for each in state.leases.open):
            raise NotReady(HELD_BY_OTHERS)

    def _is_paused(self) -> bool:
        return time.monotonic() < self._paused_until

    def _is_over(self) -> bool:
        with self._engine.lock:
            state = self._engine.state
            return state.stopped_for_all or dealing.is_turned_away(state, self._participant)


def _claim(question: int) -> str:
    return f"question-{question}"
