"""FRFT Adaptive Sort: Algorithm 1 of "Triple Selection for Ordinal Embedding".

Each round picks an anchor, guesses the order of the other items around it from the map so far, and
corrects that guess with a sort. Anchors come from a farthest-rank-first traversal: that of Gonzalez
(1985), with ranks in the place of distances.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from frft_engine.common.arrays import Floats, Ints
from frft_engine.common.settings import Setting, one_of, optional, real, whole
from frft_engine.evaluation.metrics import tau_ap
from frft_engine.models.maps.geometry import order_by
from frft_engine.sorts.registry import NEWEST, is_own, stored_name
from frft_engine.strategies import sort_jobs
from frft_engine.strategies.maps.fitting import (
    MAP_SETTINGS,
    MapMemory,
    check_map,
    dim_of,
    from_answers,
    soe_points,
)
from frft_engine.strategies.protocol import (
    EXHAUSTED,
    Evidence,
    Plan,
    SortJob,
    SortSoFar,
    Stop,
    Strategy,
)

HYBRID = "hybrid"
TOLERANCE = Setting(
    "tolerance",
    0.5,
    real(0),
    "Stop once an anchor's order was guessed with less disorder, and the map's tau_AP is "
    "estimated at over 1 - tolerance / 50.",
)
MAX_ANCHORS: Setting[int | None] = Setting(
    "max_anchors",
    None,
    optional(whole(1)),
    "Stop at this many anchors; by default (dim + 1) log2 n, or twice that while a map fits.",
)
SORT = Setting(
    "sort",
    HYBRID,
    lambda name, value: str(value) if is_own(value) else one_of(HYBRID, *NEWEST)(name, value),
    "The sort for each anchor: one of ours, or your own. Hybrid is mergesort until guesses are "
    "good, then splaysort.",
    fixed=True,
)
REASONS = {
    TOLERANCE.name: "the last anchor's order was guessed within the tolerance",
    MAX_ANCHORS.name: "the limit on anchors is reached",
}
NOISY = (
    "no map fits these answers: some are wrong, or dim is too small. One wrong answer derails a "
    'sort, so use strategy="bayes"; it can start from these with answers=session.answers()'
)

# Calibrated by benchmarks/verdicts.py:
LOSS_PER_TOLERANCE = 0.02  # of τ_AP, so 0.01 by default
# A short guess is often right by luck, so the loss is averaged over guesses of so many items.
ITEMS_GUESSED = 200
NOISY_MISFIT = 0.003


@dataclass(frozen=True)
class Memory(MapMemory):
    warned: bool = False


def plan(evidence: Evidence, memory: Memory, rng: np.random.Generator, wanted: int) -> Plan | Stop:
    settings, n, sorts = evidence.settings, evidence.n, sort_jobs.latest(evidence.sorts)
    dim = dim_of(settings)
    for sort in sorts:
        if not sort_jobs.is_sound(sort, evidence):
            return Plan(sort_jobs.rerun(sort, evidence), memory)

    # Reg is 1 for a reversed list too, and the second anchor's order is nearly the reverse of the
    # first's. So a guess only counts once it was made from dim + 1 anchors.
    guessed, tolerance = sorts[dim + 1 :], settings[TOLERANCE]
    disorders = [sort.disorder for sort in guessed]
    if disorders and disorders[-1] < tolerance:
        unsorted = 1 - len(sorts) / n  # the anchors' own orders are known
        if unsorted * _loss(guessed, n) < LOSS_PER_TOLERANCE * tolerance:
            return Stop(TOLERANCE.name)
    if len(sorts) == n:
        return Stop(EXHAUSTED)
    # By default a little over the paper's d log n, so that answers no map fits end a run too.
    usual = (dim + 1) * math.log2(n) * (1 if memory.warned else 2)
    if len(sorts) >= (settings[MAX_ANCHORS] or usual):
        return Stop(MAX_ANCHORS.name)

    anchor = next_anchor(n, (np.r_[sort.job.head, sort.order] for sort in sorts), rng)
    points, misfit = soe_points(evidence, memory, rng)
    name = _hybrid_sort(disorders, n) if settings[SORT] == HYBRID else settings[SORT]
    guess = order_by(((points - points[anchor]) ** 2).sum(axis=1), anchor)
    job = SortJob(stored_name(name), anchor, tuple(guess.tolist()))

    # With fewer anchors, a fit to exact answers can still be stuck.
    if len(sorts) >= dim + 3 and misfit > NOISY_MISFIT and not memory.warned:
        return Plan(job, Memory(points, warned=True), NOISY)
    return Plan(job, Memory(points, warned=memory.warned))


def next_anchor(n: int, rankings: Iterable[Ints], rng: np.random.Generator) -> int:
    """A random one of the items whose smallest rank in any (anchor, nearest, ...) is largest."""
    smallest_rank = np.full(n, n)
    for ranking in rankings:
        smallest_rank[ranking] = np.minimum(smallest_rank[ranking], np.arange(len(ranking)))
    return int(rng.choice(np.flatnonzero(smallest_rank == smallest_rank.max())))


def traverse(
    n: int, distances_from: Callable[[int], Floats], rng: np.random.Generator
) -> Iterator[Ints]:
    """Rankings (anchor, nearest, ..., farthest), where distances can be looked up."""
    rankings: list[Ints] = []
    while len(rankings) < n:
        anchor = next_anchor(n, rankings, rng)
        rankings.append(np.r_[anchor, order_by(distances_from(anchor), anchor)])
        yield rankings[-1]


def _loss(guessed: Sequence[SortSoFar], n: int) -> float:
    """1 - the mean τ_AP of the latest guesses. Missing and partly checked ones count as 0."""
    count = math.ceil(ITEMS_GUESSED / n)
    scores = (
        tau_ap(sort.job.items, sort.order.tolist())
        for sort in guessed[-count:]
        if sort.order is not None and sort.is_whole
    )
    return 1 - sum(scores) / count


def _hybrid_sort(disorders: list[float], n: int) -> str:
    """Splaysort once a guess was good, and until then mergesort.

    Splaysort asks less below about 3/4 of a random guess's disorder, which is (log2 n - 1) / 2.
    """
    return "splaysort" if any(each < math.log2(n) / 3 for each in disorders) else "mergesort"


STRATEGY = Strategy(
    plan=plan,
    estimate=from_answers,
    memory=Memory,
    after_erasure=Memory.points_only,
    settings=(*MAP_SETTINGS, TOLERANCE, MAX_ANCHORS, SORT),
    reasons=REASONS,
    check=check_map,
    plans_sorts=True,
)
