"""A Gaussian belief about where each item lies, and about how noisy the answers are.

An answer's margin is d(head, loser) - d(head, winner).
"""

from typing import NamedTuple

import numpy as np

from frft_engine.arrays import Floats
from frft_engine.embedding.geometry import principal_axes, rotation_onto
from frft_engine.errors import InputError
from frft_engine.likelihood import Probit

MAX_COVARIANCE = 50_000_000  # numbers


def can_be_held(n: int, dim: int) -> bool:
    return n * dim * dim <= MAX_COVARIANCE


def check_size(n: int, dim: int, advice: str) -> None:
    if not can_be_held(n, dim):
        raise InputError(
            f"{n:,} items in {dim} dimensions (working ones included) are too many for the "
            f"noise-aware fit; {advice}"
        )


class Beliefs(NamedTuple):
    mean: Floats  # (n, dim)
    covariance: Floats  # (n, dim, dim)
    sigma: float
    lapse: float
    score: float = -np.inf  # the mean log likelihood of an answer, with that answer left out

    @classmethod
    def around(cls, points: Floats, variance: float, sigma: float, lapse: float) -> "Beliefs":
        n, dim = points.shape
        return cls(points, np.tile(variance * np.eye(dim), (n, 1, 1)), sigma, lapse)

    @property
    def dim(self) -> int:
        return int(self.mean.shape[1])

    @property
    def likelihood(self) -> Probit:
        return Probit(self.sigma, self.lapse)

    @property
    def variance(self) -> Floats:
        """Each item's expected squared distance from its mean."""
        return np.asarray(np.trace(self.covariance, axis1=1, axis2=2))

    def projected(self, dim: int) -> "Beliefs":
        return self._along(principal_axes(self.mean, dim))

    def aligned(self, reference: Floats | None) -> "Beliefs":
        return self if reference is None else self._along(rotation_onto(self.mean, reference))

    def standardised(self) -> "Beliefs":
        scale = 1 / float((self.mean - self.mean.mean(axis=0)).std() or 1)
        return self._along(scale * np.eye(self.dim))._replace(sigma=self.sigma * scale)

    def sample(self, rng: np.random.Generator) -> Floats:
        values, axes = np.linalg.eigh(self.covariance)
        root = (axes * np.sqrt(np.maximum(values, 0))[:, None, :]) @ axes.transpose(0, 2, 1)
        return np.asarray(self.mean + (root @ rng.normal(size=(*self.mean.shape, 1)))[..., 0])

    def _along(self, axes: Floats) -> "Beliefs":
        centred = self.mean - self.mean.mean(axis=0)
        return self._replace(mean=centred @ axes, covariance=axes.T @ self.covariance @ axes)
