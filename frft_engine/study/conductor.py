"""Takes each participant through a design: consent, practice, their quota, and the end."""

from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from frft_engine import streams
from frft_engine.answers import CHECK, PRACTICE, VALIDATION
from frft_engine.engine import dealing
from frft_engine.engine import events as ev
from frft_engine.engine.engine import Engine
from frft_engine.errors import AnswerError, InputError, NotReady
from frft_engine.settings import SEED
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
    """It never plans, so each call is quick. Call it inside a transaction of the engine."""

    def __init__(self, engine: Engine, design: Design) -> None:
        self._engine, self._design, state = engine, design, engine.state
        self._seed, self._total = state.settings[SEED], design.practice + design.quota
        rng, none_barred = streams.shared_questions(self._seed), np.zeros(0, int)
        first_items = np.arange(len(state.settings.items))  # so that adding some changes nothing
        self._shared = state.kind.draw_fresh(first_items, design.validation, none_barred, rng)
        self._slots = lru_cache(maxsize=4096)(self._draw_slots)

    def turn(self, participant: str, *, consents: bool = False) -> Turn:
        state, design = self._engine.state, self._design
        answered = len(state.leases.answered_by(participant))
        held = state.leases.held_by(participant)
        if (participant, COMPLETED) in state.notes or answered >= self._total:
            return self._finish(participant, answered)
        if state.stopped_for_all and not held:
            return self._finish(participant, answered)
        if design.consent and (participant, CONSENTED) not in state.notes:
            if not consents:
                return Turn("consent", answered)
            self._note(participant, CONSENTED)
        if not held and state.budget_left > 0:
            self._pose_by_design(participant, answered - design.practice)
        try:
            lease = self._engine.ask_at_once(participant)
        except NotReady:
            return Turn("wait", answered)
        return Turn("question", answered, *lease) if lease else self._finish(participant, answered)

    def answer(
        self, participant: str, question: int, positions: list[int], seconds: float | None
    ) -> Turn:
        """`positions` are those of the picks among the options, from 0."""
        leases, kind = self._engine.state.leases, self._engine.state.kind
        if len({*positions} & {*range(kind.options)}) != kind.picks or len(positions) != kind.picks:
            wanted = "a position" if kind.picks == 1 else f"{kind.picks} different positions"
            raise InputError(f"choice must be {wanted} from 0 to {kind.options - 1}")
        choice = int(kind.choices(np.array([positions]))[0])
        if question >= len(leases) or leases.asked(question).participant != participant:
            raise UnknownQuestion(f"you were not asked a question with the id {question}")
        if 0 <= self._seconds_since(leases.asked(question)) < self._design.min_view_seconds:
            raise TooSoon(f"a question must be shown for {self._design.min_view_seconds:g} s")
        milliseconds = None if seconds is None else round(1000 * seconds)
        self._engine.tell(ev.Answered(question, choice, participant, milliseconds), self._total)
        return self.turn(participant)

    def release_abandoned(self) -> None:
        for question, asked in list(self._engine.state.leases.open.items()):
            if self._seconds_since(asked) > self._design.abandon_seconds:
                self._engine.release(question)

    def _seconds_since(self, asked: ev.Asked) -> float:
        return ((self._engine.now() or 0) - (asked.time or 0)) / 1000

    def _note(self, participant: str, note: str) -> None:
        self._engine.append(ev.Noted(participant, note, self._engine.now()))

    def _finish(self, participant: str, answered: int) -> Turn:
        """Whoever took part has earned their code, even if the study ends short of their quota."""
        if not answered:
            return Turn("closed", 0)
        if (participant, COMPLETED) not in self._engine.state.notes:
            self._note(participant, COMPLETED)
        return Turn("done", answered)

    def _draw_slots(self, participant: str) -> list[int]:
        """Where in their quota this person gets the shared questions, and then the checks."""
        rng, count = streams.slots(self._seed, participant), len(self._shared) + self._design.checks
        return [int(slot) for slot in rng.choice(self._design.quota, count, replace=False)]

    def _pose_by_design(self, participant: str, position: int) -> None:
        state, slots = self._engine.state, self._slots(participant)
        if position < 0:
            if practice := dealing.random_question(state, participant, PRACTICE):
                self._engine.pose(practice)
        elif position in slots:
            rng = streams.designed_question(self._seed, len(state.leases))
            if (number := slots.index(position)) < len(self._shared):
                role, question = VALIDATION, self._shared[number]
            else:
                active = state.roster.active
                role, question = CHECK, active[list(state.kind.draw_check(len(active), rng))]
            if not np.isin(question, state.roster.retired).any():  # or they get an ordinary one
                shown = state.kind.shuffled(tuple(question.tolist()), rng)
                self._engine.pose(ev.Asked(None, shown, participant, role))
