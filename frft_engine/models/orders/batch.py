"""Fit the model of `scores` to a finished table of answers, all at once.

A sorter takes a few short steps after each answer, from where it stood. Here there is no such
start, and there may be millions of answers. So equal ones are counted, the steps are long, and they
go on until the scores stand still. What repeats have in common is left to `clusters`.
"""

import numpy as np

from frft_engine.common import progress
from frft_engine.common.arrays import Floats
from frft_engine.models.features import Features
from frft_engine.models.likelihood import Probit
from frft_engine.models.orders import noise
from frft_engine.models.orders.cavities import PairCavities
from frft_engine.models.orders.clusters import Clusters, Variances
from frft_engine.models.orders.data import Data
from frft_engine.models.orders.errors import Errors
from frft_engine.models.orders.prior import Predictors, Prior
from frft_engine.models.orders.scores import (
    Belief,
    Scores,
    solved,
    with_people_learned,
    with_prior_learned,
    with_sites,
)

# Calibrated by benchmarks/ranking.py:
# A log-normal prior on sigma. The fit starts from its median.
USUAL_SIGMA, SIGMA_DEVIATION = 1.0, 1.0
FIRST_LAPSE = 0.01
STEP = 0.8
MOST_ROUNDS = 25
SETTLED = 0.1  # a round's root mean square change of the scores, in their standard errors
CLEAR, MOST_SUSPECTS = 0.999, 4  # with less trust, it tries without each of so many participants
AGAINST, OF_A_CAMP = 2, 3  # of `_agreement`
HARMLESS = 0.04  # a share of the answers, or of the people, that chance could put against the order
MAJORITY = 1.5  # times as many people must go with the order as against it
SET_ASIDE = 0.001  # the weight of the others' answers then


def fit(data: Data, features: Features | None = None) -> Belief:
    """The belief has the `counted` answers. It does not depend on the order of the rows.

    A participant who goes against the order would pass for noise, and blur everyone's answers. So
    such people are set aside, if they are clearly the fewer. Two camps of a size are averaged.
    """
    data = data.counted()
    predictors = Predictors.of_a_table(data, features)
    start = _start(data, predictors)
    belief = _settled(start, data, predictors)
    shares = np.bincount(data.who, data.counts, len(data.names)) / max(data.total, 1)
    if np.count_nonzero(shares) < 2:
        return belief
    clearest = belief
    if belief.trust < CLEAR:  # opposite views may have cancelled, and then nobody seems against
        for suspect in np.lexsort((_agreement(belief), -shares.round(1)))[:MOST_SUSPECTS]:
            if shares[suspect] > HARMLESS:
                without = _settled(
                    start, data, predictors, np.where(data.who == suspect, SET_ASIDE, 1)
                )
                clearest = max(clearest, without, key=lambda each: each.scores.log_odds)
    agreement = _agreement(clearest)
    if np.tanh(agreement / 2).sum() < -0.5:  # it has followed a few people who gave many answers
        agreement = -agreement
    is_against = agreement < -AGAINST
    if shares[is_against].sum() <= HARMLESS:
        return belief
    # Someone counts as a whole supporter once they clearly agree, and guessers cancel out.
    if np.tanh(agreement[~is_against] / 2).sum() >= MAJORITY * is_against.sum():
        return _settled(start, data, predictors, np.where(is_against, SET_ASIDE, 1)[data.who])
    if min(np.mean(agreement < -OF_A_CAMP), np.mean(agreement > OF_A_CAMP)) > HARMLESS:
        return _settled(start._replace(is_divided=True), data, predictors)
    return belief


def _settled(
    start: Scores, data: Data, predictors: Predictors, shares: Floats | float = 1
) -> Belief:
    """Each answer counts by its entry's share."""
    data = data.weighted(shares * data.weights)
    belief = solved(start, data, predictors)
    if not len(data):
        return belief
    clusters, variances = Clusters(data), Variances()
    belief = _swept(_swept(belief, 1), 1)
    for number in range(MOST_ROUNDS):
        progress.tell(f"round {number + 1}")
        before = belief.scores
        weights, variances = clusters.weights(belief, variances)
        belief = _swept(_learned(_reweighted(belief, weights)), STEP)
        if _has_settled(belief, before):
            break
    return belief._replace(scores=belief.scores._replace(spread=belief.spread))


def _start(data: Data, predictors: Predictors) -> Scores:
    from scipy.special import ndtri

    tied = data.counts @ data.ties / (data.total + 1)
    width = float(ndtri((1 + tied) / 2) * np.hypot(USUAL_SIGMA, np.sqrt(2)))
    return Scores.blank()._replace(
        mean=np.zeros(data.n),
        likelihood=Probit(USUAL_SIGMA, FIRST_LAPSE),
        precision=np.zeros(len(data.pairs)),
        pull=np.zeros(len(data.pairs)),
        questions=data.questions,
        prior=Prior().matched(predictors),
        errors=Errors(tie_width=width),
        knows_its_noise=True,
    )


def _agreement(belief: Belief) -> Floats:
    """How far each participant agrees with the other answers, in standard deviations of a coin."""
    data, cavities = belief.data, belief.cavities()
    margin = (
        cavities.margin
        if isinstance(cavities, PairCavities)
        else cavities.mean[:, -1] - cavities.mean[:, 0]
    )
    votes = np.tanh(margin) * ~data.ties
    total, squares = (
        np.bincount(data.who, data.counts * each, len(data.names)) for each in (votes, votes**2)
    )
    return np.asarray(total / np.sqrt(squares + 1e-12))


def _swept(belief: Belief, step: float) -> Belief:
    scores = with_sites(belief, belief.cavities(), belief.judging(), step)
    return solved(scores, belief.data, belief.covariance.predictors)


def _reweighted(belief: Belief, weights: Floats) -> Belief:
    scores, data, covariance = belief
    if np.allclose(weights, data.weights, rtol=0.01):
        return belief
    change = (weights / data.weights).repeat(len(data.places))
    scores = scores._replace(precision=change * scores.precision, pull=change * scores.pull)
    return solved(scores, data.weighted(weights), covariance.predictors)


def _learned(belief: Belief) -> Belief:
    """With the errors and the prior learned anew, and a sweep under those."""
    scores, data, covariance = belief
    cavities, judging = belief.cavities(), belief.judging()
    grid = noise.Grid.near(scores.likelihood.sigma, USUAL_SIGMA, SIGMA_DEVIATION)
    found = noise.group_noise(cavities, data, judging, data.weights, grid)
    group = Probit(found.likely_sigma, found.likelihood.lapse)
    errors = with_people_learned(belief, cavities, judging, group, scores.errors.copying)
    belief = belief._replace(scores=scores._replace(likelihood=group, errors=errors))
    judging = belief.judging()
    belief = belief._replace(scores=with_sites(belief, cavities, judging, STEP))
    scores, scale = with_prior_learned(belief, cavities, judging)
    # Answers fix only the ratio of the noise to the scores, so the two are rescaled together.
    scores = scores._replace(
        likelihood=Probit(scale * group.sigma, group.lapse),
        errors=errors.scaled(scale),
        log_odds=found.log_odds,
    )
    return solved(scores, data, covariance.predictors)


def _has_settled(belief: Belief, before: Scores) -> bool:
    now = belief.scores
    ratio = now.likelihood.sigma / before.likelihood.sigma
    change = np.mean((now.mean - ratio * before.mean) ** 2 / belief.covariance.centred_variance())
    return bool(change < SETTLED**2)
