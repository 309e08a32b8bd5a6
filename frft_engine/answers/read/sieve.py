"""Leaves rows out, counts them, and refuses a file that has too many odd ones."""

from collections.abc import Callable

import numpy as np

from frft_engine.common.arrays import Mask
from frft_engine.common.errors import InputError

Cause = str | Callable[[int], str]  # what is the matter with a row


def left_out_note(count: int, reason: str) -> str:
    return f"{count:,} row{'s' * (count > 1)} {reason}, left out"


class Sieve:
    """A row goes for the first reason that fits it. A reason is worded to follow "3 rows"."""

    def __init__(self, rows: Mask, place: Callable[[int], str]) -> None:
        self.kept, self.total, self._place = rows, int(rows.sum()), place
        self._gone: dict[str, Mask] = {}
        self._examples: dict[str, str] = {}

    def leave_out(self, rows: Mask, reason: str, cause: Cause | None = None) -> None:
        rows = rows & self.kept
        if not rows.any():
            return
        self.kept, self._gone[reason] = self.kept & ~rows, self.left_out(reason) | rows
        if cause and reason not in self._examples:
            first = int(np.argmax(rows))
            told = cause if isinstance(cause, str) else cause(first)
            self._examples[reason] = f"{self._place(first)}: {told}"

    def left_out(self, reason: str) -> Mask:
        return self._gone.get(reason, np.zeros_like(self.kept))

    def count(self, reason: str) -> int:
        return int(self.left_out(reason).sum())

    def limit(self, reason: str, share: float, advice: str = "", *, of: int) -> None:
        if (count := self.count(reason)) > share * of:
            raise InputError(
                f"{self._examples[reason]}. That makes {count:,} of {of:,} rows {reason}, too many "
                f"to leave out{'; ' * bool(advice)}{advice}"
            )

    def notes(self) -> list[str]:
        notes = []
        for reason in self._gone:
            note, example = left_out_note(self.count(reason), reason), self._examples.get(reason)
            notes.append(f"{note}; see {example}" if example else note)
        return notes
