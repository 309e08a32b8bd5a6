"""Where a study stands: the figures of `frft status` and of the dashboard."""

from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from frft_engine.answers import Answers
from frft_engine.api.session import Session
from frft_engine.api.sorter import Sorter
from frft_engine.evaluation.participants import participants
from frft_engine.report import analysis, page
from frft_engine.strategies.registry import explain_stop
from frft_engine.study.conductor import COMPLETED, CONSENTED
from frft_engine.study.setup import Study

TIMELINE_POINTS = 200
FEWEST_WITH_FEATURES = 100  # answers for a map; without features it takes one per item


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
        for person in participants(answers)
    ]


def status(study: Study, answers: Answers) -> dict[str, Any]:
    """Quick, since it fits no map: a map's quality is as of the last plan."""
    session, state = study.session, study.engine.state
    leases, stop = state.leases, session.stop_reason
    return {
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
        "open_questions": len(leases.open),
        "last_answer": date(answers.times[-1]) if len(answers.times) else None,
        **(_of_an_order(session) if isinstance(session, Sorter) else _of_a_map(session)),
        "participants": people(study, answers),
    }


def _of_a_map(session: Session) -> dict[str, Any]:
    progress = session.progress
    return {
        "dim": session.dim,
        "estimated_tau_ap": progress.estimated_tau_ap,
        "holdout_accuracy": progress.holdout_accuracy and asdict(progress.holdout_accuracy),
    }


def _of_an_order(sorter: Sorter) -> dict[str, Any]:
    progress = sorter.progress
    estimates = "questions_left", "estimated_tau", "noise", "lapse"
    order = [asdict(rank) for rank in sorter.ranks()]
    return {name: getattr(progress, name) for name in estimates} | {"order": order}


def dashboard(path: Path) -> dict[str, Any]:
    study = Study.read(path)
    session = study.session
    every = session.answers()
    figures: dict[str, Any] = status(study, every) | {"timeline": _timeline(every), "map": []}
    answers = every.without(every.excluded)
    if isinstance(session, Sorter):
        for row in figures["order"]:
            row["item"] = str(row["item"])  # JavaScript would round a long integer
    elif len(answers) >= min(len(session.items), _enough_with_features(study)):
        fit = session.fit()
        figures["map"] = page.for_display(analysis.map_data(answers, fit, turn=False), {})
        figures["holdout_accuracy"] = fit.holdout_accuracy and asdict(fit.holdout_accuracy)
    return figures


def _enough_with_features(study: Study) -> float:
    return FEWEST_WITH_FEATURES if study.engine.state.roster.features else np.inf


def _timeline(answers: Answers) -> list[tuple[float, int]]:
    times = np.sort(answers.times[~np.isnan(answers.times)])
    shown = np.unique(np.linspace(0, len(times) - 1, min(len(times), TIMELINE_POINTS)).astype(int))
    return [(float(times[k]), int(k) + 1) for k in shown]
