"""`Ranking`: an order with its scores, and what the answers say about those who gave them."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from frft_engine.api.fit_result import Participant, axes_to_draw_on, indexes_of, participants_of
from frft_engine.api.values import Rank
from frft_engine.common import checks
from frft_engine.common.arrays import Floats, Ints
from frft_engine.common.errors import TooFewAnswersWarning
from frft_engine.common.threads import cached_property
from frft_engine.evaluation.coverage import order_caveats
from frft_engine.evaluation.metrics import Accuracy, Z, order_accuracy
from frft_engine.models.orders import units
from frft_engine.models.orders.band import gaps
from frft_engine.models.orders.scores import Belief
from frft_engine.models.orders.uncertainty import ranked
from frft_engine.strategies.protocol import Order

Row = dict[str, Any]


class Ranking:
    """The items' scores, and how far to trust them. `rank` and `Sorter.fit` make these.

    Scores, and all lengths here, are in standard deviations of the items' true scores.
    `scores_in` gives [other units](ranking.md#units).

    Attributes:
        items: Their names. The arrays follow their order.
        scores: A higher score goes first.
        errors: The standard error of each score, against the mean of its group.
        groups: Each item's group, from 1. No answer connects two groups, so scores compare only
            within one. Most often all items are in group 1.
        reliability: The share of the true scores' variance that the answers have found, from 0 to
            1: the scale separation reliability.
        noise: The error in judging a difference.
        lapse: The chance that an answer is a wrong one, however easy the question.
        lean: How much the option shown first may lose by, and still be picked.
        tie_width: Items that seem closer than this are called a tie; 0 if none ever were.
        explained: The share of the scores' variance that the features explain; None without them.
        participants: By id; empty if the answers do not say who gave them.
        holdout_accuracy: On a sorter's held-out answers, ties aside; None if there are none.
        notes: What the answers leave open, such as groups that none connects.
    """

    def __init__(self, found: Order, items: Sequence[Any], held_out: Ints) -> None:
        assert found.belief
        self._found, self._belief = found, found.belief
        (scores, data, covariance), groups = found.belief, found.belief.groups
        unit, errors, wrong = scores.spread, scores.errors, data.kind.wrong_per_lapse
        people = errors.people.among(data.names, *scores.likelihood)
        counts = np.bincount(data.who, data.counts, len(data.names)).astype(int)
        variance = covariance.centred_variance(groups)
        if (is_alone := np.bincount(groups)[groups] == 1).any():
            variance[is_alone] = covariance.centred_variance()[is_alone]
        self.items: tuple[Any, ...] = tuple(items[: data.n])
        self.scores: Floats = _falling_along(found.items, groups, scores.mean) / unit
        self.errors: Floats = np.sqrt(variance) / unit
        self.groups: Ints = groups + 1
        shown = float(self.scores.var())
        self.reliability: float = (
            found.belief.trust * shown / (shown + float(np.mean(self.errors**2)))
        )
        self.noise: float = scores.noise.sigma
        self.lapse: float = scores.noise.lapse * wrong
        self.lean: float = float(people.lean @ counts) / max(data.total, 1) / unit
        self.tie_width: float = errors.tie_width / unit
        self.explained: float | None = scores.prior.explained if found.belief.has_features else None
        self.participants: dict[str, Participant] = participants_of(
            people, counts, unit, wrong, errors.tie_width
        )
        self.holdout_accuracy: Accuracy | None = order_accuracy(scores.mean, held_out)
        self.notes: tuple[str, ...] = tuple(order_caveats(found.belief, self.items))

    def order(self) -> list[Any]:
        """The items, first to last. `rank` lists one group after the other."""
        return [rank.item for rank in self.ranks()]

    def ranks(self) -> list[Rank]:
        """As `order`, with the ranks that each item may well have."""
        return ranks_of(self._found, self.items)

    def scores_in(self, unit: str) -> tuple[Floats, Floats]:
        """`scores` and `errors` in "logit" (Bradley-Terry), "jod", or their own "sd".

        >>> ranking = fe.rank([("ash", "elm")] * 750 + [("elm", "ash")] * 250)
        >>> scores, errors = ranking.scores_in("jod")
        >>> round(float(scores[0] - scores[1]), 1)  # three in four choose it
        1.0
        """
        factor = units.per_deviation(self._belief, checks.one_of("unit", unit, tuple(units.UNITS)))
        return factor * self.scores, factor * self.errors

    def probability(self, a: Any, b: Any) -> Any:
        """The chance that an answer puts `a` before `b`. Takes items, or arrays of them.

        A tie counts half, and the sides are as if drawn at random. Across groups it is a half.
        """
        given = indexes_of(self._index, "a and b", a, b)
        pairs, (scores, _, covariance) = given.reshape(-1, 2), self._belief
        are_connected = np.equal(*self.groups[pairs.T])
        gap = -gaps(self.scores, pairs) * scores.spread * are_connected
        chance = units.chance_of_going_first(scores, gap, covariance.gap_variance(pairs))
        return chance.reshape(given.shape[:-1]) if given.ndim > 1 else float(chance[0])

    def table(self, unit: str = units.DEVIATIONS) -> list[Row]:
        """A row per item, first to last, with [these columns](ranking.md#the-table)."""
        (scores, errors), order = self.scores_in(unit), self._found.items
        assert self._found.intervals
        columns = {
            "rank": np.arange(len(order)) + 1,
            "score": scores[order],
            "error": errors[order],
            "score_low": (scores - Z * errors)[order],
            "score_high": (scores + Z * errors)[order],
            "rank_low": self._found.intervals[0] + 1,
            "rank_high": self._found.intervals[1] + 1,
            "answers": self._belief.data.mentions[order],
            "group": self.groups[order],
        }
        rows = zip(order.tolist(), *(each.tolist() for each in columns.values()), strict=True)
        return [
            {"item": self.items[at], **dict(zip(columns, row, strict=True))} for at, *row in rows
        ]

    def to_frame(self, unit: str = units.DEVIATIONS) -> Any:
        """`table` as a pandas DataFrame by item."""
        checks.require_extra("pandas", "pandas")
        import pandas

        return pandas.DataFrame(self.table(unit)).set_index("item")

    def plot(self, ax: Any = None, *, unit: str = units.DEVIATIONS, top: int = 50) -> Any:
        """Draw the scores with their 95% intervals, with matplotlib. Returns the `Axes`.

        Args:
            ax: Where to draw; in a new figure by default.
            unit: As for `scores_in`.
            top: How many of the first items to show.
        """
        checks.require_extra("plot", "matplotlib")
        from frft_engine.api.ranking_plot import draw_scores, inches_for

        rows = self.table(unit)[: checks.whole_number("top", top, 1)]
        ax = axes_to_draw_on(ax, inches_for(len(rows)))
        draw_scores(ax, rows, units.UNITS[unit], len(self.items))
        return ax

    @cached_property
    def _index(self) -> dict[Any, int]:
        return {item: index for index, item in enumerate(self.items)}

    def __repr__(self) -> str:
        return f"<Ranking: {len(self.items):,} items, reliability {self.reliability:.2f}>"


def _falling_along(order: Ints, groups: Ints, mean: Floats) -> Floats:
    """The model's scores, centred and reversed, and dealt out within each group to follow `order`.

    That moves them only where the order obeys answers that the scores took for slips.
    """
    found = np.empty_like(mean)
    found[order[np.argsort(groups[order], kind="stable")]] = mean[np.lexsort((mean, groups))]
    return np.asarray(mean.mean() - found)


def order_of(belief: Belief) -> Order:
    """That of a finished table of answers."""
    return Order(*ranked(belief, by_group=True), belief)


def warn_of_notes(ranking: Ranking, about: str = "") -> None:
    for note in ranking.notes:
        warnings.warn(about + note, TooFewAnswersWarning, stacklevel=3)


def ranks_of(found: Order, items: Sequence[Any]) -> list[Rank]:
    names = [items[item] for item in found.items.tolist()]
    if found.intervals is None:
        return [Rank(name, rank, None, None) for rank, name in enumerate(names, 1)]
    lows, highs = ((ends + 1).tolist() for ends in found.intervals)
    return list(map(Rank, names, range(1, len(names) + 1), lows, highs))
