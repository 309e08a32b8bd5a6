"""Progress messages of long work: `tell` passes one to the listener that `listening` set."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[str], object]] = ContextVar("listener", default=lambda _: None)


def tell(detail: str) -> None:
    _listener.get()(detail)


@contextmanager
def listening(listener: Callable[[str], object]) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
