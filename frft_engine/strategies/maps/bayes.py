"""Keep a belief about each item, and ask what should shrink the beliefs most."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from frft_engine.arrays import Ints
from frft_engine.embedding.beliefs import Beliefs, check_size
from frft_engine.embedding.choice import SOE, Estimate
from frft_engine.embedding.geometry import EXTRA_DIMS
from frft_engine.evaluation.confidence import estimated_tau_ap
from frft_engine.settings import Settings
from frft_engine.strategies.maps import selection, stopping
from frft_engine.strategies.maps.fitting import (
    DIM,
    MAP_SETTINGS,
    METHOD,
    MapMemory,
    check_map,
    from_answers,
)
from frft_engine.strategies.maps.tracking import Tracked, track
from frft_engine.strategies.protocol import Evidence, Plan, Stop, Strategy, plan_of

MAX_ITEMS = 20_000
# Answers per item. The first plan asks for the second number, so a few may still be out.
FEWEST_FOR_BELIEFS, RANDOM_START = 2, 3

Chooser = Callable[[Beliefs, Evidence, int, np.random.Generator], Ints]


@dataclass(frozen=True)
class Memory(MapMemory):
    tracked: Tracked | None = None
    course: stopping.Course | None = None


def plan(
    evidence: Evidence,
    memory: Memory,
    rng: np.random.Generator,
    wanted: int,
    choose: Chooser = selection.choose,
    batches: int = 40,  # a batch is one part in this many of the answers so far
) -> Plan | Stop:
    n, dim, answers = evidence.n, evidence.settings[DIM], len(evidence.fitted)
    if answers < FEWEST_FOR_BELIEFS * n:
        # Any beliefs in memory came from answers that have been excluded since.
        points = rng.normal(size=(n, dim)) if memory.points is None else memory.points
        count = max(wanted, RANDOM_START * n - answers)
        return plan_of(selection.uniform(evidence, count, rng), Memory(points))

    tracked, course = track(evidence, memory.tracked, memory.points, rng), None
    shown = Estimate.of(tracked.beliefs.projected(dim), memory.points)
    quality = estimated_tau_ap(shown.beliefs or tracked.beliefs)
    if tracked.unfolded_at:  # until then the map may be folded, and sure of itself all the same
        reason, course = stopping.judge(tracked.beliefs, quality, evidence, memory.course, rng)
        if reason:
            return Stop(reason, quality)
    questions = choose(tracked.beliefs, evidence, max(wanted, n // 3, answers // batches), rng)
    return plan_of(questions, Memory(shown.points, quality, tracked, course))


def estimate(evidence: Evidence, memory: Memory, rng: np.random.Generator) -> Estimate:
    """From the beliefs, whose mean beats SOE's map on exact answers too."""
    if evidence.settings[METHOD] == SOE or not len(evidence.fitted):
        return from_answers(evidence, memory, rng)
    from frft_engine.embedding import ep

    dim = evidence.settings[DIM]
    beliefs = track(evidence, memory.tracked, memory.points, rng).beliefs
    beliefs = beliefs.projected(dim) if beliefs.dim > dim else beliefs
    return Estimate.of(ep.update(beliefs, evidence.fitted.rows, dim, rng), memory.points)


def check(settings: Settings) -> None:
    """It plans with beliefs, whatever the method."""
    advice = 'lower dim, or use strategy="frft" or "random_tails"'
    check_size(len(settings.items), settings[DIM] + EXTRA_DIMS, advice)
    check_map(settings)


STRATEGY = Strategy(
    plan=plan,
    estimate=estimate,
    memory=Memory,
    settings=(*MAP_SETTINGS, stopping.TARGET, stopping.MIN_GAIN),
    reasons=stopping.REASONS,
    check=check,
    max_items=MAX_ITEMS,
)
