"""Takes in answers that were given elsewhere: in any order, in part, or again.

A `Reply` names its question. The first one settles that question, under its answerer's id. A second
participant's gets a copy of the question, and counts too. The same participant's is a repeat, or,
if it differs, surplus. An answer with no question id is logged as `Imported`: see `repeats`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

import numpy as np

from frft_engine.answers.kinds.base import Kind, Shown
from frft_engine.answers.table import (
    Answers,
    Reply,
    Submission,
    choices_of,
    is_tie,
    milliseconds_of,
    where,
)
from frft_engine.common.settings import EXCLUDED
from frft_engine.engine import events as ev
from frft_engine.engine import repeats
from frft_engine.engine.engine import Engine
from frft_engine.engine.erasure import ALIASES
from frft_engine.engine.holders import COPIES, FORGOTTEN, mark
from frft_engine.engine.leases import ANSWERED, OPEN, RELEASED, WITHDRAWN
from frft_engine.engine.repeats import LONG_RUN, SHORT_RUN


@dataclass
class Tally:
    """What became of the answers of one import."""

    counted: int = 0
    surplus: int = 0  # kept, but not counted
    repeated: int = 0  # stored already
    erased: int = 0  # left out
    participants: set[str] = field(default_factory=set)  # of those that were stored
    renamed: dict[str, str] = field(default_factory=dict)  # to the id that they are stored under


def take(
    engine: Engine,
    submissions: Sequence[Submission],
    others: Sequence[Answers],
    replace: bool = False,
) -> Tally:
    """Log what is new, inside a transaction. `others` have no question ids, and the roster's items.

    With `replace`, a participant's other answer to a question takes the place of their stored one.
    """
    tally = Tally()
    for answers in others:
        new = where(answers, repeats.are_new(answers, engine.answers()))
        engine.append(*events_of(new, engine.settings[EXCLUDED]))
        tally.counted += len(new.shown)
        tally.repeated += len(answers.shown) - len(new.shown)
        tally.participants.update(filter(None, new.participants))
    if submissions:  # a settler starts by going through all imported answers
        settler = _Settler(engine, tally, replace)
        for submission in submissions:
            settler.take(submission)
    return tally


def events_of(answers: Answers, excluded: tuple[str, ...] = ()) -> list[ev.Event]:
    """For answers whose items are the roster's. Their exclusions add to those that there are."""
    rows = np.where(is_tie(answers)[:, None], answers.shown, answers.rows).tolist()
    details = answers.participants, answers.roles, choices_of(answers), milliseconds_of(answers)
    events: list[ev.Event] = [
        ev.Imported(tuple(row), who or None, role, choice, time)
        for row, who, role, choice, time in zip(rows, *details, strict=True)
    ]
    if {*answers.excluded} - {*excluded}:
        events.append(ev.Configured({EXCLUDED.name: EXCLUDED.checked(excluded + answers.excluded)}))
    return events


class _Stored(NamedTuple):
    """An answer to a question or to one of its copies. It may be surplus, or withdrawn."""

    question: int
    participant: str | None
    picks: Shown
    response_time: int | None


class _Settler:
    """Logs replies, one participant at a time."""

    def __init__(self, engine: Engine, tally: Tally, replace: bool) -> None:
        self._engine, self._leases, self._kind = engine, engine.state.leases, engine.kind
        self._tally, self._replace = tally, replace
        self._copies = defaultdict[int, list[int]](list)  # by original
        for (_, copy), original in engine.attachments(COPIES).items():
            self._copies[original].append(copy)
        self._forgotten = {key for _, key in engine.attachments(FORGOTTEN)}
        self._known = {who for who, _ in engine.counts.given}
        self._without_ids = defaultdict[str, Counter[int]](Counter)  # hashes, by participant
        if engine.counts.imported:
            imported = where(every := engine.answers(), every.question_ids < 0)
            hashes = repeats.hashes(self._kind, imported.shown, imported.outcome)
            for who, answer in zip(imported.participants, hashes, strict=True):
                self._without_ids[who][answer] += 1

    def take(self, submission: Submission) -> None:
        if self._was_erased(submission):
            self._tally.erased += len(submission.replies)
            return
        who = self._stored_name(submission)
        if who and submission.participant and who != submission.participant:
            self._tally.renamed[submission.participant] = who
        self._known.add(who)
        for reply in self._not_imported_without_ids(submission.replies, who):
            self._take_reply(reply, who)

    def _take_reply(self, reply: Reply, who: str | None) -> None:
        engine, picks = self._engine, _picks(self._kind, reply.shown, reply.choice)
        own = [each for each in self._answers_to(reply.question) if each.participant == who]
        # A sort has gone on from its answer, so only `undo` can take that back.
        if self._replace and not engine.strategy.plans_sorts:
            own = [each for each in own if self._leases.status[each.question] == ANSWERED]
            engine.append(*(ev.Withdrawn(each.question) for each in own if each.picks != picks))
            own = [each for each in own if each.picks == picks]
        if any(each.picks == picks for each in own):
            self._tally.repeated += 1
            return
        question = self._question_for(reply, who, is_surplus=bool(own))
        answer = question, reply.choice, who, reply.response_time, engine.now()
        if own:
            engine.append(ev.Released(question), ev.Surplus(*answer))
            self._tally.surplus += 1
        else:
            engine.append(ev.Answered(*answer))
            self._tally.counted += 1
        if who:
            self._tally.participants.add(who)

    def _question_for(self, reply: Reply, who: str | None, is_surplus: bool) -> int:
        """The reply's own question; or a copy, if that is taken or was shown in another layout."""
        engine, original = self._engine, reply.question
        asked, status = self._leases.asked(original), self._leases.status[original]
        is_due = status in (OPEN, RELEASED, WITHDRAWN) and not is_surplus
        is_usable = status != WITHDRAWN and asked.participant not in ALIASES
        if is_due and is_usable and asked.shown == reply.shown:
            return original
        if status == OPEN:
            engine.release(original)
        # A sort may have left the path on which it asked a question that was withdrawn since.
        job = asked.job if is_due and (is_usable or not engine.state.sorting_of(asked)) else None
        engine.pose(asked._replace(job=job, shown=reply.shown, participant=who))
        self._copies[original].append(copy := len(self._leases) - 1)
        engine.attach(COPIES, who or "", copy, original)
        return copy

    def _answers_to(self, original: int) -> list[_Stored]:
        found = []
        for question in original, *self._copies.get(original, ()):
            if answer := self._leases.last_answer(question):
                picks = _picks(self._kind, self._leases.asked(question).shown, answer.choice)
                found.append(_Stored(question, answer.participant, picks, answer.response_time))
        return found

    # Three ways in which a file that is read again may not look like the first time.

    def _was_erased(self, submission: Submission) -> bool:
        """Erasing leaves a `mark` on a wave's questions, and an alias on any others."""
        if submission.participant and submission.participant in self._known:
            return False
        marks = [mark(name) for name in (submission.participant, *submission.other_ids) if name]
        questions = [reply.question for reply in submission.replies]
        if any((question, own) in self._forgotten for question in questions for own in marks):
            return True
        return any(self._leases.asked(question).participant in ALIASES for question in questions)

    def _stored_name(self, submission: Submission) -> str | None:
        """The id to store them under: their own, unless their answers show that it misleads."""
        name = submission.participant
        shared = defaultdict[str | None, list[tuple[Reply, _Stored]]](list)
        for reply in submission.replies:
            for stored in self._answers_to(reply.question):
                shared[stored.participant].append((reply, stored))
        if name in shared and submission.is_named:
            return name
        for other, pairs in shared.items():
            agrees = all(_picks(self._kind, a.shown, a.choice) == b.picks for a, b in pairs)
            times = [(a.response_time, b.response_time) for a, b in pairs]
            if agrees and _is_one_person(submission, other or "", times):
                return other
        # Files may all have one name. Then only the response times tell their people apart.
        timed = [(a.response_time, b.response_time) for a, b in shared.get(name, ())]
        if sum(None not in pair and pair[0] != pair[1] for pair in timed) >= SHORT_RUN:
            numbered = (f"{name} ({number})" for number in count(2))
            return next(each for each in numbered if each not in self._known)
        return name

    def _not_imported_without_ids(self, replies: list[Reply], who: str | None) -> list[Reply]:
        """Less those that came earlier with no ids. That shows by one set holding all the other."""
        if not (earlier := self._without_ids.get(who or "")):
            return replies
        shown = np.array([reply.shown for reply in replies])
        choices = np.array([reply.choice for reply in replies])
        hashes = repeats.hashes(self._kind, shown, self._kind.outcome_of_choices(choices))
        common = earlier & Counter(hashes)
        if common.total() < max(SHORT_RUN, min(len(replies), earlier.total())):
            return replies
        new = []
        for reply, answer in zip(replies, hashes, strict=True):
            if common[answer] <= 0 or self._answers_to(reply.question):
                new.append(reply)
                continue
            common[answer] -= 1
            self._tally.repeated += 1
            if reply.question in self._leases.open:
                self._engine.release(reply.question)
        return new


def _is_one_person(
    submission: Submission, other: str, times: list[tuple[int | None, int | None]]
) -> bool:
    """They gave the same answers as `other`, in these times. But two careful people may do so."""
    known = [pair for pair in times if None not in pair]
    if any(own != theirs for own, theirs in known):
        return False
    if len({*known}) >= SHORT_RUN:
        return True
    if len(times) < min(SHORT_RUN, len(submission.replies)):
        return False
    name = submission.participant or ""
    # A spreadsheet drops the zeros at the start of a number.
    if other.lstrip("0") in (each.lstrip("0") for each in (name, *submission.other_ids)):
        return True
    if submission.is_named:
        return False
    own, theirs = ({*re.findall(r"\w+", each)} for each in (name, other))  # as in "ann (1)"
    return own <= theirs or theirs <= own or len(times) >= LONG_RUN or not submission.other_ids


def _picks(kind: Kind, shown: Shown, choice: int) -> Shown:
    """The items that an answer names, in turn; none for a tie."""
    options = shown[-kind.options :]
    return () if kind.is_tie(choice) else tuple(options[at] for at in kind.positions(choice))
