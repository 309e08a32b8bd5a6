"""Calls to an oracle: the limits that a run sets on them, and three ways to make one."""

import asyncio
import contextvars
import inspect
import math
import random
import threading
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from frft_engine.common import checks

MAX_CONCURRENCY, MAX_RETRIES = 500, 100
USUAL_RETRIES = 6
FIRST_WAIT, LONGEST_WAIT = 0.25, 60.0  # seconds
NOT_ASYNC = (
    "this oracle is not async, so its calls block the event loop, one at a time; give it to run"
)


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The options of `run`, checked, with infinity for no limit."""

    concurrency: int
    max_calls: float
    timeout: float
    retries: int
    backoff: float

    @classmethod
    def checked(
        cls,
        concurrency: int | None,
        max_calls: int | None,
        timeout: float | None,
        retries: int | None,
        backoff: float,
    ) -> "Limits":
        if retries is None:  # a plain function that raises has a bug, and would raise again
            retries = 0 if concurrency is None and timeout is None else USUAL_RETRIES
        if concurrency is None:
            concurrency = 1
        cap = math.inf if max_calls is None else checks.whole_number("max_calls", max_calls, 0)
        return cls(
            concurrency=checks.whole_number("concurrency", concurrency, 1, MAX_CONCURRENCY),
            max_calls=cap,
            timeout=math.inf if timeout is None else checks.real_number("timeout", timeout, 0.001),
            retries=checks.whole_number("retries", retries, 0, MAX_RETRIES),
            backoff=checks.real_number("backoff", backoff, 0, LONGEST_WAIT),
        )

    def wait_after(self, failures: int) -> float:
        """Exponential backoff with jitter, so that calls that failed together retry apart."""
        wait: float = min(self.backoff * 2 ** (failures - 1), LONGEST_WAIT)
        return wait * random.SystemRandom().uniform(0.75, 1.25)


class Outcome(NamedTuple):
    answer: Any = None
    error: BaseException | None = None


Report = Callable[[Outcome], None]
Cancel = Callable[[], object]


class Caller(Protocol):
    """Starts a call, reports its outcome once, and returns a function that cancels it."""

    def __call__(self, items: Sequence[Any], report: Report) -> Cancel: ...


def at_once(oracle: Callable[..., Any]) -> Caller:
    def call(items: Sequence[Any], report: Report) -> Cancel:
        report(_outcome_of(oracle, items))
        return _cannot_cancel

    return call


def in_threads(oracle: Callable[..., Any]) -> Caller:
    """A new daemon thread for each call. Hung calls cannot be stopped, and would fill a pool."""

    def call(items: Sequence[Any], report: Report) -> Cancel:
        work = (lambda: report(_outcome_of(oracle, items)),)
        threading.Thread(target=contextvars.copy_context().run, args=work, daemon=True).start()
        return _cannot_cancel

    return call


def on_loop(oracle: Callable[..., Any], loop: asyncio.AbstractEventLoop, overlap: bool) -> Caller:
    """A task on the loop for each call. `overlap` says that calls should run concurrently."""

    async def ask(items: Sequence[Any], report: Report) -> None:
        try:
            answer = oracle(*items)
            if inspect.isawaitable(answer):
                answer = await answer
            elif overlap:
                warnings.warn(NOT_ASYNC, stacklevel=1)
            report(Outcome(answer))
        except BaseException as error:
            report(Outcome(error=error))
            if not isinstance(error, Exception):
                raise

    def call(items: Sequence[Any], report: Report) -> Cancel:
        return asyncio.run_coroutine_threadsafe(ask(items, report), loop).cancel

    return call


def _outcome_of(oracle: Callable[..., Any], items: Sequence[Any]) -> Outcome:
    try:
        return Outcome(oracle(*items))
    except BaseException as error:  # the runner raises it again, in its own thread
        return Outcome(error=error)


def _cannot_cancel() -> None:
    pass
