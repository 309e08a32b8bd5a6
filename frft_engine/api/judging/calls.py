"""Calls to an oracle: the limits that a run sets on them, and three ways to make one."""

import asyncio
import contextvars
import inspect
import math
import random
import threading
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

from frft_engine.common import checks

MAX_CONCURRENCY, MAX_RETRIES = 500, 100
USUAL_RETRIES = 6
FIRST_WAIT, LONGEST_WAIT = 0.25, 60.0  # seconds
NOT_ASYNC = (
    "this oracle is not async, so its calls block the event loop, one at a time; give it to run"
)


class Limits:
    """The options of `run`, checked, with infinity for no limit."""

    def __init__(
        self,
        concurrency: int | None,
        max_calls: int | None,
        timeout: float | None,
        retries: int | None,
        backoff: float,
    ) -> None:
        self.is_plain = concurrency is None and timeout is None
        if retries is None:  # a plain function that raises has a bug, and would raise again
            retries = 0 if self.is_plain else USUAL_RETRIES
        self.concurrency, self.max_calls, self.timeout = 1, math.inf, math.inf
        if max_calls is not None:
            self.max_calls = checks.whole_number("max_calls", max_calls, 0)
        if concurrency is not None:
            self.concurrency = checks.whole_number("concurrency", concurrency, 1, MAX_CONCURRENCY)
        if timeout is not None:
            self.timeout = checks.real_number("timeout", timeout, 0.001)
        self.retries = checks.whole_number("retries", retries, 0, MAX_RETRIES)
        self.backoff = checks.real_number("backoff", backoff, 0, LONGEST_WAIT)

    def wait_after(self, failures: int) -> float:
        """Exponential backoff with jitter, so that calls that failed together retry apart."""
        wait: float = min(self.backoff * 2 ** (failures - 1), LONGEST_WAIT)
        return wait * random.SystemRandom().uniform(0.75, 1.25)


class Outcome(NamedTuple):
    answer: Any = None
    error: BaseException | None = None


Call = Callable[[], Any]  # the oracle, with the items of one question
Report = Callable[[Outcome], None]
Cancel = Callable[[], object]
Caller = Callable[[Call, Report], Cancel]  # it starts a call, and reports its outcome once


def at_once(call: Call, report: Report) -> Cancel:
    try:
        outcome = Outcome(call())
    except BaseException as error:  # the runner raises it again, in its own thread
        outcome = Outcome(error=error)
    report(outcome)
    return _cannot_cancel


def in_a_thread(call: Call, report: Report) -> Cancel:
    """A new daemon thread for each call. Hung calls cannot be stopped, and would fill a pool."""
    context = contextvars.copy_context()
    threading.Thread(target=context.run, args=(at_once, call, report), daemon=True).start()
    return _cannot_cancel


def on_loop(loop: asyncio.AbstractEventLoop, limits: Limits, call: Call, report: Report) -> Cancel:
    async def ask() -> None:
        try:
            answer = call()
            if inspect.isawaitable(answer):
                answer = await answer
            elif limits.concurrency > 1:
                warnings.warn(NOT_ASYNC, stacklevel=1)
            report(Outcome(answer))
        except BaseException as error:
            report(Outcome(error=error))
            if not isinstance(error, Exception):
                raise

    return asyncio.run_coroutine_threadsafe(ask(), loop).cancel


def _cannot_cancel() -> None:
    pass
