"""Keeps a live study supplied with questions, planned in the background from frozen views."""

import logging
import time
from concurrent.futures import Future

import numpy as np

from frft_engine.session.driver import Driver
from frft_engine.session.state import State
from frft_engine.strategies import STRATEGIES
from frft_engine.strategies.protocol import EXHAUSTED, Cache, Evidence, Plan, Stop
from frft_engine.web.worker import Worker

LEAST_SUPPLY = 8
RETRY_SECONDS = 5

logger = logging.getLogger("frft_engine")


class Planner:
    def __init__(self, driver: Driver) -> None:
        self._driver, self._worker = driver, Worker(niceness=3)
        self._pending: tuple[Future[Plan | Stop], State, int] | None = None
        self._not_before = 0.0

    def tend(self) -> None:
        """Log a finished plan, and start one if questions run low. Called from the desk."""
        if self._pending and self._pending[0].done():
            self._collect(*self._pending)
        state = self._driver.log.state
        if self._pending or self._driver.stopped_for_all or time.monotonic() < self._not_before:
            return
        # Each person at work holds one open question, and soon needs another.
        supply = max(LEAST_SUPPLY, 2 * state.open_count)
        low = len(state.free) < supply or self._driver.ran_dry  # some may have had all that is left
        if not state.waiting if self._driver.strategy.waits else low:
            latest = state.questions[-1].participant if state.questions else None
            future = self._worker.submit(_plan, *self._driver.view(latest), supply)
            self._pending = future, state, state.epoch

    def _collect(self, future: Future[Plan | Stop], state: State, epoch: int) -> None:
        self._pending = None
        if error := future.exception():
            logger.error("planning failed, and will be tried again: %r", error)
            self._not_before = time.monotonic() + RETRY_SECONDS
        elif future.result() == Stop(EXHAUSTED) and not self._driver.strategy.waits:
            self._not_before = time.monotonic() + RETRY_SECONDS
        elif state is self._driver.log.state and state.epoch == epoch:
            self._driver.accept(future.result())
            if warning := self._driver.take_warning():
                logger.warning(warning)

    def close(self) -> None:
        self._worker.close()


def _plan(evidence: Evidence, cache: Cache, rng: np.random.Generator, wanted: int) -> Plan | Stop:
    return STRATEGIES[evidence.settings.strategy].plan(evidence, cache, rng, wanted)
