"""The stopping rules of `bayes` for orders."""

import math

import numpy as np

from frft_engine.common.settings import Setting, optional, real, whole
from frft_engine.models.orders.scores import Belief, Scores
from frft_engine.models.orders.uncertainty import Uncertainty
from frft_engine.strategies.orders.confirming import Doubts
from frft_engine.strategies.protocol import EXHAUSTED, SORTED, Evidence
from frft_engine.strategies.trend import WINDOW, Trend

TOP: Setting[int | None] = Setting(
    "top", None, optional(whole(1)), "Find only the first so many, in order."
)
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
CONVERGED, NO_ORDER, UNDECIDED = "converged", "no_order", "undecided"
REASONS = {
    SORTED: "the order is exact but for ties, as far as the answers can tell",
    TARGET.name: "the estimated tau reached the target",
    CONVERGED: "more answers have stopped helping",
    UNDECIDED: "part of the order is open, as its questions were skipped or cannot be asked",
    NO_ORDER: "the answers follow no order better than coin flips do",
}
# Under noise the error falls with the root of the answers, so by this share for each WINDOW more.
SLOW_FALL = 1 - WINDOW**-0.5
LEAST_ODDS = 20  # for an order, against coin flips

# Calibrated by benchmarks/sorter.py:
# The order counts as exact when the expected number of neighbours that are the wrong way round is
# under this, and in a short list under this much per item too.
SURE, SURE_PER_ITEM = 0.18, 0.033
# It has converged once the gain that a slow fall would bring is under this share of `min_gain`,
# unless the real gain is so many times as large.
DUE, FAST = 0.8, 2.5
FEWEST_TO_JUDGE = 60
MATTERS = 0.02  # the chance of being among the first, below which an item is done with
ANSWERS_TO_PLACE = 4  # an added item under noise, times those of a binary search
PATIENCE = 3  # times the fewest answers


def reason(
    belief: Belief, uncertainty: Uncertainty, doubts: Doubts, trend: Trend, evidence: Evidence
) -> str | None:
    """The reason to stop, or None."""
    target, min_gain = evidence.settings[TARGET], evidence.settings[MIN_GAIN]
    scores, data, _ = belief
    error = 1 - trend.estimates[-1]
    sure = min(SURE, SURE_PER_ITEM * len(uncertainty.order))
    if min_gain and len(data) and not len(doubts.pairs) and doubts.swaps < sure:
        return UNDECIDED if is_undecided(doubts) else SORTED
    if _added_items_need_answers(belief, uncertainty, len(evidence.settings.items)):
        return None
    if target is not None and 1 - error >= target and scores.knows_its_noise:
        return TARGET.name
    fewest = fewest_answers(evidence.n, uncertainty.top) / data.kind.worth
    waited = len(data) >= PATIENCE * fewest
    # Answers that never contradict each other should be on their way to the exact order.
    if not min_gain or len(data) < fewest or (data.is_consistent and not waited):
        return None
    if not (data.is_consistent or follows_an_order(scores)):
        return NO_ORDER if waited else None
    gain, slow_gain = trend.gain(), SLOW_FALL * error
    # An error that still falls fast, however small it is, is on its way to the exact order too.
    is_due = slow_gain < DUE * min_gain and gain < FAST * slow_gain
    # Equal items and systematic errors keep it large for good. A trend can be flat by chance too.
    has_stalled = waited and abs(gain) < min(min_gain, slow_gain / FAST)
    if not (is_due or has_stalled):
        return None
    return UNDECIDED if is_undecided(doubts) else CONVERGED


def reason_without_questions(belief: Belief, doubts: Doubts) -> str:
    """The reason to give where no question is worth asking."""
    if may_be_guesses(belief):
        return NO_ORDER
    return UNDECIDED if is_undecided(doubts) else EXHAUSTED


def may_be_guesses(belief: Belief) -> bool:
    """Whether there are enough answers to show an order, and they show none."""
    scores, data, _ = belief
    is_judged = len(data) >= FEWEST_TO_JUDGE and scores.knows_its_noise
    return is_judged and not (data.is_consistent or follows_an_order(scores))


def is_undecided(doubts: Doubts) -> bool:
    """Whether most of the doubt that is left is between items that cannot be asked about."""
    return doubts.lasting_swaps > max(doubts.swaps, SURE)


def fewest_answers(n: int, top: int | None) -> float:
    """Twice the pairs that a sort asks. Before that, a flat trend may only mean a slow start."""
    return max(2 * (n + top * math.log2(n) if top else n * math.log2(n)), FEWEST_TO_JUDGE)


def follows_an_order(scores: Scores) -> bool:
    return scores.log_odds >= math.log(LEAST_ODDS)


def _added_items_need_answers(belief: Belief, uncertainty: Uncertainty, listed: int) -> bool:
    """Whether items added after the `listed` ones need more answers. A few hardly show in τ."""
    data, order = belief.data, uncertainty.order
    if data.n == listed:
        return False
    counts = data.mentions[order] * (data.kind.options - 1)
    matters = uncertainty.in_top > MATTERS
    enough = min(ANSWERS_TO_PLACE * math.log2(data.n), np.median(counts[matters]) / 2)
    return bool((counts[matters & (order >= listed)] < enough).any())
