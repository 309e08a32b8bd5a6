"""Learn how far answers to a repeated question are copies of the earlier ones: see `errors`."""

from itertools import combinations_with_replacement

import numpy as np

from frft_engine.common.arrays import NONE, Floats, Ints
from frft_engine.models.likelihood import Probit
from frft_engine.models.orders.cavities import Cavities, ListCavities, cavity
from frft_engine.models.orders.data import Data
from frft_engine.models.orders.errors import Errors

# The weights to choose from, a row for the three columns of `Data.earlier`. Each row rises, since
# nobody agrees more with others than with themselves.
GRID = np.array(list(combinations_with_replacement([0, 0.05, 0.25, 1, 5, 1000], 3)))
# Standardised values of a gap, to sum an integral over. Their shares are those of Student's t with
# 4 degrees of freedom, since a cavity may rest on a slip and be far off.
DRAWS = np.sinh(np.linspace(-2.8, 2.8, 16))
SHARES = np.gradient(DRAWS) * (1 + DRAWS**2 / 4) ** -2.5
MOST_REPEATS = 150  # of each of the three, in the sample that the weights are learned from

# Calibrated by benchmarks/richer_sorts.py:
ODDS = 20  # against each rise in the weights
LEAST_LAPSE = 0.04  # repeats that change less often than with this lapse are taken for copies


def copying(
    data: Data, cavities: Cavities, moments: tuple[Floats, ...], errors: Errors, sharpness: float
) -> Floats:
    """The likeliest weights of a copy.

    `moments` are of `data.pairs`: the belief's gap and variance, and the site's precision and pull.
    `sharpness` is the likely sigma over the assumed one; too much noise would change more answers.
    """
    if data.is_consistent or not data.earlier.any():  # no mistake is known to have been repeated
        return Errors().copying
    people = errors.people
    people = people._replace(sigma=sharpness * people.sigma, lapse=people.lapse.clip(LEAST_LAPSE))
    kept, question = _sample(data)
    judging = Errors(people, errors.tie_width).judging(Probit(0, 0), data).where(kept)
    cavities, data = cavities.where(kept), data.where(kept)
    if isinstance(cavities, ListCavities):
        chances = judging.chance(cavities.attentive(judging))[:, None]
        return _likeliest(data, chances, np.ones(1), np.arange(len(data)))

    # A Gaussian stays unsure of the sign of a small gap, so a pair's repeats would look like
    # copies. So all its sites are taken out, and its answers are judged together, at each draw.
    gap, variance, precision, pull = (each[kept] for each in moments)
    sign = np.sign(data.rows[:, 1] - data.rows[:, 0])
    site = (
        np.bincount(question, each).astype(float)[question] for each in (precision, sign * pull)
    )
    margin, variance = cavity(sign * gap, variance, *site)
    draws = cavities._replace(
        margin=sign * (margin + np.sqrt(variance) * DRAWS[:, None]),
        variance=variance * (np.gradient(DRAWS)[:, None] / 4) ** 2,  # the stretch that each covers
    )
    return _likeliest(data, judging.chance(draws.attentive(judging)).T, SHARES, question)


def _sample(data: Data) -> tuple[Ints, Ints]:
    """The answers to some repeated questions, question by question; and each one's number.

    Each type of repeat has a sample of its own, so that a rare one is not lost.
    """
    keys = data.kind.keys(data.rows)
    types = [keys[earlier > 0] for earlier in data.earlier.T]
    samples = [np.unique(each)[:: 1 + len(each) // MOST_REPEATS] for each in types]
    repeated = np.unique(np.concatenate(samples))
    kept = np.flatnonzero(np.isin(keys, repeated))
    kept = kept[np.argsort(keys[kept], kind="stable")]
    return kept, np.searchsorted(repeated, keys[kept])


def _likeliest(data: Data, chances: Floats, shares: Floats, question: Ints) -> Floats:
    """From fresh answers' `chances` at draws that have these `shares`, the same for a question."""
    from scipy.special import logsumexp

    # A weight that no answer bears on is the least that it can be.
    grid = np.unique(np.maximum.accumulate(GRID * data.earlier.any(axis=0), axis=1), axis=0)
    copied, total = grid @ data.agreeing.T, 1 + grid @ data.earlier.T
    log_chances = np.log((chances + copied[..., None]) / total[..., None])
    starts = np.flatnonzero(np.diff(question, prepend=NONE))
    fits = logsumexp(np.add.reduceat(log_chances, starts, axis=1), axis=2, b=shares).sum(axis=1)
    rises = (np.diff(grid, prepend=0) > 0).sum(axis=1)
    return np.asarray(grid[(fits - rises * np.log(ODDS)).argmax()])
