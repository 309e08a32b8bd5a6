"""The public way to embed triples."""

import numpy as np
from numpy.typing import ArrayLike

from frft_engine import checks
from frft_engine.arrays import Floats
from frft_engine.embedding.orders import find_rankings


def embed(triples: ArrayLike, *, dim: int = 2, seed: int = 0, n_items: int | None = None) -> Floats:
    """Coordinates, of shape (n_items, dim), that put each head nearer to its winner than its loser.

    `triples` has rows (head, winner, loser) of item indexes from 0. `n_items` defaults to the
    largest index plus one. The result is centred and has standard deviation 1: answers say nothing
    about position, scale or orientation.
    """
    rows, n = checks.triples(triples, n_items)
    dim = checks.dimension(dim, n)
    rng = np.random.default_rng(checks.whole_number("seed", seed, 0))
    from frft_engine.embedding import soe

    rankings = find_rankings(rows, n)
    return soe.fit(rankings, rows[~np.isin(rows[:, 0], rankings[:, 0])], dim, rng).points
