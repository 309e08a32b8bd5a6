"""The way into a map's fit: it chooses SOE for exact answers, and else the noise-aware fit."""

from typing import NamedTuple

import numpy as np

from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.common.arrays import Floats, Ints
from frft_engine.common.errors import InputError
from frft_engine.models.maps.beliefs import Beliefs, can_be_held
from frft_engine.models.maps.data import Data
from frft_engine.models.maps.geometry import EXTRA_DIMS, orientation, share_satisfied, standardise
from frft_engine.models.maps.spectral import SpectralFit

AUTO, SOE, NOISE_AWARE = METHODS = "auto", "soe", "noise_aware"
CONSISTENT = 0.998  # the share of answers that SOE must satisfy for them to count as exact


class Estimate(NamedTuple):
    """A fitted map. `beliefs` is None if SOE gave it."""

    points: Floats
    beliefs: Beliefs | None = None

    @classmethod
    def of(cls, beliefs: Beliefs, reference: Floats | None) -> "Estimate":
        beliefs = beliefs.standardised()
        beliefs = beliefs.along(orientation(beliefs.mean, reference))
        return cls(beliefs.mean, beliefs)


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
    check_method(method, data.features is not None)
    (count, n), triples, points = rankings.shape, data.triples, None
    if method == AUTO and (data.features or data.kind.options > 2):
        method = NOISE_AWARE
    if method == AUTO and not can_be_held(n, dim + EXTRA_DIMS):
        method = SOE
    spectral = SpectralFit(data, dim, rng)
    if method == AUTO and ((not count and spectral.shows_noise) or _contradictory(triples)):
        method = NOISE_AWARE
    if method != NOISE_AWARE:
        from frft_engine.models.maps import soe

        points = soe.fit(rankings, unranked, dim, rng, previous).points
        # Rankings given by neighbours alone come from `frft_ranking`, and are exact. Taken one by
        # one, their triples are near-ties that the noise-aware fit would take for noise.
        looked_up = (
            len(unranked) < len(triples) / 2 and len(triples) - len(unranked) < 1.1 * count * n
        )
        if method == SOE or looked_up or share_satisfied(points, triples) >= CONSISTENT:
            points = _centre_unmentioned(points, triples)
            return Estimate(points @ orientation(points, previous))
    from frft_engine.models.maps import ep

    return Estimate.of(spectral.beliefs or ep.fit(data, dim, rng, points), previous)


def _centre_unmentioned(points: Floats, triples: Ints) -> Floats:
    """Put items that are in no answer at the centre. SOE leaves them at their random start."""
    mentioned = np.bincount(triples.ravel(), minlength=len(points)) > 0
    if mentioned.all():
        return points
    return standardise(np.where(mentioned[:, None], points, points[mentioned].mean(axis=0)))


def _contradictory(triples: Ints) -> bool:
    """Whether repeats disagree so often that no map can satisfy `CONSISTENT` of the answers."""
    questions, counts = TRIPLET.votes(triples)
    majorities = np.maximum.reduceat(counts, np.unique(questions, return_index=True)[1])
    return bool(majorities.sum() < CONSISTENT * len(triples))
