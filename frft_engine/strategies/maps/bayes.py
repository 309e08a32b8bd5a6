"""The `bayes` and `random` strategies for maps, which keep a Gaussian belief about each item.

Each plan updates the beliefs (`track`), checks whether to stop (`stopping`), and picks a batch of
questions (`selection`). The field names of `Memory` and of its parts are stored.
"""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from frft_engine.common.arrays import Floats
from frft_engine.common.settings import Settings
from frft_engine.evaluation.quality import quality
from frft_engine.models.maps.beliefs import Beliefs, check_size
from frft_engine.models.maps.data import Data, fewest_unknowns, unknowns
from frft_engine.models.maps.estimate import SOE, Estimate
from frft_engine.models.maps.geometry import EXTRA_DIMS
from frft_engine.models.maps.spectral import SpectralFit
from frft_engine.strategies.maps import selection, stopping
from frft_engine.strategies.maps.fitting import (
    DIM,
    MAP_SETTINGS,
    METHOD,
    MapMemory,
    check_map,
    data_of,
    from_answers,
)
from frft_engine.strategies.protocol import Evidence, Plan, Stop, Strategy, plan_of

MAX_ITEMS = 20_000
# Answers per item: before beliefs are fitted, and in the random first plan. The first is lower,
# since a few of that plan's questions may still be open.
FEWEST_FOR_BELIEFS, RANDOM_START = 2, 3
ITEMS_PER_QUESTION = 50  # a plan's cost grows with n, so a batch has at least n / 50 questions
# On near-ties, guesses look just like honest answers, so they can build a false map. Only easier
# questions expose that. So this share is random, until the gain or the signal rules out guessing.
RANDOM_SHARE, PLAIN_GAIN, PLAIN_SIGNAL = 0.25, 0.15, 2

# Answers per coordinate at which the extra dimensions go, and at which the first unfolding is due.
PROJECT_AT, FIRST_UNFOLD_AT = 2.5, 4
UNFOLD_GROWTH = 1.5
EARLY_ROUNDS = 3
# One round can follow such a change in the number of answers. After a larger one, from an import or
# an exclusion, the beliefs are fitted from scratch.
LEAST_GROWTH, MOST_GROWTH = 0.95, 1.5


class Tracked(NamedTuple):
    """The beliefs that are carried from plan to plan."""

    beliefs: Beliefs  # early on, with extra dimensions
    answers: int
    unfolded_at: int  # the number of answers at the last pass through extra dimensions; or 0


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
        points = rng.normal(size=(data.n, dim)) if memory.points is None else memory.points
        count = math.ceil((RANDOM_START * fewest_unknowns(data) - data.worth) / data.kind.worth)
        lagging = selection.lagging_items(evidence)
        count = max(wanted, selection.batch_size(lagging, count))
        return plan_of(selection.uniform(evidence, lagging, count, rng), Memory(points))

    tracked, course = track(data, dim, memory.tracked, memory.points, rng), None
    beliefs = tracked.beliefs
    shown = Estimate.of(beliefs.projected(dim), memory.points)
    rated = quality(shown.points, shown.beliefs or beliefs, data)
    lagging = selection.lagging_items(evidence, beliefs if chooses else None)
    # Before the first unfolding the map may be folded, however narrow its beliefs are.
    if tracked.unfolded_at and not len(lagging):
        reason, course = stopping.decide(beliefs, data, rated, evidence, memory.course, rng)
        if reason:
            return Stop(reason, rated.tau_ap)
    count = max(wanted, selection.batch_size(lagging, _batch(beliefs, data, batches)))
    if chooses and data.worth >= FEWEST_FOR_BELIEFS * unknowns(beliefs, data):
        gain = beliefs.score + math.log(data.kind.outcomes)
        may_be_guesses = gain < PLAIN_GAIN and rated.signal < PLAIN_SIGNAL
        at_random = rng.binomial(count, RANDOM_SHARE) if may_be_guesses else 0
        if at_random == count:  # a batch is never wholly random
            at_random = 0
        questions = selection.choose(beliefs, evidence, lagging, count - at_random, rng)
        if at_random:
            mixed = np.r_[questions, selection.uniform(evidence, lagging, at_random, rng)]
            questions = evidence.kind.fresh(rng.permutation(mixed), evidence.barred)
    else:
        questions = selection.uniform(evidence, lagging, count, rng)
    warns = not memory.warned and stopping.looks_like_guesses(rated, data, dim)
    memory = Memory(shown.points, rated.tau_ap, tracked, course, memory.warned or warns)
    return plan_of(questions, memory, stopping.NO_MAP_YET if warns else None)


def estimate(evidence: Evidence, memory: Memory, rng: np.random.Generator) -> Estimate:
    """The beliefs' means, which are more accurate than SOE's map even on exact answers."""
    memory = _grown(memory, evidence.n, rng)
    if evidence.settings[METHOD] == SOE or not len(evidence.fitted):
        return from_answers(evidence, memory, rng)
    from frft_engine.models.maps import ep

    data, dim = data_of(evidence), evidence.settings[DIM]
    beliefs = track(data, dim, memory.tracked, memory.points, rng).beliefs
    beliefs = beliefs.projected(dim) if beliefs.dim > dim else beliefs
    return Estimate.of(ep.update(beliefs, data, dim, rng), memory.points)


def track(
    data: Data, dim: int, last: Tracked | None, previous: Floats | None, rng: np.random.Generator
) -> Tracked:
    """Bring the last plan's beliefs up to date. `previous` is the map as last shown."""
    from frft_engine.models.maps import ep

    count = len(data)
    per_coordinate = data.worth / (unknowns(last.beliefs if last else None, data) * dim)
    lifted = per_coordinate < PROJECT_AT
    in_step = last and LEAST_GROWTH * last.answers <= count <= MOST_GROWTH * last.answers
    # With good features, a start from scratch pays off sooner.
    enough = not lifted or (not last and data.worth >= PROJECT_AT * fewest_unknowns(data) * dim)
    if enough and not in_step:
        afresh = SpectralFit(data, dim, rng).beliefs or ep.fit(data, dim, rng, previous)
        return Tracked(afresh, count, count)
    beliefs, _, unfolded_at = last or Tracked(ep.blank(data.n, dim, rng), 0, 0)
    if not last and data.features:  # or noise would be taken for residuals
        beliefs = ep.with_high_noise(beliefs)
    if beliefs.dim > dim and not lifted:
        beliefs = beliefs.projected(dim).aligned(previous)
    # The features' share moves one step a round, and early plans are far apart.
    for _ in range(EARLY_ROUNDS if data.features and per_coordinate < 1 else 1):
        beliefs = ep.update(beliefs, data, dim, rng)
    if per_coordinate >= FIRST_UNFOLD_AT and count >= UNFOLD_GROWTH * unfolded_at:
        beliefs, unfolded_at = ep.unfold(beliefs, data, rng).aligned(beliefs.mean), count
    return Tracked(beliefs, count, unfolded_at)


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
    check_size(len(settings.items), settings[DIM] + EXTRA_DIMS, advice)
    check_map(settings)


STRATEGY = Strategy(
    plan=plan,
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
RANDOM = replace(STRATEGY, plan=partial(plan, chooses=False, batches=8))
