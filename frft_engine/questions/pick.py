"""Which k of these m options are most like the head, in order?"""

import math
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np

from frft_engine.arrays import Ints
from frft_engine.errors import InputError
from frft_engine.questions.menu import Menu, numbered
from frft_engine.settings import Setting, whole

MAX_OPTIONS = 12
OPTIONS = Setting(
    "options", 8, whole(2, MAX_OPTIONS), "How many options a pick question shows.", fixed=True
)
PICKS = Setting("picks", 1, whole(1), "How many of its options are picked, in order.", fixed=True)


class PickKind(Menu):
    name = "pick"
    settings = OPTIONS, PICKS
    title = "Which are most similar?"

    def __init__(self, options: int = OPTIONS.default, picks: int = PICKS.default) -> None:
        self.options, self.picks = OPTIONS.checked(options), PICKS.checked(picks)
        if self.picks >= self.options:
            raise InputError(
                f"picks must be fewer than the {options} options, not {picks}; "
                f"{self.options - 1} picks rank them all"
            )
        self.places = "head", *numbered("option", self.options)
        others = numbered("other", self.options - self.picks)
        self.columns = "head", *numbered("pick", self.picks), *others
        self.spans = tuple((0, place) for place in range(1, self.options + 1))
        if picks == 1:
            task = "the one below that is most like the one above"
            self.prompt = "Which is most like the one above?"
        else:
            task = f"the {picks} below that are most like the one above, the most alike first"
            self.prompt = f"Choose the {picks} most like the one above, the most alike first."
        self.instructions = (
            f"You will see one item above {options} others. Choose {task}. "
            "Go by your first impression."
        )

    def sized(self, values: Mapping[str, Any]) -> "PickKind":
        return PickKind(*(values.get(each.name, each.default) for each in self.settings))

    @property
    def description(self) -> str:
        return f"pick {self.picks} of {self.options}"

    def first_pick_only(self) -> "PickKind":
        return PickKind(self.options, 1)

    def count(self, n: int) -> int:
        return n * math.comb(n - 1, self.options)

    def every(self, n: int) -> Ints:
        others = np.array(list(combinations(range(n - 1), self.options)))
        heads, others = np.repeat(np.arange(n), len(others))[:, None], np.tile(others, (n, 1))
        return np.hstack([heads, others + (others >= heads)])

    def keys(self, questions: Ints) -> Ints:
        """Too many items for a digit each, so these are hashes. A clash would bar a question."""
        items = questions.astype(np.uint64)
        total = scrambled(~items[:, 0]) + scrambled(items[:, 1:]).sum(axis=1)
        return np.asarray(total.view(np.int64))

    def rows(self, questions: Ints, choices: Ints) -> Ints:
        return np.column_stack([questions[:, 0], self.picks_first(questions, choices)])


def scrambled(values: Any) -> Any:
    """Multiplying spreads each bit upwards, and shifting brings the high bits down again."""
    for _ in range(3):
        values = (values + 1) * np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
        values ^= values >> 32
    return values


PICK = PickKind()
