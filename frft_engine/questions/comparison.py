"""What pairs and triplets share: the last two items are options, and one of them wins."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from frft_engine import checks
from frft_engine.arrays import Ints
from frft_engine.questions.kind import SPAN, Kind, Shown, is_item


class Comparison(Kind):
    """The choice is 1 for the left option and 0 for the right. Sorts can ask these."""

    def key(self, shown: Shown) -> int:
        key = 0
        for item in self.plain(shown):
            key = key * SPAN + item
        return key

    def keys(self, questions: Ints) -> Ints:
        *context, a, b = questions.T
        keys = np.zeros(len(questions), np.int64)
        for items in (*context, np.minimum(a, b), np.maximum(a, b)):
            keys = keys * SPAN + items
        return keys

    def plain(self, shown: Shown) -> Shown:
        return shown if shown[-2] < shown[-1] else _swapped(shown)

    def laid_out(self, plain: Shown, lot: bytes) -> Shown:
        return plain if lot[0] & 1 else _swapped(plain)

    def shuffled(self, shown: Shown, rng: np.random.Generator) -> Shown:
        return (*shown[:-2], *rng.permutation(shown[-2:]).tolist())

    def choice(self, names: Sequence[Any], picked: object) -> int:
        left, right = names[-2:]
        if not is_item(picked) or picked not in (left, right):
            raise ValueError(
                f"winner {checks.quoted(picked)} is neither option ({left!r}, {right!r})"
            )
        return bool(picked == left)

    def choices(self, positions: Ints) -> Ints:
        return 1 - positions[:, 0]

    def positions(self, choices: Ints) -> Ints:
        return 1 - choices[:, None]

    def row(self, shown: Shown, choice: int) -> Shown:
        return shown if choice else _swapped(shown)

    def rows(self, questions: Ints, choices: Ints) -> Ints:
        rows, (left, right) = questions.copy(), questions.T[-2:]
        rows[:, -2], rows[:, -1] = np.where(choices, left, right), np.where(choices, right, left)
        return rows


def _swapped(shown: Shown) -> Shown:
    return (*shown[:-2], shown[-1], shown[-2])
