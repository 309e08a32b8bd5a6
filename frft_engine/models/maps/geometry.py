"""Geometry of points in NumPy: scaling, projection, alignment, and the triples they satisfy."""

import numpy as np

from frft_engine.common.arrays import Floats, Ints

NUMBERS_AT_A_TIME = 2**14  # few enough to stay in the cache

# Calibrated by benchmarks/defaults.py:
EXTRA_DIMS = 2  # that a fit passes through, to undo folds


def standardise(points: Floats) -> Floats:
    """Centred, with coordinates of standard deviation 1."""
    centred = points - points.mean(axis=0)
    return np.asarray(centred / (centred.std() or 1))


def principal_axes(points: Floats, dim: int) -> Floats:
    """The `dim` directions of greatest spread, as columns."""
    centred = points - points.mean(axis=0)
    return np.asarray(np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :dim])


def project(points: Floats, dim: int) -> Floats:
    return points @ principal_axes(points, dim)


def lift(points: Floats, dim: int, spread: float, rng: np.random.Generator) -> Floats:
    """Add random coordinates up to `dim`. Misplaced items can pass each other through them."""
    return np.c_[points, spread * rng.normal(size=(len(points), dim - points.shape[1]))]  # type: ignore[no-any-return]


def rotation_onto(points: Floats, reference: Floats) -> Floats:
    """The rotation or reflection that brings centred `points` nearest to `reference`."""
    reference = resized(reference, points.shape[1])
    return nearest_orthogonal(points.T @ (reference - reference.mean(axis=0)))


def resized(points: Floats, dim: int) -> Floats:
    """With the last coordinates left out, or with zeros for further ones."""
    return np.pad(points[:, :dim], ((0, 0), (0, max(dim - points.shape[1], 0))))


def nearest_orthogonal(matrix: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrix)
    return np.asarray(left @ right)


def orientation(points: Floats, reference: Floats | None) -> Floats:
    """The rotation onto `reference`; or else to principal axes that point to their longer tail."""
    if reference is not None:
        return rotation_onto(points, reference)
    axes = principal_axes(points, points.shape[1])
    skew = (((points - points.mean(axis=0)) @ axes) ** 3).sum(axis=0)
    return np.asarray(axes * np.where(skew < 0, -1, 1))


def gaps(points: Floats, triples: Ints) -> Floats:
    """d(head, loser) - d(head, winner): positive where the embedding satisfies the triple."""
    found = np.empty(len(triples), points.dtype)
    step, ones = NUMBERS_AT_A_TIME // points.shape[1] + 1, np.ones(points.shape[1], points.dtype)
    for start in range(0, len(triples), step):
        head, *options = points.take(triples[start : start + step].T, axis=0)
        near, far = (np.sqrt((head - option) ** 2 @ ones) for option in options)
        found[start : start + step] = far - near
    return found


def share_satisfied(points: Floats, triples: Ints) -> float:
    return float((gaps(points, triples) > 0).mean())


def order_by(distances: Floats, head: int) -> Ints:
    """The other items from nearest to farthest; ties go by index."""
    order = np.argsort(distances, kind="stable")
    return np.asarray(order[order != head])


def ranking_triples(rankings: Ints, stride: int = 1) -> Ints:
    """(head, rank r, rank r + stride), for each row (head, nearest, ..., farthest)."""
    columns = np.broadcast_arrays(
        rankings[:, :1], rankings[:, 1:-stride], rankings[:, 1 + stride :]
    )
    return np.stack(columns, axis=-1).reshape(-1, 3)
