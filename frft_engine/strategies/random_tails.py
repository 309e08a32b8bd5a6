"""Random Tails, a baseline of the paper: each item in turn is the head of a random pair."""

import numpy as np

from frft_engine.strategies.fitting import from_answers
from frft_engine.strategies.protocol import Cache, Evidence, Plan, Stop, Strategy
from frft_engine.strategies.questions import fresh, plan_of, random_questions, random_tails


def plan(evidence: Evidence, cache: Cache, rng: np.random.Generator, wanted: int) -> Plan | Stop:
    n = evidence.settings.n
    # Rounds come in growing batches, so that planning stays linear in the number of answers.
    rounds = -(-max(wanted, len(evidence.triples) // 10) // n)
    questions = fresh(random_tails(np.tile(np.arange(n), rounds), n, rng), n, evidence.barred)
    if not len(questions):
        questions = random_questions(n, n, evidence.barred, rng)
    return plan_of(questions, cache)


STRATEGY = Strategy(plan, from_answers, waits=False, stops=False)
