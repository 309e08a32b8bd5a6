"""Progress messages of long work: `tell` passes one to the listener that `listening` set.

Without a listener they go to the logger "frft_engine.progress", at the level DEBUG.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[str], object]] = ContextVar(
    "listener", default=logging.getLogger("frft_engine.progress").debug
)


def tell(detail: str) -> None:
    _listener.get()(detail)


@contextmanager
def listening(listener: Callable[[str], object]) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def step(name: str) -> Iterator[None]:
    """Tell that a step begins, and put its name before what is told within it."""
    outer = _listener.get()
    outer(name)
    with listening(lambda detail: outer(f"{name}, {detail}")):
        yield
