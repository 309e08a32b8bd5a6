"""Choose between SOE, for answers that a map can satisfy, and the noise-aware fit."""

from typing import NamedTuple

import numpy as np

from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.common.arrays import Floats, Ints
from frft_engine.common.errors import InputError
from frft_engine.models.maps.beliefs import Beliefs, can_be_held
from frft_engine.models.maps.data import Data
from frft_engine.models.maps.geometry import EXTRA_DIMS, orientation, share_satisfied, standardise
from frft_engine.models.maps.spectral import ShortWay

AUTO, SOE, NOISE_AWARE = METHODS = "auto", "soe", "noise_aware"
CONSISTENT = 0.998  # the share of answers that SOE must satisfy for them to count as exact


class Estimate(NamedTuple):
    points: Floats
    beliefs: Beliefs | None = None  # None after SOE, which has none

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
    """`rankings` and `unranked` say what `data` does. `previous` is a start and a compass."""
    check_method(method, data.features is not None)
    (count, n), triples, points = rankings.shape, data.triples, None
    if method == AUTO and (data.features or data.kind.options > 2):
        method = NOISE_AWARE
    if method == AUTO and not can_be_held(n, dim + EXTRA_DIMS):
        method = SOE
    short_way = ShortWay(data, dim, rng)
    if method == AUTO and ((not count and short_way.shows_noise) or _contradictory(triples)):
        method = NOISE_AWARE
    if method != NOISE_AWARE:
        from frft_engine.models.maps import soe

        points = soe.fit(rankings, unranked, dim, rng, previous).points
        # Orders spelt out by neighbours alone were looked up, not asked. One by one their triples
        # are near-ties that look like noise, and only SOE reads them as orders.
        looked_up = (
            len(unranked) < len(triples) / 2 and len(triples) - len(unranked) < 1.1 * count * n
        )
        if method == SOE or looked_up or share_satisfied(points, triples) >= CONSISTENT:
            points = _centre_unmentioned(points, triples)
            return Estimate(points @ orientation(points, previous))
    from frft_engine.models.maps import ep

    return Estimate.of(short_way.beliefs or ep.fit(data, dim, rng, points), previous)


def _centre_unmentioned(points: Floats, triples: Ints) -> Floats:
    """SOE leaves an item that is in no answer at its random start, which would pass for a place."""
    mentioned = np.bincount(triples.ravel(), minlength=len(points)) > 0
    if mentioned.all():
        return points
    return standardise(np.where(mentioned[:, None], points, points[mentioned].mean(axis=0)))


def _contradictory(triples: Ints) -> bool:
    """Do repeats of a question disagree so often that SOE need not even try?"""
    questions, counts = TRIPLET.votes(triples)
    majorities = np.maximum.reduceat(counts, np.unique(questions, return_index=True)[1])
    return bool(majorities.sum() < CONSISTENT * len(triples))
