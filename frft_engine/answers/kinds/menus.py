"""What the kinds of question with many options share, and those for maps: odd-one-out and picks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from frft_engine.answers.kinds.base import SPAN, Kind, Shown
from frft_engine.answers.kinds.similarity import Similarity
from frft_engine.common.arrays import Ints, scrambled
from frft_engine.common.errors import InputError
from frft_engine.common.settings import Setting, whole

BASE = 16  # a choice has a digit for the position of each pick; the first pick's is the lowest


class Menu(Kind):
    """A question with a list of options, of which an answer picks one or several, in order."""

    def draw(self, n: int, count: int, rng: np.random.Generator) -> Ints:
        """Each item is drawn by its rank among those that are left."""
        drawn = np.zeros((count, 0), int)
        for taken in range(self.width):
            item = rng.integers(n - taken, size=count)
            for earlier in np.sort(drawn, axis=1).T:
                item += item >= earlier
            drawn = np.column_stack([drawn, item])
        return drawn

    def laid_out(self, plain: Shown, lot: bytes) -> Shown:
        order = np.frombuffer(lot, "<u4", self.options).argsort(kind="stable")
        return *plain[: -self.options], *np.array(plain[-self.options :])[order].tolist()

    def choice(self, positions: Sequence[int]) -> int:
        return int(sum(position * BASE**turn for turn, position in enumerate(positions)))

    def positions(self, choice: Any) -> list[Any]:
        return [choice // BASE**turn % BASE for turn in range(self.picks)]


def numbered(name: str, count: int) -> tuple[str, ...]:
    return tuple(f"{name}_{number}" for number in range(1, count + 1))


class OddOneOutKind(Menu, Similarity):
    """Which of these three is least like the other two?"""

    name = "odd_one_out"
    options = 3
    places = numbered("option", 3)
    columns = "alike_1", "alike_2", "odd"
    first_pick = 2
    spans = (0, 1), (1, 2), (0, 2)  # an option stands for the distance between the other two
    title = "Which is the odd one out?"
    instructions = (
        "You will see three items at a time. Choose the one that is least like the other two. "
        "Go by your first impression."
    )
    prompt = "Which is least like the other two?"

    def keys(self, questions: Ints) -> Ints:
        return np.asarray(np.sort(questions, axis=1) @ SPAN ** np.arange(3, dtype=np.int64))


ODD_ONE_OUT = OddOneOutKind()


MAX_OPTIONS = 12
OPTIONS = Setting(
    "options", 8, whole(2, MAX_OPTIONS), "How many options a pick question shows.", fixed=True
)
PICKS = Setting("picks", 1, whole(1), "How many of its options are picked, in order.", fixed=True)


class PickKind(Menu, Similarity):
    """Which k of these m options are most like the head, in order?"""

    name = "pick"
    first_pick = 1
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

    @property
    def description(self) -> str:
        return f"pick {self.picks} of {self.options}"

    def first_pick_only(self) -> "PickKind":
        return PickKind(self.options, 1)

    def keys(self, questions: Ints) -> Ints:
        """Too many items for a digit each, so these are hashes. A clash would bar a question."""
        items = questions.astype(np.uint64)
        total = scrambled(~items[:, 0]) + scrambled(items[:, 1:]).sum(axis=1)
        return np.asarray(total.view(np.int64))


PICK = PickKind()
