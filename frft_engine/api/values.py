"""The values that sessions and sorters return: questions, progress and ranks."""

from dataclasses import dataclass
from typing import Any

from frft_engine.answers.kinds.base import Kind
from frft_engine.answers.kinds.menus import Menu
from frft_engine.answers.kinds.ordering import PAIR
from frft_engine.evaluation.metrics import Accuracy


@dataclass(frozen=True, slots=True)
class Question:
    """Is `head` more like `left` or `right`? The three are items, and `id` is for `tell`."""

    id: int
    head: Any
    left: Any
    right: Any

    @property
    def options(self) -> tuple[Any, Any]:
        """`left` and `right`."""
        return self.left, self.right


@dataclass(frozen=True, slots=True)
class Choice:
    """A question with many options: odd-one-out, a pick, a list or best-worst.

    Attributes:
        id: The question's id, for `tell`.
        head: The item that the picks should be most like; None for the other kinds.
        options: Items, in the order to show them in.
        picks: How many of them the answer names.
    """

    id: int
    head: Any
    options: tuple[Any, ...]
    picks: int


@dataclass(frozen=True, slots=True)
class Pair:
    """Which goes first, `left` or `right`? The two are items, and `id` is for `tell`."""

    id: int
    left: Any
    right: Any

    @property
    def options(self) -> tuple[Any, Any]:
        """`left` and `right`."""
        return self.left, self.right


def question_of(kind: Kind, question_id: int, items: list[Any]) -> Question | Choice | Pair:
    if kind is PAIR:
        return Pair(question_id, *items)
    if isinstance(kind, Menu):
        head = items[0] if kind.has_head else None
        return Choice(question_id, head, tuple(items[-kind.options :]), kind.picks)
    return Question(question_id, *items)


@dataclass(frozen=True, slots=True, kw_only=True)
class OpenQuestion:
    """A question that is out, and has no answer yet.

    Attributes:
        id: The question's id, for `tell` or `release`.
        question: As `ask` gave it.
        participant: Who holds it; None if it was asked for without a name.
        since: When it was asked, in seconds since 1970. Only a stored study keeps times; else None.
    """

    id: int
    question: Any
    participant: str | None
    since: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Progress:
    """Where a `Session` stands. The tuples have an entry for each anchor whose sort has ended.

    Attributes:
        answers: How many answers count towards the budget.
        open_questions: How many questions wait for an answer.
        budget: The most answers to take, or None.
        estimated_tau_ap: The quality of the last plan's map; `Session.fit` has it up to date.
            It is None if most answers are newer than that plan.
        holdout_accuracy: Of that same map: `value`, `low` and `high` (95%), and `count`.
        anchors: The items that were anchors, in turn.
        disorder: For each, how far off the guess at its order was.
        questions: For each, how many its sort took.
        sorts: For each, the name of its sort.
    """

    answers: int
    open_questions: int
    budget: int | None
    estimated_tau_ap: float | None
    holdout_accuracy: Accuracy | None
    anchors: tuple[Any, ...]
    disorder: tuple[float, ...]
    questions: tuple[int, ...]
    sorts: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class SortProgress:
    """Where a `Sorter` stands. The last four are None for a plain sort, and early on for bayes.

    Attributes:
        answers: How many answers count towards the budget.
        open_questions: How many questions wait for an answer.
        budget: The most answers to take, or None.
        questions_left: An estimate, open ones included. None while it cannot tell.
        estimated_tau: Kendall's τ between the order and the truth: 1 is exact, and 0 is chance.
            With `top`, it is τ among those items, times the share of them that belong there.
        noise: The error in judging a difference, where the items' scores have deviation 1.
        lapse: The chance that an answer is flipped, however easy the question.
        holdout_accuracy: As in `Progress`. Ties are left out.
    """

    answers: int
    open_questions: int
    budget: int | None
    questions_left: int | None
    estimated_tau: float | None
    noise: float | None
    lapse: float | None
    holdout_accuracy: Accuracy | None = None


@dataclass(frozen=True, slots=True)
class Rank:
    """An item's place in the order, counted from 1.

    Attributes:
        item: As the sorter was given it.
        rank: The best guess.
        low: With `high`, the ends of an interval that holds the true rank about 95 times in 100.
            Both are None for a plain sort, which cannot tell whether an answer was wrong.
        high: The last rank of the interval.
    """

    item: Any
    rank: int
    low: int | None
    high: int | None
