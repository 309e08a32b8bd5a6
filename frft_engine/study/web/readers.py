"""Slow reading of a live study, in other processes: the dashboard's analysis, and downloads."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import BrokenExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar, get_args

from frft_engine.common.errors import StorageError
from frft_engine.common.worker import Worker
from frft_engine.engine import Engine
from frft_engine.storage.homes import Home
from frft_engine.study import status
from frft_engine.study.status import Figures

T = TypeVar("T")
Lane = Literal["analysis", "report", "files"]  # each has a process, so none waits for another
NICENESS = 19  # participants and plans come first
# An analysis costs in proportion to the answers. It is redone at once when they have grown by the
# factor GROWTH, which keeps the total cost linear. Otherwise it waits REST times what it last took.
GROWTH, REST = 1.25, 10
SMALL, REST_SECONDS_IF_SMALL = 5000, 4  # a study is small up to so many answers

logger = logging.getLogger("frft_engine")


class Readers:
    """Worker processes that read the stored study, so that no participant waits for them."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._workers = {lane: Worker(NICENESS) for lane in get_args(Lane)}
        self._erasing = asyncio.Lock()
        self._interruptions = 0

    async def run(self, lane: Lane, function: Callable[..., T], *arguments: Any) -> T:
        """Run a function. An erasure meanwhile restarts it, so that no result names the person."""
        while True:
            async with self._erasing:
                erasures, work = self._erasures(), self._workers[lane].submit(function, *arguments)
            try:
                result = await asyncio.wrap_future(work)
                if erasures == self._erasures():
                    return result
            except BrokenExecutor:
                if erasures == self._erasures():
                    raise StorageError("the process that read the study was killed") from None

    @asynccontextmanager
    async def paused(self) -> AsyncIterator[None]:
        """Stop all reading for an erasure, which would otherwise wait for it and hold up writes."""
        async with self._erasing:
            self._interruptions += 1
            for worker in self._workers.values():
                worker.interrupt()
            yield

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()

    def _erasures(self) -> tuple[int, int]:
        """How many erasures this server has begun, and how many all servers have made."""
        return self._interruptions, self._engine.generation


@dataclass(frozen=True)
class Basis:
    """The state of the study that an analysis was made from."""

    answers: int
    plans: int
    removals: object  # exclusions and erasures, whose effect the owner wants to see at once
    revision: int = field(compare=False)  # grows with every change to the study


class AnalysisCache:
    """The dashboard's latest analysis, which it renews in the background."""

    def __init__(self, home: Home, readers: Readers) -> None:
        self._home, self._readers = home, readers
        self._task: asyncio.Task[None] | None = None
        self._rests_until = 0.0
        self.basis: Basis | None = None
        self.analysis: Figures = {}
        self.number = 0  # of the analysis; a later one has a higher number, on whatever server
        self.failed = False

    def update(self, basis: Basis) -> None:
        """Begin an analysis if one is due."""
        old = self.basis
        if self._task or basis == old:
            return
        is_urgent = (
            not old or basis.removals != old.removals or basis.answers > GROWTH * old.answers
        )
        if is_urgent or time.monotonic() > self._rests_until:
            self._task = asyncio.create_task(self._analyse(basis))

    async def await_fresh(self, basis: Basis) -> None:
        """Wait for an analysis: of this very basis if the study is small, and else for any."""
        if basis.answers > SMALL and self.basis:
            return
        if self._task:
            await asyncio.shield(self._task)
        if basis != self.basis and basis.answers <= SMALL:
            self._task = self._task or asyncio.create_task(self._analyse(basis))
            await asyncio.shield(self._task)

    async def _analyse(self, basis: Basis) -> None:
        try:
            self.analysis, seconds = await self._readers.run("analysis", _timed, self._home)
            self.number, self.failed = basis.revision, False
        except Exception as error:
            logger.error("the dashboard's analysis failed: %s", error)
            seconds, self.failed = REST_SECONDS_IF_SMALL, True
        rest = REST_SECONDS_IF_SMALL if basis.answers <= SMALL else REST * seconds
        self.basis, self._rests_until, self._task = basis, time.monotonic() + rest, None


def _timed(home: Home) -> tuple[Figures, float]:
    start = time.process_time()
    return status.analysis(home), time.process_time() - start
