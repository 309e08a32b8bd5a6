"""The soft ordinal embedding loss, sum of max(0, d(head, winner) + margin - d(head, loser))^2.

It comes in two memory layouts, each with a gradient derived by hand: any triples, and the triples
implied by whole rankings, which need no scatter and so run several times faster.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from frft_engine.arrays import Floats, Ints
from frft_engine.embedding.indexing import bucket, chunked, dot, gather, pad, scatter_add
from frft_engine.embedding.lbfgs import Descent, Reason, minimise

CHUNK = 1024  # triples evaluated together: small enough to stay in the cache
TINY = 1e-12  # under the square root, whose gradient at 0 is not finite
ANCHOR_STIFFNESS = 0.1  # per item; far below 1, since few of an anchor's triples pull at a time


class Stage(NamedTuple):
    margin: float
    iterations: int
    tolerance: float


class Room(NamedTuple):
    """The most that a fit will need. Calls with the same room share one compilation.

    Spare dimensions hold zeros, which have no gradient and so stay zeros.
    """

    rows: int  # triples or rankings
    dim: int


def descend_triples(points: Floats, triples: Ints, stage: Stage, room: Room) -> Descent:
    """Lower the loss on `triples`, holding the spread of the points fixed."""
    n, dim = points.shape
    chunks = chunked(triples, bucket(room.rows, 32 * CHUNK, growth=4), CHUNK)
    stiffness = 1 + np.bincount(triples.ravel(), minlength=n).astype(np.float32)[:, None]
    start = pad(points.T.astype(np.float32), room.dim).T
    fitted, reason = _descend_triples(start, chunks, len(triples), n * dim, stiffness, stage)
    return Descent(np.asarray(fitted, np.float64)[:, :dim], Reason(int(reason)))


@jax.jit
def _descend_triples(
    start: Array, chunks: Array, count: Array, coordinates: Array, stiffness: Array, stage: Stage
) -> Descent:
    def loss_and_gradient(points: Array) -> tuple[Array, Array]:
        # At a fixed spread the margin means the same throughout, and the fit cannot collapse.
        centred = points - points.mean(axis=0)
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
        return loss, (gradient - points * jnp.vdot(points, gradient) / coordinates) / spread

    return minimise(loss_and_gradient, start, stiffness, stage.iterations, stage.tolerance)


def descend_rankings(
    points: Floats, rankings: Ints, strides: Ints, stage: Stage, room: Room
) -> Descent:
    """Lower the loss on the triples (head, rank r, rank r + stride), for three strides."""
    count, n = rankings.shape
    size = bucket(room.rows, 8)
    ranks = np.empty_like(rankings)
    np.put_along_axis(ranks, rankings, np.arange(n), axis=1)
    stiffness = np.full(n, count, np.float32)
    stiffness[rankings[:, 0]] += ANCHOR_STIFFNESS * n
    padded = [pad(rows.astype(np.int32), size) for rows in (rankings, ranks)]
    start = pad(points.T.astype(np.float32), room.dim)
    inputs = start, *padded, count, strides.astype(np.int32), stiffness
    fitted, reason = _descend_rankings(*inputs, stage)
    return Descent(np.asarray(fitted, np.float64).T[:, : points.shape[1]], Reason(int(reason)))


@jax.jit
def _descend_rankings(
    start: Array,
    rankings: Array,
    ranks: Array,
    count: Array,
    strides: Array,
    stiffness: Array,
    stage: Stage,
) -> Descent:
    size, n = rankings.shape
    heads, row, rank = rankings[:, 0], jnp.arange(size)[:, None], jnp.arange(n)
    flat_rankings, flat_ranks = rankings + row * n, ranks + row * n

    def shifted(rows: Array, by: Array) -> Array:
        return jax.lax.dynamic_slice_in_dim(jnp.pad(rows, ((0, 0), (n, n))), n + by, n, axis=1)

    def loss_and_gradient(points: Array) -> tuple[Array, Array]:  # points: (dim, n)
        centres = points[:, heads]
        squares = ((x - centre[:, None]) ** 2 for x, centre in zip(points, centres, strict=True))
        distances = jnp.sqrt(sum(squares, TINY))
        ranked = gather(distances.ravel(), flat_rankings)
        loss, slope = jnp.float32(0), jnp.zeros_like(ranked)
        for stride in strides:
            real = (row < count) & (rank > 0) & (rank + stride < n)
            excess = jnp.maximum(ranked + stage.margin - shifted(ranked, stride), 0) * real
            loss += jnp.vdot(excess, excess) / 2
            slope += excess - shifted(excess, -stride)
        pull = gather(slope.ravel(), flat_ranks) / distances
        # A GPU would otherwise multiply in 10-bit precision, too coarse for these differences.
        with jax.default_matmul_precision("highest"):
            on_items = points * (jnp.ones(size, "f") @ pull) - centres @ pull
            on_heads = centres * (pull @ jnp.ones(n, "f")) - points @ pull.T
        return loss, on_items.at[:, heads].add(on_heads)

    return minimise(loss_and_gradient, start, stiffness, stage.iterations, stage.tolerance)
