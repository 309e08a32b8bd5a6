"""FRFT Adaptive Sort: Algorithm 1 of "Triple Selection for Ordinal Embedding"."""

import math

import numpy as np

from frft_engine.embedding.geometry import order_around
from frft_engine.settings import HYBRID, Settings
from frft_engine.sorts.registry import NEWEST
from frft_engine.strategies.fitting import from_answers, soe_points
from frft_engine.strategies.protocol import (
    EXHAUSTED,
    POINTS,
    Cache,
    Evidence,
    Job,
    Plan,
    Stop,
    Strategy,
)
from frft_engine.strategies.traversal import next_anchor

NOISY_MISFIT = 0.003
NOISY = (
    "no map fits these answers: some are wrong, or dim is too small. One wrong answer derails a "
    'sort, so use strategy="bayes"; it can start from these with answers=session.answers()'
)


def plan(evidence: Evidence, cache: Cache, rng: np.random.Generator, wanted: int) -> Plan | Stop:
    settings, sorts = evidence.settings, evidence.sorts
    # Reg is 1 for a reversed list too, and the second anchor's order is nearly the reverse of the
    # first's. So a guess only counts once it was made from dim + 1 anchors.
    disorders = [sort.disorder for sort in sorts[settings.dim + 1 :]]
    if disorders and disorders[-1] < settings.tolerance:
        return Stop("tolerance")
    if len(sorts) == settings.n:
        return Stop(EXHAUSTED)
    if len(sorts) >= anchor_limit(settings):
        return Stop("max_anchors")

    anchor = next_anchor(settings.n, ((sort.job.head, sort.order) for sort in sorts), rng)
    points, misfit = soe_points(evidence, cache, rng)
    guess = order_around(points, anchor)
    sort = settings.sort
    if sort == HYBRID:
        # Splaysort asks less below about 3/4 of a random guess's disorder, log2(n) / 2 - 1/2.
        low = any(disorder < math.log2(settings.n) / 3 for disorder in disorders)
        sort = "splaysort" if low else "mergesort"
    job = Job(NEWEST[sort], anchor, tuple(guess.tolist()))

    # With fewer anchors, a fit to exact answers can still be stuck.
    if len(sorts) >= settings.dim + 3 and misfit > NOISY_MISFIT and "warned" not in cache:
        return Plan([job], {POINTS: points, "warned": np.ones(1)}, NOISY)
    return Plan([job], {**cache, POINTS: points})


def anchor_limit(settings: Settings) -> int:
    """By default a little over the paper's d log n, so that answers no map fits end a run too."""
    return settings.max_anchors or math.ceil((settings.dim + 1) * math.log2(settings.n))


STRATEGY = Strategy(plan, from_answers, waits=True, stops=True)
