"""The processes that read the stored study, so that figures and downloads hold up nobody."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import BrokenExecutor
from contextlib import asynccontextmanager
from typing import Any, Literal, TypeVar, get_args

from frft_engine.common.errors import StorageError
from frft_engine.common.worker import Worker
from frft_engine.engine.engine import Engine

T = TypeVar("T")
Lane = Literal["analysis", "report", "files"]  # each has a process, so none waits for another
NICENESS = 19  # participants and plans come first


class Readers:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._workers = {lane: Worker(NICENESS) for lane in get_args(Lane)}
        self._erasing = asyncio.Lock()
        self._interruptions = 0

    async def run(self, lane: Lane, function: Callable[..., T], *arguments: Any) -> T:
        """Work that an erasure overtakes is done again, so that no result names the person."""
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
    async def kept_out(self) -> AsyncIterator[None]:
        """For an erasure, which would have to wait for any reader, and everyone with it."""
        async with self._erasing:
            self._interruptions += 1
            for worker in self._workers.values():
                worker.interrupt()
            yield

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()

    def _erasures(self) -> tuple[int, int]:
        """Those begun here, and those made by any server."""
        return self._interruptions, self._engine.generation
