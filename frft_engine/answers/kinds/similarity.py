"""What the kinds of question that give a map share, and how a map would answer them."""

import numpy as np

from frft_engine.answers.kinds.base import Kind, Shown
from frft_engine.common.arrays import Floats, Ints, Mask, repeats_an_item


class Similarity(Kind):
    """A kind of question that gives a map: each option stands for a distance; the least win."""

    # Per option, the picks first: the two places of an answer's row that its distance is between.
    spans: tuple[tuple[int, int], ...]

    def draw_check(self, n: int, rng: np.random.Generator) -> Shown:
        """An attention check. It shows an item twice, and the right row starts with those two."""
        twice, *others = rng.choice(n, self.width - 1, replace=False).tolist()
        return twice, twice, *others

    def first_pick_only(self) -> "Similarity":
        """The kind whose answers are the first picks of these, in the same rows."""
        return self

    def triples(self, rows: Ints) -> Ints:
        """All (head, winner, loser) that these answers imply, answer by answer."""
        places = []
        for pick, near in enumerate(map(set, self.spans[: self.picks])):
            for far in map(set, self.spans[pick + 1 :]):
                places.append([*near & far, *near - far, *far - near])
        return np.asarray(rows[:, places].reshape(-1, 3))

    def distances(self, points: Floats, rows: Ints) -> Floats:
        """Of shape (answers, options)."""
        ends, other_ends = (rows[:, places] for places in np.transpose(self.spans))
        squares = np.zeros(ends.shape, points.dtype)
        for coordinate in points.T:
            squares += (coordinate[ends] - coordinate[other_ends]) ** 2
        return np.sqrt(squares)

    def hits(self, points: Floats, rows: Ints) -> Mask:
        """Which answers' first picks a map predicts.

        Of tied options it names the one with the earliest items, and so is right as often as a
        guess is.
        """
        distances = self.distances(points, rows)
        is_nearest = distances == distances.min(axis=1, keepdims=True)
        indexes = rows[:, np.array(self.spans)].sum(axis=2)
        return np.asarray(np.where(is_nearest, indexes, np.inf).argmin(axis=1) == 0)

    def likeliest(self, points: Floats, questions: Ints) -> Ints:
        """The rows of the answers that a map predicts."""
        in_order = self.rows(questions, self.outcome_in_order(len(questions)))
        picks = self.distances(points, in_order).argsort(axis=1)[:, : self.picks]
        return self.rows(questions, self.outcome_of_picks(picks))

    def is_possible(self, rows: Ints) -> Mask:
        """Only a check shows an item twice, and then as the head if there is one."""
        if self.has_head:
            return ~repeats_an_item(rows[:, 1:])
        return np.asarray((rows != rows[:, :1]).any(axis=1))


def passes_check(rows: Ints) -> Mask:
    return np.asarray(rows[:, 0] == rows[:, 1])
