"""What strategies have planned. A job is a single question, or a sort with one question at a time.

A single question has no object of its own: it is its entry in the log, and a count of the standing
questions (see `leases`) that were asked for it. It is *free* while that count is zero, unless the
items have changed since it was planned.
"""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from frft_engine.answers.kinds.base import Kind, Shown
from frft_engine.common.arrays import NONE, Ints, grouped
from frft_engine.engine import events as ev
from frft_engine.engine.leases import STANDING, Leases
from frft_engine.engine.log import Log
from frft_engine.engine.roster import Roster
from frft_engine.sorts.registry import SORTS
from frft_engine.strategies.protocol import SortJob, SortSoFar

TwoItems = tuple[int, int]


def _as_pairs(verdicts: Ints, questions: Ints) -> Iterable[tuple[TwoItems, int]]:
    winners, losers = verdicts.T.tolist()
    return zip(zip(winners, losers, strict=True), questions.tolist(), strict=True)


class Sorting:
    """A sort under way: its generator, and the verdicts that the generator has been sent.

    A generator cannot be saved or stepped back. So each pair that it yields is kept in a *trail*,
    and an undo only moves back along the trail. It is restarted only when a verdict changes.
    """

    def __init__(self, number: int, job: SortJob) -> None:
        self.number, self.job = number, job
        self._verdicts = dict.fromkeys(job.known, NONE)  # (winner, loser): the question behind it
        self._view: SortSoFar | None = None
        self._deferred: tuple[Ints, Ints] | None = None
        self._trail: list[TwoItems] = []
        self._at = 0  # the place on the trail
        self._order: list[int] = []
        self._restart()
        self.advance()

    @property
    def pair(self) -> TwoItems | None:
        """The pair that it waits for; None once it has ended."""
        return self._trail[self._at] if self._at < len(self._trail) else None

    def with_head(self, items: tuple[int, ...]) -> tuple[int, ...]:
        return items if self.job.head is None else (self.job.head, *items)

    def reached(self) -> list[TwoItems]:
        """The pairs that it has asked so far, the open one included."""
        return self._trail[: self._at + 1]

    def fast_forward(self, verdicts: Ints, questions: Ints) -> bool:
        """Run a new sort to its end, if it asks for exactly these verdicts in this order.

        It builds no trail until one is needed, since most sorts in a stored log never change again.
        """
        if self.job.known or not len(verdicts):
            return False
        replies, send, pair = bytearray(), self._generator.send, self._trail[0]
        try:
            for verdict in zip(*verdicts.T.tolist(), strict=True):
                reply = pair == verdict
                if not reply and pair != verdict[::-1]:
                    break
                replies.append(reply)
                pair = send(reply)
        except StopIteration as end:
            if len(replies) == len(verdicts):
                self._deferred, self._trail = (verdicts, questions), []
                order = np.array(end.value)
                self._view = SortSoFar(self.number, self.job, bytes(replies), len(replies), order)
                return True
        self._restart()
        return False

    def _lay_trail(self) -> None:
        if self._deferred:
            deferred, self._deferred = self._deferred, None
            self._restart()
            self.record(_as_pairs(*deferred))
            self.advance()

    def record(self, verdicts: Iterable[tuple[TwoItems, int]]) -> None:
        """Take in ((winner, loser), question), unless another answer to the pair came first."""
        self._lay_trail()
        known, self._view = self._verdicts, None
        for verdict, question in verdicts:
            if verdict[::-1] not in known:
                known.setdefault(verdict, question)

    def rests_on(self, verdict: TwoItems, question: int) -> bool:
        self._lay_trail()
        return self._verdicts.get(verdict) == question

    def forget(self, verdict: TwoItems, question: int) -> None:
        """Go back to before this answer. Later answers are used again where they come up."""
        if not self.rests_on(verdict, question):
            return
        del self._verdicts[verdict]
        self._view, either_way = None, (verdict, verdict[::-1])
        steps_back = reversed(range(self._at))
        self._at = next((at for at in steps_back if self._trail[at] in either_way), self._at)

    def advance(self) -> None:
        """Go on to the first pair that has no verdict."""
        known, trail, replies, at = self._verdicts, self._trail, self._replies, self._at
        while at < len(trail):
            reply = trail[at] in known
            if not reply and trail[at][::-1] not in known:
                break
            if at == len(replies):
                replies.append(reply)
                try:
                    trail.append(self._generator.send(reply))
                except StopIteration as end:
                    self._order = end.value
            elif replies[at] != reply:
                self._restart()
                return self.advance()
            at += 1
        self._at = at
        return None

    def _restart(self) -> None:
        self._generator = SORTS[self.job.sort](self.job.items)
        self._trail = [next(self._generator)]
        self._replies = bytearray()  # to each pair of the trail: did its first item win?
        self._at = 0

    def so_far(self) -> SortSoFar:
        if self._view is None:
            order = None if self.pair else np.array(self._order)
            questions = len(self._verdicts) - len(self.job.known)
            replies = bytes(self._replies[: self._at])
            self._view = SortSoFar(self.number, self.job, replies, questions, order)
        return self._view


def planned(work: Ints | SortJob) -> ev.Planned:
    if isinstance(work, SortJob):
        return ev.Planned((tuple(work) if work.known else work[:3],))
    return ev.Planned(tuple((ev.ONE, first, tuple(others)) for first, *others in work.tolist()))


class Jobs:
    """Every job planned so far, by number."""

    def __init__(self, log: Log, kind: Kind, roster: Roster, leases: Leases) -> None:
        self._planned = list(chain.from_iterable(log.column(ev.Planned, "jobs")))
        sort_jobs = _sorts_among(self._planned, 0)
        self.sorts = _replayed(sort_jobs, log, kind) if sort_jobs else {}

        jobs = log.numbers(ev.Asked, "job")
        if jobs.max(initial=NONE) >= len(self._planned):
            raise ValueError("a question is of a job that was never planned")
        covered = jobs[leases.where(*STANDING) & (jobs != NONE)]
        standing = np.bincount(covered, minlength=len(self._planned))
        self._standing: list[int] = standing.tolist()
        self._cancelled = _planned_for_other_items(log)  # jobs below this number are
        idle = np.flatnonzero(standing == 0).tolist()
        # The free single questions, oldest first.
        self.free = [job for job in idle if job >= self._cancelled and job not in self.sorts]

        roster.check(self.questions(self.free, kind))
        for sorting in self.sorts.values():
            roster.check(np.array([sorting.with_head(sorting.job.items)]))

    def question(self, job: int) -> Shown:
        """The items of a job that is a single question."""
        _, first, others = self._planned[job]
        return (first, *others)

    def questions(self, jobs: Sequence[int], kind: Kind) -> Ints:
        return np.array([self.question(job) for job in jobs], int).reshape(len(jobs), kind.width)

    def is_free(self, job: int) -> bool:
        return job >= self._cancelled and not self._standing[job]

    def unfinished_sorts(self) -> list[Sorting]:
        return [sorting for sorting in self.sorts.values() if sorting.pair]

    def add(self, jobs: Sequence[tuple[Any, ...]]) -> None:
        start = len(self._planned)
        self._planned += jobs
        self._standing += [0] * len(jobs)
        for number, job in _sorts_among(jobs, start).items():
            self.sorts[number] = Sorting(number, job)
        self.free += (job for job in range(start, len(self._planned)) if job not in self.sorts)

    def take_back(self, count: int) -> None:
        start = len(self._planned) - count
        del self._planned[start:], self._standing[start:]
        del self.free[bisect_left(self.free, start) :]
        self.sorts = {number: each for number, each in self.sorts.items() if number < start}

    def cancel_all(self) -> Callable[[], None]:
        """Offer none of the jobs planned so far again. Returns a function that undoes this."""
        before = self._cancelled, self.free
        self._cancelled, self.free = len(self._planned), []

        def take_back() -> None:
            self._cancelled, self.free = before

        return take_back

    def cover(self, job: int, change: int) -> None:
        """Count one more standing question for a job that is a single question, or one fewer."""
        if self.is_free(job):
            del self.free[bisect_left(self.free, job)]
        self._standing[job] += change
        if self.is_free(job):
            insort(self.free, job)


def _planned_for_other_items(log: Log) -> int:
    """How many jobs were planned before the items last changed."""
    changed_at = max(map(log.last, (ev.Added, ev.Described, ev.Retired)))
    plans = log.count(ev.Planned) - log.count_from(changed_at + 1, ev.Planned)
    return sum(map(len, log.column(ev.Planned, "jobs")[:plans]))


def _sorts_among(jobs: Sequence[tuple[Any, ...]], start: int) -> dict[int, SortJob]:
    return {number: SortJob(*job) for number, job in enumerate(jobs, start) if job[0] != ev.ONE}


def _replayed(sorts: dict[int, SortJob], log: Log, kind: Kind) -> dict[int, Sorting]:
    """Give each sort its answers, and check that it asks what the log says it did."""
    jobs, shown = log.numbers(ev.Asked, "job"), log.items(ev.Asked, "shown", kind.width)
    # The ids of the questions that were answered and withdrawn, in the order of those events.
    answered, withdrawn = (log.numbers(each, "question") for each in (ev.Answered, ev.Withdrawn))
    asked_at, answered_at, withdrawn_at = map(log.positions, (ev.Asked, ev.Answered, ev.Withdrawn))
    rows = shown.copy()
    outcome = kind.outcome_of_choices(log.numbers(ev.Answered, "choice"))
    rows[answered] = kind.rows(shown[answered], outcome)
    questions_of, answers_of, withdrawals_of = map(grouped, (jobs, jobs[answered], jobs[withdrawn]))
    nothing = np.zeros(0, int)

    def verdicts(answers: Ints) -> tuple[Ints, Ints]:
        return rows[answered[answers], -2:], answered[answers]

    def replay(sorting: Sorting, answers: Ints, withdrawals: Ints) -> Ints:
        """Returns the pairs that it reaches. Only withdrawals make the answers' order matter."""
        cuts = np.searchsorted(answered_at[answers], withdrawn_at[withdrawals])
        *stretches, last = np.split(answers, cuts)
        for stretch, question in zip(stretches, withdrawn[withdrawals].tolist(), strict=True):
            sorting.record(_as_pairs(*verdicts(stretch)))
            sorting.forget(tuple(rows[question, -2:].tolist()), question)
        sorting.record(_as_pairs(*verdicts(last)))
        sorting.advance()
        return np.fromiter(chain.from_iterable(sorting.reached()), int).reshape(-1, 2)

    replayed = {}
    for number, job in sorts.items():
        sorting = replayed[number] = Sorting(number, job)
        answers, withdrawals = answers_of.get(number, nothing), withdrawals_of.get(number, nothing)
        if (
            number != max(sorts)
            and not len(withdrawals)
            and sorting.fast_forward(*verdicts(answers))
        ):
            reached, _ = verdicts(answers)
        else:
            reached = replay(sorting, answers, withdrawals)
        # What was asked before a withdrawal may lie on a path that the sort has left.
        questions = questions_of.get(number, nothing)
        questions = questions[asked_at[questions] > withdrawn_at[withdrawals].max(initial=NONE)]
        _check_reached(questions, kind.keys(shown[questions]), _keys(sorting, reached, kind), job)
    return replayed


def _check_reached(questions: Ints, keys: Ints, reached: Ints, job: SortJob) -> None:
    if np.array_equal(keys, reached):  # the usual case, and much quicker to tell
        return
    if len(strays := questions[~np.isin(keys, reached)]):
        raise ValueError(f"question {strays[0]} is not the one that {job.sort} asks")


def _keys(sorting: Sorting, pairs: Ints, kind: Kind) -> Ints:
    questions = np.full((len(pairs), kind.width), sorting.job.head or 0)
    questions[:, -2:] = pairs
    return kind.keys(questions)
