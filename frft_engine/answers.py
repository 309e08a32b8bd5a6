"""A table of answers, from a session or from a file."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from frft_engine.arrays import Floats, Ints

# Roles. Files may bring others, which are fitted like FIT.
FIT, HOLDOUT, VALIDATION, CHECK, PRACTICE = "fit", "holdout", "validation", "check", "practice"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Answers:
    """Columns with an entry per answer. Iterating gives `triples` by name.

    Attributes:
        items: The names that the indexes stand for.
        rows: (head, winner, loser) as indexes, attention checks and practice included.
        participants: Who answered; "" where that is not known.
        roles: Why the question was asked.
        seconds: The response time; NaN where it is not known.
        chose_left: 1 or 0; NaN where the sides are not known.
        times: When the answer came, in seconds since 1970; NaN where that is not known.
        notes: What was noticed in reading the answers, such as rows left unanswered.
    """

    items: tuple[Any, ...]
    rows: Ints
    participants: NDArray[np.object_]
    roles: NDArray[np.object_]
    seconds: Floats
    chose_left: Floats
    times: Floats
    notes: tuple[str, ...] = field(default=())

    @property
    def triples(self) -> Ints:
        """The rows that say something about the map, ready for `embed`."""
        return self.rows[self._informative]

    @property
    def _informative(self) -> NDArray[np.bool_]:
        return np.asarray((self.roles != CHECK) & (self.roles != PRACTICE))

    def without(self, participants: Iterable[str]) -> "Answers":
        """The same items, less these participants' answers."""
        gone = {participants} if isinstance(participants, str) else set(participants)
        kept = np.array([name not in gone for name in self.participants], bool)
        columns = {k: v[kept] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return Answers(items=self.items, notes=self.notes, **columns)

    def __len__(self) -> int:
        return int(self._informative.sum())

    def __iter__(self) -> Iterator[tuple[Any, Any, Any]]:
        items = self.items
        return ((items[head], items[a], items[b]) for head, a, b in self.triples.tolist())

    def __repr__(self) -> str:
        return f"<Answers: {len(self):,} about {len(self.items):,} items>"
