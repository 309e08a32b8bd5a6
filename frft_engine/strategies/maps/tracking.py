"""Beliefs that follow a session from plan to plan."""

from typing import NamedTuple

import numpy as np

from frft_engine.common.arrays import Floats
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.data import Data, fewest_unknowns, unknowns
from frft_engine.models.maps.spectral import ShortWay

# Answers per coordinate at which the extra dimensions go, and at which the first unfolding is due.
PROJECT_AT, FIRST_UNFOLD_AT = 2.5, 4
UNFOLD_GROWTH = 1.5
EARLY_ROUNDS = 3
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
    from frft_engine.models.maps import ep

    count = len(data)
    per_coordinate = data.worth / (unknowns(last.beliefs if last else None, data) * dim)
    lifted = per_coordinate < PROJECT_AT
    in_step = last and LEAST_GROWTH * last.answers <= count <= MOST_GROWTH * last.answers
    # With good features, a start from scratch pays off sooner.
    enough = not lifted or (not last and data.worth >= PROJECT_AT * fewest_unknowns(data) * dim)
    if enough and not in_step:
        afresh = ShortWay(data, dim, rng).beliefs or ep.fit(data, dim, rng, compass)
        return Tracked(afresh, count, count)
    beliefs, _, unfolded_at = last or Tracked(ep.blank(data.n, dim, rng), 0, 0)
    if not last and data.features:  # or noise would pass for residuals, and count against them
        beliefs = ep.as_noisy_as_people(beliefs)
    if beliefs.dim > dim and not lifted:
        beliefs = beliefs.projected(dim).aligned(compass)
    # The worth of features is learned by a step a round, and early plans are far apart.
    for _ in range(EARLY_ROUNDS if data.features and per_coordinate < 1 else 1):
        beliefs = ep.update(beliefs, data, dim, rng)
    if per_coordinate >= FIRST_UNFOLD_AT and count >= UNFOLD_GROWTH * unfolded_at:
        beliefs, unfolded_at = ep.unfold(beliefs, data, rng).aligned(beliefs.mean), count
    return Tracked(beliefs, count, unfolded_at)
