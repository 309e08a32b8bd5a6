"""Is a repeated answer a second opinion, or an echo?

Asking again is the only way to mend a slip between two neighbours. But a model, or a person who
remembers, may give the same wrong answer each time. So where the answers contradict each other and
yet nobody has ever changed one, each person's answer to a pair counts once.
"""

from typing import NamedTuple

import numpy as np

from frft_engine.answers.kinds.base import SPAN
from frft_engine.answers.kinds.two_options import PAIR
from frft_engine.answers.table import Answers, where
from frft_engine.common.arrays import Ints
from frft_engine.models.orders import chains
from frft_engine.strategies.protocol import Evidence

# After so many repeats with no change, repeats are taken to be useless. Someone who slips once in
# twenty times would have changed an answer by then, 98 times in 100.
TRIALS = 40


class Opinions(NamedTuple):
    answers: Answers  # those that count
    barred: Ints  # the keys of pairs that are not worth asking
    consistent: bool  # does some order agree with every answer?


def opinions(evidence: Evidence) -> Opinions:
    answers = evidence.fitted
    if not chains.contradict(evidence.n, answers.rows):
        return Opinions(answers, evidence.skipped, consistent=True)
    keys = PAIR.keys(answers.rows)
    by_person = answers.participant_codes.astype(np.int64) * SPAN**2 + keys
    _, firsts, group = np.unique(by_person, return_index=True, return_inverse=True)
    if (answers.rows != answers.rows[firsts[group]]).any():
        return Opinions(answers, evidence.skipped, consistent=False)
    is_echo = firsts[group] != np.arange(len(answers))
    tried = evidence.had
    if is_echo.sum() < TRIALS:  # until then, each pair may be repeated once
        tried = np.intersect1d(tried, keys[is_echo])
    return Opinions(where(answers, ~is_echo), np.r_[evidence.skipped, tried], consistent=False)
