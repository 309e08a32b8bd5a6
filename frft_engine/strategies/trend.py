"""How an estimate of quality has grown with the number of answers."""

import math
from typing import NamedTuple

import numpy as np

from frft_engine.common.arrays import Floats

WINDOW = 1.3  # progress is judged over the last two such growths in the number of answers


class Trend(NamedTuple):
    """The estimate of quality at each plan, with the number of answers then."""

    counts: Floats = np.zeros(0)
    estimates: Floats = np.zeros(0)

    def extended(self, count: int, estimate: float) -> "Trend":
        count = max(count, 1)
        earlier = self.counts < count  # an undo or an exclusion takes the count back
        return Trend(np.r_[self.counts[earlier], count], np.r_[self.estimates[earlier], estimate])

    def gain(self) -> float:
        """What the last 30% more answers added; infinite until there have been that many."""
        age = np.log(self.counts[-1] / self.counts) / np.log(WINDOW)
        recent, before = self.estimates[age < 1], self.estimates[(age >= 1) & (age < 2)]
        return float(recent.mean() - before.mean()) if before.size else math.inf
