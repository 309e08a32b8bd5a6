"""The check for misread answers: how often it refuses right ones, and how many it needs.

python readings.py [SEEDS]
"""

import sys
import warnings
from collections.abc import Iterator
from itertools import product

import numpy as np
from common import header, row

import frft_engine as fe
from frft_engine.answers.kinds.menus import ODD_ONE_OUT, PickKind
from frft_engine.answers.kinds.similarity import Similarity
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.common.arrays import Floats, Ints
from frft_engine.evaluation.readings import check_reading
from frft_engine.models.maps.data import Data
from frft_engine.simulation import Oracle

PICK = PickKind(4, 1)
KINDS = TRIPLET, ODD_ONE_OUT, PICK, PickKind(5, 2)
PER_ITEM = 5, 10, 20, 50, 100
# What was asked, what it is taken for, the order of the columns, and what the refusal must say.
MISREADINGS: dict[str, tuple[Similarity, Similarity, list[int], str]] = {
    "triplets, reversed": (TRIPLET, TRIPLET, [0, 2, 1], "reversed"),
    "triplets, head last": (TRIPLET, TRIPLET, [1, 2, 0], "(winner, loser, head)"),
    "triplets as odd-one-out": (TRIPLET, ODD_ONE_OUT, [0, 1, 2], "(head, winner, loser)"),
    "odd first, as triplets": (ODD_ONE_OUT, TRIPLET, [2, 0, 1], "(odd, alike, alike)"),
    "odd second, as triplets": (ODD_ONE_OUT, TRIPLET, [0, 2, 1], "(alike, odd, alike)"),
    "odd first, as odd last": (ODD_ONE_OUT, ODD_ONE_OUT, [2, 0, 1], "(odd, alike, alike)"),
    "the pick last": (PICK, PICK, [0, 2, 3, 4, 1], "other, pick)"),
    "picks, head last": (PICK, PICK, [1, 2, 3, 4, 0], "other, head)"),
}


def answers(
    kind: Similarity, truth: Floats, count: int, noise: float, rng: np.random.Generator
) -> Ints:
    """To random questions. The noise in each distance is in standard deviations of distances."""
    rows = kind.draw(len(truth), count, rng)
    distances = kind.distances(truth, rows)
    seen = distances + noise * distances.std() * rng.normal(size=distances.shape)
    places = seen.argsort(axis=1)[:, : kind.picks]
    return kind.rows(
        rows[:, [2, 0, 1]] if kind is ODD_ONE_OUT else rows, kind.outcome_of_picks(places)
    )


def refusal(kind: Similarity, rows: Ints) -> str:
    try:
        check_reading(Data.of(kind, int(rows.max()) + 1, rows))
    except fe.InputError as error:
        return str(error)
    return ""


def random_questions(seed: int) -> Iterator[tuple[str, Similarity, Ints]]:
    rng = np.random.default_rng(seed)
    sizes, noises = (3, 6, 7, 8, 10, 14, 20, 21, 30, 100), {"exact": 0, "noisy": 1.5, "guesses": 99}
    for kind, n, per_item, noise, dim in product(KINDS, sizes, (4, 15, 100), noises, (1, 3, 50)):
        if n >= kind.width:
            truth = rng.normal(size=(n, dim))
            rows = answers(kind, truth, per_item * n, noises[noise], rng)
            yield f"random questions, {noise}", kind, rows
    for kind, noise in product(KINDS, noises):
        rows = answers(kind, rng.normal(size=(2000, 5)), 20_000, noises[noise], rng)
        yield f"random questions, {noise}", kind, rows


def chosen_questions(seed: int) -> Iterator[tuple[str, Similarity, Ints]]:
    """As bare rows, which do not show that the kind of question is known."""
    rng = np.random.default_rng(seed)
    for n, lapse, strategy in product((8, 14, 30, 60), (0, 0.15, 0.5), ("bayes", "frft")):
        truth = rng.normal(size=(n, rng.choice([1, 2, 5])))
        session = fe.Session(n, strategy=strategy, budget=60 * n, seed=seed)
        session.run(Oracle(truth, noise=lapse, lapse=lapse, seed=seed))
        rows = session.answers().triples
        for share in 0.25, 0.5, 1:
            yield f"`{strategy}` sessions", TRIPLET, rows[: int(share * len(rows))]
    for n, dim, anchors in product((8, 12, 30, 100), (1, 2, 5), (1, 8, 100)):
        rows = fe.frft_ranking(rng.normal(size=(n, dim)), anchors=min(anchors, n))
        yield "`frft_ranking`", TRIPLET, rows
    for n, dim, groups, noise in product((8, 15, 30, 100), (1, 2, 5), (2, 3, 5), (0, 0.7)):
        truth = rng.normal(size=(n, dim))
        rows = answers(TRIPLET, truth[truth[:, 0].argsort()], 300 * n, noise, rng)
        head, winner, loser = rows.T * groups // n
        yield (
            "both options from one other group",
            TRIPLET,
            rows[(winner == loser) & (head != loser)],
        )


def false_refusals(seeds: range) -> None:
    refused: dict[str, list[bool]] = {}
    for seed, source in product(seeds, (random_questions, chosen_questions)):
        for name, kind, rows in source(seed):
            refused.setdefault(name, []).append(bool(refusal(kind, rows)))
    header("rightly read", "sets", "refused")
    for name, each in refused.items():
        row(name, f"{len(each):,}", sum(each))


def power(seeds: range, n: int, noise: float) -> None:
    """The share refused, and in brackets the share for which the right reading is named."""
    header(f"{n} items in 2-D, noise {noise}", *(f"{count} per item" for count in PER_ITEM))
    for name, (asked, taken, order, words) in MISREADINGS.items():
        cells = []
        for count in PER_ITEM:
            rngs = map(np.random.default_rng, seeds)
            sets = (answers(asked, rng.normal(size=(n, 2)), count * n, noise, rng) for rng in rngs)
            found = [refusal(taken, rows[:, order]) for rows in sets]
            refused, named = (np.mean([bool(f) and w in f for f in found]) for w in ("", words))
            cells.append(f"{refused:.0%} ({named:.0%})")
        row(name, *cells)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    count = int(sys.argv[1]) if sys.argv[1:] else 10
    for n, noise in (10, 0), (30, 0), (30, 0.7), (200, 0.7):
        power(range(count), n, noise)
    false_refusals(range(count))
