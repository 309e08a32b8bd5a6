"""The input of `compare`: two groups' answers, checked and then pooled for the permutation test."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from frft_engine.answers.read.cells import text_of
from frft_engine.answers.table import Answers, informative, ordered
from frft_engine.api.inputs import as_answers, is_table
from frft_engine.common import checks
from frft_engine.common.arrays import NONE, columns_of
from frft_engine.common.errors import InputError
from frft_engine.common.wording import listed
from frft_engine.evaluation.coverage import remarks
from frft_engine.evaluation.models import AnyData, data_of
from frft_engine.evaluation.permutation import LEVEL, Labels
from frft_engine.evaluation.pulls import HABITS

UNNAMED = "first", "second"
MAX_PARTICIPANTS = 5_000  # the test holds a matrix of participants by participants
MAX_PULLS = 200_000_000  # participants × items × dimensions


class Group(NamedTuple):
    name: str
    answers: Answers  # less those of excluded participants
    items: dict[str, Any]  # those that the answers mention, by their names as text
    participants: set[str]


class Groups(NamedTuple):
    """Two groups that can be compared, with notes on what was left out."""

    first: Group
    second: Group
    notes: list[str]

    @property
    def both(self) -> tuple[Group, Group]:
        return self.first, self.second

    @property
    def shared_items(self) -> list[str]:
        return [name for name in self.first.items if name in self.second.items]


def checked_groups(first: Any, second: Any, by: Any, names: Any) -> Groups:
    if (second is None) == (by is None):
        raise InputError("give either two sets of answers, or one set and by=")
    chosen = None if names is None else _two_names(names)
    if second is None:
        groups = _split(_included(first), _labels(by), chosen)
    else:
        one, other = chosen or UNNAMED
        groups = Groups(_group(one, _included(first)), _group(other, _included(second)), [])
    _check_comparable(groups)
    return groups._replace(notes=[*groups.notes, *_remarks(groups)])


def _included(given: Any) -> Answers:
    if not is_table(given):
        raise InputError(
            "compare takes Answers, from Session.answers or read_answers, or a DataFrame; "
            f"not {type(given).__name__}"
        )
    answers = as_answers(given)
    return answers.without(answers.excluded)


def _two_names(names: Any) -> tuple[str, str]:
    texts = list(map(text_of, names)) if isinstance(names, list | tuple) else []
    if not len(texts) == len(set(texts) - {""}) == 2:
        raise InputError(f"groups must be two different names, not {checks.quoted(names)}")
    return texts[0], texts[1]


def _labels(by: Any) -> dict[str, str]:
    if not callable(getattr(by, "items", None)) or getattr(by, "ndim", 1) != 1:  # a Series will do
        raise InputError(f"by must map each participant to a group, not {checks.quoted(by)}")
    labels: dict[str, str] = {}
    for person, label in (map(text_of, entry) for entry in by.items()):
        if person and label and labels.setdefault(person, label) != label:
            raise InputError(f"participant {person!r} is in both {labels[person]!r} and {label!r}")
    return labels


def _split(answers: Answers, labels: dict[str, str], chosen: tuple[str, str] | None) -> Groups:
    counts = Counter(answers.participants[informative(answers)])
    people = sorted(counts)
    if not any(people):
        raise InputError("the answers do not say who gave them, so they cannot be put in groups")
    sizes = Counter(labels[person] for person in people if person in labels)
    if not sizes:
        raise InputError(
            f"no participant has a group: the answers are by {listed(people)}, "
            f"and the groups are of {listed(list(labels)) or 'nobody'}"
        )
    found = sorted(sizes)
    if len(found) == 1:
        raise InputError(f"there is only one group, {found[0]!r}")
    if chosen is None and len(found) > 2:
        raise InputError(
            f"there are {len(found):,} groups: {listed(found)}; choose two by --groups or groups="
        )
    one, other = chosen or found
    if unknown := [name for name in (one, other) if name not in sizes]:
        raise InputError(f"there is no group {unknown[0]!r} among {listed(found)}")
    notes = []
    if others := [name for name in found if name not in (one, other)]:
        count = sum(sizes[name] for name in others)
        notes.append(f"participants of other groups, left out: {count:,}, in {listed(others)}")
    if lost := [person for person in people if person and person not in labels]:
        notes.append(f"participants with no group, left out: {len(lost):,} ({listed(lost)})")
    if anonymous := counts[""]:
        notes.append(f"answers with no participant, left out: {anonymous:,}")

    def group(name: str) -> Group:
        everyone = set(answers.participants)
        return _group(name, answers.without(p for p in everyone if labels.get(p) != name))

    return Groups(group(one), group(other), notes)


def _group(name: str, answers: Answers) -> Group:
    columns, kept = answers.kind.columns, informative(answers)
    if not kept.any():
        raise InputError(f"group {name!r} has no answers")
    rows, _ = checks.answer_rows(ordered(answers)[kept], columns, len(answers.items))
    mentioned = [answers.items[index] for index in np.unique(rows)]
    items = {str(item): item for item in mentioned}  # a file has 7 where a session may have "7"
    if len(items) < len(mentioned):
        twin = Counter(map(str, mentioned)).most_common(1)[0][0]
        raise InputError(f"group {name!r} has two items that are spelt {twin!r}")
    return Group(name, answers, items, set(answers.participants[kept]) - {""})


def _check_comparable(groups: Groups) -> None:
    first, second = groups.both
    one, other = (group.answers.kind.description for group in groups.both)
    if one != other:
        raise InputError(
            f"the groups must have had one kind of question, but {first.name!r} had {one} "
            f"and {second.name!r} had {other}"
        )
    if (count := len(groups.shared_items)) < 3:
        raise InputError(
            f"the groups share {count} items, and need at least 3. Items are matched by name: "
            + "; ".join(f"{each.name!r} has {listed(list(each.items))}" for each in groups.both)
        )


def _remarks(groups: Groups) -> list[str]:
    """Notes on each group's answers and unshared items. A note on both groups appears once."""
    found, shared = [remarks(group.answers) for group in groups.both], set(groups.shared_items)
    notes = [remark for remark in found[0] if remark in found[1]]
    for group, own, others in zip(groups.both, found, found[::-1], strict=True):
        notes += [f"in {group.name!r}, {remark}" for remark in own if remark not in others]
        if alone := [item for name, item in group.items.items() if name not in shared]:
            notes.append(
                f"items that only {group.name!r} has, left out of the test with the answers that "
                f"name them: {len(alone):,} ({listed(alone)})"
            )
    return notes


class Pool(NamedTuple):
    """Both groups' testable answers as one set, with the labels that the test permutes."""

    data: AnyData
    labels: Labels
    sizes: tuple[int, int]  # each group's number of participants
    notes: list[str]
    obstacle: str | None  # why there can be no test


def data_about(group: Group, items: Sequence[str]) -> AnyData:
    """The answers that name only these items, which are numbered in this order."""
    place = {name: at for at, name in enumerate(items)}
    places = np.array([place.get(str(item), NONE) for item in group.answers.items], np.int32)
    data = data_of(group.answers)
    data = replace(data, n=len(items), rows=places[data.rows])
    return data.where((data.rows != NONE).all(axis=1))


def joined(first: AnyData, second: AnyData) -> AnyData:
    """Both sets of answers as one. Participants stay apart, even if they have the same id."""
    second = replace(second, who=second.who + len(first.names))
    columns: dict[str, Any] = {
        name: np.concatenate([column, getattr(second, name)])
        for name, column in columns_of(first).items()
    }
    names = *(f"1 {name}" for name in first.names), *(f"2 {name}" for name in second.names)
    return replace(first, **columns, names=names)


def pooled(groups: Groups, paired: bool) -> Pool:
    notes: list[str] = []
    first, second = (_testable(group, groups.shared_items, notes) for group in groups.both)
    twice = sorted(set(first.names) & set(second.names)) if paired else []
    if twice:
        notes.append(
            f"ids that both groups have, each taken for one person who took part twice: "
            f"{len(twice):,} ({listed(twice)}); the test holds even if they are different people"
        )
    pairs = np.array([np.searchsorted(each.names, twice) for each in (first, second)]).T
    data, sizes = joined(first, second), (len(first.names), len(second.names))
    labels = Labels(np.repeat([True, False], sizes), pairs + np.array([0, sizes[0]]))
    return Pool(data, labels, sizes, notes, _obstacle(groups, labels, sizes))


def check_size(data: AnyData, dim: int) -> None:
    people = len(data.names)
    if (most := min(MAX_PARTICIPANTS, MAX_PULLS // (data.n * dim))) < people:
        raise InputError(
            f"with these items and dimensions the test takes up to {most:,} participants, and "
            f"there are {people:,}; compare a random sample of them"
        )


def _testable(group: Group, items: Sequence[str], notes: list[str]) -> AnyData:
    """The answers of named participants who gave enough of them. Adds notes on the others."""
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


def _obstacle(groups: Groups, labels: Labels, sizes: tuple[int, int]) -> str | None:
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
