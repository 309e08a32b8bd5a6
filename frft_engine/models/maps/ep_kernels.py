"""The compiled steps of the noise-aware fit: sweeps over the answers, and predictions.

A sweep updates each answer's site (see `sites`), sums the sites per item, adds the prior, and takes
a damped Newton step in each item's mean. Answers go in padded chunks of a fixed size.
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
from frft_engine.models.maps.blocks import SPARE_VARIANCE, Blocks, Packing
from frft_engine.models.maps.data import Data
from frft_engine.models.maps.menu_sites import MenuSites
from frft_engine.models.maps.noise import Cavities
from frft_engine.models.maps.priors import Prior
from frft_engine.models.maps.programs import bucket, chunked, compiled, pad, scatter_add
from frft_engine.models.maps.sites import Marginals, Noise, Sites, TripletSites
from frft_engine.models.people import People

CHUNK = 512
QUESTIONS_AT_A_TIME = 4096

# Calibrated by benchmarks/bayes.py:
MEAN_STEP = 0.6  # all items move in parallel, so full steps would overshoot
CURVED_STEP = 0.4  # curved sites are stiffer than their precision says
SETTLING_STEPS = 6  # sites are not stored: the first sweep works them out from the beliefs


class SweepResult(NamedTuple):
    beliefs: Beliefs
    cavities: Cavities
    force: Floats  # (n, dim): of all answers on each item, in the last sweep
    precision: Floats  # (n, dim, dim): what they added to its precision


def sweep(beliefs: Beliefs, data: Data, prior: Prior, times: int, curved: float = 0) -> SweepResult:
    """Run `times` sweeps from `beliefs`, under a fixed prior and noise."""
    check_size(len(beliefs.mean), beliefs.dim, 'lower dim, or use method="soe"')
    packing, gaps = Packing(beliefs, len(data)), data.kind.options - 1
    size = bucket(len(data), 64 // gaps * CHUNK, growth=4)
    prior_force = prior.pull - np.einsum("nij,nj->ni", prior.precision, beliefs.mean)
    mean, covariance, force, precision, cavities = _sweep(
        _sites(data.kind),
        packing.vectors(beliefs.mean),
        packing.blocks(beliefs.covariance),
        packing.vectors(prior_force),
        packing.blocks(prior.precision, spare=1 / SPARE_VARIANCE),
        _chunks(beliefs.people_among(data.names).tempered(), data, size, CHUNK),
        len(data),
        times,
        np.float32(curved),
    )
    cavities = np.concatenate(np.asarray(cavities)[: -(-len(data) // CHUNK)], axis=1)
    cavities = cavities[:, : len(data)]
    return SweepResult(
        beliefs._replace(
            mean=packing.vectors_back(mean), covariance=packing.blocks_back(covariance)
        ),
        Cavities(cavities[:gaps], cavities[gaps:].reshape(gaps, gaps, -1)),
        packing.vectors_back(force),
        packing.blocks_back(precision),
    )


def predict(beliefs: Beliefs, data: Data) -> tuple[Floats, Floats]:
    """For each possible answer in `data`: its chance, and the variance each item would lose."""
    packing = Packing(beliefs)
    arrays = jax.device_put((packing.vectors(beliefs.mean), packing.blocks(beliefs.covariance)))
    size = QUESTIONS_AT_A_TIME if data.kind.options == 2 else CHUNK
    items, noise = _chunks(
        beliefs.people_among(data.names), data, -(-max(len(data), 1) // size) * size, size
    )
    sites = _sites(data.kind)
    parts = [_predict(sites, *arrays, *_chunk((items, noise), at)) for at in range(len(items))]
    table = np.concatenate(parts, axis=1).T[: len(data)]
    return table[:, 0], table[:, 1:]


def step_size(curved: Any) -> Any:
    return MEAN_STEP + curved * (CURVED_STEP - MEAN_STEP)


def _sites(kind: Similarity) -> Sites:
    return TripletSites() if kind.spans == TRIPLET.spans else MenuSites(kind.spans, kind.picks)


def _chunks(people: People, data: Data, size: int, chunk: int) -> tuple[Any, Noise]:
    def cut(values: Floats, padding: float) -> Any:
        return pad(values, size, padding).reshape(-1, chunk, *values.shape[1:])

    return chunked(data.rows, size, chunk), Noise(
        sigma=cut(people.sigma[data.who], 1),
        lapse=cut(people.lapse[data.who], 0.5),  # a lapse of 1/2 carries no information
        lean=chunked((people.lean[data.who] * data.side_signs).T, size, chunk),
        stretch=None if people.stretch is None else cut(people.stretch[data.who], 1),
    )


def _chunk(chunks: tuple[Any, Noise], index: Any) -> tuple[Array, Noise]:
    chunk: tuple[Array, Noise] = jax.tree.map(lambda array: array[index], chunks)
    return chunk


@compiled
def _sweep(
    sites: Sites,
    start: Array,
    covariance: Blocks,
    prior_force: Array,  # at the start
    prior_precision: Blocks,
    chunks: tuple[Array, Noise],
    count: Array,
    times: Array,
    curved: Array,
) -> tuple[Any, ...]:
    size, gaps, _ = chunks[1].lean.shape
    nothing = jnp.zeros_like(start), covariance.map(jnp.zeros_like)

    def one_sweep(number: Array, state: tuple[Any, ...]) -> tuple[Any, ...]:
        mean, covariance, _, _, *per_answer = state
        current = Marginals.of(mean, covariance, curved)

        def add_chunk(index: Array, carried: tuple[Any, ...]) -> tuple[Any, ...]:
            force, precision, kept, cavities = carried
            items, noise = _chunk(chunks, index)
            steps = jnp.where(number == 0, SETTLING_STEPS, 1)
            update = sites.refit(current, items, noise, kept[index], steps)

            def added(totals: Array, parts: Array) -> Array:
                return scatter_add(totals, items.ravel(), parts)

            return (
                added(force, update.force),
                precision.map(added, update.precision),
                kept.at[index].set(update.site),
                cavities.at[index].set(update.cavity),
            )

        totals = jax.lax.fori_loop(0, -(-count // CHUNK), add_chunk, (*nothing, *per_answer))
        force = totals[0] + prior_force - prior_precision.times(mean - start)
        covariance = prior_precision.map(jnp.add, totals[1]).inverse()
        return mean + step_size(curved) * covariance.times(force), covariance, *totals

    blank = (jnp.zeros((size, rows, CHUNK), "f") for rows in (sites.numbers, gaps + gaps * gaps))
    *results, _, cavities = jax.lax.fori_loop(
        0, times, one_sweep, (start, covariance, *nothing, *blank)
    )
    return *results, cavities


@compiled
def _predict(sites: Sites, mean: Array, covariance: Blocks, items: Array, noise: Noise) -> Array:
    return sites.predict(Marginals.of(mean, covariance, jnp.float32(0)), items, noise)
