"""What an owner sees of a study, and takes away from it."""

from collections.abc import Callable
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from frft_engine.answers import Answers
from frft_engine.evaluation.participants import participants
from frft_engine.formats.csv_out import csv_bytes, embedding_csv
from frft_engine.report import analysis, page
from frft_engine.session.session import Session
from frft_engine.study.conductor import COMPLETED, CONSENTED
from frft_engine.study.setup import Study
from frft_engine.study.stimuli import COLOUR

TIMELINE_POINTS = 200


def _people(session: Session, answers: Answers) -> list[dict[str, Any]]:
    notes = session._log.state.notes
    return [
        person._asdict()
        | {
            note: _date(notes.get(person.participant, {}).get(note))
            for note in (CONSENTED, COMPLETED)
        }
        | {"excluded": person.participant in session.excluded}
        for person in participants(answers)
    ]


def _date(milliseconds: float | None) -> str | None:
    if milliseconds is None or np.isnan(milliseconds):
        return None
    return datetime.fromtimestamp(round(milliseconds) / 1000, UTC).isoformat(
        timespec="milliseconds"
    )


def status(session: Session) -> dict[str, Any]:
    """Quick, since it fits nothing: the map's quality is as of the last plan."""
    return _status(session, session.answers())


def _status(session: Session, answers: Answers) -> dict[str, Any]:
    progress, times = session.progress, answers.times
    return {
        "items": len(session.items),
        "dim": session.dim,
        "strategy": session.strategy,
        "stop_reason": session.stop_reason,
        "answers": progress.answers,
        "open_questions": progress.open_questions,
        "last_answer": _date(1000 * times[-1]) if len(times) else None,
        "estimated_tau_ap": progress.estimated_tau_ap,
        "holdout_accuracy": progress.holdout_accuracy and asdict(progress.holdout_accuracy),
        "participants": _people(session, answers),
    }


def dashboard(path: Path) -> dict[str, Any]:
    session = Session.open(path, readonly=True)
    every = session.answers()
    answers, times = every.without(session.excluded), np.sort(every.times[~np.isnan(every.times)])
    shown = np.unique(np.linspace(0, len(times) - 1, min(len(times), TIMELINE_POINTS)).astype(int))
    figures = _status(session, every) | {
        "timeline": [(times[k], int(k) + 1) for k in shown],
        "map": [],
    }
    if len(answers) >= len(session.items):
        fit = session.fit()
        figures["map"] = page.for_display(analysis.map_data(answers, fit, turn=False), {})
        figures["holdout_accuracy"] = fit.holdout_accuracy and asdict(fit.holdout_accuracy)
    return figures


def _answers_csv(study: Study) -> bytes:
    answers, excluded = study.session.answers(), set(study.session.excluded)
    details = (
        answers.chose_left,
        answers.participants,
        answers.roles,
        answers.seconds,
        answers.times,
    )
    rows = []
    for triple, chose_left, who, role, seconds, time in zip(
        answers.rows.tolist(), *details, strict=True
    ):
        head, winner, loser = (answers.items[index] for index in triple)
        sides = {1: (winner, loser), 0: (loser, winner)}.get(chose_left, (None, None))
        rows.append(
            (head, winner, loser, *sides, who, role, seconds, _date(1000 * time), who in excluded)
        )
    header = "head winner loser left right participant role seconds time excluded"
    return csv_bytes(header.split(), rows)


def _participants_csv(study: Study) -> bytes:
    header = ["participant", "answers", CONSENTED, COMPLETED, "checks", "failed_checks"]
    header += ["median_seconds", "left_share", "excluded"]
    people = _people(study.session, study.session.answers())
    rows = ([*map(p.get, header), "; ".join(p["flags"])] for p in people)
    return csv_bytes([*header, "flags"], rows)


EXPORTS: dict[str, Callable[[Study], bytes]] = {
    "answers.csv": _answers_csv,
    "participants.csv": _participants_csv,
    "session.snapshot": lambda study: study.session.snapshot(),
    "embedding.csv": lambda study: embedding_csv(study.session.items, study.session.embedding()),
}


def _report(study: Study) -> bytes:
    session = study.session
    figures = analysis.analyse(session.answers(), session.dim, set(session.excluded))
    return page.render(study.path.name, figures, pictures(study)).encode(errors="replace")


def pictures(study: Study) -> dict[str, str]:
    """Thumbnails of the study's own items, as far as they are at hand."""
    kind, names, folder = study.stimuli
    if kind == COLOUR:
        return {name: page.swatch(name) for name in names}
    return page.thumbnails(folder, names) if folder and find_spec("PIL") else {}


DOWNLOADS = EXPORTS | {"report.html": _report}


def download(path: Path, name: str) -> bytes:
    return DOWNLOADS[name](Study.of(path, Session.open(path, readonly=True)))
