"""The `bayes` and `random` strategies for maps, which keep a Gaussian belief about each item.

Each plan updates the beliefs (`tracking`), checks whether to stop (`stopping`), and picks a batch
of questions (`selection`). The field names of `Memory` and of its parts are stored.
"""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from frft_engine.common.settings import Settings
from frft_engine.evaluation.quality import Assessment, Quality
from frft_engine.models.maps.beliefs import Beliefs, check_size
from frft_engine.models.maps.data import Data, fewest_unknowns, unknowns
from frft_engine.models.maps.estimate import SOE, Estimate
from frft_engine.models.maps.geometry import EXTRA_DIMS
from frft_engine.strategies import balance
from frft_engine.strategies.maps import selection, stopping, tracking
from frft_engine.strategies.maps.fitting import (
    DIM,
    MAP_SETTINGS,
    METHOD,
    MapMemory,
    check_map,
    data_of,
    dim_of,
    first_dim,
    from_answers,
    starting_points,
)
from frft_engine.strategies.maps.tracking import Tracked
from frft_engine.strategies.protocol import Evidence, Plan, Stop, Strategy, plan_of

MAX_ITEMS = 20_000

# Calibrated by benchmarks/defaults.py:
# Answers per item: before beliefs are fitted, and in the random first plan. The first is lower,
# since a few of that plan's questions may still be open.
FEWEST_FOR_BELIEFS, RANDOM_START = 2, 3
ITEMS_PER_QUESTION = 50  # a plan's cost grows with n, so a batch has at least n / 50 questions
# On near-ties, guesses look just like honest answers, so they can build a false map. Only easier
# questions expose that. So this share is random, until the map has formed.
RANDOM_SHARE = 0.25

# benchmarks/waves.py measures the waves that this gives.
MOST_SHOWN = 1.4  # times an even share of a wave, so that nobody tires of an item


@dataclass(frozen=True)
class Memory(MapMemory):
    tracked: Tracked | None = None
    course: stopping.History | None = None
    warned: bool = False


def plan(
    evidence: Evidence,
    memory: Memory,
    rng: np.random.Generator,
    wanted: int,
    chooses: bool = True,  # if False, questions are drawn uniformly
    batches: int = 40,  # a batch is one part in this many of the answers so far
) -> Plan | Stop:
    data, dim, memory = data_of(evidence), evidence.settings[DIM], _grown(memory, evidence.n, rng)
    if data.worth < FEWEST_FOR_BELIEFS * fewest_unknowns(data):
        # Any beliefs in memory came from answers that have been excluded since.
        points = starting_points(memory, data.n, first_dim(dim), rng)
        count = math.ceil((RANDOM_START * fewest_unknowns(data) - data.worth) / data.kind.worth)
        lagging = selection.lagging_items(evidence)
        count = max(wanted, selection.batch_size(lagging, count))
        return plan_of(selection.uniform(evidence, lagging, count, rng), Memory(points))

    tracked = tracking.track(data, dim, memory.tracked, rng)
    lagging = selection.lagging_items(evidence, tracked.beliefs if chooses else None)
    now = _standing(tracked, data, evidence, memory, bool(len(lagging)))
    if now.reason and tracked.unfolded_at != len(data):  # never stop on an unreviewed map
        tracked = tracking.review(tracked, data, dim, rng)
        now = _standing(tracked, data, evidence, memory, bool(len(lagging)))
    if now.reason:
        return Stop(now.reason, now.memory.estimate, now.memory)

    beliefs = tracked.beliefs
    count = max(wanted, selection.batch_size(lagging, _batch(beliefs, data, batches)))
    if chooses and data.worth >= FEWEST_FOR_BELIEFS * unknowns(beliefs, data):
        at_random = 0 if now.rated.is_formed else rng.binomial(count, RANDOM_SHARE)
        if at_random == count:  # a batch is never wholly random
            at_random = 0
        questions = selection.choose(beliefs, evidence, lagging, count - at_random, rng)
        if at_random:
            mixed = np.r_[questions, selection.uniform(evidence, lagging, at_random, rng)]
            questions = evidence.kind.fresh(rng.permutation(mixed), evidence.barred)
    else:
        questions = selection.uniform(evidence, lagging, count, rng)
    warns = not memory.warned and stopping.looks_like_guesses(now.rated, data, beliefs.dim)
    memory = replace(now.memory, warned=memory.warned or warns)
    return plan_of(questions, memory, stopping.NO_MAP_YET if warns else None)


def plan_wave(
    evidence: Evidence, memory: Memory, rng: np.random.Generator, wanted: int
) -> Plan | Stop:
    """Choose as large a share of a wave as the map is certain: a vague one's ties may be none."""
    outcome = plan(evidence, memory, rng, 1)
    if isinstance(outcome, Stop):
        return outcome
    questions = np.zeros((0, evidence.kind.width), int)
    tracked = outcome.memory.tracked
    if tracked and (count := round(wanted * (1 - tracked.beliefs.uncertain_share))):
        no_lagging = np.zeros(0, int)  # the rest of the wave catches those up
        questions = selection.choose(tracked.beliefs, evidence, no_lagging, count, rng)
        most = MOST_SHOWN * wanted * evidence.kind.width / len(evidence.active)
        questions = balance.capped(questions, math.ceil(most))
    return outcome._replace(work=questions)


class Standing(NamedTuple):
    rated: Quality
    reason: str | None  # to stop
    memory: Memory


def _standing(
    tracked: Tracked,
    data: Data,
    evidence: Evidence,
    last: Memory,
    items_lag: bool,
) -> Standing:
    beliefs = tracked.beliefs
    points = Estimate.of(beliefs, last.points).points
    rated = Assessment(beliefs.mean, beliefs, data).own.given(tracked.wider_evidence)
    reason, course = None, None
    if not items_lag:
        reason, course = stopping.decide(tracked, data, rated, evidence, last.course)
    estimate = tracked.against_the_truth(rated.tau_ap)
    return Standing(rated, reason, Memory(points, estimate, tracked, course, last.warned))


def estimate(evidence: Evidence, memory: Memory, rng: np.random.Generator) -> Estimate:
    """The beliefs' means, which are more accurate than SOE's map even on exact answers."""
    memory, dim = _grown(memory, evidence.n, rng), evidence.settings[DIM]
    if evidence.settings[METHOD] == SOE or not len(evidence.fitted):
        chosen = memory.tracked.beliefs.dim if memory.tracked and dim == "auto" else None
        return from_answers(evidence, memory, rng, chosen)
    return Estimate.of(tracking.final(data_of(evidence), dim, memory.tracked, rng), memory.points)


def _batch(beliefs: Beliefs, data: Data, batches: int) -> int:
    least = max(unknowns(beliefs, data) // 3, data.n // ITEMS_PER_QUESTION) / data.kind.worth
    # At most half the answers so far, since features may soon cut the number of unknowns.
    return max(min(math.ceil(least), len(data) // 2), len(data) // batches, 1)


def _grown(memory: Memory, n: int, rng: np.random.Generator) -> Memory:
    """The memory with the items added since it was made. That resets the stopping history."""
    tracked = memory.tracked
    if tracked:
        tracked = tracked._replace(beliefs=tracked.beliefs.grown(n, rng))
    if memory.points is None or len(memory.points) == n:
        return replace(memory, tracked=tracked)
    new = 0.1 * rng.normal(size=(n - len(memory.points), memory.points.shape[1]))
    return Memory(np.r_[memory.points, new], tracked=tracked)


def check(settings: Settings) -> None:
    """Refuse sizes that beliefs cannot hold. Plans need those even with `method="soe"`."""
    advice = 'lower dim, or use strategy="frft" or "random_tails"'
    check_size(len(settings.items), dim_of(settings) + EXTRA_DIMS, advice)
    check_map(settings, can_choose_dim=True)


STRATEGY = Strategy(
    plan=plan,
    plan_wave=plan_wave,
    estimate=estimate,
    memory=Memory,
    after_erasure=Memory.points_only,
    settings=(*MAP_SETTINGS, stopping.TARGET, stopping.MIN_GAIN),
    reasons=stopping.REASONS,
    check=check,
    max_items=MAX_ITEMS,
    retires=True,
    flexible=True,
)
# Uniform questions do not depend on the beliefs, so those are updated far less often.
RANDOM = replace(STRATEGY, plan=partial(plan, chooses=False, batches=8), plan_wave=None)
