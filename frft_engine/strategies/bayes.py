"""Keep a belief about each item, and ask what should shrink the beliefs most."""

from collections.abc import Callable

import numpy as np

from frft_engine.arrays import Ints
from frft_engine.embedding.beliefs import Beliefs
from frft_engine.embedding.choice import Estimate
from frft_engine.evaluation.confidence import estimated_tau_ap
from frft_engine.strategies import selection, stopping
from frft_engine.strategies.fitting import from_beliefs, track
from frft_engine.strategies.protocol import ESTIMATE, POINTS, Cache, Evidence, Plan, Stop, Strategy
from frft_engine.strategies.questions import plan_of, uniform

MAX_ITEMS = 20_000

Chooser = Callable[[Beliefs, Evidence, int, np.random.Generator], Ints]


def plan(
    evidence: Evidence,
    cache: Cache,
    rng: np.random.Generator,
    wanted: int,
    choose: Chooser = selection.choose,
    batches: int = 40,  # a batch is one part in this many of the answers so far
) -> Plan | Stop:
    n, dim, answers = evidence.settings.n, evidence.settings.dim, len(evidence.triples)
    if answers < 2 * n:  # too few for any belief
        cache = cache or {POINTS: rng.normal(size=(n, dim))}
        return plan_of(uniform(evidence, max(wanted, 3 * n - answers), rng), cache)

    tracked = track(evidence, cache, rng)
    shown = Estimate.of(tracked.beliefs.projected(dim), cache.get(POINTS))
    estimate = estimated_tau_ap(shown.beliefs or tracked.beliefs)
    memory: Cache = {}
    if tracked.unfolded_at:  # until then the map may be folded, and sure of itself all the same
        reason, memory = stopping.judge(tracked.beliefs, estimate, evidence, cache, rng)
        if reason:
            return Stop(reason, estimate)
    count = max(wanted, n // 3, answers // batches)
    cache = {**tracked.cached(), **memory, POINTS: shown.points, ESTIMATE: np.array([estimate])}
    return plan_of(choose(tracked.beliefs, evidence, count, rng), cache)


STRATEGY = Strategy(plan, from_beliefs, waits=False, stops=True, max_items=MAX_ITEMS)
