"""`Kind`: what one kind of question shows, and what an answer to it means.

A question is the tuple of the items that it shows, by index: a head if it has one, then the
options. What was answered takes three forms, and only this class converts among them.

    outcome   each option's place, from 0; options that share a place tie. `Answers` holds this
    choice    the same as one whole number, which is what a log stores
    row       the items, reordered by the outcome, such as (head, winner, loser). Models fit these

A subclass says what a pick means in one place: `first_pick`, the column of the row that it goes to.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from itertools import chain, combinations
from numbers import Integral
from typing import Any

import numpy as np

from frft_engine.common import checks
from frft_engine.common.arrays import Ints
from frft_engine.common.settings import Setting
from frft_engine.common.threads import cached_property
from frft_engine.common.wording import listed

Shown = tuple[int, ...]

SPAN = 2**20  # a key has a digit of this size for each item; it is above every limit on items


def is_item(value: object) -> bool:
    return isinstance(value, (str, int, Integral)) and not isinstance(value, bool)


class Kind(ABC):
    """A kind of question, such as a triplet or a pair. It has no state but its sizes."""

    name: str
    places: tuple[str, ...]  # what each item of a question is called
    columns: tuple[str, ...]  # and each item of an answer's row
    first_pick: int  # the column that has it; further picks follow, and the others fill the rest
    # A study's texts, until its owner writes better ones.
    title: str
    instructions: str
    prompt: str
    has_ties = False  # may an answer say that no option wins?
    options = 2  # the last so many items of a question
    picks = 1  # how many of them an answer names
    settings: tuple[Setting[Any], ...] = ()  # that give those two, where they can vary

    def sized(self, values: Mapping[str, Any]) -> "Kind":
        """This kind, as these values of its settings make it."""
        if not self.settings:
            return self
        return type(self)(*(values.get(each.name, each.default) for each in self.settings))

    @property
    def width(self) -> int:
        return len(self.places)

    @property
    def description(self) -> str:
        return self.name.replace("_", "-")

    @property
    def has_head(self) -> bool:
        return self.width > self.options

    @property
    def chance(self) -> float:
        """That a guess gets the first pick right. Accuracy is of the first pick."""
        return 1 / self.options

    @property
    def outcomes(self) -> int:
        """How many different answers a question has, ties aside."""
        return math.perm(self.options, self.picks)

    @property
    def wrong_per_lapse(self) -> float:
        """A share 2 * lapse of the answers are guesses, and 1 - 1 / outcomes of those are wrong."""
        return 2 * (1 - 1 / self.outcomes)

    @property
    def worth(self) -> float:
        """Roughly how many answers with two options one answer is worth: its length in bits."""
        return math.log2(self.outcomes)

    @property
    def wanted(self) -> str:
        """What an answer must be, for messages."""
        return "one option" if self.picks == 1 else f"a list of {self.picks} options in order"

    def count(self, n: int) -> int:
        """How many different questions there are about n items."""
        return n * math.comb(n - 1, self.options) if self.has_head else math.comb(n, self.options)

    def every(self, n: int) -> Ints:
        """All of them, as rows."""
        sets = combinations(range(n - 1 if self.has_head else n), self.options)
        options = np.fromiter(chain.from_iterable(sets), int).reshape(-1, self.options)
        if not self.has_head:
            return options
        heads, others = np.repeat(np.arange(n), len(options))[:, None], np.tile(options, (n, 1))
        return np.hstack([heads, others + (others >= heads)])

    @abstractmethod
    def draw(self, n: int, count: int, rng: np.random.Generator) -> Ints:
        """Uniformly random ones, laid out at random. They may repeat."""

    def key(self, shown: Shown) -> int:
        """A 64-bit number for the question, whatever its layout and the number of items."""
        return int(self.keys(np.array([shown]))[0])

    @abstractmethod
    def keys(self, questions: Ints) -> Ints:
        """`key` of each row. An answer's row has the key of its question."""

    def plain(self, shown: Shown) -> Shown:
        """The same question, in the one layout that stands for all."""
        return *shown[: -self.options], *sorted(shown[-self.options :])

    @abstractmethod
    def laid_out(self, plain: Shown, lot: bytes) -> Shown:
        """In the layout that these random bytes pick."""

    def shuffled(self, shown: Shown, rng: np.random.Generator) -> Shown:
        """In a random layout."""
        return *shown[: -self.options], *rng.permutation(shown[-self.options :]).tolist()

    @abstractmethod
    def choice(self, positions: Sequence[int]) -> int:
        """The number that a log stores, from the picks' positions among the options."""

    @abstractmethod
    def positions(self, choice: Any) -> list[Any]:
        """The inverse of `choice`. For an array of choices, it gives an array for each pick."""

    def picked(self, names: Sequence[Any], answer: object) -> list[int]:
        """The positions of the options that a caller's answer names. Raises ValueError."""
        options = tuple(names[-self.options :])
        answer = answer.tolist() if isinstance(answer, np.ndarray) else answer
        picks = list(answer) if isinstance(answer, list | tuple) else [answer]
        if not self.takes(len(picks)):
            raise ValueError(f"the answer must be {self.wanted}, not {checks.quoted(answer)}")
        for number, pick in enumerate(picks):
            if not is_item(pick) or pick not in options:
                raise ValueError(self.is_no_option(pick, options))
            if pick in picks[:number]:
                raise ValueError(f"{pick!r} is picked twice")
        return self.completed([options.index(pick) for pick in picks])

    def takes(self, count: int) -> bool:
        """Whether an answer may name so many options."""
        return len(self.completed([*range(count)])) == self.picks

    def completed(self, positions: list[int]) -> list[int]:
        """The picks' positions, for a kind that has more than one way to give them."""
        return positions

    def is_tie(self, choice: int) -> bool:
        return False

    def is_no_option(self, pick: object, options: Sequence[object]) -> str:
        """The message for an answer that names something else."""
        shown = listed(options, most=self.options)
        if self.options == 2:
            return f"winner {checks.quoted(pick)} is neither option ({shown})"
        return f"{checks.quoted(pick)} is none of the options ({shown})"

    def outcome_of_picks(self, positions: Ints) -> Ints:
        """From each answer's picks in order. The options that were not picked share last place."""
        outcome = np.full((len(positions), self.options), self.picks, np.int8)
        for place, position in enumerate(positions.T):
            outcome[np.arange(len(outcome)), position] = place
        return outcome

    def picks_of_outcome(self, outcome: Ints) -> Ints:
        """The inverse of `outcome_of_picks`."""
        return outcome.argsort(axis=1, kind="stable")[:, : self.picks]

    def outcome_of_choices(self, choices: Ints) -> Ints:
        return self.outcome_of_picks(np.column_stack(self.positions(choices)))

    def outcome_in_order(self, count: int) -> Ints:
        """That of answers which pick the first options, in turn."""
        return np.tile(np.arange(self.options, dtype=np.int8).clip(max=self.picks), (count, 1))

    def rows(self, questions: Ints, outcome: Ints) -> Ints:
        """The answers' rows. Options with the same place stay in the order that they were shown."""
        heads, options = np.split(questions, [self.width - self.options], axis=1)
        if self.options == 2:  # as below, several times as fast
            ranked = np.where(outcome[:, :1] > outcome[:, 1:], options[:, ::-1], options)
        else:
            ranked = np.take_along_axis(options, outcome.argsort(axis=1, kind="stable"), axis=1)
        return np.hstack([heads, ranked]).take(self._row_order, axis=1)

    def row(self, shown: Shown, choice: int) -> Shown:
        """`rows` for one stored answer, without NumPy's overhead."""
        start, picks = self.width - self.options, self.positions(choice)
        others = [at for at in range(self.options) if at not in picks]
        ranked = [*shown[:start], *[shown[start + at] for at in picks + others]]
        return tuple([ranked[at] for at in self._row_order])

    def layouts(self, rows: Ints, outcome: Ints) -> Ints:
        """The inverse of `rows`: the questions as shown. One outcome may stand for all."""
        places = self.rows(np.tile(np.arange(self.width), (len(outcome), 1)), outcome)
        questions = np.empty_like(rows)
        np.put_along_axis(questions, places, rows, axis=1)
        return questions

    @cached_property
    def _row_order(self) -> list[int]:
        """For each column of a row, its place in (head, the picks in order, the other options)."""
        start = self.width - self.options
        order = [*range(start), *range(start + self.picks, self.width)]
        order[self.first_pick : self.first_pick] = range(start, start + self.picks)
        return order

    def first_picks(self, rows: Ints) -> Ints:
        return rows[:, self.first_pick]

    def votes(self, rows: Ints) -> tuple[Ints, Ints]:
        """Per question and first pick that occur together: the question's number, and how often."""
        _, question = np.unique(self.keys(rows), return_inverse=True)
        span = int(rows.max(initial=0)) + 1
        pairs, counts = np.unique(question * span + self.first_picks(rows), return_counts=True)
        return pairs // span, counts

    def fresh(self, questions: Ints, barred: Ints) -> Ints:
        """Without the barred keys and without repeats, in the same order."""
        distinct, first = np.unique(self.keys(questions), return_index=True)
        return questions[np.sort(first[~np.isin(distinct, barred)])]

    def draw_fresh(self, items: Ints, count: int, barred: Ints, rng: np.random.Generator) -> Ints:
        """Uniform among the questions not barred; fewer than `count` only if no more are left."""
        n = len(items)
        if self.count(n) <= 4 * (count + len(barred)):  # then drawing would mostly miss
            return self.fresh(items[rng.permutation(self.every(n))], barred)[:count]
        drawn = np.zeros((0, self.width), int)
        while len(drawn) < count:
            drawn = self.fresh(np.r_[drawn, items[self.draw(n, 2 * count, rng)]], barred)
        return drawn[:count]
