"""Single questions, as rows (head, option, option), and drawing them at random."""

import numpy as np

from frft_engine.arrays import Ints
from frft_engine.embedding.geometry import keys
from frft_engine.strategies.protocol import EXHAUSTED, ONE, Cache, Evidence, Job, Plan, Stop


def fresh(questions: Ints, n: int, barred: Ints) -> Ints:
    """Without the barred keys and without repeats, in the same order."""
    distinct, first = np.unique(keys(questions, n), return_index=True)
    return questions[np.sort(first[~np.isin(distinct, barred)])]


def random_tails(heads: Ints, n: int, rng: np.random.Generator) -> Ints:
    """For each head, a uniformly random pair of other items."""
    first, second = rng.integers(n - 1, size=len(heads)), rng.integers(n - 2, size=len(heads))
    second += second >= first
    return np.stack([heads, (heads + 1 + first) % n, (heads + 1 + second) % n], axis=1)


def random_questions(n: int, count: int, barred: Ints, rng: np.random.Generator) -> Ints:
    """Uniform among the questions not barred; fewer than `count` only if no more are left."""
    if n * (n - 1) * (n - 2) // 2 <= 4 * (count + len(barred)):
        head, a, b = every = np.indices((n, n, n)).reshape(3, -1)
        return fresh(rng.permutation(every.T[(head != a) & (head != b) & (a < b)]), n, barred)[
            :count
        ]
    drawn = np.zeros((0, 3), int)
    while len(drawn) < count:
        more = random_tails(rng.integers(n, size=2 * count), n, rng)
        drawn = fresh(np.r_[drawn, more], n, barred)
    return drawn[:count]


def uniform(evidence: Evidence, count: int, rng: np.random.Generator) -> Ints:
    n = evidence.settings.n
    if evidence.pool is None:
        return random_questions(n, count, evidence.barred, rng)
    return fresh(rng.permutation(evidence.pool), n, evidence.barred)[:count]


def plan_of(questions: Ints, cache: Cache) -> Plan | Stop:
    jobs = [Job(ONE, head, (a, b)) for head, a, b in questions.tolist()]
    return Plan(jobs, cache) if jobs else Stop(EXHAUSTED)
