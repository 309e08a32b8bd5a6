"""Two groups' answers as one set of data, with the labels that the test permutes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from frft_engine.api.given_groups import Group, Groups, listed
from frft_engine.embedding.data import Data
from frft_engine.errors import InputError
from frft_engine.evaluation.comparison import LEVEL
from frft_engine.evaluation.pulls import HABITS
from frft_engine.evaluation.relabelling import Labels
from frft_engine.observations import NONE

MAX_PARTICIPANTS = 5_000  # the test holds a number for every two
MAX_PULLS = 200_000_000  # participants × items × dimensions


class Pool(NamedTuple):
    data: Data
    labels: Labels
    notes: list[str]
    obstacle: str | None  # why there can be no test

    @property
    def sizes(self) -> tuple[int, int]:
        return int(self.labels.is_first.sum()), int((~self.labels.is_first).sum())


def data_about(group: Group, items: Sequence[str]) -> Data:
    """The answers that name only these items, which are numbered in this order."""
    place = {name: at for at, name in enumerate(items)}
    places = np.array([place.get(str(item), NONE) for item in group.answers.items], np.int32)
    data = Data.from_answers(group.answers)
    data = replace(data, n=len(items), rows=places[data.rows])
    return data.where((data.rows != NONE).all(axis=1))


def joined(first: Data, second: Data) -> Data:
    """The first one's participants come first. An id that is in both stands for two."""
    return replace(
        first,
        rows=np.r_[first.rows, second.rows],
        shown_first=np.r_[first.shown_first, second.shown_first],
        who=np.r_[first.who, second.who + len(first.names)],
        names=(*(f"1 {name}" for name in first.names), *(f"2 {name}" for name in second.names)),
    )


def pool(groups: Groups, paired: bool) -> Pool:
    notes: list[str] = []
    first, second = (_testable(group, groups.shared_items, notes) for group in groups.both)
    twice = sorted(set(first.names) & set(second.names)) if paired else []
    if twice:
        notes.append(
            f"ids that both groups have, each taken for one person who took part twice: "
            f"{len(twice):,} ({listed(twice)}); the test holds even if they are different people"
        )
    pairs = np.array([np.searchsorted(each.names, twice) for each in (first, second)]).T
    data, count = joined(first, second), len(first.names)
    labels = Labels(np.arange(len(data.names)) < count, pairs + np.array([0, count]))
    return Pool(data, labels, notes, _obstacle(groups, labels))


def check_size(data: Data, dim: int) -> None:
    people = len(data.names)
    if (most := min(MAX_PARTICIPANTS, MAX_PULLS // (data.n * dim))) < people:
        raise InputError(
            f"with these items and dimensions the test takes up to {most:,} participants, and "
            f"there are {people:,}; compare a random sample of them"
        )


def _testable(group: Group, items: Sequence[str], notes: list[str]) -> Data:
    """The answers of those who can be told apart, and have said enough. Adds to the notes."""
    data = data_about(group, items)
    counts = Counter(data.names[who] for who in data.who.tolist())
    if (anonymous := counts.pop("", 0)) and counts:
        notes.append(f"in {group.name!r}, answers with no participant, not tested: {anonymous:,}")
    fewest = HABITS // (data.kind.options - 1) + 1
    kept = sorted(name for name, count in counts.items() if count >= fewest)
    if brief := len(group.participants) - len(kept):
        notes.append(
            f"in {group.name!r}, participants with under {fewest} answers about shared items, "
            f"not tested: {brief:,}"
        )
    data = data.where(np.isin(data.names, kept)[data.who])
    return replace(data, who=np.unique(data.who, return_inverse=True)[1], names=tuple(kept))


def _obstacle(groups: Groups, labels: Labels) -> str | None:
    sizes = labels.is_first.sum(), (~labels.is_first).sum()
    for group, size in zip(groups.both, sizes, strict=True):
        if not group.participants:
            return f"Those of {group.name!r} do not say who gave them, and the test compares people"
        if size < 2:
            return (
                f"The test needs two participants or more in a group, and {group.name!r} has {size}"
            )
    if labels.least_p_value <= LEVEL:
        return None
    advice = "it takes at least 4 in each group"
    if len(labels.pairs):
        advice = (
            "it takes 6 who took part twice. If the ids that both groups have are of different "
            "people, say so with --unpaired, or paired=False"
        )
    return f"With {sizes[0]} and {sizes[1]} participants, p cannot reach {LEVEL}: {advice}"
