"""Pick the questions that should teach the beliefs most."""

import numpy as np

from frft_engine.arrays import Floats, Ints
from frft_engine.embedding.beliefs import Beliefs
from frft_engine.questions.triplet import TRIPLET
from frft_engine.strategies.protocol import Evidence

CANDIDATES_PER_QUESTION = 50
MAX_CANDIDATES = 1_000_000
OPTIONS_SAMPLED = 512  # options are drawn from a sample this large, so that no array is n × n
REUSE = 0.6  # each question in a batch cuts the worth of further ones about its items by this


def uniform(evidence: Evidence, count: int, rng: np.random.Generator) -> Ints:
    if evidence.pool is None:
        return TRIPLET.draw_fresh(evidence.n, count, evidence.barred, rng)
    return TRIPLET.fresh(rng.permutation(evidence.pool), evidence.barred)[:count]


def choose(beliefs: Beliefs, evidence: Evidence, count: int, rng: np.random.Generator) -> Ints:
    """Up to `count` questions: the best from each group of candidates, spread over the items."""
    from scipy.spatial.distance import cdist

    from frft_engine.embedding.ep_kernels import foresee

    n = evidence.n
    sample = rng.permutation(n)[:OPTIONS_SAMPLED]
    distances = cdist(beliefs.mean, beliefs.mean[sample])
    distances[sample, np.arange(len(sample))] = np.inf
    size = min(CANDIDATES_PER_QUESTION * count, MAX_CANDIDATES)
    if evidence.pool is not None:
        candidates = rng.permutation(evidence.pool)[:size]
    else:
        # The random ones guarantee a choice for as long as any question is left.
        spare = TRIPLET.draw_fresh(n, count, evidence.barred, rng)
        candidates = np.r_[_near_ties(sample[distances.argsort(axis=1)[:, :-1]], size, rng), spare]
    candidates = TRIPLET.fresh(rng.permutation(candidates), evidence.barred)
    if len(candidates) <= count:
        return candidates

    worth = foresee(beliefs, candidates)[1] * _importance(beliefs, distances, sample)[candidates]
    # Someone else may repeat a question. It is worth less, as people share their mistakes.
    answered, keys = np.sort(TRIPLET.keys(evidence.fitted.rows)), TRIPLET.keys(candidates)
    repeats = np.searchsorted(answered, keys, "right") - np.searchsorted(answered, keys, "left")
    worth /= 1 + repeats[:, None]
    unused, chosen = np.ones(n), []
    for group in np.array_split(np.arange(len(candidates)), count):
        chosen.append(group[(worth[group] * unused[candidates[group]]).sum(axis=1).argmax()])
        unused[candidates[chosen[-1]]] *= REUSE
    return np.asarray(candidates[chosen])


def _near_ties(orders: Ints, size: int, rng: np.random.Generator) -> Ints:
    """Pairs a few ranks apart in a head's predicted order, more often near its top."""
    n, length = orders.shape
    head = rng.integers(n, size=size)
    rank = ((length - 1) * rng.random(size) ** 1.5).astype(int)
    later = np.minimum(rank + rng.geometric(0.3, size), length - 1)
    return np.column_stack([head, orders[head, rank], orders[head, later]])


def _importance(beliefs: Beliefs, distances: Floats, sample: Ints) -> Floats:
    """How many ranks a unit of each item's variance spoils.

    Rank errors grow with an item's deviation, the root of its variance, and with how crowded its
    neighbourhood is.
    """
    variance = beliefs.variance
    crowding = (1 / np.sqrt(distances**2 + variance[:, None] + variance[sample])).mean(axis=1)
    return np.asarray(crowding / np.sqrt(variance))
