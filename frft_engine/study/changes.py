"""Changes to a study's items between one start and the next, and the checks that they must pass.

Items may come and go if the owner agrees. What stands for an item (its file, its text or its
features) may not change once answers depend on it.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from frft_engine.common.errors import InputError
from frft_engine.common.wording import listed
from frft_engine.engine import Engine
from frft_engine.models.features import Table, checked
from frft_engine.study import metadata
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

    def check(
        self, engine: Engine, is_same_kind: bool, agree: Callable[["Changes"], bool], news: str
    ) -> None:
        """Refuse them unless the study allows them and its owner agrees. `news` opens messages."""
        if not is_same_kind or len(self.missing) == len(engine.roster.active):
            raise InputError(f"{news}. These are other items altogether; start a new study file")
        if not (engine.strategy.flexible if self.new else engine.strategy.retires):
            raise InputError(
                f"{news}; put them back as they were, or start a new study file. Only the "
                "strategies bayes and random can add and retire items"
            )
        if not agree(self):
            raise InputError(
                f"{news}. --update-items adds the new ones and retires the missing ones, and keeps "
                "every answer; or put them back as they were"
            )


def new_contents(
    engine: Engine, before: Stimuli, now: Stimuli, judged: Collection[str], news: str
) -> dict[str, Any]:
    """The digests and texts to store. An item out of use keeps its own, in case it comes back.

    Only an item that is not `judged` may change, which lets the owner mend a broken one.
    """
    old = dict(zip(before.names, metadata.stored(engine).get("digests", []), strict=False))
    found = dict(zip(now.names, now.digests(), strict=False))
    altered = {name for name in found if old.get(name) and old[name] != found[name]}
    # Rating or tagging a photo changes its file, but not what is shown.
    old_looks = metadata.stored(engine).get("looks", {})
    untouched = old_looks.keys() - altered
    looks = old_looks | now.without(untouched).looks()
    altered -= {name for name, look in old_looks.items() if look and look == looks[name]}
    altered |= {name for name in now.names if now.text(name) != before.text(name)}
    if names := [name for name in now.names if name in altered and name in judged]:
        raise InputError(
            f"{news}: {listed(names, most=3)} {'has' if len(names) == 1 else 'have'} other content "
            "than was judged; put it back as it was, or take it out. Under another name, new "
            "content can be an item of its own"
        )
    digests = dict.fromkeys(before.names, "") | old | found  # in the order of the items
    stored: dict[str, Any] = {"digests": list(digests.values()) if found else []}
    if looks:
        stored["looks"] = looks
    if before.texts or now.texts:
        texts = {**before.texts, **{name: now.text(name) for name in now.names}}
        stored["texts"] = {name: text for name, text in texts.items() if text != name}
    return stored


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
