"""The noise-aware fit, by expectation propagation (Minka, 2001).

These are the schedules that take beliefs from a rough start to a good fit.
"""

from collections.abc import Sequence

import numpy as np

from frft_engine.arrays import Floats, Ints
from frft_engine.embedding.beliefs import Beliefs
from frft_engine.embedding.ep_kernels import sweep
from frft_engine.embedding.geometry import EXTRA_DIMS, lift, standardise
from frft_engine.embedding.priors import Prior, local_prior, round_prior, shaped_prior
from frft_engine.embedding.rescue import rescue
from frft_engine.likelihood import Probit

SWEEPS = 14
PLENTY = 40  # answers per coordinate, from which half the sweeps do
HOT_SIGMA, HOT_LAPSE = 0.3, 0.02  # noise enough for items to move freely
SIGMA_STEPS = np.array([0.6, 0.8, 1, 1.25, 1.6], np.float32)
SIGMA_RANGE = 1e-4, 10.0
LAPSES = np.array([1e-4, 0.003, 0.01, 0.02, 0.04, 0.07, 0.1, 0.15, 0.2, 0.25, 0.3], np.float32)
ANSWERS_FOR_NOISE = 30_000
# Answers per coordinate from which the prior's shape, and then the noise, can be learned.
SHAPE_FROM, NOISE_FROM = 1, 1.5
CLEAN_LAPSE = 0.015  # with more flips than this, a local prior draws items into false clusters


def blank(n: int, dim: int, rng: np.random.Generator) -> Beliefs:
    """Knowing nothing, with extra dimensions."""
    return Beliefs.around(0.3 * rng.normal(size=(n, dim + EXTRA_DIMS)), 1, HOT_SIGMA, HOT_LAPSE)


def update(beliefs: Beliefs, triples: Ints, dim: int, rng: np.random.Generator) -> Beliefs:
    """One round for a map of `dim` dimensions: free stuck items; learn prior, places and noise."""
    per_coordinate = len(triples) / (len(beliefs.mean) * dim)
    if beliefs.dim == dim:
        beliefs = rescue(beliefs, triples, rng)
    if per_coordinate < SHAPE_FROM:
        prior = round_prior(beliefs)
    elif beliefs.dim == dim and beliefs.lapse < CLEAN_LAPSE:
        prior = local_prior(beliefs, rng)
    else:
        prior = shaped_prior(beliefs)
    return _round(beliefs, triples, prior, per_coordinate >= NOISE_FROM, _sweeps(beliefs, triples))


def widen(beliefs: Beliefs, triples: Ints, rng: np.random.Generator) -> Beliefs:
    """Refit at high noise with extra dimensions, through which stuck items find their way."""
    points = lift(beliefs.mean, beliefs.dim + EXTRA_DIMS, 0.3, rng)
    wide = Beliefs.around(points, 1, max(beliefs.sigma, HOT_SIGMA), max(beliefs.lapse, HOT_LAPSE))
    return sweep(wide, triples, round_prior(wide), 3 * _sweeps(wide, triples))[0]


def unfold(beliefs: Beliefs, triples: Ints, rng: np.random.Generator) -> Beliefs:
    """The better of these beliefs and those refitted by way of extra dimensions."""
    other = widen(beliefs, triples, rng).projected(beliefs.dim)
    other = sweep(other, triples, shaped_prior(other), _sweeps(other, triples))[0]
    other = other._replace(sigma=beliefs.sigma, lapse=beliefs.lapse)
    other = sweep(other, triples, shaped_prior(other), 2 * _sweeps(other, triples))[0]
    return max(beliefs, update(other, triples, beliefs.dim, rng), key=lambda fit: fit.score)


def settle(beliefs: Beliefs, triples: Ints, rng: np.random.Generator, least: int = 2) -> Beliefs:
    """Update until the fit has stopped improving."""
    for rounds in range(1, 25):
        before, beliefs = beliefs, update(beliefs, triples, beliefs.dim, rng)
        if rounds >= least and beliefs.score - before.score < 1e-3 * abs(beliefs.score):
            break
    return beliefs


def fit(
    triples: Ints, n: int, dim: int, rng: np.random.Generator, start: Floats | None = None
) -> Beliefs:
    """Beliefs from scratch. `start` is a map that may be roughly right."""
    beliefs = quick_fit(triples, n, dim, rng, start)
    return settle(unfold(beliefs, triples, rng), triples, rng, least=1)


def quick_fit(
    triples: Ints, n: int, dim: int, rng: np.random.Generator, start: Floats | None = None
) -> Beliefs:
    """As `fit`, without its second pass through extra dimensions."""
    beliefs = blank(n, dim, rng)
    if start is not None:
        beliefs = beliefs._replace(mean=lift(0.5 * standardise(start), beliefs.dim, 0.3, rng))
    return settle(_rough(beliefs, triples, dim, rng).projected(dim), triples, rng, least=4)


def descending(
    triples: Ints, n: int, dims: Sequence[int], rng: np.random.Generator
) -> dict[int, Floats]:
    """A map per dimension. Each starts as a shadow of the one above, which keeps it unfolded."""
    beliefs, maps = _rough(blank(n, max(dims) - EXTRA_DIMS, rng), triples, max(dims), rng), {}
    for dim in sorted(dims, reverse=True):
        beliefs = settle(beliefs.projected(dim), triples, rng)
        maps[dim] = beliefs.mean
    return maps


def _rough(beliefs: Beliefs, triples: Ints, dim: int, rng: np.random.Generator) -> Beliefs:
    """From noise as high as people's, which the updates then bring down."""
    noisy = beliefs._replace(sigma=1.0, lapse=0.05)
    beliefs, _ = sweep(noisy, triples, round_prior(noisy), SWEEPS)
    for _ in range(3):
        beliefs = update(beliefs, triples, dim, rng)
    return beliefs


def around(points: Floats, triples: Ints) -> Beliefs:
    """The uncertainty and the noise of a map that was fitted some other way."""
    beliefs = Beliefs.around(points, 0.01, 0.1, HOT_LAPSE)
    for _ in range(12):
        beliefs = _round(beliefs, triples, round_prior(beliefs), True, 4)._replace(mean=points)
    return beliefs


def _sweeps(beliefs: Beliefs, triples: Ints) -> int:
    return SWEEPS if len(triples) < PLENTY * beliefs.mean.size else SWEEPS // 2


def _round(
    beliefs: Beliefs, triples: Ints, prior: Prior, learn_noise: bool, sweeps: int
) -> Beliefs:
    """The noise is the one that best predicts each answer from all the others.

    A fit to the answers themselves would not do: well-chosen questions are near-ties, and look
    like noise to any map that has not been told their answers.
    """
    beliefs, cavities = sweep(beliefs, triples, prior, sweeps)
    margin, variance = cavities[:, :: -(-len(triples) // ANSWERS_FOR_NOISE)]
    sigmas, lapses = np.array([[beliefs.sigma], [beliefs.lapse]], np.float32)
    if learn_noise:
        # While beliefs are wide the likelihood is flat in sigma, which would drift to zero.
        floor = max(0.25 * float(np.sqrt(np.median(variance))), SIGMA_RANGE[0])
        sigmas, lapses = np.clip(beliefs.sigma * SIGMA_STEPS, floor, SIGMA_RANGE[1]), LAPSES
    candidates = Probit(sigmas[:, None], lapses[:, None, None])
    scores = np.log(candidates.chance(margin, variance)).mean(axis=-1)
    i, j = np.unravel_index(scores.argmax(), scores.shape)
    return beliefs._replace(
        sigma=float(sigmas[j]), lapse=float(lapses[i]), score=float(scores[i, j])
    )
