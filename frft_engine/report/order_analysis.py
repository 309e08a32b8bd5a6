"""An order's own part of a report: the scores, which neighbours differ, and how sure it all is."""

from collections.abc import Callable
from typing import Any

import numpy as np

from frft_engine.answers.read.shapes import PAIRS_NOTE
from frft_engine.answers.table import Answers, informative
from frft_engine.api.rank import with_placed_items
from frft_engine.api.ranking import Ranking, Row, order_of
from frft_engine.common import streams
from frft_engine.common.arrays import Floats
from frft_engine.evaluation.coverage import remarks
from frft_engine.evaluation.models import LEAST_TRUST, OrderModel, data_of
from frft_engine.models.features import Features
from frft_engine.models.orders import batch, units
from frft_engine.models.orders.data import Data
from frft_engine.models.orders.uncertainty import Uncertainty
from frft_engine.report.result import NEAR_TIES, Result

MOST_SWAP_CHANCE = 0.025  # of two items that clearly differ; both tails make 5%
DIGITS = 4


def fitted(given: Answers, features: Features | None, announce: Callable[[str], object]) -> Result:
    announce("fitting the order")
    answers = with_placed_items(given, features)
    data = data_of(answers)
    assert isinstance(data, Data)
    belief = batch.fit(data, features)
    found = order_of(belief)
    ranking = Ranking(found, answers.items, data.rows[:0])
    uncertainty = Uncertainty(belief, by_group=True)
    is_shown = belief.trust > LEAST_TRUST
    swaps = [*uncertainty.swaps_along(found.items).tolist(), np.nan]
    learned = "noise", "lapse", "lean", "tie_width", "explained"
    figures: dict[str, Any] = {
        "shows_an_order": is_shown,
        "is_divided": belief.scores.is_divided,
        "separation": ranking.reliability,
        "estimated_tau": uncertainty.tau,
        "groups": int(ranking.groups.max()),
        "columns": list(answers.label_titles),
        "units": {unit: units.per_deviation(belief, unit) for unit in units.UNITS},
        **{name: getattr(ranking, name) for name in learned},
        "ties": int(data.ties.sum()),
        "are_implied": PAIRS_NOTE in answers.notes,
        "chose_first": _chose_first(answers),
        "notes": [*remarks(given), *ranking.notes],
        "items": [_row(*each, is_shown) for each in zip(ranking.table(), swaps, strict=True)],
    }
    model = OrderModel(data, features)
    roles = answers.roles[informative(answers)].tolist()
    place = {item: at for at, item in enumerate(ranking.order())}
    order = np.argsort([place.get(item, len(place)) for item in given.items], kind="stable")
    breadth = _breadth(data, belief.scores.mean)
    return Result(figures, model, model, roles, breadth, ranking.participants, order=order)


def _row(row: Row, swap: float, shows_an_order: bool) -> Row:
    """`swap` is the chance that the next item belongs before this one; NaN if there is none."""
    row = row | {
        "ahead_of_next": None if np.isnan(swap) else 1 - swap,
        "differs_from_next": shows_an_order and swap < MOST_SWAP_CHANCE,
    }
    return {
        name: round(value, DIGITS) if isinstance(value, float) else value
        for name, value in row.items()
    }


def _chose_first(answers: Answers) -> float | None:
    """The share of the answers that the option shown first won, where that is known."""
    known = answers.chose_left[informative(answers) & ~np.isnan(answers.chose_left)]
    return float(known.mean()) if len(known) else None


def _breadth(data: Data, scores: Floats) -> Floats | None:
    """How far apart each answer's items are; None unless that is less than by chance."""
    random = data.kind.draw(data.n, len(data), streams.measurement())
    own, usual = (np.ptp(scores[rows], axis=1) for rows in (data.rows, random))
    return own if own.mean() < NEAR_TIES * usual.mean() else None
