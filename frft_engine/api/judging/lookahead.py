"""Planning ahead for a run with concurrent calls, so that no call waits for a question."""

import warnings
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from frft_engine.answers.table import from_rows, joined
from frft_engine.common.errors import NoisyAnswersWarning
from frft_engine.common.settings import BUDGET
from frft_engine.engine import events as ev
from frft_engine.engine.engine import Asker, Engine
from frft_engine.engine.evidence import View
from frft_engine.engine.planner import Planner, Stock

# A random question teaches less than a planned one and costs the same. So those that stand in for a
# late plan take at most this share of the budget, or of the answers if there is no budget.
RANDOM_SHARE = 0.1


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
        self._planner = Planner(engine, self._submit, warn, stock)
        self._warm_up: Future[None] | None = None
        self._filled_in = 0

    @property
    def is_busy(self) -> bool:
        return self._is_warming_up() or self._planner.is_busy

    def poll(self) -> None:
        """Log a finished plan, and start the next if questions run low. Inside a transaction."""
        engine, state = self._engine, self._engine.state
        engine.latest_asker = Asker(self._participant)
        if state.stop:  # `tell` may plan now, and would wait for the planner's claim
            self.drop_plan()
            return
        if self._is_warming_up():  # a plan would queue behind it, and be stale by its turn
            return
        is_the_start = not state.log.count(ev.Planned)
        self._planner.poll()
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

    def drop_plan(self) -> None:
        self._planner.close()

    def close(self) -> None:
        self.drop_plan()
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
