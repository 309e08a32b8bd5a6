"""Expectation propagation (Minka, 2001) on `beliefs`, and what a question would add to them.

The prior and the kind's `Sites` are passed in.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from frft_engine.arrays import Floats
from frft_engine.embedding.beliefs import Beliefs, check_size
from frft_engine.embedding.data import Data
from frft_engine.embedding.indexing import bucket, chunked, dot, scatter_add
from frft_engine.embedding.menu_sites import MenuSites
from frft_engine.embedding.noise import Cavities
from frft_engine.embedding.people import People
from frft_engine.embedding.priors import Prior
from frft_engine.embedding.sites import Answerers, Field, Sites
from frft_engine.embedding.triplet_sites import TripletSites
from frft_engine.questions.similarity import Similarity
from frft_engine.questions.triplet import TRIPLET

CHUNK = 512
QUESTIONS_AT_A_TIME = 4096
MEAN_STEP = 0.6  # all items move at once, each as if the others stood still
CURVED_STEP = 0.4  # curved sites also pull back, which the covariance does not allow for
SETTLING_STEPS = 6  # sites are not stored: the first sweep works them out from the beliefs


class Swept(NamedTuple):
    beliefs: Beliefs
    cavities: Cavities
    force: Floats  # (n, dim): of all answers on each item, in the last sweep
    precision: Floats  # (n, dim, dim): and what they added to its precision


def sweep(beliefs: Beliefs, data: Data, prior: Prior, times: int, curved: bool = False) -> Swept:
    check_size(len(beliefs.mean), beliefs.dim, 'lower dim, or use method="soe"')
    size = bucket(len(data), 64 * CHUNK // (data.kind.options - 1) // CHUNK * CHUNK, growth=4)
    arrays = (array.astype(np.float32) for array in (beliefs.mean, beliefs.covariance, *prior))
    chunks = _chunks(beliefs.people_among(data.names).tempered(), data, size, CHUNK)
    swept = _sweep(_sites(data.kind), *arrays, chunks, len(data), times, curved)
    *results, cavities = map(np.asarray, swept)
    mean, covariance, force, precision = (array.astype(float) for array in results)
    cavities = np.concatenate(cavities[: -(-len(data) // CHUNK)], axis=1)[:, : len(data)]
    count = data.kind.options - 1
    return Swept(
        beliefs._replace(mean=mean, covariance=covariance),
        Cavities(cavities[:count], cavities[count:].reshape(count, count, -1)),
        force,
        precision.reshape(covariance.shape),
    )


def foresee(beliefs: Beliefs, data: Data) -> tuple[Floats, Floats]:
    """Per answer that is yet to be given: its chance, and the variance each item should lose."""
    arrays = [jnp.asarray(array.astype(np.float32)) for array in (beliefs.mean, beliefs.covariance)]
    size = QUESTIONS_AT_A_TIME if data.kind.options == 2 else CHUNK
    items, who = _chunks(
        beliefs.people_among(data.names), data, -(-max(len(data), 1) // size) * size, size
    )
    sites = _sites(data.kind)
    parts = [_foresee(sites, *arrays, *_chunk((items, who), at)) for at in range(len(items))]
    table = np.concatenate(parts, axis=1).T[: len(data)]
    return table[:, 0], table[:, 1:]


def _sites(kind: Similarity) -> Sites:
    return TripletSites() if kind.spans == TRIPLET.spans else MenuSites(kind.spans, kind.picks)


def _chunks(people: People, data: Data, size: int, chunk: int) -> tuple[Any, Answerers]:
    def cut(values: Floats, padding: float) -> Any:
        padded = np.full((size, *values.shape[1:]), padding, np.float32)
        padded[: len(values)] = values
        return padded.reshape(-1, chunk, *values.shape[1:])

    return chunked(data.rows, size, chunk), Answerers(
        sigma=cut(people.sigma[data.who], 1),
        lapse=cut(people.lapse[data.who], 0.5),  # padding is guessed, and so says nothing
        lean=cut((people.lean[data.who] * data.favour).T, 0).transpose(0, 2, 1),
        stretch=None if people.stretch is None else cut(people.stretch[data.who], 1),
    )


def _chunk(chunks: tuple[Any, Answerers], index: Any) -> tuple[Array, Answerers]:
    chunk: tuple[Array, Answerers] = jax.tree.map(lambda array: array[index], chunks)
    return chunk


@partial(jax.jit, static_argnums=0)
def _sweep(
    sites: Sites,
    mean: Array,
    covariance: Array,
    prior_precision: Array,
    prior_pull: Array,
    chunks: tuple[Array, Answerers],
    count: Array,
    times: Array,
    curved: Array,
) -> tuple[Array, ...]:
    n, dim = mean.shape
    size, gaps, _ = chunks[1].lean.shape
    nothing = jnp.zeros((n, dim), "f"), jnp.zeros((n, dim * dim), "f")

    def one_sweep(number: Array, state: tuple[Array, ...]) -> tuple[Array, ...]:
        mean, covariance, _, _, *per_answer = state
        field = Field.of(mean, covariance, curved)

        def add_chunk(index: Array, carried: tuple[Array, ...]) -> tuple[Array, ...]:
            force, precision, kept, cavities = carried
            items, who = _chunk(chunks, index)
            steps = jnp.where(number == 0, SETTLING_STEPS, 1)
            said = sites.refit(field, items, who, kept[index], steps)
            return (
                scatter_add(force, items.ravel(), said.force),
                scatter_add(precision, items.ravel(), said.precision),
                kept.at[index].set(said.site),
                cavities.at[index].set(said.cavity),
            )

        totals = jax.lax.fori_loop(0, -(-count // CHUNK), add_chunk, (*nothing, *per_answer))
        force = totals[0] + prior_pull - dot(prior_precision, mean[:, None, :])
        precision = totals[1].reshape(n, dim, dim) + prior_precision
        # The small ridge keeps the matrix positive definite through float32's rounding.
        covariance = _inverse(precision * (1 + 1e-5 * jnp.eye(dim, dtype="f")))
        return (
            mean + jnp.where(curved, CURVED_STEP, MEAN_STEP) * dot(covariance, force[:, None, :]),
            covariance,
            *totals,
        )

    blank = (jnp.zeros((size, rows, CHUNK), "f") for rows in (sites.numbers, gaps + gaps * gaps))
    *results, _, cavities = jax.lax.fori_loop(
        0, times, one_sweep, (mean, covariance, *nothing, *blank)
    )
    return *results, cavities


@partial(jax.jit, static_argnums=0)
def _foresee(sites: Sites, mean: Array, covariance: Array, items: Array, who: Answerers) -> Array:
    return sites.foresee(Field.of(mean, covariance, jnp.bool(False)), items, who)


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
