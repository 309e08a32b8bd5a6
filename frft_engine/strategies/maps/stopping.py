"""The stopping rules of `bayes` and `random` for maps."""

import math
from typing import NamedTuple

from frft_engine.common.arrays import Floats, Ints
from frft_engine.common.settings import Setting, optional, real
from frft_engine.evaluation.metrics import accuracy, mean_tau_ap
from frft_engine.evaluation.quality import ESTIMATE_HEADS, Quality, believed_tau_ap
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.data import Data, unknowns
from frft_engine.models.maps.estimate import CONSISTENT
from frft_engine.models.people import NOBODY
from frft_engine.strategies.maps.tracking import Tracked
from frft_engine.strategies.protocol import Evidence
from frft_engine.strategies.trend import WINDOW, Trend

TARGET: Setting[float | None] = Setting(
    "target", None, optional(real(0, 1)), "Stop when the estimated tau_AP reaches this."
)
MIN_GAIN = Setting(
    "min_gain",
    0.004,
    real(0, 1),
    "Stop when 30% more answers add less tau_AP, or when they show no map; 0 turns both off.",
)
CONVERGED, NO_MAP = "converged", "no_map"
REASONS = {
    TARGET.name: "the estimated tau_AP reached the target",
    CONVERGED: "more answers have stopped helping",
    NO_MAP: "the answers show no map, and may be guesses",
}
NO_MAP_YET = (
    "the answers so far show no more of a map than coin flips would: they are guesses, or very "
    "noisy. Check that the question is understood, and that the items can be told apart"
)

# Calibrated by benchmarks/verdicts.py:
# In units of n d log n answers, by which even very noisy ones have begun to show a map.
WARN_FROM, GIVE_UP_FROM = 3, 8
# In simulations, 30% more answers add about this share of a map's error. With few items luck adds
# more: as much again at this many.
GAIN_PER_ERROR, LUCKY_ITEMS = 0.07, 20


class History(NamedTuple):
    """The earlier estimates and an earlier map, by which progress is measured."""

    trend: Trend
    earlier_map: Floats  # renewed each time that the answers double
    earlier_answers: int


def decide(
    tracked: Tracked,
    data: Data,
    rated: Quality,
    evidence: Evidence,
    last: History | None,
) -> tuple[str | None, History]:
    """The reason to stop, or None; and the history for the next plan."""
    settings, held_out = evidence.settings, evidence.held_out.rows
    beliefs, dim = tracked.beliefs, tracked.beliefs.dim
    target, min_gain = settings[TARGET], settings[MIN_GAIN]
    count, fewest = len(data), _fewest_answers(unknowns(beliefs, data), data, dim)
    last = last or History(Trend(), beliefs.mean, 0)
    last = last._replace(trend=last.trend.extended(count, rated.tau_ap))
    doubled = count >= 2 * last.earlier_answers
    history = History(last.trend, beliefs.mean, count) if doubled else last
    if min_gain and looks_like_guesses(rated, data, dim, GIVE_UP_FROM):
        return NO_MAP, history

    reason, can_converge = None, min_gain and rated.is_formed and count >= 2 * fewest
    if target is not None and tracked.against_the_truth(rated.tau_ap) >= target:
        reason = TARGET.name
    elif target is None and 1 - rated.tau_ap < min_gain / 2:
        reason = CONVERGED
    elif can_converge and last.trend.gain() < min_gain:
        # Under noise the estimate can stall by luck, so little error must be left as well.
        reason = CONVERGED if _gain_to_come(beliefs, last, data) < min_gain else None
    if reason is None or not _contradicted(beliefs, data, held_out):
        return reason, history

    # The estimate is no guide here, so the held-out answers say when more have stopped helping.
    if min_gain and doubled and last.earlier_answers >= fewest:
        now, before = (data.kind.hits(each, held_out) for each in (beliefs.mean, last.earlier_map))
        if now.mean() - before.mean() < min_gain:
            return CONVERGED, history
    return None, history


def looks_like_guesses(rated: Quality, data: Data, dim: int, patience: float = WARN_FROM) -> bool:
    return not rated.shows_a_map and len(data) >= patience * _fewest_answers(data.n, data, dim)


def _fewest_answers(positions: float, data: Data, dim: int) -> float:
    """Before n d log n answers, a flat estimate may mean that the map has yet to take shape."""
    return positions * dim * math.log2(data.n) / data.kind.worth


def _gain_to_come(beliefs: Beliefs, history: History, data: Data) -> float:
    """The τ_AP that 30% more answers should add: a fixed share of the map's estimated error.

    Errors fall as the root of the answers, so a share s of new ones moves a map by √s of its error.
    """
    if not history.earlier_answers or len(data) < WINDOW * history.earlier_answers:
        return math.inf
    moved = 1 - mean_tau_ap(beliefs.mean, history.earlier_map, heads=ESTIMATE_HEADS)
    error = (1 + LUCKY_ITEMS / data.n) * moved / math.sqrt(1 - history.earlier_answers / len(data))
    # A map also stops moving once one participant has had all the informative questions. Unless
    # they never err, another's answers would move it again, so the beliefs' error counts too.
    if data.kind.hits(beliefs.mean, data.rows).mean() < CONSISTENT:
        error = max(error, 1 - believed_tau_ap(beliefs.mean, beliefs, data))
    return GAIN_PER_ERROR * error


def _contradicted(beliefs: Beliefs, data: Data, held_out: Ints) -> bool:
    """Whether held-out answers agree with the map clearly less often than the beliefs expect."""
    from frft_engine.models.maps.ep_kernels import predict

    kind = data.kind
    observed = accuracy(kind, beliefs.mean, held_out)
    if observed is None:
        return False
    predicted = Data.of(kind.first_pick_only(), data.n, kind.likeliest(beliefs.mean, held_out))
    return bool(observed.high < predict(beliefs._replace(people=NOBODY), predicted)[0].mean())
