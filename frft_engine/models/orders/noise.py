"""Learn the errors of answers about an order, from how well their cavities predict them."""

from typing import NamedTuple

import numpy as np

from frft_engine.common.arrays import NONE, Floats, Ints, scrambled
from frft_engine.models import people
from frft_engine.models.likelihood import Probit
from frft_engine.models.orders.cavities import Cavities
from frft_engine.models.orders.data import Data
from frft_engine.models.orders.errors import Errors, Judging
from frft_engine.models.people import OWN_LAPSES, OWN_SIGMAS, People

LAPSES = np.r_[1e-5, 1e-4, 4e-4, 0.0015, 0.004, np.geomspace(0.01, 0.4, 13)]
# The grid of sigmas, from a tenth of the gap between neighbours (about 1 / n) to pure noise.
LEAST_SIGMA_TIMES_N, MOST_SIGMA, SIGMAS = 0.1, 30, 40
# Answers are counted by their log odds against a guess, so that each is looked at once per sigma.
BINS = np.sinh(np.linspace(-3.7, 3.7, 601))
# Factors on a last value, to choose its next from: fine near 1, where many answers would put it.
STEPS = np.exp(0.03 * np.sinh(np.arange(-5, 6)))
OWN_TIE_WIDTHS = np.array([0.02, 0.35, 0.6, 1, 1.6, 2.6])  # times the group's
MOST_NUMBERS = 30_000  # in the cavities that the group's values are learned from
NUMBERS_AT_A_TIME = 2**18

# Calibrated by benchmarks/sorter.py:
# A beta distribution for twice the lapse: mostly low, but anything is possible.
LAPSE_PRIOR = 0.3, 2
USUAL_TIE_WIDTH = 0.3  # the median of its log-normal prior
# It takes about so many answers times sigma² to measure sigma, and its prior falls off past that.
# Otherwise one slip among a few answers would make them all look like guesses.
ANSWERS_PER_VARIANCE = 150
# Cavities move with the noise that they were fitted with, and so overstate what few answers say
# of it. Their evidence counts in full from this `Data.depth` on.
FULL_DEPTH = 20


class Noise(NamedTuple):
    """The group's."""

    likelihood: Probit  # with about the largest sigma that the answers allow
    likely_sigma: float  # far less than that, where they cannot tell it from 0
    log_odds: float  # that the answers follow an order, against their being guesses


class Grid(NamedTuple):
    """The sigmas to choose from, and how likely each is before the answers, up to a factor."""

    sigmas: Floats
    prior: Floats

    @classmethod
    def of_a_sorter(cls, data: Data) -> "Grid":
        sigmas = np.geomspace(LEAST_SIGMA_TIMES_N / data.n, MOST_SIGMA, SIGMAS)
        measurable = np.sqrt(len(data) * data.kind.worth / ANSWERS_PER_VARIANCE)
        return cls(sigmas, np.sqrt(sigmas) / (1 + (sigmas / measurable) ** 4))

    @classmethod
    def near(cls, last: float, usual: float, deviation: float) -> "Grid":
        """Under a log-normal prior with the median `usual`."""
        density = np.exp(-((np.log(last * STEPS / usual) / deviation) ** 2) / 2)
        return cls(last * STEPS, density * np.gradient(np.log(STEPS)))


def group_noise(
    cavities: Cavities, data: Data, judging: Judging, fresh: Floats, grid: Grid
) -> Noise:
    """Each entry counts as `fresh` answers, which leaves out those that are copies."""
    from scipy.special import betainc, logsumexp, softmax

    sample = _sample(data)
    trust = 1 if data.is_consistent else min(data.depth / FULL_DEPTH, 1)
    guessed, fresh, data = data.guessed[sample], fresh[sample], data.where(sample)
    sigmas = grid.sigmas
    chances = _over(cavities.where(sample), judging.where(sample), "sigma", sigmas[:, None])
    counts = np.array([_binned(np.log(each / guessed + 1e-9), fresh) for each in chances])
    guesses = 2 * LAPSES[:, None]
    against_guesses = np.log(guesses + (1 - guesses) * np.exp(BINS)) @ counts.T
    edges = np.r_[0, np.sqrt(LAPSES[1:] * LAPSES[:-1]), 0.5]
    prior = np.outer(np.diff(betainc(*LAPSE_PRIOR, 2 * edges)), grid.prior)
    log_prior = np.log(prior / prior.sum())
    # Two answers that agree each help to predict the other, so that evidence is counted twice.
    log_odds = (float(logsumexp(log_prior + against_guesses)) - _sidedness(data, fresh)) / 2
    weights = softmax(log_prior + trust * against_guesses)
    # A sigma far below the beliefs' width cannot be told from 0. The prior and the root mean square
    # keep it near the largest value that the answers allow, so that the beliefs stay wide enough.
    sigma = float(np.sqrt(weights.sum(axis=0) @ sigmas**2))
    likely = float(np.exp(weights.sum(axis=0) @ np.log(sigmas)))
    lapse = float(weights.sum(axis=1) @ LAPSES)
    return Noise(Probit(sigma, lapse), likely, log_odds)


def tie_width(cavities: Cavities, data: Data, judging: Judging, last: float) -> float:
    """The group's likeliest width of a tie, near the `last`."""
    sample = _sample(data)
    judging = judging.where(sample)
    widths = STEPS[:, None] * judging.tie_width
    chances = judging.chance(_over(cavities.where(sample), judging, "tie_width", widths))
    fits = np.log(chances) @ data.weights[sample] + np.log(
        Grid.near(last, USUAL_TIE_WIDTH, 1).prior
    )
    step = np.exp(np.average(np.log(STEPS), weights=np.exp(fits - fits.max())))
    return float(np.clip(last * step, LEAST_SIGMA_TIMES_N / data.n, MOST_SIGMA))


def leans(cavities: Cavities, data: Data, judging: Judging, last: People, scale: float) -> Floats:
    """Each participant's lean. `scale` is how large one may be expected to be."""
    force = cavities.lean_force(judging)
    force, precision = (_by_participant(data, each) for each in (force, force**2))
    return people.own_leans(last.lean, force, precision, scale)


def own_errors(cavities: Cavities, data: Data, group: Probit, errors: Errors) -> People:
    """The participants, with their sigmas, lapses and widths of a tie learned anew."""
    judging, found = errors.judging(group, data), errors.people
    fresh, copied = errors.fresh(data.earlier), data.agreeing @ errors.copying

    def totals(chances: Floats) -> Floats:
        return np.array([_by_participant(data, np.log(each)) for each in chances])

    sigmas, lapses = group.sigma * OWN_SIGMAS, np.r_[group.lapse, OWN_LAPSES]
    guesses = 2 * lapses[:, None]
    fits = [
        totals(fresh * (guesses * data.guessed + (1 - guesses) * attentive + copied))
        for attentive in _over(cavities, judging, "sigma", sigmas[:, None])
    ]
    sigma, lapse = people.own_noise(np.concatenate(fits), sigmas, lapses)
    found = found._replace(sigma=sigma, lapse=lapse, tie=None)
    if not errors.tie_width:
        return found
    widths = errors.tie_width * OWN_TIE_WIDTHS[:, None]
    fitted = totals(judging.chance(_over(cavities, judging, "tie_width", widths)))
    chances = people.posterior(fitted.T, usual=OWN_TIE_WIDTHS.tolist().index(1))
    return found._replace(tie=chances @ OWN_TIE_WIDTHS)


def _by_participant(data: Data, values: Floats) -> Floats:
    return np.bincount(data.who, data.counts * values, len(data.names)).astype(float)


def _sample(data: Data) -> slice | Ints:
    """Someone's answers to one question stay together, so that their shares do not change."""
    step = -(-len(data) * len(data.kind.links) ** 2 // MOST_NUMBERS)
    if step <= 1:
        return slice(None)
    lots = scrambled(
        scrambled(data.kind.keys(data.rows).astype(np.uint64)) + data.who.astype(np.uint64)
    )
    return np.flatnonzero(lots <= np.partition(lots, len(data) // step)[len(data) // step])


def _over(cavities: Cavities, judging: Judging, name: str, values: Floats) -> Floats:
    """Attentive chances of shape (values, answers), with each row of `values` for one parameter."""
    count = len(judging.floor)
    values = np.broadcast_to(values, (len(values), count)).ravel()
    answers, step = np.arange(len(values)) % count, NUMBERS_AT_A_TIME // cavities.side[0].size ** 2
    chances = [
        cavities.where(answers[part]).attentive(
            judging.where(answers[part])._replace(**{name: values[part]})
        )
        for part in (slice(start, start + step) for start in range(0, len(values), step))
    ]
    return np.concatenate(chances).reshape(-1, count)


def _binned(log_odds: Floats, weights: Floats) -> Floats:
    step = 2 * np.arcsinh(BINS[-1]) / (len(BINS) - 1)
    bins = np.rint(np.arcsinh(log_odds.clip(BINS[0], BINS[-1])) / step).astype(int)
    return np.bincount(bins + len(BINS) // 2, weights, len(BINS)).astype(float)


def _sidedness(data: Data, weights: Floats) -> float:
    """The log odds that guesses gain by keeping to one side. That much is no sign of an order."""
    from scipy.special import rel_entr

    weights = weights * (data.shown_first != NONE) * ~data.ties
    counts = np.bincount(data.shown_first != 0, weights, 2)
    expected = counts.sum() * np.array([data.kind.chance, 1 - data.kind.chance])
    return float(rel_entr(counts, expected).sum())
