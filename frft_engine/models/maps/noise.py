"""Learn how noisy the answers are, as a whole and for each participant.

The noise is the one that best predicts each answer from all the others. A fit to the answers
themselves would not do: well-chosen questions are near-ties, and look like noise to any map that
has not been told their answers.

A participant's values are means over all that their answers leave possible, under a distribution
that is learned from the group. So they stay the group's until their answers say otherwise.
"""

from typing import Any, NamedTuple

import numpy as np

from frft_engine.common.arrays import Floats
from frft_engine.models.likelihood import Ranking, Weighed
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.data import Data
from frft_engine.models.people import People

SIGMA_STEPS = np.array([0.6, 0.8, 1, 1.25, 1.6], np.float32)
SIGMA_RANGE = 1e-4, 10.0
LAPSES = np.array([1e-4, 0.003, 0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.2, 0.25, 0.3], np.float32)
ANSWERS_FOR_NOISE = 30_000
# What one participant may have. Sigmas and leanings are in units of the group's sigma.
OWN_SIGMAS = np.array([0.35, 0.6, 1, 1.6, 2.6, 4.5], np.float32)
OWN_LAPSES = np.array([0.003, 0.03, 0.08, 0.17, 0.3, 0.5], np.float32)
LEAN_WIDTHS = np.array([0, 0.1, 0.3, 1, 3])
USUAL_PEOPLE = 2  # the distribution is learned as if so many more were just like the group
CLEAR_GAIN = 4  # in log likelihood; short of it, everyone is taken to be like the group
EM_ROUNDS = 30
NUMBERS_AT_A_TIME = 2**18


class Cavities(NamedTuple):
    """Per answer, the belief about its gaps with that answer left out."""

    gaps: Floats  # (gaps, answers)
    covariance: Floats  # (gaps, gaps, answers)

    def where(self, kept: Any) -> "Cavities":
        return Cavities(self.gaps[..., kept], self.covariance[..., kept])

    def leaning(self, people: People, data: Data) -> "Cavities":
        lean = people.lean[data.who].astype(np.float32)
        return self._replace(gaps=self.gaps + lean * data.favour)


def scored(beliefs: Beliefs, data: Data, cavities: Cavities) -> Beliefs:
    """With the noise as it is."""
    sigmas, lapses = np.array([[beliefs.sigma], [beliefs.lapse]], np.float32)
    return _with_best(beliefs, data, cavities, sigmas, lapses)


def learned(beliefs: Beliefs, data: Data, cavities: Cavities) -> Beliefs:
    # While beliefs are wide the likelihood is flat in sigma, which would drift to zero.
    floor = max(0.25 * float(np.sqrt(np.median(cavities.covariance[0, 0]))), SIGMA_RANGE[0])
    lean = _leanings(beliefs, data, cavities)
    beliefs = beliefs._replace(people=beliefs.people_among(data.names)._replace(lean=lean))
    sigmas = np.clip(beliefs.sigma * SIGMA_STEPS, floor, SIGMA_RANGE[1])
    beliefs = _with_best(beliefs, data, cavities, sigmas, LAPSES)
    if len(data.names) == 1:
        sigma, lapse = np.array([[beliefs.sigma], [beliefs.lapse]])
    else:
        sigma, lapse = _own_noise(beliefs, data, cavities.leaning(beliefs.people, data), floor)
    return beliefs._replace(people=beliefs.people._replace(sigma=sigma, lapse=lapse))


def weighed(people: People, data: Data, cavities: Cavities) -> Weighed:
    """Each answer, under its participant's noise and leaning."""
    sigma, lapse = (values[data.who].astype(np.float32) for values in (people.sigma, people.lapse))
    likelihood = Ranking(data.kind.options, data.kind.picks, sigma, lapse)
    return likelihood.weigh(*cavities.leaning(people, data))


def surprise(beliefs: Beliefs, data: Data, cavities: Cavities) -> float:
    """How hard the answers pull, each by itself, as a share of what their noise foretells."""
    said = weighed(beliefs.people_among(data.names), data, cavities)
    return float((said.force**2).sum() / (np.trace(said.curvature).sum() + 1e-12))


def _with_best(
    beliefs: Beliefs, data: Data, cavities: Cavities, sigmas: Floats, lapses: Floats
) -> Beliefs:
    sample = slice(None, None, -(-len(data) // ANSWERS_FOR_NOISE))
    data = data.where(sample)
    cavities = cavities.where(sample).leaning(beliefs.people_among(data.names), data)
    scores = _log_chances(data, cavities, sigmas, lapses).mean(axis=-1)
    i, j = np.unravel_index(scores.argmax(), scores.shape)
    return beliefs._replace(
        sigma=float(sigmas[i]), lapse=float(lapses[j]), score=float(scores[i, j])
    )


def _log_chances(data: Data, cavities: Cavities, sigmas: Floats, lapses: Floats) -> Floats:
    """Of shape (sigmas, lapses, answers)."""
    each = (Ranking(data.kind.options, data.kind.picks, s, lapses[:, None]) for s in sigmas)
    return np.array([one.log_chance(*cavities) for one in each])


def _own_noise(
    beliefs: Beliefs, data: Data, cavities: Cavities, floor: float
) -> tuple[Floats, Floats]:
    sigmas = np.maximum(beliefs.sigma * OWN_SIGMAS, floor, dtype=np.float32)
    lapses = np.r_[beliefs.lapse, OWN_LAPSES].astype(np.float32)
    totals = np.zeros((len(sigmas) * len(lapses), len(data.names)))
    step = NUMBERS_AT_A_TIME // len(cavities.gaps) ** 2
    for part in (slice(start, start + step) for start in range(0, len(data), step)):
        table = _log_chances(data.where(part), cavities.where(part), sigmas, lapses)
        rows = table.reshape(len(totals), -1)
        totals += [np.bincount(data.who[part], row, len(data.names)) for row in rows]
    usual = len(lapses) * OWN_SIGMAS.tolist().index(1)
    chances = _posterior(totals.T, usual).reshape(-1, len(sigmas), len(lapses))
    # A guesser's sigma could be anything, so each counts as far as its answers are earnest.
    earnest = chances @ (1.001 - 2 * lapses)
    return earnest.sum(axis=1) / (earnest @ (1 / sigmas)), chances.sum(axis=1) @ lapses


def _leanings(beliefs: Beliefs, data: Data, cavities: Cavities) -> Floats:
    """One step of Newton's method: for the group's, and then for each one's difference from it."""
    people, favour = beliefs.people_among(data.names), data.favour
    if not favour.any():
        return np.zeros(len(data.names))
    said = weighed(people, data, cavities)
    force = np.bincount(data.who, (said.force * favour).sum(axis=0), len(data.names)).astype(float)
    curvature = (said.curvature * favour * favour[:, None]).sum(axis=(0, 1))
    precision = np.bincount(data.who, curvature, len(data.names)).astype(float)
    pull, widths = force + precision * people.lean, beliefs.sigma * LEAN_WIDTHS
    lean = _shrunk(pull.sum(keepdims=True), precision.sum(keepdims=True), widths)
    if len(data.names) == 1:
        return lean
    return lean + _shrunk(pull - precision * lean, precision, widths)


def _shrunk(pull: Floats, precision: Floats, widths: Floats) -> Floats:
    """Means under a mixture of centred Gaussians, from Gaussian evidence in natural parameters."""
    variance = widths**2 / (1 + precision[:, None] * widths**2)
    fits = (pull[:, None] ** 2 * variance - np.log1p(precision[:, None] * widths**2)) / 2
    return np.asarray((_posterior(fits, usual=0) * variance).sum(axis=1) * pull)


def _posterior(log_likelihood: Floats, usual: int) -> Floats:
    """Per participant, the chance of each column. How common each is, is learned on the way."""
    people, columns = log_likelihood.shape
    likelihood = np.exp(np.maximum(log_likelihood - log_likelihood.max(axis=1, keepdims=True), -50))
    assumed = np.full(columns, 0.1 / columns) + USUAL_PEOPLE * (np.arange(columns) == usual)
    counts = assumed + people / columns
    for _ in range(EM_ROUNDS):
        chances = likelihood * counts
        chances /= chances.sum(axis=1, keepdims=True)
        counts = assumed + chances.sum(axis=0)
    gain = np.log(likelihood @ counts / counts.sum()).sum() - np.log(likelihood[:, usual]).sum()
    return np.asarray(chances) if gain > CLEAR_GAIN else np.eye(columns)[[usual] * people]
