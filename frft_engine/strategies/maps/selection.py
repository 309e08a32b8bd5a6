"""Choose a batch of questions for a map, by the variance that their answers should remove.

Items that were added during the session are *lagging* until they have caught up, and go first.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from frft_engine.answers.table import map_kind
from frft_engine.common.arrays import Floats, Ints
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.data import Data
from frft_engine.models.people import NOBODY
from frft_engine.strategies.protocol import Evidence

MAX_CANDIDATES = 1_000_000
OPTIONS_SAMPLED = 512  # options are drawn from a sample this large, so that no array is n × n

# Calibrated by benchmarks/bayes.py:
CANDIDATES_PER_QUESTION = 50
REUSE = 0.6  # each question in a batch cuts the worth of further ones about its items by this
SKIPPED_RANKS = 2.3  # on average, between the nearest and the farthest option of a question
RANGE = 3  # the distances from an item span about so many standard deviations of the map

# Calibrated by benchmarks/richer_simulated.py:
CANDIDATES_FOR_THE_LAGGING = 400  # more, to find questions that are about several of them
FEWEST_ANSWERS = 3  # about each added item, however few the others have
AHEAD = 0.7  # an added item has caught up below this share of the others' median variance


def lagging_items(evidence: Evidence, beliefs: Beliefs | None = None) -> Ints:
    """The added items that are in fewer answers than the original ones, and less certain."""
    original = len(evidence.settings.items)
    added = evidence.active[evidence.active >= original]
    if not len(added):
        return added
    counts = np.bincount(evidence.fitted.rows.ravel(), minlength=evidence.n)
    lags = counts < np.median(counts[:original])
    if beliefs:
        lags &= beliefs.variance > AHEAD * np.median(beliefs.variance[:original])
    return added[(lags | (counts < FEWEST_ANSWERS))[added]]


def batch_size(lagging: Ints, usual: int) -> int:
    """While items lag, one question each; at least 1/16 of the usual, as plans are slow."""
    if not len(lagging):
        return usual
    return min(usual, max(len(lagging), usual // 16))


def uniform(evidence: Evidence, lagging: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Random questions: about the lagging items while there are such questions, else about any."""
    if len(lagging) and len(found := _uniform_about(evidence, lagging, count, rng)):
        return found
    return evidence.kind.draw_fresh(evidence.active, count, evidence.barred, rng)


def choose(
    beliefs: Beliefs, evidence: Evidence, lagging: Ints, count: int, rng: np.random.Generator
) -> Ints:
    """Up to `count` questions: the best from each group of candidates, spread over the items."""
    from scipy.spatial.distance import cdist

    kind, n = map_kind(evidence.fitted), evidence.n
    sample = rng.permutation(evidence.active)[:OPTIONS_SAMPLED]
    distances = cdist(beliefs.mean, beliefs.mean[sample])
    distances[sample, np.arange(len(sample))] = np.inf
    has_sides = kind.options == 2 and beliefs.people.names
    lean = float(np.median(np.abs(beliefs.people.lean))) if has_sides else 0
    per_question = CANDIDATES_FOR_THE_LAGGING if len(lagging) else CANDIDATES_PER_QUESTION
    size = min(per_question * count, MAX_CANDIDATES)
    # Someone who leans to a side is undecided where the other option is ahead by that lean.
    skipped = SKIPPED_RANKS + lean * len(sample) / (RANGE * beliefs.mean.std())
    orders = sample[distances.argsort(axis=1)[:, :-1]]
    candidates = propose(evidence, orders, lagging, size, count, skipped, rng)
    candidates = kind.fresh(rng.permutation(candidates), evidence.barred)
    if len(candidates) <= count:
        return candidates

    rows = kind.likeliest(beliefs.mean, candidates)
    importance = _importance(beliefs, distances, sample)
    if len(lagging):
        importance = np.where(np.isin(np.arange(n), lagging), importance, 0)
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


def propose(
    evidence: Evidence,
    orders: Ints,
    lagging: Ints,
    size: int,
    spare: int,
    skipped: float,
    rng: np.random.Generator,
) -> Ints:
    """Candidates: `size` near-ties in the heads' predicted `orders`, and `spare` random questions.

    The random ones guarantee a candidate for as long as any question is left.
    """
    heads = rng.choice(lagging if len(lagging) else evidence.active, size)
    ranks = _near_ranks(orders.shape[1], size, evidence.kind.width - 1, skipped, rng)
    near_ties = np.c_[heads, orders[heads[:, None], ranks]]
    return np.concatenate([near_ties, uniform(evidence, lagging, spare, rng)])


def _shrinkage(beliefs: Beliefs, answers: Data, lean: float) -> Floats:
    """The variance that each item should lose, for a typical participant and either layout."""
    from frft_engine.models.maps.ep_kernels import predict

    anyone = NOBODY.among(answers.names, beliefs.sigma, beliefs.lapse)
    beliefs = beliefs._replace(people=anyone._replace(lean=np.array([lean])))
    sides = (0, 1) if lean else (0,)
    layouts = (replace(answers, shown_first=np.full(len(answers), side)) for side in sides)
    return np.asarray(np.mean([predict(beliefs, each)[1] for each in layouts], axis=0))


def _near_ranks(
    length: int, size: int, options: int, skipped: float, rng: np.random.Generator
) -> Ints:
    """Rows of ranks that lie close together in a predicted order, more often near its top."""
    steps = rng.geometric(1 / (1 + skipped / (options - 1)), (size, options - 1))
    first = ((length - options + 1) * rng.random(size) ** 1.5).astype(int)
    return np.asarray(np.minimum(np.c_[first, steps].cumsum(axis=1), np.arange(length)[-options:]))


def _importance(beliefs: Beliefs, distances: Floats, sample: Ints) -> Floats:
    """How much a unit of each item's variance adds to the errors in rank.

    Those grow with the root of its variance, and with how crowded its neighbourhood is.
    """
    variance = beliefs.variance
    crowding = (1 / np.sqrt(distances**2 + variance[:, None] + variance[sample])).mean(axis=1)
    return np.asarray(crowding / np.sqrt(variance))


def _uniform_about(evidence: Evidence, lagging: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Up to `count` random questions, with lagging items in half the places if possible."""
    width, others = evidence.kind.width, np.setdiff1d(evidence.active, lagging)
    new = max(min(len(lagging), -(-width // 2)), width - len(others))
    draw = partial(rng.choice, replace=False)
    questions = [np.r_[draw(lagging, new), draw(others, width - new)] for _ in range(2 * count)]
    return evidence.kind.fresh(np.array(questions), evidence.barred)[:count]
