"""An estimate of a map's τ_AP, without the truth.

It is the τ_AP against a draw from the beliefs, times a factor from `LEAST_TRUST` to 1, since even
coin flips fit some map. That grows with the *signal*: how much better the answers are predicted
than a false map would manage.
"""

import math
from typing import NamedTuple

import numpy as np

from frft_engine.common import streams
from frft_engine.common.arrays import NONE, Floats, Ints
from frft_engine.evaluation.coverage import groups
from frft_engine.evaluation.metrics import mean_tau_ap
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.data import Data, unknowns

ESTIMATE_HEADS = 100
# What false maps reach in simulations, in nats per coordinate: by luck, and by the fit's search.
# The latter fades with the answers per coordinate. At a low lapse a fit follows every answer.
LUCK, SEARCH_FADES = 1.2, (4, 12)
LAPSES, SEARCHED = (0.02, 0.07), (0.85, 0.4)
FULL_SIGNAL = 0.5  # from here on, estimates match the truth in simulations
LEAST_TRUST = 0.25
AMPLE_SIGNAL = 5
LEAST_AXIS = 0.1  # of the longest one's variance, for an axis to have coordinates worth counting
MOSTLY_DISTINCT = 0.8


class Quality(NamedTuple):
    tau_ap: float
    signal: float

    @property
    def shows_a_map(self) -> bool:
        return self.signal > 0

    @property
    def is_formed(self) -> bool:
        return self.signal >= FULL_SIGNAL


def quality(points: Floats, beliefs: Beliefs, data: Data, *, from_soe: bool = False) -> Quality:
    """The quality of `points`. Beliefs around a map by SOE are too narrow, and may be refitted."""
    from frft_engine.models.maps import ep

    rng, distinct = streams.measurement(), one_per_question(data)
    if not len(distinct):
        return Quality(0.0, -math.inf)
    if distinct is not data or (from_soe and signal(beliefs, data) < AMPLE_SIGNAL):
        if distinct.worth >= SEARCH_FADES[1] * points.size:  # and so only one map fits
            beliefs = ep.settle(beliefs, distinct, rng)
        else:
            beliefs = ep.quick_fit(distinct, beliefs.dim, rng, points)
    found = signal(beliefs, distinct)
    trust = np.interp(found, (0, FULL_SIGNAL), (LEAST_TRUST, 1))
    return Quality(float(trust * believed_tau_ap(points, beliefs, data)), found)


def believed_tau_ap(points: Floats, beliefs: Beliefs, data: Data) -> float:
    """The mean τ_AP of `points` against draws from the beliefs, by fixed random numbers."""
    rng = streams.measurement()
    group = np.zeros(data.n, int) if data.features else groups(data.rows, data.n)
    draws = (_draw(beliefs, group, rng) for _ in range(int(np.clip(300 // data.n, 1, 8))))
    return float(np.mean([mean_tau_ap(draw, points, heads=ESTIMATE_HEADS) for draw in draws]))


def signal(beliefs: Beliefs, data: Data) -> float:
    """Leave-one-out log likelihood over guessing, per coordinate, less what false maps reach."""
    spread = np.linalg.svd(beliefs.mean - beliefs.mean.mean(axis=0), compute_uv=False) ** 2
    coordinates = unknowns(beliefs, data) * int((spread >= LEAST_AXIS * spread[0]).sum())
    gain = len(data) * (beliefs.score + math.log(data.kind.outcomes)) - _gain_by_sides(data)
    searched = np.interp(beliefs.lapse, LAPSES, SEARCHED)
    searched *= np.interp(math.log(data.worth / coordinates), np.log(SEARCH_FADES), (1, 0))
    return float(gain / coordinates - searched - LUCK / math.sqrt(coordinates))


def one_per_question(data: Data) -> Data:
    """Each question once, with its commonest answer, since repeats would predict each other.

    A question with a tied vote is left out. Where repeats are few, this is `data` itself.
    """
    distinct, question = np.unique(data.kind.keys(data.rows), return_inverse=True)
    if len(distinct) >= MOSTLY_DISTINCT * len(data):
        return data
    picks = question * data.n + data.kind.first_picks(data.rows)
    _, example, votes = np.unique(picks, return_index=True, return_counts=True)
    most = np.zeros(len(distinct), int)
    np.maximum.at(most, question[example], votes)
    leading = example[votes == most[question[example]]]
    winners = leading[np.bincount(question[leading])[question[leading]] == 1]
    # A majority's answer has no participant and no layout.
    return Data.of(data.kind, data.n, data.rows[np.sort(winners)], features=data.features)


def _gain_by_sides(data: Data) -> float:
    """The log likelihood gained from knowing only how often each person picks the first option."""
    from scipy.special import betaln

    known, even = data.shown_first != NONE, data.kind.chance
    count = np.bincount(data.who[known], minlength=len(data.names))
    first = np.bincount(data.who[data.shown_first == 0], minlength=len(data.names))
    by_habit = betaln(first + 0.5, count - first + 0.5) - betaln(0.5, 0.5)
    by_guessing = first * math.log(even) + (count - first) * math.log(1 - even)
    return float(np.maximum(by_habit - by_guessing, 0).sum())


def _draw(beliefs: Beliefs, group: Ints, rng: np.random.Generator) -> Floats:
    """A draw from the beliefs. Groups that no answer connects are rotated and shifted at random."""
    points = beliefs.sample(rng)
    labels, sizes = np.unique(group, return_counts=True)
    spread = points.std()
    for label in labels[(sizes > 1) & (labels != labels[sizes.argmax()])]:
        turn = np.linalg.svd(rng.normal(size=(beliefs.dim, beliefs.dim)))
        shift = spread * rng.normal(size=beliefs.dim)
        points[group == label] = points[group == label] @ turn.U @ turn.Vh + shift
    return points
