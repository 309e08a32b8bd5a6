"""The status of each question: who holds it, who has had it, and what became of it.

    Asked ──> OPEN ──Answered──> ANSWERED ──Withdrawn──> WITHDRAWN
               │ └───Skipped───> SKIPPED
            Released
               v
            RELEASED ──Answered, Skipped──> as above
               └───────Surplus──> SURPLUS

A question never returns to a status, so its last one follows from its events in any order.

A question *stands* while it is open, answered or skipped. Only then does it take up its job, count
towards its role's share, and count as had by its participant. So releasing or withdrawing it gives
all three back.
"""

from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Protocol, TypeVar

import numpy as np

from frft_engine.answers.kinds.base import Kind
from frft_engine.answers.table import PRACTICE
from frft_engine.answers.table import SURPLUS as SURPLUS_ROLE
from frft_engine.common.arrays import Ints, Mask, grouped
from frft_engine.engine import events as ev
from frft_engine.engine.log import Log

K = TypeVar("K")


class Status(IntEnum):
    OPEN = 0
    RELEASED = 1
    SKIPPED = 2
    ANSWERED = 3
    SURPLUS = 4
    WITHDRAWN = 5


OPEN, RELEASED, SKIPPED, ANSWERED, SURPLUS, WITHDRAWN = Status
STANDING = OPEN, ANSWERED, SKIPPED

# event: (the status it leads to, those it may come from), in the order in which they can happen
TRANSITIONS: dict[Any, tuple[Status, tuple[Status, ...]]] = {
    ev.Released: (RELEASED, (OPEN,)),
    ev.Skipped: (SKIPPED, (OPEN, RELEASED)),
    ev.Answered: (ANSWERED, (OPEN, RELEASED)),
    ev.Surplus: (SURPLUS, (RELEASED,)),
    ev.Withdrawn: (WITHDRAWN, (ANSWERED,)),
}


class Questions(Protocol):
    """The questions asked so far, by id: the part of `Leases` that callers of the engine read."""

    open: dict[int, ev.Asked]

    def __len__(self) -> int: ...

    def asked(self, question: int) -> ev.Asked: ...

    def answer(self, question: int) -> ev.Answered | ev.Surplus | None: ...

    def held_by(self, participant: str | None) -> list[int]:
        """The participant's open questions, oldest first."""

    def answered_by(self, participant: str | None) -> list[int]:
        """The questions whose answers count for the participant, in the order of the answers."""

    def last_answered_by(self, participant: str | None) -> int | None:
        """The last of those, if there is one."""


@dataclass
class Counts:
    """Running totals, so that no caller has to scan the log. A count of zero has no key."""

    answered: int  # the answers that count: not imported, surplus or withdrawn
    given: Counter[tuple[str | None, str | None]]  # answers by participant and role, surplus too
    imported: Counter[tuple[str | None, str | None]]  # imported answers, likewise
    asked: Counter[str | None]  # questions by participant, whatever became of them


class Leases(Questions):
    """The status of every question, with indexes by participant and by role.

    An event must be in the log when it is applied here, and still be when it is taken back.
    """

    def __init__(self, log: Log, kind: Kind) -> None:
        self._log, self._kind = log, kind
        status = _statuses(log)
        self.status = bytearray(status.tobytes())
        self.open = {q: log.event(ev.Asked, q) for q in np.flatnonzero(status == OPEN).tolist()}
        # These two leave out practice, which is free of the budget.
        self.paid = 0  # answered questions
        self.reserved = sum(asked.role != PRACTICE for asked in self.open.values())  # open ones
        self.standing_by_role: Counter[str | None] = Counter()
        self.skipped: Counter[int] = Counter()  # by key
        self._held: defaultdict[str | None, set[int]] = defaultdict(set)
        self._had: defaultdict[str | None, Counter[int]] = defaultdict(Counter)  # by key
        self._answered: defaultdict[str | None, list[int]] = defaultdict(list)  # withdrawn ones too
        self._answer_rows = _answer_rows(log)
        self._load(status)
        self.counts = self._count(status)

    def _load(self, status: Ints) -> None:
        log, standing = self._log, np.isin(status, STANDING)
        keys = self._kind.keys(log.items(ev.Asked, "shown", self._kind.width))
        roles, askers = log.codes(ev.Asked, "role"), log.codes(ev.Asked, "participant")
        answered = log.numbers(ev.Answered, "question")
        answerers = log.codes(ev.Answered, "participant")
        importers, texts = log.codes(ev.Imported, "participant"), log.texts

        for code, count in enumerate(np.bincount(roles[standing]).tolist()):
            self.standing_by_role[texts[code]] = count
        self.skipped.update(keys[status == SKIPPED].tolist())
        for question, asked in self.open.items():
            self._held[asked.participant].add(question)
        for code, questions in grouped(askers).items():
            self._had[texts[code]].update(keys[questions[standing[questions]]].tolist())
        imported = self._kind.keys(log.items(ev.Imported, "row", self._kind.width))
        for code, rows in grouped(importers).items():
            self._had[texts[code]].update(imported[rows].tolist())

        # An answer belongs to whoever gave it, and to whoever it was asked of if that is another.
        by_another = answerers != askers[answered]
        owners = np.r_[askers[answered], answerers[by_another]]
        rows = np.r_[np.arange(len(answered)), np.flatnonzero(by_another)]
        for code, places in grouped(owners).items():
            self._answered[texts[code]] = answered[np.sort(rows[places])].tolist()
        for code, places in grouped(answerers[by_another]).items():
            questions = answered[by_another][places]
            self._had[texts[code]].update(keys[questions[standing[questions]]].tolist())

    def _count(self, status: Ints) -> Counts:
        log, answered = self._log, self._log.numbers(ev.Answered, "question")
        counts = status[answered] == ANSWERED
        roles = log.codes(ev.Asked, "role")[answered[counts]]
        given = _pairs(log, log.codes(ev.Answered, "participant")[counts], roles)
        self.paid = sum(count for (_, role), count in given.items() if role != PRACTICE)
        given.update((who, SURPLUS_ROLE) for who in log.column(ev.Surplus, "participant"))
        importers, roles = (log.codes(ev.Imported, field) for field in ("participant", "role"))
        asked = Counter(log.column(ev.Asked, "participant"))
        return Counts(int(counts.sum()), given, _pairs(log, importers, roles), asked)

    def __len__(self) -> int:
        return len(self.status)

    def asked(self, question: int) -> ev.Asked:
        return self.open.get(question) or self._log.event(ev.Asked, question)

    def answer(self, question: int) -> ev.Answered | ev.Surplus | None:
        if self.status[question] == ANSWERED:
            return self._log.event(ev.Answered, self._answer_rows[question])
        if self.status[question] == SURPLUS:
            return self._log.event(ev.Surplus, self._answer_rows[question])
        return None

    def last_answer(self, question: int) -> ev.Answered | ev.Surplus | None:
        """As `answer`, but a withdrawn one too."""
        if self.status[question] == WITHDRAWN:
            return self._log.event(ev.Answered, self._answer_rows[question])
        return self.answer(question)

    def held_by(self, participant: str | None) -> list[int]:
        return sorted(self._held.get(participant, ()))

    def answered_by(self, participant: str | None) -> list[int]:
        return [q for q in self._answered.get(participant, ()) if self.status[q] == ANSWERED]

    def last_answered_by(self, participant: str | None) -> int | None:
        latest_first = reversed(self._answered.get(participant, ()))
        return next((q for q in latest_first if self.status[q] == ANSWERED), None)

    def times_had(self, participant: str | None, key: int) -> int:
        return self._had[participant][key] if participant in self._had else 0

    def had_by(self, participant: str | None) -> list[int]:
        return list(self._had.get(participant, ()))

    def where(self, *statuses: Status) -> Mask:
        return np.isin(np.frombuffer(bytes(self.status), np.uint8), statuses)

    def count_imported(self, answer: ev.Imported, change: int) -> None:
        _add(self.counts.imported, (answer.participant, answer.role), change)
        _add(self._had[answer.participant], self._kind.key(answer.row), change)

    def ask(self, asked: ev.Asked) -> None:
        self.status.append(RELEASED)  # a status that is in no count, for `move` to start from
        self._answer_rows.append(0)
        _add(self.counts.asked, asked.participant, 1)
        self.move(len(self.status) - 1, asked, OPEN)

    def take_back_ask(self, asked: ev.Asked) -> None:
        self.move(len(self.status) - 1, asked, RELEASED)
        _add(self.counts.asked, asked.participant, -1)
        del self.status[-1], self._answer_rows[-1]

    def apply(self, event: ev.Transition, asked: ev.Asked) -> None:
        question, (status, sources) = event.question, TRANSITIONS[type(event)]
        if self.status[question] not in sources:
            raise _impossible(question, status)
        if status in (ANSWERED, SURPLUS):
            self._answer_rows[question] = self._log.count(type(event)) - 1
        if isinstance(event, ev.Answered):
            for owner in {asked.participant, event.participant}:
                self._answered[owner].append(question)
        self.move(question, asked, status)

    def take_back(self, event: ev.Transition, asked: ev.Asked, before: int) -> None:
        self.move(event.question, asked, before)
        if isinstance(event, ev.Answered):
            for owner in {asked.participant, event.participant}:
                self._answered[owner].pop()

    def move(self, question: int, asked: ev.Asked, status: int) -> None:
        """Set a status, and update every count and index. Moving back restores them."""
        before, self.status[question] = self.status[question], status
        if before == OPEN:
            del self.open[question]
            self._held[asked.participant].remove(question)
        if status == OPEN:
            self.open[question] = asked
            self._held[asked.participant].add(question)
        if asked.role != PRACTICE:
            self.reserved += (status == OPEN) - (before == OPEN)
            self.paid += (status == ANSWERED) - (before == ANSWERED)
        if change := (status in STANDING) - (before in STANDING):
            self.standing_by_role[asked.role] += change
            _add(self._had[asked.participant], self._kind.key(asked.shown), change)
        if change := (status == SKIPPED) - (before == SKIPPED):
            _add(self.skipped, self._kind.key(asked.shown), change)
        if change := (status == ANSWERED) - (before == ANSWERED):
            self.counts.answered += change
            answerer = self._log.column(ev.Answered, "participant")[self._answer_rows[question]]
            _add(self.counts.given, (answerer, asked.role), change)
            if answerer != asked.participant:
                _add(self._had[answerer], self._kind.key(asked.shown), change)
        if change := (status == SURPLUS) - (before == SURPLUS):
            answerer = self._log.column(ev.Surplus, "participant")[self._answer_rows[question]]
            _add(self.counts.given, (answerer, SURPLUS_ROLE), change)


def _pairs(log: Log, first: Ints, second: Ints) -> Counter[tuple[str | None, str | None]]:
    """Count the pairs of texts in two columns of their codes."""
    texts = log.texts
    pairs, counts = np.unique(first.astype(np.int64) * len(texts) + second, return_counts=True)
    names = ((texts[pair // len(texts)], texts[pair % len(texts)]) for pair in pairs.tolist())
    return Counter(dict(zip(names, counts.tolist(), strict=True)))


def _add(counts: Counter[K], key: K, change: int) -> None:
    """A key is in `counts` only while its count is above zero."""
    if count := counts.get(key, 0) + change:
        counts[key] = count
    else:
        del counts[key]


def _statuses(log: Log) -> Ints:
    """The statuses of all questions at once, checked as `Leases.apply` would check them."""
    status, changed_at = np.zeros(log.count(ev.Asked), np.int8), log.positions(ev.Asked)
    for event_type, (target, sources) in TRANSITIONS.items():
        questions, positions = log.numbers(event_type, "question"), log.positions(event_type)
        once = np.bincount(questions.clip(max=len(status)))[questions] == 1
        possible = once & np.isin(status[questions], sources) & (changed_at[questions] < positions)
        if not possible.all():
            raise _impossible(questions[possible.argmin()], target)
        status[questions], changed_at[questions] = target, positions
    return status


def _answer_rows(log: Log) -> "array[int]":
    """For each question that has an answer, its row in the log's table of those."""
    rows = np.zeros(log.count(ev.Asked), np.intc)
    for event_type in ev.Answered, ev.Surplus:
        rows[log.numbers(event_type, "question")] = np.arange(log.count(event_type))
    return array("i", rows.tobytes())


def _impossible(question: int, status: Status) -> ValueError:
    return ValueError(f"question {question} cannot become {status.name.lower()}")
