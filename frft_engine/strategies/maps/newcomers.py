"""Items that were added on the way are asked about first, until they have caught up."""

import numpy as np

from frft_engine.common.arrays import Ints
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.strategies.protocol import Evidence

FEWEST_ANSWERS = 3  # about each, however few the others have
AHEAD = 0.7  # of the others' variance; with the same, half of them would still be behind
PER_BATCH = 1  # questions about each, between two looks at where it lies


def behind(evidence: Evidence, beliefs: Beliefs | None = None) -> Ints:
    """Those in fewer answers than a typical first item; with beliefs, and not yet more certain."""
    founders = len(evidence.settings.items)
    added = evidence.active[evidence.active >= founders]
    if not len(added):
        return added
    counts = np.bincount(evidence.fitted.rows.ravel(), minlength=evidence.n)
    lags = counts < np.median(counts[:founders])
    if beliefs:
        lags &= beliefs.variance > AHEAD * np.median(beliefs.variance[:founders])
    return added[(lags | (counts < FEWEST_ANSWERS))[added]]


def batch(lagging: Ints, usual: int) -> int:
    """A few items need a smaller batch than all do; but not much smaller, since plans are dear."""
    if not len(lagging):
        return usual
    return min(usual, max(PER_BATCH * len(lagging), usual // 16))


def random_questions(
    evidence: Evidence, lagging: Ints, count: int, rng: np.random.Generator
) -> Ints:
    """Half the items of each are lagging ones, as far as there are so many. It may find fewer."""
    width, others = evidence.kind.width, np.setdiff1d(evidence.active, lagging)
    new = max(min(len(lagging), -(-width // 2)), width - len(others))
    questions = [
        np.r_[
            rng.choice(lagging, new, replace=False), rng.choice(others, width - new, replace=False)
        ]
        for _ in range(2 * count)
    ]
    return evidence.kind.fresh(np.array(questions), evidence.barred)[:count]
