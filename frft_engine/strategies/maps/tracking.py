"""Beliefs that follow a session from plan to plan."""

from typing import NamedTuple

import numpy as np

from frft_engine.arrays import Floats
from frft_engine.embedding.beliefs import Beliefs
from frft_engine.strategies.maps.fitting import DIM
from frft_engine.strategies.protocol import Evidence

# Answers per coordinate at which the extra dimensions go, and at which the first unfolding is due.
PROJECT_AT, FIRST_UNFOLD_AT = 2.5, 4
UNFOLD_GROWTH = 1.5
# Imports, large batches and exclusions change the count by more than one round can catch up with.
LEAST_GROWTH, MOST_GROWTH = 0.95, 1.5


class Tracked(NamedTuple):
    beliefs: Beliefs  # early on, with extra dimensions
    answers: int
    unfolded_at: int  # the number of answers at the last pass through extra dimensions; or 0


def track(
    evidence: Evidence, last: Tracked | None, compass: Floats | None, rng: np.random.Generator
) -> Tracked:
    """Bring the last plan's beliefs up to date. `compass` is the map as last shown."""
    from frft_engine.embedding import ep

    n, dim, triples = evidence.n, evidence.settings[DIM], evidence.fitted.rows
    count = len(triples)
    lifted = count < PROJECT_AT * n * dim
    in_step = last and LEAST_GROWTH * last.answers <= count <= MOST_GROWTH * last.answers
    if not lifted and not in_step:
        return Tracked(ep.fit(triples, n, dim, rng, compass), count, count)
    beliefs, _, unfolded_at = last or Tracked(ep.blank(n, dim, rng), 0, 0)
    if beliefs.dim > dim and not lifted:
        beliefs = beliefs.projected(dim).aligned(compass)
    beliefs = ep.update(beliefs, triples, dim, rng)
    if count >= max(FIRST_UNFOLD_AT * n * dim, UNFOLD_GROWTH * unfolded_at):
        beliefs, unfolded_at = ep.unfold(beliefs, triples, rng).aligned(beliefs.mean), count
    return Tracked(beliefs, count, unfolded_at)
