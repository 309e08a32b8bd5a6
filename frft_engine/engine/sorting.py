"""A sort under way: its generator, and the answers that it has been sent.

A generator cannot be saved or stepped back. So this remembers each pair that it has yielded, and
going back only moves along that trail. A fresh generator is needed only when an answer changes.
"""

from collections.abc import Iterable

import numpy as np

from frft_engine.observations import NONE
from frft_engine.sorts.registry import SORTS
from frft_engine.strategies.protocol import SortJob, SortSoFar

Pair = tuple[int, int]


class Sorting:
    def __init__(self, number: int, job: SortJob) -> None:
        self.number, self.job = number, job
        self._verdicts = dict.fromkeys(job.known, NONE)  # (winner, loser): the question behind it
        self._view: SortSoFar | None = None
        self._at = 0  # the place on the trail
        self._order: list[int] = []
        self._restart()
        self.advance()

    @property
    def pair(self) -> Pair | None:
        """What it waits on; None once it has ended."""
        return self._trail[self._at] if self._at < len(self._trail) else None

    def with_head(self, items: tuple[int, ...]) -> tuple[int, ...]:
        return items if self.job.head is None else (self.job.head, *items)

    def reached(self) -> list[Pair]:
        """The pairs that it has asked on its way here, the open one included."""
        return self._trail[: self._at + 1]

    def record(self, verdicts: Iterable[tuple[Pair, int]]) -> None:
        """Take in ((winner, loser), question), unless another answer to the pair came first."""
        known, self._view = self._verdicts, None
        for verdict, question in verdicts:
            if verdict[::-1] not in known:
                known.setdefault(verdict, question)

    def rests_on(self, verdict: Pair, question: int) -> bool:
        return self._verdicts.get(verdict) == question

    def forget(self, verdict: Pair, question: int) -> None:
        """Go back to before this answer. Later answers are used again where they come up."""
        if not self.rests_on(verdict, question):
            return
        del self._verdicts[verdict]
        self._view, either_way = None, (verdict, verdict[::-1])
        steps_back = reversed(range(self._at))
        self._at = next((at for at in steps_back if self._trail[at] in either_way), self._at)

    def advance(self) -> None:
        """On to the first pair that has no verdict."""
        known, trail, replies, at = self._verdicts, self._trail, self._replies, self._at
        while at < len(trail):
            reply = trail[at] in known
            if not reply and trail[at][::-1] not in known:
                break
            if at == len(replies):
                replies.append(reply)
                try:
                    trail.append(self._generator.send(reply))
                except StopIteration as end:
                    self._order = end.value
            elif replies[at] != reply:
                self._restart()
                return self.advance()
            at += 1
        self._at = at
        return None

    def _restart(self) -> None:
        self._generator = SORTS[self.job.sort](self.job.items)
        self._trail: list[Pair] = [next(self._generator)]
        self._replies = bytearray()  # to each pair of the trail: did its first item win?
        self._at = 0

    def so_far(self) -> SortSoFar:
        if self._view is None:
            order = None if self.pair else np.array(self._order)
            questions = len(self._verdicts) - len(self.job.known)
            replies = bytes(self._replies[: self._at])
            self._view = SortSoFar(self.number, self.job, replies, questions, order)
        return self._view
