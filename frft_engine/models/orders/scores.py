"""A Gaussian belief about the items' scores, by expectation propagation (Minka, 2001).

Lower scores go first. `update` goes round three steps: it refits each answer's site to its cavity
(`cavities`), the prior to what the sites say of the items (`prior`), and the errors to how well the
cavities predict their answers (`noise`, `repeats`).
"""

import math
from typing import NamedTuple

import numpy as np

from frft_engine.common.arrays import Floats, Ints
from frft_engine.models.likelihood import Probit
from frft_engine.models.orders import noise, prior, repeats
from frft_engine.models.orders.band import Band, gaps
from frft_engine.models.orders.cavities import Cavities, ListCavities, PairCavities
from frft_engine.models.orders.data import Data
from frft_engine.models.orders.errors import Errors, Judging
from frft_engine.models.orders.prior import Covariance, Predictors, Prior

PAIRS_FOR_A_MEDIAN = 2000

# Calibrated by benchmarks/sorter.py:
SWEEPS = 4
STEP = 0.5  # all sites change at once, so full steps would overshoot
REPEATS_STEP = 2  # of all the answers to one question together
NOISE_FROM = 5  # `Data.depth`, which is then about three answers per item
# A round of sweeps takes in about this share of changed answers; more of them get more rounds.
SHARE_PER_ROUND, MOST_ROUNDS = 0.1, 10
FIRST_ROUNDS = 5  # in the update that first learns the noise
PINNED = 0.97  # sigma is measured once its likely value is this share of its largest
FIRST_GUESS = Probit(sigma=0.1, lapse=0.03)
CONNECTING = 0.5  # the share of the scores' variance from which features connect all items


class Scores(NamedTuple):
    """The fitted scores, errors and sites. A sorter stores these between plans, by field name."""

    mean: Floats
    likelihood: Probit  # the group's sigma and lapse
    spread: float  # the true scores' deviation, in the units of `mean` and of the likelihood
    log_odds: float  # that the answers follow an order, against their being guesses
    # The sites, in natural parameters, for each of `Data.pairs`; and the ids of their questions.
    precision: Floats
    pull: Floats
    questions: Ints
    prior: Prior = Prior()
    errors: Errors = Errors()
    knows_its_noise: bool = False
    is_noisy: bool = False  # whether the answers show a sigma, and not just an upper bound on it
    is_divided: bool = False  # whether the participants form two camps, and so all count alike

    @classmethod
    def blank(cls) -> "Scores":
        return cls(np.zeros(0), FIRST_GUESS, 1, 0, np.zeros(0), np.zeros(0), np.zeros(0, int))

    @property
    def noise(self) -> Probit:
        """The likelihood for scores of deviation 1. Answers fix only the ratio of sigma to that."""
        return Probit(self.likelihood.sigma / self.spread, self.likelihood.lapse)

    @property
    def order(self) -> Ints:
        return np.argsort(self.mean, kind="stable")


class Belief(NamedTuple):
    """`Scores`, with their answers and the covariance that their sites give."""

    scores: Scores
    data: Data
    covariance: Covariance

    def judging(self) -> Judging:
        return self.scores.errors.judging(self.scores.likelihood, self.data)

    def cavities(self) -> Cavities:
        scores, data, covariance = self
        kind = PairCavities if data.kind.options == 2 else ListCavities
        moments = gaps(scores.mean, data.pairs), covariance.gap_variance(data.pairs)
        answers = np.maximum(data.weights, 1).repeat(len(data.places))  # only one is taken out
        return kind.of(data, *moments, scores.precision / answers, scores.pull / answers)

    @property
    def trust(self) -> float:
        """The probability that the answers follow an order, and are not all guesses."""
        from scipy.special import expit

        is_open = self.scores.knows_its_noise and not self.data.is_consistent
        return float(expit(self.scores.log_odds)) if is_open else 1.0

    @property
    def has_features(self) -> bool:
        return bool(self.covariance.predictors.values.shape[1] > 1)

    @property
    def spread(self) -> float:
        """The true scores' deviation."""
        return math.sqrt(self.scores.mean.var() + self.covariance.centred_variance().mean())

    @property
    def groups(self) -> Ints:
        """`Data.groups`; but features that explain most of the scores connect all the items."""
        if self.has_features and self.scores.prior.explained > CONNECTING:
            return np.zeros(self.data.n, int)
        return self.data.groups


def update(last: Scores, data: Data, predictors: Predictors) -> Belief:
    """Bring the scores up to date with the answers, and with any items that were added."""
    scores, changed = _matched(last, data)
    scores = scores._replace(prior=scores.prior.matched(predictors))
    rounds = math.ceil(changed / max(len(data), 1) / SHARE_PER_ROUND)
    if scores.knows_its_noise and not last.knows_its_noise:
        rounds = max(rounds, FIRST_ROUNDS)  # every site so far rests on the first guess
    belief = solved(scores, data, predictors)
    for _ in range(min(rounds, MOST_ROUNDS) if len(data) else 0):
        for sweep in range(SWEEPS):  # the prior takes every other one, since it changes slowly
            belief = solved(_swept(belief, learns_prior=sweep % 2 == 1), data, predictors)
        belief = belief._replace(scores=_with_errors_learned(belief))
    return belief


def _swept(belief: Belief, learns_prior: bool) -> Scores:
    """One refit of the sites. Its large arrays are freed before the next covariance is made."""
    cavities, judging = belief.cavities(), belief.judging()
    step = np.minimum(STEP, REPEATS_STEP / belief.data.copies)  # a question's repeats push as one
    scores = with_sites(belief, cavities, judging, step)
    if learns_prior:
        scores, _ = with_prior_learned(belief._replace(scores=scores), cavities, judging)
    return scores


def _matched(last: Scores, data: Data) -> tuple[Scores, int]:
    """`last` with a score per item and a site per answer, and how many sites came or went."""
    _, then, now = np.intersect1d(
        last.questions, data.questions, assume_unique=True, return_indices=True
    )
    dropped, added = len(last.questions) - len(then), len(data) - len(now)
    if dropped > SHARE_PER_ROUND * len(last.questions):  # the remaining sites depend on them
        return _matched(Scores.blank(), data)
    size = len(data.places)
    sites = np.zeros((2, len(data), size))
    sites[:, now] = np.reshape([last.precision, last.pull], (2, -1, size))[:, then]
    tie_width = (last.errors.tie_width or last.likelihood.sigma) if data.ties.any() else 0
    matched = last._replace(
        mean=np.r_[last.mean, np.zeros(data.n - len(last.mean))],
        precision=sites[0].ravel(),
        pull=sites[1].ravel(),
        questions=data.questions,
        errors=last.errors._replace(tie_width=tie_width),
        knows_its_noise=last.knows_its_noise or data.depth >= NOISE_FROM,
    )
    return matched, added + dropped


def solved(scores: Scores, data: Data, predictors: Predictors) -> Belief:
    covariance = covariance_of(scores, data.pairs, scores.precision, predictors)
    mean, weights = covariance.means(scores.pull, scores.mean)
    scores = scores._replace(mean=mean, prior=scores.prior._replace(weights=weights))
    return Belief(scores, data, covariance)


def covariance_of(
    scores: Scores, pairs: Ints, precision: Floats, predictors: Predictors
) -> Covariance:
    """With this precision on each pair's gap."""
    band = Band(scores.order, pairs, precision, 1 / scores.prior.variance)
    return Covariance(band, scores.prior, predictors)


def with_sites(
    belief: Belief, cavities: Cavities, judging: Judging, step: Floats | float
) -> Scores:
    """With each site moved by this share of the way to what its cavity asks for."""
    scores, data, _ = belief
    size = len(data.places)
    steps, weights = np.broadcast_to(step, len(data)).repeat(size), data.weights.repeat(size)
    precision, pull = cavities.sites(judging, data.weights)
    return scores._replace(
        precision=scores.precision + steps * (weights * precision - scores.precision),
        pull=scores.pull + steps * (weights * pull - scores.pull),
    )


def with_prior_learned(
    belief: Belief, cavities: Cavities, judging: Judging
) -> tuple[Scores, float]:
    """Also the factor by which that has rescaled the scores."""
    scores, data, covariance = belief
    surprises = data.weights * np.log(data.guessed / judging.chance(cavities.attentive(judging)))
    surprise = np.bincount(data.rows.ravel(), surprises.repeat(data.kind.options), data.n)
    found, scale = prior.learned(scores.prior, covariance, scores.mean, surprise.astype(float))
    precision, pull = scores.precision / scale**2, scores.pull / scale
    mean = scale * scores.mean
    return scores._replace(prior=found, mean=mean, precision=precision, pull=pull), scale


def with_people_learned(
    belief: Belief, cavities: Cavities, judging: Judging, group: Probit, copying: Floats
) -> Errors:
    """The width of a tie, and each participant's errors, given the group's."""
    scores, data, covariance = belief
    people, tie_width = scores.errors.people.among(data.names, *group), scores.errors.tie_width
    doubt = np.median(covariance.gap_variance(data.pairs[:: 1 + len(data) // PAIRS_FOR_A_MEDIAN]))
    width = math.sqrt(group.sigma**2 + doubt + np.mean(people.lean**2))
    sigma, lapse = np.full((len(data.names), 2), group).T
    lean = noise.leans(cavities, data, judging, people, width)
    errors = Errors(
        people._replace(sigma=sigma, lapse=lapse, lean=lean),
        tie_width and noise.tie_width(cavities, data, judging, tie_width),
        copying,
    )
    if len(data.names) > 1 and scores.knows_its_noise and not scores.is_divided:
        return errors._replace(people=noise.own_errors(cavities, data, group, errors))
    return errors


def _with_errors_learned(belief: Belief) -> Scores:
    scores, data, covariance = belief
    cavities, judging, errors = belief.cavities(), belief.judging(), scores.errors
    copied = errors.fresh(data.earlier) * (data.agreeing @ errors.copying)
    fresh = 1 - copied / judging.chance(cavities.attentive(judging))
    group, likely_sigma, log_odds = noise.group_noise(
        cavities, data, judging, fresh, noise.Grid.of_a_sorter(data)
    )
    # The first answers, and all of a plain sort's, are ones that the others cannot predict. That
    # looks like noise.
    if not scores.knows_its_noise:
        group = Probit(min(group.sigma, FIRST_GUESS.sigma), FIRST_GUESS.lapse)
    elif data.is_consistent:
        group = Probit(*map(min, group, FIRST_GUESS))
    sharpness = min(likely_sigma / group.sigma, 1)

    moments = gaps(scores.mean, data.pairs), covariance.gap_variance(data.pairs)
    known = errors._replace(people=errors.people.among(data.names, *group))
    copying = repeats.copying(
        data, cavities, (*moments, scores.precision, scores.pull), known, sharpness
    )
    errors = with_people_learned(belief, cavities, judging, group, copying)
    return scores._replace(
        likelihood=group,
        spread=belief.spread,
        log_odds=log_odds,
        errors=errors,
        is_noisy=scores.knows_its_noise and not data.is_consistent and sharpness > PINNED,
    )
