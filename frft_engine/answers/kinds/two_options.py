"""What the kinds of question with two options share, and the triplet. Sorts can ask these."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from frft_engine.answers.kinds.base import SPAN, Kind, Shown
from frft_engine.answers.kinds.similarity import Similarity
from frft_engine.common.arrays import Ints


class TwoOptions(Kind):
    """The last two items are the options. A choice is 1 for the left, and 0 for the right."""

    def key(self, shown: Shown) -> int:
        key, (*head, a, b) = 0, shown  # as `keys`, without NumPy's overhead
        for item in (*head, a, b) if a < b else (*head, b, a):
            key = key * SPAN + item
        return key

    def keys(self, questions: Ints) -> Ints:
        *context, a, b = questions.T
        keys = np.zeros(len(questions), np.int64)
        for items in (*context, np.minimum(a, b), np.maximum(a, b)):
            keys = keys * SPAN + items
        return keys

    def laid_out(self, plain: Shown, lot: bytes) -> Shown:
        return plain if lot[0] & 1 else (*plain[:-2], plain[-1], plain[-2])

    def choice(self, positions: Sequence[int]) -> int:
        return positions[0] == 0

    def positions(self, choice: Any) -> list[Any]:
        return [1 - choice]


class TripletKind(TwoOptions, Similarity):
    """Is the head more like left or right?"""

    name = "triplet"
    places = "head", "left", "right"
    columns = "head", "winner", "loser"
    first_pick = 1
    spans = (0, 1), (0, 2)
    title = "Which is more similar?"
    instructions = (
        "You will see one item above two others. Choose the one below that is more like the one "
        "above. Go by your first impression."
    )
    prompt = "Which is more like the one above?"

    def draw(self, n: int, count: int, rng: np.random.Generator) -> Ints:
        return random_tails(rng.integers(n, size=count), n, rng)


TRIPLET = TripletKind()


def random_tails(heads: Ints, n: int, rng: np.random.Generator) -> Ints:
    """For each head, a uniformly random pair of other items."""
    first, second = rng.integers(n - 1, size=len(heads)), rng.integers(n - 2, size=len(heads))
    second += second >= first
    return np.stack([heads, (heads + 1 + first) % n, (heads + 1 + second) % n], axis=1)
