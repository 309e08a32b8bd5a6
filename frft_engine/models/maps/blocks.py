"""A symmetric matrix per item, in compiled code: a whole block, then a diagonal for further axes.

With whole matrices, each answer would cost the square of the dimensions. `frame` picks the axes.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from frft_engine.models.maps.indexing import LONGEST_UNROLLED, dot, row_sums


class Blocks(NamedTuple):
    """Blocks are flat, which XLA runs up to ten times faster."""

    block: Any  # (..., size * size)
    rest: Any  # (..., dim - size)
    mirror: Any = None  # (..., dim): the normal of a reflection, from the map's axes to the item's

    def map(self, function: Callable[..., Any], *others: "Blocks") -> "Blocks":
        """Apply it to the entries, with those of the others."""
        block = function(self.block, *(each.block for each in others))
        return Blocks(block, function(self.rest, *(each.rest for each in others)), self.mirror)

    def select(self, function: Callable[[Any], Any]) -> "Blocks":
        """Of the items that the function takes from an array."""
        selected: Blocks = jax.tree.map(function, self)
        return selected

    def outer(self, a: Array, b: Array) -> "Blocks":
        """The entries that these items keep of the outer products."""
        size, a, b = self._size, self._reflected(a), self._reflected(b)
        if size <= LONGEST_UNROLLED:
            block = jax.lax.collapse(a[..., :size, None] * b[..., None, :size], a.ndim - 1)
        else:
            block = jnp.concatenate([a[..., k, None] * b[..., :size] for k in range(size)], axis=-1)
        return Blocks(block, a[..., size:] * b[..., size:])

    def diagonal(self) -> Array:
        """Along the items' own axes."""
        return jnp.concatenate([self.block[..., :: self._size + 1], self.rest], axis=-1)

    def inner(self, other: "Blocks") -> Array:
        """The sum of the products of their entries."""
        return row_sums(self.block * other.block) + row_sums(self.rest * other.rest)

    def times(self, vectors: Array) -> Array:
        first, rest = jnp.split(self._reflected(vectors), [self._size], axis=-1)
        parts = dot(self._square, first[..., None, :]), self.rest * rest
        return self._reflected(jnp.concatenate(parts, axis=-1))

    def inverse(self) -> "Blocks":
        """By Gauss-Jordan elimination, which needs no pivoting for positive definite matrices.

        `jnp.linalg.inv` blocks a thread of XLA's pool while it waits for others, so as many fits at
        once as there are cores would deadlock.
        """

        def eliminate(k: Array, a: Array) -> Array:
            at_k = jnp.arange(a.shape[1]) == k
            row = jnp.where(at_k, 1, a[:, k, :]) / a[:, k, k, None]
            others = jnp.where(at_k, 0, a) - a[:, :, k, None] * row[:, None, :]
            return jnp.where(at_k[:, None], row[:, None, :], others)

        # The small ridge keeps a matrix positive definite through float32's rounding.
        ridged = self._square * (1 + 1e-5 * np.eye(self._size, dtype="f"))
        inverse = jax.lax.fori_loop(0, self._size, eliminate, ridged)
        return Blocks(inverse.reshape(self.block.shape), 1 / self.rest, self.mirror)

    def _reflected(self, vectors: Array) -> Array:
        if self.mirror is None:
            return vectors
        reflected: Array = vectors - 2 * dot(vectors, self.mirror)[..., None] * self.mirror
        return reflected

    @property
    def _size(self) -> int:
        return int(self.block.shape[-1] ** 0.5)

    @property
    def _square(self) -> Any:
        return self.block.reshape(*self.block.shape[:-1], self._size, self._size)
