"""Sorts under way. Each has the verdicts that its answers gave, and a generator to send them to.

A `FixedSorting` is one of ours, whose course follows from its verdicts. So it is part of the state,
and runs as events are applied. A `ChangingSorting` may be a user's code, which can be missing,
edited or broken. So it runs only when a question is wanted, and its result is logged.
"""

import inspect
import traceback
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from frft_engine.common import checks
from frft_engine.common.arrays import NONE, Ints
from frft_engine.common.errors import InputError
from frft_engine.common.settings import Item
from frft_engine.sorts.protocol import SortFunction
from frft_engine.sorts.registry import SORTS, may_change, name_of
from frft_engine.strategies.protocol import SortJob, SortSoFar

TwoItems = tuple[int, int]
Verdicts = Iterable[tuple[TwoItems, int]]  # ((winner, loser), the question behind it)

MOST_REPEATS = 1_000_000  # pairs in a row that a sort has had before, until it counts as endless


class BrokenSort(InputError):
    """A user's own sort is missing, or does not keep the contract. No answer is lost by it."""


def as_verdicts(rows: Ints, questions: Ints) -> Verdicts:
    winners, losers = rows.T.tolist()
    return zip(zip(winners, losers, strict=True), questions.tolist(), strict=True)


def started(number: int, job: SortJob) -> "Sorting":
    return ChangingSorting(number, job) if may_change(job.sort) else FixedSorting(number, job)


class Sorting(ABC):
    """A sort job and its verdicts."""

    def __init__(self, number: int, job: SortJob) -> None:
        self.number, self.job = number, job
        self._verdicts = dict.fromkeys(job.known, NONE)  # (winner, loser): the question behind it
        self._view: SortSoFar | None = None

    @property
    @abstractmethod
    def pair(self) -> TwoItems | None:
        """The pair to ask next, if there is one."""

    @property
    @abstractmethod
    def has_ended(self) -> bool: ...

    @abstractmethod
    def waits_for(self, pair: tuple[int, ...]) -> bool:
        """Should it ask nothing else while a question about this pair is open?"""

    @abstractmethod
    def advance(self) -> None:
        """Follow the verdicts that were recorded."""

    @abstractmethod
    def so_far(self) -> SortSoFar: ...

    def with_head(self, items: tuple[int, ...]) -> tuple[int, ...]:
        return items if self.job.head is None else (self.job.head, *items)

    def record(self, verdicts: Verdicts) -> None:
        """Take these in, unless another answer to the pair came first."""
        known, self._view = self._verdicts, None
        for verdict, question in verdicts:
            if verdict[::-1] not in known:
                known.setdefault(verdict, question)

    def rests_on(self, verdict: TwoItems, question: int) -> bool:
        return self._verdicts.get(verdict) == question

    def forget(self, verdict: TwoItems, question: int) -> None:
        """Go back to before this answer. Later answers are used again where they come up."""
        if self.rests_on(verdict, question):
            del self._verdicts[verdict]
            self._view = None
            self._go_back(verdict)

    @abstractmethod
    def _go_back(self, verdict: TwoItems) -> None: ...


class FixedSorting(Sorting):
    """One of our sorts, which is always at its next pair.

    A generator cannot be saved or stepped back. So each pair that it yields is kept in a *trail*,
    and an undo only moves back along the trail. It is restarted only when a verdict changes.
    """

    def __init__(self, number: int, job: SortJob) -> None:
        super().__init__(number, job)
        self._deferred: tuple[Ints, Ints] | None = None
        self._trail: list[TwoItems] = []
        self._at = 0  # the place on the trail
        self._order: list[int] = []
        self._restart()
        self.advance()

    @property
    def pair(self) -> TwoItems | None:
        return self._trail[self._at] if self._at < len(self._trail) else None

    @property
    def has_ended(self) -> bool:
        return self._at >= len(self._trail)

    def waits_for(self, pair: tuple[int, ...]) -> bool:
        return set(self.pair or ()) == set(pair)

    def reached(self) -> list[TwoItems]:
        """The pairs that it has asked so far, the open one included."""
        return self._trail[: self._at + 1]

    def fast_forward(self, verdicts: Ints, questions: Ints) -> bool:
        """Run a new sort to its end, if it asks for exactly these verdicts in this order.

        It builds no trail until one is needed, since most sorts in a stored log never change again.
        """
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
                self._deferred, self._trail = (verdicts, questions), []
                order = np.array(end.value)
                self._view = SortSoFar(self.number, self.job, bytes(replies), len(replies), order)
                return True
        self._restart()
        return False

    def _lay_trail(self) -> None:
        if self._deferred:
            deferred, self._deferred = self._deferred, None
            self._restart()
            self.record(as_verdicts(*deferred))
            self.advance()

    def record(self, verdicts: Verdicts) -> None:
        self._lay_trail()
        super().record(verdicts)

    def rests_on(self, verdict: TwoItems, question: int) -> bool:
        self._lay_trail()
        return super().rests_on(verdict, question)

    def _go_back(self, verdict: TwoItems) -> None:
        steps_back, either_way = reversed(range(self._at)), (verdict, verdict[::-1])
        self._at = next((at for at in steps_back if self._trail[at] in either_way), self._at)

    def advance(self) -> None:
        """Go on to the first pair that has no verdict."""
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


class Code(NamedTuple):
    """What a `ChangingSorting` runs: `function(names, **options)`."""

    function: SortFunction
    options: Mapping[str, Any]


class ChangingSorting(Sorting):
    """It has ended once its `order` is logged. Until then, `run` finds its next pair."""

    def __init__(self, number: int, job: SortJob) -> None:
        super().__init__(number, job)
        self.order: tuple[int, ...] | None = None
        self._run: _Run | None = None

    @property
    def pair(self) -> TwoItems | None:
        return self._run.pair if self._run else None

    @property
    def has_ended(self) -> bool:
        return self.order is not None

    def waits_for(self, pair: tuple[int, ...]) -> bool:
        return pair not in self._verdicts and pair[::-1] not in self._verdicts

    def advance(self) -> None:
        """That is left to `run`, so that no fault of a user's code can keep an answer out."""

    def end(self, order: tuple[int, ...] | None) -> None:
        """Take a logged result. None opens the sort again."""
        if order is not None and len(order) != len({*order}.intersection(self.job.items)):
            raise ValueError("a sort has returned other items than its own")
        self.order, self._run, self._view = order, None, None

    def run(self, code: Code, names: tuple[Item, ...]) -> tuple[int, ...] | None:
        """Go on to the first pair that has no verdict. Returns the order, if there is none."""
        run, self._run = self._run, None  # a generator that has raised cannot go on
        if run is None or run.code != code:
            run = _Run(code, self.job, names)
        order = run.follow(self._verdicts.keys())
        self._run = run if order is None else None
        return order

    def so_far(self) -> SortSoFar:
        if self._view is None:
            order = None if self.order is None else np.array(self.order)
            questions, verdicts = len(self._verdicts) - len(self.job.known), tuple(self._verdicts)
            self._view = SortSoFar(self.number, self.job, b"", questions, order, verdicts)
        return self._view

    def _go_back(self, verdict: TwoItems) -> None:
        self._run = None


def check(function: SortFunction, names: tuple[Item, ...]) -> None:
    """Refuse what gives no generator for these items, before anything is asked."""
    if not callable(function):
        raise BrokenSort(f"a sort must be a generator function, not {checks.quoted(function)}")
    _Run(Code(function, {}), SortJob("", None, tuple(range(len(names)))), names)


class _Run:
    """One generator of a user's. It speaks of items by name, and all that it says is checked."""

    def __init__(self, code: Code, job: SortJob, names: tuple[Item, ...]) -> None:
        self.code = code
        self.pair: TwoItems | None = None
        self._index = {names[item]: item for item in job.items}
        self._seen: set[TwoItems] = set()
        self._generator = self._call(code.function, list(self._index), **code.options)
        if not inspect.isgenerator(self._generator):
            raise self._broken("must be a generator function, which yields pairs")

    def follow(self, verdicts: Set[TwoItems]) -> tuple[int, ...] | None:
        repeats = 0
        while True:
            pair = self.pair
            if pair and pair not in verdicts and pair[::-1] not in verdicts:
                return None
            try:
                yielded = self._call(self._generator.send, pair and pair in verdicts)
            except StopIteration as end:
                return self._order_of(end.value)
            self.pair = self._pair_of(yielded)
            repeats = repeats + 1 if self.pair in self._seen else 0
            self._seen.add(self.pair)
            if repeats > MOST_REPEATS:
                raise self._broken(
                    f"seems to loop for ever: it has yielded {MOST_REPEATS:,} pairs in a row that "
                    f"it had been answered already, such as {checks.quoted(yielded)}"
                )

    def _call(self, function: Any, *arguments: Any, **options: Any) -> Any:
        try:
            return function(*arguments, **options)
        except StopIteration:
            raise
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)[1:]  # the first is this one
            place = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
            raise self._broken(f"raised {type(error).__name__}: {error}{place}") from error

    def _pair_of(self, yielded: object) -> TwoItems:
        items = self._items(yielded) if isinstance(yielded, tuple | list) else None
        if items is None or len(items) != 2:
            raise self._broken(f"must yield two different items, not {checks.quoted(yielded)}")
        return items[0], items[1]

    def _order_of(self, returned: object) -> tuple[int, ...]:
        if isinstance(returned, Iterator):
            returned = self._call(list, returned)
        is_a_list = isinstance(returned, Iterable) and not isinstance(returned, str | Set | Mapping)
        if not is_a_list or not (items := self._items(returned)):
            raise self._broken(
                "must return a list of its items, or of the first few, each once; not "
                f"{checks.quoted(returned)}"
            )
        return items

    def _items(self, names: Any) -> tuple[int, ...] | None:
        """None unless they are all different items of this sort."""
        try:
            items = tuple([self._index[name] for name in names])
        except (KeyError, TypeError):
            return None
        return items if len({*items}) == len(items) else None

    def _broken(self, fault: str) -> BrokenSort:
        return BrokenSort(
            f"the sort {name_of(self.code.function)} {fault}. No answer is lost; mend it, and go on"
        )
