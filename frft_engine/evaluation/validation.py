"""Cross-validation, by dimension and by number of answers; and split-half reliability.

The user's seed plays no part, so the same answers give the same verdict. Given a map's in
`canonical` order, neither do names or the order of rows.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from frft_engine.common import streams
from frft_engine.common.arrays import Floats, Ints, Mask
from frft_engine.common.errors import InputError
from frft_engine.common.threads import in_threads
from frft_engine.evaluation.coverage import has_copies
from frft_engine.evaluation.metrics import Z
from frft_engine.evaluation.models import Fitted, FittedMap, MapModel, Model
from frft_engine.models.maps.beliefs import Beliefs, Widths
from frft_engine.models.maps.canonical import canonical
from frft_engine.models.maps.data import Data
from frft_engine.models.maps.spectral import SpectralFit

FOLDS = 5
ENOUGH_TESTED = 14_000  # answers, which tell accuracies apart to about half a point
FIRST_DIMS, MORE_DIMS = (1, 2, 3, 4, 5, 6, 7), (10, 14, 20)
SHARES = 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1
MOST_SPLITS = 5
FEWEST_PARTICIPANTS = 4
MOST_UNEVEN = 0.4  # of the answers, that one participant may have given

# Calibrated by benchmarks/verdicts.py:
# Gains in score from further dimensions: one too small to be worth any, one that they must clearly
# pass to be called needed, and one that they must clearly stay under to be ruled out. A gain of
# 0.004 is about a quarter of a point in accuracy.
NEGLIGIBLE, NEEDED, RULED_OUT = 0.004, 0.006, 0.025
SUFFICIENT = 0.5  # margins of error, within which further dimensions add next to nothing
ANSWERS_TO_RULE_OUT = 20  # per coordinate; with fewer, a dimension may just not have shown yet


class Tested(NamedTuple):
    """The results of cross-validation."""

    rows: Ints  # the answers that were held out, each once
    questions: Ints  # their keys
    hits: dict[int, Mask]  # per setting, which of them its fit predicted
    scores: dict[int, Floats]  # and each one's log odds against a guess, in nats per bit


def question_folds(keys: Ints, seed: int) -> list[Mask]:
    """A mask per fold. All answers to a question share one, or repeats would leak into training."""
    distinct, question = np.unique(keys, return_inverse=True)
    if len(distinct) < FOLDS:
        raise InputError(
            f"cross-validation needs answers to at least {FOLDS} different questions, "
            f"and there are {len(distinct)}"
        )
    fold = streams.folds(seed).permutation(len(distinct))[question] % FOLDS
    used = min(FOLDS, -(-ENOUGH_TESTED * FOLDS // len(keys)))
    return [fold == number for number in range(used)]


def _cross_validate(
    model: Model,
    seed: int,
    fits: Callable[[Ints, np.random.Generator], Mapping[int, Fitted]],
    rank: Floats | None = None,
) -> Tested:
    """`fits` has one for each setting, from the training answers: shuffled, or else by `rank`."""
    keys = model.units[1]
    folds = question_folds(keys, seed)
    held = [np.flatnonzero(fold & model.is_scored) for fold in folds]

    def test(number: int) -> dict[int, tuple[Any, Any]]:
        rest, rng = np.flatnonzero(~folds[number]), streams.refit(seed, number)
        rest = rng.permutation(rest) if rank is None else rest[np.argsort(rank[rest])]
        return {
            key: (
                each.hits(held[number]),
                np.log(each.odds(held[number])).sum(axis=1) / model.data.kind.worth,
            )
            for key, each in fits(rest, rng).items()
        }

    per_fold = in_threads(test, range(len(folds)))
    hits, scores = (
        {key: np.concatenate([fold[key][part] for fold in per_fold]) for key in sorted(per_fold[0])}
        for part in (0, 1)
    )
    rows = np.concatenate(held)
    return Tested(rows, keys[rows], hits, scores)


def by_dimension(data: Data, seed: int = 0) -> Tested:
    """Cross-validate 1 to 7 dimensions, and up to 20 for as long as the last one tried helps."""
    data = canonical(data).data

    def trying(dims: Sequence[int]) -> Tested:
        def maps(part: Ints, rng: np.random.Generator) -> dict[int, FittedMap]:
            found = _descending(data.where(part), dims, rng)
            return {dim: FittedMap(beliefs, data, part) for dim, beliefs in found.items()}

        return _cross_validate(MapModel.afresh(data, max(dims)), seed, maps)

    tested = trying([dim for dim in FIRST_DIMS if dim < data.n])
    for dim in MORE_DIMS:
        if dim < data.n and smallest_good(tested, SUFFICIENT) == max(tested.hits):
            further = trying([dim])
            tested.hits.update(further.hits)
            tested.scores.update(further.scores)
    return tested


def _descending(data: Data, dims: Sequence[int], rng: np.random.Generator) -> dict[int, Beliefs]:
    """A map per dimension. Each starts from a projection of the one above, which avoids folds."""
    from frft_engine.models.maps import ep

    top, *lower = sorted(dims, reverse=True)
    spectral = SpectralFit(data, top, rng)
    beliefs = spectral.rough or ep.rough(data, top, rng, Widths())
    if not spectral.applies:  # then the spectral fit is only a start
        beliefs = ep.settle(beliefs.projected(top), data, rng)
    maps = {top: beliefs}
    for dim in lower:
        # One round is enough where the dropped dimension was not needed.
        beliefs = ep.settle(beliefs.projected(dim), data, rng, least=1, briefly=spectral.applies)
        maps[dim] = beliefs
    return maps


def by_answer_count(model: Model, breadth: Floats | None = None, seed: int = 0) -> Tested:
    """Cross-validate fits to each of `SHARES` of the training answers. Settings are its indexes.

    For adaptive questions, give how far apart each one's options are. They are then taken from the
    broadest on, much as they were asked, since near-ties say little without the broad ones.
    """

    def fits(part: Ints, rng: np.random.Generator) -> dict[int, Fitted]:
        firsts = (part[: max(1, round(share * len(part)))] for share in SHARES)
        return {at: model.fit(each, rng) for at, each in enumerate(firsts)}

    return _cross_validate(model, seed, fits, None if breadth is None else -breadth)


def gain(better: Mask | Floats, worse: Mask | Floats, questions: Ints) -> tuple[float, float]:
    """The difference in the means, and its 95% margin with errors clustered by question."""
    difference = better.astype(float) - worse
    _, question = np.unique(questions, return_inverse=True)
    by_question = np.bincount(question, difference - difference.mean())
    return float(difference.mean()), Z * float(np.linalg.norm(by_question)) / len(difference)


def beats_chance(tested: Tested, chance: float) -> bool:
    """Whether the best map beats guessing, by twice the usual margin.

    The margin is doubled because several maps are tried, and the folds share their training.
    """
    best = max(tested.hits.values(), key=np.mean)
    _, margin = gain(best, np.zeros_like(best), tested.questions)
    of_guesses = Z * math.sqrt(chance * (1 - chance) / len(best))
    return bool(best.mean() - chance > 2 * max(margin, of_guesses))


def smallest_good(tested: Tested, margins: float = 1) -> int:
    """The smallest dimension that the best one does not beat by so many margins of error."""
    gains = _gains_of_the_best(tested).items()
    return min(dim for dim, (value, margin) in gains if value <= max(margins * margin, NEGLIGIBLE))


def dimension_range(tested: Tested, data: Data) -> tuple[int, int | None] | None:
    """The lowest and highest plausible dimension; None if no map beats chance.

    Fewer dimensions predict clearly worse, and more add next to nothing. The highest is None where
    the answers cannot rule out more.
    """
    if not beats_chance(tested, data.kind.chance):
        return None
    gains = _gains_of_the_best(tested)
    low = min(dim for dim, (value, margin) in gains.items() if value - margin <= NEEDED)
    high = smallest_good(tested, SUFFICIENT)
    further = [scores for dim, scores in tested.scores.items() if dim > high]
    is_bounded = (
        bool(further)
        and data.worth >= ANSWERS_TO_RULE_OUT * data.n * (high + 1)
        and sum(gain(max(further, key=np.mean), tested.scores[high], tested.questions)) <= RULED_OUT
    )
    return low, high if is_bounded else None


def _gains_of_the_best(tested: Tested) -> dict[int, tuple[float, float]]:
    """By scores, since accuracy varies several times as much with the folds."""
    best = max(tested.scores.values(), key=np.mean)
    return {dim: gain(best, scores, tested.questions) for dim, scores in tested.scores.items()}


class Reliability(NamedTuple):
    halves: float  # Pearson's r between the two fits, averaged over the splits
    value: float  # what that implies for all answers, by the Spearman-Brown formula
    splits: int
    split_by: str  # "participant", or as `Model.units`


def split_half(model: Model) -> Reliability:
    """The reliability from halves that share no participant or, with too few of those, no unit."""
    data, (split_by, keys) = model.data, model.units
    counts, units = np.bincount(data.who), np.unique(keys, return_inverse=True)[1]
    by_person = len(counts) >= FEWEST_PARTICIPANTS and counts.max() <= MOST_UNEVEN * len(data)
    if by_person and not (isinstance(data, Data) and has_copies(data.kind, data.rows, data.n)):
        split_by, units = "participant", data.who
    splits, rng = int(np.clip(ENOUGH_TESTED // len(data), 1, MOST_SPLITS)), streams.halves()
    sides = [_halves(units, rng) for _ in range(splits)]

    def fit_of(number: int) -> Fitted:
        return model.fit(np.flatnonzero(sides[number // 2] == number % 2), streams.refit(0, number))

    fits = in_threads(fit_of, range(2 * splits))
    halves = float(np.mean([a.correlation(b) for a, b in zip(fits[::2], fits[1::2], strict=True)]))
    whole = 2 * halves / (1 + halves) if halves > 0 else 0.0
    return Reliability(halves, whole, splits, split_by)


def _halves(units: Ints, rng: np.random.Generator) -> Ints:
    """Each answer's half, 0 or 1. Whole units are dealt at random, to even out the answers."""
    place = rng.permutation(units.max() + 1)[units]
    sizes = np.bincount(place)
    return np.asarray((sizes.cumsum() - sizes / 2 > len(units) / 2)[place].astype(int))
