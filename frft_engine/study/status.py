"""Where a study stands: the figures of `frft status` and of the dashboard.

The `facts` are quick, however long the log is. The `analysis` takes fits of all the answers.
"""

from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np

from frft_engine.answers.table import Answers
from frft_engine.api.fit_result import Fit
from frft_engine.api.session import Session
from frft_engine.api.sorter import Sorter
from frft_engine.common.settings import BUDGET, EXCLUDED
from frft_engine.engine import events as ev
from frft_engine.engine.state import State
from frft_engine.evaluation.participants import Participant, participants
from frft_engine.report import page, summary
from frft_engine.report.analysis import map_data
from frft_engine.storage.homes import Home
from frft_engine.strategies.registry import explain_stop
from frft_engine.study import controls
from frft_engine.study.roll import date, roll
from frft_engine.study.setup import Study

TIMELINE_POINTS = 200
FEWEST_WITH_FEATURES = 100  # answers for a map; without features it takes one per item
CLEAR_MAP = 0.2  # an estimated τ_AP that guesses seldom reach
NO_MAP_YET = "The answers show no clear map so far. They are too few, or they are guesses."
NOT_ANALYSED = dict.fromkeys(Participant._fields) | {"checks": 0, "failed_checks": 0, "flags": []}

Figures = dict[str, Any]


def status(study: Study) -> Figures:
    answers = study.session.answers()
    return combined(facts(study), _analysis(study, answers, _map_so_far(study, answers)))


def people(study: Study) -> list[Figures]:
    return _joined(roll(study.engine.state), _judged(study, study.session.answers()))


def facts(study: Study) -> Figures:
    state = study.engine.state
    leases, kind, stop, strategy = (
        state.leases,
        state.kind,
        state.stop_reason,
        state.settings.strategy,
    )
    times = state.log.column(ev.Answered, "time")
    return {
        "items": len(state.roster),
        "retired": list(map(str, state.roster.named(state.roster.retired))),
        "unshown": _unshown(state),
        "question": kind.name,
        "options": kind.options,
        "picks": kind.picks,
        "chance": 1 / kind.options,
        "strategy": strategy,
        "admission": controls.admission(state),
        "stop_reason": stop,
        "stop_explained": stop and explain_stop(kind.name, strategy, stop),
        "quota": study.design.quota,
        "budget": state.settings[BUDGET],
        "spent": state.spent,
        "answers": leases.counts.answered,
        **summary.tally_of(
            leases.counts.given + leases.counts.imported, set(state.settings[EXCLUDED])
        ),
        "open_questions": len(leases.open),
        "last_answer": next((date(time / 1000) for time in reversed(times) if time), None),
        "participants": roll(state),
    }


def timeline(state: State) -> list[tuple[float, int]]:
    """(seconds, answers by then), for a sample of the answers."""
    times = state.log.column(ev.Answered, "time")
    shown = np.unique(np.linspace(0, len(times) - 1, min(len(times), TIMELINE_POINTS)).astype(int))
    timed = [row for row in shown.tolist() if times[row]]
    seconds = np.maximum.accumulate([times[row] / 1000 for row in timed])  # clocks get set back
    return [(at, row + 1) for at, row in zip(seconds.tolist(), timed, strict=True)]


def analysis(home: Home) -> Figures:
    """For the dashboard, which draws the map too."""
    study = Study.read(home)
    every = study.session.answers()
    fit = _map_so_far(study, every)
    figures: Figures = _analysis(study, every, fit) | {"map": []}
    for row in figures.get("order", ()):
        row["item"] = str(row["item"])  # JavaScript would round a long integer
    if fit:
        figures["map"] = page.for_display(map_data(every.without(every.excluded), fit), {})
    return figures


def combined(facts: Figures, analysis: Figures) -> Figures:
    """The analysis may be older than the facts, or be empty."""
    everyone = _joined(facts["participants"], analysis.get("participants", []))
    figures = analysis | facts | {"participants": everyone}
    judged = [person for person in everyone if person["standing"]]
    paragraphs = list(summary.paragraphs(figures | {"participants": judged}).values())
    quality = analysis.get("estimated_tau_ap")
    unclear = [NO_MAP_YET] if quality is not None and quality < CLEAR_MAP else []
    return figures | {"summary": paragraphs + unclear}


def _joined(everyone: list[Figures], judged: list[Figures]) -> list[Figures]:
    by_name = {person["participant"]: person for person in judged}
    return [by_name.get(person["participant"], NOT_ANALYSED) | person for person in everyone]


def _unshown(state: State) -> list[Figures]:
    """The items that browsers could not show, of those that are still asked about."""
    counts, retired = Counter(item for _, item in state.unshown), set(state.roster.retired)
    return [
        {"index": item, "item": str(state.roster.names[item]), "participants": counts[item]}
        for item in sorted(counts.keys() - retired)
    ]


def _map_so_far(study: Study, answers: Answers) -> Fit | None:
    """None for a sort, and while the answers are too few to place the items."""
    session, has_features = study.session, study.engine.state.roster.features is not None
    fewest = min(len(session.items), FEWEST_WITH_FEATURES if has_features else np.inf)
    if isinstance(session, Sorter) or len(answers.without(answers.excluded)) < fewest:
        return None
    return summary.fit_of(session)


def _analysis(study: Study, answers: Answers, fit: Fit | None) -> Figures:
    session = study.session
    result = _of_an_order(session) if isinstance(session, Sorter) else _of_a_map(session, fit)
    return result | {"participants": _judged(study, answers)}


def _judged(study: Study, answers: Answers) -> list[Figures]:
    features = study.engine.state.roster.features
    return [person._asdict() for person in participants(answers, set(answers.excluded), features)]


def _of_a_map(session: Session, fit: Fit | None) -> Figures:
    return {
        "dim": session.dim,
        "estimated_tau_ap": fit and fit.estimated_tau_ap,
        "holdout_accuracy": summary.held_out(fit),
    }


def _of_an_order(sorter: Sorter) -> Figures:
    progress = sorter.progress
    estimates = "questions_left", "estimated_tau", "noise", "lapse"
    order = [asdict(rank) for rank in sorter.ranks()]
    return {name: getattr(progress, name) for name in estimates} | {"order": order}
