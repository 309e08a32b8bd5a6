"""Decides which events a call leads to. It speaks of items by index, and of no strategy by name."""

import warnings
from hashlib import blake2b

import numpy as np

from frft_engine.answers import FIT, HOLDOUT
from frft_engine.errors import AnswerError, NoisyAnswersWarning, NotReady
from frft_engine.session import events as ev
from frft_engine.session.log import Log
from frft_engine.session.state import Status, options
from frft_engine.strategies import STRATEGIES
from frft_engine.strategies.protocol import EXHAUSTED, ONE, Stop, Strategy
from frft_engine.strategies.questions import random_tails

BUDGET = "budget"


class Driver:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.strategy: Strategy = STRATEGIES[log.state.settings.strategy]

    @property
    def stop_reason(self) -> str | None:
        state = self.log.state
        budget = state.settings.budget
        return BUDGET if budget is not None and len(state.answers) >= budget else state.stop

    def rng(self) -> np.random.Generator:
        """Derived from the step number, so a resumed session draws what an unbroken one would."""
        return np.random.default_rng([self.log.state.settings.seed, self.log.state.step])

    def ask(self, participant: str | None, count: int) -> list[int]:
        """Up to `count` open questions of this participant, oldest first; none once stopped."""
        if self.stop_reason == BUDGET:
            return []
        state = self.log.state
        mine, budget = state.open[participant], state.settings.budget
        # Questions run out for one participant at a time, so that stop binds nobody else.
        stopped = state.stop not in (None, EXHAUSTED)
        while len(mine) < count and not stopped:
            if budget is not None and len(state.answers) + state.open_count >= budget:
                break
            if self.strategy.waits and len(state.free) < len(state.waiting):
                break
            if (job := self._free_job(participant)) is not None:
                self.log.append(self._held_out(participant) or self._question_of(job, participant))
            else:
                stopped = not self._plan(participant, count - len(mine))
        if not mine and not stopped:
            raise NotReady("other participants hold every question there is for now; ask again")
        return list(mine)[:count]

    def _free_job(self, participant: str | None) -> int | None:
        """The oldest one, leaving aside single questions that this participant has had."""
        state = self.log.state
        for index in state.free:
            kind, head, items = state.runs[index].job
            if kind != ONE or state.is_new(head, items[0], items[1], participant):
                return index
        return None

    def _plan(self, participant: str | None, wanted: int) -> bool:
        """Returns whether there are new jobs."""
        state = self.log.state
        plan = self.strategy.plan(state.evidence(participant), self.log.cache, self.rng(), wanted)
        if not isinstance(plan, Stop):
            self.log.append(ev.Planned(tuple(plan.jobs)), cache=plan.cache)
            if plan.warning:
                warnings.warn(plan.warning, NoisyAnswersWarning, stacklevel=5)
        elif plan.reason != state.stop:
            self.log.append(ev.Stopped(*plan))
        return not isinstance(plan, Stop)

    def _held_out(self, participant: str | None) -> ev.Asked | None:
        """A random question to test the map on, whenever those fall short of their share."""
        state = self.log.state
        held, others = state.asked_by_role[HOLDOUT], state.asked_by_role[FIT]
        if held + 1 > state.settings.holdout * (held + others + 1):
            return None
        rng = np.random.default_rng([state.settings.seed, len(state.questions), 1])
        for head, left, right in random_tails(
            rng.integers(state.settings.n, size=20), state.settings.n, rng
        ).tolist():
            asked = ev.Asked(None, head, left, right, participant, HOLDOUT)
            if state.is_new(head, left, right, participant):
                return asked
        return None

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
            self.log.append(answer)
        elif state.answers[question].chose_left != answer.chose_left:
            raise AnswerError(f"question {question} has a different answer already; undo it first")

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
        self.log.append(again)
        return len(state.questions) - 1

    def _require_unanswered(self, question: int) -> None:
        status = self.log.state.status[question]
        if status not in (Status.OPEN, Status.RELEASED):
            raise AnswerError(f"question {question} was {status.name.lower()}; ask for a new one")
