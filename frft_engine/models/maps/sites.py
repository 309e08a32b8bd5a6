"""The sites of expectation propagation for a map, in compiled code; and those of triplets.

An answer's *site* is the Gaussian that approximates its likelihood: a force and a precision for
each of its items. Its *cavity* is the belief about its gaps without that site. To compute both, the
gaps are linearised at the items' means.

That is poor while beliefs are wide. So a *curved* site takes the gradient at the cavity, and adds
the distances' second-order variance to the noise.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import jax
import jax.numpy as jnp
from jax import Array

from frft_engine.models.likelihood import Probit
from frft_engine.models.maps.blocks import Blocks
from frft_engine.models.maps.programs import dot, gather

# Calibrated by benchmarks/bayes.py:
SITE_STEP = 0.5  # all sites change at once, so full steps would overshoot


class Marginals(NamedTuple):
    """The current Gaussian of every item."""

    mean: Array  # (n, dim)
    covariance: Blocks
    variances: Array  # (n, dim): its diagonal
    size: Array  # (n,): its Frobenius norm where sites are curved, and else 0
    curved: Array

    @classmethod
    def of(cls, mean: Array, covariance: Blocks, curved: Array) -> "Marginals":
        size = jnp.sqrt(curved) * covariance.norm()
        return cls(mean, covariance, covariance.diagonal(), size, curved)

    def spread(self, items: Array, noise: "Noise") -> Array:
        """Each item's expected squared distance from its mean, as its participant sees it."""
        if noise.stretch is None:
            return gather(self.variances.sum(axis=1), items)
        return dot(gather(self.variances, items), noise.stretch**2)


class Noise(NamedTuple):
    """Per answer, the parameters of its participant, as in `People`."""

    sigma: Array
    lapse: Array
    lean: Array  # (gaps, answers): what the lean adds to each gap
    stretch: Array | None  # (answers, dim)

    def weighted(self, offsets: Array) -> Array:
        """Times the squared stretches, so that the dot product with them is a squared distance."""
        return offsets if self.stretch is None else offsets * self.stretch**2


class SiteUpdate(NamedTuple):
    """The refitted sites of a chunk of answers, and what they add to each item."""

    site: Array  # (numbers, answers): the start for the next sweep
    force: Array  # (width, answers, dim)
    precision: Blocks  # likewise
    cavity: Array  # (gaps + gaps * gaps, answers): their means, without the lean; their covariance


class Sites(Protocol):
    """How one kind of answer updates the beliefs. `items` has the shape (width, answers)."""

    @property
    def numbers(self) -> int:
        """How many numbers a site holds."""

    def refit(
        self, current: Marginals, items: Array, noise: Noise, site: Array, steps: Array
    ) -> SiteUpdate: ...

    def predict(self, current: Marginals, items: Array, noise: Noise) -> Array:
        """(1 + width, answers): each answer's chance, and the variance each item would lose."""


def cavity_gradient(gradient: Array, distance: Array, move: Array, noise: Noise) -> Array:
    """A distance's gradient at the cavity, where the offset between its items is less by `move`."""
    weighted = noise.weighted(move)
    square = distance**2 - 2 * distance * dot(gradient, move) + dot(move, weighted)
    return (gradient * distance[..., None] - weighted) / jnp.sqrt(square + 1e-12)[..., None]


class Margins(NamedTuple):
    """A chunk of triplets' margins d(head, loser) - d(head, winner), linearised at the means."""

    distances: Array  # (2, questions)
    along: Array  # (2, questions, dim): their gradients, by the head's position
    covariances: Blocks  # (3, questions): of the heads, the first options and the second
    gradients: Array  # (3, questions, dim): the margin's, along each item's own axes
    shifts: Array  # likewise: how far a unit force on the margin moves each item
    variance: Array  # (3, questions): each item's part of the margin's variance
    second_order: Array  # (questions,): the margin's second-order variance

    @property
    def value(self) -> Array:
        return self.distances[1] - self.distances[0]


@jax.tree_util.register_static
@dataclass(frozen=True)
class TripletSites:
    """`Sites` for triplets, at half the cost of `MenuSites`.

    A site is a force along the margin's gradient, and a precision along it for each of the items.
    """

    numbers = 4

    def refit(
        self, current: Marginals, items: Array, noise: Noise, site: Array, steps: Array
    ) -> SiteUpdate:
        margins, likelihood = _margins(current, items, noise), Probit(noise.sigma, noise.lapse)

        def step(_: Array, site: Array) -> Array:
            margin, variance = _cavity(margins, site)
            cavity = margin + noise.lean[0], _total(variance) + margins.second_order
            force = likelihood.slope(*cavity) / likelihood.chance(*cavity)
            # The expected curvature: the observed one breaks down when many answers are flips.
            curvature = jnp.minimum(likelihood.information(*cavity), 0.98 / (cavity[1] + 1e-12))
            target = jnp.concatenate([force[None], curvature / (1 - curvature * variance)])
            return site + SITE_STEP * (target - site)

        site = jax.lax.fori_loop(0, steps, step, site)
        margin, variance = _cavity(margins, site)

        def at_the_cavity() -> Array:
            widening = variance / (margins.variance + 1e-20)
            force = current.curved * site[0] * widening
            moves = margins.covariances.reflected(margins.shifts) * force[..., None]
            move = moves[:1] - moves[1:]
            return cavity_gradient(margins.along, margins.distances, move, noise)

        along = jax.lax.cond(current.curved > 0, at_the_cavity, lambda: margins.along)
        return SiteUpdate(
            site,
            _by_item(site[0, :, None] * along),
            margins.covariances.outer(site[1:, :, None] * margins.gradients, margins.gradients),
            jnp.stack([margin, _total(variance) + margins.second_order]),
        )

    def predict(self, current: Marginals, items: Array, noise: Noise) -> Array:
        margins, likelihood = _margins(current, items, noise), Probit(noise.sigma, noise.lapse)
        belief = margins.value + noise.lean[0], _total(margins.variance) + margins.second_order
        chance, information = likelihood.chance(*belief), likelihood.information(*belief)
        return jnp.concatenate([chance[None], information * dot(margins.shifts, margins.shifts)])


def _margins(current: Marginals, items: Array, noise: Noise) -> Margins:
    means, spread = gather(current.mean, items), current.spread(items, noise)
    offsets = means[:1] - means[1:]
    weighted = noise.weighted(offsets)
    # Root mean square distances, which stay smooth where two means meet.
    distances = jnp.sqrt(dot(offsets, weighted) + spread[:1] + spread[1:] + 1e-12)
    along = weighted / distances[..., None]
    covariances = current.covariance.select(lambda rows: gather(rows, items))
    gradients = covariances.reflected(_by_item(along))
    shifts = covariances.times(gradients)
    variance = jnp.maximum(dot(gradients, shifts), 0)
    size = gather(current.size, items)
    near, far = (size[:1] + size[1:]) / distances
    second_order = (near**2 + far**2) / 2 - size[0] ** 2 / (distances[0] * distances[1])
    return Margins(distances, along, covariances, gradients, shifts, variance, second_order)


def _by_item(along: Array) -> Array:
    """From the two distances' gradients by the head, the margin's by each item."""
    return jnp.stack([along[1] - along[0], along[0], -along[1]])


def _total(parts: Array) -> Array:
    return parts[0] + parts[1] + parts[2]


def _cavity(margins: Margins, site: Array) -> tuple[Array, Array]:
    force, precision = site[0], site[1:]
    variance = margins.variance / jnp.maximum(1 - precision * margins.variance, 0.1)
    return margins.value - force * _total(variance), variance
