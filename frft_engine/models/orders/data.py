"""`Data`: answers about an order, as the model sees them."""

from copy import copy
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from frft_engine.answers.kinds.ordering import Ordering
from frft_engine.answers.table import Answers, by_name, is_tie, ordered
from frft_engine.common.arrays import NONE, Floats, Ints, Mask, columns_of, distinct_rows, scrambled
from frft_engine.common.threads import cached_property
from frft_engine.models.graph import Graph
from frft_engine.models.orders import chains


@dataclass(frozen=True)
class Data:
    """An entry per answer, in the order that they came; or, once `counted`, per different one."""

    kind: Ordering
    n: int
    rows: Ints  # the options, from first to last
    ties: Mask
    shown_first: Ints  # that option's place in the row; NONE where it is not known
    who: Ints  # places in `names`
    names: tuple[str, ...]
    questions: Ints  # their ids
    counts: Ints  # how many answers the entry stands for
    weights: Floats  # and how many independent ones those are worth: see `clusters`
    copies: Ints  # how many answers its question has
    # Of shape (answers, 3): the earlier answers to the same question by others, by the same
    # participant in another layout, and by them in the same layout.
    earlier: Ints
    agreeing: Ints  # of those, the ones that were this same answer

    @classmethod
    def from_answers(cls, answers: Answers) -> "Data":
        """For a sorter, which has to know what was repeated."""
        copies, earlier, agreeing = _repeats(answers)
        return replace(cls.unrelated(answers), copies=copies, earlier=earlier, agreeing=agreeing)

    @classmethod
    def unrelated(cls, answers: Answers) -> "Data":
        """With no answer taken for the repeat of another."""
        kind, rows = answers.kind, ordered(answers)
        assert isinstance(kind, Ordering)
        who, names = by_name(answers)
        shown_first = sum((rows[:, at] == answers.shown[:, 0]) * at for at in range(1, kind.width))
        return cls(
            kind,
            len(answers.items),
            rows,
            is_tie(answers),
            np.where(answers.has_layout, shown_first, NONE),
            who,
            names,
            answers.question_ids,
            *_unrelated(np.broadcast_to(1, len(rows))),
        )

    def counted(self) -> "Data":
        """With equal answers as one entry, so that a fit costs what the different ones do."""
        columns = *self.rows.T, self.ties.view(np.int8), self.shown_first - NONE, self.who
        (*rows, ties, shown_first, who), counts = distinct_rows(columns)
        found = np.column_stack(rows), ties.astype(bool), shown_first + NONE, who, self.names
        return Data(self.kind, self.n, *found, np.arange(len(counts)), *_unrelated(counts))

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, kept: Mask | Ints | slice) -> "Data":
        return replace(self, **{name: column[kept] for name, column in columns_of(self).items()})

    def weighted(self, weights: Floats) -> "Data":
        found = copy(self)  # which keeps what is cached, since none of it depends on the weights
        vars(found)["weights"] = weights
        return found

    @cached_property
    def total(self) -> int:
        """The number of answers."""
        return int(self.counts.sum())

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.kind.links, self.rows, self.n)

    @cached_property
    def groups(self) -> Ints:
        """By item, the number of its group: of those that chains of answers connect it with.

        The largest group comes first. An item that no answer shows is in a group of its own.
        """
        found, groups = np.full(self.n, NONE), self.graph.groups
        for number, items in enumerate(groups):
            found[items] = number
        found[found == NONE] = len(groups) + np.arange((found == NONE).sum())
        return found

    @cached_property
    def places(self) -> Ints:
        """Every two places of a row, as (earlier, later)."""
        return np.array(list(combinations(range(self.kind.options), 2)))

    @cached_property
    def pairs(self) -> Ints:
        """The items at those places, answer by answer."""
        return np.asfortranarray(self.rows[:, self.places].reshape(-1, 2))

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
        share = self.counts @ self.ties / (self.total + 1)
        return np.asarray(np.where(self.ties, share, (1 - share) / self.kind.outcomes))

    @cached_property
    def mentions(self) -> Ints:
        """By item, how many answers show it."""
        counts = self.counts.repeat(self.kind.options)
        return np.bincount(self.rows.ravel(), counts, self.n).astype(int)

    @cached_property
    def depth(self) -> float:
        """How many other comparisons the item of a typical comparison is in."""
        counts = self.mentions * self.kind.worth * 2 / self.kind.options
        return float(counts @ counts / max(counts.sum(), 1)) - 1


def _unrelated(counts: Ints) -> tuple[Ints, Floats, Ints, Ints, Ints]:
    """The fields of `Data` from `counts` on, for independent answers."""
    none = np.broadcast_to(0, (len(counts), 3))
    return counts, counts.astype(float), np.broadcast_to(1, len(counts)), none, none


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
    found = np.zeros((2, len(keys), 4), np.int32)  # half the memory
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
