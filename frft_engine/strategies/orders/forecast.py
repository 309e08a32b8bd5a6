"""How many more answers `bayes` will take to stop by itself.

Each plan estimates that afresh, which is rough. A `Forecast` follows those estimates slowly, and so
that the share of the work that is done never falls. It gives no number where there is no estimate,
nor once an earlier one has been overrun.
"""

import math
from typing import NamedTuple

import numpy as np

from frft_engine.common.settings import Settings
from frft_engine.models.orders.scores import Belief
from frft_engine.models.orders.uncertainty import Uncertainty
from frft_engine.strategies.orders.confirming import Doubts
from frft_engine.strategies.orders.stopping import (
    DUE,
    MIN_GAIN,
    PATIENCE,
    SLOW_FALL,
    SURE,
    TARGET,
    TOP,
    fewest_answers,
    follows_an_order,
)
from frft_engine.strategies.trend import WINDOW

# Calibrated by benchmarks/richer_sorts.py:
# An answer holds up to a bit, and wrong ones cost somewhat more than the bits that they lose.
ANSWERS_PER_BIT, COST_OF_FLIPS = 1.05, 1.35
LIST_EFFICIENCY = 0.8  # the share of a longer answer's bits that are news
# With `top`: the answers that rule an item out, and those per bit of the first items' ranks.
TO_RULE_OUT, TO_PLACE = 1.4, 1.6
# Confirming m items takes about this times sqrt(m) answers, each time that the swaps fall by e.
TO_CONFIRM = 2
NOTICEABLE_NOISE = 3  # times 1 / n, which is about the gap between neighbours
FEW_ITEMS = 20  # up to so many, a noisy sort stalls as soon as it is allowed to
FOLLOWING = 5  # a forecast catches up with a new estimate within one in so many of the answers
# It is overrun once so many times its count have been given, and this share of all the answers.
OVERRUN, GRACE = 3, 0.1
OUTGROWN = 1.5  # it is dropped if a new estimate of the total is so many times as large


class Forecast(NamedTuple):
    """In answers, as of the last plan."""

    answers: int = 0
    total: float | None = None
    deadline: float = math.inf  # after which it has been overrun
    aim: str = ""  # the items, limits and consistency that it is for; it starts anew if they change

    def left_after(self, new_answers: int) -> int | None:
        done = self.answers + new_answers
        if self.total is None or done > self.deadline:
            return None
        return max(math.ceil(self.total - done), 1)

    def renewed(
        self, belief: Belief, uncertainty: Uncertainty, doubts: Doubts, settings: Settings
    ) -> "Forecast":
        answers, left = len(belief.data), _left(belief, uncertainty, doubts, settings)
        limits = settings[TOP], settings[TARGET], settings[MIN_GAIN]
        aim = repr((len(uncertainty.order), *limits, belief.data.is_consistent))
        has_start = self.total is not None and aim == self.aim and answers >= self.answers
        if has_start:
            total, deadline = self._followed(answers, left), self.deadline
        else:
            total, deadline = None if left is None else answers + left, math.inf
        if total is None:
            return Forecast(answers)
        allowed = max(OVERRUN * (total - answers), GRACE * answers + 5)
        return Forecast(answers, total, min(deadline, answers + allowed), aim)

    def _followed(self, answers: int, left: float | None) -> float | None:
        """The total, moved towards a new estimate. It grows no faster than the answers do."""
        if left is None or self.total is None:
            return self.total
        if answers + left > OUTGROWN * self.total:
            return None
        pace = FOLLOWING * (answers - self.answers) / max(min(answers, 2 * left), 1)
        step = ((answers + left) / self.total) ** min(pace, 1)
        growth = max(answers / max(self.answers, 1), 1)
        least = answers + min(left, answers * GRACE) / 2  # or it would stand at 1 for long
        return float(max(self.total * min(step, growth), least))


def _left(
    belief: Belief, uncertainty: Uncertainty, doubts: Doubts, settings: Settings
) -> float | None:
    """Until the first stopping rule should hold; None if that cannot be told."""
    (scores, data, _), target, min_gain = belief, settings[TARGET], settings[MIN_GAIN]
    n, answers, error = len(uncertainty.order), len(data), 1 - uncertainty.tau
    if scores.errors.tie_width > scores.likelihood.sigma:  # ties may settle it at any time
        return None
    ends = []
    noticeable = NOTICEABLE_NOISE / math.sqrt(n * (uncertainty.top or n))
    if data.is_consistent or scores.noise.sigma < noticeable:
        to_sort = _to_sort(belief, uncertainty, doubts)
        if min_gain:
            ends.append(to_sort)
        if target is not None and target < 1 and error > 0:  # each bit per item halves the error
            bits = math.log2(error / (1 - target)), math.log2(1 + error * (uncertainty.top or n))
            ends.append(to_sort * min(bits[0] / (bits[1] + 1), 1))
    elif scores.is_noisy and follows_an_order(scores):
        # The error falls with the root of the answers.
        if min_gain:
            fewest = fewest_answers(data.n, uncertainty.top) / data.kind.worth
            total = answers * (error * SLOW_FALL / min_gain / DUE) ** 2
            # The fewer items make up τ, the sooner its trend is flat by chance.
            total = min(total, PATIENCE * fewest * max((uncertainty.top or n) / FEW_ITEMS, WINDOW))
            ends.append(max(total, fewest) - answers)
        if target is not None and target < 1:
            ends.append(answers * (error / (1 - target)) ** 2 - answers)
    return max(min(ends), 1) if ends else None


def _to_sort(belief: Belief, uncertainty: Uncertainty, doubts: Doubts) -> float:
    """The answers until the order is exact, where no noise hides it."""
    (scores, data, _), n, top = belief, len(uncertainty.order), uncertainty.top
    lapse = 0 if data.is_consistent else scores.likelihood.lapse
    entropy = -sum(share * math.log2(share) for share in (lapse, 1 - lapse) if share)
    worth = max(LIST_EFFICIENCY * data.kind.worth, 1) * (1 - entropy) ** COST_OF_FLIPS
    whole = ANSWERS_PER_BIT * n * math.log2(n) + TO_CONFIRM * math.sqrt(n)
    if top:
        whole = min(whole, TO_RULE_OUT * n + TO_PLACE * top * math.log2(n))
    # That is for items that nothing was known of. What is in doubt now keeps it within bounds.
    low, high = uncertainty.in_doubt
    to_learn = uncertainty.in_top @ np.log2(high - low + 1) + len(doubts.pairs) / 2
    if top:
        to_learn += TO_RULE_OUT * (low[top:] < top).sum()
    to_confirm = TO_CONFIRM * math.sqrt(top or n) * math.log1p(doubts.swaps / SURE)
    least, most = to_learn / 2 + to_confirm, to_learn * (3 if top else 1) + 2 * to_confirm
    return float(np.clip(whole - worth * len(data), least, most) / worth)
