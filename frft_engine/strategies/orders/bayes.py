"""The `bayes` strategy for orders: fit scores and noise, and ask the most informative pairs.

The model is in `models.orders.scores`. Each plan updates it, checks whether to stop (`stopping`),
and picks a batch of pairs (`selection`). The field names of `Memory` and of its parts are stored.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from frft_engine.answers.kinds.base import SPAN
from frft_engine.answers.kinds.two_options import PAIR
from frft_engine.answers.table import Answers, where
from frft_engine.common.arrays import Ints
from frft_engine.models.orders import chains
from frft_engine.models.orders.scores import Belief, Scores, update
from frft_engine.models.orders.uncertainty import Uncertainty
from frft_engine.strategies.orders import selection, stopping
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

# After so many repeats with no change, repeats are taken to be useless. Someone who slips once in
# twenty times would have changed an answer by then, 98 times in 100.
TRIALS = 40

# Calibrated by benchmarks/sorter.py:
# A batch has a pair for so many items, or for so many answers if that is more.
ITEMS_PER_QUESTION, ANSWERS_PER_QUESTION = 10, 100


class Counted(NamedTuple):
    """The answers that the model is fitted to, and the pairs that it may not ask."""

    answers: Answers
    barred: Ints  # the keys of pairs that are not worth asking
    consistent: bool  # whether some order agrees with every answer


@dataclass(frozen=True)
class Memory:
    scores: Scores | None = None
    trend: Trend | None = None
    consistent: bool = False


def plan(evidence: Evidence, memory: Memory, rng: np.random.Generator, wanted: int) -> Plan | Stop:
    counted = counted_answers(evidence)
    belief, uncertainty, trend = _updated(counted, memory, evidence)
    memory, tau = Memory(belief.scores, trend, counted.consistent), float(trend.estimates[-1])
    if reason := stopping.reason(belief, uncertainty, trend, evidence, counted.consistent):
        return Stop(reason, tau, memory)
    count = max(wanted, evidence.n // ITEMS_PER_QUESTION, len(belief.pairs) // ANSWERS_PER_QUESTION)
    pairs = selection.choose(belief, uncertainty, evidence, counted.barred, count, rng)
    return Plan(pairs, memory) if len(pairs) else Stop(EXHAUSTED, tau, memory)


def estimate(evidence: Evidence, memory: Memory, rng: np.random.Generator) -> Order:
    counted = counted_answers(evidence)
    uncertainty = Uncertainty(_belief(counted, memory, evidence.n))
    if not counted.consistent:
        return Order(uncertainty.order, uncertainty.intervals())
    # The scores allow for slips, but no answer contradicts another, so the order must obey all.
    order = chains.corrected(uncertainty.order, counted.answers.rows.tolist())
    ranks, ranks_by_score = np.arange(evidence.n), np.argsort(uncertainty.order)[order]
    low, high = (ends[ranks_by_score] for ends in uncertainty.intervals())
    return Order(order, (np.minimum(low, ranks), np.maximum(high, ranks)))


def outlook(overview: Overview, memory: Memory) -> Outlook:
    """The progress as of the last plan; refitted only if that plan's answers were revised."""
    scores, trend, new_answers = memory.scores, memory.trend, overview.new_answers
    consistent = memory.consistent
    if scores is None or trend is None or overview.revised:
        evidence = overview.evidence()
        counted = counted_answers(evidence)
        belief, _, trend = _updated(counted, memory, evidence)
        scores, new_answers, consistent = belief.scores, 0, counted.consistent
    left = stopping.questions_left(overview.settings, scores, new_answers, consistent)
    if not scores.knows_its_noise:
        return Outlook(left)
    return Outlook(left, float(trend.estimates[-1]), *scores.errors)


def counted_answers(evidence: Evidence) -> Counted:
    """The fitted answers, without repeats if those are not independent.

    Asking again is the only way to mend a slip between two neighbours. But a model, or a person who
    remembers, may give the same wrong answer each time. So where the answers contradict each other
    and yet nobody has ever changed one, each participant's answer to a pair counts once.
    """
    answers = evidence.fitted
    if not chains.contradict(evidence.n, answers.rows):
        return Counted(answers, evidence.skipped, consistent=True)
    keys = PAIR.keys(answers.rows)
    by_person = answers.participant_codes.astype(np.int64) * SPAN**2 + keys
    _, firsts, group = np.unique(by_person, return_index=True, return_inverse=True)
    if (answers.rows != answers.rows[firsts[group]]).any():
        return Counted(answers, evidence.skipped, consistent=False)
    is_repeat = firsts[group] != np.arange(len(answers))
    tried = evidence.had
    if is_repeat.sum() < TRIALS:  # until then, each pair may be repeated once
        tried = np.intersect1d(tried, keys[is_repeat])
    return Counted(where(answers, ~is_repeat), np.r_[evidence.skipped, tried], consistent=False)


def _belief(counted: Counted, memory: Memory, n: int) -> Belief:
    last = memory.scores or Scores.blank(n)
    return update(last, counted.answers, consistent=counted.consistent)


def _updated(
    counted: Counted, memory: Memory, evidence: Evidence
) -> tuple[Belief, Uncertainty, Trend]:
    belief = _belief(counted, memory, evidence.n)
    uncertainty = Uncertainty(belief, evidence.retired)  # retired items must not delay the stop
    trend = (memory.trend or Trend()).extended(len(belief.pairs), uncertainty.tau())
    return belief, uncertainty, trend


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
