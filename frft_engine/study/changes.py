"""Changes to a study's items between one start and the next, and the checks that they must pass.

Items may come and go if the owner agrees. What stands for an item (its file, its text or its
features) may not change once answers depend on it.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from frft_engine.common.errors import InputError
from frft_engine.common.wording import listed
from frft_engine.engine import Engine
from frft_engine.models.features import Table, checked
from frft_engine.study.stimuli import Stimuli, as_items


class Changes(NamedTuple):
    """How the names now in the folder or the list differ from the study's."""

    new: list[str]
    missing: list[str]
    back: list[str]  # those that were retired for being missing

    @classmethod
    def between(cls, engine: Engine, absent: Sequence[str], present: Sequence[str]) -> "Changes":
        """`absent` are the names that were missing at the last start."""
        names, here = list(map(str, engine.roster.names)), set(present)
        known = set(names)
        return cls(
            new=[name for name in present if name not in known],
            missing=[names[item] for item in engine.roster.active if names[item] not in here],
            back=[name for name in absent if name in here],
        )

    def __str__(self) -> str:
        return "; ".join(
            f"{listed(names, most=3)} {'is' if len(names) == 1 else 'are'} {change}"
            for change, names in self._asdict().items()
            if names
        )


def check_same_texts(before: Stimuli, now: Stimuli, judged: Collection[str], news: str) -> None:
    """Refuse another text for an item that answers are about. `news` opens the message."""
    altered = [name for name in now.names if name in judged and now.text(name) != before.text(name)]
    _refuse_other_content(altered, news)


def updated_digests(
    stored: Sequence[str], names: Sequence[str], now: Stimuli, judged: Collection[str], news: str
) -> list[str]:
    """A digest for each of `names`. A file out of use keeps its own, in case it comes back.

    Only a file that is not `judged` may change, which lets the owner mend a broken one.
    """
    before = dict(zip(names, stored, strict=False))
    found = dict(zip(now.names, now.digests(), strict=False))
    altered = [name for name in found if name in judged and before.get(name)]
    _refuse_other_content([name for name in altered if found[name] != before[name]], news)
    return [found.get(name) or before.get(name, "") for name in names] if found else []


def _refuse_other_content(names: list[str], news: str) -> None:
    if names:
        raise InputError(
            f"{news}: {listed(names, most=3)} {'has' if len(names) == 1 else 'have'} other content "
            "than was judged; put it back as it was, or take it out and give --update-items. Under "
            "another name, new content can be an item of its own"
        )


def features_by_name(table: Table, names: Sequence[str]) -> Table:
    """The table, with its labels spelt as the items' names are."""
    return replace(table, labels=as_items(table.labels, names))


def features_of_the_new(
    table: Table | None, engine: Engine, present: Sequence[str], new: list[str]
) -> Table | None:
    """The table may have rows for the other items too, which must then agree with the study's."""
    own = engine.roster.features
    if table is None:
        if new and own:
            raise InputError("the study's items have features; give the new ones' with --features")
        return None
    if own is None:
        raise InputError("the study began without features; leave --features out")
    names = list(map(str, engine.roster.names))
    table = features_by_name(table, [*names, *new])
    if not table.labels:
        # An array has a row for each item that is present, or is the one that the study began with.
        is_the_first = not new and table.count() != len(present)
        table = replace(table, labels=tuple(names if is_the_first else present))
        checked(replace(table, labels=()), table.labels)
    given = set(table.labels)
    old = [item for item, name in enumerate(names) if name in given]
    now = checked(table, [*new, *(names[item] for item in old)], own).values[len(new) :]
    # A model that computes features gives slightly different numbers from one run to the next.
    differs = ~np.isclose(now, own.values[old], rtol=1e-6, atol=0.01 * own.values.std(axis=0))
    if differs.any():
        name = names[old[differs.any(axis=1).argmax()]]
        raise InputError(f"{table.name}: the features of {name!r} are not those that the study has")
    return table
