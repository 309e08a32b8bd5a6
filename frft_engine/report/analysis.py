"""The analysis behind a report, as plain data: the result, its validation and its participants.

What is a map's or an order's own is in `map_analysis` and `order_analysis`. The rest goes through
the seam of `evaluation.models`.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from frft_engine.answers.kinds.ordering import Ordering
from frft_engine.answers.table import HOLDOUT, Answers
from frft_engine.api.session import Session
from frft_engine.api.sorter import Sorter
from frft_engine.common.arrays import Ints, Mask
from frft_engine.common.errors import InputError
from frft_engine.evaluation import validation
from frft_engine.evaluation.metrics import share
from frft_engine.evaluation.participants import ceiling, participants
from frft_engine.evaluation.validation import Tested
from frft_engine.models.features import Features
from frft_engine.report import map_analysis, map_text, order_analysis, order_text, summary
from frft_engine.report.map_analysis import Presentation
from frft_engine.report.result import Result

RANDOM_ROLES = {"random", "randomsampling", "test", "testing", HOLDOUT}
FEWEST_RANDOM = 100
STEPS = 5


def analyse(
    everyone: Answers,
    dim: int | None,
    excluded: set[str],
    seed: int = 0,
    announce: Callable[[str], object] = lambda step: None,
    features: Features | None = None,
    session: Session | Sorter | None = None,
    presentation: Presentation | None = None,
) -> dict[str, Any]:
    """Fit and validate a map or an order of the answers, and judge the participants.

    With `dim` None, cross-validation picks a map's dimension. `seed` decides its random starts, and
    changes no verdict. `session` is the one that collected the answers, if it is known.
    """
    answers, kind = everyone.without(excluded), everyone.kind
    is_order = isinstance(kind, Ordering)
    if is_order:
        result = order_analysis.fitted(answers, features, announce)
    else:
        result = map_analysis.fitted(
            answers, dim, seed, features, presentation or Presentation(), announce
        )
    announce("refitting on fewer answers")
    by_count = validation.by_answer_count(result.model, result.breadth)
    announce("comparing halves")
    reliability = validation.split_half(result.model_of_halves)
    announce("comparing participants")
    people = [
        person._asdict()
        | summary.habits(result.participants.get(person.participant))
        | {"excluded": person.participant in excluded}
        for person in participants(everyone, excluded, features, result.order)
    ]
    given = Counter(zip(everyone.participants, everyone.roles, strict=True))
    figures = {
        "question": kind.name,
        "is_order": is_order,
        "options": kind.options,
        "picks": kind.picks,
        "chance": kind.chance,
        **summary.tally(given, excluded),
        "strategy": session and session.strategy,
        "holdout_accuracy": _held_out(session, excluded, result.figures.get("dim")),
        "reliability": reliability._asdict(),
        "adaptive": result.breadth is not None,
        **_accuracies(result, by_count),
        "participants": people,
        **result.figures,
    }
    text = order_text if is_order else map_text
    return {"verdict": text.verdict(figures), "methods": text.methods(figures), **figures}


def _held_out(
    session: Session | Sorter | None, excluded: set[str], dim: int | None
) -> dict[str, Any] | None:
    """The session's held-out accuracy, if the report has its dimension and its exclusions."""
    if session is None or (excluded, dim) != (set(session.excluded), getattr(session, "dim", None)):
        return None
    return summary.held_out(summary.fit_of(session)) if HOLDOUT in session.answers().roles else None


def _accuracies(result: Result, by_count: Tested) -> dict[str, Any]:
    """By the number of answers and, for a map, of dimensions. Both score the same answers."""
    data = result.model.data
    # Adaptive questions are near-ties by design, and would make any fit look poor.
    scored = np.array([role in RANDOM_ROLES for role in result.roles])
    if scored[by_count.rows].sum() < FEWEST_RANDOM:
        scored = np.ones_like(scored)
    if not (kept := scored[by_count.rows]).any():
        raise InputError("all of these answers are ties, so there is nothing to validate")
    questions, hits = by_count.questions[kept], [each[kept] for each in by_count.hits.values()]
    trained = len(data) * (1 - 1 / validation.FOLDS)
    value, margin = validation.gain(hits[-1], hits[-2], questions)
    found = {
        "scored_answers": int(scored.sum()),
        "scores_random_only": not scored.all(),
        "accuracy_by_answers": [
            {"answers": max(1, round(part * trained)), **_accuracy(each, questions)}
            for part, each in zip(validation.SHARES, hits, strict=True)
        ],
        "gain_from_last_doubling": {"value": value, "low": value - margin, "high": value + margin},
    }
    top = ceiling(data.rows[scored & result.model.is_scored], data.kind)
    # A fit that beats the ceiling shows that too few repeats went into it.
    found["ceiling"] = top._asdict() if top and top.accuracy >= hits[-1].mean() else None
    if result.by_dim:
        by_dim = {dim: each[kept] for dim, each in result.by_dim.hits.items()}
        if (dim := result.figures["dim"]) in by_dim:  # one map, and so one figure in both charts
            by_dim[dim] = hits[-1]
        found["accuracy_by_dim"] = [
            {"dim": dim, **_accuracy(each, questions)} for dim, each in by_dim.items()
        ]
    return found


def _accuracy(hits: Mask, questions: Ints) -> dict[str, Any]:
    """The share of hits, with a 95% interval that allows for repeats of a question erring alike."""
    accuracy = share(int(hits.sum()), len(hits))
    assert accuracy
    value, margin = validation.gain(hits, np.zeros_like(hits), questions)
    low, high = min(accuracy.low, value - margin), max(accuracy.high, value + margin)
    return asdict(accuracy) | {"low": max(low, 0), "high": min(high, 1)}
