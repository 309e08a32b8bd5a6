"""Ways to call an oracle. Each reports a call's outcome once, and gives a way to give it up."""

import asyncio
import contextvars
import inspect
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

NOT_ASYNC = (
    "this oracle is not async, so its calls block the event loop, one at a time; give it to run"
)


class Outcome(NamedTuple):
    answer: Any = None
    error: BaseException | None = None


Report = Callable[[Outcome], None]
GiveUp = Callable[[], object]


class Caller(Protocol):
    def __call__(self, items: Sequence[Any], report: Report) -> GiveUp: ...


def at_once(oracle: Callable[..., Any]) -> Caller:
    def call(items: Sequence[Any], report: Report) -> GiveUp:
        report(_outcome_of(oracle, items))
        return _let_be

    return call


def in_threads(oracle: Callable[..., Any]) -> Caller:
    """A thread cannot be stopped. So there is no pool for hung calls to fill, or to wait for."""

    def call(items: Sequence[Any], report: Report) -> GiveUp:
        work = (lambda: report(_outcome_of(oracle, items)),)
        threading.Thread(target=contextvars.copy_context().run, args=work, daemon=True).start()
        return _let_be

    return call


def on_loop(oracle: Callable[..., Any], loop: asyncio.AbstractEventLoop, overlap: bool) -> Caller:
    """`overlap` says that several calls are meant to be out at once."""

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

    def call(items: Sequence[Any], report: Report) -> GiveUp:
        return asyncio.run_coroutine_threadsafe(ask(items, report), loop).cancel

    return call


def _outcome_of(oracle: Callable[..., Any], items: Sequence[Any]) -> Outcome:
    try:
        return Outcome(oracle(*items))
    except BaseException as error:  # the runner raises it again, in its own thread
        return Outcome(error=error)


def _let_be() -> None:
    pass
