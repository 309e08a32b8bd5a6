"""The `bayes` strategy for orders: fit scores and errors, and ask the most informative questions.

The model is in `models.orders.scores`. Each plan updates it, checks whether to stop (`stopping`),
and picks a batch (`selection`). The field names of `Memory` and of its parts are stored.
"""

from dataclasses import dataclass, replace

import numpy as np

from frft_engine.common.errors import InputError
from frft_engine.common.settings import HOLDOUT_SHARE, Settings
from frft_engine.models.orders import chains
from frft_engine.models.orders.data import Data
from frft_engine.models.orders.prior import Predictors
from frft_engine.models.orders.scores import Belief, Scores, update
from frft_engine.models.orders.uncertainty import Uncertainty
from frft_engine.strategies.orders import confirming, stopping
from frft_engine.strategies.orders.selection import Chooser
from frft_engine.strategies.orders.stopping import TOP
from frft_engine.strategies.protocol import (
    EXHAUSTED,
    Evidence,
    Order,
    Outlook,
    Overview,
    Plan,
    Stop,
    Strategy,
)
from frft_engine.strategies.trend import Trend

MAX_ITEMS = 20_000


@dataclass(frozen=True)
class Memory:
    scores: Scores | None = None
    trend: Trend | None = None
    consistent: bool = False
    added_at: int = 0  # the number of answers when items were last added
    total: float | None = None  # the forecast of the answers at the stop


DEBUG = None
def plan(evidence: Evidence, memory: Memory, rng: np.random.Generator, wanted: int) -> Plan | Stop:
    belief, uncertainty, memory = _updated(evidence, memory)
    assert memory.trend
    doubts = confirming.doubts(belief, uncertainty, evidence.skipped)
    tau = float(memory.trend.estimates[-1])
    if DEBUG: DEBUG(belief, uncertainty, doubts, tau)
    if reason := stopping.reason(belief, uncertainty, doubts, memory.trend, evidence):
        return Stop(reason, tau, memory)
    chooser = Chooser(belief, uncertainty, doubts, evidence, rng)
    questions = chooser.choose(wanted, len(belief.data) - memory.added_at)
    return Plan(questions, memory) if len(questions) else Stop(EXHAUSTED, tau, memory)


def estimate(evidence: Evidence, memory: Memory, rng: np.random.Generator) -> Order:
    belief = _belief(evidence, memory)
    uncertainty = Uncertainty(belief)
    if not belief.data.is_consistent:
        return Order(uncertainty.order, uncertainty.intervals(), belief)
    # The scores allow for slips, but no answer contradicts another, so the order must obey all.
    order = chains.corrected(uncertainty.order, belief.data.wins.tolist())
    ranks, ranks_by_score = np.arange(evidence.n), np.argsort(uncertainty.order)[order]
    low, high = (ends[ranks_by_score] for ends in uncertainty.intervals())
    return Order(order, (np.minimum(low, ranks), np.maximum(high, ranks)), belief)


def outlook(overview: Overview, memory: Memory) -> Outlook:
    """The progress as of the last plan; refitted only if what that plan knew was revised."""
    new_answers = overview.new_answers
    if overview.revised or not (memory.scores and len(memory.scores.prior.mean)):
        *_, memory = _updated(overview.evidence(), memory)
        new_answers = 0
    assert memory.scores and memory.trend
    left = None
    if not memory.scores.knows_its_noise:
        return Outlook(left)
    return Outlook(left, float(memory.trend.estimates[-1]), *memory.scores.noise)


def _belief(evidence: Evidence, memory: Memory) -> Belief:
    predictors = Predictors.of(evidence.n, len(evidence.settings.items), evidence.features)
    return update(memory.scores or Scores.blank(), Data.from_answers(evidence.fitted), predictors)


def _updated(evidence: Evidence, memory: Memory) -> tuple[Belief, Uncertainty, Memory]:
    belief = _belief(evidence, memory)
    answers = len(belief.data)
    if memory.scores and len(memory.scores.mean) < evidence.n:
        memory = replace(memory, added_at=answers)
    # Retired items must not delay the stop.
    uncertainty = Uncertainty(belief, evidence.retired, evidence.settings[TOP])
    trend = (memory.trend or Trend()).extended(answers, uncertainty.tau())
    return belief, uncertainty, replace(memory, scores=belief.scores, trend=trend, consistent=belief.data.is_consistent)


STRATEGY = Strategy(
    plan=plan,
    estimate=estimate,
    outlook=outlook,
    memory=Memory,
    settings=(TOP, HOLDOUT_SHARE, stopping.TARGET, stopping.MIN_GAIN),
    reasons=stopping.REASONS,
    max_items=MAX_ITEMS,
    repeats=True,
    reconsiders=True,
    retires=True,
    flexible=True,
)
