"""Answers as a table of numbers: what fits and strategies work from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from frft_engine.arrays import Ints, Mask

NONE = -1  # in a column of numbers, stands for what is not known or does not apply


@dataclass(frozen=True, kw_only=True)
class Observations:
    """Columns with an entry per answer, in the order of arrival."""

    rows: Ints  # the items, in the order that the kind of question gives an answer
    choices: Ints  # as the kind of question codes them; NONE where the layout is not known
    participants: Ints  # places in `texts`
    roles: Ints  # places in `texts`
    questions: Ints  # their ids; imported answers count down from -1
    jobs: Ints
    response_times: Ints  # in milliseconds
    times: Ints  # in milliseconds since 1970
    texts: tuple[str | None, ...]

    @classmethod
    def of(cls, rows: Ints, **known: Any) -> "Observations":
        """Answers to questions that no session asked. `known` has any further columns."""
        unknown, unnamed = np.full(len(rows), NONE), np.zeros(len(rows), int)
        blank = cls(
            rows=rows,
            choices=unknown,
            participants=unnamed,
            roles=unnamed,
            questions=-1 - np.arange(len(rows)),
            jobs=unknown,
            response_times=unknown,
            times=unknown,
            texts=(None,),
        )
        return replace(blank, **known)

    def __len__(self) -> int:
        return len(self.rows)

    def by(self, *participants: str) -> Mask:
        return self._among(self.participants, participants)

    def having(self, *roles: str) -> Mask:
        return self._among(self.roles, roles)

    def where(self, kept: Mask | Ints) -> "Observations":
        return replace(self, **{name: column[kept] for name, column in self._columns().items()})

    def followed_by(self, later: "Observations") -> "Observations":
        """`later` must have all of these texts, in the same places."""
        columns: dict[str, Any] = {
            name: np.concatenate([column, getattr(later, name)])
            for name, column in self._columns().items()
        }
        return replace(later, **columns)

    def _columns(self) -> dict[str, Any]:
        return {name: column for name, column in vars(self).items() if name != "texts"}

    def _among(self, codes: Ints, texts: tuple[str, ...]) -> Mask:
        wanted = set(texts)
        return np.array([text in wanted for text in self.texts], bool)[codes]
