"""Split-half reliability: how far maps of two halves of the answers agree."""

from typing import NamedTuple

import numpy as np

from frft_engine import streams
from frft_engine.arrays import Floats, Ints
from frft_engine.embedding.beliefs import Beliefs
from frft_engine.embedding.broad import ShortWay
from frft_engine.embedding.data import Data
from frft_engine.evaluation.alignment import distance_correlation
from frft_engine.evaluation.coverage import has_copies
from frft_engine.evaluation.validation import ENOUGH_TESTED, in_threads

MOST_SPLITS = 5
FEWEST_PARTICIPANTS = 4
MOST_UNEVEN = 0.4  # of the answers, that one participant may have given
ROUNDS_TO_FORGET = 4


class Reliability(NamedTuple):
    halves: float  # Pearson's r between the distances in the two maps, averaged over the splits
    value: float  # what that implies for all answers, by the Spearman-Brown formula
    splits: int
    split_by: str  # "participant" or "question"


def split_half(data: Data, dim: int, start: Beliefs | None = None) -> Reliability:
    """Halves share no participant or, where those are too few, no question.

    Half of a set of near-ties cannot find its map from scratch, and needs the whole's as a `start`.
    """
    from frft_engine.embedding import ep

    counts = np.bincount(data.who)
    by_person = len(counts) >= FEWEST_PARTICIPANTS and counts.max() <= MOST_UNEVEN * len(data)
    by_person = by_person and not has_copies(data.kind, data.rows, data.n)
    units = data.who if by_person else np.unique(data.kind.keys(data.rows), return_inverse=True)[1]
    splits, rng = int(np.clip(ENOUGH_TESTED // len(data), 1, MOST_SPLITS)), streams.halves()
    sides, mentioned = [_dealt(units, rng) for _ in range(splits)], np.unique(data.rows)

    def map_of(number: int) -> Floats:
        half, own = data.where(sides[number // 2] == number % 2), streams.refit(0, number)
        if start:
            return ep.settle(start, half, own, least=ROUNDS_TO_FORGET).mean[mentioned]
        return (ShortWay(half, dim, own).beliefs or ep.quick_fit(half, dim, own)).mean[mentioned]

    maps = in_threads(map_of, range(2 * splits))
    halves = float(np.mean(list(map(distance_correlation, maps[::2], maps[1::2]))))
    whole = 2 * halves / (1 + halves) if halves > 0 else 0.0
    return Reliability(halves, whole, splits, "participant" if by_person else "question")


def _dealt(units: Ints, rng: np.random.Generator) -> Ints:
    """Per answer 0 or 1, by whether its unit lies past the middle answer in a random order."""
    place = rng.permutation(units.max() + 1)[units]
    sizes = np.bincount(place)
    return np.asarray((sizes.cumsum() - sizes / 2 > len(units) / 2)[place].astype(int))
