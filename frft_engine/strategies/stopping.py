"""When a strategy that keeps beliefs has heard enough."""

import math

import numpy as np

from frft_engine.arrays import Floats
from frft_engine.embedding.beliefs import Beliefs
from frft_engine.embedding.geometry import share_satisfied
from frft_engine.evaluation.confidence import accuracy, clearly_better
from frft_engine.strategies.protocol import Cache, Evidence

TARGET, CONVERGED = "target", "converged"
WINDOW = 1.3  # progress is judged over the last two such growths in the number of answers


def judge(
    beliefs: Beliefs, estimate: float, evidence: Evidence, cache: Cache, rng: np.random.Generator
) -> tuple[str | None, Cache]:
    """A reason to stop, if there is one; and what to remember for the next time."""
    count = len(evidence.triples)
    history = cache.get("history", np.zeros(0)).reshape(-1, 2)
    history = np.r_[history[history[:, 0] < count], [(count, estimate)]]
    earlier_map, earlier_count = cache.get("earlier_map"), cache.get("earlier_count", [0])[0]
    doubled = count >= 2 * earlier_count
    memory = {
        "history": history.ravel(),
        "earlier_map": beliefs.mean if earlier_map is None or doubled else earlier_map,
        "earlier_count": np.array([count if doubled else earlier_count], float),
    }
    reason = _by_estimate(history, evidence)
    if reason and _contradicted(beliefs, evidence, rng):
        # The estimate is no guide here, so the held-out answers say when more have stopped helping.
        reason = None
        if doubled and earlier_map is not None and earlier_count >= _fewest_answers(evidence):
            now, then = (share_satisfied(p, evidence.held_out) for p in (beliefs.mean, earlier_map))
            reason = CONVERGED if 0 < evidence.settings.min_gain > now - then else None
    return reason, memory


def _fewest_answers(evidence: Evidence) -> float:
    """Before n d log n answers, a flat estimate may mean that the map has yet to take shape."""
    n, dim = evidence.settings.n, evidence.settings.dim
    return n * dim * math.log2(n)


def _by_estimate(history: Floats, evidence: Evidence) -> str | None:
    settings, (counts, estimates) = evidence.settings, history.T
    if settings.target is not None and estimates[-1] >= settings.target:
        return TARGET
    if settings.target is None and 1 - estimates[-1] < settings.min_gain / 2:
        return CONVERGED
    age = np.log(counts[-1] / counts) / np.log(WINDOW)
    recent, before = estimates[age < 1], estimates[(age >= 1) & (age < 2)]
    if not settings.min_gain or not before.size or counts[-1] < 2 * _fewest_answers(evidence):
        return None
    return CONVERGED if recent.mean() - before.mean() < settings.min_gain else None


def _contradicted(beliefs: Beliefs, evidence: Evidence, rng: np.random.Generator) -> bool:
    """Held-out answers are clearly worse than foreseen, or clearly favour more dimensions."""
    from frft_engine.embedding import ep
    from frft_engine.embedding.ep_kernels import foresee

    observed = accuracy(beliefs.mean, evidence.held_out)
    if observed is None:
        return False
    chance = foresee(beliefs, evidence.held_out)[0]
    if observed.high < np.maximum(chance, 1 - chance).mean():
        return True
    wider = ep.widen(beliefs, evidence.triples, rng)
    return clearly_better(wider.mean, beliefs.mean, evidence.held_out)
