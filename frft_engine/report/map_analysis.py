"""A map's own part of a report: its dimensions, its items, and what its axes mean."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from frft_engine.answers.table import Answers, informative
from frft_engine.api import fits
from frft_engine.api.features import Attributes
from frft_engine.api.fit_result import Fit
from frft_engine.common import streams
from frft_engine.common.arrays import Floats
from frft_engine.evaluation import validation
from frft_engine.evaluation.coverage import remarks
from frft_engine.evaluation.models import MapModel
from frft_engine.evaluation.quality import Assessment
from frft_engine.models.features import Features
from frft_engine.models.maps.canonical import canonical
from frft_engine.models.maps.data import Data
from frft_engine.models.maps.estimate import AUTO
from frft_engine.models.maps.spectral import breadth
from frft_engine.report import meaning
from frft_engine.report.result import NEAR_TIES, Result

NEIGHBOURS = 5


class Presentation(NamedTuple):
    """How a map is turned and described. None of it changes a verdict."""

    individual: bool = False  # each participant may stretch the axes
    rotate: bool = False
    attributes: Attributes | None = None  # beside the features
    colour: str | None = None  # the attribute to colour by


def fitted(
    answers: Answers,
    dim: int | None,
    seed: int,
    features: Features | None,
    presentation: Presentation,
    announce: Callable[[str], object],
) -> Result:
    ordered = canonical(Data.from_answers(answers, features))
    data, names = ordered.data, [answers.items[item] for item in ordered.items]
    attributes = _as_attributes(features) | (presentation.attributes or {})
    colour = meaning.checked_colour(presentation.colour, attributes)
    if presentation.individual:
        fits.check_individual(data, AUTO)
    announce("trying dimensions")
    by_dim = validation.by_dimension(data)
    best_dim, dim_range = validation.smallest_good(by_dim), validation.dimension_range(by_dim, data)
    announce("fitting the map")
    found = fits.estimate_map(canonical(data), dim or best_dim, seed)
    common = fits.beliefs_of(found, data)
    judged = Assessment(found.points, common, data).own
    adaptive = judged.is_formed and breadth(data, found.points, streams.measurement()) < NEAR_TIES
    if presentation.individual:
        found = fits.with_own_maps(found._replace(beliefs=common), data, seed)
    fit = Fit(found, found.beliefs or common, data, names, data.rows[:0])
    is_rotated = presentation.rotate and fit.dim > 1
    items = map_data(answers, fit, meaning.independent_axes(fit.embedding) if is_rotated else None)
    index = {item: at for at, item in enumerate(answers.items)}
    shown = [row["item"] for row in items]
    attributes = {
        title: [values[index[item]] for item in shown] for title, values in attributes.items()
    }
    figures = {
        "dim": fit.dim,
        "best_dim": best_dim,
        "dim_range": dim_range and list(dim_range),
        **{name: getattr(fit, name) for name in ("method", "noise", "lapse", "lean", "explained")},
        "individual": presentation.individual,
        "rotated": is_rotated,
        "notes": remarks(answers, features is not None),
        "estimated_tau_ap": fit.estimated_tau_ap,
        **meaning.described(
            shown, np.array([row["position"] for row in items]), attributes, colour
        ),
        "items": items,
    }
    model = MapModel.afresh(data, fit.dim)
    return Result(
        figures,
        model,
        MapModel.starting_from(data, common) if adaptive else model,
        answers.roles[informative(answers)][ordered.rows].tolist(),
        np.ptp(data.kind.distances(fit.embedding, data.rows), axis=1) if adaptive else None,
        fit.participants,
        by_dim,
    )


def _as_attributes(features: Features | None) -> Attributes:
    if features is None:
        return {}
    titles = features.titles or [f"feature {at + 1}" for at in range(features.values.shape[1])]
    return dict(zip(titles, features.values.T, strict=True))


def map_data(answers: Answers, fit: Fit, turn: Floats | None = None) -> list[dict[str, Any]]:
    """A row per item that answers or features place, in the order of the answers' items."""
    from scipy.spatial import KDTree

    counts = np.bincount(answers.rows[informative(answers)].ravel(), minlength=len(answers.items))
    shown = np.flatnonzero(counts) if fit.explained is None else np.arange(len(counts))
    place = {item: at for at, item in enumerate(fit.items)}
    places = [place[answers.items[item]] for item in shown]
    points, covariance = fit.embedding[places], fit.covariance[places]
    if turn is not None:
        points, covariance = points @ turn, turn.T @ covariance @ turn
    nearest = KDTree(points).query(points, min(NEIGHBOURS + 1, len(shown)))[1]
    return [
        {
            "item": answers.items[item],
            "answers": int(counts[item]),
            "position": points[row].round(4).tolist(),
            "covariance": covariance[row].round(8).tolist(),
            "uncertainty": round(float(fit.uncertainty[places[row]]), 5),
            "neighbours": [answers.items[shown[k]] for k in nearest[row] if k != row][:NEIGHBOURS],
        }
        for row, item in enumerate(shown)
    ]
