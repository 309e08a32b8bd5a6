"""A job under way: its generator, and the answers that it has been fed."""

import numpy as np

from frft_engine.sorts import mergesort
from frft_engine.sorts.registry import SORTS
from frft_engine.strategies.protocol import ONE, FinishedSort, Job


class Run:
    __slots__ = ("_first", "_sort", "finished", "holder", "job", "pair", "verdicts")

    def __init__(self, job: Job) -> None:
        self.job = job
        self.verdicts: dict[tuple[int, int], tuple[int, int]] = {}  # pair: (winner, question)
        self.holder: int | None = None  # the open question that carries `pair`
        self.pair: tuple[int, int] | None = None  # what the job waits on, lower index first
        self.finished: FinishedSort | None = None
        self._restart()

    def record(self, pair: tuple[int, int], winner: int, question: int) -> None:
        """Take in an answer, unless another one to the same pair came first."""
        self.verdicts.setdefault(pair, (winner, question))
        if pair == self.pair:
            self._advance(winner == self._first)

    def decided_by(self, pair: tuple[int, int], question: int) -> bool:
        return pair in self.verdicts and self.verdicts[pair][1] == question

    def forget(self, pair: tuple[int, int], question: int) -> None:
        """Go back to before this answer. Later answers are used again where they come up."""
        if self.decided_by(pair, question):
            del self.verdicts[pair]
            self._restart()

    def abandon(self) -> None:
        self.pair = self.holder = None

    def _restart(self) -> None:
        sort = mergesort if self.job.kind == ONE else SORTS[self.job.kind]
        self._sort = sort(self.job.items)
        self.finished = None
        self._advance(None)

    def _advance(self, first_won: bool | None) -> None:
        self.holder = None
        try:
            while True:
                a, b = next(self._sort) if first_won is None else self._sort.send(first_won)
                self.pair = (a, b) if a < b else (b, a)
                if self.pair not in self.verdicts:
                    self._first: int = a
                    return
                first_won = self.verdicts[self.pair][0] == a
        except StopIteration as end:
            self.pair = None
            if self.job.kind != ONE:
                self.finished = FinishedSort(self.job, np.array(end.value), len(self.verdicts))
