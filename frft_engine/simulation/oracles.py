"""A simulated participant."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from frft_engine.answers.kinds import map_kinds
from frft_engine.answers.kinds.menus import MAX_OPTIONS, ODD_ONE_OUT, PICK
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.common import checks, streams
from frft_engine.common.errors import InputError
from frft_engine.models.distances import Dissimilarities, Distances

DRAWS_PER_MENU = MAX_OPTIONS + 2  # whether to lapse, to which answer, and each option's error


class Oracle:
    """A simulated participant for `Session.run`, who answers from points or `Dissimilarities`.

    Items are indexes into the truth.

    Args:
        truth: Where the items lie.
        noise: Its Gaussian error in a difference of two distances, in mean distances.
        lapse: The chance that it then gives another answer: with two options, the other one.
        lean: How much the first option may lose by and still be picked, in mean distances.
        question: "triplet", "odd_one_out" or "pick".
        picks: For "pick", how long a list it returns.
        seed: Decides its errors. An exact tie goes to the lower index.
        answered: To carry on where another oracle of the same seed stopped: how many it gave.

    >>> Oracle([[0.0], [1.0], [5.0]])(0, 2, 1)
    1
    >>> Oracle([[0.0], [1.0], [5.0]], question="odd_one_out")(0, 2, 1)
    2
    >>> Oracle([[0.0], [1.0], [5.0], [3.0]], question="pick", picks=2)(0, 2, 3, 1)
    [1, 3]
    """

    def __init__(
        self,
        truth: ArrayLike | Dissimilarities,
        *,
        noise: float = 0,
        lapse: float = 0,
        lean: float = 0,
        question: str = TRIPLET.name,
        picks: int = 1,
        seed: int = 0,
        answered: int = 0,
    ) -> None:
        self._distances = Distances(truth)
        self._question = checks.one_of("question", question, map_kinds())
        self._picks = checks.whole_number("picks", picks, 1, MAX_OPTIONS - 1)
        if picks > 1 and question != PICK.name:
            raise InputError('picks is for question="pick"')
        self._lapse = checks.real_number("lapse", lapse, 0, 1)
        noise, lean = checks.real_number("noise", noise, 0), checks.real_number("lean", lean, -9, 9)
        unit = self._distances.mean() if noise or lean else 0
        self._deviation, self._lean = noise * unit, lean * unit
        # Every answer takes equally many draws, so any number of them can be jumped over.
        draws = 2 if question == TRIPLET.name else DRAWS_PER_MENU
        skipped = draws * checks.whole_number("answered", answered, 0)
        self._rng = streams.oracle(checks.whole_number("seed", seed, 0), skipped)

    def __call__(self, head: int, left: int, right: int, *more: int) -> Any:
        between = self._distances.between
        if self._question == PICK.name:
            options = [left, right, *more]
            return self._ranked(options, [between(head, option) for option in options])
        if more:
            raise InputError('this oracle answers about three items; for more, use question="pick"')
        if self._question == ODD_ONE_OUT.name:
            distances = [between(left, right), between(head, right), between(head, left)]
            return self._ranked([head, left, right], distances)[0]
        margin = between(head, right) - between(head, left) + self._lean
        error, flip = self._rng.random(), self._rng.random() < self._lapse
        if self._deviation:
            margin += NormalDist(0, self._deviation).inv_cdf(error or 0.5)
        left_wins = margin > 0 if margin else left < right
        return left if left_wins != flip else right

    def _ranked(self, options: list[int], distances: list[float]) -> list[int]:
        """The picks: the options with the least distances, as they seem."""
        count = checks.whole_number("options", len(options), self._picks + 1, MAX_OPTIONS)
        lapses, step, *draws = self._rng.random(DRAWS_PER_MENU).tolist()
        errors = np.array([NormalDist().inv_cdf(draw or 0.5) for draw in draws[:count]])
        seen = distances + errors * self._deviation / math.sqrt(2)
        seen[0] -= self._lean
        picked = np.lexsort((options, seen))[: self._picks].tolist()
        if lapses < self._lapse:
            picked = _another(picked, count, step)
        return [options[position] for position in picked]


def _another(picked: list[int], options: int, step: float) -> list[int]:
    """An answer other than `picked`, uniform if `step` is uniform from 0 to 1.

    The possible answers are numbered, and `step` says how far past `picked` to count.
    """
    left, number = list(range(options)), 0
    for pick in picked:
        number = number * len(left) + left.index(pick)
        left.remove(pick)
    outcomes = math.perm(options, len(picked))
    number = (number + 1 + int(step * (outcomes - 1))) % outcomes
    left, others = list(range(options)), []
    for _ in picked:
        outcomes //= len(left)
        place, number = divmod(number, outcomes)
        others.append(left.pop(place))
    return others
