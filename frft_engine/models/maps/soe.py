"""Soft ordinal embedding (Terada and von Luxburg, 2014): a map that satisfies exact answers.

It minimises the loss in `soe_kernels` in stages, from a wide margin to a narrow one. While triples
stay unsatisfied, it restarts through extra dimensions. Whole rankings have a faster path.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from frft_engine.common import progress
from frft_engine.common.arrays import Floats, Ints
from frft_engine.models.maps.geometry import (
    EXTRA_DIMS,
    gaps,
    lift,
    project,
    ranking_triples,
    standardise,
)
from frft_engine.models.maps.rankings import sample_rankings, shortcuts, trilaterate
from frft_engine.models.maps.soe_kernels import Sizes, Stage, descend_rankings, descend_triples

# Near-ties are coin flips to a rough map, and hide the right one among many minima. Under a margin
# wider than the map they cancel out, and the other answers lead to it.
WIDEST_STAGE = Stage(2, 200, 0.002)

# Calibrated by benchmarks/embedder.py:
MAX_ATTEMPTS = 10
SAMPLE_PER_COORDINATE = 8
# Margins are in standard deviations of the coordinates.
LIFTED_STAGES = (Stage(0.3, 100, 0.05), Stage(0.03, 100, 0.02))
ROUGH_STAGE = Stage(0.3, 30, 0.05)
TRIPLE_STAGES = (
    Stage(0.1, 30, 0.2),
    Stage(0.02, 200, 0.1),
    *(Stage(margin, 200, 0.05) for margin in (0.004, 0.0005, 0.00005)),
)
MARGIN_PER_RANK = 2.5  # over n: about the distance between two neighbours in a ranking
SAMPLED_ITEMS = 2000
GOOD_MISFIT = 2e-5
NEAR_MISS = 0.002  # narrower margins are tried up to this misfit, plus that of one rank


class Attempt(NamedTuple):
    misfit: float  # from 0, when every triple is satisfied, to 1
    points: Floats


def fit(
    rankings: Ints,
    triples: Ints,
    dim: int,
    rng: np.random.Generator,
    start: Floats | None = None,
    tolerated: float = 0,
) -> Attempt:
    """Embed whole rankings, of shape (any, n), together with further triples.

    `start` is a map that may be roughly right. One of another dimension is not used. `tolerated`
    is as for `fit_triples`, and holds only if there are no rankings.
    """
    count, n = rankings.shape
    if start is not None and start.shape[1] != dim:
        start = None
    if not count:
        return fit_triples(triples, n, dim, rng, start, tolerated=tolerated)
    ranked = fit_rankings(rankings, dim, rng, start)
    if (gaps(ranked.points, triples) > 0).all():
        return ranked
    # Past dim rankings the map is settled, and the further triples only nudge it.
    attempts = 1 if count > dim else MAX_ATTEMPTS
    strides = [stride for stride in (1, 8, n // 16, n // 4) if 0 < stride < n - 1]
    implied = [ranking_triples(rankings, stride) for stride in sorted(set(strides))]
    everything = np.concatenate([*implied, triples])
    return fit_triples(everything, n, dim, rng, ranked.points, attempts, first_stage=2)


def fit_rankings(
    rankings: Ints, dim: int, rng: np.random.Generator, start: Floats | None = None
) -> Attempt:
    """Embed rows (head, nearest, ..., farthest), from long strides in rank down to neighbours."""
    count, n = rankings.shape
    sizes = Sizes(count, dim + EXTRA_DIMS)

    def descend(points: Floats, stride: float, sharpness: float = 1) -> Floats:
        strides = np.ceil(np.minimum(stride * np.array([1, 4, 16]), 0.4 * n)).astype(int)
        margin = MARGIN_PER_RANK * stride / n / sharpness
        stage = Stage(margin, 300, 0.01) if stride == 1 else Stage(margin, 100, 0.02)
        progress.tell(f"SOE at margin {margin:.2g}")
        descent = descend_rankings(standardise(points), rankings, strides, stage, sizes)
        return standardise(descent.points)

    def coarse_to_fine(points: Floats, stride: float = n / 32) -> Floats:
        while stride > 2:
            points = descend(points, stride)
            stride /= 4
        # A margin as wide as the gaps between ranks centres the map among all those that satisfy
        # the rankings. That is far nearer to the truth than the first such map.
        return descend(points, 1)

    def finish(points: Floats, stride: float = n / 32) -> Attempt:
        best = _rate_rankings(coarse_to_fine(points, stride), rankings)
        for sharpness in (10, 100):
            if not 0 < best.misfit < 1 / n + NEAR_MISS:
                break
            sharper = _rate_rankings(descend(best.points, 1, sharpness), rankings)
            if sharper.misfit >= best.misfit:
                break
            best = sharper
        return best

    def restart(near: Floats | None) -> Callable[[], Attempt]:
        wide = sizes.dim
        lifted = (
            _rank_components(rankings, wide, rng) if near is None else lift(near, wide, 0.3, rng)
        )
        return lambda: finish(project(coarse_to_fine(lifted), dim))

    if n > 8 * SAMPLED_ITEMS and dim < count < SAMPLED_ITEMS:
        # Fit a sample first, with restarts, so that the whole needs only the fine stages.
        sample, among_sample = sample_rankings(rankings, SAMPLED_ITEMS, rng)
        rough = fit_rankings(among_sample, dim, rng, None if start is None else start[sample])
        return finish(trilaterate(rankings, sample, rough.points), n / SAMPLED_ITEMS)
    # A start that was fitted to `dim` rankings or fewer is more often a local minimum than a help.
    if start is None or count <= dim + 1:
        start = _rank_components(rankings, dim, rng)
    # With `dim` rankings or fewer the map is undetermined, so restarts gain nothing.
    return _best_attempt(finish(start), restart, MAX_ATTEMPTS if count > dim else 1)


def fit_triples(
    triples: Ints,
    n: int,
    dim: int,
    rng: np.random.Generator,
    start: Floats | None = None,
    attempts: int = MAX_ATTEMPTS,
    first_stage: int = 0,
    tolerated: float = 0,
) -> Attempt:
    """Embed any triples, until at most the share `tolerated` is left unsatisfied.

    The later the `first_stage`, the less a `start` is moved.
    """
    sizes = Sizes(2 * len(triples), dim + EXTRA_DIMS)

    if start is None:
        points = rng.normal(size=(n, sizes.dim))
        # A sample of the triples is usually enough for a rough map.
        sample = triples[rng.permutation(len(triples))[: SAMPLE_PER_COORDINATE * n * dim]]
        start = project(descend_triples(points, sample, ROUGH_STAGE, sizes).points, dim)
    first = _refine(start, triples, TRIPLE_STAGES[first_stage:], sizes, tolerated)
    if first.misfit <= tolerated:
        return first

    def untangle(lifted: Floats, stages: tuple[Stage, ...], implied: Ints) -> Attempt:
        *_, wide = _stages(lifted, implied, stages, sizes)
        *_, flat = _stages(project(wide.points, dim), implied, TRIPLE_STAGES[:2], sizes)
        return _refine(flat.points, triples, TRIPLE_STAGES[2:], sizes)

    def restart(near: Floats | None) -> Callable[[], Attempt]:
        wide = sizes.dim
        lifted = rng.normal(size=(n, wide)) if near is None else lift(near, wide, 0.3, rng)
        stages = (WIDEST_STAGE, *LIFTED_STAGES) if near is None else LIFTED_STAGES
        return partial(untangle, lifted, stages, np.r_[triples, shortcuts(triples, n, rng)])

    return _best_attempt(first, restart, attempts)


def fit_linear(triples: Ints, components: Floats, dim: int, rng: np.random.Generator) -> Floats:
    """A map that is linear in the features' orthogonal `components`, by way of extra dimensions."""
    basis = components / np.linalg.norm(components, axis=0)
    sizes = Sizes(2 * len(triples), dim + EXTRA_DIMS)

    def descend(points: Floats, stages: tuple[Stage, ...]) -> Floats:
        for stage in stages:
            points = descend_triples(standardise(points), triples, stage, sizes, basis).points
            points = standardise(basis @ (basis.T @ points))
        return points

    lifted = descend(components @ rng.normal(size=(basis.shape[1], sizes.dim)), LIFTED_STAGES)
    return descend(project(lifted, dim), TRIPLE_STAGES[:2])


def _best_attempt(
    best: Attempt, restart: Callable[[Floats | None], Callable[[], Attempt]], limit: int
) -> Attempt:
    """Try again while triples stay unsatisfied, until two tries in a row have not helped.

    Tries go in pairs, side by side: one from near the best map, and one afresh. `restart` draws
    all that is random before it hands one out, so timing changes no result.
    """
    failures = 0

    def is_over() -> bool:
        return best.misfit <= GOOD_MISFIT or failures == 2

    for made in range(1, limit, 2):
        if is_over():
            break
        progress.tell(f"SOE's try {made + 1}")
        with ThreadPoolExecutor(2) as pool:
            pair = [pool.submit(restart(near)) for near in (best.points, None)[: limit - made]]
        for new in (future.result() for future in pair):
            if not is_over():
                failures = 0 if new.misfit < 0.9 * best.misfit else failures + 1
                best = min(best, new, key=lambda attempt: attempt.misfit)
    return best


def _rank_components(rankings: Ints, dim: int, rng: np.random.Generator) -> Floats:
    """Principal components of each item's ranks, which are roughly its distances to the heads."""
    ranks = np.argsort(rankings, axis=1).T.astype(float)
    components = standardise(project(ranks, min(dim, len(rankings))))
    return lift(components, dim, 0.1, rng)


def _rate_rankings(points: Floats, rankings: Ints) -> Attempt:
    """The misfit is how far an item lies from its rank, on average, as a share of n."""
    n = len(points)
    displacement = 0
    for ranking in rankings:
        squares = ((points - points[ranking[0]]) ** 2).sum(axis=1)
        displacement += np.abs(np.argsort(squares[ranking], kind="stable") - np.arange(n)).sum()
    return Attempt(displacement / rankings.size / n, points)


def _refine(
    points: Floats, triples: Ints, stages: tuple[Stage, ...], sizes: Sizes, tolerated: float = 0
) -> Attempt:
    """Narrow the margin while that satisfies more. The misfit is the share left unsatisfied."""
    best = Attempt(np.inf, points)
    for attempt in _stages(points, triples, stages, sizes):
        if attempt.misfit > best.misfit:
            break
        best = attempt
        if best.misfit <= tolerated:
            break
    return best


def _stages(
    points: Floats, triples: Ints, stages: tuple[Stage, ...], sizes: Sizes
) -> Iterator[Attempt]:
    """Each stage leaves out the triples satisfied by far, and takes in any that then come close."""
    points = standardise(points)
    gap = gaps(points, triples)
    for stage in stages:
        progress.tell(f"SOE at margin {stage.margin:g}")
        reach = stage.margin + stage.margin**0.5
        near = gap < reach
        for _ in range(4):
            points = standardise(descend_triples(points, triples[near], stage, sizes).points)
            gap = gaps(points, triples)
            if not (gap[~near] < stage.margin / 2).any():
                break
            near |= gap < reach
        yield Attempt(float((gap <= 0).mean()), points)
