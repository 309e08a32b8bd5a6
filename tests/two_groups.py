"""Answers of simulated groups, for the tests of comparisons."""

import numpy as np
from helpers import N

import frft_engine as fe
from frft_engine.questions.triplet import TRIPLET

POINTS = np.random.default_rng(3).normal(size=(N, 2))
MOVED = 2, 11  # near the middle, where a move changes most answers
SHIFTED = POINTS.copy()
SHIFTED[list(MOVED)] += [[2.0, 1.0], [-1.0, 2.0]]


def triples(points, count, rng, noise=0.4, lapse=0.03):
    head, one, other = TRIPLET.draw(len(points), count, rng).T
    near, far = (np.linalg.norm(points[head] - points[end], axis=1) for end in (one, other))
    is_right = (rng.normal(far - near, noise) > 0) != (rng.random(count) < lapse)
    return np.where(is_right, [head, one, other], [head, other, one]).T


def group(points, people, each=150, seed=0, items=None):
    """`people` are their ids."""
    rows = triples(points, each * len(people), np.random.default_rng([seed, 8]))
    unknown = np.full(len(rows), np.nan)
    return fe.Answers(
        items=tuple(items or range(len(points))),
        rows=rows,
        participants=np.repeat(np.array(list(people), object), each),
        roles=np.full(len(rows), "fit", object),
        seconds=unknown,
        chose_left=unknown,
        times=unknown,
    )
