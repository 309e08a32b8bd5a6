"""The result of the noise-aware fit: a Gaussian for each item's position, and the noise."""

from typing import NamedTuple

import numpy as np

from frft_engine.common.arrays import Floats
from frft_engine.common.errors import InputError
from frft_engine.models.maps.geometry import principal_axes, rotation_onto
from frft_engine.models.people import NOBODY, People

MAX_COVARIANCE = 50_000_000  # numbers
LEAST_SPREAD = 0.01  # the variance of the means, as a share of that of the beliefs


def can_be_held(n: int, dim: int) -> bool:
    return n * dim * dim <= MAX_COVARIANCE


def check_size(n: int, dim: int, advice: str) -> None:
    if not can_be_held(n, dim):
        raise InputError(
            f"{n:,} items in {dim} dimensions (working ones included) are too many for the "
            f"noise-aware fit; {advice}"
        )


class Widths(NamedTuple):
    """The learned parameters of the prior that features give; see `priors`."""

    explained: float = 0.5  # the share of the map's variance that the features explain
    tilt: float = 0.0  # W's prior variance goes as each component's variance to this power


class Beliefs(NamedTuple):
    """The approximate posterior of a map: a Gaussian per item. Field names are stored.

    A triplet's likelihood is `Probit`, of the margin d(head, loser) - d(head, winner).
    """

    mean: Floats  # (n, dim)
    covariance: Floats  # (n, dim, dim)
    sigma: float  # with the lapse: of answers as a whole, whoever gave them
    lapse: float
    score: float = -np.inf  # the mean log likelihood of an answer, with that answer left out
    people: People = NOBODY
    widths: Widths = Widths()

    @classmethod
    def around(cls, points: Floats, variance: float, sigma: float, lapse: float) -> "Beliefs":
        n, dim = points.shape
        return cls(points, np.tile(variance * np.eye(dim), (n, 1, 1)), sigma, lapse)

    @property
    def dim(self) -> int:
        return int(self.mean.shape[1])

    @property
    def variance(self) -> Floats:
        """Each item's expected squared distance from its mean."""
        return np.asarray(np.trace(self.covariance, axis1=1, axis2=2))

    @property
    def total_variance(self) -> float:
        """The variance of a coordinate: that of the means, plus the mean uncertainty."""
        return float(self.mean.var() + self.variance.mean() / self.dim)

    @property
    def uncertain_share(self) -> float:
        """The share of the map's variance that is uncertainty."""
        uncertain = self.variance.mean()
        return float(uncertain / (uncertain + self.mean.var(axis=0).sum()))

    def grown(self, n: int, rng: np.random.Generator) -> "Beliefs":
        """With items added up to `n`. Each starts near the centre, and as wide as the map."""
        if n == len(self.mean):
            return self
        count, spread = n - len(self.mean), self.total_variance
        points = self.mean.mean(axis=0) + 0.1 * spread**0.5 * rng.normal(size=(count, self.dim))
        new = Beliefs.around(points, spread, self.sigma, self.lapse)
        return self._replace(
            mean=np.r_[self.mean, new.mean], covariance=np.r_[self.covariance, new.covariance]
        )

    def with_least_spread(self) -> "Beliefs":
        """With the means scaled up to `LEAST_SPREAD`, if they have shrunk below it.

        Uninformative answers shrink them to one point, where every gradient is 0 for good.
        """
        spread, least = self.mean.var(axis=0).sum(), LEAST_SPREAD * self.variance.mean()
        if not 0 < spread < least:
            return self
        return self._replace(mean=(self.mean - self.mean.mean(axis=0)) * np.sqrt(least / spread))

    def people_among(self, names: tuple[str, ...]) -> People:
        return self.people.among(names, self.sigma, self.lapse)

    def projected(self, dim: int) -> "Beliefs":
        return self.along(principal_axes(self.mean, dim))

    def aligned(self, reference: Floats | None) -> "Beliefs":
        return self if reference is None else self.along(rotation_onto(self.mean, reference))

    def standardised(self) -> "Beliefs":
        return self.scaled(1 / float((self.mean - self.mean.mean(axis=0)).std() or 1))

    def scaled(self, scale: float) -> "Beliefs":
        scaled = self.along(scale * np.eye(self.dim))
        return scaled._replace(sigma=self.sigma * scale, people=self.people.scaled(scale))

    def sample(self, rng: np.random.Generator) -> Floats:
        values, axes = np.linalg.eigh(self.covariance)
        root = (axes * np.sqrt(np.maximum(values, 0))[:, None, :]) @ axes.transpose(0, 2, 1)
        return np.asarray(self.mean + (root @ rng.normal(size=(*self.mean.shape, 1)))[..., 0])

    def along(self, axes: Floats) -> "Beliefs":
        """Centred, and mapped linearly by `axes`, which has a column per new axis."""
        centred = self.mean - self.mean.mean(axis=0)
        return self._replace(mean=centred @ axes, covariance=axes.T @ self.covariance @ axes)
