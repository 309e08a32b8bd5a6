"""When a strategy that keeps beliefs has heard enough."""

import math
from typing import NamedTuple

import numpy as np

from frft_engine.arrays import Floats, Ints
from frft_engine.embedding.beliefs import Beliefs
from frft_engine.embedding.data import Data, unknowns
from frft_engine.embedding.people import NOBODY
from frft_engine.evaluation.confidence import accuracy, clearly_better
from frft_engine.settings import Setting, optional, real
from frft_engine.strategies.maps.fitting import DIM, data_of, kind_of
from frft_engine.strategies.protocol import Evidence
from frft_engine.strategies.trend import Trend

TARGET: Setting[float | None] = Setting(
    "target", None, optional(real(0, 1)), "Stop when the estimated tau_AP reaches this."
)
MIN_GAIN = Setting(
    "min_gain", 0.004, real(0, 1), "Stop when 30% more answers add less tau_AP; 0 turns this off."
)
CONVERGED = "converged"
REASONS = {
    TARGET.name: "the estimated tau_AP reached the target",
    CONVERGED: "more answers have stopped helping",
}


class Course(NamedTuple):
    """How the map has come along."""

    trend: Trend
    earlier_map: Floats  # renewed each time that the answers double
    earlier_answers: int


def judge(
    beliefs: Beliefs,
    estimate: float,
    evidence: Evidence,
    last: Course | None,
    rng: np.random.Generator,
) -> tuple[str | None, Course]:
    """A reason to stop, if there is one; and what to remember for the next time."""
    data = data_of(evidence)
    count, fewest = len(data), _fewest_answers(beliefs, data, evidence.settings[DIM])
    last = last or Course(Trend(), beliefs.mean, 0)
    course = last._replace(trend=last.trend.extended(count, estimate))
    doubled = count >= 2 * last.earlier_answers
    if doubled:
        course = Course(course.trend, beliefs.mean, count)
    reason = _by_estimate(course.trend, evidence, fewest)
    if reason is None or not _contradicted(beliefs, data, evidence.held_out.rows, rng):
        return reason, course
    # The estimate is no guide here, so the held-out answers say when more have stopped helping.
    if doubled and last.earlier_answers >= fewest and _held_out_is_flat(beliefs, last, evidence):
        return CONVERGED, course
    return None, course


def _fewest_answers(beliefs: Beliefs, data: Data, dim: int) -> float:
    """Before n d log n answers, a flat estimate may mean that the map has yet to take shape."""
    return unknowns(beliefs, data) * dim * math.log2(data.n) / data.kind.worth


def _by_estimate(trend: Trend, evidence: Evidence, fewest: float) -> str | None:
    target, min_gain = evidence.settings[TARGET], evidence.settings[MIN_GAIN]
    estimate = trend.estimates[-1]
    if target is not None and estimate >= target:
        return TARGET.name
    if target is None and 1 - estimate < min_gain / 2:
        return CONVERGED
    if not min_gain or len(evidence.fitted) < 2 * fewest:
        return None
    return CONVERGED if trend.gain() < min_gain else None


def _held_out_is_flat(beliefs: Beliefs, last: Course, evidence: Evidence) -> bool:
    min_gain, held_out = evidence.settings[MIN_GAIN], evidence.held_out.rows
    now, before = (
        kind_of(evidence).hits(each, held_out) for each in (beliefs.mean, last.earlier_map)
    )
    return bool(min_gain and now.mean() - before.mean() < min_gain)


def _contradicted(beliefs: Beliefs, data: Data, held_out: Ints, rng: np.random.Generator) -> bool:
    """Held-out answers are clearly worse than foreseen, or clearly favour more dimensions."""
    from frft_engine.embedding import ep
    from frft_engine.embedding.ep_kernels import foresee

    kind = data.kind
    observed = accuracy(kind, beliefs.mean, held_out)
    if observed is None:
        return False
    predicted = Data.of(kind.first_pick_only(), data.n, kind.likeliest(beliefs.mean, held_out))
    if observed.high < foresee(beliefs._replace(people=NOBODY), predicted)[0].mean():
        return True
    wider = ep.widen(beliefs, data, rng)
    return clearly_better(kind.hits(wider.mean, held_out), kind.hits(beliefs.mean, held_out))
