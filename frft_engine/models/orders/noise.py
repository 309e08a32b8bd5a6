"""How often the answers err, judged by how well each is predicted from all the others."""

import numpy as np

from frft_engine.common.arrays import Floats
from frft_engine.models.likelihood import Probit

FIRST_GUESS = Probit(sigma=0.1, lapse=0.03)
LAPSES = np.r_[1e-5, 1e-4, 4e-4, 0.0015, 0.004, np.geomspace(0.01, 0.4, 13)]
# A beta distribution for twice the lapse: mostly low, but anything is possible.
LAPSE_PRIOR = 0.3, 2
# From a tenth of the gap between neighbours, which is about 1 / n, to what drowns every order.
LEAST_SIGMA_TIMES_N, MOST_SIGMA, SIGMAS = 0.1, 30, 40
# Answers are counted by their standardised margin, so that each is looked at once per sigma.
BINS = np.linspace(-6, 6, 481)


def learn_noise(margin: Floats, variance: Floats, n: int) -> tuple[Probit, float]:
    """From the answers' cavities: the mean noise over a grid, and the log odds against a coin."""
    from scipy.special import betainc, logsumexp

    sigmas = np.geomspace(LEAST_SIGMA_TIMES_N / n, MOST_SIGMA, SIGMAS)
    counts = np.array([_binned(margin / np.sqrt(variance + sigma**2)) for sigma in sigmas])
    against_a_coin = np.log(2 * Probit(1, LAPSES[:, None]).chance_at(BINS)) @ counts.T
    edges = np.r_[0, np.sqrt(LAPSES[1:] * LAPSES[:-1]), 0.5]
    prior = np.outer(np.diff(betainc(*LAPSE_PRIOR, 2 * edges)), np.sqrt(sigmas))
    log_weights = np.log(prior / prior.sum()) + against_a_coin
    log_odds = float(logsumexp(log_weights))
    weights = np.exp(log_weights - log_odds)
    # Answers cannot tell noise from none until the beliefs are as narrow as it is. The prior and
    # the root mean square keep sigma near the most that they allow, so beliefs stay wide enough.
    sigma = float(np.sqrt(weights.sum(axis=0) @ sigmas**2))
    return Probit(sigma, float(weights.sum(axis=1) @ LAPSES)), log_odds


def _binned(z: Floats) -> Floats:
    bins = np.rint((z.clip(BINS[0], BINS[-1]) - BINS[0]) / (BINS[1] - BINS[0])).astype(int)
    return np.bincount(bins, minlength=len(BINS)).astype(float)
