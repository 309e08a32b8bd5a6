"""The embedding of a session's answers."""

import numpy as np

from frft_engine.arrays import Floats
from frft_engine.embedding.geometry import align
from frft_engine.strategies.protocol import Cache, Evidence


def soe_points(evidence: Evidence, cache: Cache, rng: np.random.Generator) -> Floats:
    """Soft ordinal embedding, started from the last plan's points and turned to match them."""
    settings, previous = evidence.settings, cache.get("points")
    if not len(evidence.triples):
        return rng.normal(size=(settings.n, settings.dim)) if previous is None else previous
    from frft_engine.embedding import soe

    fitted = soe.fit(evidence.rankings, evidence.unranked, settings.dim, rng, previous)
    return align(fitted.points, previous)
