"""How a study's items differ from those now in its folder or list, and taking that in."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from frft_engine.api.features import read_features
from frft_engine.common.errors import InputError
from frft_engine.engine.roster import Roster
from frft_engine.models.features import Table, checked
from frft_engine.study.spelling import as_items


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


def features_by_name(path: Path, names: Sequence[str], encoding: str | None) -> Table:
    table = read_features(path, encoding)
    return replace(table, labels=as_items(table.labels, names))


def features_of_the_new(
    path: Path | None, roster: Roster, present: Sequence[str], new: list[str], encoding: str | None
) -> Table | None:
    """The file may have the other items too, but must then agree with the study."""
    if path is None:
        if new and roster.features:
            raise InputError("the study's items have features; give the new ones' with --features")
        return None
    if roster.features is None:
        raise InputError("the study began without features; leave --features out")
    names, stored = list(map(str, roster.names)), roster.features.values
    table = features_by_name(path, [*names, *new], encoding)
    if not table.labels:  # an array: of the items that are here, or still that of the study's own
        is_the_old = not new and table.count() != len(present)
        table = replace(table, labels=tuple(names if is_the_old else present))
        checked(replace(table, labels=()), table.labels)
    given = set(table.labels)
    old = [item for item, name in enumerate(names) if name in given]
    now = checked(table, [*new, *(names[item] for item in old)], roster.features).values
    # Loosely, since a model gives slightly different numbers from one run to the next.
    differs = ~np.isclose(now[len(new) :], stored[old], rtol=1e-6, atol=0.01 * stored.std(axis=0))
    if differs.any():
        name = names[old[differs.any(axis=1).argmax()]]
        raise InputError(f"{path}: the features of {name!r} are not those that the study has")
    return table
