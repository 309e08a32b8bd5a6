"""The paper's two baselines, Random Tails and Crowd Kernel.

Random Tails makes each item in turn the head of a random pair.

In Crowd Kernel (Tamuz and others, 2011), a head a chooses b over c with probability (μ + D_ac) /
(2μ + D_ab + D_ac), where D is squared distance. Taking the head to sit at one of the current
points, each round asks it the pair whose answer says most about which.
"""

import math
from dataclasses import replace

import numpy as np

from frft_engine.answers.kinds.base import SPAN
from frft_engine.answers.kinds.two_options import TRIPLET, random_tails
from frft_engine.common.arrays import Floats, Ints
from frft_engine.strategies.maps.fitting import (
    MAP_SETTINGS,
    MapMemory,
    check_map,
    from_answers,
    soe_points,
)
from frft_engine.strategies.protocol import Evidence, Plan, Stop, Strategy, plan_of

MAX_ITEMS = 2000  # this and the rest are Crowd Kernel's
MU = 0.05
RANDOM_ROUNDS = 10
MAX_PAIRS = 5000  # past this many, each round searches a new random sample of the pairs
BLOCK = 512  # heads or pairs handled at a time


def _plan_random_tails(
    evidence: Evidence, memory: MapMemory, rng: np.random.Generator, wanted: int
) -> Plan | Stop:
    n = evidence.n
    # Rounds come in growing batches, so that planning stays linear in the number of answers.
    rounds = math.ceil(max(wanted, len(evidence.fitted) // 10) / n)
    heads = np.tile(np.arange(n), rounds)
    return _plan_fresh(random_tails(heads, n, rng), evidence, memory, rng)


def _plan_crowd_kernel(
    evidence: Evidence, memory: MapMemory, rng: np.random.Generator, wanted: int
) -> Plan | Stop:
    n, triples = evidence.n, evidence.fitted.rows
    missing = np.maximum(RANDOM_ROUNDS - np.bincount(triples[:, 0], minlength=n), 0)
    if memory.points is None and missing.any():
        _, heads = np.nonzero(np.arange(RANDOM_ROUNDS)[:, None] < missing)
        questions = random_tails(heads, n, rng)
    else:
        points, _ = soe_points(evidence, memory, rng)
        memory = MapMemory(points)
        # μ is meant for points of length 1.
        points = (points / np.sqrt(points.shape[1])).astype(np.float32)
        pairs = _candidate_pairs(n, rng)
        blocks = np.array_split(np.arange(n), -(-n // BLOCK))
        questions = np.concatenate(
            [best_questions(points, triples, heads, pairs, evidence.barred) for heads in blocks]
        )
    return _plan_fresh(questions, evidence, memory, rng)


def _plan_fresh(
    questions: Ints, evidence: Evidence, memory: MapMemory, rng: np.random.Generator
) -> Plan | Stop:
    """The questions that are not barred; or random ones, if all are."""
    questions = TRIPLET.fresh(questions, evidence.barred)
    if not len(questions):
        questions = TRIPLET.draw_fresh(evidence.active, evidence.n, evidence.barred, rng)
    return plan_of(questions, memory)


def best_questions(points: Floats, triples: Ints, heads: Ints, pairs: Ints, barred: Ints) -> Ints:
    """For each of a range of heads, the pair of highest information gain. Pairs come sorted."""
    posterior = _posterior(points, triples, heads)
    gain = np.empty((len(heads), len(pairs)), np.float32)
    for start in range(0, len(pairs), BLOCK):
        chance = _chance_of_first(points, pairs[start : start + BLOCK]).T
        gain[:, start : start + BLOCK] = _entropy(posterior @ chance) - posterior @ _entropy(chance)

    gain[(pairs[:, 0] == heads[:, None]) | (pairs[:, 1] == heads[:, None])] = -np.inf
    barred_head, barred_pair = np.divmod(barred, SPAN * SPAN)
    pair_keys = pairs[:, 0] * SPAN + pairs[:, 1]
    here = np.isin(barred_head, heads) & np.isin(barred_pair, pair_keys)
    gain[barred_head[here] - heads[0], np.searchsorted(pair_keys, barred_pair[here])] = -np.inf
    best = np.column_stack([heads, pairs[gain.argmax(axis=1)]])
    return np.asarray(best[gain.max(axis=1) > -np.inf])


def _posterior(points: Floats, triples: Ints, heads: Ints) -> Floats:
    """Per head, the probability that it sits at each point, given the answers about it."""
    log_likelihood = np.zeros((len(heads), len(points)), np.float32)
    for row, head in enumerate(heads):
        answered = triples[triples[:, 0] == head, 1:]
        log_likelihood[row] = np.log(_chance_of_first(points, answered)).sum(axis=0)
    # The floor keeps clear of denormal numbers, which are very slow.
    weight = np.exp(np.maximum(log_likelihood - log_likelihood.max(axis=1, keepdims=True), -30))
    return np.asarray(weight / weight.sum(axis=1, keepdims=True))


def _chance_of_first(points: Floats, pairs: Ints) -> Floats:
    """Per pair, the chance that its first item is chosen by a head at each point."""
    squares = (points**2).sum(axis=1)
    first, second = (
        MU + squares[items, None] + squares - 2 * points[items] @ points.T for items in pairs.T
    )
    return np.asarray(second / (first + second))


def _entropy(chance: Floats) -> Floats:
    return np.asarray(-chance * np.log(chance) - (1 - chance) * np.log(1 - chance))


def _candidate_pairs(n: int, rng: np.random.Generator) -> Ints:
    if n * (n - 1) // 2 <= MAX_PAIRS:
        return np.column_stack(np.triu_indices(n, 1))
    pairs = np.unique(np.sort(rng.integers(n, size=(MAX_PAIRS, 2)), axis=1), axis=0)
    return np.asarray(pairs[pairs[:, 0] != pairs[:, 1]])


RANDOM_TAILS = Strategy(
    plan=_plan_random_tails,
    estimate=from_answers,
    memory=MapMemory,
    after_erasure=MapMemory.points_only,
    settings=MAP_SETTINGS,
    check=check_map,
)
CROWD_KERNEL = replace(RANDOM_TAILS, plan=_plan_crowd_kernel, max_items=MAX_ITEMS)
