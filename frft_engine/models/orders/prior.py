"""What the scores are expected to be before any answer: a regression on what is known of the items.

    score = predictors · weights + residual

The predictors are the items' features, and their places in the order that they were given in. The
weights and the residuals' variance are learned, so predictors that say nothing cost next to nothing.
A share of the items are *strays*, of which the predictors say nothing, so that one item far from its
expected place does not make its answers look like slips.

It is one more factor in expectation propagation. Each item's answers send it a Gaussian message, and
it returns the item's prior as the other items' messages give it.
"""

from typing import NamedTuple

import numpy as np

from frft_engine.common.arrays import Floats
from frft_engine.models.features import Features

STEPS = 1.3 ** np.arange(-4, 5)  # times the last variance of the residuals
STRAY_SHARES = np.array([0.001, 0.01, 0.05, 0.2])
LEAST_DEVIATION_TIMES_N = 1  # of the residuals: about the gap between neighbours

# Calibrated by benchmarks/sorter.py:
ORDER_VARIANCE = 0.3  # of the given order's weight
FEATURE_VARIANCE = 0.5  # that the features are expected to explain, until answers tell
DRIFT = 1.0


class Predictors(NamedTuple):
    """A row per item. The first column is the given order, which is 0 for the items added since."""

    values: Floats
    listed: int  # how many items were given at the start

    @classmethod
    def of(cls, n: int, listed: int, features: Features | None) -> "Predictors":
        places = np.arange(listed)[:, None]
        order = np.r_[(places - places.mean()) / places.std(), np.zeros((n - listed, 1))]
        return cls(order if features is None else np.c_[order, features.predictors], listed)


class Prior(NamedTuple):
    """Each item's prior, and what was learned for it. All scores together have variance 1."""

    mean: Floats
    precision: Floats
    unexplained: float = 1  # the residuals' variance
    feature_variance: float = FEATURE_VARIANCE  # that of each feature's weight
    stray_share: float = 0.01

    @classmethod
    def blank(cls, n: int) -> "Prior":
        return cls(np.zeros(n), np.ones(n))

    def grown(self, n: int) -> "Prior":
        added = Prior.blank(n - len(self.mean))
        return self._replace(
            mean=np.r_[self.mean, added.mean], precision=np.r_[self.precision, added.precision]
        )


class Message(NamedTuple):
    """What each item's answers say of its score, in natural parameters."""

    precision: Floats
    pull: Floats

    def log_chance(self, mean: Floats | float, variance: Floats | float) -> Floats:
        """Under a Gaussian prior, up to a constant."""
        widening = 1 + self.precision * variance
        fit = variance * self.pull**2 + mean * (2 * self.pull - self.precision * mean)
        return np.asarray(fit / widening - np.log(widening)) / 2


def learned(last: Prior, predictors: Predictors, mean: Floats, variance: Floats, surprise: Floats) -> tuple[Prior, float]:
    """The prior, from the belief's means and variances; and the factor that rescaled the scores.

    `surprise` is by item: the log of how much likelier its answers are as guesses than as predicted.
    """
    precision = np.maximum(1 / variance - last.precision, 0)
    message = Message(precision, precision * mean + last.precision * (mean - last.mean))
    expected, doubt, feature_variance = _regression(last, predictors, message)

    n = len(mean)
    grid = np.maximum(last.unexplained * STEPS, (LEAST_DEVIATION_TIMES_N / n) ** 2)
    odds = np.exp((message.log_chance(expected, doubt + grid[:, None]) - message.log_chance(0, 1)).clip(-50, 50))
    shares = STRAY_SHARES[:, None, None]
    fits = np.log(shares + (1 - shares) * odds).sum(axis=2) - np.log(STEPS) ** 2 / (2 * DRIFT**2)
    weights = np.exp(fits - fits.max())
    weights /= weights.sum()
    unexplained = float(np.exp(weights.sum(axis=0) @ np.log(grid)))
    stray_share = float(np.exp(weights.sum(axis=1) @ np.log(STRAY_SHARES)))

    mean, precision = _with_strays(message, expected, doubt + unexplained, stray_share, surprise)
    scale = float(np.mean(expected**2 + doubt + unexplained)) ** -0.5
    return Prior(scale * mean, precision / scale**2, scale**2 * unexplained, scale**2 * feature_variance, stray_share), scale


def _regression(last: Prior, predictors: Predictors, message: Message) -> tuple[Floats, Floats, float]:
    """Each item's expected score and that guess's variance, from the other items' messages.

    Also the variance of the features' weights, by MacKay's rule (1992).
    """
    x = predictors.values
    trust = 1 / (1 + last.unexplained * message.precision)
    variances = np.r_[ORDER_VARIANCE, np.full(x.shape[1] - 1, last.feature_variance)]
    weight, target = trust * message.precision, trust * message.pull
    covariance = np.linalg.inv(np.diag(1 / variances) + (x.T * weight) @ x)
    weights = covariance @ (target @ x)
    own = ((x @ covariance) * x).sum(axis=1)
    rest = np.maximum(1 - weight * own, 1e-6)
    doubt = own / rest
    doubt[predictors.listed :] += weights[0] ** 2  # the given order says nothing of added items
    determined = (1 - covariance.diagonal()[1:] / last.feature_variance).sum()
    size = weights[1:] @ weights[1:]
    feature_variance = (size * x[:, 1:].shape[1] ** 0 + 1e-9) / (determined + 1e-9)
    return (x @ weights - own * target) / rest, doubt, float(np.clip(feature_variance, 1e-3, 3))


def _with_strays(message: Message, mean: Floats, variance: Floats, share: float, surprise: Floats) -> tuple[Floats, Floats]:
    """Each prior's mean and precision, moved to a stray's as far as the item seems to be one."""
    from scipy.special import expit, logit

    # Answers that a narrow prior makes look like slips send no message, but they are surprising.
    log_odds = np.maximum(message.log_chance(0, 1) - message.log_chance(mean, variance), surprise)
    stray = expit(logit(share) + log_odds)
    return (1 - stray) * mean, variance ** (stray - 1)
