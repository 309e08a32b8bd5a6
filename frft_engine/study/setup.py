"""`Study`, and how one is started or resumed from the items and settings that its owner gives."""

import os
import secrets
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from frft_engine.answers.kinds import kind_of
from frft_engine.answers.kinds.ordering import PAIR, Ordering
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.table import Answers, informative
from frft_engine.api.base import new_record, wrap
from frft_engine.api.session import Session, warn_of_budget
from frft_engine.api.sorter import Sorter
from frft_engine.common.errors import InputError
from frft_engine.common.settings import METADATA
from frft_engine.common.wording import listed
from frft_engine.engine import Engine
from frft_engine.engine.log import Record
from frft_engine.models.features import Table
from frft_engine.sorts.protocol import SortFunction
from frft_engine.sorts.registry import NEWEST, is_own
from frft_engine.storage import homes, snapshot
from frft_engine.storage.base import StudyExists
from frft_engine.storage.homes import Home
from frft_engine.strategies import registry
from frft_engine.study import controls, metadata
from frft_engine.study.changes import Changes, features_by_name, features_of_the_new, new_contents
from frft_engine.study.design import SESSION_OPTIONS, Design
from frft_engine.study.roll import Roll
from frft_engine.study.stimuli import (
    MEDIA,
    TEXT,
    Stimuli,
    as_items,
    check_files,
    located,
    read_stimuli,
)

FIXED = "question", "options", "picks", "strategy", "sort", "seed"  # once a study has started
DEFAULT_STRATEGY = "bayes"
# People are promised a quota, so a study of a map does not end by itself unless its owner asks.
MAP_DEFAULTS = {"holdout": 0.1, "min_gain": 0}
RESTART_THE_OTHERS = (
    "the study's items or design have changed; its other servers take no answers until restarted"
)


class Study(NamedTuple):
    """A stored session, together with its design and the stimuli of its items."""

    home: Home
    engine: Engine
    session: Session | Sorter  # over that engine
    design: Design
    stimuli: Stimuli

    @classmethod
    def of(cls, home: Home, engine: Engine) -> "Study":
        """As stored. A session that was made in Python has text items and the default design."""
        session = (
            wrap(Sorter, engine) if isinstance(engine.kind, Ordering) else wrap(Session, engine)
        )
        stored = metadata.stored(engine)
        kind, names = stored.get("kind", TEXT), tuple(map(str, engine.roster.names))
        folder = _found_from(home, stored["folder"]) if kind == MEDIA else None
        stimuli = Stimuli(kind, names, folder, stored.get("texts", {}), stored.get("encoding"))
        design = Design.checked(stored.get("design", {}), engine.kind)
        return cls(home, engine, session, design, stimuli)

    @classmethod
    def read(cls, home: Home, rescued: bytes | None = None) -> "Study":
        """Open it read-only. `rescued` is a snapshot, to stand in for a study that has gone."""
        engine = snapshot.decode(rescued) if rescued else homes.load(home, readonly=True)
        return cls.of(home, engine)

    def with_folder(self, folder: Path | None) -> "Study":
        """The study with its files in this folder. Machines that share one may each have theirs."""
        return self._replace(stimuli=replace(self.stimuli, folder=folder and folder.resolve()))

    def with_files(self, given: Stimuli | None) -> "Study":
        """Likewise, and with the texts of those files, which a study does not store."""
        if not (given and given.folder):
            return self
        return self._replace(stimuli=replace(self.stimuli, folder=given.folder, texts=given.texts))

    def design_with(self, changes: dict[str, Any]) -> Design:
        return Design.checked(asdict(self.design) | changes, self.engine.kind)

    def copy_to(self, home: Home) -> None:
        """Copy all of it, and adjust the path to its folder so that the copy finds the files."""
        copy = Engine(self.engine.record())
        folder = self.stimuli.folder and _seen_from(home, self.stimuli.folder)
        if folder != metadata.stored(copy).get("folder"):
            copy.configure({METADATA.name: metadata.changed(copy, {"folder": folder})})
        homes.create(home, copy.record()).close()

    def retired_names(self) -> set[str]:
        return {self.stimuli.names[item] for item in self.engine.roster.retired}


class Earlier(NamedTuple):
    """Answers for a new study to start from, and where they were read."""

    place: Home
    answers: Answers

    def fingerprint(self) -> str:
        """A study stores this, so that the command that started it can also resume it."""
        rows = [tuple(map(str, row)) for row in self.answers]
        return sha256(repr(rows).encode()).hexdigest()[:16]

    def about(self, stimuli: Stimuli) -> Answers:
        """The answers, with the study's own names for the items."""
        items = as_items(list(map(str, self.answers.items)), stimuli.names)
        answers, known = replace(self.answers, items=items), set(stimuli.names)
        if unknown := [name for name in _named(answers) if name not in known]:
            raise InputError(
                f"{self.place} has answers about items that the study lacks: "
                f"{listed(unknown, str)}. Its own have names such as {stimuli.names[0]!r}; add "
                "those items, or take out those rows"
            )
        return answers


def _named(answers: Answers) -> tuple[str, ...]:
    used = np.unique(answers.shown[informative(answers)])
    return tuple(str(answers.items[index]) for index in used)


def open_study(
    home: Home,
    stimuli: Stimuli | None,
    settings: dict[str, Any],
    *,
    features: Table | None = None,
    earlier: Earlier | None = None,
    agree: Callable[[Changes], bool] = lambda changes: False,
    shared: bool = False,
    own_sort: SortFunction | None = None,
) -> Study:
    """Start the study at `home`, or resume it if it exists.

    `settings` are those of the session and of the design, and the study remembers them. If items
    have come or gone, `agree` says whether to add and retire them.
    """
    design = dict(settings)
    settings = {name: design.pop(name) for name in (*FIXED, *SESSION_OPTIONS) if name in design}
    if not homes.exists(home):
        record = _first_record(home, stimuli, settings, design, features, earlier)
        if own_sort:
            Engine(record).use_sort(own_sort)  # so that a wrong one leaves no study behind
        with suppress(StudyExists):  # another server was quicker
            engine = homes.create(home, record, shared=shared)
            engine.own_sort = own_sort
            if not isinstance(engine.kind, Ordering):
                warn_of_budget(engine)
            return Study.of(home, engine).with_files(stimuli)
    engine = homes.load(home, shared=shared)
    try:
        study, before = Study.of(home, engine), metadata.setup(engine)
        _refuse_contradictions(study, settings, earlier)
        if own_sort:
            engine.use_sort(own_sort)
        engine.require_sort()
        stimuli = (stimuli or _found_again(study)).spelt_as(study.stimuli.names)
        _resume(study, stimuli, settings, study.design_with(design), features, agree)
        if engine.is_shared and before.design and metadata.setup(engine) != before:
            warnings.warn(RESTART_THE_OTHERS, stacklevel=2)
        return Study.of(home, engine).with_files(stimuli)
    except BaseException:
        engine.close()
        raise


def _first_record(
    home: Home,
    stimuli: Stimuli | None,
    settings: dict[str, Any],
    design: dict[str, Any],
    features: Table | None,
    earlier: Earlier | None,
) -> Record:
    """What a new study stores. Its question and items default to those of earlier answers."""
    settings, answers = dict(settings), None
    if earlier:
        stimuli = stimuli or Stimuli(TEXT, _named(earlier.answers))
        answers = earlier.about(stimuli)
        settings.setdefault("question", answers.kind.name)
        sizes = {each.name: getattr(answers.kind, each.name) for each in answers.kind.settings}
        settings = sizes | settings
    if stimuli is None:
        raise InputError(f"there is no study {home}; to start one, give --items or --demo")
    strategy = settings.pop("strategy", DEFAULT_STRATEGY)
    is_a_sort = strategy in NEWEST or is_own(strategy)
    usual = PAIR if is_a_sort or "top" in settings or design.get("ties") else TRIPLET
    kind = kind_of(settings.pop("question", usual.name), settings)
    stored = _described(home, stimuli, Design.checked(design, kind))
    check_files(stimuli.files())
    if not isinstance(kind, Ordering):
        settings = registry.in_use(kind.name, strategy, MAP_DEFAULTS) | settings
        if registry.named(kind.name, strategy).flexible:
            settings.setdefault("dim", "auto")
    stored["digests"] = stimuli.digests()
    stored["secret"] = secrets.token_hex(16)
    if looks := stimuli.looks():
        stored["looks"] = looks
    if stimuli.texts and not stimuli.folder:
        stored["texts"] = stimuli.texts
    if earlier:
        stored["answers"] = earlier.fingerprint()
    settings[METADATA.name] = {metadata.KEY: stored}
    features = features and features_by_name(features, stimuli.names)
    record = new_record(kind.name, stimuli.names, strategy, settings, answers, features)
    if design.get("checks"):
        registry.require_checks(record.settings)
    return record


def _refuse_contradictions(study: Study, settings: dict[str, Any], earlier: Earlier | None) -> None:
    """The command that started a study may be repeated, but not contradicted."""
    own = study.engine.settings
    stored = {"question": own.question, "strategy": own.strategy, **own.values}
    for name, value in settings.items():
        if name in (*FIXED, "dim") and name not in stored:
            cause = f"uses {own.strategy}" if name == "sort" else f"asks {own.question} questions"
            raise InputError(f"{study.home} {cause}; leave --{name} out")
        if is_own(value) and is_own(stored.get(name)):  # the function may have moved
            continue
        if name in FIXED and stored[name] != value:
            raise InputError(
                f"{study.home} has {name} {stored[name]}, which cannot change to {value}; "
                f"leave --{name} out, or start a new study file"
            )
    if earlier and earlier.fingerprint() != metadata.stored(study.engine).get("answers"):
        raise InputError(
            f"{study.home} did not begin with the answers in {earlier.place}, and only a new study "
            "can take them; leave --answers out, or start a new study file"
        )


def _resume(
    study: Study,
    stimuli: Stimuli,
    settings: dict[str, Any],
    design: Design,
    features: Table | None,
    agree: Callable[[Changes], bool],
) -> None:
    """Check what is given now against what is stored, and then store it in one transaction."""
    engine, session, before = study.engine, study.session, study.stimuli
    if design.checks:
        registry.require_checks(engine.settings)
    if stimuli.folder:  # the digests stand for its texts
        stimuli = replace(stimuli, texts={})
    news, absent = f"the items have changed since {study.home} began", _absent(study)
    changes = Changes.between(engine, absent, stimuli.names)
    if any(changes):
        changes.check(engine, stimuli.kind == before.kind, agree, f"{news}: {changes}")
    judged = {before.names[item] for item in np.unique(engine.answers().shown)}
    if not before.texts and not judged.isdisjoint(stimuli.texts):
        warnings.warn(
            f"{study.home} has answers that were given to its items' names, so it goes on showing "
            "the names; to show the list's texts, start a new study file",
            stacklevel=2,
        )
        stimuli = replace(stimuli, texts={})
    in_use = stimuli.without(study.retired_names() - {*changes.back})
    check_files(in_use.files(), judged)
    stored = _described(study.home, stimuli, design)
    stored |= new_contents(engine, before, in_use, judged, news)
    stored["absent"] = sorted({*absent, *changes.missing} - {*changes.back})
    features = features_of_the_new(features, engine, stimuli.names, changes.new)
    changeable = {name: value for name, value in settings.items() if name not in FIXED}
    items = dict(zip(before.names, engine.roster.names, strict=True))

    def change() -> None:
        if Roll(engine).has_had_visitors:
            controls.end_if_stopped(engine)  # before a change can lift the stop
        if changes.new:
            session.add(changes.new, features=features)
        engine.bring_back(tuple(items[name] for name in changes.back))
        if changes.missing:
            engine.retire(tuple(items[name] for name in changes.missing))
        stored["secret"] = metadata.secret(engine) or secrets.token_hex(16)
        session.configure(**changeable, metadata=metadata.changed(engine, stored))

    engine.transaction(change)


def _described(home: Home, stimuli: Stimuli, design: Design) -> dict[str, Any]:
    folder = stimuli.folder and _seen_from(home, stimuli.folder)
    described = {"kind": stimuli.kind, "folder": folder, "design": asdict(design)}
    return described | ({"encoding": stimuli.encoding} if stimuli.encoding else {})


def _absent(study: Study) -> list[str]:
    """The names that were missing from the folder or the list at the last start."""
    return list(metadata.stored(study.engine).get("absent", []))


def _found_again(study: Study) -> Stimuli:
    """The stimuli for a start without --items: the stored list, or what the folder holds now."""
    folder = study.stimuli.folder
    if folder is None:
        return study.stimuli.without(set(_absent(study)))
    if not folder.is_dir():
        raise InputError(
            f"the items of {study.home} were in {folder}; give their place with --items"
        )
    return read_stimuli(folder, before=study.stimuli)


def _seen_from(home: Home, folder: Path) -> str:
    """The folder as it is stored: relative to a study file, so that the two can move together."""
    if isinstance(home, Path):
        with suppress(ValueError):  # on Windows, no relative path leads to another drive
            return Path(os.path.relpath(folder, home.resolve().parent)).as_posix()
    return folder.absolute().as_posix()


def _found_from(home: Home, folder: str) -> Path:
    return located(home.resolve().parent if isinstance(home, Path) else Path(), folder).resolve()
