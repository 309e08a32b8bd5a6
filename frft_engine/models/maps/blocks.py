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
from frft_engine.models.maps.programs import dot, item_bucket, pad, total


class Blocks(NamedTuple):
    """Symmetric matrices, each a block and a diagonal.

    A matrix is along its item's own axes, and so are the vectors that it works on: see `reflected`.
    """

    block: Any  # (..., size, size)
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
        """The outer products of `a` and `b`, with blocks of this size."""
        size = self._size
        return Blocks(a[..., :size, None] * b[..., None, :size], a[..., size:] * b[..., size:])

    def diagonal(self) -> Array:
        return jnp.concatenate([jnp.linalg.diagonal(self.block), self.rest], axis=-1)

    def norm(self) -> Array:
        """The Frobenius norms."""
        return jnp.sqrt((self.block**2).sum(axis=(-2, -1)) + (self.rest**2).sum(axis=-1))

    def times(self, vectors: Array) -> Array:
        size = self._size
        first = total([self.block[..., k, :] * vectors[..., k, None] for k in range(size)])
        return jnp.concatenate([first, self.rest * vectors[..., size:]], axis=-1)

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
        ridged = self.block * (1 + 1e-5 * np.eye(self._size, dtype="f"))
        inverse = jax.lax.fori_loop(0, self._size, eliminate, ridged)
        return Blocks(inverse, 1 / self.rest, self.mirror)

    def reflected(self, vectors: Array) -> Array:
        """From the map's axes to each item's own, or back."""
        if self.mirror is None:
            return vectors
        reflected: Array = vectors - 2 * dot(vectors, self.mirror)[..., None] * self.mirror
        return reflected

    @property
    def _size(self) -> int:
        return int(self.block.shape[-1])


# With so few answers a compilation costs more than spare dimensions, so several share one.
FEW_ANSWERS, SHARED_DIMS = 2**16, (4, 8)
SPARE_VARIANCE = 1e-14
VECTOR = 8  # numbers in a processor's register; long rows run twice as fast at a multiple of it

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
        is_stretched = beliefs.people.stretch is not None  # stretches need the map's own axes
        self._columns = self._dim if is_stretched else _padded_dim(self._dim, answers)
        self._block = self._columns if is_stretched else min(self._columns, BLOCK)
        self._axes: Floats = np.eye(self._dim, self._columns)
        self._mirror, self._own_axes = None, None
        if self._block < self._dim:
            self._axes = principal_axes(beliefs.mean, self._dim) @ self._axes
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
        else:
            matrices = self._axes.T @ matrices @ self._axes
        spares = range(self._dim, self._columns)
        matrices[:, spares, spares] = spare
        block = matrices[:, : self._block, : self._block]
        blocks = Blocks(block, np.linalg.diagonal(matrices)[:, self._block :], self._mirror)
        return blocks.map(lambda part: pad(part, self._rows, part[0]))  # zeros have no inverse

    def vectors_back(self, vectors: Array) -> Floats:
        turned: Floats = np.asarray(vectors)[: self._n] @ self._axes.T
        return turned

    def blocks_back(self, blocks: Blocks) -> Floats:
        block, rest, _ = blocks.map(lambda part: np.asarray(part)[: self._n])
        size, later = self._block, range(self._block, self._columns)
        matrices = np.zeros((self._n, self._columns, self._columns))
        matrices[:, :size, :size] = block
        matrices[:, later, later] = rest
        if self._own_axes is None:
            return matrices[:, : self._dim, : self._dim]
        turned: Floats = self._own_axes @ matrices @ self._own_axes.mT
        return turned


def _padded_dim(dim: int, answers: int) -> int:
    if dim > BLOCK:
        return -(-dim // VECTOR) * VECTOR
    shared = SHARED_DIMS if answers <= FEW_ANSWERS else ()
    return next((size for size in shared if size >= dim), dim)
