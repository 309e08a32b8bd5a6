"""The strategies named after a sort: one sort of all items, which takes every answer to be true."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from frft_engine.common import streams
from frft_engine.common.settings import SEED, Settings
from frft_engine.models.orders import chains
from frft_engine.sorts.protocol import verdicts
from frft_engine.sorts.registry import SORTS, is_own, stored_name
from frft_engine.strategies import sort_jobs
from frft_engine.strategies.orders.stopping import TOP
from frft_engine.strategies.protocol import (
    SORTED,
    Evidence,
    Order,
    Outlook,
    Overview,
    Plan,
    SortJob,
    SortSoFar,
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
    if _sound_sort(evidence):
        return Stop(SORTED)
    return Plan(sort_jobs.rerun(evidence.sorts[-1], evidence), memory)


def estimate(evidence: Evidence, memory: Memory, rng: np.random.Generator) -> Order:
    if not evidence.sorts:
        return Order(np.arange(evidence.n))
    sound = _sound_sort(evidence)
    first = sound.order if sound and sound.order is not None else np.zeros(0, int)
    if len(first) == evidence.n:
        return Order(first)
    sort = sound or evidence.sorts[-1]
    answered = sort_jobs.as_array(sort.verdicts or _answered(sort.job, sort.replies))
    usable = answered[sort_jobs.among(answered, sort_jobs.usable_comparisons(sort.job, evidence))]
    guess = chains.best_guess(evidence.n, usable.tolist())
    return Order(np.r_[first, guess[~np.isin(guess, first)]])


def outlook(overview: Overview, memory: Memory) -> Outlook:
    settings, last = overview.settings, overview.sorts[-1] if overview.sorts else None
    stride = max(1, len(settings.items) // ITEMS_PER_STRIDE)
    replies, since = b"", 0
    if last is None:
        job = _first_job(settings)
    elif last.order is not None:
        if _sound_sort(evidence := overview.evidence()):
            return Outlook(0)
        job = sort_jobs.rerun(last, evidence)
    elif last.verdicts is not None:
        since = last.questions % stride
        job = last.job._replace(known=last.verdicts[: len(last.verdicts) - since])
    else:
        since = len(last.replies) % stride
        job, replies = last.job, last.replies[: len(last.replies) - since]
    if is_own(job.sort):  # a user's code is never run on made-up answers
        return Outlook(None)
    left = _questions_after(job, replies, settings[SEED], **sort_jobs.options(settings))
    return Outlook(max(1, left - since))


def _sound_sort(evidence: Evidence) -> SortSoFar | None:
    """The last sort that holds. An earlier one does again once its answers are included."""
    fewest = min(evidence.settings.values.get(TOP.name, 1) or evidence.n, evidence.n)
    for sort in reversed(evidence.sorts):
        is_long_enough = sort.order is not None and len(sort.order) >= fewest
        if is_long_enough and sort_jobs.is_sound(sort, evidence):
            return sort
    return None


def _first_job(settings: Settings) -> SortJob:
    return SortJob(stored_name(settings.strategy), None, tuple(range(len(settings.items))))


def _answered(job: SortJob, replies: bytes) -> list[tuple[int, int]]:
    """(winner, loser) of the comparisons that got these replies."""
    if not replies:
        return []
    each = iter(replies)
    replayed = verdicts(SORTS[job.sort](job.items), lambda *_: bool(next(each)))
    return list(islice(replayed, len(replies)))


@lru_cache(maxsize=8)
def _questions_after(job: SortJob, replies: bytes, seed: int, **options: Any) -> int:
    """What the sort goes on to ask, if the truth is some order that agrees with these replies."""
    n, answered = len(job.items), _answered(job, replies)
    if job.known and not chains.contradict(n, np.array([*answered, *job.known])):
        answered += job.known
    truth = chains.plausible(n, answered, streams.completion(seed))
    rank, known = np.argsort(truth).tolist(), set(job.known)
    everything = verdicts(SORTS[job.sort](job.items, **options), lambda a, b: rank[a] < rank[b])
    to_come = islice(everything, len(replies), None)
    return sum((a, b) not in known and (b, a) not in known for a, b in to_come)


STRATEGY = Strategy(
    plan=plan,
    estimate=estimate,
    outlook=outlook,
    memory=Memory,
    reasons={SORTED: "the sort has ended"},
    draw_check=None,
    plans_sorts=True,
)
TOURNAMENT = replace(STRATEGY, settings=(TOP,))
