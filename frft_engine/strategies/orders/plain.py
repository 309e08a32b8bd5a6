"""The strategies named after a sort: one sort of all items, which takes every answer to be true."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np

from frft_engine.common import streams
from frft_engine.common.arrays import Ints
from frft_engine.common.settings import SEED, Settings
from frft_engine.models.orders import chains
from frft_engine.sorts.protocol import verdicts
from frft_engine.sorts.registry import NEWEST, SORTS
from frft_engine.strategies import sort_jobs
from frft_engine.strategies.protocol import (
    SORTED,
    Evidence,
    Order,
    Outlook,
    Overview,
    Plan,
    SortJob,
    Stop,
    Strategy,
)

ITEMS_PER_STRIDE = 8  # the questions left are estimated anew after each n / 8 answers


@dataclass(frozen=True)
class Memory:
    """A sort needs none: the log holds all that it knows."""


def plan(evidence: Evidence, memory: Memory, rng: np.random.Generator, wanted: int) -> Plan | Stop:
    if not evidence.sorts:
        return Plan(_first_job(evidence.settings), memory)
    if _sound_order(evidence) is not None:
        return Stop(SORTED)
    return Plan(sort_jobs.rerun(evidence.sorts[-1], evidence), memory)


def estimate(evidence: Evidence, memory: Memory, rng: np.random.Generator) -> Order:
    if not evidence.sorts:
        return Order(np.arange(evidence.n))
    if (order := _sound_order(evidence)) is not None:
        return Order(order)
    sort = evidence.sorts[-1]
    answered = np.array(_answered(sort.job, sort.replies), int).reshape(-1, 2)
    usable = answered[sort_jobs.among(answered, sort_jobs.usable_comparisons(sort.job, evidence))]
    return Order(chains.best_guess(evidence.n, usable.tolist()))


def outlook(overview: Overview, memory: Memory) -> Outlook:
    settings = overview.settings
    last = overview.sorts[-1] if overview.sorts else None
    if last is None:
        job, replies = _first_job(settings), b""
    elif last.order is None:
        job, replies = last.job, last.replies
    elif _sound_order(evidence := overview.evidence()) is not None:
        return Outlook(0)
    else:
        job, replies = sort_jobs.rerun(last, evidence), b""
    stride = max(1, len(job.items) // ITEMS_PER_STRIDE)
    since = len(replies) % stride
    left = _questions_after(job, replies[: len(replies) - since], settings[SEED])
    return Outlook(max(1, left - since))


def _sound_order(evidence: Evidence) -> Ints | None:
    """That of the last sort that holds. An earlier one does again once its answers are included."""
    sound = (sort for sort in reversed(evidence.sorts) if sort_jobs.is_sound(sort, evidence))
    return next((sort.order for sort in sound), None)


def _first_job(settings: Settings) -> SortJob:
    return SortJob(NEWEST[settings.strategy], None, tuple(range(len(settings.items))))


def _answered(job: SortJob, replies: bytes) -> list[tuple[int, int]]:
    """(winner, loser) of the comparisons that got these replies."""
    each = iter(replies)
    replayed = verdicts(SORTS[job.sort](job.items), lambda *_: bool(next(each)))
    return list(islice(replayed, len(replies)))


@lru_cache(maxsize=8)
def _questions_after(job: SortJob, replies: bytes, seed: int) -> int:
    """What the sort goes on to ask, if the truth is some order that agrees with these replies."""
    n, answered = len(job.items), _answered(job, replies)
    if job.known and not chains.contradict(n, np.array([*answered, *job.known])):
        answered += job.known
    truth = chains.plausible(n, answered, streams.completion(seed))
    rank, known = np.argsort(truth).tolist(), set(job.known)
    everything = verdicts(SORTS[job.sort](job.items), lambda a, b: rank[a] < rank[b])
    to_come = islice(everything, len(replies), None)
    return sum((a, b) not in known and (b, a) not in known for a, b in to_come)


STRATEGY = Strategy(
    plan=plan,
    estimate=estimate,
    outlook=outlook,
    memory=Memory,
    reasons={SORTED: "the sort has ended"},
    checks=None,
    plans_sorts=True,
)
