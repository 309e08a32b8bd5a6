"""The loop of a run: it keeps calls to an oracle in flight, and stores each answer as it comes.

One thread does all of that, and the calls only put their outcomes in its queue. A question that
waits for a retry still counts towards the concurrency, so an oracle that refuses calls gets fewer.
"""

import asyncio
import contextvars
import inspect
import logging
import queue
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from frft_engine.api.judging.calls import Caller, Cancel, Limits, Outcome
from frft_engine.api.judging.supply import Supply
from frft_engine.common import checks
from frft_engine.common.errors import AnswerError, ConnectionLost, InputError
from frft_engine.common.settings import BUDGET, Item
from frft_engine.engine.engine import Engine

T = TypeVar("T")

OUTAGE_SECONDS, RECONNECT_SECONDS = 60, 0.5  # for which a lost database is tried again
TICK_SECONDS = 0.1  # between looks at what other runs and processes have done
MOST_IN_A_ROW, MOST_AT_FIRST = 100, 20  # undecided calls, after the first answer and before it

logger = logging.getLogger("frft_engine")


@dataclass
class _Task:
    """A question that the run is working on."""

    question: int
    items: list[Item]
    failures: int = 0
    cancel: Cancel | None = None  # None while no call is out
    due: float = 0  # when the call times out, or else when the next may start


class Runner:
    """One run, from the first call to the last.

    A call is *undecided* if the oracle returns None, for "cannot tell". Its question is skipped,
    which is final. But such an oracle may just be broken, so skips wait until the run has had an
    answer. They use up no budget, so too many in a row end the run.
    """

    def __init__(
        self,
        engine: Engine,
        tell: Callable[[int, Any], None],
        participant: str | None,
        oracle: Callable[..., Any],
        caller: Caller,
        limits: Limits,
    ) -> None:
        """`tell` is the session's own, since a subclass may override it."""
        if not callable(oracle):
            raise InputError(f"an oracle must be a function, not {checks.quoted(oracle)}")
        if limits.concurrency > 1 and engine.strategy.plans_sorts:
            warnings.warn(
                f"{engine.settings.strategy} has one question at a time, so concurrency saves no "
                'time; use strategy="bayes"',
                stacklevel=3,
            )
        self._engine, self._tell = engine, tell
        self._oracle, self._caller, self._limits = oracle, caller, limits
        # The arguments of `_settle`, for each call that has ended. None only wakes the loop.
        self._replies: queue.SimpleQueue[tuple[_Task, int, Outcome] | None] = queue.SimpleQueue()
        wake = partial(self._replies.put, None)
        self._supply = Supply(engine, participant, limits.concurrency, wake)
        self._tasks: dict[int, _Task] = {}
        self._to_skip: list[int] = []
        self._error: BaseException | None = None  # to raise, once the calls that are out are back
        self._is_cancelled = self._has_had_an_answer = False
        self._calls = self._failed = self._undecided = self._undecided_in_a_row = 0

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
            self._clean_up()
        if self._error:
            raise self._error

    async def run_in_a_thread(self) -> None:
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
        waiting = [task for task in self._tasks.values() if not task.cancel]
        if not self._calls_left():
            self._supply.stop_planning()
            return len(waiting) < len(self._tasks)
        affordable = self._calls_left() - len(waiting)
        room = int(max(0, min(self._limits.concurrency - len(self._tasks), affordable)))
        for question, asked in self._retrying_outages(self._supply.take, room):
            task = _Task(question, self._engine.roster.named(asked.shown))
            self._tasks[question] = task
            waiting.append(task)
        if not self._tasks:
            return self._await_questions()
        for task in waiting:
            if task.due <= time.monotonic() and self._calls_left():
                self._call(task)
        return True

    def _await_questions(self) -> bool:
        """Wait for more questions. Returns False if none will come."""
        skips_hold_budget = self._to_skip and self._engine.budget_left < 1
        if not skips_hold_budget and self._retrying_outages(self._supply.replenish):
            return True
        return self._decide_on_waiting_skips()

    def _calls_left(self) -> float:
        return 0 if self._error else self._limits.max_calls - self._calls

    def _call(self, task: _Task) -> None:
        failures = task.failures
        self._calls += 1
        task.due = time.monotonic() + self._limits.timeout
        task.cancel = self._caller(
            partial(self._oracle, *task.items),
            lambda outcome: self._replies.put((task, failures, outcome)),
        )

    def _seconds_to_wait(self) -> float:
        times = [task.due for task in self._tasks.values() if task.cancel or self._calls_left()]
        return max(0, min(min(times, default=0) - time.monotonic(), TICK_SECONDS))

    def _settle_replies(self, seconds: float) -> None:
        """Handle all the replies that have come, waiting at most so long for the first."""
        while True:
            try:
                reply = self._replies.get(timeout=seconds)
            except queue.Empty:
                return
            if reply:
                self._settle(*reply)
            seconds = 0

    def _settle(self, task: _Task, failures: int, outcome: Outcome) -> None:
        """Handle one reply. An answer after its time-out is used, unless a retry's came first.

        `failures` is the task's count when the call began. If that has grown, the call timed out.
        """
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
            self._undecided_in_a_row, self._has_had_an_answer = 0, True
        del self._tasks[task.question]
        if self._has_had_an_answer:
            self._skip()
        if task.cancel and failures < task.failures:
            task.cancel()

    def _check(self, task: _Task, outcome: Outcome) -> None:
        """Raises whatever makes this a failed call."""
        engine, answer = self._engine, outcome.answer
        if outcome.error:
            raise outcome.error
        if inspect.iscoroutine(answer):
            answer.close()
            self._error = InputError("this oracle is async; give it to arun, and await that")
            raise self._error
        if answer is None and engine.strategy.plans_sorts:
            raise AnswerError(
                f"question {task.question}: the oracle cannot tell, but {engine.settings.strategy} "
                'needs every answer; make it choose, or use strategy="bayes"'
            )
        try:
            if answer is not None:
                engine.kind.picked(task.items, answer)
        except ValueError as error:
            raise AnswerError(f"question {task.question}: {error}") from None

    def _store(self, write: Callable[..., None], question: int, *answer: Any) -> None:
        try:
            self._retrying_outages(write, question, *answer)
        except AnswerError:
            if question in self._engine.questions.open:  # otherwise it was settled elsewhere
                raise
        self._supply.let_go(question)

    def _count_undecided(self, question: int) -> None:
        self._to_skip.append(question)
        self._undecided += 1
        self._undecided_in_a_row += 1
        if self._undecided_in_a_row >= (
            MOST_IN_A_ROW if self._has_had_an_answer else MOST_AT_FIRST
        ):
            self._end_as_undecided()

    def _decide_on_waiting_skips(self) -> bool:
        """Settle the waiting skips of a run that can get no answer. Returns whether it skipped.

        They are believed if the session has earlier answers: its last questions may all be hard.
        """
        if not self._to_skip:
            return False
        if not self._engine.spent:
            self._end_as_undecided()
            return False
        self._skip()
        return True

    def _skip(self) -> None:
        while self._to_skip:
            self._store(self._engine.skip, self._to_skip.pop(0))

    def _end_as_undecided(self) -> None:
        """End the run with an error, and leave the questions open that wait to be skipped."""
        self._to_skip.clear()
        count, advice = self._undecided_in_a_row, "skip() the open questions"
        often = "once" if count == 1 else f"{count} times in a row"
        if self._has_had_an_answer:
            advice = "the result stands as it is"
            if self._engine.kind.has_ties:
                advice += ". For two items that are equal, return fe.TIE"
        self._error = self._error or AnswerError(
            f'the oracle returned None, for "cannot tell", {often}. Check it; if it is right, '
            + advice
        )

    def _fail(self, task: _Task, error: BaseException) -> None:
        if not isinstance(error, Exception | asyncio.CancelledError):  # Ctrl-C, or an exit
            raise error
        self._failed += 1
        task.failures, task.cancel = task.failures + 1, None
        task.due = time.monotonic() + self._limits.wait_after(task.failures)
        if task.failures > self._limits.retries:
            if self._limits.retries:
                error.add_note(f"The oracle failed {task.failures} times on {task.items}.")
            self._error = self._error or error
        elif not self._error:
            level = logging.WARNING if self._failed == 1 else logging.INFO
            logger.log(level, "a call to the oracle failed, and will be tried again: %r", error)

    def _time_out(self) -> None:
        for task in self._tasks.values():
            if task.cancel and task.due < time.monotonic():
                task.cancel()
                self._fail(task, TimeoutError(f"the oracle took over {self._limits.timeout:g} s"))

    def _clean_up(self) -> None:
        """Cancel the calls that are out. Their questions stay open, for the next run."""
        try:
            for task in self._tasks.values():
                if task.cancel:
                    task.cancel()
            if self._is_cancelled:
                self._settle_replies(0)
        finally:
            self._supply.close()

    def _retrying_outages(self, work: Callable[..., T], *arguments: Any) -> T:
        deadline = time.monotonic() + OUTAGE_SECONDS
        while True:
            try:
                return work(*arguments)
            except ConnectionLost:
                if self._is_cancelled or time.monotonic() > deadline:
                    raise
                self._supply.pause()
                time.sleep(RECONNECT_SECONDS)

    @contextmanager
    def progress_bar(self, is_wanted: bool) -> Iterator[None]:
        """Show the progress on standard error. Without a terminal, only its end is printed."""
        if callable(is_wanted):
            raise InputError("progress is True or False; to follow a run, count in your oracle")
        if not is_wanted:
            yield
            return
        from rich.console import Console
        from rich.live import Live
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        console = Console(stderr=True)
        bar = Progress(BarColumn(20), TextColumn("{task.description}"), TimeElapsedColumn())
        task = bar.add_task("")

        def draw() -> Any:
            spent, budget = self._engine.spent, self._engine.settings[BUDGET]
            text = f"{spent:,} of {budget:,} answers" if budget else f"{spent:,} answers"
            text += f"; {self._calls:,} calls, {self._failed:,} failed, "
            text += f"{self._undecided:,} undecided"
            bar.update(task, completed=spent, total=budget or float("inf"), description=text)
            return bar.get_renderable()

        try:
            with Live(console=console, get_renderable=draw, redirect_stdout=False):
                yield
        finally:
            if not console.is_terminal:
                console.line()
