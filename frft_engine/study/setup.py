"""Start a study or resume it."""

import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from frft_engine.answers.kinds import kind_of
from frft_engine.answers.kinds.two_options import PAIR, TRIPLET
from frft_engine.api.base import new_record, wrap
from frft_engine.api.session import Session, warn_of_budget
from frft_engine.api.sorter import Sorter
from frft_engine.common.errors import InputError
from frft_engine.common.settings import METADATA
from frft_engine.engine import evidence
from frft_engine.engine.engine import Engine
from frft_engine.engine.log import Record
from frft_engine.storage import homes, snapshot
from frft_engine.storage.base import StudyExists
from frft_engine.storage.homes import Home
from frft_engine.strategies import registry
from frft_engine.study import earlier, metadata
from frft_engine.study.changes import Changes, describe, features_by_name, features_of_the_new
from frft_engine.study.design import SESSION_OPTIONS, Design
from frft_engine.study.inspection import check_files
from frft_engine.study.metadata import KEY
from frft_engine.study.spelling import located, respelt
from frft_engine.study.stimuli import MEDIA, TEXT, Stimuli, read_stimuli

FIXED = "question", "options", "picks", "strategy", "dim", "seed"
DEFAULT_STRATEGY = "bayes"
# People are promised a quota, so a study of a map does not end by itself unless its owner asks.
MAP_DEFAULTS = {"holdout": 0.1, "min_gain": 0}
RESTART_THE_OTHERS = (
    "the study's items or design have changed; its other servers take no answers until restarted"
)


class Study(NamedTuple):
    home: Home
    engine: Engine
    session: Session | Sorter  # over that engine
    design: Design
    stimuli: Stimuli

    @classmethod
    def of(cls, home: Home, engine: Engine) -> "Study":
        """As stored. A session that was made in Python has text items and the default design."""
        session = wrap(Sorter, engine) if engine.state.kind is PAIR else wrap(Session, engine)
        stored = metadata.stored(engine.state)
        kind, names = stored.get("kind", TEXT), tuple(map(str, engine.state.roster.names))
        folder = _found_from(home, stored["folder"]) if kind == MEDIA else None
        design = Design.checked(stored.get("design", {}), engine.state.kind)
        return cls(home, engine, session, design, Stimuli(kind, names, folder))

    @classmethod
    def read(cls, home: Home, rescued: bytes | None = None) -> "Study":
        """`rescued` is a snapshot, to stand in for a study that has gone."""
        engine = snapshot.decode(rescued) if rescued else homes.load(home, readonly=True)
        return cls.of(home, engine)

    def with_folder(self, folder: Path | None) -> "Study":
        """Each machine that shares a study may keep its items in a place of its own."""
        return self._replace(stimuli=self.stimuli._replace(folder=folder and folder.resolve()))

    def design_with(self, changes: dict[str, Any]) -> Design:
        return Design.checked(asdict(self.design) | changes, self.engine.state.kind)

    def copy_to(self, home: Home) -> None:
        """Whole, and still leading to the folder of its items."""
        copy = Engine(self.engine.record())
        folder = self.stimuli.folder and _seen_from(home, self.stimuli.folder)
        if folder != metadata.stored(copy.state).get("folder"):
            copy.configure({METADATA.name: metadata.changed(copy.state, {"folder": folder})})
        homes.create(home, copy.record()).close()

    def active_files(self) -> dict[str, Path]:
        retired = {self.stimuli.names[item] for item in self.engine.state.roster.retired}
        return {name: file for name, file in self.stimuli.files().items() if name not in retired}


def open_study(
    home: Home,
    stimuli: Stimuli | None,
    given: dict[str, Any],
    features: Path | None = None,
    agree: Callable[[Changes], bool] = lambda changes: False,
    answers: Home | None = None,
    shared: bool = False,
    encoding: str | None = None,
) -> Study:
    """`given` has settings of the session and of the design. The study remembers them.

    If items have come or gone, `agree` says whether to add and retire them.
    """
    fixed = {name: given[name] for name in FIXED if name in given}
    options = {name: given[name] for name in SESSION_OPTIONS if name in given}
    changes = {name: value for name, value in given.items() if name not in fixed | options}
    if not homes.exists(home):
        record = _first_record(home, stimuli, fixed | options, changes, features, answers, encoding)
        with suppress(StudyExists):  # another server was quicker
            engine = homes.create(home, record, shared=shared)
            if engine.state.kind is not PAIR:
                warn_of_budget(engine)
            return Study.of(home, engine)
    engine = homes.load(home, shared=shared)
    try:
        study = Study.of(home, engine)
        _refuse_other(study, fixed)
        if answers:
            _refuse_other_answers(study, answers, fixed, encoding)
        design = study.design_with(changes)
        stimuli = stimuli or _found_again(study)
        before = metadata.setup(engine.state)
        _resume(study, stimuli, design, options, features, agree, encoding)
        if engine.is_shared and before.design and metadata.setup(engine.state) != before:
            warnings.warn(RESTART_THE_OTHERS, stacklevel=2)
        return Study.of(home, engine).with_folder(stimuli.folder)
    except BaseException:
        engine.close()
        raise


def _first_record(
    home: Home,
    stimuli: Stimuli | None,
    options: dict[str, Any],
    design: dict[str, Any],
    features: Path | None,
    answer_file: Home | None,
    encoding: str | None,
) -> Record:
    answers, origin = None, {}
    if answer_file:
        answers = earlier.read_earlier(
            answer_file, options.get("question"), options.get("picks"), encoding
        )
        options, origin = (
            earlier.kind_settings(answers) | options,
            {"answers": earlier.fingerprint(answers)},
        )
        stimuli = stimuli or earlier.stimuli_of(answers)
        answers = earlier.about(stimuli, answers, answer_file)
    if stimuli is None:
        raise InputError(f"there is no study {home}; to start one, give --items or --demo")
    kind = kind_of(options.pop("question", TRIPLET.name), options)
    strategy, names = options.pop("strategy", DEFAULT_STRATEGY), stimuli.names
    stored = _describe(home, stimuli, Design.checked(design, kind), stimuli.digests()) | origin
    if answers is not None and kind is PAIR and registry.named(PAIR.name, strategy).plans_sorts:
        raise InputError(f"{strategy} cannot start from earlier answers; use --strategy bayes")
    check_files(stimuli.files())
    if kind is not PAIR:
        options = registry.in_use(kind.name, strategy, MAP_DEFAULTS) | options
    options[METADATA.name] = {KEY: stored}
    rows = features_by_name(features, names, encoding) if features else None
    return new_record(kind.name, names, strategy, options, answers, rows)


def _refuse_other(study: Study, fixed: dict[str, Any]) -> None:
    settings = study.engine.state.settings
    stored = {"question": settings.question, "strategy": settings.strategy, **settings.values}
    for name, value in fixed.items():
        if name not in stored:
            raise InputError(f"{study.home} asks {settings.question} questions; leave --{name} out")
        if stored[name] != value:
            raise InputError(
                f"{study.home} has {name} {stored[name]}, which cannot change to {value}; "
                f"leave --{name} out, or start a new study file"
            )


def _refuse_other_answers(
    study: Study, file: Home, fixed: dict[str, Any], encoding: str | None
) -> None:
    began_with = metadata.stored(study.engine.state).get("answers")
    is_same = False
    # Reading the study's own file by another way would drop SQLite's locks on it.
    if began_with and not homes.are_one(file, study.home):
        answers = earlier.read_earlier(
            file, study.engine.state.kind.name, fixed.get("picks"), encoding
        )
        is_same = earlier.fingerprint(answers) == began_with
    if not is_same:
        raise InputError(
            f"{study.home} did not begin with the answers in {file}, and only a new study can take "
            "them; leave --answers out, or start a new study file"
        )


def _seen_from(home: Home, folder: Path) -> str:
    """From a file it is relative, so that a study and its folder can be moved together."""
    if isinstance(home, Path):
        with suppress(ValueError):  # on Windows, no relative path leads to another drive
            return Path(os.path.relpath(folder, home.resolve().parent)).as_posix()
    return folder.absolute().as_posix()


def _found_from(home: Home, folder: str) -> Path:
    return located(home.resolve().parent if isinstance(home, Path) else Path(), folder).resolve()


def _describe(home: Home, stimuli: Stimuli, design: Design, digests: list[str]) -> dict[str, Any]:
    folder = stimuli.folder and _seen_from(home, stimuli.folder)
    return {"kind": stimuli.kind, "folder": folder, "digests": digests, "design": asdict(design)}


def _absent(study: Study) -> list[str]:
    return list(metadata.stored(study.engine.state).get("absent", []))


def _found_again(study: Study) -> Stimuli:
    before, absent = study.stimuli, set(_absent(study))
    if before.folder is None:
        return before._replace(names=tuple(name for name in before.names if name not in absent))
    if not before.folder.is_dir():
        raise InputError(
            f"the items of {study.home} were in {before.folder}; give their place with --items"
        )
    return read_stimuli(before.folder)


def _resume(
    study: Study,
    stimuli: Stimuli,
    design: Design,
    options: dict[str, Any],
    features: Path | None,
    agree: Callable[[Changes], bool],
    encoding: str | None,
) -> None:
    session, roster = study.session, study.engine.state.roster
    stimuli = stimuli._replace(names=respelt(stimuli.names, study.stimuli.names))
    changes = Changes.between(roster, _absent(study), stimuli.names)
    if any(changes):
        _check_agreed(study, stimuli, changes, agree)
    judged = {
        study.stimuli.names[item] for item in np.unique(evidence.answers(study.engine.state).rows)
    }
    resting = {study.stimuli.names[item] for item in roster.retired} - {*changes.back}
    in_use = stimuli._replace(names=tuple(name for name in stimuli.names if name not in resting))
    check_files(in_use.files(), judged)
    rows = features_of_the_new(features, roster, stimuli.names, changes.new, encoding)
    names = [*study.stimuli.names, *changes.new]
    described = {
        **_describe(study.home, stimuli, design, _digests(study, in_use, names, judged)),
        "absent": sorted({*_absent(study), *changes.missing} - {*changes.back}),
    }
    items = dict(zip(study.stimuli.names, roster.names, strict=True))

    def change() -> None:
        if changes.new:
            assert isinstance(session, Session)
            session.add(changes.new, features=rows)
        study.engine.bring_back(tuple(items[name] for name in changes.back))
        if changes.missing:
            study.engine.retire(tuple(items[name] for name in changes.missing))
        session.configure(**options, metadata=metadata.changed(study.engine.state, described))

    study.engine.transaction(change)


def _check_agreed(
    study: Study, stimuli: Stimuli, changes: Changes, agree: Callable[[Changes], bool]
) -> None:
    state, news = study.engine.state, f"the items have changed since {study.home} began: {changes}"
    if stimuli.kind != study.stimuli.kind or len(changes.missing) == len(state.roster.active):
        raise InputError(f"{news}. These are other items altogether; start a new study file")
    if not (state.strategy.flexible if changes.new else state.strategy.retires):
        raise InputError(
            f"{news}; put them back as they were, or start a new study file. Only the strategies "
            "bayes and random can retire items, and only in a study of a map can they add any"
        )
    if not agree(changes):
        raise InputError(
            f"{news}. --update-items adds the new ones and retires the missing ones, and keeps "
            "every answer; or put them back as they were"
        )


def _digests(study: Study, stimuli: Stimuli, names: list[str], judged: set[str]) -> list[str]:
    """For each of these names. A file out of use keeps its digest, in case it comes back."""
    stored = metadata.stored(study.engine.state).get("digests", [])
    before = dict(zip(names, stored, strict=False))
    now = dict(zip(stimuli.names, stimuli.digests(), strict=False))
    # A file that no answer is about may be mended, since a broken one cannot be answered about.
    if swapped := [
        n for n in sorted(judged) if before.get(n) and now.get(n, before[n]) != before[n]
    ]:
        raise InputError(
            f"the items have changed since {study.home} began: "
            f"{describe(swapped, 'has other content')}; put it back as it was, or take it out and "
            "give --update-items. Under another name, new content can be an item of its own"
        )
    return [now.get(name) or before.get(name, "") for name in names] if now else []
