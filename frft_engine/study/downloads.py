"""The files that an owner takes from a study: answers, participants, payments and the result."""

from collections.abc import Callable, Set
from dataclasses import astuple, fields
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from frft_engine.answers.table import records, titles
from frft_engine.answers.write import csv_bytes, embedding_csv
from frft_engine.api.fit_result import Fit
from frft_engine.api.session import Session
from frft_engine.api.sorter import Sorter
from frft_engine.api.values import Rank
from frft_engine.common.arrays import Ints
from frft_engine.evaluation.coverage import caveats
from frft_engine.report import analysis, page, summary
from frft_engine.report.pictures import find_pictures
from frft_engine.storage.homes import Home
from frft_engine.study import payments, status
from frft_engine.study.roll import COMPLETED, CONSENTED, date
from frft_engine.study.setup import Study
from frft_engine.study.stimuli import COLOUR

REPORT = "report.html"
Files = dict[str, Callable[[], bytes]]  # by name, a function that makes the file
People = list[dict[str, Any]]


def exports(study: Study) -> Files:
    """The files of `frft export`."""
    session = study.session
    fit = None
    if isinstance(session, Sorter):
        result = {"order.csv": partial(_order_csv, study, session)}
    else:
        fit = cache(partial(summary.fit_of, session))
        result = {"embedding.csv": partial(_embedding_csv, study, session, fit)}
    people = cache(partial(status.people, study))
    return {
        "answers.csv": partial(_answers_csv, study),
        "participants.csv": lambda: _participants_csv(study, people(), fit),
        "payments.csv": lambda: _payments_csv(study, people()),
        "session.snapshot": session.snapshot,
        **result,
    }


def downloads(study: Study) -> Files:
    """The files of the dashboard: the exports, and the report."""
    return exports(study) | {REPORT: partial(_report, study, study.session)}


def download(
    home: Home, name: str, rescued: bytes | None = None, folder: Path | None = None
) -> bytes:
    """Make one file from the stored study, or from the snapshot `rescued` if that has gone."""
    study = Study.read(home, rescued)
    return downloads(study.with_folder(folder or study.stimuli.folder))[name]()


def notes(study: Study) -> list[str]:
    """Caveats on the map or the order that is exported, such as items that no answer places."""
    if isinstance(study.session, Sorter):
        return (
            [] if study.engine.strategy.plans_sorts else list(summary.fit_of(study.session).notes)
        )
    answers, has_features = study.session.answers(), study.engine.roster.features is not None
    rows = _rows_in_the_map(study)
    return caveats(answers, rows, has_features) if len(rows) else ["there is no map yet"]


def pictures(study: Study) -> dict[str, str]:
    """Thumbnails of the study's own items, as far as they are at hand."""
    kind, names, folder = study.stimuli.kind, study.stimuli.names, study.stimuli.folder
    if kind == COLOUR:
        return {name: page.swatch(name) for name in names}
    if not folder or not find_spec("PIL"):
        return {}
    from frft_engine.report.thumbnails import thumbnails

    return thumbnails(find_pictures(folder, names).paths)


def _answers_csv(study: Study) -> bytes:
    answers = study.session.answers()
    rows = ((row | {"time": date(row["time"])}).values() for row in records(answers))
    return csv_bytes(titles(answers), rows)


def _participants_csv(study: Study, people: People, fit: Callable[[], Fit] | None) -> bytes:
    header = ["participant", "answers", CONSENTED, COMPLETED, "checks", "failed_checks"]
    header += ["median_seconds", "left_share", "excluded"]
    fitted = fit().participants if fit and any(person["standing"] for person in people) else {}
    habits = status.HABITS if fit or not study.engine.strategy.plans_sorts else ()

    def row(person: dict[str, Any]) -> list[Any]:
        own = fitted.get(person["participant"])
        known = summary.habits(own) if own else person  # a sort's are in the row
        values = map(known.get, habits)
        # Adding 0.0 turns -0.0 into 0.0.
        estimates = (None if value is None else round(value, 3) + 0.0 for value in values)
        agreement = person["agreement"] and round(person["agreement"], 3)
        checked = agreement, person["standing"], person["outcome"], person["label"]
        return [*map(person.get, header), "; ".join(person["flags"]), *estimates, *checked]

    columns = [*header, "flags", *habits, "agreement", "standing", "outcome", "label"]
    return _with_fields(study, columns, people, row)


def _payments_csv(study: Study, people: People) -> bytes:
    def row(person: dict[str, Any]) -> list[Any]:
        decision, reasons = payments.advice(person, study.design.quota)
        details = map(person.get, ("outcome", "towards_quota", COMPLETED, "last_answer"))
        return [person["participant"], decision, "; ".join(reasons), *details]

    recruited = list(filter(payments.was_recruited, people))
    header = ["participant", "decision", "reasons", "outcome", "answers", COMPLETED, "last_answer"]
    return _with_fields(study, header, recruited, row)


def _with_fields(
    study: Study, header: list[str], people: People, row: Callable[[dict[str, Any]], list[Any]]
) -> bytes:
    """A table of people, which ends with the fields of the addresses that they came by."""
    stored = (name for person in people for name in person["fields"])
    names = list(dict.fromkeys([*study.design.fields, *stored]))
    titles = (f"address_{name}" if name.lower() in header else name for name in names)
    rows = ([*row(person), *map(person["fields"].get, names)] for person in people)
    return csv_bytes([*header, *titles], rows)


def _embedding_csv(study: Study, session: Session, fit: Callable[[], Fit]) -> bytes:
    """The map; only the header, until there is an answer to fit."""
    if not len(_rows_in_the_map(study)):
        return embedding_csv((), np.zeros((0, session.dim)))
    return embedding_csv(session.items, fit().embedding)


def _rows_in_the_map(study: Study) -> Ints:
    """The answers that the map is fitted to: none that is held out, excluded or a check."""
    return study.engine.view().evidence.fitted.rows


def _order_csv(study: Study, sorter: Sorter) -> bytes:
    return ranks_csv(sorter.ranks(), study.retired_names())


def ranks_csv(ranks: list[Rank], retired: Set[str] = frozenset()) -> bytes:
    """With a column that marks the `retired` names, if there are any."""
    header = [field.name for field in fields(Rank)]
    if retired:
        rows = ((*astuple(rank), str(rank.item) in retired) for rank in ranks)
        return csv_bytes([*header, "retired"], rows)
    return csv_bytes(header, map(astuple, ranks))


def _report(study: Study, session: Session | Sorter) -> bytes:
    dim, features = getattr(session, "dim", None), study.engine.roster.features
    figures = analysis.analyse(
        session.answers(), dim, set(session.excluded), features=features, session=session
    )
    return page.render(study.home.name, figures, pictures(study), bom=True).encode(errors="replace")
