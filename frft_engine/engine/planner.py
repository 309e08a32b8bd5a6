"""Keeps an engine supplied with questions, planned in the background from frozen views."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import NamedTuple

from frft_engine.engine.engine import Engine
from frft_engine.engine.evidence import View
from frft_engine.engine.store import PLANNING
from frft_engine.strategies.protocol import EXHAUSTED, Plan, Stop

LEAST_SUPPLY = 8
RETRY_SECONDS = 5

logger = logging.getLogger("frft_engine")


class _Pending(NamedTuple):
    view: View
    outcome: Future[Plan | Stop]


class Stock(NamedTuple):
    low: int  # a plan starts when fewer planned questions than this are left
    batch: int  # the fewest questions that a plan brings


class Planner:
    """Makes one plan at a time on an executor. Its owner calls `poll` regularly."""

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
    def is_busy(self) -> bool:
        return self._pending is not None

    def close(self) -> None:
        """Drop a plan under way, so that another thread or process may plan."""
        if self._pending:
            self._pending = None
            self._engine.claims.let_go(PLANNING)

    def poll(self) -> None:
        """Log a finished plan, and start one if questions run low. It never waits."""
        self._engine.transaction(self._poll)

    def _poll(self) -> None:
        if self._pending and self._pending.outcome.done():
            try:
                self._collect(self._pending)
            finally:
                self.close()
        if not self._pending and time.monotonic() >= self._not_before:
            self._start_if_low()

    def _start_if_low(self) -> None:
        state = self._engine.state
        # Each active participant holds one open question, and will soon need another.
        supply = max(LEAST_SUPPLY, 2 * len(state.leases.open))
        low, batch = self._stock or Stock(supply, supply)
        if state.strategy.plans_sorts:
            is_low = not state.jobs.unfinished_sorts()
        else:  # free questions may all be ones that some participant has had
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
            self._not_before = time.monotonic() + RETRY_SECONDS  # only one participant has run out
            if not strategy.repeats:  # the engine can tell by itself who has had every question
                return
        accepted = self._engine.accept(finished.view, outcome)
        if accepted and isinstance(outcome, Plan) and outcome.warning:
            self._warn(outcome.warning)
