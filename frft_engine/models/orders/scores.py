"""A Gaussian belief about the items' scores, by expectation propagation (Minka, 2001).

Lower scores go first, and an answer's margin is its loser's score less its winner's. Its "site" is
the Gaussian in that margin which stands in for it. Its "cavity" is the belief without that site.
"""

import math
from typing import NamedTuple

import numpy as np

from frft_engine.answers.table import Answers
from frft_engine.common.arrays import Floats, Ints
from frft_engine.models.likelihood import Probit
from frft_engine.models.orders.band import TINY, Band, gaps
from frft_engine.models.orders.noise import FIRST_GUESS, learn_noise

SWEEPS = 4
# All sites move at once, each as if the others stood still, so full steps would overshoot.
STEP = 0.5
MOST_NARROWING = 0.98  # the share of a margin's variance that one answer may remove
LEAST_SHARE = 0.1  # of their narrowing that answers keep, however many others look like flips
NOISE_FROM = 3  # answers per item
# A round of sweeps takes in about this share of changed answers; more of them get more rounds.
SHARE_PER_ROUND, MOST_ROUNDS = 0.1, 10


class Scores(NamedTuple):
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
        """For scores of deviation 1. Answers fix only that ratio, so the units drift."""
        return Probit(self.likelihood.sigma / self.spread, self.likelihood.lapse)

    @property
    def order(self) -> Ints:
        return np.argsort(self.mean, kind="stable")


class Belief(NamedTuple):
    scores: Scores
    pairs: Ints  # (winner, loser) of each site
    band: Band


def update(last: Scores, answers: Answers, *, consistent: bool = False) -> Belief:
    """Bring the scores up to date with the answers. `consistent`: one order agrees with all."""
    scores, changed = _matched(last, answers)
    rounds = math.ceil(changed / max(len(answers), 1) / SHARE_PER_ROUND)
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
    wider = variance / np.maximum(1 - precision * variance, 1e-3)
    return wider * (margin / variance - pull), wider


def _matched(last: Scores, answers: Answers) -> tuple[Scores, int]:
    """With a site for each of these answers; and how many sites were added or dropped."""
    _, then, now = np.intersect1d(
        last.questions, answers.question_ids, assume_unique=True, return_indices=True
    )
    precision, pull = np.zeros((2, len(answers)))
    precision[now], pull[now] = last.precision[then], last.pull[then]
    dropped, added = len(last.questions) - len(then), len(answers) - len(now)
    if dropped > SHARE_PER_ROUND * len(last.questions):  # the other sites have leaned on them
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
        # A plain sort asks only what its other answers leave open, which would pass for noise.
        likelihood = Probit(*map(min, likelihood, FIRST_GUESS))
    # A share of 1 / n of each item's variance moves all items together, and spreads nothing.
    unknown = max(belief.band.item_variance().mean() - 1 / n, 0)
    spread = math.sqrt(scores.mean.var() + unknown)
    return scores._replace(likelihood=likelihood, spread=spread, log_odds=log_odds)


def _refitted(belief: Belief) -> Scores:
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
    """An answer that looks like a flip widens the belief, by a precision that nothing can solve.

    The others narrow it that much less instead. Merely to drop it would make the belief too sure,
    and the more so the more answers are flipped.
    """
    positive = narrowing.clip(min=0)
    share = narrowing.sum() / max(positive.sum(), TINY)
    return np.asarray(positive * max(share, LEAST_SHARE))
