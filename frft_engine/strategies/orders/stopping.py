"""The stopping rules of `bayes` for orders, and a forecast of how many answers they will take."""

import math

import numpy as np

from frft_engine.answers.kinds.ordering import PAIR
from frft_engine.common.settings import Setting, Settings, optional, real, whole
from frft_engine.models.likelihood import Probit
from frft_engine.models.orders.scores import Belief, Scores
from frft_engine.models.orders.uncertainty import Uncertainty
from frft_engine.strategies.orders.confirming import Doubts
from frft_engine.strategies.protocol import SORTED, Evidence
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
    UNDECIDED: "questions were skipped, and the other answers leave part of the order open",
    NO_ORDER: "the answers follow no order better than coin flips do",
}
# Under noise the error falls with the root of the answers, so by this share for each WINDOW more.
SLOW_FALL = 1 - WINDOW**-0.5
LEAST_ODDS = 20  # for an order, against coin flips

# Calibrated by benchmarks/sorter.py:
# The order counts as exact when the expected number of neighbours that are the wrong way round is
# under this, and in a short list under this share of all pairs too.
SURE, SURE_SHARE = 0.15, 0.01
FEWEST_TO_JUDGE = 60
PATIENCE = 3  # times the fewest answers


def reason(
    belief: Belief, uncertainty: Uncertainty, doubts: Doubts, trend: Trend, evidence: Evidence
) -> str | None:
    """The reason to stop, or None."""
    target, min_gain = evidence.settings[TARGET], evidence.settings[MIN_GAIN]
    scores, data, _ = belief
    error = 1 - trend.estimates[-1]
    is_undecided = doubts.skipped_swaps > max(doubts.swaps, SURE)
    sure = min(SURE, SURE_SHARE * PAIR.count(len(uncertainty.order)))
    if min_gain and len(data) and not len(doubts.pairs) and doubts.swaps < sure:
        return UNDECIDED if is_undecided else SORTED
    if target is not None and 1 - error >= target and scores.knows_its_noise:
        return TARGET.name
    # Answers that never contradict each other are on their way to the exact order.
    fewest = fewest_answers(evidence.n, uncertainty.top) / data.kind.worth
    if not min_gain or data.is_consistent or len(data) < fewest:
        return None
    waited = len(data) >= PATIENCE * fewest
    if not follows_an_order(scores):
        return NO_ORDER if waited else None
    # An error that still falls fast, however small it is, is on its way to the exact order too.
    is_flat = abs(trend.gain()) < min(min_gain, 2 * SLOW_FALL * error)
    # A trend can be flat by chance, so the error must be small too. Items with equal scores keep it
    # large for good, so after a long wait a flat trend is enough.
    is_due = SLOW_FALL * error < min_gain or waited
    if not (is_flat and is_due):
        return None
    return UNDECIDED if is_undecided else CONVERGED


def fewest_answers(n: int, top: int | None) -> float:
    """Twice the pairs that a sort asks. Before that, a flat trend may only mean a slow start."""
    return max(2 * (n + top * math.log2(n) if top else n * math.log2(n)), FEWEST_TO_JUDGE)


def follows_an_order(scores: Scores) -> bool:
    return scores.log_odds >= math.log(LEAST_ODDS)


# Calibrated by benchmarks/sorter.py:
# An answer holds up to a bit, and wrong ones cost somewhat more than the bits that they lose.
ANSWERS_PER_BIT, COST_OF_FLIPS = 1.05, 1.35
ERROR_PER_NOISE = 0.62  # 1 - τ under noise, at one answer per item
NOTICEABLE_NOISE = 3  # times 1 / n, which is about the gap between neighbours
NARROWED = 0.8  # the share of a sort after which the noise can be told
HORIZON = 2  # times the answers so far; the noise is too uncertain for a longer forecast
OVERRUN = 0.05  # of the answers so far, once the forecast has been passed


def questions_left(
    settings: Settings, scores: Scores, new_answers: int, consistent: bool
) -> int | None:
    """Roughly, with `new_answers` since `scores` were fitted; None if it will never stop."""
    total = _total(settings, scores.errors, len(scores.questions), consistent)
    if total is None:
        return None
    if settings[MIN_GAIN] and not follows_an_order(scores):
        total = min(total, PATIENCE * fewest_answers(len(settings.items)))
    done = len(scores.questions) + new_answers
    return math.ceil(max(total - done, OVERRUN * done, 1))


def _total(settings: Settings, likelihood: Probit, answers: int, consistent: bool) -> float | None:
    """The number of answers at which the first stopping rule should hold."""
    target, min_gain = settings[TARGET], settings[MIN_GAIN]
    n, totals = len(settings.items), []
    if target is not None and target < 1:
        bits = min(math.log2(n), -math.log2(1 - target))
        totals.append(max(_to_learn(n, bits, likelihood), _to_average(n, 1 - target, likelihood)))
    if min_gain:
        to_sort = _to_learn(n, math.log2(n), likelihood)
        # Until the beliefs have narrowed, the learned sigma is only an upper bound.
        is_noisy = not consistent and likelihood.sigma > NOTICEABLE_NOISE / n
        if is_noisy and answers > NARROWED * to_sort:
            to_sort = max(to_sort, fewest_answers(n))
        to_average = _to_average(n, min_gain / SLOW_FALL, likelihood)
        totals.append(max(to_sort, min(to_average, HORIZON * answers)))
    return min(totals, default=None)


def _to_learn(n: int, bits_per_item: float, likelihood: Probit) -> float:
    """The answers needed to gain so many bits per item, when a share `lapse` is flipped."""
    lapse = likelihood.lapse
    bits_per_answer = 1 + lapse * math.log2(lapse) + (1 - lapse) * math.log2(1 - lapse)
    return float(ANSWERS_PER_BIT * n * bits_per_item / bits_per_answer**COST_OF_FLIPS)


def _to_average(n: int, error: float, likelihood: Probit) -> float:
    """The answers needed to bring 1 - τ down to `error`. Under noise it falls with their root."""
    return float(n * (ERROR_PER_NOISE * likelihood.sigma / (1 - 2 * likelihood.lapse) / error) ** 2)
