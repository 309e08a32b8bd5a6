"""What strategies have planned. A job is a single question, or a sort (see `sortings`).

A single question has no object of its own: it is a row of items, and a count of the standing
questions (see `leases`) that were asked for it. It is *free* while that count is zero, unless the
items have changed since it was planned.
"""

from bisect import bisect_left, insort
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np

from frft_engine.answers.kinds.base import Kind, Shown
from frft_engine.common.arrays import NONE, Ints, grouped
from frft_engine.engine import events as ev
from frft_engine.engine.item_column import ItemColumn
from frft_engine.engine.leases import STANDING, Leases
from frft_engine.engine.log import Log
from frft_engine.engine.roster import Roster
from frft_engine.engine.sortings import (
    ChangingSorting,
    FixedSorting,
    Sorting,
    as_verdicts,
    started,
)
from frft_engine.strategies.protocol import SortJob


def planned(work: Ints | SortJob) -> ev.Planned:
    if isinstance(work, SortJob):
        return ev.Planned((tuple(work) if work.known else work[:3],))
    return ev.Planned(ItemColumn(work.T.tolist()))


class Jobs:
    """Every job planned so far, by number."""

    def __init__(self, log: Log, kind: Kind, roster: Roster, leases: Leases) -> None:
        self._no_question = (NONE,) * kind.width
        self._planned = ItemColumn([[]] * kind.width)  # each job's question; a sort has none
        sort_jobs: dict[int, SortJob] = {}
        for plan in log.each(ev.Planned):
            sort_jobs |= self._append(plan.jobs)
        self.sorts = _replayed(sort_jobs, log, kind) if sort_jobs else {}
        for job, order in log.each(ev.Sorted):
            self.changing(job).end(order)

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
        return self._planned[job]

    def questions(self, jobs: Sequence[int], kind: Kind) -> Ints:
        return np.array([self.question(job) for job in jobs], int).reshape(len(jobs), kind.width)

    def is_free(self, job: int) -> bool:
        return job >= self._cancelled and not self._standing[job]

    def unfinished_sorts(self) -> list[Sorting]:
        return [sorting for sorting in self.sorts.values() if not sorting.has_ended]

    def changing(self, job: int) -> ChangingSorting:
        if not isinstance(sorting := self.sorts[job], ChangingSorting):
            raise TypeError(f"{sorting.job.sort} logs no result")
        return sorting

    def add(self, jobs: ev.NewJobs) -> None:
        start = len(self._planned)
        self._standing += [0] * len(jobs)
        for number, job in self._append(jobs).items():
            self.sorts[number] = started(number, job)
        self.free += (job for job in range(start, len(self._planned)) if job not in self.sorts)

    def _append(self, jobs: ev.NewJobs) -> dict[int, SortJob]:
        """Give these jobs the next numbers. Returns the sorts among them."""
        if isinstance(jobs, ItemColumn):
            self._planned.extend(jobs)
            return {}
        sorts = {number: SortJob(*job) for number, job in enumerate(jobs, len(self._planned))}
        for _ in sorts:
            self._planned.append(self._no_question)
        return sorts

    def take_back(self, count: int) -> None:
        start = len(self._planned) - count
        del self._planned[start:]
        del self._standing[start:]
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


def _replayed(sorts: dict[int, SortJob], log: Log, kind: Kind) -> dict[int, Sorting]:
    """Give each sort its answers, and check that a fixed one asks what the log says it did."""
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

    def replay(sorting: Sorting, answers: Ints, withdrawals: Ints) -> None:
        """Only withdrawals make the answers' order matter."""
        cuts = np.searchsorted(answered_at[answers], withdrawn_at[withdrawals])
        *stretches, last = np.split(answers, cuts)
        for stretch, question in zip(stretches, withdrawn[withdrawals].tolist(), strict=True):
            sorting.record(as_verdicts(*verdicts(stretch)))
            sorting.forget(tuple(rows[question, -2:].tolist()), question)
        sorting.record(as_verdicts(*verdicts(last)))
        sorting.advance()

    replayed = {}
    for number, job in sorts.items():
        sorting = replayed[number] = started(number, job)
        answers, withdrawals = answers_of.get(number, nothing), withdrawals_of.get(number, nothing)
        if not isinstance(sorting, FixedSorting):
            replay(sorting, answers, withdrawals)
            continue
        if (
            number != max(sorts)
            and not len(withdrawals)
            and sorting.fast_forward(*verdicts(answers))
        ):
            reached, _ = verdicts(answers)
        else:
            replay(sorting, answers, withdrawals)
            reached = np.fromiter(chain.from_iterable(sorting.reached()), int).reshape(-1, 2)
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
