"""Work on several cores. Compiled code runs outside Python's lock, so threads are enough."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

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
