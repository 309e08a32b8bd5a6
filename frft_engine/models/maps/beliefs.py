"""The result of the noise-aware fit: a Gaussian for each item's position, and the noise."""

from typing import NamedTuple

import numpy as np

from frft_engine.common.arrays import Floats, Ints, Mask
from frft_engine.common.errors import InputError
from frft_engine.models.maps.geometry import lift, principal_axes, rotation_onto
from frft_engine.models.people import NOBODY, People

MAX_COVARIANCE = 50_000_000  # numbers
MAIN_AXES = 6  # see `blur`; from 3 to 6, maps of many dimensions come out alike
# See `blur`. In simulation, one axis serves as well as several at 200 items, and better at 700.
MANY_ITEMS = 200, 800

# Calibrated by benchmarks/defaults.py:
CLEAR = 0.25  # the uncertain share under which a map has taken shape, at a τ_AP of about 0.6
# An axis is in use if its means' variance is this share of an average axis's, and this share of its
# uncertainty.
SHORTEST_AXIS, RESOLVED = 0.03, 0.25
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
    complexity: float = 0.0  # see `priors.complexity`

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

    @property
    def blur(self) -> float:
        """The `uncertain_share` of the longest axes.

        Spare axes are all uncertainty, and many of them would make any map seem unresolved. Among
        few items one axis can stand out by luck, so up to `MAIN_AXES` count; among many, only the
        longest does. Between the two numbers of `MANY_ITEMS`, the result is a mix.
        """
        main = self.projected(MAIN_AXES) if self.dim > MAIN_AXES else self
        shares = main.uncertain_share, main.projected(1).uncertain_share
        return float(np.interp(len(self.mean), MANY_ITEMS, shares))

    @property
    def is_clear(self) -> bool:
        return self.uncertain_share < CLEAR

    @property
    def axes_in_use(self) -> int:
        """How many principal axes are long enough to matter, and are not lost in uncertainty."""
        turned = self.projected(self.dim)
        spread, uncertain = turned.mean.var(axis=0), turned.covariance.mean(axis=0).diagonal()
        in_use = (spread >= SHORTEST_AXIS * spread.mean()) & (spread >= RESOLVED * uncertain)
        return int(in_use.sum())

    @property
    def hidden_share(self) -> float:
        """About the most variance, as a share of an axis's, that a missing axis could have.

        An axis with a share s of the variance changes distances by about s of the map's deviation,
        and that passes for noise. So s is at most about sigma over that deviation.
        """
        return float(self.sigma / self.total_variance**0.5)

    def lifted(self, dim: int, rng: np.random.Generator) -> "Beliefs":
        """With axes added up to `dim`. They are uncertain, and as long as the noise could hide."""
        variance = min(self.hidden_share, 1 / 4) * self.total_variance
        mean = lift(self.mean, dim, variance**0.5 / 2, rng)
        covariance = np.tile(variance * np.eye(dim), (len(mean), 1, 1))
        covariance[:, : self.dim, : self.dim] = self.covariance
        people = self.people._replace(stretch=None)
        return self._replace(mean=mean, covariance=covariance, people=people)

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

    def with_unknown(self, items: Mask) -> "Beliefs":
        """With these items at the centre of the others, and as wide as the map."""
        known, mean, covariance = self.mean[~items], self.mean.copy(), self.covariance.copy()
        mean[items] = known.mean(axis=0)
        covariance[items] = np.cov(known.T, bias=True) + self.covariance[~items].mean(axis=0)
        return self._replace(mean=mean, covariance=covariance)

    def with_least_spread(self) -> "Beliefs":
        """With the means scaled up to `LEAST_SPREAD`, if they have shrunk below it.

        Uninformative answers shrink them to one point, where every gradient is 0 for good.
        """
        spread, least = self.mean.var(axis=0).sum(), LEAST_SPREAD * self.variance.mean()
        if not 0 < spread < least:
            return self
        return self._replace(mean=(self.mean - self.mean.mean(axis=0)) * np.sqrt(least / spread))

    def of_items(self, items: Ints) -> "Beliefs":
        return self._replace(mean=self.mean[items], covariance=self.covariance[items])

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
