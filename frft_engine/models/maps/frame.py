"""Take arrays with a row per item to compiled code, and back."""

from typing import Any

import numpy as np
from jax import Array

from frft_engine.common.arrays import Floats
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.blocks import Blocks
from frft_engine.models.maps.geometry import principal_axes
from frft_engine.models.maps.programs import item_bucket, pad

# With so few answers a compilation costs more than spare dimensions, so several share one.
FEW_ANSWERS, SHARED_DIMS = 2**15, (4, 7)
SPARE_VARIANCE = 1e-14
BLOCK = 12  # dimensions; with fewer, maps of exact answers come out worse


class Frame:
    """How items are laid out for compiled code: padded, and past `BLOCK` dimensions, turned.

    Each item then gets axes that suit `Blocks`: the map's principal axes, reflected so that the
    first points from the centre to the item. All distances to an item grow that way, so answers
    say far more of it than of others.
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
