"""Keeps the dashboard's analysis fresh, in the background, and no more often than is worth it."""

import asyncio
import logging
import time
from dataclasses import dataclass, field

from frft_engine.storage.homes import Home
from frft_engine.study import status
from frft_engine.study.status import Figures
from frft_engine.study.web.readers import Readers

# An analysis costs in proportion to all answers. Redone at each so much growth, all of them
# together cost in proportion too. With less growth, it rests for so many times what it took.
GROWTH, REST = 1.25, 10
SMALL, REST_SECONDS_IF_SMALL = 5000, 4  # answers

logger = logging.getLogger("frft_engine")


@dataclass(frozen=True)
class Basis:
    """What an analysis is of."""

    answers: int
    plans: int
    rulings: object  # the owner's, which they want to see at once
    revision: int = field(compare=False)  # grows with every change to the study


class Analyst:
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
        is_urgent = not old or basis.rulings != old.rulings or basis.answers > GROWTH * old.answers
        if is_urgent or time.monotonic() > self._rests_until:
            self._task = asyncio.create_task(self._analyse(basis))

    async def await_fresh(self, basis: Basis) -> None:
        """Of a small study, an analysis of just this; of a large one, any."""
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
