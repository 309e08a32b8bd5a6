"""Expectation propagation (Minka, 2001) on `beliefs`, and what a question would add to them.

The prior and the kind's `Sites` are passed in.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from frft_engine.answers.kinds.similarity import Similarity
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.common.arrays import Floats
from frft_engine.models.maps.beliefs import Beliefs, check_size
from frft_engine.models.maps.blocks import Blocks
from frft_engine.models.maps.data import Data
from frft_engine.models.maps.frame import SPARE_VARIANCE, Frame
from frft_engine.models.maps.indexing import scatter_add
from frft_engine.models.maps.menu_sites import MenuSites
from frft_engine.models.maps.noise import Cavities
from frft_engine.models.maps.priors import Prior
from frft_engine.models.maps.programs import bucket, chunked, compiled, pad
from frft_engine.models.maps.sites import Answerers, Field, Sites
from frft_engine.models.maps.triplet_sites import TripletSites
from frft_engine.models.people import People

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
    frame, gaps = Frame(beliefs, len(data)), data.kind.options - 1
    size = bucket(len(data), 64 // gaps * CHUNK, growth=4)
    prior_force = prior.pull - np.einsum("nij,nj->ni", prior.precision, beliefs.mean)
    mean, covariance, force, precision, cavities = _sweep(
        _sites(data.kind),
        frame.vectors(beliefs.mean),
        frame.blocks(beliefs.covariance),
        frame.vectors(prior_force),
        frame.blocks(prior.precision, spare=1 / SPARE_VARIANCE),
        _chunks(beliefs.people_among(data.names).tempered(), data, size, CHUNK),
        len(data),
        times,
        bool(curved),
    )
    cavities = np.concatenate(np.asarray(cavities)[: -(-len(data) // CHUNK)], axis=1)
    cavities = cavities[:, : len(data)]
    return Swept(
        beliefs._replace(mean=frame.vectors_back(mean), covariance=frame.blocks_back(covariance)),
        Cavities(cavities[:gaps], cavities[gaps:].reshape(gaps, gaps, -1)),
        frame.vectors_back(force),
        frame.blocks_back(precision),
    )


def foresee(beliefs: Beliefs, data: Data) -> tuple[Floats, Floats]:
    """Per answer that is yet to be given: its chance, and the variance each item should lose."""
    frame = Frame(beliefs)
    arrays = jax.device_put((frame.vectors(beliefs.mean), frame.blocks(beliefs.covariance)))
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
        return pad(values, size, padding).reshape(-1, chunk, *values.shape[1:])

    return chunked(data.rows, size, chunk), Answerers(
        sigma=cut(people.sigma[data.who], 1),
        lapse=cut(people.lapse[data.who], 0.5),  # padding is guessed, and so says nothing
        lean=chunked((people.lean[data.who] * data.favour).T, size, chunk),
        stretch=None if people.stretch is None else cut(people.stretch[data.who], 1),
    )


def _chunk(chunks: tuple[Any, Answerers], index: Any) -> tuple[Array, Answerers]:
    chunk: tuple[Array, Answerers] = jax.tree.map(lambda array: array[index], chunks)
    return chunk


@compiled
def _sweep(
    sites: Sites,
    start: Array,
    covariance: Blocks,
    prior_force: Array,  # at the start
    prior_precision: Blocks,
    chunks: tuple[Array, Answerers],
    count: Array,
    times: Array,
    curved: Array,
) -> tuple[Any, ...]:
    size, gaps, _ = chunks[1].lean.shape
    nothing = jnp.zeros_like(start), covariance.map(jnp.zeros_like)

    def one_sweep(number: Array, state: tuple[Any, ...]) -> tuple[Any, ...]:
        mean, covariance, _, _, *per_answer = state
        field = Field.of(mean, covariance, curved)

        def add_chunk(index: Array, carried: tuple[Any, ...]) -> tuple[Any, ...]:
            force, precision, kept, cavities = carried
            items, who = _chunk(chunks, index)
            steps = jnp.where(number == 0, SETTLING_STEPS, 1)
            said = sites.refit(field, items, who, kept[index], steps)

            def added(totals: Array, parts: Array) -> Array:
                return scatter_add(totals, items.ravel(), parts)

            return (
                added(force, said.force),
                precision.map(added, said.precision),
                kept.at[index].set(said.site),
                cavities.at[index].set(said.cavity),
            )

        totals = jax.lax.fori_loop(0, -(-count // CHUNK), add_chunk, (*nothing, *per_answer))
        force = totals[0] + prior_force - prior_precision.times(mean - start)
        covariance = prior_precision.map(jnp.add, totals[1]).inverse()
        step = jnp.where(curved, CURVED_STEP, MEAN_STEP)
        return mean + step * covariance.times(force), covariance, *totals

    blank = (jnp.zeros((size, rows, CHUNK), "f") for rows in (sites.numbers, gaps + gaps * gaps))
    *results, _, cavities = jax.lax.fori_loop(
        0, times, one_sweep, (start, covariance, *nothing, *blank)
    )
    return *results, cavities


@compiled
def _foresee(sites: Sites, mean: Array, covariance: Blocks, items: Array, who: Answerers) -> Array:
    return sites.foresee(Field.of(mean, covariance, jnp.bool(False)), items, who)
