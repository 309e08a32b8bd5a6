"""`Ranking`: an order with its scores, and what the answers say about those who gave them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from frft_engine.api.fit_result import Participant
from frft_engine.api.values import Rank
from frft_engine.common.arrays import Floats, Ints
from frft_engine.evaluation.metrics import Accuracy, order_accuracy
from frft_engine.strategies.protocol import Order


class Ranking:
    """The items' scores, and how far to trust them. `Sorter.fit` makes these.

    Scores, and all lengths here, are in standard deviations of the items' true scores.

    Attributes:
        items: Their names, in the order that they were given.
        scores: One for each item; a higher score goes first.
        errors: The standard error of each, against the mean score.
        noise: The error in judging a difference.
        lapse: The chance that an answer is a wrong one, however easy the question.
        lean: How much the option shown first may lose by, and still be picked.
        tie_width: Items that seem closer than this are called a tie; 0 if none ever were.
        participants: By id; empty if the answers do not say who gave them.
        holdout_accuracy: On the held-out answers, ties aside; None if there are none.
    """

    def __init__(self, found: Order, items: Sequence[Any], held_out: Ints) -> None:
        assert found.belief
        (scores, data, covariance), self._found = found.belief, found
        unit, errors = scores.spread, scores.errors
        people = errors.people.among(data.names, *scores.likelihood)
        counts = np.bincount(data.who, minlength=len(data.names))
        widths = errors.tie_width * (np.ones(len(counts)) if people.tie is None else people.tie)
        wrong = data.kind.wrong_per_lapse
        self.items: tuple[Any, ...] = tuple(items[: data.n])
        self.scores: Floats = (scores.mean.mean() - scores.mean) / unit  # the model's are reversed
        self.errors: Floats = np.sqrt(covariance.centred_variance()) / unit
        self.noise: float = scores.noise.sigma
        self.lapse: float = scores.noise.lapse * wrong
        self.lean: float = float(people.lean @ counts) / max(len(data), 1) / unit
        self.tie_width: float = errors.tie_width / unit
        self.participants: dict[str, Participant] = {
            name: Participant(
                answers=int(counts[at]),
                noise=float(people.sigma[at]) / unit,
                lapse=float(people.lapse[at]) * wrong,
                lean=float(people.lean[at]) / unit,
                stretch=None,
                tie_width=float(widths[at]) / unit,
            )
            for at, name in enumerate(people.names)
            if name
        }
        self.holdout_accuracy: Accuracy | None = order_accuracy(scores.mean, held_out)

    def order(self) -> list[Any]:
        """As `Sorter.order`."""
        return [rank.item for rank in self.ranks()]

    def ranks(self) -> list[Rank]:
        """As `Sorter.ranks`."""
        return ranks_of(self._found, self.items)

    def __repr__(self) -> str:
        return (
            f"<Ranking: {len(self.items):,} items, noise {self.noise:.2f}, lapse {self.lapse:.2f}>"
        )


def ranks_of(found: Order, items: Sequence[Any]) -> list[Rank]:
    names = [items[item] for item in found.items.tolist()]
    if found.intervals is None:
        return [Rank(name, rank, None, None) for rank, name in enumerate(names, 1)]
    lows, highs = ((ends + 1).tolist() for ends in found.intervals)
    return list(map(Rank, names, range(1, len(names) + 1), lows, highs))
