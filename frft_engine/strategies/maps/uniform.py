"""Uniformly random questions, with the fit and the stopping rules of `bayes`."""

from dataclasses import replace

import numpy as np

from frft_engine.strategies.maps import bayes
from frft_engine.strategies.protocol import Evidence, Plan, Stop

BATCHES = 8  # the questions do not depend on the beliefs, so those need refreshing far less often


def plan(
    evidence: Evidence, memory: bayes.Memory, rng: np.random.Generator, wanted: int
) -> Plan | Stop:
    return bayes.plan(evidence, memory, rng, wanted, chooses=False, batches=BATCHES)


STRATEGY = replace(bayes.STRATEGY, plan=plan)
