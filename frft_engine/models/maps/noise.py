"""Learn the noise, lapse and lean of a map's answers, for the group and for each participant.

The values are those that best predict each answer from its cavity. Fitted positions would not do:
they have already moved to satisfy that answer. `models.people` has the prior over participants.
"""

from typing import Any, NamedTuple

import numpy as np

from frft_engine.answers.kinds.similarity import Similarity
from frft_engine.common.arrays import Floats, Ints
from frft_engine.models.likelihood import FAR, Derivatives, Probit, RankedProbit
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.data import Data, scarcity
from frft_engine.models.people import OWN_LAPSES, OWN_SIGMAS, People, own_leans, own_noise

SIGMA_STEPS = np.array([0.6, 0.8, 1, 1.25, 1.6], np.float32)
SIGMA_RANGE = 1e-4, 10.0
LAPSES = np.array([1e-4, 0.003, 0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.2, 0.25, 0.3], np.float32)
ANSWERS_FOR_NOISE = 30_000
NUMBERS_AT_A_TIME = 2**18
MARGIN_STEPS = 128  # per standard deviation, in a table of log likelihoods

# Calibrated by benchmarks/defaults.py:
# Weak priors, which decide while answers are few. Sigma's is a gamma distribution with this mode,
# and the lapse is learned as if there had been so many more answers without one.
USUAL_SIGMA, CAREFUL = 0.3, 10
HIGH_SIGMA, HIGH_LAPSE = 1.0, 0.05  # at which a fit from a random start begins


class Cavities(NamedTuple):
    """Per answer, the belief about its gaps with that answer left out."""

    gaps: Floats  # (gaps, answers)
    covariance: Floats  # (gaps, gaps, answers)

    def where(self, kept: Any) -> "Cavities":
        return Cavities(*(np.ascontiguousarray(each[..., kept]) for each in self))

    def with_lean(self, people: People, data: Data) -> "Cavities":
        lean = people.lean[data.who].astype(np.float32)
        return self._replace(gaps=self.gaps + lean * data.side_signs)


def learned(beliefs: Beliefs, data: Data, cavities: Cavities) -> Beliefs:
    """The beliefs with the leans, the group's noise and each participant's learned anew."""
    # While beliefs are wide the likelihood is flat in sigma, which would drift to zero.
    floor = max(0.25 * float(np.sqrt(np.median(cavities.covariance[0, 0]))), SIGMA_RANGE[0])
    lean = _leans(beliefs, data, cavities)
    beliefs = beliefs._replace(people=beliefs.people_among(data.names)._replace(lean=lean))
    sigmas = np.clip(beliefs.sigma * SIGMA_STEPS, floor, SIGMA_RANGE[1])
    beliefs = _with_best(beliefs, data, cavities, sigmas, LAPSES)
    # With scarce answers, higher noise flattens the short axes, whose loss then passes for noise.
    held = scarcity(beliefs, data)
    beliefs = beliefs._replace(
        sigma=beliefs.sigma - held * max(beliefs.sigma - HIGH_SIGMA, 0),
        lapse=beliefs.lapse - held * max(beliefs.lapse - HIGH_LAPSE, 0),
    )
    if len(data.names) == 1:
        sigma, lapse = np.array([[beliefs.sigma], [beliefs.lapse]])
    else:
        sigma, lapse = _own_noise(beliefs, data, cavities.with_lean(beliefs.people, data), floor)
    return beliefs._replace(people=beliefs.people._replace(sigma=sigma, lapse=lapse))


def derivatives(people: People, data: Data, cavities: Cavities) -> Derivatives:
    """Of each answer's log likelihood at its cavity, under its participant's noise and lean."""
    sigma, lapse = (values[data.who].astype(np.float32) for values in (people.sigma, people.lapse))
    likelihood = RankedProbit(data.kind.options, data.kind.picks, sigma, lapse)
    return likelihood.derivatives(*cavities.with_lean(people, data))


def dispersion(beliefs: Beliefs, data: Data, cavities: Cavities) -> float:
    """The answers' squared forces over their Fisher information: about 1 if the noise is right."""
    found = derivatives(beliefs.people_among(data.names), data, cavities)
    return float((found.force**2).sum() / (np.trace(found.curvature).sum() + 1e-12))


def _with_best(
    beliefs: Beliefs, data: Data, cavities: Cavities, sigmas: Floats, lapses: Floats
) -> Beliefs:
    """The beliefs with the likeliest sigma and lapse and their score, from a sample of answers."""
    sample = slice(None, None, -(-len(data) // ANSWERS_FOR_NOISE))
    count, data = len(data), data.where(sample)
    cavities = cavities.where(sample).with_lean(beliefs.people_among(data.names), data)
    scores = log_likelihoods(data.kind, cavities, sigmas, lapses, np.array([0]))[..., 0] / len(data)
    prior = 2 * (np.log(sigmas) - sigmas / USUAL_SIGMA)[:, None] + CAREFUL * np.log1p(-lapses)
    i, j = np.unravel_index((scores + prior / count).argmax(), scores.shape)
    return beliefs._replace(
        sigma=float(sigmas[i]), lapse=float(lapses[j]), score=float(scores[i, j])
    )


def log_likelihoods(
    kind: Similarity, cavities: Cavities, sigmas: Floats, lapses: Floats, starts: Ints
) -> Floats:
    """Of the runs of answers that begin at `starts`, with the shape (sigmas, lapses, runs)."""
    from scipy.sparse import csr_array

    if kind.options > 2:
        grid = (RankedProbit(kind.options, kind.picks, sigma, lapses[:, None]) for sigma in sigmas)
        return np.array([np.add.reduceat(each.log_chance(*cavities), starts, 1) for each in grid])
    # With two options, only the standardised margin counts. So tally those, and look each one up.
    margins, variances, last = cavities.gaps[0], cavities.covariance[0, 0], FAR * MARGIN_STEPS
    table = np.log(Probit(MARGIN_STEPS, lapses).chance(np.arange(-last, last + 1.0)[:, None]))
    ones, bounds, found = np.ones(len(margins)), np.r_[starts, len(margins)], []
    for sigma in sigmas:
        steps = np.rint(MARGIN_STEPS * margins / np.sqrt(variances + sigma**2)).astype(int)
        tally = csr_array((ones, steps.clip(-last, last) + last, bounds), (len(starts), len(table)))
        found.append((tally @ table).T)
    return np.array(found)


def _own_noise(
    beliefs: Beliefs, data: Data, cavities: Cavities, floor: float
) -> tuple[Floats, Floats]:
    """Each participant's sigma and lapse."""
    sigmas = np.maximum(beliefs.sigma * OWN_SIGMAS, floor, dtype=np.float32)
    lapses = np.r_[beliefs.lapse, OWN_LAPSES].astype(np.float32)
    totals = np.zeros((len(sigmas), len(lapses), len(data.names)))
    by_person, step = np.argsort(data.who), NUMBERS_AT_A_TIME // len(cavities.gaps) ** 2
    for part in np.split(by_person, range(step, len(data), step)):
        people, starts = np.unique(data.who[part], return_index=True)
        own = cavities.where(part)
        totals[..., people] += log_likelihoods(data.kind, own, sigmas, lapses, starts)
    return own_noise(totals.reshape(-1, len(data.names)), sigmas, lapses)


def _leans(beliefs: Beliefs, data: Data, cavities: Cavities) -> Floats:
    """Each participant's lean."""
    people, side_signs = beliefs.people_among(data.names), data.side_signs
    if not side_signs.any():
        return np.zeros(len(data.names))
    found = derivatives(people, data, cavities)
    force = np.bincount(data.who, (found.force * side_signs).sum(axis=0), len(data.names))
    curvature = (found.curvature * side_signs * side_signs[:, None]).sum(axis=(0, 1))
    precision = np.bincount(data.who, curvature, len(data.names)).astype(float)
    return own_leans(people.lean, force.astype(float), precision, beliefs.sigma)
