"""Beliefs that follow a session from plan to plan."""

from typing import NamedTuple

import numpy as np

from frft_engine.arrays import Floats
from frft_engine.embedding.beliefs import Beliefs
from frft_engine.embedding.data import Data, unknowns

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
    data: Data, dim: int, last: Tracked | None, compass: Floats | None, rng: np.random.Generator
) -> Tracked:
    """Bring the last plan's beliefs up to date. `compass` is the map as last shown."""
    from frft_engine.embedding import ep

    count = len(data)
    per_coordinate = data.worth / (unknowns(last.beliefs if last else None, data) * dim)
    lifted = per_coordinate < PROJECT_AT
    in_step = last and LEAST_GROWTH * last.answers <= count <= MOST_GROWTH * last.answers
    if not lifted and not in_step:
        return Tracked(ep.fit(data, dim, rng, compass), count, count)
    beliefs, _, unfolded_at = last or Tracked(ep.blank(data.n, dim, rng), 0, 0)
    if beliefs.dim > dim and not lifted:
        beliefs = beliefs.projected(dim).aligned(compass)
    beliefs = ep.update(beliefs, data, dim, rng)
    if per_coordinate >= FIRST_UNFOLD_AT and count >= UNFOLD_GROWTH * unfolded_at:
        beliefs, unfolded_at = ep.unfold(beliefs, data, rng).aligned(beliefs.mean), count
    return Tracked(beliefs, count, unfolded_at)
