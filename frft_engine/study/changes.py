"""How a study's items differ from those now in its folder or list, and taking that in."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from frft_engine import features
from frft_engine.arrays import Floats
from frft_engine.engine.roster import Roster
from frft_engine.errors import InputError
from frft_engine.formats.feature_files import read_features


class Changes(NamedTuple):
    new: list[str]
    missing: list[str]
    back: list[str]  # those that were retired for being missing

    @classmethod
    def between(cls, roster: Roster, absent: Sequence[str], present: Sequence[str]) -> "Changes":
        """`absent` were missing the last time."""
        names, here = list(map(str, roster.names)), set(present)
        known = set(names)
        return cls(
            new=[name for name in present if name not in known],
            missing=[names[item] for item in roster.active if names[item] not in here],
            back=[name for name in absent if name in here],
        )

    def __str__(self) -> str:
        parts = (("is new", self.new), ("is missing", self.missing), ("is back", self.back))
        return ", ".join(describe(names, change) for change, names in parts if names)


def describe(names: list[str], change: str) -> str:
    return f"{names[0]!r} {change}" + (f" (and {len(names) - 1} more)" if len(names) > 1 else "")


def features_by_name(
    path: Path, present: Sequence[str], known: Sequence[str] = ()
) -> dict[str, Floats]:
    """A table may leave a file's suffix out, and need not hold the items that are known already."""
    given = read_features(path)
    if not isinstance(given, dict):
        return dict(zip(present, features.checked(given, present, name=str(path)), strict=True))
    names = dict.fromkeys([*known, *present])
    by_stem: dict[str, list[str]] = {}
    for name in names:
        by_stem.setdefault(name.rpartition(".")[0], []).append(name)
    full = {stem: own[0] for stem, own in by_stem.items() if len(own) == 1 and stem not in names}
    rows = {full.get(key, key): row for key, row in given.items()}
    if len(rows) < len(given):
        raise InputError(f"{path} names an item both with its suffix and without")
    left_out = set(known) - rows.keys()
    wanted = [name for name in names if name not in left_out]
    return dict(zip(wanted, features.checked(rows, wanted, name=str(path)), strict=True))


def features_of_the_new(
    path: Path | None, roster: Roster, present: Sequence[str], new: list[str]
) -> Floats | None:
    if path is None:
        if new and roster.features:
            raise InputError("the study's items have features; give the new ones' with --features")
        return None
    if roster.features is None:
        raise InputError("the study began without features; leave --features out")
    names, stored = list(map(str, roster.names)), roster.features.values
    rows = features_by_name(path, present, names)
    for name, before in zip(names, stored, strict=True):
        now = rows.get(name, before)
        # Loosely, since a model gives slightly different numbers from one run to the next.
        if now.shape != before.shape or np.abs(now - before).max() > 1e-3 * np.abs(before).max():
            raise InputError(f"{path}: the features of {name!r} are not those that the study has")
    return np.array([rows[name] for name in new]) if new else None
