"""Attention checks for an order: questions that the answers so far have put beyond doubt.

A check shows one of the first items among some of the last, and the first must be picked.
"""

import numpy as np

from frft_engine.answers.kinds.base import Kind
from frft_engine.common.arrays import Ints
from frft_engine.models.orders.scores import Scores

END = 0.1  # the share of the items, at each end of the order, that checks are drawn from
# The two ends must be so many sigmas apart. Someone attentive then errs once in 160 times at most.
LEAST_SIGMAS = 2.5
LEAST_LOG_ODDS = 5  # that the answers follow an order at all


def draw(scores: Scores | None, kind: Kind, items: Ints, rng: np.random.Generator) -> Ints | None:
    """None until the ends of the order are sure."""
    if scores is None or not scores.knows_its_noise or scores.log_odds < LEAST_LOG_ODDS:
        return None
    items, others = items[items < len(scores.mean)], kind.options - 1
    if len(items) <= others:
        return None
    count = max(round(END * len(items)), 1)
    start_of_last = len(items) - max(count, others)
    # No whole sort: while a check is overdue, a live study tries to draw one for every turn.
    parted = items[np.argpartition(scores.mean[items], [count - 1, start_of_last])]
    first, last = parted[:count], parted[start_of_last:]
    # The typical participant's, so that a careless one does not put off their own checks.
    sigma = min(scores.likelihood.sigma, np.median(scores.errors.people.sigma))
    if scores.mean[last[0]] - scores.mean[first[-1]] < LEAST_SIGMAS * sigma:
        return None
    return np.asarray(np.r_[rng.choice(first), rng.choice(last, others, replace=False)])
