"""Expectation propagation (Minka, 2001) on `beliefs`, and what a question would add to them.

An answer speaks of its margin, d(head, loser) - d(head, winner), taken as linear in the three
positions near their means. Its "site" is a force along the margin's gradient, and a precision along
it for each of the three items. Its "cavity" is the belief about the margin without that site.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from frft_engine.arrays import Floats, Ints
from frft_engine.embedding.beliefs import Beliefs, check_size
from frft_engine.embedding.indexing import bucket, chunked, dot, gather, pad, scatter_add
from frft_engine.embedding.priors import Prior
from frft_engine.likelihood import Probit

CHUNK = 512
QUESTIONS_AT_A_TIME = 4096
# All items move at once, each as if the others stood still, so full steps would overshoot.
SITE_STEP, MEAN_STEP = 0.5, 0.6
SETTLING_STEPS = 6  # sites are not stored: the first sweep works them out from the beliefs


class Margins(NamedTuple):
    value: Array  # (questions,)
    gradient: Array  # (3 * questions, dim): for the heads, the first options, then the second
    outer: Array  # (3 * questions, dim * dim): each gradient times itself
    variance: Array  # (3, questions): each item's part of the margin's variance


def _margins(mean: Array, covariance: Array, items: Array) -> Margins:
    """Matrices are flattened to rows, which XLA runs up to ten times faster on a CPU."""
    (n, dim), items = mean.shape, items.ravel()
    means = gather(mean, items).reshape(3, -1, dim)
    spread = gather(jnp.trace(covariance, axis1=1, axis2=2), items).reshape(3, -1)
    offsets = means[:1] - means[1:]
    # Root mean square distances, which stay smooth where two means meet.
    distances = jnp.sqrt(dot(offsets, offsets) + spread[:1] + spread[1:] + 1e-12)
    first, second = offsets / distances[..., None]
    gradient = jnp.concatenate([second - first, first, -second])
    outer = (gradient[:, :, None] * gradient[:, None, :]).reshape(len(items), -1)
    products = outer * gather(covariance.reshape(n, -1), items)
    variance = jnp.matmul(products, jnp.ones(dim * dim, "f"), precision="highest")
    return Margins(
        distances[1] - distances[0], gradient, outer, jnp.maximum(variance, 0).reshape(3, -1)
    )


def _total(parts: Array) -> Array:
    return parts[0] + parts[1] + parts[2]


def _inverse(matrices: Array) -> Array:
    """Of positive definite matrices, by Gauss-Jordan elimination, which needs no pivoting for them.

    `jnp.linalg.inv` blocks a thread of XLA's pool while it waits for others, so as many fits at
    once as there are cores would deadlock.
    """

    def eliminate(k: Array, a: Array) -> Array:
        at_k = jnp.arange(a.shape[1]) == k
        row = jnp.where(at_k, 1, a[:, k, :]) / a[:, k, k, None]
        others = jnp.where(at_k, 0, a) - a[:, :, k, None] * row[:, None, :]
        return jnp.where(at_k[:, None], row[:, None, :], others)

    inverse: Array = jax.lax.fori_loop(0, matrices.shape[1], eliminate, matrices)
    return inverse


def _cavity(margins: Margins, site: Array) -> tuple[Array, Array]:
    force, precision = site[0], site[1:]
    variance = margins.variance / jnp.maximum(1 - precision * margins.variance, 0.1)
    return margins.value - force * _total(variance), variance


def sweep(beliefs: Beliefs, triples: Ints, prior: Prior, times: int) -> tuple[Beliefs, Floats]:
    """New means and covariances; and for each answer its cavity's margin and variance."""
    check_size(len(beliefs.mean), beliefs.dim, 'lower dim, or use method="soe"')
    chunks = chunked(triples, bucket(len(triples), 64 * CHUNK, growth=4), CHUNK)
    arrays = (array.astype(np.float32) for array in (beliefs.mean, beliefs.covariance, *prior))
    results = _sweep(*arrays, chunks, len(triples), beliefs.likelihood, times)
    mean, covariance, cavities = map(np.asarray, results)
    beliefs = beliefs._replace(mean=mean.astype(float), covariance=covariance.astype(float))
    return beliefs, cavities.transpose(1, 0, 2).reshape(2, -1)[:, : len(triples)]


@jax.jit
def _sweep(
    mean: Array,
    covariance: Array,
    prior_precision: Array,
    prior_pull: Array,
    chunks: Array,
    count: Array,
    likelihood: Probit,
    times: Array,
) -> tuple[Array, Array, Array]:
    n, dim = mean.shape

    def refit(margins: Margins, site: Array) -> Array:
        margin, variance = _cavity(margins, site)
        cavity = margin, _total(variance)
        force = likelihood.slope(*cavity) / likelihood.chance(*cavity)
        # The expected curvature, since the observed one breaks down when many answers are flips.
        curvature = jnp.minimum(likelihood.information(*cavity), 0.98 / (_total(variance) + 1e-12))
        target = jnp.concatenate([force[None], curvature / (1 - curvature * variance)])
        return site + SITE_STEP * (target - site)

    def one_sweep(number: Array, state: tuple[Array, ...]) -> tuple[Array, ...]:
        mean, covariance, *per_answer = state

        def add_chunk(index: Array, carried: tuple[Array, ...]) -> tuple[Array, ...]:
            force, precision, sites, cavities = carried
            margins = _margins(mean, covariance, chunks[index])
            steps = jnp.where(number == 0, SETTLING_STEPS, 1)
            site = jax.lax.fori_loop(0, steps, lambda _, site: refit(margins, site), sites[index])
            site = site * (index * CHUNK + jnp.arange(CHUNK) < count)
            items, (margin, variance) = chunks[index].ravel(), _cavity(margins, site)
            return (
                scatter_add(force, items, jnp.tile(site[0], 3)[:, None] * margins.gradient),
                scatter_add(precision, items, site[1:].reshape(-1, 1) * margins.outer),
                sites.at[index].set(site),
                cavities.at[index].set(jnp.stack([margin, _total(variance)])),
            )

        force = prior_pull - dot(prior_precision, mean[:, None, :])
        start = force, prior_precision.reshape(n, -1), *per_answer
        force, precision, *per_answer = jax.lax.fori_loop(0, -(-count // CHUNK), add_chunk, start)
        # The small ridge keeps the matrix positive definite through float32's rounding.
        covariance = _inverse(precision.reshape(n, dim, dim) * (1 + 1e-5 * jnp.eye(dim, dtype="f")))
        return mean + MEAN_STEP * dot(covariance, force[:, None, :]), covariance, *per_answer

    blank = (jnp.zeros((len(chunks), width, CHUNK), "f") for width in (4, 2))
    mean, covariance, _, cavities = jax.lax.fori_loop(
        0, times, one_sweep, (mean, covariance, *blank)
    )
    return mean, covariance, cavities


def foresee(beliefs: Beliefs, questions: Ints) -> tuple[Floats, Floats]:
    """Per question: the chance of its first option, and the variance each item should lose."""
    arrays = [jnp.asarray(array.astype(np.float32)) for array in (beliefs.mean, beliefs.covariance)]
    size = QUESTIONS_AT_A_TIME
    blocks = (
        pad(questions[start : start + size].astype(np.int32), size).T
        for start in range(0, max(len(questions), 1), size)
    )
    parts = [np.asarray(_foresee(*arrays, block, beliefs.likelihood)) for block in blocks]
    table = np.concatenate(parts, axis=1).T[: len(questions)]
    return table[:, 0], table[:, 1:]


@jax.jit
def _foresee(mean: Array, covariance: Array, items: Array, likelihood: Probit) -> Array:
    margins = _margins(mean, covariance, items)
    belief = margins.value, _total(margins.variance)
    chance, information = likelihood.chance(*belief), likelihood.information(*belief)
    shift = dot(gather(covariance, items.ravel()), margins.gradient[:, None, :])
    return jnp.concatenate([chance[None], information * dot(shift, shift).reshape(3, -1)])
