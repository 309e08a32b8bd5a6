"""Give each item a score, learn how often answers err, and ask what should teach most."""

from dataclasses import dataclass

import numpy as np

from frft_engine.ordering.doubt import Doubt
from frft_engine.ordering.scores import Scores, update
from frft_engine.settings import Settings
from frft_engine.strategies.orders import echoes, forecast, selection, stopping
from frft_engine.strategies.orders.result import Order, Outlook
from frft_engine.strategies.protocol import EXHAUSTED, Evidence, Plan, SortSoFar, Stop, Strategy
from frft_engine.strategies.trend import Trend

MAX_ITEMS = 20_000
# A batch has a pair for so many items, or for so many answers if that is more.
ITEMS_PER_QUESTION, ANSWERS_PER_QUESTION = 10, 100


@dataclass(frozen=True)
class Memory:
    scores: Scores | None = None
    trend: Trend | None = None


def plan(evidence: Evidence, memory: Memory, rng: np.random.Generator, wanted: int) -> Plan | Stop:
    n, (answers, barred, consistent) = evidence.n, echoes.opinions(evidence)
    belief = update(memory.scores or Scores.blank(n), answers)
    doubt = Doubt(belief)
    trend = (memory.trend or Trend()).extended(len(answers), doubt.tau())
    tau = float(trend.estimates[-1])
    if reason := stopping.reason(belief, doubt, trend, evidence, consistent):
        return Stop(reason, tau)
    count = max(wanted, n // ITEMS_PER_QUESTION, len(answers) // ANSWERS_PER_QUESTION)
    pairs = selection.choose(belief, doubt, evidence, barred, count, rng)
    return Plan(pairs, Memory(belief.scores, trend)) if len(pairs) else Stop(EXHAUSTED, tau)


def estimate(evidence: Evidence, memory: Memory, rng: np.random.Generator) -> Order:
    last = memory.scores or Scores.blank(evidence.n)
    doubt = Doubt(update(last, echoes.opinions(evidence).answers))
    return Order(doubt.order, doubt.intervals())


def outlook(
    settings: Settings, sorts: tuple[SortSoFar, ...], memory: Memory, answers: int
) -> Outlook:
    """As of the last plan."""
    scores = memory.scores or Scores.blank(len(settings.items))
    left = forecast.questions_left(settings, scores, answers)
    if memory.trend is None or not scores.knows_its_noise:
        return Outlook(left)
    return Outlook(left, float(memory.trend.estimates[-1]), *scores.errors)


STRATEGY = Strategy(
    plan=plan,
    estimate=estimate,
    outlook=outlook,
    memory=Memory,
    settings=(stopping.TARGET, stopping.MIN_GAIN),
    reasons=stopping.REASONS,
    max_items=MAX_ITEMS,
    repeats=True,
)
