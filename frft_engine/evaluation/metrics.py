"""Measures of a map: against answers, against the truth (τ_AP, distance error), or another map."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from frft_engine.answers.kinds.similarity import Similarity
from frft_engine.common.arrays import NONE, Floats, Ints, Mask
from frft_engine.common.errors import InputError
from frft_engine.models.distances import Dissimilarities, Distances
from frft_engine.models.maps.geometry import principal_axes, rotation_onto

Z = 1.96  # for 95% intervals
CORRELATED_HEADS = 2000  # with more items, the distances from a sample of so many will do


@dataclass(frozen=True, slots=True)
class Accuracy:
    """The share of `count` answers that are predicted, with a 95% interval (Wilson, 1927).

    Of an answer with several picks, it is the first that must be predicted.
    """

    value: float
    low: float
    high: float
    count: int


def share(hits: int, count: int) -> Accuracy | None:
    if not count:
        return None
    centre = (hits + Z**2 / 2) / (count + Z**2)
    half = Z * math.sqrt(hits * (count - hits) / count + Z**2 / 4) / (count + Z**2)
    return Accuracy(hits / count, max(centre - half, 0), min(centre + half, 1), count)


def accuracy(kind: Similarity, points: Floats, rows: Ints) -> Accuracy | None:
    return share(int(kind.hits(points, rows).sum()), len(rows))


def picks_the_first(places: Floats | Ints, rows: Ints) -> Mask:
    """Which answers about an order start with the item whose place is least. A tie does not."""
    return np.asarray((places[rows[:, :1]] < places[rows[:, 1:]]).all(axis=1))


def order_accuracy(places: Floats | Ints, rows: Ints) -> Accuracy | None:
    """Ties are left out, and so are answers about items that have no place yet."""
    rows = rows[(rows.min(axis=1) != NONE) & (rows.max(axis=1) < len(places))]
    return share(int(picks_the_first(places, rows).sum()), len(rows))


def tau_ap(estimated: Sequence[Hashable], true: Sequence[Hashable]) -> float:
    """Rank correlation that weighs the top of the list most (Yilmaz, Aslam and Robertson, 2008).

    2 / (m - 1) * sum over i = 2..m of C(i) / (i - 1), minus 1, where C(i) counts the items above
    place i of the estimated order that truly belong above the item there.

    >>> tau_ap("bacde", "abcde"), tau_ap("abced", "abcde")  # a swap at the top, and at the bottom
    (0.5, 0.875)
    """
    rank = {item: position for position, item in enumerate(true)}
    if not 2 <= len(estimated) == len(true) == len(rank) or rank.keys() != set(estimated):
        raise InputError("both orders must hold the same two or more items, each once")
    return float(_tau_ap(np.array([[rank[item] for item in estimated]]))[0])


def mean_tau_ap(
    truth: ArrayLike | Dissimilarities, embedding: ArrayLike, *, heads: int | None = None
) -> float:
    """τ_AP of each item's ranking of the others by distance, averaged over the items.

    `heads` averages over a sample of so many items instead. Truly tied items may go in any order.

    >>> truth = cube(50, 2)
    >>> mean_tau_ap(truth, -3 * truth)  # neither scale nor orientation matters
    1.0
    """
    true, fitted = _pair(truth, embedding)
    values = []
    for block in true.blocks(heads):
        distances = fitted.rows(block)
        distances[np.arange(len(block)), block] = -1
        order = np.argsort(distances, axis=1, kind="stable")[:, 1:]
        true_distances = np.take_along_axis(true.rows(block), order, axis=1)
        true_ranks = np.argsort(np.argsort(true_distances, axis=1, kind="stable"), axis=1)
        values.append(_tau_ap(true_ranks))
    return float(np.concatenate(values).mean())


def distance_rmse(
    truth: ArrayLike | Dissimilarities,
    embedding: ArrayLike,
    *,
    heads: int | None = None,
    paper_scaling: bool = False,
) -> float:
    """Root mean squared error of the distances, in the truth's units, at the best overall scale.

    The paper divides the summed squares by n rather than by the number of pairs; `paper_scaling`
    gives that figure, which is sqrt((n - 1) / 2) times larger.
    """
    error = float(np.sqrt(np.mean(item_errors(truth, embedding, heads) ** 2)))
    return error * math.sqrt((np.shape(embedding)[0] - 1) / 2) if paper_scaling else error


def item_errors(
    truth: ArrayLike | Dissimilarities, embedding: ArrayLike, heads: int | None = None
) -> Floats:
    """Each item's root mean squared error in its distances to the others."""
    true, fitted = _pair(truth, embedding)
    sums = []
    for block in true.blocks(heads):
        a, b = true.rows(block), fitted.rows(block)
        sums.append([(a * a).sum(axis=1), (a * b).sum(axis=1), (b * b).sum(axis=1)])
    aa, ab, bb = np.concatenate(sums, axis=1)
    scale = ab.sum() / (bb.sum() or 1)
    return np.asarray(np.sqrt(np.maximum(aa - 2 * scale * ab + scale**2 * bb, 0) / (true.n - 1)))


def superimposed(one: Floats, other: Floats, has_moved: Mask) -> tuple[Floats, Floats]:
    """Two maps aligned by Procrustes' method, and rotated to their joint principal axes.

    If most items have not moved, only those are matched, so that the others do not shift them.
    """
    dim, anchors = one.shape[1], ~has_moved
    if anchors.sum() <= max(len(one) / 2, dim):
        anchors = np.ones_like(anchors)
    one, other = (points - points[anchors].mean(axis=0) for points in (one, other))
    one, other = (points / (points[anchors].std() or 1) for points in (one, other))
    both = np.r_[one, other @ rotation_onto(other[anchors], one[anchors])]
    both = (both - both.mean(axis=0)) @ principal_axes(both, dim)
    both /= both.std() or 1
    return both[: len(one)], both[len(one) :]


def correlation(one: Floats, other: Floats) -> float:
    """Pearson's; 0 if either does not vary."""
    spread = one.std() * other.std()
    return (
        float(np.mean((one - one.mean()) * (other - other.mean())) / spread)
        if spread > 1e-12
        else 0.0
    )


def distance_correlation(one: Floats, other: Floats) -> float:
    """Pearson's correlation between two maps' distances, over all pairs of items."""
    maps, moments = (Distances(one), Distances(other)), np.zeros((3, 3))
    for heads in maps[0].blocks(CORRELATED_HEADS):
        is_other = np.arange(len(one)) != heads[:, None]
        terms = np.array([np.ones(is_other.sum()), *(each.rows(heads)[is_other] for each in maps)])
        moments += terms @ terms.T
    covariance = moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:]) / moments[0, 0]
    spread = covariance[0, 0] * covariance[1, 1]
    return float(np.clip(covariance[0, 1] / np.sqrt(spread), -1, 1)) if spread > 0 else 0.0


def _pair(truth: ArrayLike | Dissimilarities, embedding: ArrayLike) -> tuple[Distances, Distances]:
    true, fitted = Distances(truth, "the truth"), Distances(embedding, "the embedding")
    if true.n != fitted.n:
        raise InputError(f"the truth has {true.n:,} items but the embedding has {fitted.n:,}")
    return true, fitted


def _tau_ap(true_ranks: Ints) -> Floats:
    """τ_AP for each row, which lists the true ranks in the estimated order."""
    above = np.arange(1, true_ranks.shape[1])
    return np.asarray(2 * (_smaller_before(true_ranks)[:, 1:] / above).mean(axis=1) - 1)


def _smaller_before(permutations: Ints) -> Ints:
    """For each entry, how many earlier entries of its row are smaller, in O(m log m) a row.

    A radix sort from the top bit down. Among values that agree on the higher bits, one with this
    bit set is larger than each earlier one without it.
    """
    rows, m = permutations.shape
    values = permutations.astype(np.int32)
    counts, position = np.zeros_like(values), np.arange(m, dtype=np.int32)
    row_start = np.arange(rows)[:, None] * m
    for bit in reversed(range((m - 1).bit_length())):
        is_set = (values >> bit) & 1
        group_start = values >> (bit + 1) << (bit + 1)
        unset = np.cumsum(1 - is_set, axis=1, dtype=np.int32) - group_start // 2
        counts += is_set * unset
        place = np.where(is_set, position - unset + (1 << bit), group_start + unset - 1)
        target = row_start + place
        for array in (values, counts):
            array.ravel()[target] = array.copy()
    return np.take_along_axis(counts, permutations, axis=1)
