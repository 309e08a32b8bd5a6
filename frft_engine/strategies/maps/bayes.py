"""Keep a belief about each item, and ask what should shrink the beliefs most."""

import math
from dataclasses import dataclass, replace

import numpy as np

from frft_engine.common.settings import Settings
from frft_engine.evaluation.quality import Quality, quality
from frft_engine.models.maps.beliefs import Beliefs, check_size
from frft_engine.models.maps.data import Data, fewest_unknowns, unknowns
from frft_engine.models.maps.estimate import SOE, Estimate
from frft_engine.models.maps.geometry import EXTRA_DIMS
from frft_engine.strategies.maps import newcomers, selection, stopping
from frft_engine.strategies.maps.fitting import (
    DIM,
    MAP_SETTINGS,
    METHOD,
    MapMemory,
    check_map,
    data_of,
    from_answers,
)
from frft_engine.strategies.maps.tracking import Tracked, track
from frft_engine.strategies.protocol import Evidence, Plan, Stop, Strategy, plan_of

MAX_ITEMS = 20_000
# Answers per item. The first plan asks for the second number, so a few may still be out.
FEWEST_FOR_BELIEFS, RANDOM_START = 2, 3
ITEMS_PER_QUESTION = 50  # a plan's cost grows with the items, so a batch has at least their share
# A coin answers a near-tie just as the map expects, so guesses can build a map that grows ever
# surer. Only easier questions show that up. This share is random, until answers plainly are none.
PROBES, PLAIN_GAIN, PLAIN_EVIDENCE = 0.25, 0.15, 2


@dataclass(frozen=True)
class Memory(MapMemory):
    tracked: Tracked | None = None
    course: stopping.Course | None = None
    warned: bool = False


def plan(
    evidence: Evidence,
    memory: Memory,
    rng: np.random.Generator,
    wanted: int,
    chooses: bool = True,  # or it asks at random
    batches: int = 40,  # a batch is one part in this many of the answers so far
) -> Plan | Stop:
    data, dim, memory = data_of(evidence), evidence.settings[DIM], _grown(memory, evidence.n, rng)
    if data.worth < FEWEST_FOR_BELIEFS * fewest_unknowns(data):
        # Any beliefs in memory came from answers that have been excluded since.
        points = rng.normal(size=(data.n, dim)) if memory.points is None else memory.points
        count = math.ceil((RANDOM_START * fewest_unknowns(data) - data.worth) / data.kind.worth)
        lagging = newcomers.behind(evidence)
        count = max(wanted, newcomers.batch(lagging, count))
        return plan_of(selection.uniform(evidence, lagging, count, rng), Memory(points))

    tracked, course = track(data, dim, memory.tracked, memory.points, rng), None
    beliefs = tracked.beliefs
    shown = Estimate.of(beliefs.projected(dim), memory.points)
    judged = quality(shown.points, shown.beliefs or beliefs, data)
    lagging = newcomers.behind(evidence, beliefs if chooses else None)
    # Until it has been unfolded the map may be folded, and sure of itself all the same.
    if tracked.unfolded_at and not len(lagging):
        reason, course = stopping.judge(beliefs, judged, evidence, memory.course, rng)
        if reason:
            return Stop(reason, judged.tau_ap)
    count = max(wanted, newcomers.batch(lagging, _batch(beliefs, data, batches)))
    if chooses and data.worth >= FEWEST_FOR_BELIEFS * unknowns(beliefs, data):
        probes = rng.binomial(count, PROBES) if _may_be_guesses(beliefs, judged, data) else 0
        questions = selection.choose_and_probe(beliefs, evidence, lagging, count, probes, rng)
    else:
        questions = selection.uniform(evidence, lagging, count, rng)
    warns = not memory.warned and stopping.looks_like_guesses(judged, data, dim)
    memory = Memory(shown.points, judged.tau_ap, tracked, course, memory.warned or warns)
    return plan_of(questions, memory, stopping.NO_MAP_YET if warns else None)


def estimate(evidence: Evidence, memory: Memory, rng: np.random.Generator) -> Estimate:
    """From the beliefs, whose mean beats SOE's map on exact answers too."""
    memory = _grown(memory, evidence.n, rng)
    if evidence.settings[METHOD] == SOE or not len(evidence.fitted):
        return from_answers(evidence, memory, rng)
    from frft_engine.models.maps import ep

    data, dim = data_of(evidence), evidence.settings[DIM]
    beliefs = track(data, dim, memory.tracked, memory.points, rng).beliefs
    beliefs = beliefs.projected(dim) if beliefs.dim > dim else beliefs
    return Estimate.of(ep.update(beliefs, data, dim, rng), memory.points)


def _may_be_guesses(beliefs: Beliefs, judged: Quality, data: Data) -> bool:
    gain = beliefs.score + math.log(data.kind.outcomes)
    return gain < PLAIN_GAIN and judged.evidence < PLAIN_EVIDENCE


def _batch(beliefs: Beliefs, data: Data, batches: int) -> int:
    least = max(unknowns(beliefs, data) // 3, data.n // ITEMS_PER_QUESTION) / data.kind.worth
    # Features that have yet to prove their worth may do so soon.
    return max(min(math.ceil(least), len(data) // 2), len(data) // batches, 1)


def _grown(memory: Memory, n: int, rng: np.random.Generator) -> Memory:
    """With the items that have been added since. How the map had come along no longer holds."""
    tracked = memory.tracked
    if tracked:
        tracked = tracked._replace(beliefs=tracked.beliefs.grown(n, rng))
    if memory.points is None or len(memory.points) == n:
        return replace(memory, tracked=tracked)
    new = 0.1 * rng.normal(size=(n - len(memory.points), memory.points.shape[1]))
    return Memory(np.r_[memory.points, new], tracked=tracked)


def check(settings: Settings) -> None:
    """It plans with beliefs, whatever the method."""
    advice = 'lower dim, or use strategy="frft" or "random_tails"'
    check_size(len(settings.items), settings[DIM] + EXTRA_DIMS, advice)
    check_map(settings)


STRATEGY = Strategy(
    plan=plan,
    estimate=estimate,
    memory=Memory,
    bearings=Memory.bearings,
    settings=(*MAP_SETTINGS, stopping.TARGET, stopping.MIN_GAIN),
    reasons=stopping.REASONS,
    check=check,
    max_items=MAX_ITEMS,
    retires=True,
    flexible=True,
)
