"""The map of a session's answers."""

from typing import NamedTuple

import numpy as np

from frft_engine.arrays import Floats
from frft_engine.embedding import choice
from frft_engine.embedding.beliefs import Beliefs
from frft_engine.embedding.choice import SOE, Estimate
from frft_engine.embedding.geometry import align
from frft_engine.strategies.protocol import POINTS, Cache, Evidence

# Answers per coordinate at which the extra dimensions go, and at which the first unfolding is due.
PROJECT_AT, FIRST_UNFOLD_AT = 2.5, 4
UNFOLD_GROWTH = 1.5


def from_answers(evidence: Evidence, cache: Cache, rng: np.random.Generator) -> Estimate:
    """By the session's method, started from the last plan's points and turned to match them."""
    settings, previous = evidence.settings, cache.get(POINTS)
    if not len(evidence.triples):
        points = rng.normal(size=(settings.n, settings.dim)) if previous is None else previous
        return Estimate(points, Beliefs.around(points, 1, sigma=1.0, lapse=0.02))
    data = evidence.triples, evidence.rankings, evidence.unranked
    return choice.estimate(*data, settings.dim, settings.method, rng, previous)


def soe_points(evidence: Evidence, cache: Cache, rng: np.random.Generator) -> tuple[Floats, float]:
    """As `from_answers` but always by SOE, as the paper plans; with the misfit."""
    if not len(evidence.triples):
        return from_answers(evidence, cache, rng).points, 0
    from frft_engine.embedding import soe

    previous = cache.get(POINTS)
    fitted = soe.fit(evidence.rankings, evidence.unranked, evidence.settings.dim, rng, previous)
    return align(fitted.points, previous), fitted.misfit


class Tracked(NamedTuple):
    """Beliefs that follow a session from plan to plan."""

    beliefs: Beliefs  # early on, with extra dimensions
    answers: int
    unfolded_at: float

    def cached(self) -> Cache:
        mean, covariance, *numbers = self.beliefs
        return {"mean": mean, "covariance": covariance, "state": np.array([*numbers, *self[1:]])}

    @classmethod
    def from_cache(cls, cache: Cache) -> "Tracked | None":
        if "state" not in cache:
            return None
        *numbers, answers, unfolded_at = cache["state"].tolist()
        return cls(Beliefs(cache["mean"], cache["covariance"], *numbers), int(answers), unfolded_at)


def track(evidence: Evidence, cache: Cache, rng: np.random.Generator) -> Tracked:
    """Bring the last plan's beliefs up to date."""
    from frft_engine.embedding import ep

    n, dim, triples = evidence.settings.n, evidence.settings.dim, evidence.triples
    count, last = len(triples), Tracked.from_cache(cache)
    lifted = count < PROJECT_AT * n * dim
    # Imports, large batches and exclusions change too much for one more round to catch up.
    if not lifted and (last is None or not 0.95 * last.answers <= count <= 1.5 * last.answers):
        return Tracked(ep.fit(triples, n, dim, rng, cache.get(POINTS)), count, count)
    beliefs, _, unfolded_at = last or Tracked(ep.blank(n, dim, rng), 0, 0)
    if beliefs.dim > dim and not lifted:
        beliefs = beliefs.projected(dim).aligned(cache.get(POINTS))
    beliefs = ep.update(beliefs, triples, dim, rng)
    if count >= max(FIRST_UNFOLD_AT * n * dim, UNFOLD_GROWTH * unfolded_at):
        beliefs, unfolded_at = ep.unfold(beliefs, triples, rng).aligned(beliefs.mean), count
    return Tracked(beliefs, count, unfolded_at)


def from_beliefs(evidence: Evidence, cache: Cache, rng: np.random.Generator) -> Estimate:
    """For strategies that keep beliefs, whose mean beats SOE's map on exact answers too."""
    if evidence.settings.method == SOE or not len(evidence.triples):
        return from_answers(evidence, cache, rng)
    from frft_engine.embedding import ep

    beliefs, dim = track(evidence, cache, rng).beliefs, evidence.settings.dim
    beliefs = beliefs.projected(dim) if beliefs.dim > dim else beliefs
    return Estimate.of(ep.update(beliefs, evidence.triples, dim, rng), cache.get(POINTS))
