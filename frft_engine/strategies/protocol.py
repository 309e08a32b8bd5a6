"""What a strategy is: a pure function from what is known to what to ask next."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from frft_engine.arrays import Floats, Ints
from frft_engine.embedding.choice import Estimate
from frft_engine.settings import MAX_SESSION_ITEMS, Settings
from frft_engine.sorts import disorder

ONE = "one"  # the kind of job that is a single question
EXHAUSTED = "exhausted"  # the stop reason when nothing is left to ask

# What a strategy keeps between plans to save work. It must be able to start from an empty one.
Cache = Mapping[str, Floats]
# Two entries that the driver reads too: the latest map, and the strategy's estimate of its τ_AP.
POINTS, ESTIMATE = "points", "estimate"


class Job(NamedTuple):
    """Plain data that names a generator: sort `items` by their distance to `head`."""

    kind: str  # ONE, or a sort's stored name
    head: int
    items: tuple[int, ...]


@dataclass(frozen=True)
class FinishedSort:
    job: Job
    order: Ints
    questions: int

    @cached_property
    def disorder(self) -> float:
        return disorder(self.job.items, self.order.tolist())


@dataclass(frozen=True)
class Evidence:
    """A frozen view of a session. Withdrawn, excluded and check answers are not in it."""

    settings: Settings
    triples: Ints  # every answer that a fit may use
    held_out: Ints
    sorts: tuple[FinishedSort, ...]
    rankings: Ints  # a row (head, nearest, ..., farthest) per sort of all items that fits may use
    unranked: Ints  # the triples that those rankings do not sum up
    barred: Ints  # keys of questions that must not be planned: the asker's own, and skipped ones
    pool: Ints | None = (
        None  # the only questions that may be asked, when replaying recorded answers
    )


class Plan(NamedTuple):
    jobs: list[Job]
    cache: Cache
    warning: str | None = None


class Stop(NamedTuple):
    reason: str
    estimate: float | None = None


class Strategy(NamedTuple):
    plan: Callable[[Evidence, Cache, np.random.Generator, int], Plan | Stop]
    estimate: Callable[[Evidence, Cache, np.random.Generator], Estimate]
    waits: bool  # whether all jobs must end before it plans again
    stops: bool  # whether it stops by itself, short of asking every question there is
    max_items: int = MAX_SESSION_ITEMS
