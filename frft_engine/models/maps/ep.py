"""The noise-aware fit, by expectation propagation (Minka, 2001).

These are the schedules that take beliefs from a rough start to a good fit.
"""

import numpy as np

from frft_engine.common import progress
from frft_engine.common.arrays import Floats
from frft_engine.models.maps import feature_trial, noise
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.data import Data, fewest_unknowns, follows_features, unknowns
from frft_engine.models.maps.ep_kernels import CURVED_STEP, MEAN_STEP, Swept, sweep
from frft_engine.models.maps.geometry import EXTRA_DIMS, lift, standardise
from frft_engine.models.maps.priors import (
    Prior,
    Regression,
    local_prior,
    round_prior,
    shape_of,
    shaped_prior,
)
from frft_engine.models.maps.rescue import rescue
from frft_engine.models.people import NOBODY

SWEEPS, BRIEF_SWEEPS = 14, 5
PLENTY = 40  # answers per coordinate, from which half the sweeps do, as they do with features
HOT_SIGMA, HOT_LAPSE = 0.3, 0.02  # noise enough for items to move freely
# Answers per coordinate from which the prior's shape, and then the noise, can be learned.
SHAPE_FROM, NOISE_FROM = 1, 1.5
# With more flips or more doubt than this, a local prior draws items into false clusters.
CLEAN_LAPSE, CLEAR_DOUBT = 0.015, 0.25
# Curved sites are needed above this doubt. Below so many answers per item they would shrink the map
# to a point, though its shape does better than chance.
CURVED_DOUBT, CURVED_FROM = 0.02, 8


def blank(n: int, dim: int, rng: np.random.Generator) -> Beliefs:
    """Knowing nothing, with extra dimensions."""
    return Beliefs.around(0.3 * rng.normal(size=(n, dim + EXTRA_DIMS)), 1, HOT_SIGMA, HOT_LAPSE)


def update(
    beliefs: Beliefs, data: Data, dim: int, rng: np.random.Generator, briefly: bool = False
) -> Beliefs:
    """One round for a map of `dim` dimensions: free stuck items; learn prior, places and noise.

    `briefly` is for broad questions, under which items move quickly and none gets stuck.
    """
    per_coordinate = data.worth / (unknowns(beliefs, data) * dim)
    is_lifted, has_features = beliefs.dim > dim, follows_features(beliefs, data)
    learns_noise = per_coordinate >= NOISE_FROM
    # At too high a noise, the worth of features cannot show.
    if has_features and feature_trial.has_formed(beliefs):
        learns_noise |= data.worth >= NOISE_FROM * fewest_unknowns(data) * dim
    if has_features and learns_noise:
        # W has too few entries for its prior to hold the scale, which would drift with the noise.
        beliefs = beliefs.scaled(beliefs.total_variance**-0.5)
    if not (is_lifted or has_features or briefly):
        beliefs = rescue(beliefs, data.triples, rng)
    is_clean = beliefs.lapse < CLEAN_LAPSE and beliefs.doubt < CLEAR_DOUBT
    if per_coordinate < SHAPE_FROM:
        prior = round_prior(beliefs)
    elif is_clean and not is_lifted and not has_features:
        prior = local_prior(beliefs, rng)
    else:
        prior = shaped_prior(beliefs)
    curved = not is_lifted and _needs_curves(beliefs, data)
    swept = sweeps(beliefs, data, prior, BRIEF_SWEEPS if briefly else _count(beliefs, data), curved)
    finish = noise.learned if learns_noise else noise.scored
    beliefs = finish(swept.beliefs, data, swept.cavities).kept_apart()
    if feature_trial.has_failed(beliefs, data, dim):
        beliefs = feature_trial.set_aside(beliefs)
        if data.worth < NOISE_FROM * data.n * dim:  # too few to learn the noise without them
            beliefs = beliefs._replace(sigma=HOT_SIGMA, lapse=HOT_LAPSE, people=NOBODY)
    return beliefs


def sweeps(beliefs: Beliefs, data: Data, prior: Prior, times: int, curved: bool = False) -> Swept:
    """Features, where they are of use, take the prior's place and keep its shape."""
    if data.components is None:
        return sweep(beliefs, data, prior, times, curved)
    if not follows_features(beliefs, data):  # but they may yet prove to be of use
        swept = sweep(beliefs, data, prior, times, curved)
        regress = _regression(beliefs, data.components, shape_of(beliefs), swept)
        regress(swept.beliefs.mean, swept.force, swept.precision)
        widths = regress.revised(noise.surprise(beliefs, data, swept.cavities))
        return swept._replace(beliefs=swept.beliefs._replace(widths=widths))
    swept, shape = sweep(beliefs, data, prior, 1, curved), np.linalg.inv(prior.precision[0])
    regress = _regression(beliefs, data.components, shape, swept)
    for number in range(times):
        swept = sweep(beliefs, data, prior, 1, curved) if number else swept
        mean, covariance = regress(beliefs.mean, swept.force, swept.precision)
        mean = beliefs.mean + (CURVED_STEP if curved else MEAN_STEP) * (mean - beliefs.mean)
        beliefs = beliefs._replace(mean=mean, covariance=covariance)
    widths = regress.revised(noise.surprise(beliefs, data, swept.cavities))
    return swept._replace(beliefs=beliefs._replace(widths=widths))


def widen(beliefs: Beliefs, data: Data, rng: np.random.Generator) -> Beliefs:
    """Refit at high noise with extra dimensions, through which stuck items find their way."""
    progress.tell(f"unfolding at dim {beliefs.dim}")
    points = lift(beliefs.mean, beliefs.dim + EXTRA_DIMS, 0.3, rng)
    wide = Beliefs.around(points, 1, max(beliefs.sigma, HOT_SIGMA), max(beliefs.lapse, HOT_LAPSE))
    people = beliefs.people._replace(
        sigma=beliefs.people.sigma.clip(HOT_SIGMA), lapse=beliefs.people.lapse.clip(HOT_LAPSE)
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
    """Update until the fit has stopped improving."""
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
    """As `fit`, without its second pass through extra dimensions."""
    beliefs = blank(data.n, dim, rng)
    if start is not None:
        beliefs = beliefs._replace(mean=lift(0.5 * standardise(start), beliefs.dim, 0.3, rng))
    return settle(rough(beliefs, data, dim, rng).projected(dim), data, rng, least=4)


def as_noisy_as_people(beliefs: Beliefs) -> Beliefs:
    return beliefs._replace(sigma=1.0, lapse=0.05)


def rough(beliefs: Beliefs, data: Data, dim: int, rng: np.random.Generator) -> Beliefs:
    """From high noise, which the updates then bring down."""
    noisy = as_noisy_as_people(beliefs)
    beliefs = sweeps(noisy, data, round_prior(noisy), SWEEPS).beliefs
    for rounds in range(1, 4):
        progress.tell(f"rough round {rounds} at dim {dim}")
        beliefs = update(beliefs, data, dim, rng)
    return beliefs


def around(points: Floats, data: Data) -> Beliefs:
    """The uncertainty and the noise of a map that was fitted some other way."""
    beliefs = Beliefs.around(points, 0.01, 0.1, HOT_LAPSE)
    for _ in range(12):
        swept = sweep(beliefs, data, round_prior(beliefs), 4)
        beliefs = noise.learned(swept.beliefs, data, swept.cavities)._replace(mean=points)
    return beliefs


def _regression(beliefs: Beliefs, components: Floats, shape: Floats, swept: Swept) -> Regression:
    """While the map is in doubt its shape is rounded, or it would starve its lesser axes.

    Later on that would hold spare dimensions open, and the fit would swing about in them. They add
    doubt themselves, so the roundness has to fall faster than the doubt does.
    """
    roundness = min(2 * beliefs.doubt**2, 0.5)
    shape = (1 - roundness) * shape + roundness * np.eye(beliefs.dim)
    return Regression(components, shape, beliefs.widths, swept.precision)


def _needs_curves(beliefs: Beliefs, data: Data) -> bool:
    enough = max(CURVED_FROM, NOISE_FROM * beliefs.dim) * unknowns(beliefs, data)
    return beliefs.doubt > CURVED_DOUBT and data.worth >= enough


def _count(beliefs: Beliefs, data: Data) -> int:
    is_quick = data.worth >= PLENTY * beliefs.mean.size or follows_features(beliefs, data)
    return SWEEPS // 2 if is_quick else SWEEPS
