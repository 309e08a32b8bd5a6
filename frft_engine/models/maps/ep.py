"""The noise-aware fit of a map, by expectation propagation (Minka, 2001).

A *sweep* (`ep_kernels`) updates every item's Gaussian from all answers. A *round* (`update`) learns
the prior, runs some sweeps, and learns the noise. The posterior has many modes, so `fit` anneals:

    rough    a few rounds from high noise, with extra dimensions
    settle   rounds at the wanted dimension, until the score stops changing
    unfold   a second pass through extra dimensions, kept if it scores better; then `settle` again
"""

import numpy as np
from scipy.spatial.distance import cdist

from frft_engine.common import progress
from frft_engine.common.arrays import Floats, Ints
from frft_engine.models.likelihood import Probit
from frft_engine.models.maps import noise
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.data import USEFUL, Data, fewest_unknowns, follows_features, unknowns
from frft_engine.models.maps.ep_kernels import CURVED_STEP, MEAN_STEP, SweepResult, sweep
from frft_engine.models.maps.geometry import EXTRA_DIMS, gaps, lift, standardise
from frft_engine.models.maps.priors import (
    Prior,
    Regression,
    local_prior,
    round_prior,
    shape_of,
    shaped_prior,
)
from frft_engine.models.people import NOBODY

SWEEPS, BRIEF_SWEEPS = 14, 5
PLENTY = 40  # answers per coordinate, from which half the sweeps are enough
START_SIGMA, START_LAPSE = 0.3, 0.02  # noise enough for items to move freely
# Answers per coordinate from which the prior's shape, and then the noise, can be learned.
SHAPE_FROM, NOISE_FROM = 1, 1.5
# With a larger lapse or uncertain share than these, a local prior draws items into false clusters.
CLEAN_LAPSE, CLEAR_UNCERTAINTY = 0.015, 0.25
# Curved sites are needed above this uncertain share. Below so many answers per item they would
# shrink the map to a point.
CURVED_UNCERTAINTY, CURVED_FROM = 0.02, 8
ROUNDNESS_RATE, MOST_ROUNDNESS = 2, 0.5  # see `_regression`

# Features are set aside if, from TRIAL_FROM answers per coordinate, they explain under CONVINCING
# of the variance and the fit has resolved under FORMED of that.
TRIAL_FROM, CONVINCING, FORMED = 0.5, 0.7, 0.6
# `relocate` tries this share of the items at so many places, by at most so many answers each.
SUSPECTS, PLACES, ANSWERS = 0.1, 128, 256
LEAST_LAPSE = 0.02


def blank(n: int, dim: int, rng: np.random.Generator) -> Beliefs:
    """Random, wide beliefs in `dim` + `EXTRA_DIMS` dimensions, to start a fit from."""
    return Beliefs.around(0.3 * rng.normal(size=(n, dim + EXTRA_DIMS)), 1, START_SIGMA, START_LAPSE)


def update(
    beliefs: Beliefs, data: Data, dim: int, rng: np.random.Generator, briefly: bool = False
) -> Beliefs:
    """One round for a map of `dim` dimensions: relocate stuck items; learn prior, places and noise.

    `briefly` runs fewer sweeps and relocates nothing. That is enough for random questions.
    """
    per_coordinate = data.worth / (unknowns(beliefs, data) * dim)
    is_lifted, has_features = beliefs.dim > dim, follows_features(beliefs, data)
    learns_noise = per_coordinate >= NOISE_FROM
    # Learn the noise sooner with features: while it is set too high, they seem to explain little.
    if has_features and _has_formed(beliefs):
        learns_noise |= data.worth >= NOISE_FROM * fewest_unknowns(data) * dim
    if has_features and learns_noise:
        # W has too few entries for its prior to hold the scale, which would drift with the noise.
        beliefs = beliefs.scaled(beliefs.total_variance**-0.5)
    if not (is_lifted or has_features or briefly):
        beliefs = relocate(beliefs, data.triples, rng)
    is_clean = beliefs.lapse < CLEAN_LAPSE and beliefs.uncertain_share < CLEAR_UNCERTAINTY
    if per_coordinate < SHAPE_FROM:
        prior = round_prior(beliefs)
    elif is_clean and not is_lifted and not has_features:
        prior = local_prior(beliefs, rng)
    else:
        prior = shaped_prior(beliefs)
    curved = not is_lifted and _needs_curves(beliefs, data)
    swept = sweeps(beliefs, data, prior, BRIEF_SWEEPS if briefly else _count(beliefs, data), curved)
    finish = noise.learned if learns_noise else noise.scored
    beliefs = finish(swept.beliefs, data, swept.cavities).with_least_spread()
    if _features_have_failed(beliefs, data, dim):  # set them aside
        beliefs = beliefs._replace(widths=beliefs.widths._replace(explained=USEFUL / 2))
        if data.worth < NOISE_FROM * data.n * dim:  # too few to learn the noise without them
            beliefs = beliefs._replace(sigma=START_SIGMA, lapse=START_LAPSE, people=NOBODY)
    return beliefs


def sweeps(
    beliefs: Beliefs, data: Data, prior: Prior, times: int, curved: bool = False
) -> SweepResult:
    """Run `times` sweeps. Useful features replace `prior`, and keep only its covariance."""
    if data.components is None:
        return sweep(beliefs, data, prior, times, curved)
    if not follows_features(beliefs, data):  # unused, but their share is still learned
        swept = sweep(beliefs, data, prior, times, curved)
        regress = _regression(beliefs, data.components, shape_of(beliefs), swept)
        regress(swept.beliefs.mean, swept.force, swept.precision)
        widths = regress.revised(noise.dispersion(beliefs, data, swept.cavities))
        return swept._replace(beliefs=swept.beliefs._replace(widths=widths))
    swept, shape = sweep(beliefs, data, prior, 1, curved), np.linalg.inv(prior.precision[0])
    regress = _regression(beliefs, data.components, shape, swept)
    for number in range(times):
        swept = sweep(beliefs, data, prior, 1, curved) if number else swept
        mean, covariance = regress(beliefs.mean, swept.force, swept.precision)
        mean = beliefs.mean + (CURVED_STEP if curved else MEAN_STEP) * (mean - beliefs.mean)
        beliefs = beliefs._replace(mean=mean, covariance=covariance)
    widths = regress.revised(noise.dispersion(beliefs, data, swept.cavities))
    return swept._replace(beliefs=beliefs._replace(widths=widths))


def widen(beliefs: Beliefs, data: Data, rng: np.random.Generator) -> Beliefs:
    """Refit at high noise with extra dimensions, in which misplaced items can pass each other."""
    progress.tell(f"unfolding at dim {beliefs.dim}")
    points = lift(beliefs.mean, beliefs.dim + EXTRA_DIMS, 0.3, rng)
    wide = Beliefs.around(
        points, 1, max(beliefs.sigma, START_SIGMA), max(beliefs.lapse, START_LAPSE)
    )
    people = beliefs.people._replace(
        sigma=beliefs.people.sigma.clip(START_SIGMA), lapse=beliefs.people.lapse.clip(START_LAPSE)
    )
    wide = wide._replace(people=people, widths=beliefs.widths)
    return sweeps(wide, data, round_prior(wide), 3 * _count(wide, data)).beliefs


def unfold(beliefs: Beliefs, data: Data, rng: np.random.Generator) -> Beliefs:
    """The better of these beliefs and those refitted by way of extra dimensions."""
    other = widen(beliefs, data, rng).projected(beliefs.dim)
    other = sweeps(other, data, shaped_prior(other), _count(other, data)).beliefs
    other = beliefs._replace(mean=other.mean, covariance=other.covariance)
    curved = _needs_curves(beliefs, data)
    other = sweeps(other, data, shaped_prior(other), 2 * _count(other, data), curved).beliefs
    return max(beliefs, update(other, data, beliefs.dim, rng), key=lambda fit: fit.score)


def settle(
    beliefs: Beliefs, data: Data, rng: np.random.Generator, least: int = 2, briefly: bool = False
) -> Beliefs:
    for rounds in range(1, 25):
        progress.tell(f"round {rounds} at dim {beliefs.dim}")
        before, beliefs = beliefs, update(beliefs, data, beliefs.dim, rng, briefly)
        if rounds >= least and abs(beliefs.score - before.score) < 2e-3 * abs(beliefs.score):
            break
    return beliefs


def fit(data: Data, dim: int, rng: np.random.Generator, start: Floats | None = None) -> Beliefs:
    """Beliefs from scratch. `start` is a map that may be roughly right."""
    beliefs = quick_fit(data, dim, rng, start)
    return settle(unfold(beliefs, data, rng), data, rng, least=1)


def quick_fit(
    data: Data, dim: int, rng: np.random.Generator, start: Floats | None = None
) -> Beliefs:
    """As `fit`, without `unfold`."""
    beliefs = blank(data.n, dim, rng)
    if start is not None:
        beliefs = beliefs._replace(mean=lift(0.5 * standardise(start), beliefs.dim, 0.3, rng))
    return settle(rough(beliefs, data, dim, rng).projected(dim), data, rng, least=4)


def with_high_noise(beliefs: Beliefs) -> Beliefs:
    return beliefs._replace(sigma=1.0, lapse=0.05)


def rough(beliefs: Beliefs, data: Data, dim: int, rng: np.random.Generator) -> Beliefs:
    """The first rounds of a fit. They start at a high noise, and learn it down."""
    noisy = with_high_noise(beliefs)
    beliefs = sweeps(noisy, data, round_prior(noisy), SWEEPS).beliefs
    for rounds in range(1, 4):
        progress.tell(f"rough round {rounds} at dim {dim}")
        beliefs = update(beliefs, data, dim, rng)
    return beliefs


def around(points: Floats, data: Data) -> Beliefs:
    """Beliefs with these means: the uncertainty and noise of a map that was fitted by SOE."""
    beliefs = Beliefs.around(points, 0.01, 0.1, START_LAPSE)
    for _ in range(12):
        swept = sweep(beliefs, data, round_prior(beliefs), 4)
        beliefs = noise.learned(swept.beliefs, data, swept.cavities)._replace(mean=points)
    return beliefs


def _regression(
    beliefs: Beliefs, components: Floats, shape: Floats, swept: SweepResult
) -> Regression:
    """The features' prior, with the covariance `shape` shrunk to (1 - r) shape + r I.

    An uncertain map underestimates its short axes, and a prior of that shape would flatten them
    further. But a round prior keeps unneeded axes open, which adds uncertainty in turn. So r falls
    with the square of the uncertain share.
    """
    roundness = min(ROUNDNESS_RATE * beliefs.uncertain_share**2, MOST_ROUNDNESS)
    shape = (1 - roundness) * shape + roundness * np.eye(beliefs.dim)
    return Regression(components, shape, beliefs.widths, swept.precision)


def _needs_curves(beliefs: Beliefs, data: Data) -> bool:
    enough = max(CURVED_FROM, NOISE_FROM * beliefs.dim) * unknowns(beliefs, data)
    return beliefs.uncertain_share > CURVED_UNCERTAINTY and data.worth >= enough


def _count(beliefs: Beliefs, data: Data) -> int:
    is_quick = data.worth >= PLENTY * beliefs.mean.size or follows_features(beliefs, data)
    return SWEEPS // 2 if is_quick else SWEEPS


def _has_formed(beliefs: Beliefs) -> bool:
    """Whether the fit has resolved enough of the variance that the features should explain."""
    return 1 - beliefs.uncertain_share > FORMED * beliefs.widths.explained


def _features_have_failed(beliefs: Beliefs, data: Data, dim: int) -> bool:
    """Whether no map has formed with the features, by when one might form without them.

    Until a map forms, answers say little about the features, and uncertain weights only blur it.
    """
    is_due = data.components is not None and data.worth >= TRIAL_FROM * data.n * dim
    is_doubtful = USEFUL / 2 < beliefs.widths.explained < CONVINCING
    return is_due and is_doubtful and not _has_formed(beliefs)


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
