"""Pick the questions that should teach the beliefs most."""

from dataclasses import replace

import numpy as np

from frft_engine.common.arrays import Floats, Ints
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.data import Data
from frft_engine.models.people import NOBODY
from frft_engine.strategies.maps import newcomers
from frft_engine.strategies.maps.fitting import kind_of
from frft_engine.strategies.protocol import Evidence

CANDIDATES_PER_QUESTION = 50
CANDIDATES_FOR_THE_LAGGING = 400  # more, to find questions that are about several of them
MAX_CANDIDATES = 1_000_000
OPTIONS_SAMPLED = 512  # options are drawn from a sample this large, so that no array is n × n
REUSE = 0.6  # each question in a batch cuts the worth of further ones about its items by this
SKIPPED_RANKS = 2.3  # on average, between the nearest and the farthest option of a question
RANGE = 3  # over about so many standard deviations of the map, the distances from an item lie


def uniform(evidence: Evidence, lagging: Ints, count: int, rng: np.random.Generator) -> Ints:
    """About the lagging items, for as long as there are such questions."""
    if evidence.pool is not None:
        return evidence.kind.fresh(rng.permutation(evidence.pool), evidence.barred)[:count]
    if len(lagging) and len(found := newcomers.random_questions(evidence, lagging, count, rng)):
        return found
    return evidence.kind.draw_fresh(evidence.active, count, evidence.barred, rng)


def choose_and_probe(
    beliefs: Beliefs,
    evidence: Evidence,
    lagging: Ints,
    count: int,
    probes: int,
    rng: np.random.Generator,
) -> Ints:
    """As `choose`, with so many of the questions drawn at random."""
    if not 0 < probes < count:
        return choose(beliefs, evidence, lagging, count, rng)
    chosen = choose(beliefs, evidence, lagging, count - probes, rng)
    mixed = np.r_[chosen, uniform(evidence, lagging, probes, rng)]
    return evidence.kind.fresh(rng.permutation(mixed), evidence.barred)


def choose(
    beliefs: Beliefs, evidence: Evidence, lagging: Ints, count: int, rng: np.random.Generator
) -> Ints:
    """Up to `count` questions: the best from each group of candidates, spread over the items."""
    from scipy.spatial.distance import cdist

    kind, n = kind_of(evidence), evidence.n
    sample = rng.permutation(evidence.active)[:OPTIONS_SAMPLED]
    distances = cdist(beliefs.mean, beliefs.mean[sample])
    distances[sample, np.arange(len(sample))] = np.inf
    lean = _typical_lean(beliefs) if kind.options == 2 else 0
    per_question = CANDIDATES_FOR_THE_LAGGING if len(lagging) else CANDIDATES_PER_QUESTION
    size = min(per_question * count, MAX_CANDIDATES)
    if evidence.pool is not None:
        candidates = rng.permutation(evidence.pool)[:size]
    else:
        orders = sample[distances.argsort(axis=1)[:, :-1]]
        heads = rng.choice(lagging if len(lagging) else evidence.active, size)
        # Someone who leans to a side is torn where the other side is ahead by as much.
        skipped = SKIPPED_RANKS + lean * len(sample) / (RANGE * beliefs.mean.std())
        ranks = _near_ranks(orders.shape[1], size, kind.width - 1, skipped, rng)
        # The random ones guarantee a choice for as long as any question is left.
        spare = uniform(evidence, lagging, count, rng)
        candidates = np.r_[np.c_[heads, orders[heads[:, None], ranks]], spare]
    candidates = kind.fresh(rng.permutation(candidates), evidence.barred)
    if len(candidates) <= count:
        return candidates

    rows = kind.likeliest(beliefs.mean, candidates)
    importance = _importance(beliefs, distances, sample)
    if len(lagging):
        importance = importance * np.isin(np.arange(n), lagging)
    worth = _shrinkage(beliefs, Data.of(kind, n, rows), lean) * importance[rows]
    # Someone else may repeat a question. It is worth less, as people share their mistakes.
    answered, keys = np.sort(kind.keys(evidence.fitted.rows)), kind.keys(rows)
    repeats = np.searchsorted(answered, keys, "right") - np.searchsorted(answered, keys, "left")
    worth /= 1 + repeats[:, None]
    unused, chosen = np.ones(n), []
    for group in np.array_split(np.arange(len(rows)), count):
        chosen.append(group[(worth[group] * unused[rows[group]]).sum(axis=1).argmax()])
        unused[rows[chosen[-1]]] *= REUSE
    return np.asarray(candidates[chosen])


def _typical_lean(beliefs: Beliefs) -> float:
    return float(np.median(np.abs(beliefs.people.lean))) if beliefs.people.names else 0


def _shrinkage(beliefs: Beliefs, answers: Data, lean: float) -> Floats:
    """The variance that each item should lose. Who will answer, and which side up, is not known."""
    from frft_engine.models.maps.ep_kernels import foresee

    anyone = NOBODY.among(answers.names, beliefs.sigma, beliefs.lapse)
    beliefs = beliefs._replace(people=anyone._replace(lean=np.array([lean])))
    layouts = (
        replace(answers, shown_first=np.full(len(answers), at)) for at in range(1 + bool(lean))
    )
    return np.asarray(np.mean([foresee(beliefs, each)[1] for each in layouts], axis=0))


def _near_ranks(
    length: int, size: int, options: int, skipped: float, rng: np.random.Generator
) -> Ints:
    """Rows of ranks that lie close together in a predicted order, more often near its top."""
    steps = rng.geometric(1 / (1 + skipped / (options - 1)), (size, options - 1))
    first = ((length - options + 1) * rng.random(size) ** 1.5).astype(int)
    return np.asarray(np.minimum(np.c_[first, steps].cumsum(axis=1), np.arange(length)[-options:]))


def _importance(beliefs: Beliefs, distances: Floats, sample: Ints) -> Floats:
    """How many ranks a unit of each item's variance spoils.

    Rank errors grow with an item's deviation, the root of its variance, and with how crowded its
    neighbourhood is.
    """
    variance = beliefs.variance
    crowding = (1 / np.sqrt(distances**2 + variance[:, None] + variance[sample])).mean(axis=1)
    return np.asarray(crowding / np.sqrt(variance))
