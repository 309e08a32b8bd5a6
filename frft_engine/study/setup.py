"""Start a study or resume it. Its design and its stimuli are kept in the session's metadata."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from frft_engine.errors import InputError
from frft_engine.session.session import Session
from frft_engine.study.design import SESSION_OPTIONS, Design
from frft_engine.study.stimuli import MEDIA, TEXT, Stimuli, read_stimuli

KEY = "frft_study"
# People are promised a quota, so a study does not end by itself unless its owner asks for that.
DEFAULTS: dict[str, Any] = {"dim": 2, "strategy": "bayes", "seed": 0, "holdout": 0.1, "min_gain": 0}


class Study(NamedTuple):
    path: Path
    session: Session
    design: Design
    stimuli: Stimuli

    @classmethod
    def of(cls, path: Path, session: Session) -> "Study":
        """As stored. A session that was made in Python has text items and the default design."""
        stored = session.metadata.get(KEY, {})
        kind, names = stored.get("kind", TEXT), tuple(map(str, session.items))
        folder = (path.resolve().parent / stored["folder"]).resolve() if kind == MEDIA else None
        return cls(
            path, session, Design.checked(stored.get("design", {})), Stimuli(kind, names, folder)
        )


def open_study(
    path: Path, stimuli: Stimuli | None, fixed: dict[str, Any], changes: dict[str, Any]
) -> Study:
    """`fixed` may hold dim, strategy and seed. `changes` are to the design, and are remembered."""
    options = {name: changes[name] for name in SESSION_OPTIONS if name in changes}
    changes = {name: value for name, value in changes.items() if name not in options}
    if not path.exists():
        if stimuli is None:
            raise InputError(f"there is no study {path}; to start one, give --items or --demo")
        stored = _describe(path, stimuli, Design.checked(changes))
        stimuli.check_files()
        session = Session.create(
            path, stimuli.names, metadata={KEY: stored}, **DEFAULTS | fixed | options
        )
        return Study.of(path, session)
    session = Session.open(path)
    try:
        study = Study.of(path, session)
        stored = _resumed(study, stimuli, fixed, Design.checked(asdict(study.design) | changes))
        session.configure(**options, metadata=session.metadata | {KEY: stored})
        return Study.of(path, session)
    except BaseException:
        session.close()
        raise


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


def _resumed(
    study: Study, stimuli: Stimuli | None, fixed: dict[str, Any], design: Design
) -> dict[str, Any]:
    path, session, _, before = study
    for name, value in fixed.items():
        if (own := getattr(session, name)) != value:
            raise InputError(
                f"{path} has {name} {own}, which cannot change to {value}; leave --{name} out, "
                "or start a new study file"
            )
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
