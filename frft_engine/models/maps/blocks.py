"""Each item's covariance or precision matrix, in the form that compiled code works with.

With full matrices an answer would cost dim². So `Blocks` keeps a full block for the first `BLOCK`
axes, and a diagonal for the others. `Packing` chooses the axes, and converts to and from NumPy.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from frft_engine.common.arrays import Floats
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.geometry import principal_axes
from frft_engine.models.maps.programs import LONGEST_UNROLLED, dot, item_bucket, pad, row_sums


class Blocks(NamedTuple):
    """Symmetric matrices, each a block and a diagonal. Flat blocks run up to 10 times faster."""

    block: Any  # (..., size * size)
    rest: Any  # (..., dim - size)
    mirror: Any = None  # (..., dim): the normal of a reflection, from the map's axes to the item's

    def map(self, function: Callable[..., Any], *others: "Blocks") -> "Blocks":
        """Apply `function` to the blocks and to the diagonals, with those of `others`."""
        block = function(self.block, *(each.block for each in others))
        return Blocks(block, function(self.rest, *(each.rest for each in others)), self.mirror)

    def select(self, function: Callable[[Any], Any]) -> "Blocks":
        """The matrices of some items; `function` takes those items' rows from an array."""
        selected: Blocks = jax.tree.map(function, self)
        return selected

    def outer(self, a: Array, b: Array) -> "Blocks":
        """The outer products of `a` and `b`, along each item's own axes."""
        size, a, b = self._size, self._reflected(a), self._reflected(b)
        if size <= LONGEST_UNROLLED:
            block = jax.lax.collapse(a[..., :size, None] * b[..., None, :size], a.ndim - 1)
        else:
            block = jnp.concatenate([a[..., k, None] * b[..., :size] for k in range(size)], axis=-1)
        return Blocks(block, a[..., size:] * b[..., size:])

    def diagonal(self) -> Array:
        """The diagonals, along each item's own axes."""
        return jnp.concatenate([self.block[..., :: self._size + 1], self.rest], axis=-1)

    def inner(self, other: "Blocks") -> Array:
        """The Frobenius inner products."""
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


# With so few answers a compilation costs more than spare dimensions, so several share one.
FEW_ANSWERS, SHARED_DIMS = 2**15, (4, 7)
SPARE_VARIANCE = 1e-14

# Calibrated by benchmarks/speed.py:
BLOCK = 12  # dimensions; with fewer, maps of exact answers come out worse


class Packing:
    """Converts arrays with a row per item to padded ones for compiled code, and back.

    Past `BLOCK` dimensions each item gets axes of its own: the map's principal axes, reflected so
    that the first points from the centre to the item. Moving that way changes all the item's
    distances, so its precision is largest there, and that direction has to be within the block.
    """

    def __init__(self, beliefs: Beliefs, answers: int = 0) -> None:
        self._n, self._dim = beliefs.mean.shape
        self._rows = item_bucket(self._n, 256, growth=4)
        self._columns = self._dim
        is_stretched = beliefs.people.stretch is not None  # stretches need the map's own axes
        if answers <= FEW_ANSWERS and not is_stretched:
            self._columns = next((size for size in SHARED_DIMS if size >= self._dim), self._dim)
        self._block = self._columns if is_stretched else min(self._columns, BLOCK)
        self._axes: Floats = np.eye(self._dim, self._columns)
        self._mirror, self._own_axes = None, None
        if self._block < self._dim:
            self._axes = principal_axes(beliefs.mean, self._dim)
            normals = (beliefs.mean - beliefs.mean.mean(axis=0)) @ self._axes
            normals[:, 0] += np.copysign(np.linalg.norm(normals, axis=1) + 1e-9, normals[:, 0])
            normals /= np.linalg.norm(normals, axis=1, keepdims=True)
            self._mirror = pad(normals, self._rows)
            self._own_axes = self._axes - 2 * (normals @ self._axes.T)[..., None] * normals[:, None]

    def vectors(self, vectors: Floats) -> Any:
        return pad(vectors @ self._axes, self._rows)

    def blocks(self, matrices: Floats, spare: float = SPARE_VARIANCE) -> Blocks:
        """`spare` is the diagonal in spare dimensions."""
        if self._own_axes is not None:
            matrices = self._own_axes.mT @ matrices @ self._own_axes
        elif self._columns > self._dim:
            matrices, given = np.tile(spare * np.eye(self._columns), (self._n, 1, 1)), matrices
            matrices[:, : self._dim, : self._dim] = given
        block = matrices[:, : self._block, : self._block].reshape(self._n, -1)
        blocks = Blocks(block, np.linalg.diagonal(matrices)[:, self._block :], self._mirror)
        return blocks.map(lambda part: pad(part, self._rows, part[0]))  # zeros have no inverse

    def vectors_back(self, vectors: Array) -> Floats:
        turned: Floats = np.asarray(vectors)[: self._n] @ self._axes.T
        return turned

    def blocks_back(self, blocks: Blocks) -> Floats:
        block, rest, _ = blocks.map(lambda part: np.asarray(part)[: self._n])
        size, later = self._block, range(self._block, self._columns)
        matrices = np.zeros((self._n, self._columns, self._columns))
        matrices[:, :size, :size] = block.reshape(-1, size, size)
        matrices[:, later, later] = rest
        if self._own_axes is None:
            return matrices[:, : self._dim, : self._dim]
        turned: Floats = self._own_axes @ matrices @ self._own_axes.mT
        return turned
