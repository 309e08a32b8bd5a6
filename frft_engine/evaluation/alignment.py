"""Two maps of the same items: laid over each other, and how alike they are."""

import numpy as np

from frft_engine.arrays import Floats, Mask
from frft_engine.distances import Distances
from frft_engine.embedding.geometry import principal_axes, rotation_onto

CORRELATED_HEADS = 2000  # with more items, the distances from a sample of so many will do


def superimposed(one: Floats, other: Floats, has_moved: Mask) -> tuple[Floats, Floats]:
    """By Procrustes' method, and turned to the principal axes of the two together.

    Where most items stayed, those alone are matched, or the others would shift them all.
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


def distance_correlation(one: Floats, other: Floats) -> float:
    """Pearson's, between the maps' distances from each item to each other one."""
    maps, moments = (Distances(one), Distances(other)), np.zeros((3, 3))
    for heads in maps[0].blocks(CORRELATED_HEADS):
        is_other = np.arange(len(one)) != heads[:, None]
        terms = np.array([np.ones(is_other.sum()), *(each.rows(heads)[is_other] for each in maps)])
        moments += terms @ terms.T
    covariance = moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:]) / moments[0, 0]
    spread = covariance[0, 0] * covariance[1, 1]
    return float(np.clip(covariance[0, 1] / np.sqrt(spread), -1, 1)) if spread > 0 else 0.0
