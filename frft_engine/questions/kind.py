"""What a kind of question is. The engine knows questions only through this.

A question is the tuple of the items that it shows, by index. A choice is a whole number that says
what was chosen. Together they make an answer's row: the same items, in an order that gives the
answer away, so that a fit need not know how they were shown.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from frft_engine.arrays import Ints
from frft_engine.settings import Setting

Shown = tuple[int, ...]

SPAN = 2**20  # a key has a digit of this size for each item; it is above every limit on items


def is_item(value: object) -> bool:
    return isinstance(value, (str, int, Integral)) and not isinstance(value, bool)


class Kind(ABC):
    name: str
    places: tuple[str, ...]  # what each item of a question is called
    columns: tuple[str, ...]  # and each item of an answer's row
    # A study's texts, until its owner writes better ones.
    title: str
    instructions: str
    prompt: str
    has_checks = False  # is there a question whose answer is known, to check attention with?
    options = 2  # the last so many items of a question
    picks = 1  # how many of them an answer names
    settings: tuple[Setting[Any], ...] = ()  # that give those two, where they can vary

    def sized(self, values: Mapping[str, Any]) -> "Kind":
        """This kind, as these values of its settings make it."""
        return self

    @property
    def width(self) -> int:
        return len(self.places)

    @property
    def description(self) -> str:
        return self.name.replace("_", "-")

    @property
    def has_head(self) -> bool:
        return self.width > self.options

    @abstractmethod
    def count(self, n: int) -> int:
        """How many different questions there are about n items."""

    @abstractmethod
    def every(self, n: int) -> Ints:
        """All of them, as rows."""

    @abstractmethod
    def draw(self, n: int, count: int, rng: np.random.Generator) -> Ints:
        """Uniformly random ones, laid out at random. They may repeat."""

    def draw_check(self, n: int, rng: np.random.Generator) -> Shown:
        """It shows an item twice, and the right answer's row starts with those two."""
        raise NotImplementedError

    @abstractmethod
    def key(self, shown: Shown) -> int:
        """A 64-bit number for the question, whatever its layout and the number of items."""

    @abstractmethod
    def keys(self, questions: Ints) -> Ints:
        """`key` of each row. An answer's row has the key of its question."""

    @abstractmethod
    def plain(self, shown: Shown) -> Shown:
        """The same question, in the one layout that stands for all."""

    @abstractmethod
    def laid_out(self, plain: Shown, lot: bytes) -> Shown:
        """In the layout that these random bytes pick."""

    @abstractmethod
    def shuffled(self, shown: Shown, rng: np.random.Generator) -> Shown:
        """In a random layout."""

    @abstractmethod
    def choice(self, names: Sequence[Any], picked: object) -> int:
        """What a caller's answer means, given the shown items' names. Raises ValueError."""

    @abstractmethod
    def choices(self, positions: Ints) -> Ints:
        """From the positions among the options, from 0, of each answer's picks in order."""

    @abstractmethod
    def positions(self, choices: Ints) -> Ints:
        """The inverse of `choices`."""

    @abstractmethod
    def row(self, shown: Shown, choice: int) -> Shown:
        """The answer's row."""

    @abstractmethod
    def rows(self, questions: Ints, choices: Ints) -> Ints:
        """`row` of many answers."""

    def layouts(self, rows: Ints, choices: Ints) -> Ints:
        """The inverse of `rows`: the questions as they were shown."""
        places = self.rows(np.tile(np.arange(self.width), (len(rows), 1)), choices)
        return np.take_along_axis(rows, places.argsort(axis=1), axis=1)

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
