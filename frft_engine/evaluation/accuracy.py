"""The share of answers that a map predicts, with its confidence interval."""

import math
from dataclasses import dataclass

import numpy as np

from frft_engine.answers.kinds.similarity import Similarity
from frft_engine.common.arrays import Floats, Ints, Mask

Z = 1.96  # for 95% intervals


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
    """Whether `hits` beats `rivals`, by a sign test on the answers that only one map predicts."""
    difference = hits.astype(int) - rivals
    return bool(difference.sum() > Z * math.sqrt(np.abs(difference).sum()))
