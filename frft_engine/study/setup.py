"""Start a study or resume it. Its design and its stimuli are kept in the session's metadata."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from frft_engine import checks
from frft_engine.api.base import new_record, wrap
from frft_engine.api.session import Session
from frft_engine.api.sorter import Sorter
from frft_engine.engine.engine import Engine
from frft_engine.errors import InputError
from frft_engine.questions import KINDS
from frft_engine.questions.pair import PAIR
from frft_engine.questions.triplet import TRIPLET
from frft_engine.settings import METADATA
from frft_engine.storage import study_file
from frft_engine.strategies import registry
from frft_engine.study.design import SESSION_OPTIONS, Design
from frft_engine.study.stimuli import MEDIA, TEXT, Stimuli, read_stimuli

KEY = "frft_study"
FIXED = "question", "strategy", "dim", "seed"
DEFAULT_STRATEGY = "bayes"
# People are promised a quota, so a study of a map does not end by itself unless its owner asks.
MAP_DEFAULTS = {"holdout": 0.1, "min_gain": 0}


class Study(NamedTuple):
    path: Path
    engine: Engine
    session: Session | Sorter  # over that engine
    design: Design
    stimuli: Stimuli

    @classmethod
    def of(cls, path: Path, engine: Engine) -> "Study":
        """As stored. A session that was made in Python has text items and the default design."""
        session = wrap(Sorter, engine) if engine.state.kind is PAIR else wrap(Session, engine)
        stored = session.metadata.get(KEY, {})
        kind, names = stored.get("kind", TEXT), tuple(map(str, session.items))
        folder = (path.resolve().parent / stored["folder"]).resolve() if kind == MEDIA else None
        design = Design.checked(stored.get("design", {}), engine.state.kind)
        return cls(path, engine, session, design, Stimuli(kind, names, folder))

    @classmethod
    def read(cls, path: Path) -> "Study":
        return cls.of(path, study_file.load(path, readonly=True))


def open_study(path: Path, stimuli: Stimuli | None, given: dict[str, Any]) -> Study:
    """`given` has settings of the session and of the design. The study remembers them."""
    fixed = {name: given[name] for name in FIXED if name in given}
    options = {name: given[name] for name in SESSION_OPTIONS if name in given}
    changes = {name: value for name, value in given.items() if name not in fixed | options}
    if not path.exists():
        if stimuli is None:
            raise InputError(f"there is no study {path}; to start one, give --items or --demo")
        return Study.of(path, _started(path, stimuli, fixed | options, changes))
    engine = study_file.load(path, readonly=False)
    try:
        study = Study.of(path, engine)
        _refuse_other(study, fixed)
        design = Design.checked(asdict(study.design) | changes, engine.state.kind)
        metadata = study.session.metadata | {KEY: _resumed(study, stimuli, design)}
        study.session.configure(**options, metadata=metadata)
        return Study.of(path, engine)
    except BaseException:
        engine.close()
        raise


def _started(
    path: Path, stimuli: Stimuli, options: dict[str, Any], design: dict[str, Any]
) -> Engine:
    question = checks.one_of("question", options.pop("question", TRIPLET.name), tuple(KINDS))
    strategy = options.pop("strategy", DEFAULT_STRATEGY)
    stored = _describe(path, stimuli, Design.checked(design, KINDS[question]))
    stimuli.check_files()
    if question == TRIPLET.name:
        options = registry.in_use(question, strategy, MAP_DEFAULTS) | options
    options[METADATA.name] = {KEY: stored}
    return study_file.create(path, new_record(question, stimuli.names, strategy, options))


def _refuse_other(study: Study, fixed: dict[str, Any]) -> None:
    settings = study.engine.state.settings
    stored = {"question": settings.question, "strategy": settings.strategy, **settings.values}
    for name, value in fixed.items():
        if name not in stored:
            raise InputError(f"{study.path} asks {settings.question} questions; leave --{name} out")
        if stored[name] != value:
            raise InputError(
                f"{study.path} has {name} {stored[name]}, which cannot change to {value}; "
                f"leave --{name} out, or start a new study file"
            )


def _describe(path: Path, stimuli: Stimuli, design: Design) -> dict[str, Any]:
    # Relative, so that a study and its folder can be moved together.
    folder = (
        stimuli.folder and Path(os.path.relpath(stimuli.folder, path.resolve().parent)).as_posix()
    )
    return {
        "kind": stimuli.kind,
        "folder": folder,
        "digests": stimuli.digests(),
        "design": asdict(design),
    }


def _resumed(study: Study, stimuli: Stimuli | None, design: Design) -> dict[str, Any]:
    path, session, before = study.path, study.session, study.stimuli
    if stimuli is None and before.folder and not before.folder.is_dir():
        raise InputError(
            f"the items of {path} were in {before.folder}; give their place with --items"
        )
    stimuli = stimuli or (read_stimuli(before.folder) if before.folder else before)
    _refuse_changed(path, sorted(set(stimuli.names) - set(before.names)), "is new")
    _refuse_changed(path, sorted(set(before.names) - set(stimuli.names)), "is missing")
    stored = _describe(path, stimuli._replace(names=before.names), design)
    old_digests = session.metadata.get(KEY, {}).get("digests", [])
    digests = zip(before.names, old_digests, stored["digests"], strict=False)
    # A file that no answer is about may be mended, since a broken one cannot be answered about.
    judged = {before.names[index] for index in set(session.answers().rows.ravel().tolist())}
    swapped = [name for name, old, new in digests if old != new and name in judged]
    _refuse_changed(path, swapped, "has other content")
    return stored


def _refuse_changed(path: Path, names: list[str], change: str) -> None:
    if names:
        more = f" (and {len(names) - 1} more)" if len(names) > 1 else ""
        raise InputError(
            f"the items have changed since {path} began: {names[0]!r} {change}{more}; "
            "put them back as they were, or start a new study file"
        )
