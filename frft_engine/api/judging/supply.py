"""Questions for a run.

It claims each until the answer is stored, so no other run pays for it too. An open question of its
participant that nobody claims was left by a run that has ended, and is taken up first. So that no
call waits, it has plans made ahead, and fills in at random while one is late.
"""

import time
import warnings
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from frft_engine.answers.table import from_rows, joined
from frft_engine.common.errors import NoisyAnswersWarning, NotReady
from frft_engine.common.settings import BUDGET
from frft_engine.engine import dealing
from frft_engine.engine import events as ev
from frft_engine.engine.engine import HELD_BY_OTHERS, POLL_SECONDS, Asker, Engine, Lease, View
from frft_engine.engine.planner import Planner, Stock
from frft_engine.strategies.protocol import BUDGET_SPENT

# While a plan is late, a random question keeps a call from waiting. It is worth less and costs the
# same, so such questions take at most this share of the budget, or else of the answers.
RANDOM_SHARE = 0.1
RECHECK_SECONDS = 1  # whether another run still holds its questions
PAUSE_SECONDS = 2  # after an outage, for other runs to claim their questions again


class Supply:
    def __init__(
        self, engine: Engine, participant: str | None, concurrency: int, on_plan: Callable[[], None]
    ) -> None:
        """For several calls at once, it plans ahead in a thread, and calls `on_plan` after each."""
        self._engine, self._participant, self._on_plan = engine, participant, on_plan
        self._pool = ThreadPoolExecutor(1, "frft-planner")
        self._planner: Planner | None = None
        if concurrency > 1 and not engine.state.strategy.plans_sorts:
            warn = partial(warnings.warn, category=NoisyAnswersWarning)
            # All calls may end at once. More in stock would only be planned from fewer answers.
            stock = Stock(low=concurrency, batch=concurrency // 2)
            self._planner = Planner(engine, self._submit, warn, stock)
        self._rehearsal: Future[None] | None = None
        self._ours: set[int] = set()
        self._elsewhere: set[int] = set()  # claimed by other runs, when last tried
        self._recheck_at = 0.0  # when to try those again
        self._paused_until = 0.0
        self._filled_in = 0
        self._short = 0  # how many questions the last `take` lacked a plan for
        self._epoch = 0  # the engine's, at that time

    def take(self, room: int) -> list[Lease]:
        """Up to so many questions. It waits for no plan."""
        taken: list[Lease] = []
        # A shared store is visited even with no room, so that lost claims are soon made again.
        if not (room or self._planner or self._engine.is_shared):
            return taken
        try:
            self._engine.transaction(self._take, 0 if self._is_paused() else room, taken)
        except BaseException:
            for question, _ in taken:
                self.let_go(question)
            raise
        return taken

    def replenish(self) -> bool:
        """For when `take` gave nothing, and no call is out. Returns False if no more will come."""
        if self._is_over():
            return False
        is_planning = self._is_rehearsing() or (self._planner and self._planner.is_at_work)
        if is_planning or self._is_paused():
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
        """After a lost connection. Other runs may have lost theirs, and must claim anew first."""
        self._paused_until = time.monotonic() + PAUSE_SECONDS

    def stop_planning(self) -> None:
        """For when no `take` will collect a plan, which others would wait for."""
        if self._planner:
            self._planner.close()

    def close(self) -> None:
        for question in list(self._ours):
            self.let_go(question)
        self.stop_planning()
        self._pool.shutdown(wait=False)

    def _take(self, room: int, taken: list[Lease]) -> None:
        engine, leases = self._engine, self._engine.state.leases
        if engine.state.stop_reason == BUDGET_SPENT:
            return
        if not self._ours or time.monotonic() > self._recheck_at:
            self._elsewhere, self._recheck_at = set(), time.monotonic() + RECHECK_SECONDS
        if self._planner:
            self._plan_ahead(self._planner)
        self._claim_open(room, taken)
        wanted = len(leases.held_by(self._participant)) + room - len(taken)
        self._short, self._epoch = engine.deal(self._participant, wanted), engine.epoch
        if self._planner and self._short:
            self._fill_in()
        self._claim_open(room, taken)
        if taken:
            engine.check_writable()  # before anything is paid for
            if self._planner:
                self._plan_ahead(self._planner)

    def _plan_ahead(self, planner: Planner) -> None:
        engine, state = self._engine, self._engine.state
        engine.latest_asker = Asker(self._participant)
        if state.stop:  # `tell` may plan now, and would wait for the planner's claim
            planner.close()
            return
        if self._is_rehearsing():  # a plan would go stale behind it
            return
        is_the_start = not state.log.count(ev.Planned)
        planner.tend()
        if is_the_start and 0 < len(state.jobs.free) < state.budget_left:
            self._rehearsal = self._submit(_rehearse, engine.view(self._participant))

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

    def _fill_in(self) -> None:
        engine, state = self._engine, self._engine.state
        engine.ran_dry = True
        allowed = RANDOM_SHARE * (state.settings[BUDGET] or state.spent) - self._filled_in
        if state.log.count(ev.Planned) and not state.stop:  # the first plan is always quick
            for _ in range(int(min(self._short, allowed, state.budget_left))):
                engine.fill_in(self._participant)
                self._filled_in += 1

    def _require_other_runs(self) -> None:
        """A run's questions will soon be answered. A person's may never be."""
        state, claims = self._engine.state, self._engine.claims
        if self._is_over() or state.leases.held_by(self._participant):
            return
        is_stuck = state.budget_left < 1 or dealing.sort_is_held(state)
        if is_stuck and not any(claims.is_taken(_claim(each)) for each in state.leases.open):
            raise NotReady(HELD_BY_OTHERS)

    def _is_paused(self) -> bool:
        return time.monotonic() < self._paused_until

    def _is_rehearsing(self) -> bool:
        return self._rehearsal is not None and not self._rehearsal.done()

    def _is_over(self) -> bool:
        with self._engine.lock:
            state = self._engine.state
            return state.stopped_for_all or dealing.is_turned_away(state, self._participant)

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future = self._pool.submit(function, *arguments)
        future.add_done_callback(lambda _: self._on_plan())
        return future


def _rehearse(view: View) -> None:
    """Compile while the first questions are answered: plan as if they were, and drop the plan."""
    known = view.evidence
    made_up = from_rows(known.kind, known.fitted.items, known.pending)
    anonymous = np.zeros(len(known.pending), np.int32)
    made_up = replace(made_up, texts=known.fitted.texts, role_codes=anonymous)
    view._replace(evidence=replace(known, fitted=joined(known.fitted, made_up))).plan(1)


def _claim(question: int) -> str:
    return f"question-{question}"
