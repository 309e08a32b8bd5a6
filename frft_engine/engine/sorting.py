"""A sort under way: its generator, and the answers that it has been sent.

A generator cannot be saved or stepped back. So this remembers each pair that it has yielded, and
going back only moves along that trail. A fresh generator is needed only when an answer changes.
Most sorts in a stored log have ended and are never touched again, so those are only skimmed.
"""

from collections.abc import Iterable

import numpy as np

from frft_engine.common.arrays import NONE, Ints
from frft_engine.sorts.registry import SORTS
from frft_engine.strategies.protocol import SortJob, SortSoFar

TwoItems = tuple[int, int]


def as_pairs(verdicts: Ints, questions: Ints) -> Iterable[tuple[TwoItems, int]]:
    winners, losers = verdicts.T.tolist()
    return zip(zip(winners, losers, strict=True), questions.tolist(), strict=True)


class Sorting:
    def __init__(self, number: int, job: SortJob) -> None:
        self.number, self.job = number, job
        self._verdicts = dict.fromkeys(job.known, NONE)  # (winner, loser): the question behind it
        self._view: SortSoFar | None = None
        self._skimmed: tuple[Ints, Ints] | None = None
        self._trail: list[TwoItems] = []
        self._at = 0  # the place on the trail
        self._order: list[int] = []
        self._restart()
        self.advance()

    @property
    def pair(self) -> TwoItems | None:
        """What it waits on; None once it has ended."""
        return self._trail[self._at] if self._at < len(self._trail) else None

    def with_head(self, items: tuple[int, ...]) -> tuple[int, ...]:
        return items if self.job.head is None else (self.job.head, *items)

    def reached(self) -> list[TwoItems]:
        """The pairs that it has asked on its way here, the open one included."""
        return self._trail[: self._at + 1]

    def skim(self, verdicts: Ints, questions: Ints) -> bool:
        """Run a new sort to its end with no trail, if it asks for just these verdicts in turn."""
        if self.job.known or not len(verdicts):
            return False
        replies, send, pair = bytearray(), self._generator.send, self._trail[0]
        try:
            for verdict in zip(*verdicts.T.tolist(), strict=True):
                reply = pair == verdict
                if not reply and pair != verdict[::-1]:
                    break
                replies.append(reply)
                pair = send(reply)
        except StopIteration as end:
            if len(replies) == len(verdicts):
                self._skimmed, self._trail = (verdicts, questions), []
                order = np.array(end.value)
                self._view = SortSoFar(self.number, self.job, bytes(replies), len(replies), order)
                return True
        self._restart()
        return False

    def _lay_trail(self) -> None:
        if self._skimmed:
            skimmed, self._skimmed = self._skimmed, None
            self._restart()
            self.record(as_pairs(*skimmed))
            self.advance()

    def record(self, verdicts: Iterable[tuple[TwoItems, int]]) -> None:
        """Take in ((winner, loser), question), unless another answer to the pair came first."""
        self._lay_trail()
        known, self._view = self._verdicts, None
        for verdict, question in verdicts:
            if verdict[::-1] not in known:
                known.setdefault(verdict, question)

    def rests_on(self, verdict: TwoItems, question: int) -> bool:
        self._lay_trail()
        return self._verdicts.get(verdict) == question

    def forget(self, verdict: TwoItems, question: int) -> None:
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
        self._trail = [next(self._generator)]
        self._replies = bytearray()  # to each pair of the trail: did its first item win?
        self._at = 0

    def so_far(self) -> SortSoFar:
        if self._view is None:
            order = None if self.pair else np.array(self._order)
            questions = len(self._verdicts) - len(self.job.known)
            replies = bytes(self._replies[: self._at])
            self._view = SortSoFar(self.number, self.job, replies, questions, order)
        return self._view
