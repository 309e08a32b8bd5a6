"""Take arrays with a row per item to compiled code, and back."""

from typing import Any

import numpy as np
from jax import Array

from frft_engine.arrays import Floats
from frft_engine.embedding.beliefs import Beliefs
from frft_engine.embedding.blocks import Blocks
from frft_engine.embedding.geometry import principal_axes
from frft_engine.embedding.programs import item_bucket, pad

# With so few answers a compilation costs more than spare dimensions, so several share one.
FEW_ANSWERS, SHARED_DIMS = 2**15, (4, 7)
SPARE_VARIANCE = 1e-14
BLOCK = 12  # dimensions; with fewer, maps of exact answers come out worse


class Frame:
    """There the items are padded. In many dimensions, each also gets axes that suit `Blocks`.

    Those are the map's principal axes, reflected so that the first points from the centre to the
    item. All distances to an item grow that way, so answers say far more of it than of others.
    """

    def __init__(self, beliefs: Beliefs, answers: int = 0) -> None:
        self._n, dim = beliefs.mean.shape
        self._padded = item_bucket(self._n, 256, growth=4)
        self._size = dim
        if answers <= FEW_ANSWERS and beliefs.people.stretch is None:
            self._size = next((size for size in SHARED_DIMS if size >= dim), dim)
        self._axes: Floats = np.eye(dim, self._size)
        self._mirror = None
        if dim > BLOCK and beliefs.people.stretch is None:  # stretches need the map's axes
            self._size, self._axes = BLOCK, principal_axes(beliefs.mean, dim)
            normals = (beliefs.mean - beliefs.mean.mean(axis=0)) @ self._axes
            normals[:, 0] += np.copysign(np.linalg.norm(normals, axis=1) + 1e-9, normals[:, 0])
            normals /= np.linalg.norm(normals, axis=1, keepdims=True)
            self._mirror = pad(normals, self._padded)
            self._own_axes = self._axes - 2 * (normals @ self._axes.T)[..., None] * normals[:, None]

    def vectors(self, vectors: Floats) -> Any:
        return pad(vectors @ self._axes, self._padded)

    def blocks(self, matrices: Floats, spare: float = SPARE_VARIANCE) -> Blocks:
        """`spare` is the diagonal in spare dimensions."""
        dim, padded = self._axes.shape
        if self._mirror is not None:
            matrices = self._own_axes.mT @ matrices @ self._own_axes
        elif padded > dim:
            matrices, given = np.tile(spare * np.eye(padded), (self._n, 1, 1)), matrices
            matrices[:, :dim, :dim] = given
        block = matrices[:, : self._size, : self._size].reshape(self._n, -1)
        blocks = Blocks(block, np.linalg.diagonal(matrices)[:, self._size :], self._mirror)
        return blocks.map(lambda part: pad(part, self._padded, part[0]))  # zeros have no inverse

    def vectors_back(self, vectors: Array) -> Floats:
        turned: Floats = np.asarray(vectors)[: self._n] @ self._axes.T
        return turned

    def blocks_back(self, blocks: Blocks) -> Floats:
        block, rest, _ = blocks.map(lambda part: np.asarray(part)[: self._n])
        dim, padded = self._axes.shape
        matrices, later = np.zeros((self._n, padded, padded)), range(self._size, padded)
        matrices[:, : self._size, : self._size] = block.reshape(-1, self._size, self._size)
        matrices[:, later, later] = rest
        if self._mirror is None:
            return matrices[:, :dim, :dim]
        turned: Floats = self._own_axes @ matrices @ self._own_axes.mT
        return turned
