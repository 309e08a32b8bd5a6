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
from frft_engine.embedding.indexing import bucket, dot, gather, pad, scatter_add
from frft_engine.embedding.lbfgs import minimise

CHUNK = 2048  # triples evaluated together: small enough to stay in the cache
TINY = 1e-12  # under the square root, whose gradient at 0 is not finite
ANCHOR_STIFFNESS = 0.1  # per item; far below 1, since few of an anchor's triples pull at a time


class Stage(NamedTuple):
    margin: float
    iterations: int
    tolerance: float


def descend_triples(points: Floats, triples: Ints, stage: Stage, capacity: int) -> Floats:
    """Lower the loss on `triples`. Calls with the same `capacity` share one compilation."""
    size = bucket(capacity, 16 * CHUNK, growth=4)
    chunks = pad(triples.astype(np.int32), size).reshape(-1, CHUNK, 3).transpose(0, 2, 1)
    stiffness = 1 + np.bincount(triples.ravel(), minlength=len(points))[:, None]
    inputs = points.astype(np.float32), chunks, len(triples), stiffness.astype(np.float32)
    return np.asarray(_descend_triples(*inputs, stage), np.float64)


@jax.jit
def _descend_triples(
    start: Array, chunks: Array, count: Array, stiffness: Array, stage: Stage
) -> Array:
    def loss_and_gradient(points: Array) -> tuple[Array, Array]:
        # At a fixed spread the margin means the same throughout, and the fit cannot collapse.
        centred = points - points.mean(axis=0)
        spread = jnp.sqrt(jnp.vdot(centred, centred) / points.size + TINY)
        points = centred / spread

        def add_chunk(index: Array, totals: tuple[Array, Array]) -> tuple[Array, Array]:
            loss, gradient = totals
            heads, winners, losers = chunks[index]
            near = gather(points, heads) - gather(points, winners)
            far = gather(points, heads) - gather(points, losers)
            d_near, d_far = jnp.sqrt(dot(near, near) + TINY), jnp.sqrt(dot(far, far) + TINY)
            real = index * CHUNK + jnp.arange(CHUNK) < count
            excess = jnp.maximum(d_near + stage.margin - d_far, 0) * real
            near, far = near * (excess / d_near)[:, None], far * (excess / d_far)[:, None]
            for items, push in ((heads, near - far), (winners, -near), (losers, far)):
                gradient = scatter_add(gradient, items, push)
            return loss + jnp.vdot(excess, excess) / 2, gradient

        # The trip count is data, so padding costs no time.
        nothing = jnp.float32(0), jnp.zeros_like(points)
        loss, gradient = jax.lax.fori_loop(0, -(-count // CHUNK), add_chunk, nothing)
        return loss, (gradient - points * jnp.vdot(points, gradient) / points.size) / spread

    return minimise(loss_and_gradient, start, stiffness, stage.iterations, stage.tolerance)


def descend_rankings(points: Floats, rankings: Ints, strides: Ints, stage: Stage) -> Floats:
    """Lower the loss on the triples (head, rank r, rank r + stride), for three strides."""
    count, n = rankings.shape
    size = bucket(count, 8)
    ranks = np.empty_like(rankings)
    np.put_along_axis(ranks, rankings, np.arange(n), axis=1)
    stiffness = np.full(n, count, np.float32)
    stiffness[rankings[:, 0]] += ANCHOR_STIFFNESS * n
    padded = [pad(rows.astype(np.int32), size) for rows in (rankings, ranks)]
    inputs = points.T.astype(np.float32), *padded, count, strides.astype(np.int32), stiffness
    return np.asarray(_descend_rankings(*inputs, stage), np.float64).T


@jax.jit
def _descend_rankings(
    start: Array,
    rankings: Array,
    ranks: Array,
    count: Array,
    strides: Array,
    stiffness: Array,
    stage: Stage,
) -> Array:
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
