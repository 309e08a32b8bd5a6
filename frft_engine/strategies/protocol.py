"""The interface between the engine and a strategy.

A `Strategy` is a set of pure functions. The engine calls `plan` with the `Evidence` so far, the
strategy's memory and a random generator, and gets a `Plan` or a `Stop`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from frft_engine.answers.kinds import kind_of
from frft_engine.answers.kinds.base import Kind
from frft_engine.answers.table import Answers
from frft_engine.common.arrays import NONE, Ints
from frft_engine.common.settings import Setting, Settings
from frft_engine.common.threads import cached_property
from frft_engine.models.features import Features
from frft_engine.models.orders.scores import Belief
from frft_engine.sorts import disorder

Memory = TypeVar("Memory")
Result = TypeVar("Result")

# Reasons to stop that any session may have. A strategy declares its own.
BUDGET_SPENT, EXHAUSTED = "budget", "exhausted"
REASONS = {BUDGET_SPENT: "the budget is spent", EXHAUSTED: "no question is left"}
SORTED = "sorted"  # the reason to stop when the order is known


class SortJob(NamedTuple):
    """A sort to run, as plain data: order `items`, by distance to `head` if there is one."""

    sort: str  # its stored name
    head: int | None
    items: tuple[int, ...]
    known: tuple[tuple[int, int], ...] = ()  # (winner, loser) of comparisons that it need not ask


@dataclass(frozen=True)
class SortSoFar:
    """A sort job and how far it has come."""

    number: int  # among the session's jobs
    job: SortJob
    replies: bytes  # all that the generator has been sent, if it is a fixed one
    questions: int
    order: Ints | None  # None until it has ended; it may have only the first few items
    # (winner, loser) of all its answers, if it is one that may change, and so cannot be replayed.
    verdicts: tuple[tuple[int, int], ...] | None = None

    @property
    def is_whole(self) -> bool:
        """Whether it has ended with an order of all its items."""
        return self.order is not None and len(self.order) == len(self.job.items)

    @cached_property
    def disorder(self) -> float:
        """Of the guess, as far as the items that it returned show it."""
        assert self.order is not None
        returned = set(order := self.order.tolist())
        return disorder([item for item in self.job.items if item in returned], order)


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What a strategy may know of a session: no withdrawn, excluded or check answers."""

    settings: Settings
    n: int  # items, with those added since the start and those retired
    retired: tuple[int, ...] = ()
    features: Features | None = None
    fitted: Answers  # every answer that a fit may use
    held_out: Answers
    question_jobs: Ints  # by question id, the job that it was asked for; or NONE
    sorts: tuple[SortSoFar, ...]
    pending: Ints  # single questions that are planned or out, and have no answer yet
    skipped: Ints  # the keys of questions that nobody may get
    skips: Ints  # by item, how many of those showed it
    asker: str | None = None  # the participant who asks
    had: Ints  # the keys of questions that the participant who asks has had

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.settings.question, self.settings.values)

    @cached_property
    def active(self) -> Ints:
        """The items that questions may show."""
        return np.setdiff1d(np.arange(self.n), self.retired)

    @cached_property
    def fitted_jobs(self) -> Ints:
        """The job of each fitted answer; NONE for one that was imported or asked at random."""
        jobs = np.append(self.question_jobs, NONE)
        return np.asarray(jobs[self.fitted.question_ids.clip(min=-1)])

    @cached_property
    def barred(self) -> Ints:
        """The keys of the questions that must not be planned."""
        return np.concatenate([self.had, self.skipped])


# Draws an attention check, from a strategy's memory, the kind, the items and a generator. It gives
# the row of the right answer, or None if it has no question whose answer is sure.
DrawCheck = Callable[[Any, Any, Ints, np.random.Generator], Ints | None]


def item_twice(memory: Any, kind: Any, items: Ints, rng: np.random.Generator) -> Ints:
    return items[list(kind.draw_check(len(items), rng))]


class Overview(NamedTuple):
    """The part of a session's state that is quick to read, for reports of progress."""

    settings: Settings
    sorts: tuple[SortSoFar, ...]
    new_answers: int  # since the last plan
    revised: bool  # have the items or settings changed since, or answers been imported or undone?
    evidence: Callable[[], Evidence]  # builds the full evidence, which is slow


class Plan(NamedTuple):
    work: Ints | SortJob  # single questions as rows, or a sort
    memory: Any
    warning: str | None = None


class Stop(NamedTuple):
    reason: str
    estimate: float | None = None  # of the result's quality
    memory: Any = None  # None keeps the last


def plan_of(questions: Ints, memory: object, warning: str | None = None) -> Plan | Stop:
    return Plan(questions, memory, warning) if len(questions) else Stop(EXHAUSTED)


@dataclass(frozen=True, kw_only=True)
class Strategy(Generic[Memory, Result]):
    """A strategy's functions, and what the engine must know of it.

    Attributes:
        plan: What to ask next, given how many questions are wanted at least.
        plan_wave: As `plan`, for so many questions that are all asked before any is answered. What
            it leaves of them is spread evenly. By default, `plan` is used.
        estimate: The result so far.
        outlook: For orders, the progress and the number of questions left.
        memory: A dataclass of arrays and numbers that saves work between plans. Its defaults are
            the empty memory, from which the strategy must be able to start at any time.
        after_erasure: What of a memory survives an erasure, so that a map keeps its orientation.
        settings: Those that it reads, beyond the common ones.
        reasons: Why it stops by itself, by name. Without any, it asks every question there is.
        check: Refuses settings that would fail only once answers have been paid for.
        draw_check: None if it has no question whose answer is known.
        plans_sorts: Whether its plans are sorts, each of which must end before it plans again.
        repeats: Whether it may put a question to someone who has answered it before.
        reconsiders: Whether an answer that comes after it has stopped may overturn its reason.
        retires: Whether it can go on without some of its items.
        flexible: Whether it also takes features, new items and, for a map, `dim="auto"`.
    """

    plan: Callable[[Evidence, Memory, np.random.Generator, int], Plan | Stop]
    plan_wave: Callable[[Evidence, Memory, np.random.Generator, int], Plan | Stop] | None = None
    estimate: Callable[[Evidence, Memory, np.random.Generator], Result]
    outlook: Callable[[Overview, Memory], Any] = lambda *_: None
    memory: type[Memory]
    after_erasure: Callable[[Memory], Memory | None] = lambda memory: None
    settings: tuple[Setting[Any], ...] = ()
    reasons: Mapping[str, str] = field(default_factory=dict)
    check: Callable[[Settings], None] = lambda settings: None
    draw_check: DrawCheck | None = item_twice
    max_items: int = 100_000
    plans_sorts: bool = False
    repeats: bool = False
    reconsiders: bool = False
    retires: bool = False
    flexible: bool = False


class Order(NamedTuple):
    """The result of a strategy for orders."""

    items: Ints  # first to last
    intervals: tuple[Ints, Ints] | None = None  # for each of them, the lowest and highest rank
    belief: Belief | None = None  # None for a plain sort


class Outlook(NamedTuple):
    """A sorter's progress. It must be quick to compute, since apps ask after every answer."""

    questions_left: int | None
    tau: float | None = None
    noise: float | None = None
    lapse: float | None = None
