"""The way into a map's fit: SOE where it predicts nearly all answers, else the noise-aware fit.

The noise-aware fit is as accurate as SOE or more, exact answers included. But where the answers are
exact and plentiful the two agree, and SOE is several times as fast.
"""

import math
from typing import NamedTuple

import numpy as np

from frft_engine.common.arrays import Floats, Ints
from frft_engine.common.errors import InputError
from frft_engine.models.maps.beliefs import Beliefs, can_be_held
from frft_engine.models.maps.data import Data, follows_features
from frft_engine.models.maps.geometry import (
    EXTRA_DIMS,
    gaps,
    orientation,
    share_satisfied,
    standardise,
)
from frft_engine.models.maps.rankings import shortcuts
from frft_engine.models.maps.spectral import SpectralFit

AUTO, SOE, NOISE_AWARE = METHODS = "auto", "soe", "noise_aware"

# Calibrated by benchmarks/defaults.py:
CONSISTENT = 0.998  # the share of the answers that a map must satisfy for them to be exact
# SOE's map is kept if it surely predicts this share of held-out answers. Its τ_AP is then within
# 0.02 of the noise-aware fit's.
PREDICTED = 0.965
HELD_OUT_SHARE, MOST_HELD_OUT = 0.05, 2000
# A map that leaves a share u of its answers unsatisfied misses about so many times u more of the
# held-out ones than it would once finished.
MENDED = 2


class Estimate(NamedTuple):
    """A fitted map. `beliefs` is None if SOE gave it."""

    points: Floats
    beliefs: Beliefs | None = None

    @classmethod
    def of(cls, beliefs: Beliefs, reference: Floats | None) -> "Estimate":
        beliefs = beliefs.standardised()
        beliefs = beliefs.along(orientation(beliefs.mean, reference))
        return cls(beliefs.mean, beliefs)

    def of_items(self, items: Ints) -> "Estimate":
        return Estimate(self.points[items], self.beliefs and self.beliefs.of_items(items))


def check_method(method: str, has_features: bool) -> None:
    if method == SOE and has_features:
        raise InputError('SOE cannot use features; leave them out, or use method="auto"')


def estimate(
    data: Data,
    rankings: Ints,
    unranked: Ints,
    dim: int,
    method: str,
    rng: np.random.Generator,
    previous: Floats | None = None,
) -> Estimate:
    """Fit a map by `method`, from the points `previous`, and rotate it to match those.

    `rankings` are the whole rankings in `data`, and `unranked` its other triples.
    """
    from frft_engine.models.maps import soe

    check_method(method, data.features is not None)
    (count, n), triples = rankings.shape, data.triples
    if method == AUTO and (data.features or data.kind.options > 2):
        method = NOISE_AWARE
    # Rankings given by neighbours alone come from `frft_ranking`, and are exact. Taken one by one,
    # their triples are near-ties that the noise-aware fit would take for noise.
    looked_up = len(unranked) < len(triples) / 2 and len(triples) - len(unranked) < 1.1 * count * n
    if method == SOE or (method == AUTO and (looked_up or not can_be_held(n, dim + EXTRA_DIMS))):
        return _by_soe(soe.fit(rankings, unranked, dim, rng, previous).points, data, previous)

    spectral, points = SpectralFit(data, dim, rng), None
    if method == AUTO and (count or not spectral.shows_noise):
        # Where the questions leave a map loose, only the noise-aware fit's prior can place it.
        # An item with dim + 1 neighbours is fixed by exact distances, but hardly by their order.
        if data.graph.is_rigid(dim + 1) and not data.graph.weak_cut:
            start = spectral.start if previous is None and not count else previous
            points, is_exact = _tested_soe(triples, rankings, unranked, dim, rng, start)
            if is_exact:
                return _by_soe(points, data, previous)
        else:
            points = soe.fit(rankings, unranked, dim, rng, previous).points
            if not data.graph.is_rigid(dim) and (chained := _of_chains(data, points, rng)):
                return Estimate.of(chained.with_unknown(~data.is_mentioned), previous)
    return Estimate.of(_noise_aware(data, dim, rng, spectral, points), previous)


def _noise_aware(
    data: Data, dim: int, rng: np.random.Generator, spectral: SpectralFit, by_soe: Floats | None
) -> Beliefs:
    from frft_engine.models.maps import search

    beliefs = spectral.beliefs or search.thorough_fit(data, dim, rng, by_soe)
    beliefs = search.corrected_for_missing_dims(beliefs, data, rng)
    return beliefs if follows_features(beliefs, data) else beliefs.with_unknown(~data.is_mentioned)


def _tested_soe(
    triples: Ints,
    rankings: Ints,
    unranked: Ints,
    dim: int,
    rng: np.random.Generator,
    start: Floats | None,
) -> tuple[Floats, bool]:
    """SOE's map, and whether it satisfies the answers that it saw and predicts those it did not.

    Few answers can all be satisfied, right or wrong. A whole ranking is its own test, since it
    implies far more triples than SOE is given.
    """
    from frft_engine.models.maps import soe

    share = 0 if len(rankings) else min(HELD_OUT_SHARE, MOST_HELD_OUT / len(triples))
    is_held, tolerated = rng.random(len(unranked)) < share, 1 - CONSISTENT
    seen, held = unranked[~is_held], unranked[is_held]
    # A nearly finished map will do for the test. Only the fit of all answers is then finished.
    points = soe.fit(rankings, seen, dim, rng, start, tolerated).points
    missed = int((gaps(points, held) <= 0).sum())
    unsatisfied = 1 - share_satisfied(points, triples) - missed / len(triples)
    missed_if_finished = max(missed - MENDED * unsatisfied * len(held), 0)
    most_missed = (math.sqrt(missed_if_finished + 1) + 1) ** 2  # a Poisson count's 95% bound
    if unsatisfied > tolerated or most_missed > (1 - PREDICTED) * (len(triples) - len(seen)):
        return points, False
    if not len(rankings):
        points = soe.fit_triples(triples, len(points), dim, rng, points, first_stage=1).points
    return points, True


def _of_chains(data: Data, by_soe: Floats, rng: np.random.Generator) -> Beliefs | None:
    """The noise-aware fit of a sort's first few rankings; None if the answers are not such.

    A sort asks only what its other answers do not predict, so they look like noise, and no further
    head is there to show otherwise. The fit is therefore given what their chains imply as well.
    """
    from frft_engine.models.maps import ep, search

    triples = data.triples
    implied = np.concatenate([shortcuts(triples, data.n, rng) for _ in range(2)])
    if len(implied) < len(triples) or share_satisfied(by_soe, triples) < CONSISTENT:
        return None
    both = Data.of(data.kind, data.n, np.r_[triples, implied])
    return ep.with_means(search.thorough_fit(both, by_soe.shape[1], rng, by_soe).mean, data)


def _by_soe(points: Floats, data: Data, previous: Floats | None) -> Estimate:
    """SOE leaves the items that are in no answer at their random start; they go to the centre."""
    if not (mentioned := data.is_mentioned).all():
        points = standardise(np.where(mentioned[:, None], points, points[mentioned].mean(axis=0)))
    return Estimate(points @ orientation(points, previous))
