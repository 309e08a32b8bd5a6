"""Start a study or resume it. Its design and its stimuli are kept in the session's metadata."""

import os
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from frft_engine.api.base import new_record, wrap
from frft_engine.api.session import Session, warn_of_budget
from frft_engine.api.sorter import Sorter
from frft_engine.engine.engine import Engine
from frft_engine.errors import InputError
from frft_engine.questions import kind_of
from frft_engine.questions.pair import PAIR
from frft_engine.questions.triplet import TRIPLET
from frft_engine.settings import METADATA
from frft_engine.storage import study_file
from frft_engine.strategies import registry
from frft_engine.study.changes import Changes, describe, features_by_name, features_of_the_new
from frft_engine.study.design import SESSION_OPTIONS, Design
from frft_engine.study.stimuli import MEDIA, TEXT, Stimuli, read_stimuli

KEY = "frft_study"
FIXED = "question", "options", "picks", "strategy", "dim", "seed"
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


def open_study(
    path: Path,
    stimuli: Stimuli | None,
    given: dict[str, Any],
    features: Path | None = None,
    agree: Callable[[Changes], bool] = lambda changes: False,
) -> Study:
    """`given` has settings of the session and of the design. The study remembers them.

    If items have come or gone, `agree` says whether to add and retire them.
    """
    fixed = {name: given[name] for name in FIXED if name in given}
    options = {name: given[name] for name in SESSION_OPTIONS if name in given}
    changes = {name: value for name, value in given.items() if name not in fixed | options}
    if not path.exists():
        if stimuli is None:
            raise InputError(f"there is no study {path}; to start one, give --items or --demo")
        return Study.of(path, _started(path, stimuli, fixed | options, changes, features))
    engine = study_file.load(path, readonly=False)
    try:
        study = Study.of(path, engine)
        _refuse_other(study, fixed)
        design = Design.checked(asdict(study.design) | changes, engine.state.kind)
        _resume(study, stimuli or _found_again(study), design, options, features, agree)
        return Study.of(path, engine)
    except BaseException:
        engine.close()
        raise


def _started(
    path: Path,
    stimuli: Stimuli,
    options: dict[str, Any],
    design: dict[str, Any],
    features: Path | None,
) -> Engine:
    kind = kind_of(options.pop("question", TRIPLET.name), options)
    strategy, names = options.pop("strategy", DEFAULT_STRATEGY), stimuli.names
    stored = _describe(path, stimuli, Design.checked(design, kind), stimuli.digests())
    stimuli.check_files()
    if kind is not PAIR:
        options = registry.in_use(kind.name, strategy, MAP_DEFAULTS) | options
    options[METADATA.name] = {KEY: stored}
    rows = features_by_name(features, names) if features else None
    engine = study_file.create(path, new_record(kind.name, names, strategy, options, features=rows))
    if kind is not PAIR:
        warn_of_budget(engine)
    return engine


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


def _describe(path: Path, stimuli: Stimuli, design: Design, digests: list[str]) -> dict[str, Any]:
    # Relative, so that a study and its folder can be moved together.
    folder = (
        stimuli.folder and Path(os.path.relpath(stimuli.folder, path.resolve().parent)).as_posix()
    )
    return {"kind": stimuli.kind, "folder": folder, "digests": digests, "design": asdict(design)}


def _absent(study: Study) -> list[str]:
    return list(study.session.metadata.get(KEY, {}).get("absent", []))


def _found_again(study: Study) -> Stimuli:
    before, absent = study.stimuli, set(_absent(study))
    if before.folder is None:
        return before._replace(names=tuple(name for name in before.names if name not in absent))
    if not before.folder.is_dir():
        raise InputError(
            f"the items of {study.path} were in {before.folder}; give their place with --items"
        )
    return read_stimuli(before.folder)


def _resume(
    study: Study,
    stimuli: Stimuli,
    design: Design,
    options: dict[str, Any],
    features: Path | None,
    agree: Callable[[Changes], bool],
) -> None:
    session, roster = study.session, study.engine.state.roster
    changes = Changes.between(roster, _absent(study), stimuli.names)
    if any(changes):
        _check_agreed(study, stimuli, changes, agree)
    stimuli._replace(names=(*changes.new, *changes.back)).check_files()
    rows = features_of_the_new(features, roster, stimuli.names, changes.new)
    names = [*study.stimuli.names, *changes.new]
    stored = _describe(study.path, stimuli, design, _digests(study, stimuli, names))
    if absent := {*_absent(study), *changes.missing} - {*changes.back}:
        stored["absent"] = sorted(absent)
    items = dict(zip(study.stimuli.names, roster.names, strict=True))

    def change() -> None:
        if any(changes):
            assert isinstance(session, Session)
            session.add([*changes.new, *map(items.__getitem__, changes.back)], features=rows)
            session.retire([items[name] for name in changes.missing])
        session.configure(**options, metadata=session.metadata | {KEY: stored})

    study.engine.transaction(change)


def _check_agreed(
    study: Study, stimuli: Stimuli, changes: Changes, agree: Callable[[Changes], bool]
) -> None:
    state, news = study.engine.state, f"the items have changed since {study.path} began: {changes}"
    if stimuli.kind != study.stimuli.kind or len(changes.missing) == len(state.roster.active):
        raise InputError(f"{news}. These are other items altogether; start a new study file")
    if not state.strategy.flexible:
        raise InputError(
            f"{news}; put them back as they were, or start a new study file. Only the strategies "
            "bayes and random, in a study of a map, can add and retire items"
        )
    if not agree(changes):
        raise InputError(
            f"{news}. --update-items adds the new ones and retires the missing ones, and keeps "
            "every answer; or put them back as they were"
        )


def _digests(study: Study, stimuli: Stimuli, names: list[str]) -> list[str]:
    """For each of these names. A file that is gone keeps its digest, in case it comes back."""
    stored = study.session.metadata.get(KEY, {}).get("digests", [])
    before = dict(zip(names, stored, strict=False))
    now = dict(zip(stimuli.names, stimuli.digests(), strict=False))
    # A file that no answer is about may be mended, since a broken one cannot be answered about.
    judged = (names[index] for index in np.unique(study.session.answers().rows))
    if swapped := [n for n in judged if before.get(n) and now.get(n, before[n]) != before[n]]:
        raise InputError(
            f"the items have changed since {study.path} began: "
            f"{describe(swapped, 'has other content')}; put it back as it was. Under another name, "
            "the new content can be added as an item of its own"
        )
    return [now.get(name) or before.get(name, "") for name in names] if now else []
