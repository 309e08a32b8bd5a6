"""The sites of triplets, whose one gap is the margin d(head, loser) - d(head, winner).

A site is a force along the margin's gradient, and a precision along it for each of the three items.
`menu_sites` could do this too, at twice the cost.
"""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from frft_engine.models.likelihood import Probit
from frft_engine.models.maps.blocks import Blocks
from frft_engine.models.maps.indexing import dot, gather
from frft_engine.models.maps.sites import SITE_STEP, Answerers, Field, Said, taken_back


class Margins(NamedTuple):
    distances: Array  # (2, questions)
    along: Array  # (2, questions, dim): their gradients, by the head's position
    gradient: Array  # (3 * questions, dim): for the heads, the first options, then the second
    outer: Blocks  # each gradient times itself
    variance: Array  # (3, questions): each item's part of the margin's variance
    bent: Array  # (questions,): and its second-order variance

    @property
    def value(self) -> Array:
        return self.distances[1] - self.distances[0]


@jax.tree_util.register_static
@dataclass(frozen=True)
class TripletSites:
    numbers = 4

    def refit(self, field: Field, items: Array, who: Answerers, site: Array, steps: Array) -> Said:
        margins, likelihood = _margins(field, items, who), Probit(who.sigma, who.lapse)

        def step(_: Array, site: Array) -> Array:
            margin, variance = _cavity(margins, site)
            cavity = margin + who.lean[0], _total(variance) + margins.bent
            force = likelihood.slope(*cavity) / likelihood.chance(*cavity)
            # The expected curvature: the observed one breaks down when many answers are flips.
            curvature = jnp.minimum(likelihood.information(*cavity), 0.98 / (cavity[1] + 1e-12))
            target = jnp.concatenate([force[None], curvature / (1 - curvature * variance)])
            return site + SITE_STEP * (target - site)

        site = jax.lax.fori_loop(0, steps, step, site)
        margin, variance = _cavity(margins, site)

        def at_the_cavity() -> Array:
            widening = variance / (margins.variance + 1e-20)
            moves = _shifts(field, items, margins) * (site[0] * widening)[..., None]
            return _gradient(
                taken_back(margins.along, margins.distances, moves[:1] - moves[1:], who)
            )

        gradient = jax.lax.cond(field.curved, at_the_cavity, lambda: margins.gradient)
        return Said(
            site,
            jnp.tile(site[0], 3)[:, None] * gradient,
            margins.outer.map(lambda part: site[1:].reshape(-1, 1) * part),
            jnp.stack([margin, _total(variance) + margins.bent]),
        )

    def foresee(self, field: Field, items: Array, who: Answerers) -> Array:
        margins, likelihood = _margins(field, items, who), Probit(who.sigma, who.lapse)
        belief = margins.value + who.lean[0], _total(margins.variance) + margins.bent
        chance, information = likelihood.chance(*belief), likelihood.information(*belief)
        shifts = _shifts(field, items, margins)
        return jnp.concatenate([chance[None], information * dot(shifts, shifts)])


def _margins(field: Field, items: Array, who: Answerers) -> Margins:
    dim, items = field.mean.shape[1], items.ravel()
    means = gather(field.mean, items).reshape(3, -1, dim)
    offsets = weighted = means[:1] - means[1:]
    if who.stretch is None:
        spread = gather(field.variances.sum(axis=1), items).reshape(3, -1)
    else:
        spread = dot(gather(field.variances, items).reshape(means.shape), who.stretch**2)
        weighted = offsets * who.stretch**2
    # Root mean square distances, which stay smooth where two means meet.
    distances = jnp.sqrt(dot(offsets, weighted) + spread[:1] + spread[1:] + 1e-12)
    along = weighted / distances[..., None]
    gradient = _gradient(along)
    covariances = field.covariance.select(lambda rows: gather(rows, items))
    outer = covariances.outer(gradient, gradient)
    variance = covariances.inner(outer)
    size = gather(field.size, items).reshape(3, -1)
    near, far = (size[:1] + size[1:]) / distances
    bent = (near**2 + far**2) / 2 - size[0] ** 2 / (distances[0] * distances[1])
    return Margins(distances, along, gradient, outer, jnp.maximum(variance, 0).reshape(3, -1), bent)


def _gradient(along: Array) -> Array:
    return jnp.concatenate([along[1] - along[0], along[0], -along[1]])


def _shifts(field: Field, items: Array, margins: Margins) -> Array:
    """(3, questions, dim): how far a unit force on the margin moves each item."""
    covariances = field.covariance.select(lambda rows: gather(rows, items.ravel()))
    return covariances.times(margins.gradient).reshape(*items.shape, -1)


def _total(parts: Array) -> Array:
    return parts[0] + parts[1] + parts[2]


def _cavity(margins: Margins, site: Array) -> tuple[Array, Array]:
    force, precision = site[0], site[1:]
    variance = margins.variance / jnp.maximum(1 - precision * margins.variance, 0.1)
    return margins.value - force * _total(variance), variance
