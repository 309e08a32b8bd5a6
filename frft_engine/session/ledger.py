"""Answers in a flat array, from which a view for a fit is cheap."""

from array import array
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from frft_engine.arrays import Ints

NONE = -1


class View(NamedTuple):
    triples: Ints
    jobs: Ints  # that each triple answered
    jobs_with_exclusions: set[int]


class Ledger:
    def __init__(self) -> None:
        self._rows = array("i")  # head, winner, loser, participant, question, job
        self._codes: dict[str | None, int] = {}
        self._withdrawn: list[int] = []

    def __bool__(self) -> bool:
        return bool(self._rows)

    def add(
        self,
        triple: tuple[int, int, int],
        participant: str | None,
        question: int = NONE,
        job: int | None = None,
    ) -> None:
        code = self._codes.setdefault(participant, len(self._codes))
        self._rows.extend((*triple, code, question, NONE if job is None else job))

    def withdraw(self, question: int) -> None:
        self._withdrawn.append(question)

    def view(self, excluded: Iterable[str]) -> View:
        rows = np.array(self._rows, np.int32).reshape(-1, 6)
        rows = rows[~np.isin(rows[:, 4], self._withdrawn)]
        out = np.isin(rows[:, 3], [self._codes.get(name, NONE) for name in excluded])
        return View(rows[~out, :3], rows[~out, 5], set(rows[out, 5].tolist()))
