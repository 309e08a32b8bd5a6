"""Give each item a score, learn how often answers err, and ask what should teach most."""

from dataclasses import dataclass

import numpy as np

from frft_engine.models.orders import chains
from frft_engine.models.orders.scores import Belief, Scores, update
from frft_engine.models.orders.uncertainty import Doubt
from frft_engine.strategies.orders import echoes, forecast, selection, stopping
from frft_engine.strategies.orders.result import Order, Outlook
from frft_engine.strategies.protocol import EXHAUSTED, Evidence, Glance, Plan, Stop, Strategy
from frft_engine.strategies.trend import Trend

MAX_ITEMS = 20_000
# A batch has a pair for so many items, or for so many answers if that is more.
ITEMS_PER_QUESTION, ANSWERS_PER_QUESTION = 10, 100


@dataclass(frozen=True)
class Memory:
    scores: Scores | None = None
    trend: Trend | None = None


def plan(evidence: Evidence, memory: Memory, rng: np.random.Generator, wanted: int) -> Plan | Stop:
    opinions = echoes.opinions(evidence)
    belief, doubt, trend = _reviewed(opinions, memory, evidence)
    memory, tau = Memory(belief.scores, trend), float(trend.estimates[-1])
    if reason := stopping.reason(belief, doubt, trend, evidence, opinions.consistent):
        return Stop(reason, tau, memory)
    count = max(wanted, evidence.n // ITEMS_PER_QUESTION, len(belief.pairs) // ANSWERS_PER_QUESTION)
    pairs = selection.choose(belief, doubt, evidence, opinions.barred, count, rng)
    return Plan(pairs, memory) if len(pairs) else Stop(EXHAUSTED, tau, memory)


def estimate(evidence: Evidence, memory: Memory, rng: np.random.Generator) -> Order:
    opinions = echoes.opinions(evidence)
    doubt = Doubt(_belief(opinions, memory, evidence.n))
    if not opinions.consistent:
        return Order(doubt.order, doubt.intervals())
    # The scores allow for slips, but where nothing speaks against an answer, it should stand.
    order = chains.corrected(doubt.order, opinions.answers.rows.tolist())
    ranks, ranks_by_score = np.arange(evidence.n), np.argsort(doubt.order)[order]
    low, high = (ends[ranks_by_score] for ends in doubt.intervals())
    return Order(order, (np.minimum(low, ranks), np.maximum(high, ranks)))


def outlook(glance: Glance, memory: Memory) -> Outlook:
    """As of the last plan, unless the answers that it rested on have changed."""
    scores, trend, new_answers = memory.scores, memory.trend, glance.new_answers
    if scores is None or trend is None or glance.revised:
        evidence = glance.evidence()
        belief, _, trend = _reviewed(echoes.opinions(evidence), memory, evidence)
        scores, new_answers = belief.scores, 0
    left = forecast.questions_left(glance.settings, scores, new_answers)
    if not scores.knows_its_noise:
        return Outlook(left)
    return Outlook(left, float(trend.estimates[-1]), *scores.errors)


def _belief(opinions: echoes.Opinions, memory: Memory, n: int) -> Belief:
    last = memory.scores or Scores.blank(n)
    return update(last, opinions.answers, consistent=opinions.consistent)


def _reviewed(
    opinions: echoes.Opinions, memory: Memory, evidence: Evidence
) -> tuple[Belief, Doubt, Trend]:
    belief = _belief(opinions, memory, evidence.n)
    doubt = Doubt(belief, evidence.retired)  # no answer will settle those, so nothing waits for it
    return belief, doubt, (memory.trend or Trend()).extended(len(belief.pairs), doubt.tau())


STRATEGY = Strategy(
    plan=plan,
    estimate=estimate,
    outlook=outlook,
    memory=Memory,
    settings=(stopping.TARGET, stopping.MIN_GAIN),
    reasons=stopping.REASONS,
    max_items=MAX_ITEMS,
    repeats=True,
    reconsiders=True,
    retires=True,
)
