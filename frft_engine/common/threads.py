"""Work on several cores. Compiled code runs outside Python's lock, so threads are enough."""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from contextvars import copy_context
from typing import Any, TypeVar

MOST_THREADS = 8

T = TypeVar("T")
R = TypeVar("R")


def in_threads(function: Callable[[T], R], arguments: Sequence[T]) -> list[R]:
    """The function's result for each argument, in their order."""
    if len(arguments) == 1:
        return [function(arguments[0])]
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS))
    try:
        # The copied context carries the listener for progress.
        futures = [pool.submit(copy_context().run, function, each) for each in arguments]
        return [future.result() for future in futures]
    finally:
        pool.shutdown(cancel_futures=True)


class cached_property(functools.cached_property[R]):  # noqa: TID251
    """Without the lock that Python 3.11 shares among all instances, which makes fits take turns."""

    def __init__(self, function: Callable[[Any], R]) -> None:
        super().__init__(function)
        self.lock = nullcontext()
