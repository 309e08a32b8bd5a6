"""A background process for slow work, which in a thread would compete for the GIL."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


class Worker:
    """One process that runs functions in turn. It starts on first use, and again if it has died."""

    def __init__(self, niceness: int) -> None:
        self._niceness = niceness
        self._pool = self._new_pool()
        self._latest: Future[Any] | None = None

    def _new_pool(self) -> ProcessPoolExecutor:
        context = multiprocessing.get_context("spawn")  # JAX does not survive a fork
        return ProcessPoolExecutor(1, context, _settle_in, (self._niceness,))

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        with _interrupts_held():
            try:
                self._latest = self._pool.submit(function, *arguments)
            except BrokenExecutor:
                self._pool = self._new_pool()
                self._latest = self._pool.submit(function, *arguments)
        return self._latest

    def interrupt(self) -> None:
        """Stop the current work. Every unfinished future fails with BrokenExecutor."""
        if self._latest and not self._latest.done():
            self._kill()
            self._pool.shutdown()
            self._pool = self._new_pool()

    def close(self) -> None:
        """Kill the process, without waiting for its work."""
        self._kill()
        self._pool.shutdown(cancel_futures=True)

    def _kill(self) -> None:
        # Python 3.14 has `kill_workers` for this; before it there is no public way.
        for process in list(self._pool._processes.values()):  # noqa: SLF001
            process.kill()


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Block SIGINT. A new process inherits that, and so survives a Ctrl-C during its imports."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _settle_in(niceness: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    if hasattr(os, "nice"):
        os.nice(niceness)
    threading.Thread(target=_end_with_the_parent, daemon=True).start()


def _end_with_the_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
