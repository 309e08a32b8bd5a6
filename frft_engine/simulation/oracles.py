"""Simulated participants: an `Oracle` for maps, and a `Judge` for orders."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from frft_engine.answers.kinds import map_kinds, order_kinds
from frft_engine.answers.kinds.menus import MAX_OPTIONS, ODD_ONE_OUT, PICK
from frft_engine.answers.kinds.ordering import LIST, PAIR, TIE
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.common import checks, streams
from frft_engine.common.arrays import Floats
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
        seen, lapses, step = _perceived(distances, self._deviation, self._lean, self._rng)
        picked = np.lexsort(np.array([options, seen]))[: self._picks].tolist()
        if lapses < self._lapse:
            picked = _another(picked, count, step)
        return [options[position] for position in picked]


class Judge:
    """A simulated participant for `Sorter.run`, who puts higher scores first.

    Items are indexes into the scores.

    Args:
        scores: One for each item. The next three are in their units.
        noise: Its Gaussian error in a difference of two scores.
        lean: How much the first option may lose by and still be picked.
        tie_width: It calls a pair a tie if their scores seem closer than this.
        lapse: The chance that it then gives another answer.
        question: "pair", "list" or "best_worst".
        picks: For "list", how many of the first it returns; by default all.
        seed: Decides its errors. Of two that seem exactly equal, the lower index goes first.
        answered: As for `Oracle`.

    >>> Judge([1, 5, 3])(0, 2), Judge([1, 5, 3], tie_width=2.5)(0, 2)
    (2, fe.TIE)
    >>> Judge([1, 5, 3], question="list")(0, 1, 2), Judge([1, 5, 3], question="best_worst")(0, 1, 2)
    ([1, 2, 0], [1, 0])
    """

    def __init__(
        self,
        scores: ArrayLike,
        *,
        noise: float = 0,
        lean: float = 0,
        tie_width: float = 0,
        lapse: float = 0,
        question: str = PAIR.name,
        picks: int | None = None,
        seed: int = 0,
        answered: int = 0,
    ) -> None:
        self._scores = checks.numbers("scores", scores).astype(float)
        if self._scores.ndim != 1 or not np.isfinite(self._scores).all():
            raise InputError("scores must be a list of finite numbers, one for each item")
        self._question = checks.one_of("question", question, order_kinds())
        if picks is not None and question != LIST.name:
            raise InputError('picks is for question="list"')
        if tie_width and question != PAIR.name:
            raise InputError(f"only pairs can tie, not {question} questions")
        self._picks = None if picks is None else checks.whole_number("picks", picks, 1, MAX_OPTIONS)
        self._noise = checks.real_number("noise", noise, 0)
        self._lean = checks.real_number("lean", lean, -math.inf)
        self._tie_width = checks.real_number("tie_width", tie_width, 0)
        self._lapse = checks.real_number("lapse", lapse, 0, 1)
        skipped = DRAWS_PER_MENU * checks.whole_number("answered", answered, 0)
        self._rng = streams.oracle(checks.whole_number("seed", seed, 0), skipped)

    def __call__(self, *options: int) -> Any:
        is_pair = self._question == PAIR.name
        count = checks.whole_number(
            f"options of a {self._question}", len(options), 2, 2 if is_pair else MAX_OPTIONS
        )
        places = [
            -self._scores[checks.whole_number("an item", each, 0, len(self._scores) - 1)]
            for each in options
        ]
        seen, lapses, step = _perceived(places, self._noise, self._lean, self._rng)
        order = np.lexsort(np.array([options, seen])).tolist()
        if is_pair:  # one pick, among the two and perhaps a tie
            replies = [*options, TIE] if self._tie_width else [*options]
            picked = [2] if abs(seen[0] - seen[1]) < self._tie_width else order[:1]
            if lapses < self._lapse:
                picked = _another(picked, len(replies), step)
            return replies[picked[0]]
        picked = order[: self._picks] if self._question == LIST.name else [order[0], order[-1]]
        if lapses < self._lapse:
            picked = _another(picked, count, step)
        return [options[position] for position in picked]


def _perceived(
    values: list[float], deviation: float, lean: float, rng: np.random.Generator
) -> tuple[Floats, float, float]:
    """The values with noise and lean; and two uniform numbers, for whether to lapse and to what."""
    lapses, step, *draws = rng.random(DRAWS_PER_MENU).tolist()
    errors = np.array([NormalDist().inv_cdf(draw or 0.5) for draw in draws[: len(values)]])
    seen = values + errors * deviation / math.sqrt(2)
    seen[0] -= lean
    return seen, lapses, step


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
