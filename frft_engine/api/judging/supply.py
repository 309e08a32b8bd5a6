"""The questions for a run, and planning ahead so that concurrent calls need not wait for them.

A run claims each question until its answer is stored, so that no other run pays for it too. An open
question of its participant that nobody claims was left by a run that has ended, and is taken first.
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
from frft_engine.engine.engine import HELD_BY_OTHERS, POLL_SECONDS, Asker, Engine, Lease
from frft_engine.engine.evidence import View
from frft_engine.engine.planner import Planner, Stock
from frft_engine.strategies.protocol import BUDGET_SPENT

RECHECK_SECONDS = 1  # between checks that another run still claims its questions
PAUSE_SECONDS = 2  # after an outage, for other runs to claim their questions again
# A random question teaches less than a planned one and costs the same. So those that stand in for a
# late plan take at most this share of the budget, or of the answers if there is no budget.
RANDOM_SHARE = 0.1


class Supply:
    """Deals questions to one run, and holds its claims on them."""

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
            self._ahead.planner.close()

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
            return dealing.is_over(self._engine.state, self._participant)


def _claim(question: int) -> str:
    return f"question-{question}"


class Lookahead:
    """Makes plans in a thread, and asks random questions while one is late."""

    def __init__(
        self, engine: Engine, participant: str | None, concurrency: int, on_plan: Callable[[], None]
    ) -> None:
        self._engine, self._participant, self._on_plan = engine, participant, on_plan
        self._pool = ThreadPoolExecutor(1, "frft-planner")
        warn = partial(warnings.warn, category=NoisyAnswersWarning)
        # All calls may end at once. A larger stock would only be planned from fewer answers.
        stock = Stock(low=concurrency, batch=concurrency // 2)
        self.planner = Planner(engine, self._submit, warn, stock)
        self._warm_up: Future[None] | None = None
        self._filled_in = 0

    @property
    def is_busy(self) -> bool:
        return self._is_warming_up() or self.planner.is_busy

    def poll(self) -> None:
        """Log a finished plan, and start the next if questions run low. Inside a transaction."""
        engine, state = self._engine, self._engine.state
        engine.latest_asker = Asker(self._participant)
        if state.stop:  # `tell` may plan now, and would wait for the planner's claim
            self.planner.close()
            return
        if self._is_warming_up():  # a plan would queue behind it, and be stale by its turn
            return
        is_the_start = not state.log.count(ev.Planned)
        self.planner.poll()
        if is_the_start and 0 < len(state.jobs.free) < state.budget_left:
            self._warm_up = self._submit(_compile_ahead, engine.view(self._participant))

    def fill_in(self, wanted: int) -> None:
        """Ask up to so many random questions. Inside a transaction."""
        engine, state = self._engine, self._engine.state
        engine.ran_dry = True
        allowed = RANDOM_SHARE * (state.settings[BUDGET] or state.spent) - self._filled_in
        if state.log.count(ev.Planned) and not state.stop:  # the first plan is always quick
            for _ in range(int(min(wanted, allowed, state.budget_left))):
                engine.fill_in(self._participant)
                self._filled_in += 1

    def close(self) -> None:
        self.planner.close()
        self._pool.shutdown(wait=False)

    def _is_warming_up(self) -> bool:
        return self._warm_up is not None and not self._warm_up.done()

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future = self._pool.submit(function, *arguments)
        future.add_done_callback(lambda _: self._on_plan())
        return future


def _compile_ahead(view: View) -> None:
    """Compile while the first questions are answered: plan as if they were, and drop the plan."""
    known = view.evidence
    made_up = from_rows(known.kind, known.fitted.items, known.pending)
    anonymous = np.zeros(len(known.pending), np.int32)
    made_up = replace(made_up, texts=known.fitted.texts, role_codes=anonymous)
    view._replace(evidence=replace(known, fitted=joined(known.fitted, made_up))).plan(1)
