"""The questions that a design puts among the planned ones: practice, validation and checks."""

from collections.abc import Set
from functools import lru_cache

import numpy as np

from frft_engine.answers.table import CHECK, PRACTICE, VALIDATION
from frft_engine.common import streams
from frft_engine.common.arrays import Ints
from frft_engine.common.settings import SEED
from frft_engine.engine import Asked, Engine
from frft_engine.study import attention
from frft_engine.study.design import Design


class Script:
    """Where each participant gets them, and which. Call it inside a transaction."""

    def __init__(self, engine: Engine, design: Design) -> None:
        self._engine, self._design, self._seed = engine, design, engine.settings[SEED]
        rng, none_barred = streams.shared_questions(self._seed), np.zeros(0, int)
        first_items = np.arange(len(engine.settings.items))  # added items must not change the draw
        self._shared = engine.kind.draw_fresh(first_items, design.validation, none_barred, rng)
        self._slots = lru_cache(maxsize=4096)(self._draw_slots)

    def question(self, participant: str, answered: int, avoid: Set[int]) -> Asked | None:
        """The question after so many answers; None if a planned one is due."""
        engine = self._engine
        position, slots = answered - self._design.practice, self._slots(participant)
        if position < 0:
            return engine.random_question(participant, PRACTICE, avoid)
        shared, checks = slots[: len(self._shared)], slots[len(self._shared) :]
        # A sort has no check until some of its order is sure, so one may be overdue.
        is_check_due = (
            sum(at <= position for at in checks) > engine.counts.given[participant, CHECK]
        )
        if position not in shared and not is_check_due:
            return None
        rng = streams.designed_question(self._seed, len(engine.questions))
        showable = engine.roster.showable(avoid)
        if position in shared:
            role, question = VALIDATION, self._shared[shared.index(position)]
        else:
            role, question = CHECK, attention.draw(engine, showable, rng)
        if question is None or not np.isin(question, showable).all():
            return None
        return self._asked(question, participant, role, rng)

    def in_advance(self, participant: str, rng: np.random.Generator) -> dict[int, Asked]:
        """All of someone's validation questions and checks, by their position in the quota."""
        engine, active = self._engine, self._engine.roster.active
        checks = [(CHECK, attention.draw(engine, active, rng)) for _ in range(self._design.checks)]
        drawn = [*((VALIDATION, question) for question in self._shared), *checks]
        return {
            position: self._asked(question, participant, role, rng)
            for position, (role, question) in zip(self._slots(participant), drawn, strict=True)
            if question is not None and np.isin(question, active).all()
        }

    def _asked(
        self, question: Ints, participant: str, role: str, rng: np.random.Generator
    ) -> Asked:
        return Asked(
            None, self._engine.kind.shuffled(tuple(question.tolist()), rng), participant, role
        )

    def _draw_slots(self, participant: str) -> list[int]:
        """Where in their quota this person gets the shared questions, and then the checks."""
        rng, count = streams.slots(self._seed, participant), len(self._shared) + self._design.checks
        return [int(slot) for slot in rng.choice(self._design.quota, count, replace=False)]
