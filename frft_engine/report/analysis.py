"""The analysis behind a report: the map, its validation and its participants, as plain data."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from frft_engine.answers.table import HOLDOUT, Answers, informative
from frft_engine.api import fits
from frft_engine.api.fit_result import Fit
from frft_engine.api.session import Session
from frft_engine.common import streams
from frft_engine.common.arrays import Ints, Mask
from frft_engine.evaluation import validation
from frft_engine.evaluation.coverage import remarks
from frft_engine.evaluation.metrics import share
from frft_engine.evaluation.participants import ceiling, participants
from frft_engine.evaluation.quality import Assessment
from frft_engine.evaluation.validation import Tested, split_half
from frft_engine.models.features import Features
from frft_engine.models.maps.canonical import canonical
from frft_engine.models.maps.data import Data
from frft_engine.models.maps.estimate import AUTO
from frft_engine.models.maps.spectral import breadth
from frft_engine.report import summary
from frft_engine.report.text import methods, verdict

NEIGHBOURS = 5
RANDOM_ROLES = {"random", "randomsampling", "test", "testing", HOLDOUT}
FEWEST_RANDOM = 100
NEAR_TIES = 0.8  # questions with less `breadth` than this were chosen adaptively
STEPS = 5


def analyse(
    everyone: Answers,
    dim: int | None,
    excluded: set[str],
    seed: int = 0,
    announce: Callable[[str], object] = lambda step: None,
    features: Features | None = None,
    individual: bool = False,
    session: Session | None = None,
) -> dict[str, Any]:
    """Fit and validate a map of the answers, and judge the participants.

    With `dim` None, cross-validation picks the dimension. `seed` decides the map's random starts,
    and changes no verdict. `session` is the one that collected the answers, if it is known.
    """
    answers = everyone.without(excluded)
    ordered = canonical(Data.from_answers(answers, features))
    data, names = ordered.data, [answers.items[item] for item in ordered.items]
    if individual:
        fits.check_individual(data, AUTO)
    announce("trying dimensions")
    by_dim = validation.by_dimension(data)
    best_dim, dim_range = validation.smallest_good(by_dim), validation.dimension_range(by_dim, data)
    announce("fitting the map")
    found = fits.estimate_map(data, dim or best_dim, seed)
    common = fits.beliefs_of(found, data)
    judged = Assessment(found.points, common, data).own
    adaptive = judged.is_formed and breadth(data, found.points, streams.measurement()) < NEAR_TIES
    if individual:
        found = fits.with_own_maps(found._replace(beliefs=common), data, seed)
    fit = Fit(found, found.beliefs or common, data, names, data.rows[:0])
    announce("refitting on fewer answers")
    by_count = validation.by_answer_count(data, fit.dim, fit.embedding if adaptive else None)
    announce("comparing halves")
    reliability = split_half(data, fit.dim, common if adaptive else None)
    announce("comparing participants")
    people = []
    for person in participants(everyone, excluded, features):
        fitted = fit.participants.get(person.participant)  # None if excluded, or with only checks
        habits = {
            name: getattr(fitted, name, None) for name in ("noise", "lapse", "lean", "stretch")
        }
        people.append(person._asdict() | habits | {"excluded": person.participant in excluded})

    # Adaptive questions are near-ties by design, and would make any map look poor.
    roles = answers.roles[informative(answers)][ordered.rows]
    is_random = np.array([role in RANDOM_ROLES for role in roles])
    scored = (
        is_random if is_random[by_count.rows].sum() >= FEWEST_RANDOM else np.ones_like(is_random)
    )
    top = ceiling(data.rows[scored], data.kind)
    curve = _learning_curve(by_count, scored[by_count.rows], len(data))
    if top and top.accuracy < curve["accuracy_by_answers"][-1]["value"]:
        top = None  # the map beats this ceiling, so too few repeats went into it
    given = Counter(zip(everyone.participants, everyone.roles, strict=True))
    figures = {
        "question": data.kind.name,
        "options": data.kind.options,
        "picks": data.kind.picks,
        "chance": data.kind.chance,
        **summary.tally(given, excluded),
        "strategy": session and session.strategy,
        "holdout_accuracy": _held_out(session, excluded, fit.dim),
        "dim": fit.dim,
        "best_dim": best_dim,
        "dim_range": dim_range and list(dim_range),
        "reliability": reliability._asdict(),
        "method": fit.method,
        "noise": fit.noise,
        "lapse": fit.lapse,
        "lean": fit.lean,
        "explained": fit.explained,
        "individual": individual,
        "notes": remarks(answers, features is not None),
        "accuracy_by_dim": [
            {"dim": d, **_accuracy(hits, by_dim.questions)} for d, hits in by_dim.hits.items()
        ],
        "scored_answers": int(scored.sum()),
        "scores_random_only": not scored.all(),
        "adaptive": adaptive,
        "estimated_tau_ap": fit.estimated_tau_ap,
        **curve,
        "ceiling": top and top._asdict(),
        "participants": people,
        "items": map_data(answers, fit),
    }
    return {"verdict": verdict(figures), "methods": methods(figures), **figures}


def _held_out(session: Session | None, excluded: set[str], dim: int) -> dict[str, Any] | None:
    """The session's held-out accuracy, if the report has its dimension and its exclusions."""
    if session is None or (excluded, dim) != (set(session.excluded), session.dim):
        return None
    return summary.held_out(summary.fit_of(session)) if HOLDOUT in session.answers().roles else None


def _accuracy(hits: Mask, questions: Ints) -> dict[str, Any]:
    """The share of hits, with a 95% interval that allows for repeats of a question erring alike."""
    accuracy = share(int(hits.sum()), len(hits))
    assert accuracy
    value, margin = validation.gain(hits, np.zeros_like(hits), questions)
    low, high = min(accuracy.low, value - margin), max(accuracy.high, value + margin)
    return asdict(accuracy) | {"low": max(low, 0), "high": min(high, 1)}


def _learning_curve(tested: Tested, scored: Mask, total: int) -> dict[str, Any]:
    hits = [each[scored] for each in tested.hits.values()]
    trained = total * (1 - 1 / validation.FOLDS)
    value, margin = validation.gain(hits[-1], hits[-2], tested.questions[scored])
    return {
        "accuracy_by_answers": [
            {"answers": max(1, round(part * trained)), **_accuracy(each, tested.questions[scored])}
            for part, each in zip(validation.SHARES, hits, strict=True)
        ],
        "gain_from_last_doubling": {"value": value, "low": value - margin, "high": value + margin},
    }


def map_data(answers: Answers, fit: Fit) -> list[dict[str, Any]]:
    """A row per item that answers or features place, in the order of the answers' items."""
    from scipy.spatial import KDTree

    counts = np.bincount(answers.rows[informative(answers)].ravel(), minlength=len(answers.items))
    shown = np.flatnonzero(counts) if fit.explained is None else np.arange(len(counts))
    place = {item: at for at, item in enumerate(fit.items)}
    places = [place[answers.items[item]] for item in shown]
    points, covariance = fit.embedding[places], fit.covariance[places]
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
