"""The loop of a run: it keeps calls to an oracle in flight, and stores each answer as it comes.

One thread does all of that, and the calls only put their outcomes in its queue. A question that
waits for a retry still counts towards the concurrency, so an oracle whose calls fail gets fewer.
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

from frft_engine.answers.kinds.base import Shown
from frft_engine.api.judging.calls import Caller, Cancel, Limits, Outcome
from frft_engine.api.judging.pace import Pace
from frft_engine.api.judging.refusals import Refusals
from frft_engine.api.judging.signals import DoNotRetry, Refused, RetryLater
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
    shown: Shown
    items: list[Item]  # the names of those
    failures: int = 0
    cancel: Cancel | None = None  # None while no call is out
    began: float = 0  # when the latest call did
    due: float = 0  # when the call times out, or else when the next may start


class Runner:
    """One run, from the first call to the last.

    A call is *undecided* if the oracle returns None, for "cannot tell", or raises `Refused`. Its
    question is skipped, which is final. But such an oracle may just be broken, so skips wait until
    the run has had an answer. They use up no budget, so after too many in a row no call starts,
    and the run ends unless one that is out brings an answer.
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
        self._pace, self._refusals = Pace(limits), Refusals(engine, participant)
        self._tasks: dict[int, _Task] = {}
        self._to_skip: list[int] = []
        self._last_refusal: Refused | None = None  # if the latest undecided call was one
        self._logged: set[str] = set()
        self._error: BaseException | None = None  # to raise, once the calls that are out are back
        self._is_cancelled = self._has_had_an_answer = False
        self._calls = self._failed = self._undecided = self._undecided_in_a_row = 0

    def run(self) -> None:
        try:
            while not self._is_cancelled and self._keep_busy():
                self._settle_replies(self._seconds_to_wait())
                self._time_out()
            if self._is_too_often_undecided():
                self._end_as_undecided()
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
        room = int(max(0, min(self._pace.concurrency - len(self._tasks), affordable)))
        for question, asked in self._retrying_outages(self._supply.take, room):
            task = _Task(question, asked.shown, self._engine.roster.named(asked.shown))
            self._tasks[question] = task
            waiting.append(task)
        if not self._tasks:
            return self._await_questions()
        due = [task for task in waiting if task.due <= time.monotonic()]
        for task in due[: self._calls_to_start()]:
            self._call(task)
        return True

    def _await_questions(self) -> bool:
        """Wait for more questions. Returns False if none will come."""
        skips_hold_budget = self._to_skip and self._engine.budget_left < 1
        if not skips_hold_budget and self._retrying_outages(self._supply.replenish):
            return True
        return self._decide_on_waiting_skips()

    def _calls_left(self) -> float:
        if self._error or self._is_too_often_undecided():
            return 0
        return self._limits.max_calls - self._calls

    def _calls_to_start(self) -> int:
        """How many may start now."""
        if self._pace.seconds_left:
            return 0
        out = sum(1 for task in self._tasks.values() if task.cancel)
        return int(max(0, min(self._pace.concurrency - out, self._calls_left())))

    def _call(self, task: _Task) -> None:
        failures = task.failures
        self._calls += 1
        task.began = time.monotonic()
        task.due = task.began + self._limits.timeout
        task.cancel = self._caller(
            partial(self._oracle, *task.items),
            lambda outcome: self._replies.put((task, failures, outcome)),
        )

    def _seconds_to_wait(self) -> float:
        may_call = self._calls_to_start() > 0
        times = [task.due for task in self._tasks.values() if task.cancel or may_call]
        if self._pace.seconds_left and self._calls_left():
            times.append(self._pace.resumes_at)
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
            self._count_undecided(task, outcome.error)
        else:
            self._store(self._tell, task.question, outcome.answer)
            self._undecided_in_a_row, self._has_had_an_answer = 0, True
            self._pace.count_answer()
            self._refusals.count_answer(task.shown)
        del self._tasks[task.question]
        if self._retrying_outages(self._refusals.retire_culprits):
            self._undecided_in_a_row = 0
        if self._has_had_an_answer:
            self._skip()
        if task.cancel and failures < task.failures:
            task.cancel()

    def _check(self, task: _Task, outcome: Outcome) -> None:
        """Raises whatever makes this a failed call."""
        engine, answer = self._engine, outcome.answer
        if isinstance(outcome.error, Refused) and not engine.strategy.plans_sorts:
            return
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

    def _count_undecided(self, task: _Task, error: BaseException | None) -> None:
        self._to_skip.append(task.question)
        self._undecided += 1
        self._undecided_in_a_row += 1
        self._last_refusal = error if isinstance(error, Refused) else None
        if self._last_refusal:
            self._log("the oracle refused a question: %r", self._last_refusal)
            self._refusals.count_refusal(task.shown)
            self._retrying_outages(self._refusals.probe, task.shown)

    def _is_too_often_undecided(self) -> bool:
        if self._undecided_in_a_row < MOST_AT_FIRST:
            return False
        # Items that were just added are asked about first, so they may be all that it has seen.
        may_work = self._has_had_an_answer or self._refusals.may_be_of_new_items
        return not may_work or self._undecided_in_a_row >= MOST_IN_A_ROW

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
        self._retrying_outages(self._refusals.take_back_unconfirmed)
        count, advice = self._undecided_in_a_row, "skip() the open questions"
        often = "once" if count == 1 else f"{count} times in a row"
        if self._last_refusal:
            self._end(AnswerError(f"the oracle refused {often}, last with: {self._last_refusal}"))
            return
        if self._has_had_an_answer:
            advice = "the result stands as it is"
            if self._engine.kind.has_ties:
                advice += ". For two items that are equal, return fe.TIE"
        problem = f'the oracle returned None, for "cannot tell", {often}'
        self._end(AnswerError(f"{problem}. Check it; if it is right, {advice}"))

    def _fail(self, task: _Task, error: BaseException) -> None:
        if not isinstance(error, Exception | asyncio.CancelledError):  # Ctrl-C, or an exit
            raise error
        self._failed += 1
        task.cancel, task.due = None, 0
        if isinstance(error, RetryLater):
            self._wait(task, error)
            return
        task.failures += 1
        task.due = time.monotonic() + self._limits.wait_after(task.failures)
        if isinstance(error, DoNotRetry):
            self._end(error)
        elif isinstance(error, Refused):
            needs = f'{self._engine.settings.strategy} needs every answer; use strategy="bayes"'
            self._end(error, f"The oracle refused {task.items}, but {needs}.")
        elif task.failures <= self._limits.retries:
            self._log("a call to the oracle failed, and will be tried again: %r", error)
        elif self._limits.retries:
            self._end(error, f"The oracle failed {task.failures} times on {task.items}.")
        else:
            self._end(error)

    def _wait(self, task: _Task, error: RetryLater) -> None:
        """Hold up all calls. The question is not at fault, so it loses no retry."""
        self._pace.pause(error.seconds, task.began)
        if reason := self._pace.reason_to_give_up:
            self._end(error, reason)
        else:
            self._log("all calls wait for %.1f s: %r", self._pace.seconds_left, error)

    def _end(self, error: BaseException, note: str | None = None) -> None:
        """Start no more calls, and raise this once those that are out are back."""
        if note:
            error.add_note(note)
        self._error = self._error or error

    def _log(self, message: str, *arguments: object) -> None:
        """A message is a warning the first time, and then only information."""
        if not self._error:
            level = logging.INFO if message in self._logged else logging.WARNING
            logger.log(level, message, *arguments)
            self._logged.add(message)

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
            self._refusals.report()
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
            if (seconds := self._pace.seconds_left) >= 1:
                text += f"; waiting {seconds:,.0f} s"
            bar.update(task, completed=spent, total=budget or float("inf"), description=text)
            return bar.get_renderable()

        try:
            with Live(console=console, get_renderable=draw, redirect_stdout=False):
                yield
        finally:
            if not console.is_terminal:
                console.line()
