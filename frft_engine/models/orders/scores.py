"""A Gaussian belief about the items' scores, by expectation propagation (Minka, 2001).

Lower scores go first. `update` goes round three steps: it refits each answer's site to its cavity
(`cavities`), the prior to what the sites say of the items (`prior`), and the errors to how well the
cavities predict their answers (`noise`).
"""

import math
from typing import NamedTuple

import numpy as np

from frft_engine.common.arrays import Floats, Ints
from frft_engine.models.likelihood import Probit
from frft_engine.models.orders import noise, prior
from frft_engine.models.orders.band import Band, gaps
from frft_engine.models.orders.cavities import Cavities, ListCavities, PairCavities, cavity
from frft_engine.models.orders.data import Data
from frft_engine.models.orders.errors import Errors, Judging
from frft_engine.models.orders.prior import Predictors, Prior

QUANTILES = (np.arange(12) + 0.5) / 12  # of a gap, over which an integral is summed
MOST_REPEATS = 600  # answers that the weights of a copy are learned from

# Calibrated by benchmarks/sorter.py:
SWEEPS = 4
STEP = 0.5  # all sites change at once, so full steps would overshoot
NOISE_FROM = 5  # `Data.depth`, which is then about three answers per item
# A round of sweeps takes in about this share of changed answers; more of them get more rounds.
SHARE_PER_ROUND, MOST_ROUNDS = 0.1, 10
FIRST_ROUNDS = 5  # in the update that first learns the noise
FIRST_GUESS = Probit(sigma=0.1, lapse=0.03)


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
    prior: Prior = Prior.blank(0)
    errors: Errors = Errors()
    knows_its_noise: bool = False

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

    def scaled(self, scale: float) -> "Scores":
        """The same belief in other units, but for its prior."""
        errors = self.errors
        return self._replace(
            mean=scale * self.mean,
            spread=scale * self.spread,
            precision=self.precision / scale**2,
            pull=self.pull / scale,
            likelihood=Probit(scale * self.likelihood.sigma, self.likelihood.lapse),
            errors=errors._replace(
                people=errors.people.scaled(scale), tie_width=scale * errors.tie_width
            ),
        )


class Belief(NamedTuple):
    """`Scores`, with their answers and the covariance that their sites give."""

    scores: Scores
    data: Data
    band: Band

    def judging(self) -> Judging:
        return self.scores.errors.judging(self.scores.likelihood, self.data)

    def cavities(self) -> Cavities:
        scores, data, band = self
        kind = PairCavities if data.kind.options == 2 else ListCavities
        moments = gaps(scores.mean, data.pairs), band.gap_variance(data.pairs)
        return kind.of(data, *moments, scores.precision, scores.pull)


def update(last: Scores, data: Data, predictors: Predictors) -> Belief:
    """Bring the scores up to date with the answers, and with any items that were added."""
    scores, changed = _matched(last, data)
    rounds = math.ceil(changed / max(len(data), 1) / SHARE_PER_ROUND)
    if scores.knows_its_noise and not last.knows_its_noise:
        rounds = max(rounds, FIRST_ROUNDS)  # every site so far rests on the first guess
    belief = _solved(scores, data)
    for _ in range(min(rounds, MOST_ROUNDS)):
        for sweep in range(SWEEPS):
            cavities, judging = belief.cavities(), belief.judging()
            scores = _with_sites(belief.scores, *cavities.sites(judging))
            if sweep % 2:
                chances = judging.chance(cavities.attentive(judging))
                scores = _with_prior_learned(belief._replace(scores=scores), predictors, chances)
            belief = _solved(scores, data)
        belief = belief._replace(scores=_with_errors_learned(belief))
    return belief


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
        prior=last.prior.grown(data.n),
        errors=last.errors._replace(tie_width=tie_width),
        knows_its_noise=last.knows_its_noise or data.depth >= NOISE_FROM,
    )
    return matched, added + dropped


def _solved(scores: Scores, data: Data) -> Belief:
    band = Band(scores.order, data.pairs, scores.precision, scores.prior.precision)
    mean = band.mean(scores.pull, scores.prior.mean, scores.mean)
    return Belief(scores._replace(mean=mean), data, band)


def _with_sites(scores: Scores, precision: Floats, pull: Floats) -> Scores:
    """A damped step towards these sites."""
    return scores._replace(
        precision=scores.precision + STEP * (precision - scores.precision),
        pull=scores.pull + STEP * (pull - scores.pull),
    )


def _with_prior_learned(belief: Belief, predictors: Predictors, chances: Floats) -> Scores:
    """`chances` are those of the answers, by their cavities."""
    scores, data, band = belief
    by_answer = np.log(data.guessed / chances).repeat(data.kind.options)
    surprise = np.bincount(data.rows.ravel(), by_answer, data.n)
    found, scale = prior.learned(scores.prior, predictors, scores.mean, band.item_variance(), surprise)
    return scores.scaled(scale)._replace(prior=found)


def _with_errors_learned(belief: Belief) -> Scores:
    scores, data, band = belief
    cavities, judging, errors = belief.cavities(), belief.judging(), scores.errors
    chance = judging.chance(cavities.attentive(judging))
    copied = errors.fresh(data.earlier) * (data.agreeing @ errors.copying)
    group, likely_sigma, log_odds = noise.group_noise(cavities, data, judging, 1 - copied / chance)
    # The first answers, and all of a plain sort's, are ones that the others cannot predict. That
    # looks like noise.
    if data.is_consistent or not scores.knows_its_noise:
        group = Probit(*map(min, group, FIRST_GUESS))

    people = errors.people.among(data.names, *group)
    width = float(np.median(band.gap_variance(data.pairs)))
    scale = math.sqrt(group.sigma**2 + width + np.mean(people.lean**2))
    sigma, lapse = np.full((len(data.names), 2), group).T
    people = people._replace(sigma=sigma, lapse=lapse, lean=noise.leans(cavities, data, judging, people, scale))
    errors = errors._replace(people=people, copying=_copying(belief, cavities, min(likely_sigma / group.sigma, 1)))
    if errors.tie_width:
        errors = errors._replace(tie_width=noise.tie_width(cavities, data, judging, errors.tie_width))
    if len(data.names) > 1 and scores.knows_its_noise:
        errors = errors._replace(people=noise.own_errors(cavities, data, group, errors))

    # A common shift of all scores adds nothing to their spread.
    unknown = max(band.item_variance().mean() - 1 / scores.prior.precision.sum(), 0)
    spread = math.sqrt(scores.mean.var() + unknown)
    return scores._replace(likelihood=group, spread=spread, log_odds=log_odds, errors=errors)


def _copying(belief: Belief, cavities: Cavities, sharpness: float) -> Floats:
    """The weights of a copy.

    A Gaussian stays unsure of the sign of a small gap, so a pair's repeats would look like copies.
    So all of a pair's sites are taken out, and its answers are judged together, at draws of its gap.
    """
    from scipy.special import ndtri

    scores, data, band = belief
    keys, is_repeat = data.kind.keys(data.rows), data.earlier.any(axis=1)
    if data.is_consistent or not is_repeat.any():  # then no mistake is known to have been made
        return Errors().copying
    repeated = np.unique(keys[is_repeat])
    repeated = repeated[:: -(-2 * int(is_repeat.sum()) // MOST_REPEATS)]
    kept = np.flatnonzero(np.isin(keys, repeated))
    kept = kept[np.argsort(keys[kept], kind="stable")]
    question, own = np.searchsorted(repeated, keys[kept]), data.where(kept)
    judging = scores.errors._replace(copying=Errors().copying).judging(scores.likelihood, data).where(kept)
    judging = judging._replace(sigma=sharpness * judging.sigma)
    cavities = cavities.where(kept)
    if isinstance(cavities, ListCavities):
        return noise.copying(judging.chance(cavities.attentive(judging))[:, None], own, np.arange(len(kept)))
    sign = np.sign(own.rows[:, 1] - own.rows[:, 0])
    site = (np.bincount(question, each)[question] for each in (scores.precision[kept], sign * scores.pull[kept]))
    margin, variance = cavity(sign * gaps(scores.mean, own.rows), band.gap_variance(own.rows), *site)
    draws = sign * (margin + np.sqrt(variance) * ndtri(QUANTILES)[:, None])
    # Each draw stands for the stretch up to the next.
    chances = cavities._replace(margin=draws, variance=variance / len(QUANTILES) ** 2).attentive(judging)
    return noise.copying(judging.chance(chances).T, own, question)
