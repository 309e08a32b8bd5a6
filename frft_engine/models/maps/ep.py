"""The noise-aware fit of a map, by expectation propagation (Minka, 2001).

A *sweep* (`ep_kernels`) updates every item's Gaussian from all answers. A *round* (`update`) learns
the prior, runs some sweeps, and learns the noise. Rounds `settle` in the nearest mode of the
posterior. It has many modes, and `search` chooses among them.

The same round serves any number of answers. What must differ when they are few follows smoothly
from the beliefs' `blur`.
"""

import numpy as np
from scipy.spatial.distance import cdist

from frft_engine.common import progress
from frft_engine.common.arrays import Floats, Ints
from frft_engine.models.likelihood import Probit
from frft_engine.models.maps import noise
from frft_engine.models.maps.beliefs import Beliefs, Widths
from frft_engine.models.maps.data import Data, follows_features, scarcity
from frft_engine.models.maps.ep_kernels import SweepResult, step_size, sweep
from frft_engine.models.maps.geometry import EXTRA_DIMS, gaps, lift
from frft_engine.models.maps.priors import (
    Prior,
    Regression,
    complexity,
    local_prior,
    round_prior,
    shape_of,
    shaped_prior,
)

# Calibrated by benchmarks/defaults.py:
SWEEPS, BRIEF_SWEEPS = 14, 5
SETTLED, BRIEF_DIP = 0.002, 0.01  # changes in a round, as shares of the score; see `settle`
STILL = 0.02  # see `_movement`
PLENTY = 40  # answers per coordinate, from which half the sweeps are enough
START_SIGMA, START_LAPSE = 0.3, 0.02  # noise enough for items to move freely
CLEAN_LAPSE = 0.015  # with more, a local prior draws items into false clusters
STRAIGHT = 0.02  # the uncertain share under which curving the sites only costs time
# `relocate` tries this share of the items at so many places, by at most so many answers each.
SUSPECTS, PLACES, ANSWERS = 0.1, 128, 256
LEAST_LAPSE = 0.02  # in `relocate`, so that one wrong answer cannot rule a place out


def update(
    beliefs: Beliefs,
    data: Data,
    rng: np.random.Generator,
    briefly: bool = False,
    lifted: bool = False,
) -> Beliefs:
    """One round: relocate stuck items; learn the prior, the places and the noise.

    `briefly` runs fewer sweeps and relocates nothing. That is enough for random questions.
    `lifted` beliefs have extra dimensions for items to move through, and are kept rough.
    """
    has_features, scarce = follows_features(beliefs, data), scarcity(beliefs, data)
    if has_features:
        # W has too few entries for its prior to hold the scale, which would drift with the noise.
        # So the map goes back to variance 1, but less so while scarce answers cap the noise.
        beliefs = beliefs.scaled(beliefs.total_variance ** ((scarce - 1) / 2))
    if beliefs.is_clear and not (lifted or has_features or briefly):
        beliefs = relocate(beliefs, data.triples, rng)
    if beliefs.lapse < CLEAN_LAPSE and beliefs.is_clear and not (lifted or has_features):
        prior = local_prior(beliefs, rng)
    else:
        prior = shaped_prior(beliefs, scarce)
    times = BRIEF_SWEEPS if briefly else _sweeps_per_round(beliefs, data)
    swept = sweeps(beliefs, data, prior, times, 0 if lifted else _curvature(beliefs, data))
    beliefs = noise.learned(swept.beliefs, data, swept.cavities).with_least_spread()
    return beliefs if has_features else beliefs._replace(complexity=complexity(beliefs))


def sweeps(
    beliefs: Beliefs, data: Data, prior: Prior, times: int, curved: float = 0
) -> SweepResult:
    """Run `times` sweeps. Useful features replace `prior`, and keep only its covariance."""
    if data.components is None:
        return sweep(beliefs, data, prior, times, curved)
    if not follows_features(beliefs, data):  # unused, but their share is still learned
        swept = sweep(beliefs, data, prior, times, curved)
        regress = Regression(data.components, shape_of(beliefs), beliefs.widths, swept.precision)
        regress(swept.beliefs.mean, swept.force, swept.precision)
        widths = regress.revised(noise.dispersion(beliefs, data, swept.cavities))
        return swept._replace(beliefs=swept.beliefs._replace(widths=widths))
    swept, shape = sweep(beliefs, data, prior, 1, curved), np.linalg.inv(prior.precision[0])
    regress = Regression(data.components, shape, beliefs.widths, swept.precision)
    for number in range(times):
        swept = sweep(beliefs, data, prior, 1, curved) if number else swept
        mean, covariance = regress(beliefs.mean, swept.force, swept.precision)
        mean = beliefs.mean + step_size(curved) * (mean - beliefs.mean)
        beliefs = beliefs._replace(mean=mean, covariance=covariance)
    widths = regress.revised(noise.dispersion(beliefs, data, swept.cavities))
    return swept._replace(beliefs=beliefs._replace(widths=widths, complexity=regress.complexity()))


def settle(
    beliefs: Beliefs,
    data: Data,
    rng: np.random.Generator,
    least: int = 2,
    most: int = 24,
    briefly: bool = False,
    shaping: int = 0,
) -> Beliefs:
    """Rounds until the score stops changing.

    Brief rounds can swap between two noises for ever, so a small dip in the score ends those too.
    The score hardly shows that spare axes are still shrinking, so up to `shaping` rounds are made
    for as long as the means move.
    """
    for rounds in range(1, most + 1):
        with progress.step(f"round {rounds} at dim {beliefs.dim}"):
            before, beliefs = beliefs, update(beliefs, data, rng, briefly)
        gain = (beliefs.score - before.score) / abs(beliefs.score)
        dip = BRIEF_DIP if briefly and rounds > 1 else SETTLED
        if rounds < shaping and _movement(before, beliefs) > STILL:
            continue
        if rounds >= least and -dip < gain < SETTLED:
            break
    return beliefs


def _movement(before: Beliefs, after: Beliefs) -> float:
    """The means' squared move, as a share of the beliefs' variance."""
    return float(((after.mean - before.mean) ** 2).sum() / after.variance.sum())


def annealed(data: Data, dim: int, rng: np.random.Generator, widths: Widths) -> Beliefs:
    """Settled beliefs from a random start, by way of high noise and extra dimensions."""
    return settle(rough(data, dim + EXTRA_DIMS, rng, widths).projected(dim), data, rng, least=4)


def rough(data: Data, dim: int, rng: np.random.Generator, widths: Widths) -> Beliefs:
    """The first rounds from a random start. They begin at a high noise, and learn it down."""
    points = 0.3 * rng.normal(size=(data.n, dim))
    beliefs = Beliefs.around(points, 1, noise.HIGH_SIGMA, noise.HIGH_LAPSE)._replace(widths=widths)
    beliefs = sweeps(beliefs, data, round_prior(beliefs), SWEEPS).beliefs
    for rounds in range(1, 4):
        with progress.step(f"rough round {rounds} at dim {dim}"):
            beliefs = update(beliefs, data, rng, lifted=True)
    return beliefs


def settled_from(points: Floats, data: Data, rng: np.random.Generator, widths: Widths) -> Beliefs:
    """Settled beliefs from a map by SOE. They start narrow, or near-ties would let it melt."""
    beliefs = Beliefs.around(points, 0.01, sigma=0.1, lapse=0.05)._replace(widths=widths)
    return settle(beliefs, data, rng, least=4)


def with_means(points: Floats, data: Data) -> Beliefs:
    """Beliefs with these means: the uncertainty and noise of a map that was fitted by SOE."""
    beliefs = Beliefs.around(points, 0.01, 0.1, START_LAPSE)
    for rounds in range(1, 13):
        with progress.step(f"uncertainty, round {rounds} of 12"):
            swept = sweep(beliefs, data, round_prior(beliefs), 4)
        beliefs = noise.learned(swept.beliefs, data, swept.cavities)._replace(mean=points)
    return beliefs._replace(complexity=complexity(beliefs))


def widen(beliefs: Beliefs, data: Data, rng: np.random.Generator, stride: int = 1) -> Beliefs:
    """Refit at high noise with extra dimensions, in which misplaced items can pass each other.

    With a `stride`, most sweeps take only that sample of the answers. The last few need them all,
    since a sample does not show which way round a tight cluster goes.
    """
    points = lift(beliefs.mean, beliefs.dim + EXTRA_DIMS, 0.3, rng)
    wide = Beliefs.around(
        points, 1, max(beliefs.sigma, START_SIGMA), max(beliefs.lapse, START_LAPSE)
    )
    people = beliefs.people._replace(
        sigma=beliefs.people.sigma.clip(START_SIGMA), lapse=beliefs.people.lapse.clip(START_LAPSE)
    )
    wide = wide._replace(people=people, widths=beliefs.widths)
    prior, sample = round_prior(wide), data.every(stride)
    with progress.step(f"unfolding at dim {beliefs.dim}"):
        wide = sweeps(wide, sample, prior, 3 * _sweeps_per_round(wide, sample)).beliefs
        return wide if stride == 1 else sweeps(wide, data, prior, SWEEPS // 2).beliefs


def unfolded(beliefs: Beliefs, data: Data, rng: np.random.Generator) -> Beliefs:
    """The beliefs refitted by way of extra dimensions. They may be better or worse."""
    other = widen(beliefs, data, rng).projected(beliefs.dim)
    times, scarce = _sweeps_per_round(other, data), scarcity(beliefs, data)
    other = sweeps(other, data, shaped_prior(other, scarce), times).beliefs
    other = beliefs._replace(mean=other.mean, covariance=other.covariance)
    swept = sweeps(other, data, shaped_prior(other, scarce), 2 * times, _curvature(beliefs, data))
    return update(swept.beliefs, data, rng)


def _curvature(beliefs: Beliefs, data: Data) -> float:
    """How far to curve the sites: by the share of the map that is resolved.

    Fully curved sites shrink a map of few answers to a point, from which nothing can be read.
    """
    if beliefs.uncertain_share <= STRAIGHT:
        return 0
    return 1 - max(beliefs.blur, scarcity(beliefs, data))


def _sweeps_per_round(beliefs: Beliefs, data: Data) -> int:
    is_quick = data.worth >= PLENTY * beliefs.mean.size or follows_features(beliefs, data)
    return SWEEPS // 2 if is_quick else SWEEPS


def relocate(beliefs: Beliefs, triples: Ints, rng: np.random.Generator) -> Beliefs:
    """Move stuck items, which the small steps of a sweep cannot free, to other items' places."""
    n, dim = beliefs.mean.shape
    against = np.bincount(triples[gaps(beliefs.mean, triples) < 0].ravel(), minlength=n)
    counts = np.bincount(triples.ravel(), minlength=n)
    expected = counts * against.sum() / counts.sum()
    excess = (against - expected) / np.sqrt(expected + 1)
    suspects = np.argsort(-excess)[: int(np.ceil(SUSPECTS * n))]
    places = beliefs.sample(rng)[rng.permutation(n)[:PLACES]]
    spacing = np.median(np.partition(cdist(places, places), 1, axis=1)[:, 1])
    rows, ends = np.argsort(triples.ravel(), kind="stable") // 3, np.cumsum(counts)
    mean, covariance, variance = beliefs.mean.copy(), beliefs.covariance.copy(), beliefs.variance
    likelihood = Probit(beliefs.sigma, max(beliefs.lapse, LEAST_LAPSE))
    for item in suspects[excess[suspects] > 1]:
        own = triples[rng.permutation(rows[ends[item] - counts[item] : ends[item]])[:ANSWERS]]
        tried = np.r_[mean[[item]], places]
        spread = (spacing**2 + variance[own].sum(axis=1) - variance[item]) / dim
        chance = likelihood.chance(_margins(beliefs.mean, own, item, tried), spread)
        log_likelihood = np.log(chance).sum(axis=1)
        weight = np.exp(log_likelihood - log_likelihood.max())
        weight /= weight.sum()
        if weight[0] < 0.5:  # the posterior weight of its own place
            mean[item] = weight @ tried
            offsets = tried - mean[item]
            covariance[item] += offsets.T * weight @ offsets + spacing**2 / dim * np.eye(dim)
    return beliefs._replace(mean=mean, covariance=covariance)


def _margins(points: Floats, triples: Ints, item: int, places: Floats) -> Floats:
    """Per place of the item, and per triple that holds it: d(head, loser) - d(head, winner)."""

    def distances(others: Ints) -> Floats:
        heads = triples[:, 0]
        fixed = np.linalg.norm(points[heads] - points[others], axis=1)
        moving = cdist(places, points[np.where(heads == item, others, heads)])
        return np.asarray(np.where((heads == item) | (others == item), moving, fixed))

    return np.asarray(distances(triples[:, 2]) - distances(triples[:, 1]))
