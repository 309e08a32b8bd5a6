"""Take arrays with a row per item to compiled code, and back."""

from typing import Any

import numpy as np
from jax import Array

from frft_engine.arrays import Floats
from frft_engine.embedding.beliefs import Beliefs
from frft_engine.embedding.blocks import Blocks
from frft_engine.embedding.geometry import EXTRA_DIMS, principal_axes
from frft_engine.embedding.programs import item_bucket, pad

WHOLE_UP_TO = 10 + EXTRA_DIMS
BLOCK = 6  # dimensions; with fewer, maps of exact answers come out worse


class Frame:
    """There the items are padded. In many dimensions, each also gets axes that suit `Blocks`.

    Those are the map's principal axes, reflected so that the first points from the centre to the
    item. All distances to an item grow that way, so answers say far more of it than of others.
    """

    def __init__(self, beliefs: Beliefs) -> None:
        self._n, dim = beliefs.mean.shape
        self._padded = item_bucket(self._n, 256, growth=4)
        self._size, self._axes, self._mirror = dim, np.eye(dim), None
        if dim > WHOLE_UP_TO and beliefs.people.stretch is None:  # stretches need the map's axes
            self._size, self._axes = BLOCK, principal_axes(beliefs.mean, dim)
            normals = (beliefs.mean - beliefs.mean.mean(axis=0)) @ self._axes
            normals[:, 0] += np.copysign(np.linalg.norm(normals, axis=1) + 1e-9, normals[:, 0])
            normals /= np.linalg.norm(normals, axis=1, keepdims=True)
            self._mirror = pad(normals, self._padded)
            self._own_axes = self._axes - 2 * (normals @ self._axes.T)[..., None] * normals[:, None]

    def vectors(self, vectors: Floats) -> Any:
        return pad(vectors @ self._axes, self._padded)

    def blocks(self, matrices: Floats) -> Blocks:
        if self._mirror is not None:
            matrices = self._own_axes.mT @ matrices @ self._own_axes
        block = matrices[:, : self._size, : self._size].reshape(self._n, -1)
        blocks = Blocks(block, np.linalg.diagonal(matrices)[:, self._size :], self._mirror)
        return blocks.map(lambda part: pad(part, self._padded, part[0]))  # zeros have no inverse

    def vectors_back(self, vectors: Array) -> Floats:
        return np.asarray(vectors)[: self._n] @ self._axes.T

    def blocks_back(self, blocks: Blocks) -> Floats:
        block, rest, _ = blocks.map(lambda part: np.asarray(part)[: self._n])
        matrices, later = np.zeros((self._n, *self._axes.shape)), range(self._size, len(self._axes))
        matrices[:, : self._size, : self._size] = block.reshape(-1, self._size, self._size)
        matrices[:, later, later] = rest
        return matrices if self._mirror is None else self._own_axes @ matrices @ self._own_axes.mT
