"""Roughly how many more answers `bayes` will take. The constants are fitted to simulations."""

import math

from frft_engine.common.settings import Settings
from frft_engine.models.likelihood import Probit
from frft_engine.models.orders.scores import Scores
from frft_engine.strategies.orders import stopping

# Each answer holds up to a bit. Wrong ones cost somewhat more than the bits that they lose.
ANSWERS_PER_BIT, COST_OF_FLIPS = 1.05, 1.35
ERROR_PER_NOISE = 0.62  # 1 - τ under noise, at one answer per item
NOTICEABLE_NOISE = 3  # times 1 / n, which is about the gap between neighbours
NARROWED = 0.8  # the share of a sort after which the noise can be told
HORIZON = 2  # times the answers so far: the noise is too uncertain to look further by
OVERRUN = 0.05  # of the answers so far, once the forecast has been passed


def questions_left(settings: Settings, scores: Scores, new_answers: int) -> int | None:
    """None if it will never stop. `new_answers` have come since these scores."""
    total = _total(settings, scores.errors, len(scores.questions))
    if total is None:
        return None
    if settings[stopping.MIN_GAIN] and not stopping.follows_an_order(scores):
        total = min(total, stopping.PATIENCE * stopping.fewest_answers(len(settings.items)))
    done = len(scores.questions) + new_answers
    return math.ceil(max(total - done, OVERRUN * done, 1))


def _total(settings: Settings, likelihood: Probit, answers: int) -> float | None:
    target, min_gain = settings[stopping.TARGET], settings[stopping.MIN_GAIN]
    n, totals = len(settings.items), []
    if target is not None and target < 1:
        bits = min(math.log2(n), -math.log2(1 - target))
        totals.append(max(_to_learn(n, bits, likelihood), _to_average(n, 1 - target, likelihood)))
    if min_gain:
        to_sort = _to_learn(n, math.log2(n), likelihood)
        # Until the beliefs have narrowed, the noise is only the most that there may be.
        if likelihood.sigma > NOTICEABLE_NOISE / n and answers > NARROWED * to_sort:
            to_sort = max(to_sort, stopping.fewest_answers(n))
        to_average = _to_average(n, min_gain / stopping.SLOW_FALL, likelihood)
        totals.append(max(to_sort, min(to_average, HORIZON * answers)))
    return min(totals, default=None)


def _to_learn(n: int, bits_per_item: float, likelihood: Probit) -> float:
    lapse = likelihood.lapse
    bits_per_answer = 1 + lapse * math.log2(lapse) + (1 - lapse) * math.log2(1 - lapse)
    return float(ANSWERS_PER_BIT * n * bits_per_item / bits_per_answer**COST_OF_FLIPS)


def _to_average(n: int, error: float, likelihood: Probit) -> float:
    """Under noise, the error falls with the root of the answers."""
    return float(n * (ERROR_PER_NOISE * likelihood.sigma / (1 - 2 * likelihood.lapse) / error) ** 2)
