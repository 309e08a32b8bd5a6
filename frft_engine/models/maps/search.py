"""The search among the modes of a map's posterior, and among its numbers of dimensions.

No one start finds the best mode for all answers:

    spectral   is the quickest, for many answers to random questions
    annealed   serves random questions however few, and is the one that follows features
    SOE        finds the map on which adaptive questions are near-ties; annealing often does not

They are tried in that order, until a clear map is found on which the questions are *broad*: their
gaps are as wide as those of random ones. Fits are compared by how well they predict each answer
from the others, and never by how many they satisfy.
"""

import math
from typing import NamedTuple

import numpy as np

from frft_engine.common import checks
from frft_engine.common.arrays import Floats
from frft_engine.models.maps import ep, soe
from frft_engine.models.maps.beliefs import SHORTEST_AXIS, Beliefs, Widths, can_be_held
from frft_engine.models.maps.data import FEWEST_FOR_A_MAP, USEFUL, Data, log_bayes_factor
from frft_engine.models.maps.geometry import EXTRA_DIMS
from frft_engine.models.maps.spectral import SpectralFit, has_one_mode, is_broad

# Calibrated by benchmarks/defaults.py:
# Two equally good fits differ in `merit` by up to this times the root of the number of items.
LUCK = 0.5
MOST_RESTARTS = 4  # further ones for adaptive questions, while each beats the best so far
# Initial shares explained by features. The second is below `USEFUL`, so they start unused.
TRUSTED, DOUBTED = Widths(explained=0.9), Widths(explained=USEFUL / 2)


def merit(beliefs: Beliefs, data: Data) -> float:
    """Half-way between the leave-one-out log likelihood over guessing and the `log_bayes_factor`.

    The first flatters a sharp fit, whose mode was found with every answer in view. The second
    slights it, since it counts only one mode.
    """
    return log_bayes_factor(beliefs, data) + beliefs.complexity / 2


def merit_tolerance(data: Data) -> float:
    return LUCK * math.sqrt(data.n)


def beats(one: Beliefs, other: Beliefs, data: Data) -> bool:
    return merit(one, data) - merit(other, data) > merit_tolerance(data)


def preferred(data: Data, first: Beliefs, *others: Beliefs) -> Beliefs:
    """The first fit, unless the best of the others beats it."""
    best = max(first, *others, key=lambda fit: merit(fit, data)) if others else first
    return best if beats(best, first, data) else first


def best_fit(data: Data, dim: int, rng: np.random.Generator) -> Beliefs:
    """Beliefs from scratch."""
    return SpectralFit(data, dim, rng).beliefs or thorough_fit(data, dim, rng)


def thorough_fit(
    data: Data, dim: int, rng: np.random.Generator, by_soe: Floats | None = None
) -> Beliefs:
    """As `best_fit`, from random starts alone. `by_soe` is SOE's map, if it is at hand."""
    best = restart(data, dim, rng, by_soe)
    for _ in range(0 if is_broad(data, best.mean, rng) else MOST_RESTARTS):
        if not beats(other := restart(data, dim, rng), best, data):
            break
        best = other
    return ep.settle(unfold(best, data, rng), data, rng, least=1)


def restart(
    data: Data, dim: int, rng: np.random.Generator, by_soe: Floats | None = None
) -> Beliefs:
    """The best fit of one random start of each kind that is called for."""
    fits = annealed_fits(data, dim, rng)
    if not _is_conclusive(fits[0], data, rng):
        # A near-tie is one equation, so it takes more of them than unknowns to give a map away.
        if data.components is not None and data.worth > 2 * data.components.shape[1] * dim:
            linear = soe.fit_linear(data.triples, data.components, dim, rng)
            fits.append(ep.settled_from(linear, data, rng, TRUSTED))
        if by_soe is None and data.worth > 2 * data.n * dim:
            by_soe = soe.fit_triples(data.triples, data.n, dim, rng).points
    if by_soe is not None:
        fits.append(ep.settled_from(by_soe, data, rng, DOUBTED))
    return preferred(data, *fits)


def annealed_fits(data: Data, dim: int, rng: np.random.Generator) -> list[Beliefs]:
    """One; and one without the features, if those may have led the first astray."""
    first = ep.annealed(data, dim, rng, Widths())
    if data.components is None or _is_conclusive(first, data, rng):
        return [first]
    plain = ep.annealed(data, dim, rng, DOUBTED)
    # The merit of a fit that shows no map is mostly error, and good features could lose to it.
    return [first, plain] if log_bayes_factor(plain, data) > 0 else [first]


def _is_conclusive(fit: Beliefs, data: Data, rng: np.random.Generator) -> bool:
    """Whether no other kind of start is called for."""
    return _is_convincing(fit, data) and is_broad(data, fit.mean, rng)


def _is_convincing(fit: Beliefs, data: Data) -> bool:
    """Whether it is a clear map, with evidence to spare."""
    return fit.is_clear and log_bayes_factor(fit, data) > fit.complexity


def unfold(beliefs: Beliefs, data: Data, rng: np.random.Generator) -> Beliefs:
    """The better of these beliefs and those refitted by way of extra dimensions."""
    return max(beliefs, ep.unfolded(beliefs, data, rng), key=lambda fit: fit.score)


class Dimensions(NamedTuple):
    """The result of `add_dims`."""

    needed: Beliefs  # with all the dimensions that the answers call for, and no fewer than before
    spare: Beliefs  # with more; or the same, if there is no room for more


def add_dims(beliefs: Beliefs, data: Data, rng: np.random.Generator, afresh: bool) -> Dimensions:
    """Add two dimensions, or half as many again, for as long as the answers use them all.

    The learned prior shrinks an axis that no answer needs, so the fit itself says how many it uses.

    Near-ties that were chosen on a map of more dimensions look like guesses in fewer, and no small
    step leads from there to that map. If the answers may be such, `afresh` tries new starts too.
    """
    briefly = has_one_mode(data, beliefs.mean, rng)
    while True:
        dim = min(beliefs.dim + max(beliefs.dim // 2, EXTRA_DIMS), data.n - 1, checks.MAX_DIM)
        has_room = dim > beliefs.dim and can_be_held(data.n, dim + EXTRA_DIMS)
        if not has_room or beliefs.hidden_share < SHORTEST_AXIS:
            return Dimensions(beliefs, beliefs)
        wider = ep.settle(beliefs.lifted(dim, rng), data, rng, least=3, most=8, briefly=briefly)
        if afresh and not _is_convincing(wider, data) and _may_be_near_ties(beliefs, data, rng):
            wider = preferred(data, wider, thorough_fit(data, dim, rng))
        if wider.axes_in_use <= beliefs.dim or merit(wider, data) <= merit(beliefs, data):
            return Dimensions(beliefs, wider)
        if wider.axes_in_use < dim:
            return Dimensions(_cut(wider, wider.axes_in_use, data, rng), wider)
        beliefs = wider


def _may_be_near_ties(beliefs: Beliefs, data: Data, rng: np.random.Generator) -> bool:
    """Whether the questions are not broad on this map; or are many, and it explains nothing."""
    are_many = data.worth >= FEWEST_FOR_A_MAP * data.n * (beliefs.dim + EXTRA_DIMS)
    if are_many and log_bayes_factor(beliefs, data) < merit_tolerance(data):
        return True
    return not is_broad(data, beliefs.mean, rng)


def choose_dims(beliefs: Beliefs, data: Data, rng: np.random.Generator, afresh: bool) -> Beliefs:
    """With the axes that are in use, and with a spare one for as long as the map is not clear."""
    needed, spare = add_dims(beliefs, data, rng, afresh)
    if needed.is_clear:
        return _cut(needed, max(needed.axes_in_use, 1), data, rng)
    return _cut(spare, max(spare.axes_in_use, 2) + 1, data, rng)


def _cut(beliefs: Beliefs, dim: int, data: Data, rng: np.random.Generator) -> Beliefs:
    return ep.settle(beliefs.projected(dim), data, rng) if dim < beliefs.dim else beliefs


def corrected_for_missing_dims(beliefs: Beliefs, data: Data, rng: np.random.Generator) -> Beliefs:
    """The beliefs, with their means put right if the truth has more dimensions than they have.

    Questions that are near-ties on the longest axes are decided by the others, so a fit of too few
    dimensions turns towards those. To undo that, it also gets as many random questions, as answered
    by a map with all the dimensions that are needed.
    """
    if not _may_be_near_ties(beliefs, data, rng):
        return beliefs
    needed = add_dims(beliefs, data, rng, afresh=True).needed
    if needed is beliefs:
        return beliefs
    imagined = data.kind.likeliest(needed.mean, data.kind.draw(data.n, len(data), rng))
    both = Data.of(data.kind, data.n, np.r_[data.rows, imagined], features=data.features)
    start = needed.projected(beliefs.dim)._replace(sigma=beliefs.sigma)
    points = ep.settle(start, both, rng, briefly=True).standardised().mean
    return beliefs.standardised().aligned(points)._replace(mean=points)
