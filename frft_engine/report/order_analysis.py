"""An order's own part of a report: the scores, which neighbours differ, and how sure it all is."""

from collections.abc import Callable
from typing import Any

import numpy as np

from frft_engine.answers.table import Answers, informative
from frft_engine.api.rank import with_placed_items
from frft_engine.api.ranking import Ranking, order_of
from frft_engine.common import streams
from frft_engine.common.arrays import Floats
from frft_engine.evaluation.coverage import remarks
from frft_engine.evaluation.models import SURE, OrderModel, data_of
from frft_engine.models.features import Features
from frft_engine.models.orders import batch, units
from frft_engine.models.orders.data import Data
from frft_engine.models.orders.uncertainty import Uncertainty
from frft_engine.report.result import NEAR_TIES, Result

LEVEL = 0.025  # two items differ if they are swapped with less chance; both tails make 5%
DIGITS = 4


def fitted(given: Answers, features: Features | None, announce: Callable[[str], object]) -> Result:
    announce("fitting the order")
    answers, features = with_placed_items(given, features)
    data = data_of(answers)
    assert isinstance(data, Data)
    belief = batch.fit(data, features)
    found = order_of(belief)
    ranking, uncertainty = (
        Ranking(found, answers.items, data.rows[:0]),
        Uncertainty(belief, by_group=True),
    )
    swaps = uncertainty.swaps_along(found.items)
    rows = [
        {
            name: round(value, DIGITS) if isinstance(value, float) else value
            for name, value in row.items()
        }
        | {
            "ahead_of_next": None if np.isnan(swap) else round(1 - swap, DIGITS),
            "differs_from_next": bool(swap < LEVEL),
        }
        for row, swap in zip(ranking.table(), [*swaps.tolist(), np.nan], strict=True)
    ]
    figures: dict[str, Any] = {
        "shows_an_order": belief.trust > SURE,
        "separation": ranking.reliability,
        "estimated_tau": uncertainty.tau,
        "groups": int(ranking.groups.max()),
        "units": {unit: units.per_deviation(belief, unit) for unit in units.UNITS},
        **{
            name: getattr(ranking, name)
            for name in ("noise", "lapse", "lean", "tie_width", "explained")
        },
        "ties": int(data.ties.sum()),
        "chose_first": _chose_first(answers),
        "notes": [*remarks(given), *ranking.notes],
        "items": rows,
    }
    model, place = OrderModel(data, features), {item: at for at, item in enumerate(ranking.order())}
    order = np.argsort([place.get(item, len(place)) for item in given.items], kind="stable")
    roles, breadth = (
        answers.roles[informative(answers)].tolist(),
        _breadth(data, belief.scores.mean),
    )
    return Result(figures, model, model, roles, breadth, ranking.participants, order=order)


def _chose_first(answers: Answers) -> float | None:
    """The share of the answers that the option shown first won, where that is known."""
    known = answers.chose_left[informative(answers) & ~np.isnan(answers.chose_left)]
    return float(known.mean()) if len(known) else None


def _breadth(data: Data, scores: Floats) -> Floats | None:
    """How far apart each answer's items are; None unless that is less than by chance."""
    random = data.kind.draw(data.n, len(data), streams.measurement())
    own, usual = (np.ptp(scores[rows], axis=1) for rows in (data.rows, random))
    return own if own.mean() < NEAR_TIES * usual.mean() else None
