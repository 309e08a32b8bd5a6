"""How answers about an order go wrong, and the chance of an answer that follows from that.

An *attentive* answer goes by the scores as they are perceived: with noise, with a lean to the
option shown first, and as a tie if they are within its width. A share 2 * lapse are guesses.

A question that comes up again is not asked anew, for a mistake may be one that stays. So an answer
may *copy* an earlier one to the same question, as in Pólya's urn: each earlier answer has a weight,
and a fresh answer has weight 1. With weights of 0 repeats are independent, and with large ones they
add nothing.
"""

from typing import Any, NamedTuple

import numpy as np

from frft_engine.common.arrays import Floats, Ints
from frft_engine.models.likelihood import Probit
from frft_engine.models.orders.data import Data
from frft_engine.models.people import NOBODY, People


class Judging(NamedTuple):
    """The parameters of each answer's likelihood: arrays by answer, or one number for all."""

    sigma: Any
    lean: Any
    tie_width: Any
    floor: Any  # the chance of this answer as a guess or a copy
    attention: Any  # the chance that it is neither

    def chance(self, attentive: Floats) -> Floats:
        """From the chance that an attentive answer would be this one."""
        return np.asarray(self.floor + self.attention * attentive)

    def where(self, kept: Any) -> "Judging":
        return Judging(*(each[kept] for each in self))


class Errors(NamedTuple):
    """What has been learned of the errors, beyond the group's sigma and lapse."""

    people: People = NOBODY
    tie_width: float = 0
    copying: Floats = np.zeros(3)  # the weights, for each column of `Data.earlier`

    def judging(self, group: Probit, data: Data) -> Judging:
        people, who = self.people.among(data.names, *group), data.who
        widths = self.tie_width * (np.ones(len(people.names)) if people.tie is None else people.tie)
        guesses = (2 * people.lapse)[who]
        floor, attention = guesses * data.guessed, 1 - guesses
        if self.copying.any():
            fresh = self.fresh(data.earlier)
            floor, attention = fresh * (floor + data.agreeing @ self.copying), fresh * attention
        return Judging(people.sigma[who], people.lean[who], widths[who], floor, attention)

    def fresh(self, earlier: Ints) -> Floats:
        """The chance that an answer is no copy, after these earlier ones."""
        return np.asarray(1 / (1 + earlier @ self.copying))

    def scaled(self, scale: float) -> "Errors":
        return self._replace(people=self.people.scaled(scale), tie_width=scale * self.tie_width)
