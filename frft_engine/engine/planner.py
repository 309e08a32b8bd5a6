"""Keeps an engine supplied with questions, planned in the background from frozen views."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from frft_engine.engine.claims import PLANNING
from frft_engine.engine.engine import Engine, View
from frft_engine.strategies.protocol import EXHAUSTED, Plan, Stop

LEAST_SUPPLY = 8
RETRY_SECONDS = 5

logger = logging.getLogger("frft_engine")


class _Pending(NamedTuple):
    view: View
    outcome: Future[Plan | Stop]


class Stock(NamedTuple):
    low: int  # with fewer planned questions left, a plan is begun
    batch: int  # and it brings at least so many


class Planner:
    def __init__(
        self,
        engine: Engine,
        submit: Callable[..., Future[Plan | Stop]],
        warn: Callable[[str], None] = logger.warning,
        stock: Stock | None = None,
    ) -> None:
        """`submit` runs a function on its arguments somewhere else, as an executor's does."""
        self._stock = stock
        self._engine, self._submit, self._warn = engine, submit, warn
        self._pending: _Pending | None = None
        self._not_before = 0.0

    @property
    def is_at_work(self) -> bool:
        return self._pending is not None

    def close(self) -> None:
        """Leave a plan under way to whoever wants one next."""
        if self._pending:
            self._pending = None
            self._engine.claims.let_go(PLANNING)

    def tend(self) -> None:
        """Log a finished plan, and start one if questions run low. It never waits."""
        self._engine.transaction(self._tend)

    def _tend(self) -> None:
        if self._pending and self._pending.outcome.done():
            try:
                self._collect(self._pending)
            finally:
                self.close()
        if not self._pending and time.monotonic() >= self._not_before:
            self._start_if_low()

    def _start_if_low(self) -> None:
        state = self._engine.state
        # Each person at work holds one open question, and soon needs another.
        supply = max(LEAST_SUPPLY, 2 * len(state.leases.open))
        low, batch = self._stock or Stock(supply, supply)
        if state.strategy.plans_sorts:
            is_low = not state.jobs.unfinished_sorts()
        else:  # some may have had all that is left
            is_low = len(state.jobs.free) < low or self._engine.ran_dry
        is_due = state.stop_is_in_doubt or (is_low and not state.stopped_for_all)
        if not (is_due and self._engine.claims.take(PLANNING)):
            return
        try:
            view = self._engine.view(*self._engine.latest_asker)
            self._pending = _Pending(view, self._submit(View.plan, view, batch))
        except BaseException:
            self._engine.claims.let_go(PLANNING)
            raise

    def _collect(self, finished: _Pending) -> None:
        if error := finished.outcome.exception():
            logger.error("planning failed, and will be tried again: %r", error)
            self._not_before = time.monotonic() + RETRY_SECONDS
            return
        outcome = finished.outcome.result()
        strategy = self._engine.state.strategy
        if isinstance(outcome, Stop) and outcome.reason == EXHAUSTED and not strategy.plans_sorts:
            self._not_before = time.monotonic() + RETRY_SECONDS  # for one participant only
            if not strategy.repeats:  # the engine can tell by itself who has had every question
                return
        accepted = self._engine.accept(finished.view, outcome)
        if accepted and isinstance(outcome, Plan) and outcome.warning:
            self._warn(outcome.warning)
