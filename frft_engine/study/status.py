"""Where a study stands: the figures of `frft status` and of the dashboard.

The `facts` are quick, however long the log is. The `analysis` fits all the answers, so it is slow.
"""

from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np

from frft_engine.answers.table import Answers
from frft_engine.api.fit_result import Fit
from frft_engine.api.sorter import Sorter
from frft_engine.common.arrays import Ints
from frft_engine.common.settings import BUDGET, EXCLUDED
from frft_engine.engine import Engine, Roster
from frft_engine.evaluation.participants import ParticipantSummary, participants
from frft_engine.report import page, summary
from frft_engine.report.map_analysis import map_data
from frft_engine.storage.homes import Home
from frft_engine.strategies.registry import explain_stop
from frft_engine.study import attention, controls, payments
from frft_engine.study.roll import Roll, date
from frft_engine.study.setup import Study

TIMELINE_POINTS = 200
FEWEST_WITH_FEATURES = 100  # answers for a map; without features it takes one per item
CLEAR_MAP = 0.2  # an estimated τ_AP that guesses seldom reach
NO_MAP_YET = "The answers show no clear map so far. They are too few, or they are guesses."
PENDING = "pending"
HABITS = "noise", "lapse", "lean"
NOT_ANALYSED = dict.fromkeys(ParticipantSummary._fields) | {
    "checks": 0,
    "failed_checks": 0,
    "flags": [],
}

Figures = dict[str, Any]


def status(study: Study) -> Figures:
    answers = study.session.answers()
    return combined(facts(study), _analysis(study, answers, _map_so_far(study, answers)))


def people(study: Study) -> list[Figures]:
    """Each participant's row of the roll, with what their answers say of them."""
    session, answers = study.session, study.session.answers()
    if isinstance(session, Sorter):
        judged = _analysis_of_a_sort(study, session, answers)["participants"]
    else:
        judged = _judged(study, answers)
    return _joined(Roll(study.engine).rows(), judged)


def facts(study: Study) -> Figures:
    engine, roll = study.engine, Roll(study.engine)
    kind, roster, counts, settings = engine.kind, engine.roster, engine.counts, engine.settings
    stop, times = engine.stop_reason, engine.answer_times
    checked = {who: result._asdict() for who, result in attention.results(engine).items()}
    return {
        "items": len(roster),
        "retired": list(map(str, roster.named(roster.retired))),
        "unshown": _unshown(roll, roster),
        "question": kind.name,
        "is_sort": isinstance(study.session, Sorter),
        "options": kind.options,
        "picks": kind.picks,
        "chance": 1 / kind.options,
        "strategy": settings.strategy,
        "admission": controls.admission(engine),
        "stop_reason": stop,
        "stop_explained": stop and explain_stop(kind.name, settings.strategy, stop),
        "quota": study.design.quota,
        "budget": settings[BUDGET],
        "spent": engine.spent,
        **summary.tally(counts.given + counts.imported, set(settings[EXCLUDED])),
        "open_questions": len(engine.questions.open),
        "last_answer": next((date(time / 1000) for time in reversed(times) if time), None),
        "participants": [row | checked.get(row["participant"], {}) for row in roll.rows()],
    }


def timeline(engine: Engine) -> list[tuple[float, int]]:
    """(seconds, answers by then), for a sample of the answers."""
    times = engine.answer_times
    shown = np.unique(np.linspace(0, len(times) - 1, min(len(times), TIMELINE_POINTS)).astype(int))
    timed = {row: time / 1000 for row in shown.tolist() if (time := times[row])}
    seconds = np.maximum.accumulate(list(timed.values()))  # a clock may have been set back
    return [(at, row + 1) for at, row in zip(seconds.tolist(), timed, strict=True)]


def analysis(home: Home) -> Figures:
    """The analysis of a stored study, with the map for the dashboard to draw."""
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
    """Facts and analysis as one, with a summary in words. The analysis may be older, or empty."""
    everyone = _joined(facts["participants"], analysis.get("participants", []))
    figures = analysis | facts | {"participants": everyone}
    analysed = {
        each["participant"]: each["towards_quota"] for each in analysis.get("participants", [])
    }
    for person in everyone:
        is_analysed = analysed.get(person["participant"]) == person["towards_quota"]
        person["payment"] = _payment(person, facts["quota"], is_analysed)
        person["concerns"] = payments.concerns(person)
    judged = [person for person in everyone if person["standing"]]
    paragraphs = list(summary.paragraphs(figures | {"participants": judged}).values())
    quality = analysis.get("estimated_tau_ap")
    unclear = [NO_MAP_YET] if quality is not None and quality < CLEAR_MAP else []
    return figures | {"summary": paragraphs + unclear}


def _payment(person: Figures, quota: int, is_analysed: bool) -> str | None:
    """Nobody is approved before an analysis has seen all their answers."""
    if not payments.was_recruited(person):
        return None
    decision = payments.advice(person, quota).decision
    return PENDING if decision == payments.APPROVE and not is_analysed else decision


def _joined(everyone: list[Figures], judged: list[Figures]) -> list[Figures]:
    by_name = {person["participant"]: person for person in judged}
    return [by_name.get(person["participant"], NOT_ANALYSED) | person for person in everyone]


def _unshown(roll: Roll, roster: Roster) -> list[Figures]:
    """The items that browsers could not show, of those that are still asked about."""
    counts, retired = Counter(item for _, item in roll.unshown), set(roster.retired)
    return [
        {"index": item, "item": str(roster.names[item]), "participants": counts[item]}
        for item in sorted(counts.keys() - retired)
    ]


def _map_so_far(study: Study, answers: Answers) -> Fit | None:
    """None for a sort, and while the answers are too few to place the items."""
    session, has_features = study.session, study.engine.roster.features is not None
    fewest = min(len(session.items), FEWEST_WITH_FEATURES if has_features else np.inf)
    if isinstance(session, Sorter) or len(answers.without(answers.excluded)) < fewest:
        return None
    return summary.fit_of(session)


def _analysis(study: Study, answers: Answers, fit: Fit | None) -> Figures:
    session = study.session
    if isinstance(session, Sorter):
        return _analysis_of_a_sort(study, session, answers)
    return {
        "dim": fit.dim if fit else session.dim,
        "estimated_tau_ap": fit and fit.estimated_tau_ap,
        "holdout_accuracy": summary.held_out(fit),
        "participants": _judged(study, answers),
    }


def _analysis_of_a_sort(study: Study, sorter: Sorter, answers: Answers) -> Figures:
    progress = sorter.progress
    ranking = None if study.engine.strategy.plans_sorts else summary.fit_of(sorter)
    ranks = ranking.ranks() if ranking else sorter.ranks()
    order = np.array([study.engine.roster.index[rank.item] for rank in ranks])
    judged = _judged(study, answers, order)
    known = ranking.participants if ranking and progress.noise is not None else {}
    for person in judged:
        own = summary.habits(known.get(person["participant"]))
        person |= {name: own[name] for name in HABITS}
    estimates = "questions_left", "estimated_tau", "noise", "lapse"
    return {name: getattr(progress, name) for name in estimates} | {
        "top": sorter.top,
        "order": list(map(asdict, ranks)),
        "holdout_accuracy": summary.held_out(ranking),
        "participants": judged,
    }


def _judged(study: Study, answers: Answers, order: Ints | None = None) -> list[Figures]:
    features, told = study.engine.roster.features, attention.told(study.engine)
    found = participants(answers, set(answers.excluded), features, order, told)
    counted = Roll(study.engine).towards_quota  # by which `combined` tells whose row is out of date
    return [each._asdict() | {"towards_quota": counted(each.participant)} for each in found]
