"""A Gaussian belief about the items' scores, by expectation propagation (Minka, 2001).

Scores have a standard normal prior, and lower ones go first. An answer's margin is its loser's
score less its winner's, and its likelihood is `Probit`. Its *site* is the Gaussian in that margin
which approximates the likelihood, kept as a precision and a *pull* (precision times mean). Its
*cavity* is the belief without that site, which predicts the answer from all the others. The noise
is learned from those predictions.
"""

import math
from typing import NamedTuple

import numpy as np

from frft_engine.answers.table import Answers
from frft_engine.common.arrays import Floats, Ints
from frft_engine.models.likelihood import Probit
from frft_engine.models.orders.band import TINY, Band, gaps

LAPSES = np.r_[1e-5, 1e-4, 4e-4, 0.0015, 0.004, np.geomspace(0.01, 0.4, 13)]
# The grid of sigmas, from a tenth of the gap between neighbours (about 1 / n) to pure noise.
LEAST_SIGMA_TIMES_N, MOST_SIGMA, SIGMAS = 0.1, 30, 40
# Answers are counted by their standardised margin, so that each is looked at once per sigma.
BINS = np.linspace(-6, 6, 481)

# Calibrated by benchmarks/sorter.py:
SWEEPS = 4
STEP = 0.5  # all sites change at once, so full steps would overshoot
MOST_NARROWING = 0.98  # the share of a margin's variance that one answer may remove
LEAST_SHARE = 0.1  # the lower limit on the factor in `_without_negatives`
NOISE_FROM = 3  # answers per item
# A round of sweeps takes in about this share of changed answers; more of them get more rounds.
SHARE_PER_ROUND, MOST_ROUNDS = 0.1, 10
FIRST_ROUNDS = 5  # in the update that first learns the noise
FIRST_GUESS = Probit(sigma=0.1, lapse=0.03)
# A beta distribution for twice the lapse: mostly low, but anything is possible.
LAPSE_PRIOR = 0.3, 2


class Scores(NamedTuple):
    """The fitted scores, noise and sites. A sorter stores these between plans."""

    mean: Floats
    likelihood: Probit
    spread: float  # the true scores' deviation, in the units of `mean` and of the likelihood
    log_odds: float  # that the answers follow an order, against their being coin flips
    # The sites, in natural parameters, and the ids of their questions.
    precision: Floats
    pull: Floats
    questions: Ints

    @classmethod
    def blank(cls, n: int) -> "Scores":
        return cls(np.zeros(n), FIRST_GUESS, 1, 0, np.zeros(0), np.zeros(0), np.zeros(0, int))

    @property
    def knows_its_noise(self) -> bool:
        return len(self.questions) >= NOISE_FROM * len(self.mean)

    @property
    def errors(self) -> Probit:
        """The likelihood for scores of deviation 1. Answers fix only the ratio of sigma to that."""
        return Probit(self.likelihood.sigma / self.spread, self.likelihood.lapse)

    @property
    def order(self) -> Ints:
        return np.argsort(self.mean, kind="stable")


class Belief(NamedTuple):
    """`Scores`, with the covariance that their sites give."""

    scores: Scores
    pairs: Ints  # (winner, loser) of each site
    band: Band


def update(last: Scores, answers: Answers, *, consistent: bool = False) -> Belief:
    """Bring the scores up to date with the answers. `consistent`: one order agrees with all."""
    scores, changed = _matched(last, answers)
    rounds = math.ceil(changed / max(len(answers), 1) / SHARE_PER_ROUND)
    if scores.knows_its_noise and not last.knows_its_noise:
        rounds = max(rounds, FIRST_ROUNDS)  # every site so far rests on the first guess
    belief = _solved(scores, answers.rows)
    for _ in range(min(rounds, MOST_ROUNDS)):
        for _ in range(SWEEPS):
            belief = _solved(_refitted(belief), belief.pairs)
        if scores.knows_its_noise:
            belief = belief._replace(scores=_with_noise_learned(belief, consistent))
    return belief


def cavity(
    margin: Floats, variance: Floats, precision: Floats, pull: Floats
) -> tuple[Floats, Floats]:
    """The mean and variance of a margin, once its site (`precision`, `pull`) is taken out."""
    wider = variance / np.maximum(1 - precision * variance, 1e-3)
    return wider * (margin / variance - pull), wider


def _matched(last: Scores, answers: Answers) -> tuple[Scores, int]:
    """`last` with one site per answer, and how many sites were added or dropped."""
    _, then, now = np.intersect1d(
        last.questions, answers.question_ids, assume_unique=True, return_indices=True
    )
    precision, pull = np.zeros((2, len(answers)))
    precision[now], pull[now] = last.precision[then], last.pull[then]
    dropped, added = len(last.questions) - len(then), len(answers) - len(now)
    if dropped > SHARE_PER_ROUND * len(last.questions):  # the remaining sites depend on them
        return _matched(Scores.blank(len(last.mean)), answers)
    matched = last._replace(precision=precision, pull=pull, questions=answers.question_ids)
    return matched, added + dropped


def _solved(scores: Scores, pairs: Ints) -> Belief:
    band = Band(scores.order, pairs, scores.precision)
    return Belief(scores._replace(mean=band.mean(scores.pull, scores.mean)), pairs, band)


def _cavities(belief: Belief) -> tuple[Floats, Floats]:
    scores, pairs, band = belief
    return cavity(gaps(scores.mean, pairs), band.gap_variance(pairs), scores.precision, scores.pull)


def _with_noise_learned(belief: Belief, consistent: bool) -> Scores:
    scores, n = belief.scores, len(belief.scores.mean)
    likelihood, log_odds = learn_noise(*_cavities(belief), n)
    if consistent:
        # A plain sort asks only what its other answers cannot predict, which looks like noise.
        likelihood = Probit(*map(min, likelihood, FIRST_GUESS))
    # A variance of 1 / n is a common shift of all scores, which adds nothing to their spread.
    unknown = max(belief.band.item_variance().mean() - 1 / n, 0)
    spread = math.sqrt(scores.mean.var() + unknown)
    return scores._replace(likelihood=likelihood, spread=spread, log_odds=log_odds)


def _refitted(belief: Belief) -> Scores:
    """One damped update of every site, by matching moments."""
    scores, (margin, variance) = belief.scores, _cavities(belief)
    likelihood = scores.likelihood
    # The first two derivatives of the log of the answer's chance.
    slope = likelihood.slope(margin, variance) / likelihood.chance(margin, variance)
    curvature = slope * (slope + margin / (variance + likelihood.sigma**2))
    narrowing = _without_negatives(curvature * variance).clip(max=MOST_NARROWING)
    curvature, rest = narrowing / variance, 1 - narrowing
    precision, pull = curvature / rest, (slope + margin * curvature) / rest
    return scores._replace(
        precision=scores.precision + STEP * (precision - scores.precision),
        pull=scores.pull + STEP * (pull - scores.pull),
    )


def _without_negatives(narrowing: Floats) -> Floats:
    """Clip at 0, and scale the rest so that the sum stays the same.

    An answer that looks like a flip has a site of negative precision, which `Band` cannot take.
    Clipping alone would make the belief too narrow, the more so the more answers are flipped.
    """
    positive = narrowing.clip(min=0)
    share = narrowing.sum() / max(positive.sum(), TINY)
    return np.asarray(positive * max(share, LEAST_SHARE))


def learn_noise(margin: Floats, variance: Floats, n: int) -> tuple[Probit, float]:
    """From the cavities: the noise, and the log odds of an order against coin flips."""
    from scipy.special import betainc, logsumexp

    sigmas = np.geomspace(LEAST_SIGMA_TIMES_N / n, MOST_SIGMA, SIGMAS)
    counts = np.array([_binned(margin / np.sqrt(variance + sigma**2)) for sigma in sigmas])
    against_a_coin = np.log(2 * Probit(1, LAPSES[:, None]).chance(BINS)) @ counts.T
    edges = np.r_[0, np.sqrt(LAPSES[1:] * LAPSES[:-1]), 0.5]
    prior = np.outer(np.diff(betainc(*LAPSE_PRIOR, 2 * edges)), np.sqrt(sigmas))
    log_weights = np.log(prior / prior.sum()) + against_a_coin
    log_odds = float(logsumexp(log_weights))
    weights = np.exp(log_weights - log_odds)
    # A sigma far below the beliefs' width cannot be told from 0. The prior and the root mean square
    # keep it near the largest value that the answers allow, so that the beliefs stay wide enough.
    sigma = float(np.sqrt(weights.sum(axis=0) @ sigmas**2))
    return Probit(sigma, float(weights.sum(axis=1) @ LAPSES)), log_odds


def _binned(z: Floats) -> Floats:
    bins = np.rint((z.clip(BINS[0], BINS[-1]) - BINS[0]) / (BINS[1] - BINS[0])).astype(int)
    return np.bincount(bins, minlength=len(BINS)).astype(float)
