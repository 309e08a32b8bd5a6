"""The chance that one item goes before another, and the units that express scores by it.

The model's own unit is the deviation of the true scores. Two others are in wide use:

    logit   Bradley and Terry's: a lead of 1 gives odds of e to 1
    jod     a just-objectionable difference, under Thurstone's case V: a lead of 1 gives 3 to 1

Those models have no lapses and no ties, so no factor is exact. Each is the one under which that
model comes nearest to this one's chances, on the pairs that were compared.
"""

import numpy as np

from frft_engine.common.arrays import Floats
from frft_engine.models.orders.band import gaps
from frft_engine.models.orders.scores import Belief, Scores

DEVIATIONS, LOGITS, JOD = "sd", "logit", "jod"
UNITS = {DEVIATIONS: "standard deviations", LOGITS: "Bradley-Terry logits", JOD: "JOD"}
PAIRS_SAMPLED = 20_000


def chance_of_going_first(scores: Scores, gap: Floats, variance: Floats | float = 0) -> Floats:
    """With the group's errors and no lean. A tie counts half."""
    width, chance = scores.errors.tie_width, scores.likelihood.chance
    return np.asarray((chance(gap - width, variance) + chance(gap + width, variance)) / 2)


def per_deviation(belief: Belief, unit: str) -> float:
    """How many of this unit make one deviation of the true scores."""
    from scipy.optimize import minimize_scalar
    from scipy.special import log_expit, log_ndtr, ndtri

    scores, data, _ = belief
    if unit == DEVIATIONS:
        return 1.0
    some = slice(None, None, 1 + len(data.pairs) // PAIRS_SAMPLED)
    gap, counts = gaps(scores.mean, data.pairs[some]), data.counts.repeat(len(data.places))[some]
    gap, counts = np.r_[gap, scores.likelihood.sigma], np.r_[counts, 1]  # in case all gaps are 0
    chance = chance_of_going_first(scores, gap)

    def log_chance(lead: Floats) -> Floats:
        return np.asarray(log_expit(lead) if unit == LOGITS else log_ndtr(ndtri(0.75) * lead))

    def cross_entropy(log_factor: float) -> float:
        lead = np.exp(log_factor) * gap / scores.spread
        return -float(counts @ (chance * log_chance(lead) + (1 - chance) * log_chance(-lead)))

    return float(np.exp(minimize_scalar(cross_entropy, bounds=(-8, 12)).x))
