"""The questions that a design puts among the planned ones: practice, validation and checks."""

from collections.abc import Set
from functools import lru_cache

import numpy as np

from frft_engine.answers.kinds.similarity import passes_check
from frft_engine.answers.table import CHECK, PRACTICE, VALIDATION
from frft_engine.common import streams
from frft_engine.common.settings import SEED
from frft_engine.engine import dealing
from frft_engine.engine import events as ev
from frft_engine.engine.state import State
from frft_engine.study.design import Design


class Script:
    def __init__(self, state: State, design: Design) -> None:
        self._design, self._seed = design, state.settings[SEED]
        rng, none_barred = streams.shared_questions(self._seed), np.zeros(0, int)
        first_items = np.arange(len(state.settings.items))  # so that adding some changes nothing
        self._shared = state.kind.draw_fresh(first_items, design.validation, none_barred, rng)
        self._slots = lru_cache(maxsize=4096)(self._draw_slots)

    def question(
        self, state: State, participant: str, answered: int, avoid: Set[int]
    ) -> ev.Asked | None:
        """The one after so many answers; None where they are to get an ordinary one."""
        position, slots = answered - self._design.practice, self._slots(participant)
        if position < 0:
            return dealing.random_question(state, participant, PRACTICE, avoid)
        if position not in slots:
            return None
        rng = streams.designed_question(self._seed, len(state.leases))
        showable = dealing.showable(state, avoid)
        if (number := slots.index(position)) < len(self._shared):
            role, question = VALIDATION, self._shared[number]
        else:
            role, question = CHECK, showable[list(state.kind.draw_check(len(showable), rng))]
        if not np.isin(question, showable).all():
            return None
        return ev.Asked(None, state.kind.shuffled(tuple(question.tolist()), rng), participant, role)

    def _draw_slots(self, participant: str) -> list[int]:
        """Where in their quota this person gets the shared questions, and then the checks."""
        rng, count = streams.slots(self._seed, participant), len(self._shared) + self._design.checks
        return [int(slot) for slot in rng.choice(self._design.quota, count, replace=False)]


def failed_checks(state: State, participant: str) -> int:
    leases, rows = state.leases, []
    for question in leases.answered_by(participant):
        asked, answer = leases.asked(question), leases.answer(question)
        if answer and asked.role == CHECK:
            rows.append(state.kind.row(asked.shown, answer.choice))
    return int((~passes_check(np.array(rows))).sum()) if rows else 0
