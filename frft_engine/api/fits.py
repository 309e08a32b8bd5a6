"""`embed` and `fit`, which turn answers into a map, and the steps that the commands share."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np

from frft_engine.api.features import GivenFeatures
from frft_engine.api.fit_result import Fit
from frft_engine.api.inputs import GivenAnswers, checked_data, warn_of_missing_rows
from frft_engine.common import checks, streams
from frft_engine.common.arrays import Floats
from frft_engine.common.errors import InputError, TooFewAnswersWarning
from frft_engine.evaluation.coverage import weaknesses
from frft_engine.evaluation.readings import check_reading
from frft_engine.evaluation.validation import by_dimension, smallest_good
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.canonical import Canonical, canonical
from frft_engine.models.maps.data import Data
from frft_engine.models.maps.estimate import AUTO, METHODS, SOE, Estimate, check_method, estimate
from frft_engine.models.maps.rankings import find_rankings


def embed(
    triples: GivenAnswers,
    *,
    dim: int | Literal["auto"] = 2,
    seed: int = 0,
    n_items: int | None = None,
    method: str = AUTO,
    question: str | None = None,
    picks: int | None = None,
    features: GivenFeatures | None = None,
    participants: Iterable[Any] | None = None,
    individual: bool = False,
) -> Floats:
    """Coordinates, of shape (n_items, dim), that put each head nearer to its winner than its loser.

    The result is centred and has standard deviation 1: answers say nothing about position, scale or
    orientation. The axes go from the longest to the shortest. A `TooFewAnswersWarning` names groups
    of items that few answers connect, and repeats that look like copies. Answers that fit far
    better [read another way](fitting.md#misread-answers), such as reversed, raise an `InputError`.

    Args:
        triples: Rows of item indexes from 0, as `question` says; or cblearn's pair (X, y). Or
            `Answers` or a [DataFrame](notebooks.md), which bring their kind, participants and
            sides; those that are excluded are left out. A frame's names keep their session's
            order, or else are sorted; `fit` gives them as `items`.
        dim: The number of dimensions. "auto" takes the smallest that predicts held-out answers as
            well as any.
        seed: Decides the random starts.
        n_items: By default, the largest index plus one, or the number of rows of `features`.
        method: "soe" satisfies as many triples as it can, and "noise_aware" expects some to be
            wrong. "auto" keeps SOE's map only if it predicts held-out triplets well.
        question: "triplet" by default, for rows (head, winner, loser); "odd_one_out", for (alike,
            alike, odd); or "pick", for (head, the picks in order, the other options).
        picks: For "pick", how many of a row's options were picked; 1 by default.
        features: A row of numbers per item: an array in their order, a mapping or a DataFrame by
            item, or the path of a `.npy` or of a table keyed by item. Units do not matter.
        participants: Who gave each answer. Reliable participants then count for more.
        individual: Let each participant stretch the axes, which then have a meaning.

    >>> points = fe.embed([(0, 1, 2), (2, 1, 0)], dim=1)
    >>> sorted(points[:, 0])[1] == points[1, 0]  # item 1 lies between the others
    np.True_
    """
    data, items = checked_data(triples, question, picks, n_items, participants, features)
    check_reading(data, question=question)
    ordered = canonical(data)
    warn_of_gaps(ordered, items)
    warn_of_missing_rows(triples, items)
    return estimate_map(ordered, dim, seed, method, individual).points


def fit(
    triples: GivenAnswers,
    *,
    dim: int | Literal["auto"] = 2,
    seed: int = 0,
    n_items: int | None = None,
    method: str = AUTO,
    question: str | None = None,
    picks: int | None = None,
    features: GivenFeatures | None = None,
    participants: Iterable[Any] | None = None,
    individual: bool = False,
) -> Fit:
    """As `embed`, with each item's uncertainty, the noise, the participants, and predictions.

    >>> fit = fe.fit([(0, 1, 2), (2, 1, 0)] * 20, dim=1)
    >>> fit.probability(0, 1, 2) > 0.8
    True
    """
    data, items = checked_data(triples, question, picks, n_items, participants, features)
    check_reading(data, question=question)
    ordered = canonical(data)
    warn_of_gaps(ordered, items)
    found = estimate_map(ordered, dim, seed, method, individual)
    return Fit(found, beliefs_of(found, data), data, items, data.rows[:0])


def warn_of_gaps(ordered: Canonical, items: Sequence[Any]) -> None:
    for weakness in weaknesses(ordered, items, ordered.data.features is not None):
        warnings.warn(weakness, TooFewAnswersWarning, stacklevel=3)


def beliefs_of(found: Estimate, data: Data) -> Beliefs:
    """The items' uncertainties. SOE gives none, so they are then estimated around its map."""
    from frft_engine.models.maps import ep

    return found.beliefs or ep.with_means(found.points, data)


def estimate_map(
    ordered: Canonical, dim: int | str, seed: int, method: str = AUTO, individual: bool = False
) -> Estimate:
    """The map of checked answers, by the options of `embed`. Its items are as they were given."""
    data = ordered.data
    check_options(data, seed, method, individual)
    rng = streams.fit(int(seed))
    if isinstance(dim, str) and dim == "auto":
        dim = smallest_good(by_dimension(data))
    dim, triples = checks.dimension(dim, data.n), data.triples
    rankings, unranked = np.zeros((0, data.n), np.int32), triples
    if method == SOE or (method == AUTO and data.kind.options == 2 and not data.features):
        rankings = find_rankings(triples, data.n)  # which only SOE uses
        unranked = triples[~np.isin(triples[:, 0], rankings[:, 0])]
    found = estimate(data, rankings, unranked, dim, method, rng)
    return (with_own_maps(found, data, seed) if individual else found).of_items(ordered.places)


def check_options(data: Data, seed: int, method: str, individual: bool) -> None:
    checks.whole_number("seed", seed, 0)
    check_method(checks.one_of("method", method, METHODS), data.features is not None)
    if individual:
        check_individual(data, method)


def check_individual(data: Data, method: str) -> None:
    if method == SOE:
        raise InputError('SOE has one map for all; for individual maps, use method="auto"')
    if sum(map(bool, data.names)) < 2:
        raise InputError("individual maps need answers from at least two named participants")


def with_own_maps(found: Estimate, data: Data, seed: int) -> Estimate:
    """Refitted with a stretch of the axes for each participant. The axes are not rotated."""
    from frft_engine.models.maps import individual

    beliefs = individual.fit(beliefs_of(found, data), data, streams.individual_fit(seed))
    beliefs = beliefs.standardised()
    return Estimate(beliefs.mean, beliefs)
