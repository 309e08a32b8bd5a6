"""The one thread that changes a live study. Requests that wait together share a commit."""

import asyncio
import logging
import queue
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from frft_engine.common.errors import AnswerError, InputError, StorageError
from frft_engine.common.worker import Worker
from frft_engine.engine import Engine, Planner
from frft_engine.study import controls
from frft_engine.study.conductor import Conductor

T = TypeVar("T")
TICK_SECONDS = 0.05
SWEEP_SECONDS = 1
GATHER_SECONDS = 0.01  # between commits; fewer and larger ones leave more time for requests
MAX_BATCH = 500
# A fault is shown for this long, which is longer than a page waits to retry. A successful commit
# does not clear it, since an empty commit succeeds even on a full disk.
FAULT_SECONDS = 5

logger = logging.getLogger("frft_engine")


class _Request(NamedTuple):
    work: Callable[[], Any]
    future: asyncio.Future[Any]
    alone: bool


class Writer:
    """Runs requests' work on the engine in batches, each as one transaction.

    Between requests it releases abandoned questions, and keeps a planner process busy.
    """

    def __init__(self, engine: Engine, conductor: Conductor) -> None:
        self._engine, self._worker, self.conductor = engine, Worker(niceness=10), conductor
        self._planner = Planner(engine, self._worker.submit)
        self._requests: queue.SimpleQueue[_Request] = queue.SimpleQueue()
        self._closing = threading.Event()
        self._next_sweep = self._failed_at = self._taken_at = 0.0
        self.fault: str | None = None  # the error of a commit that failed lately
        self._thread = threading.Thread(target=self._serve, name="writer", daemon=True)
        self._thread.start()

    async def write(self, work: Callable[[], T], *, alone: bool = False) -> T:
        """The work's result, once it is on disk. Work that is `alone` runs outside the batch."""
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._requests.put(_Request(work, future, alone))
        return await future

    async def read(self, work: Callable[[], T]) -> T:
        """The result of work that only reads. It runs even while nothing can be stored."""
        return await self.write(work, alone=True)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._worker.close()

    def _serve(self) -> None:
        while not (self._closing.is_set() and self._requests.empty()):
            batch = self._take()
            shared = [request for request in batch if not request.alone]
            _reply(shared, self._commit(shared))
            for request in (request for request in batch if request.alone):
                try:
                    _reply([request], [request.work()])
                except Exception as error:
                    _reply([request], [error])

    def _take(self) -> list[_Request]:
        try:
            batch = [self._requests.get(timeout=TICK_SECONDS)]
        except queue.Empty:
            return []
        time.sleep(max(0, self._taken_at + GATHER_SECONDS - time.monotonic()))
        self._taken_at = time.monotonic()
        while len(batch) < MAX_BATCH and not self._requests.empty():
            batch.append(self._requests.get())
        return batch

    def _run_batch(self, batch: list[_Request]) -> list[Any]:
        self.conductor.check_setup()
        results: list[Any] = []
        if self.conductor.serves_a_crowd:
            controls.end_if_stopped(self._engine)  # before a request can lift the stop
        for request in batch:
            try:
                results.append(request.work())
            except (AnswerError, InputError) as refusal:  # raised before any change
                results.append(refusal)
        if self.conductor.serves_a_crowd:
            self._maintain()
        return results

    def _commit(self, batch: list[_Request]) -> list[Any]:
        try:
            results = self._engine.transaction(self._run_batch, batch)
            if time.monotonic() > self._failed_at + FAULT_SECONDS:
                self.fault = None
        except Exception as error:
            if str(error) != self.fault:
                is_a_bug = not isinstance(error, StorageError)
                logger.error("requests are refused: %s", error, exc_info=is_a_bug)
            self.fault, self._failed_at = str(error), time.monotonic()
            self._planner.close()  # give up the claim, so that another server can plan
            results = [error] * len(batch)
        return results

    def _maintain(self) -> None:
        if time.monotonic() >= self._next_sweep:
            self._next_sweep = time.monotonic() + SWEEP_SECONDS
            self.conductor.release_abandoned()
        self._planner.poll()
        controls.end_if_stopped(self._engine)


def _reply(batch: list[_Request], results: list[Any]) -> None:
    """Settle the futures with one call to the event loop, since each call has to wake it."""

    def settle() -> None:
        for (_, future, _), result in zip(batch, results, strict=True):
            if future.cancelled():
                continue
            if isinstance(result, Exception):
                future.set_exception(result)
            else:
                future.set_result(result)

    if batch:
        batch[0].future.get_loop().call_soon_threadsafe(settle)
