"""The noise-aware fit from a spectral start, for many answers to random questions.

Such questions are *broad*: their options are far apart, so each item is drawn to its place from
anywhere, and a few rounds from a rough map are enough. Near-ties, as adaptive strategies ask them,
need the other starts of `search`, at three to ten times the cost.
"""

import math

import numpy as np

from frft_engine.common.arrays import Floats, Ints
from frft_engine.common.threads import cached_property
from frft_engine.models.graph import pair_counts
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.data import Data
from frft_engine.models.maps.geometry import gaps, share_satisfied, standardise

SAMPLE = 10_000

# Calibrated by benchmarks/defaults.py, and for speed by embedder.py:
ANSWERS_PER_ITEM = 40
MOST_UNEVEN = 0.5  # the deviation of the items' numbers of answers, as a share of their mean
EARLY_ROUNDS, SHAPING_ROUNDS = 3, 4
# The early rounds' sample keeps at least one answer in so many, and at least so many per item.
LONGEST_STRIDE, EARLY_PER_ITEM = 8, 100
LEAST_GAIN = 0.008  # in log likelihood per answer over guessing, for a map to count as formed
# Only beliefs as sharp as this can get stuck with a cluster mirrored, and so need unfolding.
SHARP_GAIN, SHARP_UNCERTAINTY = 0.12, 0.15
LEAST_BREADTH = 0.95
SURELY_WRONG = 0.025  # the share wrong, among the start's widest gaps, that shows noise
FAR_FROM_EXACT = 0.96  # of the answers satisfied; with exact ones, even a folded map has more


def spectral_map(triples: Ints, n: int, dim: int, rng: np.random.Generator) -> Floats:
    """A rough map in milliseconds: the leading eigenvectors of a matrix of votes.

    An answer adds 1 at (head, winner) and -1 at (head, loser). For random questions, that matrix is
    a noisy copy of the items' inner products.
    """
    from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

    heads, winners, losers = triples.T
    votes = (pair_counts(heads, winners, n) - pair_counts(heads, losers, n)).astype(float)
    transposed = votes.T
    counts = np.bincount(triples.ravel(), minlength=n) + np.bincount(heads, minlength=n) + 1.0

    def times(vector: Floats) -> Floats:
        """The product with that matrix, centred and normalised by each item's number of answers."""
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


def breadth(data: Data, points: Floats, rng: np.random.Generator) -> float:
    """The mean gap of the questions asked, over that of random questions, on this map."""
    kind, random = data.kind, data.kind.draw(len(points), len(data), rng)
    asked, usual = (np.ptp(kind.distances(points, rows), axis=1) for rows in (data.rows, random))
    return float(asked.mean() / (usual.mean() or 1))


def is_broad(data: Data, points: Floats, rng: np.random.Generator) -> bool:
    """Whether the questions are like random ones, on this map and by the pairs that they favour."""
    return breadth(_sample(data), points, rng) >= LEAST_BREADTH and data.graph.is_mixed


def has_one_mode(data: Data, points: Floats, rng: np.random.Generator) -> bool:
    """Whether the answers are so many and so broad that brief rounds lead to the same map."""
    return data.worth >= ANSWERS_PER_ITEM * data.n and is_broad(data, points, rng)


def _sample(data: Data) -> Data:
    return data.every(-(-len(data) // SAMPLE))


class SpectralFit:
    """The fit from a spectral start, and whether it suits these answers. Each part is lazy.

    While the map is rough, a sample of many answers moves it as well as all of them would.
    """

    def __init__(self, data: Data, dim: int, rng: np.random.Generator) -> None:
        self._data, self._dim, self._rng = data, dim, rng.spawn(1)[0]
        self._sample = _sample(data)
        self._stride = int(np.clip(data.worth / (EARLY_PER_ITEM * data.n), 1, LONGEST_STRIDE))

    @cached_property
    def beliefs(self) -> Beliefs | None:
        """The finished fit; None unless a map forms, and the questions are broad on it."""
        if self._early is None or not self._is_sharp(self._early):
            return self.rough if self.applies else None
        if not is_broad(self._data, self._early.mean, self._rng):
            return None
        unfolded = self._unfolded(self._early)
        return unfolded if is_broad(self._data, unfolded.mean, self._rng) else None

    @cached_property
    def applies(self) -> bool:
        """Whether the `rough` map forms, and the questions are broad on it."""
        return self.rough is not None and is_broad(self._data, self.rough.mean, self._rng)

    @cached_property
    def rough(self) -> Beliefs | None:
        """The beliefs without unfolding; None if no map forms. On near-ties, only a start."""
        if (beliefs := self._early) is None:
            return None
        if self._stride > 1:
            beliefs = self._settled(beliefs)
        return beliefs if self._gain(beliefs) >= LEAST_GAIN else None

    @property
    def shows_noise(self) -> bool:
        """Whether the answers are so plainly noisy that no map could satisfy them all."""
        if self.start is None:
            return False
        gap = gaps(self.start, self._sample.triples)
        surest = gap[np.abs(gap) >= np.quantile(np.abs(gap), 0.75)]
        if (surest < 0).mean() < SURELY_WRONG or self.beliefs is None:
            return False
        return share_satisfied(self.beliefs.mean, self._sample.triples) < FAR_FROM_EXACT

    @cached_property
    def start(self) -> Floats | None:
        """The spectral map; None with features, or without enough answers about every item."""
        data = self._data
        if data.features or data.worth < ANSWERS_PER_ITEM * data.n or self._dim > data.n / 2:
            return None
        counts = np.bincount(data.rows.ravel(), minlength=data.n)
        if counts.std() > MOST_UNEVEN * counts.mean():
            return None
        return spectral_map(data.triples, data.n, self._dim, self._rng)

    @cached_property
    def _early(self) -> Beliefs | None:
        """The beliefs after the rounds on the sample. If that is all answers, they are settled."""
        from frft_engine.models.maps import ep

        if self.start is None:
            return None
        gap = gaps(self.start, self._sample.triples)
        sigma = 0.6 * np.mean(gap**2) / max(gap.mean(), 0.1)  # about as a probit fit would have it
        # The start has variance 1, of which about a third is taken to be error.
        start = Beliefs.around(0.8 * self.start, 0.3, float(sigma), 0.05)
        if self._stride == 1:
            return self._settled(start)
        sample = self._data.every(self._stride)
        return ep.settle(start, sample, self._rng, most=EARLY_ROUNDS, briefly=True)

    def _is_sharp(self, early: Beliefs) -> bool:
        """Whether the beliefs will be sharp with all answers, which divide their variance."""
        uncertain = early.uncertain_share / self._stride
        share = uncertain / (uncertain + 1 - early.uncertain_share)
        return self._gain(early) >= SHARP_GAIN and share <= SHARP_UNCERTAINTY

    def _unfolded(self, early: Beliefs) -> Beliefs:
        """Refitted by way of extra dimensions."""
        from frft_engine.models.maps import ep

        wide = ep.widen(early, self._data, self._rng, self._stride)
        other = self._settled(wide.projected(self._dim))
        return other if self._stride > 1 else max(early, other, key=lambda fit: fit.score)

    def _settled(self, beliefs: Beliefs) -> Beliefs:
        from frft_engine.models.maps import ep

        return ep.settle(beliefs, self._data, self._rng, briefly=True, shaping=SHAPING_ROUNDS)

    def _gain(self, beliefs: Beliefs) -> float:
        """The mean log likelihood of an answer, less that of a guess."""
        return beliefs.score + math.log(self._data.kind.outcomes)
