"""What all map strategies share: their settings, their memory, and the fit of their answers."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from frft_engine.answers.table import map_kind
from frft_engine.common import checks
from frft_engine.common.arrays import Floats, Ints
from frft_engine.common.errors import InputError
from frft_engine.common.settings import HOLDOUT_SHARE, Setting, Settings, one_of
from frft_engine.models.maps import estimate
from frft_engine.models.maps.beliefs import Beliefs, check_size
from frft_engine.models.maps.data import FEWEST_FOR_A_MAP, Data, fewest_unknowns
from frft_engine.models.maps.estimate import AUTO, METHODS, NOISE_AWARE, Estimate
from frft_engine.models.maps.geometry import EXTRA_DIMS, rotation_onto
from frft_engine.strategies import sort_jobs
from frft_engine.strategies.protocol import Evidence

Dim = int | Literal["auto"]
FIRST_DIM = 2


def _checked_dim(name: str, value: object) -> Dim:
    if isinstance(value, str):
        if value != "auto":
            raise InputError(f'{name} must be a whole number or "auto", not {checks.quoted(value)}')
        return "auto"
    return checks.whole_number(name, value, 1, checks.MAX_DIM)


DIM: Setting[Dim] = Setting(
    "dim",
    FIRST_DIM,
    _checked_dim,
    "Dimensions of the map. For bayes and random, auto takes as many as the answers call for.",
)
METHOD = Setting(
    "method", AUTO, one_of(*METHODS), "How the map is fitted: auto, soe or noise_aware."
)
MAP_SETTINGS = DIM, METHOD, HOLDOUT_SHARE


@dataclass(frozen=True)
class MapMemory:
    points: Floats | None = None  # the map as last planned with
    estimate: float | None = None  # of its τ_AP, if the strategy makes one

    def points_only(self) -> Self:
        """Only the coordinates, so that the next map is rotated to match them."""
        return type(self)(points=self.points)


def first_dim(dim: Dim) -> int:
    """The dimension before any answers have had a say."""
    return FIRST_DIM if dim == "auto" else dim


def dim_of(settings: Settings) -> int:
    return first_dim(settings[DIM])


def check_map(settings: Settings, can_choose_dim: bool = False) -> None:
    if settings[DIM] == "auto" and not can_choose_dim:
        raise InputError(
            f'{settings.strategy} needs a number for dim; "auto" is for the strategies bayes and '
            "random"
        )
    n, dim = len(settings.items), dim_of(settings)
    checks.dimension(dim, n)
    if settings[METHOD] == NOISE_AWARE:
        check_size(n, dim + EXTRA_DIMS, 'lower dim, or use method="soe"')


def too_small(evidence: Evidence, budget: int) -> str | None:
    """A warning if the budget cannot give a map even from exact answers; else None."""
    data, dim = data_of(evidence), dim_of(evidence.settings)
    needed = FEWEST_FOR_A_MAP * fewest_unknowns(data) * dim / data.kind.worth
    needed = math.ceil(min(needed, data.kind.count(data.n)))
    if len(data) + budget * (1 - evidence.settings[HOLDOUT_SHARE]) >= needed:
        return None
    return (
        f"a budget of {budget:,} is far too small for {data.n:,} items with dim {dim}: a rough "
        f"map takes about {needed:,} exact answers, and several times as many from people. Raise "
        "the budget, or lower dim or the number of items"
    )


def data_of(evidence: Evidence) -> Data:
    return Data.from_answers(evidence.fitted, evidence.features)


def starting_points(memory: MapMemory, n: int, dim: int, rng: np.random.Generator) -> Floats:
    """The map to show while there is nothing to fit: the last one, or else a random one."""
    if memory.points is None or memory.points.shape[1] != dim:
        return rng.normal(size=(n, dim))
    return memory.points


def from_answers(
    evidence: Evidence, memory: MapMemory, rng: np.random.Generator, dim: int | None = None
) -> Estimate:
    """Fit by the session's method, from the last plan's points, and rotate to match those."""
    settings, dim = evidence.settings, dim or dim_of(evidence.settings)
    if not len(evidence.fitted):
        points = starting_points(memory, evidence.n, dim, rng)
        return Estimate(points, Beliefs.around(points, 1, sigma=1.0, lapse=0.02))
    data = data_of(evidence), *_rankings_and_rest(evidence)
    return estimate.estimate(*data, dim, settings[METHOD], rng, memory.points)


def soe_points(
    evidence: Evidence, memory: MapMemory, rng: np.random.Generator
) -> tuple[Floats, float]:
    """As `from_answers`, but always by SOE, as in the paper. Returns the points and the misfit."""
    if not len(evidence.fitted):
        return from_answers(evidence, memory, rng).points, 0
    from frft_engine.models.maps import soe

    previous, dim = memory.points, dim_of(evidence.settings)
    misfit, points = soe.fit(*_rankings_and_rest(evidence), dim, rng, previous)
    return points if previous is None else points @ rotation_onto(points, previous), misfit


def _rankings_and_rest(evidence: Evidence) -> tuple[Ints, Ints]:
    """A row (head, nearest, ..., farthest) per sound sort of all items, and the other triples."""
    ranked = [
        sort
        for sort in sort_jobs.latest(evidence.sorts)
        if len(sort.job.items) == evidence.n - 1 and sort_jobs.is_ranking(sort, evidence)
    ]
    rankings = np.array([np.r_[sort.job.head, sort.order] for sort in ranked], np.int32)
    in_rankings = np.isin(evidence.fitted_jobs, [sort.number for sort in ranked])
    rest = map_kind(evidence.fitted).triples(evidence.fitted.rows[~in_rankings])
    return rankings.reshape(len(ranked), evidence.n), rest
