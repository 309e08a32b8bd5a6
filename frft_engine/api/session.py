"""Learn a map by asking."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from frft_engine.api.base import BaseSession, Items, documenting_settings, new_record
from frft_engine.api.fits import Fit, beliefs_of
from frft_engine.api.values import Progress, Question
from frft_engine.arrays import Floats
from frft_engine.engine import evidence
from frft_engine.engine.engine import Engine
from frft_engine.evaluation.confidence import accuracy
from frft_engine.questions.triplet import TRIPLET
from frft_engine.settings import BUDGET, HOLDOUT_SHARE, SEED, Item
from frft_engine.sorts.registry import plain_name
from frft_engine.strategies import redoing
from frft_engine.strategies.maps.fitting import DIM, METHOD
from frft_engine.strategies.maps.frft import MAX_ANCHORS, SORT, TOLERANCE
from frft_engine.strategies.maps.stopping import MIN_GAIN, TARGET


@documenting_settings(TRIPLET.name)
class Session(BaseSession[Question]):
    """One run of a strategy: it asks questions, keeps the answers, and gives the embedding.

    It may be called from any thread. `ask` takes seconds when it has to plan, as does `embedding`.

    Args:
        items: Distinct names, all strings or all integers; or a count, for the items 0 to n - 1.
        strategy: "frft" for an oracle that never errs, "bayes" for people and models; or the
            baselines "random", "random_tails" and "crowd_kernel".
        answers: Earlier answers to start from: rows of items (head, winner, loser); or `Answers`,
            whose roles and exclusions carry over. They do not count towards the budget.

    >>> truth = cube(20, 2)
    >>> session = fe.Session(20, dim=2, strategy="bayes", budget=400)
    >>> session.run(Oracle(truth))
    >>> mean_tau_ap(truth, session.embedding()) > 0.9
    True
    """

    _KINDS = (TRIPLET.name,)
    _QUESTION = Question

    def __init__(
        self,
        items: Items,
        *,
        dim: int = DIM.default,
        strategy: str = "frft",
        seed: int = SEED.default,
        budget: int | None = BUDGET.default,
        answers: Iterable[Sequence[Any]] | None = None,
        holdout: float = HOLDOUT_SHARE.default,
        method: str = METHOD.default,
        tolerance: float = TOLERANCE.default,
        max_anchors: int | None = MAX_ANCHORS.default,
        sort: str = SORT.default,
        target: float | None = TARGET.default,
        min_gain: float = MIN_GAIN.default,
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        options = {
            "dim": dim,
            "seed": seed,
            "budget": budget,
            "holdout": holdout,
            "method": method,
            "tolerance": tolerance,
            "max_anchors": max_anchors,
            "sort": sort,
            "target": target,
            "min_gain": min_gain,
            "metadata": metadata,
        }
        super().__init__(Engine(new_record(TRIPLET.name, items, strategy, options, answers)))

    def run(self, oracle: Callable[[Any, Any, Any], Item]) -> None:
        """Answer with `oracle(head, left, right)`, which returns the closer option, until the end.

        If it raises, every earlier answer is kept, and `run` goes on from the same question.
        """
        while (question := self.ask()) is not None:
            self.tell(question.id, oracle(question.head, question.left, question.right))

    def embedding(self) -> Floats:
        """Coordinates of shape (n, dim), in item order, from the answers so far."""
        return np.array(self._engine.view().estimate().points)

    def fit(self) -> Fit:
        """The embedding, with each item's uncertainty, the noise, and predictions."""
        view = self._engine.view()
        found, fitted, held_out = view.estimate(), view.evidence.fitted, view.evidence.held_out
        return Fit(found, beliefs_of(found, fitted.rows), self.items, held_out.rows)

    @property
    def progress(self) -> Progress:
        """Where it stands. This computes no fit."""
        with self._engine.lock:
            state, memory = self._engine.state, self._engine.memory
            latest = redoing.latest(evidence.sorts(state))
            sorts = [sort for sort in latest if sort.order is not None]
            at_stop = state.stop.estimate if state.stop else None
            tested = None
            if memory.points is not None:
                tested = accuracy(memory.points, evidence.held_out(state))
            return Progress(
                answers=state.leases.answered,
                open_questions=len(state.leases.open),
                budget=state.settings[BUDGET],
                estimated_tau_ap=memory.estimate if at_stop is None else at_stop,
                holdout_accuracy=tested,
                anchors=tuple(self.items[sort.job.head or 0] for sort in sorts),
                disorder=tuple(sort.disorder for sort in sorts),
                questions=tuple(sort.questions for sort in sorts),
                sorts=tuple(plain_name(sort.job.sort) for sort in sorts),
            )

    @property
    def dim(self) -> int:
        """The number of dimensions of the map."""
        return self._engine.state.settings[DIM]

    def __repr__(self) -> str:
        return self._describe(f"dim {self.dim}")
