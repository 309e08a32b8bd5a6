"""Which goes first, left or right?"""

import numpy as np

from frft_engine.arrays import Ints
from frft_engine.questions.comparison import Comparison


class PairKind(Comparison):
    name = "pair"
    places = "left", "right"
    columns = "winner", "loser"
    title = "Which goes first?"
    instructions = (
        "You will see two items at a time. Choose the one that should go first. "
        "A pair may come up more than once."
    )
    prompt = "Which goes first?"

    def count(self, n: int) -> int:
        return n * (n - 1) // 2

    def every(self, n: int) -> Ints:
        return np.column_stack(np.triu_indices(n, 1))

    def draw(self, n: int, count: int, rng: np.random.Generator) -> Ints:
        left = rng.integers(n, size=count)
        return np.column_stack([left, (left + 1 + rng.integers(n - 1, size=count)) % n])


PAIR = PairKind()
