"""What a session hands out."""

from dataclasses import dataclass
from typing import Any

from frft_engine.evaluation.confidence import Accuracy


@dataclass(frozen=True, slots=True)
class Question:
    """Is `head` more like `left` or `right`? The three are items as the session was given them."""

    id: int
    head: Any
    left: Any
    right: Any


@dataclass(frozen=True, slots=True, kw_only=True)
class Progress:
    """Where a session stands. The tuples have an entry for each anchor whose sort has ended."""

    answers: int
    open_questions: int
    budget: int | None
    # These two are of the map as last planned with; `Session.fit` has them up to date.
    estimated_tau_ap: float | None
    holdout_accuracy: Accuracy | None
    anchors: tuple[Any, ...]
    disorder: tuple[float, ...]  # of the order that was guessed for the anchor
    questions: tuple[int, ...]  # that its sort took
    sorts: tuple[str, ...]
