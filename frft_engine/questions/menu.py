"""What the kinds with many options share. Sorts cannot ask these."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from frft_engine import checks
from frft_engine.arrays import Ints
from frft_engine.questions.kind import Shown, is_item
from frft_engine.questions.similarity import Similarity

BASE = 16  # a choice has a digit for the position of each pick; the first pick's is the lowest


class Menu(Similarity):
    def draw(self, n: int, count: int, rng: np.random.Generator) -> Ints:
        """Each item is drawn by its rank among those that are left."""
        drawn = np.zeros((count, 0), int)
        for taken in range(self.width):
            item = rng.integers(n - taken, size=count)
            for earlier in np.sort(drawn, axis=1).T:
                item += item >= earlier
            drawn = np.column_stack([drawn, item])
        return drawn

    def draw_check(self, n: int, rng: np.random.Generator) -> Shown:
        twice, *others = rng.choice(n, self.width - 1, replace=False).tolist()
        return twice, twice, *others

    def key(self, shown: Shown) -> int:
        return int(self.keys(np.array([shown]))[0])

    def plain(self, shown: Shown) -> Shown:
        return *shown[: -self.options], *sorted(shown[-self.options :])

    def laid_out(self, plain: Shown, lot: bytes) -> Shown:
        order = np.frombuffer(lot, "<u4", self.options).argsort(kind="stable")
        return *plain[: -self.options], *np.array(plain[-self.options :])[order].tolist()

    def shuffled(self, shown: Shown, rng: np.random.Generator) -> Shown:
        return *shown[: -self.options], *rng.permutation(shown[-self.options :]).tolist()

    def choice(self, names: Sequence[Any], picked: object) -> int:
        options = list(names[-self.options :])
        picked = picked.tolist() if isinstance(picked, np.ndarray) else picked
        picks = list(picked) if isinstance(picked, list | tuple) else [picked]
        if len(picks) != self.picks:
            wanted = "one option" if self.picks == 1 else f"a list of {self.picks} options in order"
            raise ValueError(f"the answer must be {wanted}, not {checks.quoted(picked)}")
        for number, pick in enumerate(picks):
            if not is_item(pick) or pick not in options:
                raise ValueError(f"{checks.quoted(pick)} is none of the options {tuple(options)}")
            if pick in picks[:number]:
                raise ValueError(f"{pick!r} is picked twice")
        return int(self.choices(np.array([[options.index(pick) for pick in picks]]))[0])

    def choices(self, positions: Ints) -> Ints:
        return np.asarray(positions @ BASE ** np.arange(self.picks, dtype=np.int64))

    def positions(self, choices: Ints) -> Ints:
        return np.asarray(choices[:, None] // BASE ** np.arange(self.picks, dtype=np.int64) % BASE)

    def row(self, shown: Shown, choice: int) -> Shown:
        return tuple(self.rows(np.array([shown]), np.array([choice]))[0].tolist())

    def picks_first(self, questions: Ints, choices: Ints) -> Ints:
        """The options: the picks in order, and then the others as they were shown."""
        turns = np.full((len(questions), self.options), self.picks)
        np.put_along_axis(turns, self.positions(choices), np.arange(self.picks), axis=1)
        order = turns.argsort(axis=1, kind="stable")
        return np.take_along_axis(questions[:, -self.options :], order, axis=1)


def numbered(name: str, count: int) -> tuple[str, ...]:
    return tuple(f"{name}_{number}" for number in range(1, count + 1))
