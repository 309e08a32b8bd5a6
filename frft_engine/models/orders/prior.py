"""What the scores are expected to be before any answer: a regression on what is known of the items.

    score = predictors · weights + residual

The predictors are the items' features, and their places in the order that they were given in. The
variances of the weights and of the residuals are learned, so predictors that say nothing cost next
to nothing. A share of the items are *strays*, whose residuals are as wide as all the scores, so
that one item far from its expected place does not make its answers look like slips.
"""

from typing import NamedTuple

import numpy as np

from frft_engine.common.arrays import Floats, Ints, group_means
from frft_engine.models.features import Features
from frft_engine.models.orders.band import Band, gaps
from frft_engine.models.orders.data import Data

MOST_FEATURES = 256  # principal components; a plan's time grows with them
STEPS = 1.3 ** np.arange(-4, 5)  # times the last variance of the residuals
STRAY_SHARES = np.array([0.001, 0.01, 0.05, 0.2])
NUMBERS_AT_A_TIME = 2**17
CUT_WIDTH = 3  # which lets the two sides' means differ by over a deviation of the scores

# Calibrated by benchmarks/richer_sorts.py:
ORDER_VARIANCE = 0.3  # of the given order's weight
# The share of the scores' variance that features are expected to explain, and how many well
# determined weights that guess is worth.
FEATURE_VARIANCE, FEATURE_WEIGHTS = 0.3, 0.5
DRIFT = 1.0  # the deviation of one update's change to the log of the residuals' variance


class Predictors(NamedTuple):
    """A row per item. The first column is the given order, which is 0 for the items added since."""

    values: Floats
    listed: int  # how many items were given at the start

    @classmethod
    def of(cls, n: int, listed: int, features: Features | None) -> "Predictors":
        places = np.arange(listed)[:, None]
        values = np.r_[(places - places.mean()) / places.std(), np.zeros((n - listed, 1))]
        if features is not None:
            values = np.c_[values, features.predictors[:, :MOST_FEATURES]]
        return cls(values, listed)

    @classmethod
    def of_a_table(cls, data: Data, features: Features | None) -> "Predictors":
        """A table has no given order. In its place is the side of a weak cut, if there is one.

        Two studies that few answers join need not be alike, so only those answers may place them.
        """
        values = cls.of(data.n, data.n, features).values
        values[:, 0] = 0
        if (cut := data.graph.weak_cut) and cut.answers:
            values[cut.items, 0] = CUT_WIDTH
        return cls(values - values.mean(axis=0), data.n)


class Prior(NamedTuple):
    """What has been learned for the regression. All scores together have variance 1."""

    variance: Floats = np.zeros(0)  # of each item's residual
    weights: Floats = np.zeros(0)
    usual_variance: float = 1  # of the residual of an item that is no stray
    feature_variance: float = FEATURE_VARIANCE  # of each feature's weight

    def matched(self, predictors: Predictors) -> "Prior":
        """For these items, of which some may be new. Those change the features' components."""
        n, columns = predictors.values.shape
        if len(self.variance) == n:
            return self
        return self._replace(
            variance=np.r_[self.variance, np.ones(n - len(self.variance))],
            weights=np.zeros(columns),
        )

    @property
    def explained(self) -> float:
        """The share of the scores' variance that the features explain."""
        return float(np.clip(1 - self.usual_variance - self.weights[0] ** 2, 0, 1))

    @property
    def weight_variances(self) -> Floats:
        return np.asarray(
            np.r_[ORDER_VARIANCE, np.full(len(self.weights) - 1, self.feature_variance)]
        )


class Covariance:
    """That of the scores: a `Band` for given weights, plus what doubt about the weights adds."""

    def __init__(self, band: Band, prior: Prior, predictors: Predictors) -> None:
        self._band, self._prior, self.predictors = band, prior, predictors
        x, precision = predictors.values, 1 / prior.variance[:, None]
        # How the mean scores move with each weight. Well compared items hardly do.
        self._moves = moves = band.solve(precision * x)
        held_back = x - moves
        curvature = moves.T @ band.by_answers(moves) + held_back.T @ (precision * held_back)
        root = np.linalg.cholesky(curvature + np.diag(1 / prior.weight_variances))
        self._root = np.linalg.inv(root).T  # times its transpose, the weights' covariance
        self._loadings = moves @ self._root

    def gap_variance(self, pairs: Ints) -> Floats:
        """The variance of the difference between the scores of each pair."""
        variance = self._band.gap_variance(pairs)
        step = NUMBERS_AT_A_TIME // len(self._root)
        for start in range(0, len(pairs), step):
            apart = gaps(self._loadings, pairs[start : start + step])
            variance[start : start + step] += np.einsum("ij,ij->i", apart, apart)
        return variance

    def item_variance(self) -> Floats:
        return np.asarray(self._band.item_variance() + (self._loadings**2).sum(axis=1))

    def centred_variance(self, groups: Ints | None = None) -> Floats:
        """Of each score less the mean of all, or of its group. Answers say nothing of that mean."""
        groups = np.zeros(len(self._loadings), int) if groups is None else groups
        loadings = self._loadings - group_means(self._loadings, groups)
        return np.asarray(self._band.centred_variance(groups) + (loadings**2).sum(axis=1))

    def residual_variance(self) -> Floats:
        loadings = self._loadings - self.predictors.values @ self._root
        return np.asarray(self._band.item_variance() + (loadings**2).sum(axis=1))

    def weight_variance(self) -> Floats:
        return np.asarray((self._root**2).sum(axis=1))

    def means(self, pull: Floats, start: Floats) -> tuple[Floats, Floats]:
        """Of the scores and of the weights. `pull` is each pair's precision times its mean gap."""
        band, prior, x = self._band, self._prior, self.predictors.values
        forces, expected = band.on_items(pull), x @ prior.weights
        mean = band.solve((forces + expected / prior.variance)[:, None], start[:, None])
        slope = self._moves.T @ (forces - band.by_answers(mean)[:, 0])
        slope += (x - self._moves).T @ ((mean[:, 0] - expected) / prior.variance)
        step = self._root @ ((slope - prior.weights / prior.weight_variances) @ self._root)
        return mean[:, 0] + self._moves @ step, prior.weights + step


def learned(
    last: Prior, covariance: Covariance, mean: Floats, surprise: Floats
) -> tuple[Prior, float]:
    """The prior with its variances learned anew, and the factor by which that rescales the scores.

    `surprise` is by item: the log odds that its answers are guesses, against their predictions.
    """
    from scipy.special import expit, logit

    (x, listed), n = covariance.predictors, len(mean)
    # What each item's answers say of its residual, in natural parameters.
    variance = covariance.residual_variance()
    precision = np.maximum(1 / variance - 1 / last.variance, 0)
    pull = (mean - x @ last.weights) / variance

    def fit(assumed: Floats | float) -> Floats:
        """Each item's log likelihood, if its residual has this variance."""
        widening = 1 + precision * assumed
        return np.asarray(assumed * pull**2 / widening - np.log(widening)) / 2

    # The given order says nothing of added items, so its part of their variance is residual.
    unlisted = last.weights[0] ** 2 * (np.arange(n) >= listed)
    grid = np.maximum(last.usual_variance * STEPS, 1 / n**2)  # about the gap between neighbours
    odds = np.exp((fit(grid[:, None] + unlisted) - fit(1)).clip(-50, 500))
    shares = STRAY_SHARES[:, None, None]
    fits = np.log(shares + (1 - shares) * odds).sum(axis=2) - (np.log(STEPS) / DRIFT) ** 2 / 2
    fits += np.log(grid)  # its prior is uniform, and the grid is geometric
    chances = np.exp(fits - fits.max())
    chances /= chances.sum()
    usual = float(np.exp(chances.sum(axis=0) @ np.log(grid)))
    share = np.exp(chances.sum(axis=1) @ np.log(STRAY_SHARES))
    # Answers that a narrow prior makes look like slips say nothing, but they are surprising.
    stray = expit(logit(share) + np.maximum(fit(1) - fit(usual + unlisted), surprise))

    # MacKay's rule (1992): the weights' squares over how many of them the answers determine.
    doubt = covariance.weight_variance()
    determined = (1 - doubt / last.weight_variances)[1:].sum()
    size = last.weights[1:] @ last.weights[1:]
    features = (size + FEATURE_WEIGHTS * FEATURE_VARIANCE) / (determined + FEATURE_WEIGHTS)

    total = np.var(x @ last.weights) + usual + doubt @ (x**2).mean(axis=0)
    scale = float(total**-0.5)
    variance = (usual + unlisted) ** (1 - stray)
    prior = Prior(
        variance / total, scale * last.weights, usual / total, max(features / total, 1e-3)
    )
    return prior, scale
