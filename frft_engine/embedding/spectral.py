"""A rough map in milliseconds, with no start to get stuck at and nothing to compile."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

from frft_engine.arrays import Floats, Ints
from frft_engine.embedding.geometry import standardise


def sketch(triples: Ints, n: int, dim: int, rng: np.random.Generator) -> Floats:
    """The leading eigenvectors of a table with +1 for each head and winner, -1 for head and loser.

    If the questions were drawn at random, that is a noisy copy of the items' inner products.
    """
    heads, options = np.tile(triples[:, 0], 2), triples[:, 1:].T.ravel()
    votes = coo_array((np.repeat([1.0, -1.0], len(triples)), (heads, options)), (n, n)).tocsr()
    transposed, counts = votes.T, np.bincount(np.r_[heads, options], minlength=n) + 1.0

    def times(vector: Floats) -> Floats:
        """Centred, and with the items that are often asked about weighed down."""
        coordinate = vector / np.sqrt(counts)
        coordinate -= counts @ coordinate / counts.sum()
        pull = votes @ coordinate + transposed @ coordinate
        return np.asarray((pull - counts * pull.sum() / counts.sum()) / np.sqrt(counts))

    table = LinearOperator((n, n), times, dtype=float)
    try:
        values, vectors = eigsh(table, dim, which="LA", tol=0.01, v0=rng.normal(size=n))
    except ArpackError:  # the answers cancel out
        return rng.normal(size=(n, dim))
    return standardise(vectors * np.sqrt(np.abs(values) / counts[:, None]))
