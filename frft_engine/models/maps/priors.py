"""The priors on the items' positions, learned from the current beliefs (empirical Bayes).

Without features, a `Prior` is one Gaussian or a mixture. With them, it is a `Regression`:
position = features × W + a residual of the item's own. Both parts are Gaussian and shaped like the
map. Their `Widths` are learned, so useless features drop out. W is integrated out and never stored.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from frft_engine.common.arrays import Floats
from frft_engine.models.maps.beliefs import Beliefs, Widths

# Calibrated by benchmarks/bayes.py:
ITEMS_PER_COMPONENT = 10
MAX_COMPONENTS = 50
LOCAL_WEIGHT = 0.85  # the rest stays with the overall shape, so that an item can leave its cluster
EM_ROUNDS = 6


class Prior(NamedTuple):
    """A Gaussian per item, in natural parameters."""

    precision: Floats  # (n, dim, dim)
    pull: Floats  # (n, dim): precision times mean


def round_prior(beliefs: Beliefs) -> Prior:
    n, dim = beliefs.mean.shape
    return Prior(np.tile(np.eye(dim), (n, 1, 1)), np.zeros((n, dim)))


def shaped_prior(beliefs: Beliefs, scarcity: float = 0) -> Prior:
    """One Gaussian with the map's covariance, so that dimensions which no answer needs shrink."""
    n, dim = beliefs.mean.shape
    return Prior(np.tile(np.linalg.inv(shape_of(beliefs, scarcity)), (n, 1, 1)), np.zeros((n, dim)))


def shape_of(beliefs: Beliefs, scarcity: float = 0) -> Floats:
    """The map's covariance, scaled to a trace of `dim`. Every prior has that scale.

    An uncertain map underestimates its short axes, and a prior of its shape would flatten them
    further. So that is shrunk to (1 - r) shape + r I, where r is the square of the beliefs'
    `blur`, or of the answers' `scarcity` if that is more.
    """
    shape, roundness = _second_moment(beliefs), max(beliefs.blur, scarcity) ** 2
    shape *= (1 - roundness) * beliefs.dim / np.trace(shape)
    return np.asarray(shape + (roundness + 1e-3) * np.eye(beliefs.dim))


def complexity(beliefs: Beliefs) -> float:
    """What the evidence charges for the beliefs being narrower than their prior, in nats.

    A direction with a share s of its variance left costs (s - 1 - log s) / 2. That is its
    divergence from the prior, less what leaving each answer out has charged for it already.
    """
    root = np.linalg.inv(np.linalg.cholesky(_second_moment(beliefs)))
    left = np.linalg.eigvalsh(root @ beliefs.covariance @ root.T).clip(1e-12, 1)
    return float((left - 1 - np.log(left)).sum() / 2)


def local_prior(beliefs: Beliefs, rng: np.random.Generator) -> Prior:
    """A mixture of Gaussians, which follows clusters, and curved sheets such as a globe."""
    (n, dim), mean = beliefs.mean.shape, beliefs.mean.astype(np.float64)
    count = int(np.clip(n // ITEMS_PER_COMPONENT, 1, MAX_COMPONENTS))
    outer = (mean[:, :, None] * mean[:, None, :]).reshape(n, -1)
    moments = outer + beliefs.covariance.reshape(n, -1)
    pseudo_item = _second_moment(beliefs) * count ** (-2 / dim)
    seeds = mean[rng.choice(n, count, replace=False)]
    share = np.eye(count)[((seeds**2).sum(axis=1) - 2 * mean @ seeds.T).argmin(axis=1)]
    for _ in range(EM_ROUNDS):
        size = share.sum(axis=0) + 1e-6
        centre = share.T @ mean / size[:, None]
        scatter = (share.T @ moments).reshape(count, dim, dim)
        scatter -= size[:, None, None] * centre[:, :, None] * centre[:, None, :]
        precision = np.linalg.inv((scatter + pseudo_item) / (size + 1)[:, None, None])
        pull = (precision @ centre[:, :, None])[:, :, 0]
        log_height = (np.linalg.slogdet(precision)[1] - (pull * centre).sum(axis=1)) / 2
        constant = np.log(size) + log_height
        log_share = constant + mean @ pull.T - outer @ precision.reshape(count, -1).T / 2
        share = np.exp(np.maximum(log_share - log_share.max(axis=1, keepdims=True), -50))
        share /= share.sum(axis=1, keepdims=True)
    local = (share @ precision.reshape(count, -1)).reshape(n, dim, dim)
    overall = shaped_prior(beliefs).precision
    return Prior(LOCAL_WEIGHT * local + (1 - LOCAL_WEIGHT) * overall, LOCAL_WEIGHT * share @ pull)


def _second_moment(beliefs: Beliefs) -> Floats:
    mean = beliefs.mean.astype(np.float64)
    return np.asarray(mean.T @ mean / len(mean) + beliefs.covariance.mean(axis=0))


LEAST_SHARE = 1e-4  # of either part

# Calibrated by benchmarks/richer_simulated.py:
SOLVER_STEPS = 6
MOST_CHANGE = 1.5  # in a part's variance, in one step
NOISE_ERROR = 1.25  # the most dispersion that an error in the noise can account for
TILT_PRIOR, MOST_TILT_CHANGE = 0.5, 0.25  # its standard deviation; and its longest step


def weights(components: Floats, points: Floats, widths: Widths) -> Floats:
    """W's mean, given the positions' means. The components are orthogonal."""
    prior = widths.explained * _emphasis(components, widths.tilt)
    ridge = (components**2).sum(axis=0) + (1 - widths.explained) / prior
    return np.asarray(components.T @ points / ridge[:, None])


def _emphasis(components: Floats, tilt: float) -> Floats:
    """The prior variance of each row of W, such that features × W has variance 1."""
    variances = (components**2).mean(axis=0)
    return np.asarray(variances**tilt / (variances ** (1 + tilt)).sum())


class Regression:
    """The posterior of the positions under the features' prior, for one round of sweeps.

    W's covariance is exact if the items' precisions differ only by a factor. Its entries are then
    independent along suitable axes of the features and of the map.
    """

    def __init__(self, components: Floats, shape: Floats, widths: Widths, precision: Floats):
        self._widths, self._root = widths, np.linalg.cholesky(shape)
        self._variances = (components**2).mean(axis=0)
        self._emphasis = _emphasis(components, widths.tilt)
        components = components * np.sqrt(self._emphasis)
        information = np.einsum("nij,ij->n", precision, shape) / len(shape)
        information = information / (1 + (1 - widths.explained) * information)
        self._factors = information / (information.sum() or 1)
        strengths, self._axes = np.linalg.eigh(components.T * self._factors @ components)
        self._strengths = np.maximum(strengths, 0)
        self._features = (components @ self._axes).astype(np.float32)
        self._w: Floats | None = None  # the last solution, in the map's coordinates

    def __call__(self, mean: Floats, force: Floats, precision: Floats) -> tuple[Floats, Floats]:
        """Each item's mean and covariance, given the answers' `force` and `precision` at `mean`."""
        share, unit = self._widths.explained, np.eye(mean.shape[1])
        rest, pull = 1 - share, force + _times(precision, mean)
        precision = self._root.T @ precision @ self._root  # from here on, the prior is round
        damping = np.linalg.inv(unit + rest * precision)  # the residual absorbs part of a force
        amounts, turn = np.linalg.eigh((damping @ precision).sum(axis=0))
        root, amounts = self._root @ turn, np.maximum(amounts, 0)
        precision, damping = turn.T @ precision @ turn, turn.T @ damping @ turn
        pull, w_precision = pull @ root, self._strengths[:, None] * amounts
        variance = share / (1 + share * w_precision)  # of each entry of W

        start = np.zeros_like(variance) if self._w is None else self._w @ np.linalg.inv(root).T
        w = self._solved(damping @ precision, _times(damping, pull), variance, start)
        self._w = w @ root.T
        mean = _times(damping, self._features @ w.astype(np.float32) + rest * pull)

        # The variance that W adds to an item's prior, with that item's own answers left out of W.
        from_w = self._features**2 @ variance.astype(np.float32)
        from_w = from_w / np.maximum(1 - from_w * self._factors[:, None] * amounts, 1e-5)
        covariance = np.linalg.inv(precision + unit / (rest + from_w + 1e-9)[:, None])

        # Kept for `revised`, in whitened coordinates.
        self._forces_on_w, self._expected_on_w = w / share, w_precision * variance / share
        self._w_narrowings = share / variance
        self._on_items = pull - _times(precision, mean), precision, covariance
        return mean @ root.T, root @ covariance @ root.T

    def _solved(self, precision: Floats, pull: Floats, variance: Floats, start: Floats) -> Floats:
        features, shape = self._features, (variance.size, variance.size)

        def stiffness(flat: Floats) -> Floats:
            w = flat.reshape(variance.shape)
            forces = _times(precision, features @ w.astype(np.float32)).astype(np.float32)
            return np.ravel(features.T @ forces + w / self._widths.explained)

        solution, _ = cg(
            LinearOperator(shape, stiffness, dtype=float),
            (features.T @ pull.astype(np.float32)).ravel().astype(float),
            start.ravel(),
            M=LinearOperator(shape, lambda flat: flat * variance.ravel(), dtype=float),
            maxiter=SOLVER_STEPS * (3 if self._w is None else 1),
        )
        return np.asarray(solution.reshape(variance.shape))

    def complexity(self) -> float:
        """As the function `complexity`, at the last call, for W and the residuals together."""
        _, precision, covariance = self._on_items
        residuals = np.eye(len(self._root)) + (1 - self._widths.explained) * precision
        narrowing = np.log(self._w_narrowings).sum() + np.linalg.slogdet(residuals)[1].sum()
        return float(narrowing - (precision * covariance).sum()) / 2

    def revised(self, dispersion: float) -> Widths:
        """The widths after one step of Fisher scoring on the marginal likelihood, at the last call.

        A part widens if the forces on it are stronger than expected. An error in the noise scales
        all forces too, so the expectation for the residuals is multiplied by the answers'
        `dispersion`. That is clipped, since beyond `NOISE_ERROR` it points to a wrong residual
        variance instead.
        """
        dispersion = float(np.clip(dispersion, 1 / NOISE_ERROR, NOISE_ERROR))
        (share, tilt), (forces, precision, covariance) = self._widths, self._on_items
        expected = precision - precision @ covariance @ precision
        surplus = (forces**2).sum() - dispersion * np.einsum("nii->", expected)
        rest = _stepped(1 - share, surplus, (expected**2).sum())

        forces, expected = self._axes @ self._forces_on_w, self._axes**2 @ self._expected_on_w
        levels = np.log(self._variances)
        levels = share * (levels - self._variances * self._emphasis @ levels)[:, None]
        slope = (levels * (forces**2 - expected)).sum() / 2 - tilt / TILT_PRIOR**2
        information = ((levels * expected) ** 2).sum() / 2 + 1 / TILT_PRIOR**2
        tilt += float(np.clip(slope / information / 2, -MOST_TILT_CHANGE, MOST_TILT_CHANGE))
        share = _stepped(share, (forces**2 - expected).sum(), (expected**2).sum())
        return Widths(float(np.clip(share / (share + rest), LEAST_SHARE, 1 - LEAST_SHARE)), tilt)


def _stepped(variance: float, slope: float, information: float) -> float:
    """One bounded Newton step in a variance, under a weak prior that has its mode at 1/2."""
    step = (slope + 1 / variance - 2) / (information + 1 / variance**2)
    return float(np.clip(variance + step, variance / MOST_CHANGE, variance * MOST_CHANGE))


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.einsum("nij,nj->ni", matrices, vectors))
