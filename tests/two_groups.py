"""Answers of simulated groups, for the tests of comparisons."""

import numpy as np
from helpers import N

from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.table import from_rows, with_participants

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
    answers = from_rows(TRIPLET, items or range(len(points)), rows)
    return with_participants(answers, np.repeat(np.array(list(people), object), each))
