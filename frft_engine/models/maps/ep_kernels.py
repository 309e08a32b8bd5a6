"""The compiled steps of the noise-aware fit: sweeps over the answers, and predictions.

A sweep updates each answer's site (see `sites`), sums the sites per item, adds the prior, and takes
a damped Newton step in each item's mean.

    chunk   the answers that compiled code works on at once: few enough to stay in a CPU's cache
    shard   the chunks of one call. All are padded to one shape, so one program serves any number
    lane    the shards of one thread. Lanes depend on the answers alone, and so does the result
"""

import math
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from frft_engine.answers.kinds.similarity import Similarity
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.common import progress
from frft_engine.common.arrays import Floats, Ints
from frft_engine.common.threads import MOST_THREADS, in_threads
from frft_engine.models.maps.beliefs import Beliefs, check_size
from frft_engine.models.maps.blocks import SPARE_VARIANCE, Blocks, Packing
from frft_engine.models.maps.data import Data
from frft_engine.models.maps.menu_sites import MenuSites
from frft_engine.models.maps.noise import Cavities
from frft_engine.models.maps.priors import Prior
from frft_engine.models.maps.programs import chunked, compiled, is_on_gpu, pad, scatter_add, total
from frft_engine.models.maps.sites import Marginals, Noise, Sites, TripletSites
from frft_engine.models.people import People

CHUNK = 512
GAPS_PER_SHARD = 64 * CHUNK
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


class Totals(NamedTuple):
    """What answers or a prior add to each item, as `Packing` lays it out."""

    force: Any
    precision: Blocks


class Shard(NamedTuple):
    answers: Any  # their number
    chunks: tuple[Array, Noise]
    kept: Any  # their sites by chunk, as the last sweep left them


class Fixed(NamedTuple):
    """What is the same in all sweeps of a call."""

    sites: Sites
    start: Any  # the means before the first
    prior: Totals  # at the start
    curved: Any


def sweep(beliefs: Beliefs, data: Data, prior: Prior, times: int, curved: float = 0) -> SweepResult:
    """Run `times` sweeps from `beliefs`, under a fixed prior and noise."""
    check_size(len(beliefs.mean), beliefs.dim, 'lower dim, or use method="soe"')
    packing, sites = Packing(beliefs, len(data)), _sites(data.kind)
    mean, covariance = packing.vectors(beliefs.mean), packing.blocks(beliefs.covariance)
    prior_force = prior.pull - np.einsum("nij,nj->ni", prior.precision, beliefs.mean)
    prior_precision = packing.blocks(prior.precision, spare=1 / SPARE_VARIANCE)
    of_prior = Totals(packing.vectors(prior_force), prior_precision)
    fixed = Fixed(sites, mean, of_prior, np.float32(curved))
    nothing = Totals(np.zeros_like(mean), covariance.map(np.zeros_like)._replace(mirror=None))
    shards = _shards(beliefs.people_among(data.names).tempered(), data, sites)
    cavities: list[Any] = [None] * len(shards)
    # A lone shard needs no totals but its own, so one call can make all its sweeps.
    at_once = times if len(shards) == 1 else 1

    def run(done: int, lane: Ints) -> tuple[Array, Totals]:
        totals = nothing
        for at in lane:
            swept = _sweeps(fixed, mean, covariance, totals, shards[at], done, done + at_once)
            moved, totals, kept, cavities[at] = swept
            shards[at] = shards[at]._replace(kept=kept)
        return moved, jax.device_get(totals)

    # Handing a lane to a thread is dear, so past two lanes each has at least two shards.
    lane_count = min(len(shards), max(len(shards) // 2, 2), MOST_THREADS)
    lanes = np.array_split(range(len(shards)), lane_count)
    for done in range(0, times, at_once):
        if len(shards) > 1:
            progress.tell(f"sweep {done + 1} of {times} over {len(data):,} answers")
        means, by_lane = zip(*in_threads(partial(run, done), lanes), strict=True)
        totals = jax.tree.map(lambda *parts: total(parts), *by_lane)
        mean, covariance = compiled(_step)(fixed, means[0], totals)  # all lanes' are alike

    gaps, by_answer = data.kind.options - 1, np.hstack(list(map(_unchunked, cavities, shards)))
    return SweepResult(
        beliefs._replace(
            mean=packing.vectors_back(mean), covariance=packing.blocks_back(covariance)
        ),
        Cavities(by_answer[:gaps], by_answer[gaps:].reshape(gaps, gaps, -1)),
        packing.vectors_back(totals.force),
        packing.blocks_back(totals.precision),
    )


def _shards(people: People, data: Data, sites: Sites) -> list[Shard]:
    """The answers in their order: in one shard, or in an even number that share them equally."""
    size = GAPS_PER_SHARD // (data.kind.options - 1) // CHUNK * CHUNK
    chunk = size if is_on_gpu() else CHUNK  # a GPU waits for the host after each chunk
    blank = np.zeros((size // chunk, sites.numbers, chunk), np.float32)
    count = 1 if len(data) <= size else 2 * math.ceil(len(data) / size / 2)
    ends = (len(data) * at // count for at in range(count + 1))
    parts = (data.where(slice(start, end)) for start, end in pairwise(ends))
    shards = [
        Shard(np.int32(len(part)), _chunks(people, part, size, chunk), blank) for part in parts
    ]
    return shards if count == 1 else jax.device_put(shards)  # or each sweep would copy them


def _unchunked(cavities: Array, shard: Shard) -> Floats:
    count = int(shard.answers)
    return np.hstack(list(np.asarray(cavities)[: count // cavities.shape[-1] + 1]))[:, :count]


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
def _sweeps(
    fixed: Fixed,
    mean: Array,
    covariance: Blocks,
    others: Totals,
    shard: Shard,
    first: int,
    end: int,
) -> tuple[Any, ...]:
    """The sweeps from `first` to `end`, over one shard. The last one's step is left to the caller.

    The result has the means, `others` with the shard's totals added, the sites and the cavities.
    """
    chunks, gaps, chunk = shard.chunks[1].lean.shape

    def one_sweep(number: Array, state: tuple[Any, ...]) -> tuple[Any, ...]:
        last_mean, totals, *per_answer = state
        moved, blocks = jax.lax.cond(
            number > first, lambda: _step(fixed, last_mean, totals), lambda: (mean, covariance)
        )
        current = Marginals.of(moved, blocks, fixed.curved)
        steps = jnp.where(number == 0, SETTLING_STEPS, 1)

        def add_chunk(index: Array, carried: tuple[Any, ...]) -> tuple[Any, ...]:
            (totals, kept, cavities), (items, noise) = carried, _chunk(shard.chunks, index)
            update = fixed.sites.refit(current, items, noise, kept[index], steps)
            parts = Totals(update.force, update.precision)
            return (
                jax.tree.map(lambda sums, part: scatter_add(sums, items, part), totals, parts),
                kept.at[index].set(update.site),
                cavities.at[index].set(update.cavity),
            )

        used = -(-shard.answers // chunk)
        return moved, *jax.lax.fori_loop(0, used, add_chunk, (others, *per_answer))

    blank = jnp.zeros((chunks, gaps + gaps * gaps, chunk), "f")
    return tuple(jax.lax.fori_loop(first, end, one_sweep, (mean, others, shard.kept, blank)))


def _step(fixed: Fixed, mean: Array, totals: Totals) -> tuple[Array, Blocks]:
    """Each item's next mean and covariance."""
    prior, moved = fixed.prior, mean - fixed.start
    covariance = prior.precision.map(jnp.add, totals.precision).inverse()
    reflected = covariance.reflected
    force = reflected(totals.force + prior.force) - prior.precision.times(reflected(moved))
    return mean + step_size(fixed.curved) * reflected(covariance.times(force)), covariance


@compiled
def _predict(sites: Sites, mean: Array, covariance: Blocks, items: Array, noise: Noise) -> Array:
    return sites.predict(Marginals.of(mean, covariance, jnp.float32(0)), items, noise)
