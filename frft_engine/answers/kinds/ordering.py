"""The kinds of question that give an order: pairs, ranked lists and best-worst."""

from collections.abc import Sequence
from enum import Enum
from typing import Any, Final

import numpy as np

from frft_engine.answers.kinds.base import Kind, Shown
from frft_engine.answers.kinds.menus import MAX_OPTIONS, Menu, numbered
from frft_engine.answers.kinds.two_options import TwoOptions
from frft_engine.common.arrays import Ints, Mask, scrambled
from frft_engine.common.errors import InputError
from frft_engine.common.settings import Setting, optional, whole


class Tie(Enum):
    """The answer to a pair that its items are equal: `sorter.tell(q.id, fe.TIE)`.

    An oracle may return it too. It is no text, so that an item may be called "tie".
    """

    TIE = "tie"

    def __repr__(self) -> str:
        return "fe.TIE"


TIE: Final = Tie.TIE
TIED = 2  # the choice that a log stores for it


class Ordering(Kind):
    """A kind of question that gives an order: each option has a score, and the least goes first.

    An answer's row has the options from first to last.
    """

    first_pick = 0

    @property
    def links(self) -> list[tuple[int, int]]:
        """What an answer says, as (earlier, later) places of its row. They imply all the rest."""
        return [(min(place, self.picks) - 1, place) for place in range(1, self.options)]

    def can_compare(self, earlier: Ints, later: Ints, n: int) -> Mask:
        """Whether any question would have an answer compare the items at these ranks, of n.

        One that ranks only the first few never compares the very last items.
        """
        return earlier < n - self.options + self.picks

    def company(self, earlier: int, later: int, n: int) -> range:
        """The ranks that may fill a question, so that its answer compares these two."""
        return (
            range(n) if self.picks >= self.options - 1 else range(min(earlier, n - self.options), n)
        )


class PairKind(TwoOptions, Ordering):
    """Which goes first, left or right? Or neither: a tie has no picks."""

    name = "pair"
    places = "left", "right"
    columns = "winner", "loser"
    has_ties = True
    title = "Which goes first?"
    instructions = (
        "You will see two items at a time. Choose the one that should go first. "
        "A pair may come up more than once."
    )
    prompt = "Which goes first?"

    def draw(self, n: int, count: int, rng: np.random.Generator) -> Ints:
        left = rng.integers(n, size=count)
        return np.column_stack([left, (left + 1 + rng.integers(n - 1, size=count)) % n])

    def picked(self, names: Sequence[Any], answer: object) -> list[int]:
        return [] if answer is TIE else super().picked(names, answer)

    def choice(self, positions: Sequence[int]) -> int:
        return super().choice(positions) if positions else TIED

    def is_tie(self, choice: int) -> bool:
        return choice == TIED

    def outcome_of_choices(self, choices: Ints) -> Ints:
        return np.column_stack([choices == 0, choices == 1]).astype(np.int8)

    def rows(self, questions: Ints, outcome: Ints) -> Ints:
        """A tie's row has the items as they were listed, which makes a plain sort stable."""
        (left, right), (of_left, of_right) = questions.T, outcome.T
        is_turned = (of_left > of_right) | ((of_left == of_right) & (left > right))
        return np.column_stack([np.where(is_turned, right, left), np.where(is_turned, left, right)])

    def row(self, shown: Shown, choice: int) -> Shown:
        return self.plain(shown) if choice == TIED else super().row(shown, choice)


PAIR = PairKind()


class LongOrdering(Menu, Ordering):
    """A question about the order of several items."""

    def keys(self, questions: Ints) -> Ints:
        """Too many items for a digit each, so these are hashes. A rare clash only bars one."""
        return np.asarray(scrambled(questions.astype(np.uint64)).sum(axis=1).view(np.int64))


LIST_OPTIONS = Setting(
    "options", 6, whole(2, MAX_OPTIONS), "How many items a list shows.", fixed=True
)
LIST_PICKS: Setting[int | None] = Setting(
    "picks",
    None,
    optional(whole(1)),
    "How many of a list's first are ranked; by default all.",
    fixed=True,
)


class ListKind(LongOrdering):
    """Put these items in order: all of them, or only the first few."""

    name = "list"
    settings = LIST_OPTIONS, LIST_PICKS
    title = "Put them in order"

    def __init__(self, options: int = LIST_OPTIONS.default, picks: int | None = None) -> None:
        self.options = LIST_OPTIONS.checked(options)
        self.picks = LIST_PICKS.checked(picks) or self.options
        if self.picks > self.options:
            raise InputError(f"picks must be at most the {options} options, not {picks}")
        self.places = numbered("option", self.options)
        self.columns = *numbered("rank", self.picks), *numbered("other", self.options - self.picks)
        task = f"the first {self.picks} in order"
        if self.picks == 1:
            task = "the one that goes first"
        elif self.picks == self.options:
            task = "them all in order, from first to last"
        self.prompt = f"Choose {task}."
        self.instructions = f"You will see {options} items at a time. {self.prompt}"

    @property
    def description(self) -> str:
        part = f"first {self.picks} of a " if self.picks < self.options else ""
        return f"{part}list of {self.options}"

    def completed(self, positions: list[int]) -> list[int]:
        """A whole ranking may leave out its last item, or name it."""
        if min(self.picks, len(positions)) < self.options - 1:
            return positions
        return [*positions, *{*range(self.options)} - {*positions}][: self.picks]


BEST_WORST_OPTIONS = Setting(
    "options", 4, whole(3, MAX_OPTIONS), "How many items a best-worst question shows.", fixed=True
)


class BestWorstKind(LongOrdering):
    """Which of these items goes first, and which last?"""

    name = "best_worst"
    picks = 2
    settings = (BEST_WORST_OPTIONS,)
    title = "Which is best, and which worst?"
    prompt = "Choose the best, and then the worst."

    def __init__(self, options: int = BEST_WORST_OPTIONS.default) -> None:
        self.options = BEST_WORST_OPTIONS.checked(options)
        self.places = numbered("option", self.options)
        self.columns = "best", *numbered("other", self.options - 2), "worst"
        self.instructions = f"You will see {options} items at a time. {self.prompt}"

    @property
    def description(self) -> str:
        return f"best and worst of {self.options}"

    @property
    def wanted(self) -> str:
        return "a list of two options, [best, worst]"

    @property
    def links(self) -> list[tuple[int, int]]:
        last = self.options - 1
        return [link for other in range(1, last) for link in ((0, other), (other, last))]

    def can_compare(self, earlier: Ints, later: Ints, n: int) -> Mask:
        return (earlier <= n - self.options) | (later >= self.options - 1)

    def company(self, earlier: int, later: int, n: int) -> range:
        return range(earlier, n) if earlier <= n - self.options else range(later + 1)

    def outcome_of_picks(self, positions: Ints) -> Ints:
        """The options that were not picked share the middle place."""
        return np.array([0, 2, 1], np.int8)[super().outcome_of_picks(positions)]

    def picks_of_outcome(self, outcome: Ints) -> Ints:
        return np.column_stack([outcome.argmin(axis=1), outcome.argmax(axis=1)])

    def outcome_in_order(self, count: int) -> Ints:
        return self.outcome_of_picks(np.tile([0, self.options - 1], (count, 1)))

    def row(self, shown: Shown, choice: int) -> Shown:
        best, worst, *others = super().row(shown, choice)
        return best, *others, worst


LIST, BEST_WORST = ListKind(), BestWorstKind()
