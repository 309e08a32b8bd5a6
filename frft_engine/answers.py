"""A table of answers, from a session or from a file."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from frft_engine.arrays import Floats, Ints, Mask
from frft_engine.errors import InputError
from frft_engine.extras import require_extra
from frft_engine.observations import NONE
from frft_engine.questions import kind_of
from frft_engine.questions.kind import Kind
from frft_engine.questions.pick import OPTIONS, PICKS
from frft_engine.questions.similarity import Similarity
from frft_engine.questions.triplet import TRIPLET

# Roles. Files may bring others, which are fitted like FIT.
FIT, HOLDOUT, VALIDATION = "fit", "holdout", "validation"
CHECK, PRACTICE, SURPLUS = "check", "practice", "surplus"
UNINFORMATIVE = CHECK, PRACTICE, SURPLUS
# The key of a frame's items in its `attrs`. They are JSON, since pandas copies a list at each step.
ITEMS_ATTR = "frft_items"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Answers:
    """Columns with an entry per answer, from `Session.answers`, `Sorter.answers` or `read_answers`.

    The columns hold every answer. `len`, iterating and `triples` leave out attention checks,
    practice and surplus answers, so to pair answers with who gave them, use `table`.

    Attributes:
        items: The names that the indexes stand for.
        rows: As indexes, (head, winner, loser); for pairs, (winner, loser); for odd-one-out,
            (alike, alike, odd); for picks, (head, the picks in order, the other options).
        participants: Who answered; "" where that is not known.
        roles: Why the question was asked: "fit", "holdout", "validation", "check" or "practice".
            A late answer that could not count is "surplus".
        seconds: The response time; NaN where it is not known.
        chose_left: 1 if the option shown first was chosen first, or 0; NaN where that is not known.
        times: When the answer came, in seconds since 1970; NaN where that is not known.
        notes: What was noticed in reading the answers, such as rows left unanswered.
        excluded: The participants whom the session leaves out of its fits. Their answers are here.
        question: The kind of question: "triplet", "odd_one_out", "pick" or "pair".
        picks: How many options an answer names.
        positions: For odd-one-out and picks, where each pick stood among the options, from 0; of
            shape (answers, picks), with -1 where that is not known. Else None.
    """

    items: tuple[Any, ...]
    rows: Ints
    participants: NDArray[np.object_]
    roles: NDArray[np.object_]
    seconds: Floats
    chose_left: Floats
    times: Floats
    notes: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    question: str = TRIPLET.name
    picks: int = 1
    positions: Ints | None = None

    @property
    def triples(self) -> Ints:
        """The rows that say something about the map, as (head, winner, loser).

        An odd-one-out answer or a pick gives several, which are not independent: give `fit` the
        `Answers` themselves.
        """
        return map_kind(self).triples(self.rows[informative(self)])

    def table(self) -> list[dict[str, Any]]:
        """Every answer with all that is known of it, by name; None where nothing is.

        `csv.DictWriter` takes it as it is.

        >>> session = fe.Session(["ash", "elm", "fir"], answers=[("ash", "elm", "fir")])
        >>> session.answers().table()
        [{'head': 'ash', 'winner': 'elm', 'loser': 'fir', 'left': None, 'right': None,
          'participant': None, 'role': 'fit', 'seconds': None, 'time': None, 'excluded': False}]
        """
        return list(records(self))

    def to_frame(self) -> Any:
        """`table` as a pandas DataFrame, which can be given back wherever answers are taken."""
        require_extra("pandas", "pandas")
        import pandas

        rows = [tuple(row.values()) for row in records(self)]
        frame = pandas.DataFrame(rows, columns=titles(self))
        if self.items != tuple(range(len(self.items))):
            frame.attrs[ITEMS_ATTR] = json.dumps(self.items, default=int)  # for NumPy integers
        return frame

    def without(self, participants: Iterable[str]) -> "Answers":
        """The same items, less these participants' answers."""
        gone = {participants} if isinstance(participants, str) else set(participants)
        kept = np.array([name not in gone for name in self.participants], bool)
        columns: dict[str, Any] = {
            name: column[kept]
            for name, column in vars(self).items()
            if isinstance(column, np.ndarray)
        }
        return replace(self, excluded=tuple(p for p in self.excluded if p not in gone), **columns)

    def __len__(self) -> int:
        return int(informative(self).sum())

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        name = self.items.__getitem__
        return (tuple(map(name, row)) for row in self.rows[informative(self)].tolist())

    def __repr__(self) -> str:
        return f"<Answers: {len(self):,} about {len(self.items):,} items>"


def informative(answers: Answers) -> Mask:
    """Which rows say something about the items."""
    return np.asarray(np.logical_and.reduce([answers.roles != role for role in UNINFORMATIVE]))


def answer_kind(answers: Answers) -> Kind:
    sizes = {OPTIONS.name: answers.rows.shape[1] - 1, PICKS.name: answers.picks}
    return kind_of(answers.question, sizes)


def map_kind(answers: Answers) -> Similarity:
    if not isinstance(found := answer_kind(answers), Similarity):
        raise InputError(f"these answers are to {found.name} questions, and have no triples")
    return found


def choices_of(answers: Answers) -> Ints:
    """As the kind of question codes them; NONE where the layout is not known."""
    positions = answers.positions
    if positions is None:
        if answer_kind(answers).options > 2:
            return np.full(len(answers.rows), NONE)
        positions = np.nan_to_num(1 - answers.chose_left, nan=NONE).astype(int)[:, None]
    return np.where(positions[:, 0] == NONE, NONE, answer_kind(answers).choices(positions))


def chose_first(positions: Ints) -> Floats:
    """The column `chose_left`."""
    return np.where(positions[:, 0] == NONE, np.nan, positions[:, 0] == 0)


def titles(answers: Answers) -> tuple[str, ...]:
    asked, details = answer_kind(answers), ("participant", "role", "seconds", "time", "excluded")
    return *asked.columns, *asked.places[-asked.options :], *details


def records(answers: Answers) -> Iterator[dict[str, Any]]:
    """The rows of `Answers.table`, one at a time."""
    header, excluded = titles(answers), set(answers.excluded)
    asked, chosen = answer_kind(answers), choices_of(answers)
    options = asked.layouts(answers.rows, chosen.clip(0))[:, -asked.options :]
    options[chosen == NONE] = NONE
    details = answers.participants, answers.roles, answers.seconds, answers.times
    columns = (each.tolist() for each in (np.hstack([answers.rows, options]), *details))
    for items, who, role, *times in zip(*columns, strict=True):
        names = (None if index == NONE else answers.items[index] for index in items)
        known_times = (None if math.isnan(time) else time for time in times)
        values = *names, who or None, role, *known_times, who in excluded
        yield dict(zip(header, values, strict=True))
