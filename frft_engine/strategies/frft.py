"""FRFT Adaptive Sort: Algorithm 1 of "Triple Selection for Ordinal Embedding"."""

import math

import numpy as np

from frft_engine.embedding.geometry import order_around
from frft_engine.settings import HYBRID, Settings
from frft_engine.sorts.registry import NEWEST
from frft_engine.strategies.fitting import soe_points
from frft_engine.strategies.protocol import EXHAUSTED, Cache, Evidence, Job, Plan, Stop, Strategy
from frft_engine.strategies.traversal import next_anchor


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
    points = soe_points(evidence, cache, rng)
    guess = order_around(points, anchor)
    sort = settings.sort
    if sort == HYBRID:
        # Splaysort asks less below about 3/4 of a random guess's disorder, log2(n) / 2 - 1/2.
        low = any(disorder < math.log2(settings.n) / 3 for disorder in disorders)
        sort = "splaysort" if low else "mergesort"
    return Plan([Job(NEWEST[sort], anchor, tuple(guess.tolist()))], {"points": points})


def anchor_limit(settings: Settings) -> int:
    """By default a little over the paper's d log n, so that answers no map fits end a run too."""
    return settings.max_anchors or math.ceil((settings.dim + 1) * math.log2(settings.n))


STRATEGY = Strategy(plan, soe_points, waits=True, stops=True)
