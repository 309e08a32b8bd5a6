"""`Data`: answers about an order, as the model sees them."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from frft_engine.answers.kinds.ordering import Ordering
from frft_engine.answers.table import Answers, is_tie, ordered
from frft_engine.common.arrays import NONE, Floats, Ints, Mask, scrambled
from frft_engine.models.orders import chains


@dataclass(frozen=True)
class Data:
    """An entry per answer, in the order that they came."""

    kind: Ordering
    n: int
    rows: Ints  # the options, from first to last
    ties: Mask
    shown_first: Ints  # that option's place in the row; NONE where it is not known
    who: Ints  # places in `names`
    names: tuple[str, ...]
    questions: Ints  # their ids
    copies: Ints  # how many answers its question has
    # Of shape (answers, 3): the earlier answers to the same question by others, by the same
    # participant in another layout, and by them in the same layout.
    earlier: Ints
    agreeing: Ints  # of those, the ones that were this same answer

    @classmethod
    def from_answers(cls, answers: Answers) -> "Data":
        kind, rows = answers.kind, ordered(answers)
        assert isinstance(kind, Ordering)
        codes, who = np.unique(answers.participant_codes, return_inverse=True)
        shown_first = (rows == answers.shown[:, :1]).argmax(axis=1)
        return cls(
            kind,
            len(answers.items),
            rows,
            is_tie(answers),
            np.where(answers.has_layout, shown_first, NONE),
            who,
            tuple(answers.texts[code] for code in codes),
            answers.question_ids,
            *_repeats(answers),
        )

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, kept: Mask | Ints | slice) -> "Data":
        columns = "rows", "ties", "shown_first", "who", "questions", "copies", "earlier", "agreeing"
        return replace(self, **{name: getattr(self, name)[kept] for name in columns})

    @cached_property
    def places(self) -> Ints:
        """Every two places of a row, as (earlier, later)."""
        return np.array(list(combinations(range(self.kind.options), 2)))

    @cached_property
    def pairs(self) -> Ints:
        """The items at those places, answer by answer."""
        return np.asarray(self.rows[:, self.places].reshape(-1, 2))

    @cached_property
    def is_stated(self) -> Mask:
        """For each of `pairs`, whether its answer compares the two. A part of a list may not."""
        first, second = self.kind.outcome_in_order(1)[0][self.places.T]
        return np.tile(first != second, len(self))

    @cached_property
    def wins(self) -> Ints:
        """(winner, loser) of the comparisons that imply all the others, ties aside."""
        return np.asarray(self.rows[~self.ties][:, self.kind.links].reshape(-1, 2))

    @cached_property
    def is_consistent(self) -> bool:
        """Whether some order, with ties, agrees with every answer."""
        return not chains.contradict(self.n, self.wins, self.rows[self.ties, :2])

    @cached_property
    def guessed(self) -> Floats:
        """Each answer's chance if it is a guess. Guesses are ties as often as all answers are."""
        share = self.ties.sum() / (len(self) + 1)
        return np.asarray(np.where(self.ties, share, (1 - share) / self.kind.outcomes))

    @cached_property
    def counts(self) -> Ints:
        """By item, how many answers show it."""
        return np.bincount(self.rows.ravel(), minlength=self.n)

    @cached_property
    def depth(self) -> float:
        """How many other comparisons the item of a typical comparison is in."""
        counts = self.counts * self.kind.worth * 2 / self.kind.options
        return float(counts @ counts / max(counts.sum(), 1)) - 1


def _repeats(answers: Answers) -> tuple[Ints, Ints, Ints]:
    """`Data.copies`, `Data.earlier` and `Data.agreeing`."""
    keys = answers.kind.keys(answers.shown)
    _, question, counts = np.unique(keys, return_inverse=True, return_counts=True)
    copies = counts[question]
    repeated = np.flatnonzero(copies > 1)
    shown = answers.shown[repeated].astype(np.uint64)

    def hashed(places: Ints) -> Ints:
        return np.asarray(scrambled(scrambled(shown) + places.astype(np.uint64)).sum(axis=1))

    layout = np.where(
        answers.has_layout[repeated], hashed(np.arange(shown.shape[1])), repeated.astype(np.uint64)
    )
    by_anyone = keys[repeated].astype(np.uint64)
    by_them = scrambled(by_anyone) + answers.participant_codes[repeated].astype(np.uint64)
    groups = by_anyone, by_them, scrambled(by_them) + layout
    found = np.zeros((2, len(keys), 4), int)
    for level, group in enumerate(groups):
        found[0, repeated, level] = _seen_before(group)
        found[1, repeated, level] = _seen_before(
            scrambled(group) + hashed(answers.outcome[repeated])
        )
    earlier, agreeing = -np.diff(found)  # each group is a part of the one before
    return copies, earlier, agreeing


def _seen_before(keys: Any) -> Ints:
    """For each key, how many earlier ones are the same."""
    order = np.argsort(keys, kind="stable")
    counts = np.empty(len(keys), int)
    counts[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return counts
