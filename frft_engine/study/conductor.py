"""Takes each participant through a design: consent, practice, their quota, and the end."""

from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from frft_engine.answers import CHECK, PRACTICE, VALIDATION
from frft_engine.errors import AnswerError, NotReady
from frft_engine.session import events as ev
from frft_engine.session.driver import Driver
from frft_engine.strategies.questions import random_questions
from frft_engine.study.design import Design

CONSENTED, COMPLETED = "consented", "completed"

Stage = Literal["consent", "question", "wait", "done", "closed"]


class UnknownQuestion(AnswerError):
    pass


class TooSoon(AnswerError):
    pass


class Turn(NamedTuple):
    status: Stage
    answered: int  # practice included
    question: int | None = None
    asked: ev.Asked | None = None


class Conductor:
    """It never plans, so each call is quick. Its caller holds the session's lock."""

    def __init__(self, driver: Driver, design: Design) -> None:
        self._driver, self._log, self._design = driver, driver.log, design
        self._seed, n = driver.log.state.settings.seed, driver.log.state.settings.n
        rng = np.random.default_rng([self._seed, 0, 2])
        self._shared = random_questions(n, design.validation, np.zeros(0, int), rng).tolist()
        self._slots = lru_cache(maxsize=4096)(self._draw_slots)

    def turn(self, participant: str, *, consents: bool = False) -> Turn:
        state, design = self._log.state, self._design
        answered = sum(question in state.answers for question in state.history.get(participant, ()))
        notes = state.notes.get(participant, {})
        if COMPLETED in notes or answered >= design.practice + design.quota:
            return self._finish(participant, answered)
        if self._driver.stopped_for_all and not state.open.get(participant):
            return self._finish(participant, answered)
        if design.consent and CONSENTED not in notes:
            if not consents:
                return Turn("consent", answered)
            self._log.append(ev.Noted(participant, CONSENTED, self._log.now()))
        try:
            if not state.open[participant] and not self._driver.budget_is_taken:
                self._pose_by_design(participant, answered - design.practice)
            questions = self._driver.ask(participant, 1, may_plan=False)
        except NotReady:
            return Turn("wait", answered)
        if not questions:
            return self._finish(participant, answered)
        return Turn("question", answered, questions[0], state.questions[questions[0]])

    def answer(
        self, participant: str, question: int, chose_left: bool, seconds: float | None
    ) -> Turn:
        questions = self._log.state.questions
        if question >= len(questions) or questions[question].participant != participant:
            raise UnknownQuestion(f"you were not asked a question with the id {question}")
        shown_for = ((self._log.now() or 0) - (questions[question].time or 0)) / 1000
        if 0 <= shown_for < self._design.min_view_seconds:
            raise TooSoon(f"a question must be shown for {self._design.min_view_seconds:g} s")
        milliseconds = None if seconds is None else round(1000 * seconds)
        self._driver.tell(ev.Answered(question, chose_left, participant, milliseconds))
        return self.turn(participant)

    def release_abandoned(self) -> None:
        state, cutoff = (
            self._log.state,
            (self._log.now() or 0) - 1000 * self._design.abandon_seconds,
        )
        for question in [question for held in state.open.values() for question in held]:
            if (state.questions[question].time or 0) < cutoff:
                self._driver.release(question)

    def _finish(self, participant: str, answered: int) -> Turn:
        """Whoever took part has earned their code, even if the study ends short of their quota."""
        if not answered:
            return Turn("closed", 0)
        if COMPLETED not in self._log.state.notes.get(participant, {}):
            self._log.append(ev.Noted(participant, COMPLETED, self._log.now()))
        return Turn("done", answered)

    def _draw_slots(self, participant: str) -> list[int]:
        """Where in their quota this person gets the shared questions, and then the checks."""
        rng = np.random.default_rng([self._seed, 3, *participant.encode()])
        count = len(self._shared) + self._design.checks
        return [int(slot) for slot in rng.choice(self._design.quota, count, replace=False)]

    def _pose_by_design(self, participant: str, position: int) -> None:
        state, slots = self._log.state, self._slots(participant)
        if position < 0:
            if practice := self._driver.random_question(participant, PRACTICE):
                self._driver.pose(practice)
        elif position in slots:
            rng = np.random.default_rng([self._seed, len(state.questions), 4])
            if (number := slots.index(position)) < len(self._shared):
                role, (head, *options) = VALIDATION, self._shared[number]
            else:
                role, options = CHECK, rng.choice(state.settings.n, 2, replace=False).tolist()
                head = options[0]
            left, right = rng.permutation(options).tolist()
            self._driver.pose(ev.Asked(None, head, left, right, participant, role))
