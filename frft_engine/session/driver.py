"""Decides which events a call leads to. It speaks of items by index, and of no strategy by name."""

from hashlib import blake2b

import numpy as np

from frft_engine.answers import FIT, HOLDOUT
from frft_engine.errors import AnswerError, NotReady
from frft_engine.session import events as ev
from frft_engine.session.log import Log
from frft_engine.session.state import Status, options
from frft_engine.strategies import STRATEGIES
from frft_engine.strategies.protocol import EXHAUSTED, ONE, Cache, Evidence, Plan, Stop, Strategy
from frft_engine.strategies.questions import random_questions, random_tails

BUDGET = "budget"


class Driver:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.strategy: Strategy = STRATEGIES[log.state.settings.strategy]
        self.ran_dry = False  # has someone gone without a planned question since the last plan?
        self._warning: str | None = None

    @property
    def stop_reason(self) -> str | None:
        state = self.log.state
        budget = state.settings.budget
        return BUDGET if budget is not None and len(state.answers) >= budget else state.stop

    def ask(self, participant: str | None, count: int, *, may_plan: bool = True) -> list[int]:
        """Up to `count` open questions of this participant, oldest first; none once stopped.

        Where plans are made in the background, `may_plan` is False and this returns at once.
        """
        if self.stop_reason == BUDGET:
            return []
        state = self.log.state
        mine = state.open[participant]
        stopped = self.stopped_for_all
        while len(mine) < count and not stopped and not self.budget_is_taken:
            if self.strategy.waits and len(state.free) < len(state.waiting):
                break
            if (job := self._free_job(participant)) is not None:
                self.pose(self._held_out(participant) or self._question_of(job, participant))
            elif may_plan:
                plan = self.strategy.plan(*self.view(participant), count - len(mine))
                self.accept(plan)
                stopped = isinstance(plan, Stop)
            elif self.strategy.waits:
                break
            elif filler := self._held_out(participant) or self.random_question(participant, FIT):
                self.pose(filler)  # worth less than a planned question, but more than a wait
                self.ran_dry = True
            else:
                self.accept(Stop(EXHAUSTED))
                stopped = True
        if not mine and not stopped:
            raise NotReady("other participants hold every question there is for now; ask again")
        return list(mine)[:count]

    @property
    def stopped_for_all(self) -> bool:
        """Single questions run out for one participant at a time, which binds nobody else."""
        reason = self.stop_reason
        return reason is not None and (reason != EXHAUSTED or self.strategy.waits)

    @property
    def budget_is_taken(self) -> bool:
        state, budget = self.log.state, self.log.state.settings.budget
        return budget is not None and len(state.answers) + state.open_count >= budget

    def view(self, asker: str | None = None) -> tuple[Evidence, Cache, np.random.Generator]:
        """What a strategy works from.

        The generator follows from the step number, so a resumed session draws what an unbroken
        one would.
        """
        state = self.log.state
        rng = np.random.default_rng([state.settings.seed, state.step])
        return state.evidence(asker), self.log.cache, rng

    def accept(self, plan: Plan | Stop) -> None:
        self.ran_dry = False
        if isinstance(plan, Plan):
            self.log.append(ev.Planned(tuple(plan.jobs)), cache=plan.cache)
            self._warning = plan.warning or self._warning
        elif plan.reason != self.log.state.stop:
            self.log.append(ev.Stopped(*plan))

    def take_warning(self) -> str | None:
        """A plan's warning, once. The caller shows it, when the plan is safely logged."""
        warning, self._warning = self._warning, None
        return warning

    def pose(self, question: ev.Asked) -> None:
        now = self.log.now()
        self.log.append(question if now == question.time else question._replace(time=now))

    def _free_job(self, participant: str | None) -> int | None:
        """The oldest one, leaving aside single questions that this participant has had."""
        state = self.log.state
        for index in state.free:
            kind, head, items = state.runs[index].job
            if kind != ONE or state.is_new(head, items[0], items[1], participant):
                return index
        return None

    def _held_out(self, participant: str | None) -> ev.Asked | None:
        """A random question to test the map on, whenever those fall short of their share."""
        state = self.log.state
        held, others = state.asked_by_role[HOLDOUT], state.asked_by_role[FIT]
        if held + 1 > state.settings.holdout * (held + others + 1):
            return None
        return self.random_question(participant, HOLDOUT)

    def random_question(self, participant: str | None, role: str) -> ev.Asked | None:
        """One that is new to this participant, if any is."""
        state, n = self.log.state, self.log.state.settings.n
        rng = np.random.default_rng([state.settings.seed, len(state.questions), 1])
        head, a, b = random_tails(rng.integers(n, size=1), n, rng)[0].tolist()
        if not state.is_new(head, a, b, participant):
            if not len(left := random_questions(n, 1, state.barred(participant), rng)):
                return None
            head, (a, b) = int(left[0, 0]), rng.permutation(left[0, 1:]).tolist()
        return ev.Asked(None, head, a, b, participant, role)

    def _question_of(self, job: int, participant: str | None) -> ev.Asked:
        run = self.log.state.runs[job]
        assert run.pair is not None
        head, (a, b) = run.job.head, run.pair
        # A hash is as good as a coin here, and has no state to store.
        coin = blake2b(b"%d %d %d %d %d" % (self.log.state.settings.seed, job, head, a, b))
        left, right = (a, b) if coin.digest()[0] & 1 else (b, a)
        return ev.Asked(job, head, left, right, participant)

    def tell(self, answer: ev.Answered) -> None:
        state, question = self.log.state, answer.question
        asked = state.questions[question]
        if answer.participant is None:
            answer = answer._replace(participant=asked.participant)
        elif asked.participant not in (None, answer.participant):
            raise AnswerError(f"question {question} was asked of another participant")
        if question not in state.answers:
            self._require_unanswered(question)
            copies = map(ev.Released, self._open_copies(question))
            self.log.append(*copies, answer._replace(time=self.log.now()))
        elif state.answers[question].chose_left != answer.chose_left:
            raise AnswerError(f"question {question} has a different answer already; undo it first")

    def _open_copies(self, question: int) -> list[int]:
        """A released question may have come back to the same person. A late answer settles both."""
        state = self.log.state
        if state.status[question] is not Status.RELEASED:
            return []
        asked = state.questions[question]
        held = state.open[asked.participant]
        return [other for other in held if state.key(state.questions[other]) == state.key(asked)]

    def release(self, question: int) -> None:
        if self.log.state.status[question] is not Status.RELEASED:
            self._require_unanswered(question)
            self.log.append(ev.Released(question))

    def skip(self, question: int) -> None:
        state = self.log.state
        job = state.questions[question].job
        if job is not None and state.runs[job].job.kind != ONE:
            raise AnswerError(
                f"question {question} is part of a sort, which cannot go on without its answer; "
                "answer it, or release it to someone else"
            )
        if state.status[question] is not Status.SKIPPED:
            self._require_unanswered(question)
            self.log.append(ev.Skipped(question))

    def undo(self, participant: str | None) -> int:
        state = self.log.state
        question = next(
            (q for q in reversed(state.history[participant]) if q in state.answers), None
        )
        if question is None:
            raise AnswerError("there is no answer to undo")
        asked = state.questions[question]
        run = None if asked.job is None else state.runs[asked.job]
        stale = list(state.open[participant])
        again = asked._replace(participant=participant)
        if run is None or not run.decided_by(options(asked), question):
            again = again._replace(job=None)  # the job went by someone else's answer
        elif run.holder is not None and run.holder not in stale:
            stale.append(run.holder)
        self.log.append(*map(ev.Released, stale), ev.Withdrawn(question))
        if run is not None and run.pair != options(asked):
            again = again._replace(job=None)  # an earlier undo took the job further back
        self.pose(again)
        return len(state.questions) - 1

    def _require_unanswered(self, question: int) -> None:
        status = self.log.state.status[question]
        if status not in (Status.OPEN, Status.RELEASED):
            raise AnswerError(f"question {question} was {status.name.lower()}; ask for a new one")
