"""The `bayes` strategy for orders: fit scores and errors, and ask the most informative questions.

The model is in `models.orders.scores`. Each plan updates it, sees what is left to confirm
(`confirming`), checks whether to stop (`stopping`), and picks a batch (`selection`).
The field names of `Memory` and of its parts are stored.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from frft_engine.common.settings import HOLDOUT_SHARE
from frft_engine.models.orders.data import Data
from frft_engine.models.orders.prior import Predictors
from frft_engine.models.orders.scores import Belief, Scores, update
from frft_engine.models.orders.uncertainty import Uncertainty, ranked
from frft_engine.strategies.orders import checks, confirming, stopping
from frft_engine.strategies.orders.confirming import Doubts
from frft_engine.strategies.orders.forecast import Forecast
from frft_engine.strategies.orders.selection import Chooser
from frft_engine.strategies.orders.stopping import TOP
from frft_engine.strategies.protocol import (
    Evidence,
    Order,
    Outlook,
    Overview,
    Plan,
    Stop,
    Strategy,
)
from frft_engine.strategies.trend import Trend


@dataclass(frozen=True)
class Memory:
    scores: Scores | None = None
    trend: Trend | None = None  # over the answers since `added_at`
    added_at: int = 0  # the number of answers when items were last added
    top: int | None = None  # the setting when the trend began
    forecast: Forecast | None = None


class Standing(NamedTuple):
    """All that a plan knows."""

    belief: Belief
    uncertainty: Uncertainty
    doubts: Doubts
    trend: Trend
    memory: Memory


def plan(evidence: Evidence, memory: Memory, rng: np.random.Generator, wanted: int) -> Plan | Stop:
    belief, uncertainty, doubts, trend, memory = _standing(evidence, memory)

    def stop(reason: str) -> Stop:
        return Stop(reason, 0.0 if reason == stopping.NO_ORDER else uncertainty.tau, memory)

    if reason := stopping.reason(belief, uncertainty, doubts, trend, evidence):
        return stop(reason)
    chooser = Chooser(belief, uncertainty, doubts, evidence, rng)
    questions = chooser.choose(wanted, len(belief.data) - memory.added_at)
    if len(questions):
        return Plan(questions, memory)
    return stop(stopping.reason_without_questions(belief, doubts))


def plan_wave(
    evidence: Evidence, memory: Memory, rng: np.random.Generator, wanted: int
) -> Plan | Stop:
    """Choose as large a share of a wave as that of the items that something is known of.

    Among the others, which is first is an accident, and `top` would stake a whole wave on it.
    """
    outcome = plan(evidence, memory, rng, wanted)
    if isinstance(outcome, Stop):
        return outcome
    known = np.isin(evidence.active, evidence.fitted.shown).mean()
    if evidence.features and known:
        known = max(known, outcome.memory.scores.prior.explained)
    return outcome._replace(work=np.asarray(outcome.work)[: round(known * wanted)])


def estimate(evidence: Evidence, memory: Memory, rng: np.random.Generator) -> Order:
    belief = _belief(evidence, memory)
    if stopping.may_be_guesses(belief):  # then any item may be anywhere
        anywhere = np.full(evidence.n, 0), np.full(evidence.n, evidence.n - 1)
        return Order(belief.scores.order, anywhere, belief)
    return Order(*ranked(belief, by_group=False), belief)


def outlook(overview: Overview, memory: Memory) -> Outlook:
    """The progress as of the last plan; refitted only if that is revised, or far behind."""
    new_answers, n = overview.new_answers, len(overview.settings.items)
    if overview.revised or not memory.forecast or new_answers > max(n, memory.forecast.answers):
        memory, new_answers = _standing(overview.evidence(), memory).memory, 0
    assert memory.scores
    assert memory.trend
    assert memory.forecast
    left = memory.forecast.left_after(new_answers)
    if left is not None:  # held-out answers teach it nothing
        left = math.ceil(left / (1 - overview.settings[HOLDOUT_SHARE]))
    if not memory.scores.knows_its_noise:
        return Outlook(left)
    return Outlook(left, float(memory.trend.estimates[-1]), *memory.scores.noise)


def _belief(evidence: Evidence, memory: Memory) -> Belief:
    predictors = Predictors.of(evidence.n, len(evidence.settings.items), evidence.features)
    return update(memory.scores or Scores.blank(), Data.from_answers(evidence.fitted), predictors)


def _standing(evidence: Evidence, last: Memory) -> Standing:
    belief, top = _belief(evidence, last), evidence.settings[TOP]
    answers, trend = len(belief.data), last.trend or Trend()
    has_grown = last.scores is not None and len(last.scores.mean) < evidence.n
    added_at = answers if has_grown else min(last.added_at, answers)
    if has_grown or top != last.top:
        trend = Trend()
    left_out = evidence.retired + confirming.given_up(belief.data, evidence)
    uncertainty = Uncertainty(belief, left_out, top)  # those must not delay the stop
    doubts = confirming.doubts(belief, uncertainty, evidence)
    trend = trend.extended(answers - added_at, uncertainty.tau)
    forecast = (last.forecast or Forecast()).renewed(belief, uncertainty, doubts, evidence.settings)
    memory = Memory(belief.scores, trend, added_at, top, forecast)
    return Standing(belief, uncertainty, doubts, trend, memory)


STRATEGY = Strategy(
    plan=plan,
    plan_wave=plan_wave,
    estimate=estimate,
    outlook=outlook,
    memory=Memory,
    settings=(TOP, HOLDOUT_SHARE, stopping.TARGET, stopping.MIN_GAIN),
    reasons=stopping.REASONS,
    draw_check=lambda memory, *arguments: checks.draw(memory.scores, *arguments),
    repeats=True,
    reconsiders=True,
    retires=True,
    flexible=True,
)
