"""Keeps calls to an oracle in flight, and stores each answer as it comes.

One thread does all of that, and the calls only put their outcomes in its queue. A question keeps
its place while it waits to be tried again, so an oracle that refuses calls gets fewer of them.
"""

import asyncio
import contextvars
import inspect
import logging
import queue
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeVar

from frft_engine.api.judging.bar import Tally
from frft_engine.api.judging.calls import Caller, GiveUp, Outcome
from frft_engine.api.judging.supply import Supply
from frft_engine.api.judging.terms import Terms
from frft_engine.api.judging.undecided import Undecided
from frft_engine.common.errors import AnswerError, ConnectionLost, InputError
from frft_engine.common.settings import Item
from frft_engine.engine.engine import Engine

T = TypeVar("T")

OUTAGE_SECONDS, RECONNECT_SECONDS = 60, 0.5  # for a database, while paid answers wait
TICK_SECONDS = 0.1  # other runs and processes send no word, so it also looks by itself

logger = logging.getLogger("frft_engine")


@dataclass
class _Task:
    question: int
    items: list[Item]
    failures: int = 0
    give_up: GiveUp | None = None  # None while no call is out
    due: float = 0  # when the call times out, or else when the next may start


class _Reply(NamedTuple):
    task: _Task
    failures: int  # before this call; if the task has more by now, the call had timed out
    outcome: Outcome


class Runner:
    def __init__(
        self,
        engine: Engine,
        tell: Callable[[int, Any], None],
        participant: str | None,
        caller: Caller,
        terms: Terms,
    ) -> None:
        """`tell` is the session's own, which an app's subclass may have added to."""
        self._engine, self._tell = engine, tell
        self._caller, self._terms = caller, terms
        self._replies: queue.SimpleQueue[_Reply | None] = queue.SimpleQueue()  # None only wakes it
        wake = partial(self._replies.put, None)
        self._supply = Supply(engine, participant, terms.concurrency, wake)
        self._tasks: dict[int, _Task] = {}
        self._error: BaseException | None = None  # to raise, once the calls that are out are back
        self._is_cancelled = False
        self._undecided = Undecided()
        self.tally = Tally()

    def run(self) -> None:
        try:
            while not self._is_cancelled and self._keep_busy():
                self._settle_replies(self._seconds_to_wait())
                self._time_out()
            if not (self._is_cancelled or self._error):
                self._decide_on_waiting_skips()
        except (KeyboardInterrupt, SystemExit):
            self._is_cancelled = True
            raise
        finally:
            self._wind_up()
        if self._error:
            raise self._error

    async def run_beside_the_loop(self) -> None:
        with ThreadPoolExecutor(1, "frft-runner") as pool:
            running = asyncio.wrap_future(pool.submit(contextvars.copy_context().run, self.run))
            try:
                await asyncio.shield(running)
            except asyncio.CancelledError:
                self._is_cancelled = True
                self._replies.put(None)
                await running  # so that nothing is written once the caller goes on
                raise

    def _keep_busy(self) -> bool:
        """Start the calls that are due. Returns False at the end."""
        resting = [task for task in self._tasks.values() if not task.give_up]
        if not self._calls_left():
            self._supply.stop_planning()
            return len(resting) < len(self._tasks)
        affordable = self._calls_left() - len(resting)
        room = int(max(0, min(self._terms.concurrency - len(self._tasks), affordable)))
        for question, asked in self._despite_outage(self._supply.take, room):
            task = _Task(question, self._engine.state.roster.named(asked.shown))
            self._tasks[question] = task
            resting.append(task)
        if not self._tasks:
            return self._await_questions()
        for task in resting:
            if task.due <= time.monotonic() and self._calls_left():
                self._call(task)
        return True

    def _await_questions(self) -> bool:
        """Returns False if none will come. Those that are yet to be skipped may be in their way."""
        is_in_the_way = self._undecided.to_skip and self._engine.state.budget_left < 1
        if not is_in_the_way and self._despite_outage(self._supply.replenish):
            return True
        return self._decide_on_waiting_skips()

    def _calls_left(self) -> float:
        return 0 if self._error else self._terms.max_calls - self.tally.calls

    def _call(self, task: _Task) -> None:
        failures = task.failures
        self.tally.calls += 1
        task.due = time.monotonic() + self._terms.timeout
        task.give_up = self._caller(
            task.items, lambda outcome: self._replies.put(_Reply(task, failures, outcome))
        )

    def _seconds_to_wait(self) -> float:
        times = [task.due for task in self._tasks.values() if task.give_up or self._calls_left()]
        return max(0, min(min(times, default=0) - time.monotonic(), TICK_SECONDS))

    def _settle_replies(self, seconds: float) -> None:
        """All that have come, after waiting so long for the first."""
        while True:
            try:
                reply = self._replies.get(timeout=seconds)
            except queue.Empty:
                return
            if reply:
                self._settle(*reply)
            seconds = 0

    def _settle(self, task: _Task, failures: int, outcome: Outcome) -> None:
        """An answer that comes after its time-out is paid for too, and does if it is the first."""
        if self._tasks.get(task.question) is not task:
            return
        try:
            self._check(task, outcome)
        except BaseException as error:
            if failures == task.failures and not self._is_cancelled:
                self._fail(task, error)
            return
        if outcome.answer is None:
            self._count_undecided(task.question)
        else:
            self._store(self._tell, task.question, outcome.answer)
            self._undecided.note_an_answer()
        del self._tasks[task.question]
        if self._undecided.has_had_an_answer:
            self._skip()
        if task.give_up and failures < task.failures:
            task.give_up()

    def _check(self, task: _Task, outcome: Outcome) -> None:
        """Raises whatever makes this a failed call."""
        state, answer = self._engine.state, outcome.answer
        if outcome.error:
            raise outcome.error
        if inspect.iscoroutine(answer):
            answer.close()
            self._error = InputError("this oracle is async; give it to arun, and await that")
            raise self._error
        if answer is None and state.strategy.plans_sorts:
            raise AnswerError(
                f"question {task.question}: the oracle cannot tell, but {state.settings.strategy} "
                'needs every answer; make it choose, or use strategy="bayes"'
            )
        try:
            if answer is not None:
                state.kind.picked(task.items, answer)
        except ValueError as error:
            raise AnswerError(f"question {task.question}: {error}") from None

    def _store(self, write: Callable[..., None], question: int, *answer: Any) -> None:
        try:
            self._despite_outage(write, question, *answer)
        except AnswerError:
            if question in self._engine.state.leases.open:  # or it was settled elsewhere
                raise
        self._supply.let_go(question)

    def _count_undecided(self, question: int) -> None:
        self.tally.undecided += 1
        self._undecided.add(question)
        if self._undecided.are_too_many():
            self._doubt_the_oracle()

    def _decide_on_waiting_skips(self) -> bool:
        """For when no first answer can come. Returns whether any question was skipped.

        Where the session has answers from before, its last questions may well all be hard.
        """
        if not self._undecided.to_skip:
            return False
        if not self._engine.state.spent:
            self._doubt_the_oracle()
            return False
        self._skip()
        return True

    def _skip(self) -> None:
        while self._undecided.to_skip:
            self._store(self._engine.skip, self._undecided.to_skip.pop(0))

    def _doubt_the_oracle(self) -> None:
        error = self._undecided.give_up()
        self._error = self._error or error

    def _fail(self, task: _Task, error: BaseException) -> None:
        if not isinstance(error, Exception | asyncio.CancelledError):  # Ctrl-C, or an exit
            raise error
        self.tally.failed += 1
        task.failures, task.give_up = task.failures + 1, None
        task.due = time.monotonic() + self._terms.wait_after(task.failures)
        if task.failures > self._terms.retries:
            if self._terms.retries:
                error.add_note(f"The oracle failed {task.failures} times on {task.items}.")
            self._error = self._error or error
        elif not self._error:
            level = logging.WARNING if self.tally.failed == 1 else logging.INFO
            logger.log(level, "a call to the oracle failed, and will be tried again: %r", error)

    def _time_out(self) -> None:
        for task in self._tasks.values():
            if task.give_up and task.due < time.monotonic():
                task.give_up()
                self._fail(task, TimeoutError(f"the oracle took over {self._terms.timeout:g} s"))

    def _wind_up(self) -> None:
        """The questions that are left stay open, for the next run."""
        try:
            for task in self._tasks.values():
                if task.give_up:
                    task.give_up()
            if self._is_cancelled:
                self._settle_replies(0)
        finally:
            self._supply.close()

    def _despite_outage(self, work: Callable[..., T], *arguments: Any) -> T:
        deadline = time.monotonic() + OUTAGE_SECONDS
        while True:
            try:
                return work(*arguments)
            except ConnectionLost:
                if self._is_cancelled or time.monotonic() > deadline:
                    raise
                self._supply.pause()
                time.sleep(RECONNECT_SECONDS)
