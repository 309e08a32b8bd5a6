"""The soft ordinal embedding loss, sum of max(0, d(head, winner) + margin - d(head, loser))^2.

It comes in two memory layouts, each with a gradient derived by hand: any triples, and the triples
implied by whole rankings, which need no scatter and so run several times faster.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from frft_engine.common.arrays import Floats, Ints
from frft_engine.models.maps.lbfgs import Descent, Reason, minimise
from frft_engine.models.maps.programs import (
    bucket,
    chunked,
    compiled,
    dot,
    gather,
    item_bucket,
    pad,
    product,
    scatter_add,
)

CHUNK = 1024  # triples evaluated together: small enough to stay in the cache
RANKINGS_AT_A_TIME = 4
TINY = 1e-12  # under the square root, whose gradient at 0 is not finite

# Calibrated by benchmarks/engine.py:
ANCHOR_STIFFNESS = 0.1  # per item; far below 1, since few of an anchor's triples pull at a time


class Stage(NamedTuple):
    margin: float
    iterations: int
    tolerance: float


class Sizes(NamedTuple):
    """The largest sizes that a fit will need. Calls with equal ones share one program.

    Spare dimensions hold zeros, which have no gradient and so stay zeros.
    """

    rows: int  # triples or rankings
    dim: int


def descend_triples(
    points: Floats, triples: Ints, stage: Stage, sizes: Sizes, basis: Floats | None = None
) -> Descent:
    """Lower the loss on `triples`, holding the spread of the points fixed.

    With a `basis`, of centred and orthonormal columns, only the points' projection on it counts.
    """
    n, dim = points.shape
    items = item_bucket(n, 256, growth=2)
    chunks = chunked(triples, bucket(sizes.rows, 32 * CHUNK, growth=4), CHUNK)
    stiffness = 1 + np.bincount(triples.ravel(), minlength=items).astype(np.float32)[:, None]
    start = pad(pad(points.T, sizes.dim).T, items)
    if basis is not None:
        basis = pad(pad(basis.T, bucket(basis.shape[1], 32, growth=4)).T, items)
    fitted, reason = _descend_triples(start, n, dim, chunks, len(triples), stiffness, stage, basis)
    return Descent(np.asarray(fitted, np.float64)[:n, :dim], Reason(int(reason)))


@compiled
def _descend_triples(
    start: Array,
    n: Array,
    dim: Array,
    chunks: Array,
    count: Array,
    stiffness: Array,
    stage: Stage,
    basis: Array | None,
) -> Descent:
    coordinates, is_item = n * dim, jnp.arange(len(start))[:, None] < n

    def projected(vectors: Array) -> Array:
        return vectors if basis is None else product(basis, product(basis.T, vectors))

    def loss_and_gradient(points: Array) -> tuple[Array, Array]:
        # At a fixed spread the margin means the same throughout, and the fit cannot collapse.
        centred = projected((points - points.sum(axis=0) / n) * is_item)
        spread = jnp.sqrt(jnp.vdot(centred, centred) / coordinates + TINY)
        points = centred / spread

        def add_chunk(index: Array, totals: tuple[Array, Array]) -> tuple[Array, Array]:
            loss, gradient = totals
            items = chunks[index].ravel()
            positions = gather(points, items).reshape(3, CHUNK, -1)
            offsets = positions[:1] - positions[1:]  # to the head, from the winner and the loser
            distances = jnp.sqrt(dot(offsets, offsets) + TINY)
            real = index * CHUNK + jnp.arange(CHUNK) < count
            excess = jnp.maximum(distances[0] + stage.margin - distances[1], 0) * real
            near, far = offsets * (excess / distances)[..., None]
            gradient = scatter_add(gradient, items, jnp.concatenate([near - far, -near, far]))
            return loss + jnp.vdot(excess, excess) / 2, gradient

        # The trip count is data, so padding costs no time.
        nothing = jnp.float32(0), jnp.zeros_like(points)
        loss, gradient = jax.lax.fori_loop(0, -(-count // CHUNK), add_chunk, nothing)
        gradient -= points * jnp.vdot(points, gradient) / coordinates
        return loss, projected(gradient) / spread

    return minimise(loss_and_gradient, start, stiffness, stage.iterations, stage.tolerance)


def descend_rankings(
    points: Floats, rankings: Ints, strides: Ints, stage: Stage, sizes: Sizes
) -> Descent:
    """Lower the loss on the triples (head, rank r, rank r + stride), for three strides."""
    count, n = rankings.shape
    items, rows = item_bucket(n, 128, growth=2), bucket(sizes.rows, 32, growth=4)
    rankings = pad(pad(rankings.T, items, np.arange(n, items)[:, None]).T, rows)
    ranks = np.zeros_like(rankings)
    np.put_along_axis(ranks[:count], rankings[:count], np.arange(items), axis=1)
    stiffness = np.full(items, count, np.float32)
    stiffness[rankings[:count, 0]] += ANCHOR_STIFFNESS * n
    chunks = (each.reshape(-1, RANKINGS_AT_A_TIME, items) for each in (rankings, ranks))
    start = pad(pad(points, items).T, sizes.dim)
    inputs = start, n, *chunks, count, strides.astype(np.int32), stiffness
    fitted, reason = _descend_rankings(*inputs, stage)
    return Descent(np.asarray(fitted, np.float64).T[:n, : points.shape[1]], Reason(int(reason)))


@compiled
def _descend_rankings(
    start: Array,  # (dim, items)
    n: Array,
    rankings: Array,
    ranks: Array,
    count: Array,
    strides: Array,
    stiffness: Array,
    stage: Stage,
) -> Descent:
    _, size, items = rankings.shape
    row, rank = jnp.arange(size)[:, None], jnp.arange(items)

    def shifted(rows: Array, by: Array) -> Array:
        padded = jnp.pad(rows, ((0, 0), (items, items)))
        return jax.lax.dynamic_slice_in_dim(padded, items + by, items, axis=1)

    def loss_and_gradient(points: Array) -> tuple[Array, Array]:
        def add_chunk(index: Array, totals: tuple[Array, Array]) -> tuple[Array, Array]:
            loss, gradient = totals
            heads = rankings[index, :, 0]
            centres = points[:, heads]
            squares = ((x - at[:, None]) ** 2 for x, at in zip(points, centres, strict=True))
            distances = jnp.sqrt(sum(squares, TINY))
            ranked = gather(distances.ravel(), rankings[index] + row * items)
            slope = jnp.zeros_like(ranked)
            for stride in strides:
                real = (index * size + row < count) & (rank > 0) & (rank + stride < n)
                excess = jnp.maximum(ranked + stage.margin - shifted(ranked, stride), 0) * real
                loss += jnp.vdot(excess, excess) / 2
                slope += excess - shifted(excess, -stride)
            pull = gather(slope.ravel(), ranks[index] + row * items) / distances
            on_items = points * product(jnp.ones(size, "f"), pull) - product(centres, pull)
            on_heads = centres * product(pull, jnp.ones(items, "f")) - product(points, pull.T)
            return loss, (gradient + on_items).at[:, heads].add(on_heads)

        nothing = jnp.float32(0), jnp.zeros_like(points)
        totals: tuple[Array, Array] = jax.lax.fori_loop(0, -(-count // size), add_chunk, nothing)
        return totals

    return minimise(loss_and_gradient, start, stiffness, stage.iterations, stage.tolerance)
