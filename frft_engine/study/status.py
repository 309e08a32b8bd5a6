"""Where a study stands: the figures of `frft status` and of the dashboard."""

from dataclasses import asdict
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from frft_engine.answers import Answers
from frft_engine.api.fit_result import Fit
from frft_engine.api.session import Session
from frft_engine.api.sorter import Sorter
from frft_engine.evaluation.participants import participants
from frft_engine.report import analysis, page, summary
from frft_engine.strategies.registry import explain_stop
from frft_engine.study.conductor import COMPLETED, CONSENTED
from frft_engine.study.setup import Study

TIMELINE_POINTS = 200
FEWEST_WITH_FEATURES = 100  # answers for a map; without features it takes one per item
CLEAR_MAP = 0.2  # an estimated τ_AP that guesses seldom reach
NO_MAP_YET = "The answers show no clear map so far. They are too few, or they are guesses."

_latest: dict[bytes, dict[str, Any]] = {}


def date(seconds: float | None) -> str | None:
    if seconds is None or np.isnan(seconds):
        return None
    return datetime.fromtimestamp(round(seconds, 3), UTC).isoformat(timespec="milliseconds")


def people(study: Study, answers: Answers) -> list[dict[str, Any]]:
    def when(participant: str, note: str) -> str | None:
        milliseconds = study.engine.state.notes.get((participant, note))
        return None if milliseconds is None else date(milliseconds / 1000)

    return [
        person._asdict()
        | {note: when(person.participant, note) for note in (CONSENTED, COMPLETED)}
        | {"excluded": person.participant in answers.excluded}
        for person in participants(
            answers, set(answers.excluded), study.engine.state.roster.features
        )
    ]


def map_so_far(study: Study, answers: Answers) -> Fit | None:
    """None for a sort, and while the answers are too few to place the items."""
    session, has_features = study.session, study.engine.state.roster.features is not None
    fewest = min(len(session.items), FEWEST_WITH_FEATURES if has_features else np.inf)
    if isinstance(session, Sorter) or len(answers.without(answers.excluded)) < fewest:
        return None
    return summary.fit_of(session)


def status(study: Study, answers: Answers, fit: Fit | None) -> dict[str, Any]:
    session, state = study.session, study.engine.state
    leases, stop = state.leases, session.stop_reason
    figures = {
        "items": len(session.items),
        "retired": list(map(str, state.roster.named(state.roster.retired))),
        "question": answers.question,
        "options": state.kind.options,
        "picks": state.kind.picks,
        "chance": 1 / state.kind.options,
        "strategy": session.strategy,
        "stop_reason": stop,
        "stop_explained": stop and explain_stop(answers.question, session.strategy, stop),
        "answers": leases.answered,
        **summary.tally(answers, set(answers.excluded)),
        "open_questions": len(leases.open),
        "last_answer": date(answers.times[-1]) if len(answers.times) else None,
        **(_of_an_order(session) if isinstance(session, Sorter) else _of_a_map(session, fit)),
        "participants": people(study, answers),
    }
    unclear = [NO_MAP_YET] if fit and fit.estimated_tau_ap < CLEAR_MAP else []
    return figures | {"summary": [*summary.paragraphs(figures).values(), *unclear]}


def _of_a_map(session: Session, fit: Fit | None) -> dict[str, Any]:
    return {
        "dim": session.dim,
        "estimated_tau_ap": fit and fit.estimated_tau_ap,
        "holdout_accuracy": summary.held_out(fit),
    }


def _of_an_order(sorter: Sorter) -> dict[str, Any]:
    progress = sorter.progress
    estimates = "questions_left", "estimated_tau", "noise", "lapse"
    order = [asdict(rank) for rank in sorter.ranks()]
    return {name: getattr(progress, name) for name in estimates} | {"order": order}


def dashboard(path: Path) -> dict[str, Any]:
    """The figures take several fits, so they are kept for as long as the study stays the same."""
    study = Study.read(path)
    state = sha256(study.session.snapshot()).digest()
    if state not in _latest:
        _latest.clear()
        _latest[state] = _dashboard(study)
    return _latest[state]


def _dashboard(study: Study) -> dict[str, Any]:
    every = study.session.answers()
    fit = map_so_far(study, every)
    figures: dict[str, Any] = status(study, every, fit) | {"timeline": _timeline(every), "map": []}
    for row in figures.get("order", ()):
        row["item"] = str(row["item"])  # JavaScript would round a long integer
    if fit:
        figures["map"] = page.for_display(analysis.map_data(every.without(every.excluded), fit), {})
    return figures


def _timeline(answers: Answers) -> list[tuple[float, int]]:
    times = np.sort(answers.times[~np.isnan(answers.times)])
    shown = np.unique(np.linspace(0, len(times) - 1, min(len(times), TIMELINE_POINTS)).astype(int))
    return [(float(times[k]), int(k) + 1) for k in shown]
