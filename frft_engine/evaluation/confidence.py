"""How good a map is, judged without the truth."""

import math
from dataclasses import dataclass

import numpy as np

from frft_engine import streams
from frft_engine.arrays import Floats, Ints, Mask
from frft_engine.embedding.beliefs import Beliefs
from frft_engine.evaluation.metrics import mean_tau_ap
from frft_engine.questions.similarity import Similarity

Z = 1.96  # for 95% intervals
ESTIMATE_HEADS = 100


@dataclass(frozen=True, slots=True)
class Accuracy:
    """The share of `count` answers that a map predicts, with a 95% interval (Wilson, 1927).

    Of an answer with several picks, it is the first that must be predicted.
    """

    value: float
    low: float
    high: float
    count: int


def share(hits: int, count: int) -> Accuracy | None:
    if not count:
        return None
    centre = (hits + Z**2 / 2) / (count + Z**2)
    half = Z * math.sqrt(hits * (count - hits) / count + Z**2 / 4) / (count + Z**2)
    return Accuracy(hits / count, max(centre - half, 0), min(centre + half, 1), count)


def accuracy(kind: Similarity, points: Floats, rows: Ints) -> Accuracy | None:
    return share(int(kind.hits(points, rows).sum()), len(rows))


def clearly_better(hits: Mask, rivals: Mask) -> bool:
    """A sign test on the answers that one map predicts and the other does not."""
    difference = hits.astype(int) - rivals
    return bool(difference.sum() > Z * math.sqrt(np.abs(difference).sum()))


def estimated_tau_ap(beliefs: Beliefs) -> float:
    """τ_AP of the mean against a draw from the beliefs, which stands in for the truth.

    The draws use the same random numbers each time, so that two estimates differ by the beliefs.
    """
    rng, n = streams.measurement(), len(beliefs.mean)
    draws = [beliefs.sample(rng) for _ in range(int(np.clip(300 // n, 1, 8)))]
    return float(np.mean([mean_tau_ap(draw, beliefs.mean, heads=ESTIMATE_HEADS) for draw in draws]))
