"""Which of these three is least like the other two?"""

import math
from itertools import combinations

import numpy as np

from frft_engine.arrays import Ints
from frft_engine.questions.kind import SPAN
from frft_engine.questions.menu import Menu, numbered


class OddOneOutKind(Menu):
    name = "odd_one_out"
    options = 3
    places = numbered("option", 3)
    columns = "alike_1", "alike_2", "odd"
    spans = (0, 1), (1, 2), (0, 2)  # an option stands for the distance between the other two
    title = "Which is the odd one out?"
    instructions = (
        "You will see three items at a time. Choose the one that is least like the other two. "
        "Go by your first impression."
    )
    prompt = "Which is least like the other two?"

    def count(self, n: int) -> int:
        return math.comb(n, 3)

    def every(self, n: int) -> Ints:
        return np.array(list(combinations(range(n), 3)))

    def keys(self, questions: Ints) -> Ints:
        return np.asarray(np.sort(questions, axis=1) @ SPAN ** np.arange(3, dtype=np.int64))

    def rows(self, questions: Ints, choices: Ints) -> Ints:
        return np.roll(self.picks_first(questions, choices), -1, axis=1)

    def first_picks(self, rows: Ints) -> Ints:
        return rows[:, 2]


ODD_ONE_OUT = OddOneOutKind()
