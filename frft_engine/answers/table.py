"""`Answers`, the one table of answers. Files, frames, arrays and logs all become it.

A row holds the items as they were shown, and the outcome: each option's place. That can say a win,
a tie, a whole list or a best and a worst alike. Ordered rows such as (head, winner, loser) are
derived from the two. The functions below are the package's own; users get only the class.
"""

import json
import math
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from frft_engine.answers.kinds.base import Kind, Shown
from frft_engine.answers.kinds.menus import Menu
from frft_engine.answers.kinds.similarity import Similarity
from frft_engine.common.arrays import NONE, Floats, Ints, Mask, columns_of
from frft_engine.common.checks import MAX_RESPONSE_SECONDS, require_extra
from frft_engine.common.errors import InputError
from frft_engine.common.threads import cached_property

# Roles. Files may bring others, which are fitted like FIT.
FIT, HOLDOUT, VALIDATION = "fit", "holdout", "validation"
CHECK, PRACTICE, SURPLUS = "check", "practice", "surplus"
UNINFORMATIVE = CHECK, PRACTICE, SURPLUS

TIE = "tie"  # what a written table has in the place of the winner
DETAILS = "participant", "role", "seconds", "time", "excluded"  # its last titles
# The key of a frame's items in its `attrs`. They are JSON, since pandas copies a list at each step.
ITEMS_ATTR = "frft_items"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Answers:
    """A table with a row per answer, from `Session.answers`, `Sorter.answers` or `read_answers`.

    The columns hold every answer. `len`, iterating and `triples` leave out attention checks,
    practice, surplus answers and ties, so to pair answers with who gave them, use `table`.

    Attributes:
        items: The names that the indexes stand for.
        seconds: The response time; NaN where it is not known.
        times: When the answer came, in seconds since 1970; NaN where that is not known.
        notes: What was assumed or left out in reading the answers.
        excluded: The participants whom the session leaves out of its fits. Their answers are here.
    """

    kind: Kind
    items: tuple[Any, ...]
    shown: Ints  # (answers, width): the head if there is one, then the options
    outcome: Ints  # (answers, options): each option's place from 0; equal places tie
    has_layout: Mask  # whether the options stand in the order that they were shown in
    texts: Sequence[str]  # participants and roles; the next two columns are places in it
    participant_codes: Ints
    role_codes: Ints
    question_ids: Ints  # those that no session asked count down from -1
    seconds: Floats
    times: Floats
    # For an order that was read, the further columns that it may be ranked by, such as a scene.
    label_titles: tuple[str, ...] = ()
    label_codes: Ints  # (answers, titles): places in `texts`
    notes: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()

    @property
    def question(self) -> str:
        """The kind: "triplet", "odd_one_out", "pick", "pair", "list" or "best_worst"."""
        return self.kind.name

    @property
    def picks(self) -> int:
        """How many options an answer names."""
        return self.kind.picks

    @cached_property
    def rows(self) -> Ints:
        """As indexes, (head, winner, loser). For pairs, (winner, loser), or (-1, -1) for a tie.

        For odd-one-out, (alike, alike, odd). For picks, (head, the picks in order, the others).
        For lists and best-worst, the options from first to last.
        """
        rows = ordered(self)
        rows[is_tie(self)] = NONE
        return rows

    @cached_property
    def participants(self) -> NDArray[np.object_]:
        """Who answered; "" where that is not known."""
        return np.array(self.texts, object)[self.participant_codes]

    @cached_property
    def roles(self) -> NDArray[np.object_]:
        """Why the question was asked: "fit", "holdout", "validation", "check" or "practice".

        A late answer that could not count is "surplus".
        """
        return np.array(self.texts, object)[self.role_codes]

    @cached_property
    def chose_left(self) -> Floats:
        """1 if the option shown first was chosen first, or 0; NaN where that is not known."""
        return np.where(self.has_layout & ~is_tie(self), self.outcome[:, 0] == 0, np.nan)

    @cached_property
    def positions(self) -> Ints | None:
        """Where each pick stood among the options, from 0. None for triplets and pairs.

        Its shape is (answers, picks), and it has -1 where that is not known.
        """
        if not isinstance(self.kind, Menu):
            return None
        return np.where(self.has_layout[:, None], self.kind.picks_of_outcome(self.outcome), NONE)

    @property
    def triples(self) -> Ints:
        """The rows that say something about the map, as (head, winner, loser).

        An odd-one-out answer or a pick gives several, which are not independent: give `fit` the
        `Answers` themselves.
        """
        return map_kind(self).triples(self.rows[informative(self)])

    def table(self) -> list[dict[str, Any]]:
        """Every answer with all that is known of it, by name; None where nothing is.

        `csv.DictWriter` takes it as it is. A tie has the winner "tie", and no loser.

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
        frame.attrs[ITEMS_ATTR] = json.dumps(self.items, default=int)  # for NumPy integers
        return frame

    def without(self, participants: Iterable[str]) -> "Answers":
        """The same items, less these participants' answers."""
        gone = {participants} if isinstance(participants, str) else set(participants)
        if not gone:
            return self
        kept = where(self, ~given_by(self, gone))
        return replace(kept, excluded=tuple(who for who in self.excluded if who not in gone))

    def __len__(self) -> int:
        return self._length

    @cached_property
    def _length(self) -> int:
        return int(_with_a_winner(self).sum())

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        name = self.items.__getitem__
        return (tuple(map(name, row)) for row in self.rows[_with_a_winner(self)].tolist())

    def __repr__(self) -> str:
        return f"<Answers: {len(self):,} about {len(self.items):,} items>"


class Reply(NamedTuple):
    """An answer that was given elsewhere to one of a session's questions, in the terms of a log."""

    question: int
    shown: Shown  # as the participant saw it, which may be another layout than it was asked in
    choice: int
    response_time: int | None  # in milliseconds


class Submission(NamedTuple):
    """One participant's replies."""

    participant: str | None
    is_named: bool  # False if that id is only the name of their file or list
    other_ids: tuple[str, ...]  # that they may have been stored under
    replies: list[Reply]


def in_milliseconds(seconds: float) -> int | None:
    return round(1000 * seconds) if 0 <= seconds <= MAX_RESPONSE_SECONDS else None


# Making a table.


def from_shown(
    kind: Kind, items: Sequence[Any], shown: Ints, outcome: Ints, **known: Any
) -> Answers:
    """`known` has any further fields. Without them, these are anonymous answers to be fitted."""
    count = len(shown)  # a column that is all one value takes no memory
    unknown: dict[str, Any] = {
        "has_layout": np.broadcast_to(True, count),
        "texts": ("", FIT),
        "participant_codes": np.broadcast_to(0, count),
        "role_codes": np.broadcast_to(1, count),
        "question_ids": -1 - np.arange(count),
        "seconds": np.broadcast_to(np.nan, count),
        "times": np.broadcast_to(np.nan, count),
        "label_codes": np.zeros((count, 0), np.int32),
    }
    return Answers(kind=kind, items=tuple(items), shown=shown, outcome=outcome, **unknown | known)


def from_rows(
    kind: Kind, items: Sequence[Any], rows: Ints, choices: Ints | None = None, **known: Any
) -> Answers:
    """From ordered rows. `choices`, as a log stores them, give their layouts unless NONE."""
    outcome = kind.outcome_in_order(len(rows))
    has_layout = np.zeros(len(rows), bool)
    if choices is not None:
        has_layout = choices != NONE
        outcome[has_layout] = kind.outcome_of_choices(choices[has_layout])
    shown = kind.layouts(rows, outcome if has_layout.any() else kind.outcome_in_order(1))
    return from_shown(kind, items, shown, outcome, has_layout=has_layout, **known)


def with_participants(answers: Answers, participants: Iterable[str]) -> Answers:
    """The same answers, as given by these: an id for each."""
    codes = {text: code for code, text in enumerate(answers.texts)}
    own = np.array([codes.setdefault(who, len(codes)) for who in participants], np.int32)
    return replace(answers, texts=tuple(codes), participant_codes=own)


def with_items(answers: Answers, items: Sequence[Any], indexes: Ints) -> Answers:
    """The same answers about other `items`, among which each old item has one of `indexes`."""
    return replace(answers, items=tuple(items), shown=indexes.astype(np.int32)[answers.shown])


def joined(earlier: Answers, later: Answers) -> Answers:
    """One table after the other. `later` must have all of the first's texts, in the same places."""
    columns: dict[str, Any] = {
        name: np.concatenate([column, getattr(later, name)])
        for name, column in columns_of(earlier).items()
    }
    return replace(later, **columns)


# Selecting rows.


def where(answers: Answers, kept: Mask | Ints) -> Answers:
    if kept.dtype == bool and kept.all():
        return answers
    return replace(answers, **{name: column[kept] for name, column in columns_of(answers).items()})


def with_own_items(answers: Answers) -> Answers:
    """Without the items that no answer shows."""
    is_shown = np.bincount(answers.shown.ravel("K"), minlength=len(answers.items)) > 0
    if is_shown.all():
        return answers
    return with_items(answers, list(compress(answers.items, is_shown)), is_shown.cumsum() - 1)


def given_by(answers: Answers, participants: Container[str]) -> Mask:
    return np.array([text in participants for text in answers.texts], bool)[
        answers.participant_codes
    ]


def having_role(answers: Answers, *roles: str) -> Mask:
    return np.array([text in roles for text in answers.texts], bool)[answers.role_codes]


def is_tie(answers: Answers) -> Mask:
    """Which answers put all options in first place."""
    return np.asarray(reduce(np.maximum, answers.outcome.T) == 0)


def informative(answers: Answers) -> Mask:
    """Which answers the models can use."""
    return ~having_role(answers, *UNINFORMATIVE)


def _with_a_winner(answers: Answers) -> Mask:
    return informative(answers) & ~is_tie(answers)


# Other views of it.


def map_kind(answers: Answers) -> Similarity:
    if not isinstance(answers.kind, Similarity):
        raise InputError(
            f"these answers are to {answers.question} questions, which give an order and not a "
            "map, and have no triples"
        )
    return answers.kind


def by_name(answers: Answers) -> tuple[Ints, tuple[str, ...]]:
    """Each answer's participant, as a place among the sorted names; and those."""
    codes = np.flatnonzero(np.bincount(answers.participant_codes))  # far fewer to sort
    names, places = np.unique(np.array(answers.texts, object)[codes], return_inverse=True)
    by_code = np.zeros(len(answers.texts), int)
    by_code[codes] = places
    return by_code[answers.participant_codes], tuple(names)


def ordered(answers: Answers) -> Ints:
    """As `Answers.rows`, but a tie has its two items."""
    return answers.kind.rows(answers.shown, answers.outcome)


def choices_of(answers: Answers) -> list[int | None]:
    """As a log stores them; None where the layout is not known."""
    kind = answers.kind
    columns = is_tie(answers), answers.has_layout, kind.picks_of_outcome(answers.outcome).tolist()
    return [
        kind.choice([] if tie else positions) if tie or has_layout else None
        for tie, has_layout, positions in zip(*columns, strict=True)
    ]


def milliseconds_of(answers: Answers) -> list[int | None]:
    return list(map(in_milliseconds, answers.seconds.tolist()))


def titles(answers: Answers) -> tuple[str, ...]:
    """Those of `Answers.table`."""
    kind = answers.kind
    return *kind.columns, *kind.places[-kind.options :], *DETAILS


def records(answers: Answers) -> Iterator[dict[str, Any]]:
    """The rows of `Answers.table`, one at a time."""
    kind, header, excluded = answers.kind, titles(answers), set(answers.excluded)
    ties = is_tie(answers)
    # A tie has no row, so only its options say what it was about.
    options = np.where(
        (answers.has_layout | ties)[:, None], answers.shown[:, -kind.options :], NONE
    )
    indexes = np.hstack([answers.rows, options])
    indexes[ties, kind.first_pick] = len(answers.items)
    name = (*answers.items, TIE, None).__getitem__  # NONE is the last
    columns = indexes, answers.participants, answers.roles, answers.seconds, answers.times
    for items, who, role, *times in zip(*(each.tolist() for each in columns), strict=True):
        known_times = (None if math.isnan(time) else time for time in times)
        values = *map(name, items), who or None, role, *known_times, who in excluded
        yield dict(zip(header, values, strict=True))
