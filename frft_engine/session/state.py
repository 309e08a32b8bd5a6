"""A session's state, and every transition of it. One `apply` serves live use and replay."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from enum import Enum, auto
from itertools import chain

import numpy as np

from frft_engine.answers import CHECK, HOLDOUT, PRACTICE
from frft_engine.arrays import Ints
from frft_engine.embedding.geometry import key
from frft_engine.session import events as ev
from frft_engine.session.ledger import Ledger
from frft_engine.session.runs import Run
from frft_engine.settings import Settings, checked_options
from frft_engine.strategies.protocol import EXHAUSTED, ONE, Evidence, FinishedSort


class Status(Enum):
    OPEN = auto()
    RELEASED = auto()
    ANSWERED = auto()
    SKIPPED = auto()
    WITHDRAWN = auto()


class State:
    """Raises ValueError, LookupError or TypeError on an event that no session could have logged."""

    def __init__(self, settings: Settings, events: Iterable[ev.Event] = ()) -> None:
        self.settings = settings
        self.step = 0
        self.stop: str | None = None
        self.estimate_at_stop: float | None = None
        self.imported: list[ev.Imported] = []
        self.asked_by_role: Counter[str] = Counter()  # without the released and the withdrawn
        self.epoch = 0  # counts the events that outdate a plan made in the background
        self.notes: dict[str, dict[str, int | None]] = {}
        self.runs: list[Run] = []
        self.sort_runs: list[int] = []
        self.waiting: set[int] = set()  # jobs that have not ended
        self.free: list[int] = []  # those of them that no open question carries, oldest first
        self.questions: list[ev.Asked] = []
        self.status: list[Status] = []
        self.answers: dict[int, ev.Answered] = {}  # by question, without the withdrawn
        self.open_count = 0
        self.open: defaultdict[str | None, dict[int, None]] = defaultdict(dict)
        self.history: defaultdict[str | None, list[int]] = defaultdict(list)
        self.seen: defaultdict[str | None, set[int]] = defaultdict(set)  # the keys of questions
        self.skipped: set[int] = set()
        self.fitted, self.held_out = Ledger(), Ledger()
        for event in events:
            self.apply(event)

    def apply(self, event: ev.Event) -> None:
        self.epoch += isinstance(event, ev.Planned | ev.Withdrawn | ev.Configured)
        match event:
            case ev.Asked():
                self._ask(event)
            case ev.Answered():
                self._answer(event)
            case ev.Planned(jobs):
                for job in jobs:
                    self._check_items(job.head, *job.items)
                    self.runs.append(Run(job))
                    self._refile(len(self.runs) - 1)
                    if job.kind != ONE:
                        self.sort_runs.append(len(self.runs) - 1)
                self.step += 1
                self.stop = None
            case ev.Stopped(reason, estimate):
                self.stop, self.estimate_at_stop = reason, estimate
            case ev.Released(question):
                asked = self._close(question, Status.RELEASED, Status.OPEN)
                self.asked_by_role[asked.role] -= 1
                self.seen[asked.participant].discard(self.key(asked))
                if asked.job is not None and self.runs[asked.job].holder == question:
                    self.runs[asked.job].holder = None
                    self._refile(asked.job)
            case ev.Skipped(question):
                asked = self._close(question, Status.SKIPPED, Status.OPEN, Status.RELEASED)
                self.skipped.add(self.key(asked))
                if asked.job is not None:
                    self.runs[asked.job].abandon()
                    self._refile(asked.job)
            case ev.Withdrawn(question):
                asked = self._close(question, Status.WITHDRAWN, Status.ANSWERED)
                self.asked_by_role[asked.role] -= 1
                del self.answers[question]
                (self.held_out if asked.role == HOLDOUT else self.fitted).withdraw(question)
                if asked.job is not None:
                    self.runs[asked.job].forget(options(asked), question)
                    self._refile(asked.job)
                self.stop = None
            case ev.Configured(changes):
                self.settings = replace(self.settings, **checked_options(changes))
                if changes.keys() - {"metadata"}:
                    self.stop = None
            case ev.Noted(participant, note, time):
                self.notes.setdefault(participant, {})[note] = time
            case ev.Imported(head, winner, loser, participant):
                self._check_items(head, winner, loser)
                self.imported.append(event)
                self.fitted.add((head, winner, loser), participant)
                self.seen[participant].add(key(head, winner, loser, self.settings.n))

    def _ask(self, event: ev.Asked) -> None:
        question = len(self.questions)
        if event.role == CHECK:  # one option is the head itself
            self._check_items(*{event.head, event.left, event.right})
        elif event.job is None:
            self._check_items(event.head, event.left, event.right)
        else:
            run = self.runs[event.job]
            if (run.job.head, run.pair) != (event.head, options(event)):
                raise ValueError(f"question {question} is not the one that {run.job.kind} asks")
            run.holder = question
            self._refile(event.job)
        self.stop = None if self.stop == EXHAUSTED else self.stop
        self.questions.append(event)
        self.status.append(Status.OPEN)
        self.open[event.participant][question] = None
        self.open_count += 1
        self.asked_by_role[event.role] += 1
        self.seen[event.participant].add(self.key(event))

    def _answer(self, event: ev.Answered) -> None:
        question = event.question
        late = self.status[question] is Status.RELEASED
        asked = self._close(question, Status.ANSWERED, Status.OPEN, Status.RELEASED)
        winner = asked.left if event.chose_left else asked.right
        self.answers[question] = event
        self.asked_by_role[asked.role] += late
        for participant in {asked.participant, event.participant}:
            self.history[participant].append(question)
            self.seen[participant].add(self.key(asked))
        if asked.role not in (CHECK, PRACTICE):
            table = self.held_out if asked.role == HOLDOUT else self.fitted
            table.add(triple(asked, event), event.participant, question, asked.job)
        if asked.job is not None:
            self.runs[asked.job].record(options(asked), winner, question)
            self._refile(asked.job)

    def _close(self, question: int, status: Status, *allowed_before: Status) -> ev.Asked:
        asked, before = self.questions[question], self.status[question]
        if question < 0 or before not in allowed_before:
            raise ValueError(f"question {question} cannot go from {before.name} to {status.name}")
        if before is Status.OPEN:
            del self.open[asked.participant][question]
            self.open_count -= 1
        self.status[question] = status
        return asked

    def _refile(self, job: int) -> None:
        run = self.runs[job]
        (self.waiting.add if run.pair else self.waiting.discard)(job)
        at = bisect_left(self.free, job)
        listed = self.free[at : at + 1] == [job]
        self.free[at : at + listed] = [job] if run.pair and run.holder is None else []

    def _check_items(self, *items: int) -> None:
        valid = {item for item in items if type(item) is int and 0 <= item < self.settings.n}
        if len(valid) != len(items):
            raise ValueError("an event names an item twice, or one that does not exist")

    def finished_sorts(self) -> dict[int, FinishedSort]:
        return {job: sort for job in self.sort_runs if (sort := self.runs[job].finished)}

    def key(self, asked: ev.Asked) -> int:
        return key(asked.head, asked.left, asked.right, self.settings.n)

    def is_new(self, head: int, a: int, b: int, participant: str | None) -> bool:
        question = key(head, a, b, self.settings.n)
        return question not in self.seen[participant] and question not in self.skipped

    def barred(self, participant: str | None) -> Ints:
        return np.fromiter(chain(self.seen[participant], self.skipped), np.int64)

    def evidence(self, asker: str | None = None) -> Evidence:
        triples, jobs, spoilt = self.fitted.view(self.settings.excluded)
        sorts = self.finished_sorts()
        # An order that rests on an excluded answer is no evidence; its other answers still are.
        ranked = [job for job in sorts if job not in spoilt]
        rankings = [np.r_[sorts[job].job.head, sorts[job].order] for job in ranked]
        return Evidence(
            self.settings,
            triples=triples,
            held_out=self.held_out.view(self.settings.excluded).triples,
            sorts=tuple(sorts.values()),
            rankings=np.array(rankings, np.int32).reshape(len(ranked), self.settings.n),
            unranked=triples[~np.isin(jobs, ranked)],
            barred=self.barred(asker),
        )


def triple(asked: ev.Asked, answer: ev.Answered) -> tuple[int, int, int]:
    head, left, right = asked.head, asked.left, asked.right
    return (head, left, right) if answer.chose_left else (head, right, left)


def options(asked: ev.Asked) -> tuple[int, int]:
    return (asked.left, asked.right) if asked.left < asked.right else (asked.right, asked.left)
