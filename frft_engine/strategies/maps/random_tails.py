"""Random Tails, a baseline of the paper: each item in turn is the head of a random pair."""

import math

import numpy as np

from frft_engine.answers.kinds.two_options import TRIPLET, random_tails
from frft_engine.strategies.maps.fitting import MAP_SETTINGS, MapMemory, check_map, from_answers
from frft_engine.strategies.protocol import Evidence, Plan, Stop, Strategy, plan_of


def plan(
    evidence: Evidence, memory: MapMemory, rng: np.random.Generator, wanted: int
) -> Plan | Stop:
    n = evidence.n
    # Rounds come in growing batches, so that planning stays linear in the number of answers.
    rounds = math.ceil(max(wanted, len(evidence.fitted) // 10) / n)
    questions = TRIPLET.fresh(random_tails(np.tile(np.arange(n), rounds), n, rng), evidence.barred)
    if not len(questions):
        questions = TRIPLET.draw_fresh(evidence.active, n, evidence.barred, rng)
    return plan_of(questions, memory)


STRATEGY = Strategy(
    plan=plan,
    estimate=from_answers,
    memory=MapMemory,
    bearings=MapMemory.bearings,
    settings=MAP_SETTINGS,
    check=check_map,
)
