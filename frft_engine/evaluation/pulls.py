"""Each participant's pull on each item of a map or an order that was fitted to everyone.

A *pull* is the gradient of their log likelihood by the item's position: a score, in the sense of
statistics. Groups that see alike have the same mean pulls. A participant's *habits* (noise,
lapse and lean) are nuisance parameters, whose part of the score is projected out.
"""

from typing import NamedTuple

import numpy as np

from frft_engine.common.arrays import NONE, Floats, Ints, Mask
from frft_engine.models.distances import Distances
from frft_engine.models.likelihood import RankedProbit, gap_signs
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.data import Data
from frft_engine.models.orders.band import gaps
from frft_engine.models.orders.cavities import sides
from frft_engine.models.orders.data import Data as OrderData
from frft_engine.models.orders.scores import Belief

HABITS = 3  # noise, lapse and lean; a participant needs more answers than this to have a pull
NUMBERS_AT_A_TIME = 2**20

# Calibrated by benchmarks/groups.py:
LEAST_NOISE = 0.05  # in mean distances; with less, only a few near-ties would pull
# Someone with another map looks like a guesser, so the lapse is capped to keep their pull.
LAPSE_RANGE = 0.005, 0.3
AGAINST = 2  # standard deviations of a coin's agreement with an order
LEAST_FREE = 0.3  # the share of the answers that habits may be learned from alone
RIDGE = 0.5  # of an item's mean information, so that whitening does not inflate a flat axis


class Pulls(NamedTuple):
    """The pulls, whitened by the information that all answers hold on each item."""

    vectors: Floats  # (participants, items, dim)
    weights: Floats  # (participants, items): each one's share of the information on an item


class Forces(NamedTuple):
    """The answers' derivatives by their distances, in arrays of (answers, options, ...)."""

    force: Floats  # the gradient of the log likelihood
    information: Floats  # on each distance by itself
    habits: Floats  # (..., HABITS): how each habit makes the distances seem to change
    habit_force: Floats  # (..., HABITS): the force that is then to be expected


def pulls(beliefs: Beliefs, data: Data, owners: Ints | None = None) -> Pulls:
    """Every participant's pulls. An answer pulls only its item in `owners`, unless that is NONE."""
    owners = np.full(len(data), NONE) if owners is None else owners
    found = forces(beliefs, data)
    # Owned answers may fit the map badly, so their habits are estimated apart from the others'.
    found = beyond_habits(found, 2 * data.who + (owners != NONE))
    vectors, weights, information = gradients(beliefs.mean, data, found, owners)
    return _whitened(vectors, weights, information)


def order_pulls(belief: Belief, data: OrderData, owners: Ints | None = None) -> Pulls:
    """As `pulls`, from the pairs that the answers put in order. `data` has an entry per answer."""
    (scores, _, covariance), size = belief, len(data.places)
    is_used = data.is_stated & ~data.ties.repeat(size)
    pairs, answer = data.pairs[is_used], np.flatnonzero(is_used) // size
    who, owners = data.who[answer], np.full(len(answer), NONE) if owners is None else owners[answer]
    people = scores.errors.people.among(data.names, *scores.likelihood)
    sigma = np.sqrt(people.sigma**2 + np.median(covariance.gap_variance(pairs)))
    likelihood = RankedProbit(
        2, 1, sigma.clip(LEAST_NOISE)[who], people.lapse.clip(*LAPSE_RANGE)[who]
    )
    side = sides(data, data.places).ravel()[is_used]
    found = _forces(scores.mean[pairs], np.select([side > 0, side < 0], [0, 1], NONE), likelihood)
    # Someone who clearly goes against the order is no noisier for it, so their forces stay whole.
    agreement = np.bincount(who, np.sign(gaps(scores.mean, pairs)))
    is_against = (agreement < -AGAINST * np.sqrt(np.bincount(who)))[who, None]
    # On one axis, items that moved look like a change of noise, so their answers must not say that.
    is_free = owners == NONE
    adjusted = beyond_habits(found, who, is_free if is_free.mean() > LEAST_FREE else None)
    force = np.where(is_against, found.force, adjusted.force)
    counts = (owners[:, None] == NONE) | (owners[:, None] == pairs)
    vectors, weights = np.zeros((2, len(data.names), data.n), np.float32)
    np.add.at(vectors, (who[:, None], pairs), counts * force)
    np.add.at(weights, (who[:, None], pairs), counts * found.information)
    return _whitened(vectors[..., None], weights, weights.sum(axis=0)[:, None, None])


def _whitened(vectors: Floats, weights: Floats, information: Floats) -> Pulls:
    for item, root in enumerate(_inverse_roots(information)):
        vectors[:, item] = vectors[:, item] @ root
    return Pulls(vectors, weights / np.maximum(weights.sum(axis=0), 1e-12))


def forces(beliefs: Beliefs, data: Data) -> Forces:
    """The forces at the map's means, under each participant's own noise and lapse."""
    people, points = beliefs.people_among(data.names), beliefs.mean.astype(float)
    variance = 4 * np.median(beliefs.variance) / beliefs.dim  # a gap is between four positions
    sigma = np.sqrt(people.sigma**2 + variance).clip(LEAST_NOISE * Distances(points).mean())
    lapse, kind = people.lapse.clip(*LAPSE_RANGE), data.kind
    step, found = NUMBERS_AT_A_TIME // kind.options**2, []
    for start in range(0, len(data), step):
        part = data.where(slice(start, start + step))
        likelihood = RankedProbit(kind.options, kind.picks, sigma[part.who], lapse[part.who])
        found.append(_forces(kind.distances(points, part.rows), part.shown_first, likelihood))
    return Forces(*map(np.concatenate, zip(*found, strict=True)))


def _forces(distances: Floats, shown_first: Ints, likelihood: RankedProbit) -> Forces:
    signs = gap_signs(likelihood.options, likelihood.picks)
    certain = np.zeros((len(signs), len(signs), len(distances)))
    found = likelihood.derivatives(signs @ distances.T, certain)
    information = signs.T @ np.moveaxis(found.curvature, -1, 0) @ signs
    # Noise shrinks all differences alike, lapses shrink the large ones most, and a leaning brings
    # the option shown first nearer.
    is_first = np.arange(likelihood.options) == shown_first[:, None]
    habits = np.stack([distances, distances * distances.var(axis=1)[:, None], is_first], axis=-1)
    own_information = np.linalg.diagonal(information)
    return Forces(found.force.T @ signs, own_information, habits, information @ habits)


def beyond_habits(found: Forces, who: Ints, among: Mask | None = None) -> Forces:
    """The forces, less their projection on each participant's habits, learned `among` these."""
    seen = slice(None) if among is None else among
    count = int(who.max()) + 1
    score, information = np.zeros((count, HABITS)), np.zeros((count, HABITS, HABITS))
    np.add.at(score, who[seen], np.einsum("aoh,ao->ah", found.habits, found.force)[seen])
    np.add.at(information, who[seen], (found.habits.mT @ found.habit_force)[seen])
    change = np.linalg.pinv(information, rtol=1e-9, hermitian=True) @ score[..., None]
    return found._replace(force=found.force - (found.habit_force @ change[who])[..., 0])


def gradients(
    points: Floats, data: Data, found: Forces, owners: Ints
) -> tuple[Floats, Floats, Floats]:
    """Per participant and item, the pull and the information; then each item's, as a matrix."""
    (n, dim), people = points.shape, len(data.names)
    vectors, weights = np.zeros((people, n, dim), np.float32), np.zeros((people, n), np.float32)
    information = np.zeros((n, dim, dim))
    for option, span in enumerate(data.kind.spans):
        ends = data.rows[:, span].T
        direction = points[ends[0]] - points[ends[1]]
        direction /= np.linalg.norm(direction, axis=1, keepdims=True) + 1e-12
        for items, sign in zip(ends, (1, -1), strict=True):
            counts = (owners == NONE) | (owners == items)
            force = np.where(counts, found.force[:, option], 0)
            weight = np.where(counts, found.information[:, option], 0)
            np.add.at(vectors, (data.who, items), sign * force[:, None] * direction)
            np.add.at(weights, (data.who, items), weight)
            for axis, along in enumerate(direction.T):
                np.add.at(information[:, axis], items, (weight * along)[:, None] * direction)
    return vectors, weights, information


def _inverse_roots(information: Floats) -> Floats:
    values, axes = np.linalg.eigh(information)
    values = values + RIDGE * values.mean(axis=1, keepdims=True) + 1e-12
    return np.asarray(axes / np.sqrt(values)[:, None, :] @ axes.mT)
