"""When an order from answers that may be wrong is good enough, and how far off that is."""

import math

import numpy as np

from frft_engine.answers.kinds.two_options import PAIR
from frft_engine.common.settings import Setting, optional, real
from frft_engine.models.orders.scores import Belief, Scores
from frft_engine.models.orders.uncertainty import Doubt
from frft_engine.strategies.orders.result import SORTED
from frft_engine.strategies.protocol import Evidence
from frft_engine.strategies.trend import WINDOW, Trend

TARGET: Setting[float | None] = Setting(
    "target", None, optional(real(0, 1)), "Stop when the estimated Kendall's τ reaches this."
)
MIN_GAIN = Setting(
    "min_gain",
    0.004,
    real(0, 1),
    "Where noise hides the exact order, stop when 30% more answers add less τ. "
    "With 0, only a budget or a target stops it.",
)
CONVERGED, NO_ORDER = "converged", "no_order"
REASONS = {
    SORTED: "the order is exact, as far as the answers can tell",
    TARGET.name: "the estimated tau reached the target",
    CONVERGED: "more answers have stopped helping",
    NO_ORDER: "the answers follow no order better than coin flips do",
}

# The order counts as exact when the expected number of neighbours that are the wrong way round is
# under this, and in a short list under this share of all pairs too.
SURE, SURE_SHARE = 0.15, 0.01
# Under noise the error falls with the root of the answers, so by this share for each WINDOW more.
SLOW_FALL = 1 - WINDOW**-0.5
LEAST_ODDS = 20  # for an order, against coin flips
FEWEST_TO_JUDGE = 60
PATIENCE = 3  # times the fewest answers


def reason(
    belief: Belief, doubt: Doubt, trend: Trend, evidence: Evidence, consistent: bool
) -> str | None:
    target, min_gain = evidence.settings[TARGET], evidence.settings[MIN_GAIN]
    answers, error = len(belief.pairs), 1 - trend.estimates[-1]
    if min_gain and _is_sorted(doubt, evidence):
        return SORTED
    if target is not None and 1 - error >= target:
        return TARGET.name
    # Answers that never contradict each other are on their way to the exact order.
    if not min_gain or consistent or answers < fewest_answers(evidence.n):
        return None
    waited = answers >= PATIENCE * fewest_answers(evidence.n)
    if not follows_an_order(belief.scores):
        return NO_ORDER if waited else None
    # An error that still falls fast, however small it is, is on its way to the exact order too.
    is_flat = abs(trend.gain()) < min(min_gain, 2 * SLOW_FALL * error)
    # A trend can be flat by chance. But between items that are level, it stays so for good.
    is_due = SLOW_FALL * error < min_gain or waited
    return CONVERGED if is_flat and is_due else None


def fewest_answers(n: int) -> float:
    """Twice what a sort asks. Until then, a flat trend may only mean a slow start."""
    return max(2 * n * math.log2(n), FEWEST_TO_JUDGE)


def follows_an_order(scores: Scores) -> bool:
    return scores.log_odds >= math.log(LEAST_ODDS)


def _is_sorted(doubt: Doubt, evidence: Evidence) -> bool:
    """A pair that was skipped cannot be asked about, and may stay either way round."""
    neighbours = np.column_stack([doubt.order[:-1], doubt.order[1:]])
    askable = ~np.isin(PAIR.keys(neighbours), evidence.skipped)
    if not askable.any() or not doubt.confirmed[askable].all():
        return False
    swapped = doubt.neighbours[askable].sum()
    return bool(swapped < min(SURE, SURE_SHARE * PAIR.count(len(doubt.order))))
