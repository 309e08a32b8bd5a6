"""`Sorter`: learn the order of the items by asking questions."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from frft_engine.answers.kinds import order_kinds
from frft_engine.answers.kinds.ordering import PAIR
from frft_engine.api.base import BaseSession, Items, documenting_settings, new_record
from frft_engine.api.features import GivenFeatures
from frft_engine.api.ranking import Ranking, order_of, ranks_of, warn_of_notes
from frft_engine.api.values import Rank, SortProgress
from frft_engine.common import checks
from frft_engine.common.settings import BUDGET, HOLDOUT_SHARE, SEED
from frft_engine.engine import evidence
from frft_engine.engine.engine import Engine
from frft_engine.evaluation.metrics import order_accuracy
from frft_engine.models.orders import batch
from frft_engine.models.orders.data import Data
from frft_engine.sorts.protocol import SortFunction
from frft_engine.sorts.registry import name_and_function
from frft_engine.strategies.orders.stopping import MIN_GAIN, TARGET, TOP
from frft_engine.strategies.protocol import Outlook


@documenting_settings(PAIR.name)
class Sorter(BaseSession[Any]):
    """A sort that asks you, and that can be paused at any question and resumed anywhere.

    Args:
        items: Distinct names, all strings or all integers; or a count, for the items 0 to n - 1.
            There must be at least two.
            Bayes and the adaptive sorts ask less the nearer that this order is to the truth.
        strategy: "bayes" suits any oracle, and finds out the errors of people and models. For one
            that never errs, the name of a sort in `frft_engine.sorts` saves questions.
            A generator function is [a sort of your own](own-sorts.md).
        question: "pair", for which `ask` gives a `Pair`; or, for bayes, "list" or "best_worst",
            for which it gives a `Choice`.
        options: How many items those show, up to 12: by default 6 in a list, and 4 for best-worst.
        picks: For a list, how many of its first are ranked; by default all.
        features: For bayes, a row of numbers per item, or just one number such as a cheap score.
            They are given as to `Session`. What they are worth, and their sign, is learned.
        answers: For bayes, earlier answers to start from: rows of items from first to last, such
            as (winner, loser); a DataFrame; or `Answers`.

    >>> sorter = fe.Sorter(["pear", "fig", "banana"])
    >>> q = sorter.ask()
    >>> sorter.tell(q.id, min(q.left, q.right, key=len))  # the one that goes first
    >>> sorter = fe.Sorter.restore(sorter.snapshot())
    >>> sorter.run(lambda left, right: min(left, right, key=len))
    >>> sorter.order()
    ['fig', 'pear', 'banana']
    """

    _KINDS = order_kinds()

    def __init__(
        self,
        items: Items,
        *,
        strategy: str | SortFunction = "bayes",
        top: int | None = TOP.default,
        question: str = PAIR.name,
        options: int | None = None,
        picks: int | None = None,
        features: GivenFeatures | None = None,
        seed: int = SEED.default,
        budget: int | None = BUDGET.default,
        answers: Iterable[Sequence[Any]] | None = None,
        holdout: float = HOLDOUT_SHARE.default,
        target: float | None = TARGET.default,
        min_gain: float = MIN_GAIN.default,
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        settings: dict[str, Any] = {
            "seed": seed,
            "budget": budget,
            "top": top,
            "holdout": holdout,
            "target": target,
            "min_gain": min_gain,
            "metadata": metadata,
        }
        # A kind of question refuses the settings of other kinds, so pass these on only if set.
        sizes = {"options": options, "picks": picks}
        settings |= {name: size for name, size in sizes.items() if size is not None}
        checks.one_of("question", question, self._KINDS)
        name, function = name_and_function("strategy", strategy)
        super().__init__(Engine(new_record(question, items, name, settings, answers, features)))
        self._with_sort(function)

    def order(self) -> list[Any]:
        """The items, first to last: the best guess from the answers so far."""
        return [rank.item for rank in self.ranks()]

    def ranks(self) -> list[Rank]:
        """As `order`, with the ranks that each item may well have.

        >>> sorter = fe.Sorter(["b", "c", "a"])
        >>> sorter.ranks()[0]
        Rank(item='b', rank=1, low=1, high=3)
        >>> sorter.run(min)
        >>> sorter.ranks()[0]
        Rank(item='a', rank=1, low=1, high=1)
        """
        return ranks_of(self._engine.view().estimate(), self._engine.roster.names)

    def fit(self) -> Ranking:
        """The order with scores and their errors, and how each participant answers.

        A plain sort has no scores of its own, so its answers are fitted as by `rank`.

        >>> sorter = fe.Sorter(["b", "c", "a"])
        >>> sorter.run(min, participant="first reader")
        >>> ranking = sorter.fit()
        >>> ranking.items[ranking.scores.argmax()], list(ranking.participants)
        ('a', ['first reader'])
        """
        view, names = self._engine.view(), self._engine.roster.names
        found = view.estimate()
        if found.belief is None:
            found = order_of(batch.fit(Data.unrelated(view.evidence.fitted)))
        ranking = Ranking(found, names, view.evidence.held_out.rows)
        warn_of_notes(ranking)
        return ranking

    @property
    def top(self) -> int | None:
        """How many of the first items it looks for; None for all. Retired ones do not count."""
        top: int | None = self._current().settings.values.get(TOP.name)
        return top

    @property
    def progress(self) -> SortProgress:
        """Where it stands. For bayes, the estimates are as of the last plan."""
        with self._engine.current() as state:
            memory, stop = self._engine.memory, state.stop
            overview = evidence.overview(state, lambda: self._engine.view().evidence)
            answers, held = state.leases.counts.answered, len(state.leases.open)
            stopped, spent = state.stop_reason is not None, state.spent
            scores = getattr(memory, "scores", None)  # a plain sort has none
            tested = None
            if scores and not evidence.plan_is_far_behind(state):
                tested = order_accuracy(scores.mean, evidence.held_out(state))
        outlook: Outlook = state.strategy.outlook(overview, memory)
        budget = overview.settings[BUDGET]
        limits = outlook.questions_left, None if budget is None else budget - spent
        left = min((limit for limit in limits if limit is not None), default=None)
        return SortProgress(
            answers=answers,
            open_questions=held,
            budget=budget,
            questions_left=0 if stopped else left,
            estimated_tau=outlook.tau if stop is None or stop.estimate is None else stop.estimate,
            noise=outlook.noise,
            lapse=outlook.lapse,
            holdout_accuracy=tested,
        )
