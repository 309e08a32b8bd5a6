"""What a chunk of answers says about its items, in compiled code: the part that a kind decides.

An answer speaks of gaps between distances, which are taken as linear in the positions near their
means. Its "site" is what it adds to the beliefs: a force and a precision for each of its items.
Its "cavity" is the belief about its gaps without that site.

While beliefs are wide, distances are far from linear, and each answer then flatters itself. Sites
that are `curved` mend that: their force is along the gradient at the cavity, and the distances'
second-order variance adds to the blur.
"""

from typing import NamedTuple, Protocol

import jax.numpy as jnp
from jax import Array

from frft_engine.models.maps.blocks import Blocks
from frft_engine.models.maps.indexing import dot

SITE_STEP = 0.5  # all sites change at once, so full steps would overshoot


class Field(NamedTuple):
    """The beliefs about all items."""

    mean: Array  # (n, dim)
    covariance: Blocks
    variances: Array  # (n, dim): its diagonal
    size: Array  # (n,): its Frobenius norm where sites are curved, and else 0
    curved: Array

    @classmethod
    def of(cls, mean: Array, covariance: Blocks, curved: Array) -> "Field":
        size = curved * jnp.sqrt(covariance.inner(covariance))
        return cls(mean, covariance, covariance.diagonal(), size, curved)


class Answerers(NamedTuple):
    """Per answer, how its participant answers, as in `People`."""

    sigma: Array
    lapse: Array
    lean: Array  # (gaps, answers): what their leaning adds to each gap
    stretch: Array | None  # (answers, dim)


class Said(NamedTuple):
    site: Array  # (numbers, answers): where the next sweep takes up
    force: Array  # (width * answers, dim): for all first items, all second items, and so on
    precision: Blocks  # likewise
    cavity: Array  # (gaps + gaps * gaps, answers): their means, without the lean; their covariance


class Sites(Protocol):
    """Static in JAX's sense: code is compiled for each. `items` have the shape (width, answers)."""

    @property
    def numbers(self) -> int:
        """That a site has."""

    def refit(
        self, field: Field, items: Array, who: Answerers, site: Array, steps: Array
    ) -> Said: ...

    def foresee(self, field: Field, items: Array, who: Answerers) -> Array:
        """(1 + width, answers): each one's chance, and the variance each item should lose by it."""


def taken_back(gradient: Array, distance: Array, move: Array, who: Answerers) -> Array:
    """A distance's gradient, once the offset between its two items is taken back by `move`."""
    weighted = move if who.stretch is None else move * who.stretch**2
    square = distance**2 - 2 * distance * dot(gradient, move) + dot(move, weighted)
    return (gradient * distance[..., None] - weighted) / jnp.sqrt(square + 1e-12)[..., None]
