"""How many independent answers each entry of a finished table is worth.

Answers err alike in two ways that no score can express. Both are random effects on a gap: a pair's
*quirk*, which all answers to it share, and someone's *taste* for an item, which all their answers
about it share. Their variances are learned by the method of moments, from how far the answers'
*forces* agree, which are the gradients of their log likelihoods. An answer then counts for the
inverse of its design effect (Kish, 1965), so that thousands of votes on a pair, or by one judge,
still leave some doubt.
"""

from typing import NamedTuple

import numpy as np

from frft_engine.answers.kinds.ordering import PAIR
from frft_engine.common.arrays import Floats, Ints
from frft_engine.models.orders.band import gaps
from frft_engine.models.orders.data import Data
from frft_engine.models.orders.scores import Belief

LEAST_EVIDENCE = 1.0  # so that a variance which no two answers bear on comes out as 0


class Variances(NamedTuple):
    quirk: float = 0
    taste: float = 0


class Clusters:
    """The entries of `data`, by what they share. Each counts by its weight at first."""

    def __init__(self, data: Data) -> None:
        self._counts = data.weights
        self._pair = _numbered(PAIR.keys(data.pairs))
        self._own_item = None  # of shape (answers, options)
        if len(data.names) > 1:
            self._own_item = _numbered(data.who[:, None] * data.n + data.rows)

    def weights(self, belief: Belief, last: Variances) -> tuple[Floats, Variances]:
        """`Data.weights`, and the variances that they follow from."""
        scores, data, covariance = belief
        size = len(data.places)
        counts, weights = self._counts.repeat(size), data.weights.repeat(size)
        # Those of one answer, on each pair's gap.
        precision = scores.precision / weights
        force = scores.pull / weights - precision * gaps(scores.mean, data.pairs)

        sign = np.sign(data.pairs[:, 1] - data.pairs[:, 0])
        by_pair = _Sums.of(self._pair, counts, sign * force, precision)
        example = np.zeros(len(by_pair.force), int)
        example[self._pair] = np.arange(len(force))
        # The fit has taken up a part of each quirk, which is as large as the doubt about the gap.
        quirk = _quirk(by_pair, covariance.gap_variance(data.pairs[example]), last.quirk)
        others = (by_pair.precision[self._pair] - precision).reshape(-1, size)
        effect = 1 + quirk * others.mean(axis=1)

        taste = 0.0
        if self._own_item is not None:
            earlier, later = np.eye(data.kind.options)[data.places.T]
            force = force.reshape(-1, size) @ (later - earlier)
            precision = precision.reshape(-1, size) @ (later + earlier)
            entries = self._counts.repeat(data.kind.options), force.ravel(), precision.ravel()
            own = _Sums.of(self._own_item.ravel(), *entries)
            taste = _taste(own, _Sums.of(data.rows.ravel(), *entries))
            effect += taste * (own.precision[self._own_item] - precision).mean(axis=1)
        return self._counts / effect, Variances(quirk, taste)


class _Sums(NamedTuple):
    """By cluster, sums over its answers; and over every two of them, of their products."""

    force: Floats
    precision: Floats
    forces: Floats
    precisions: Floats

    @classmethod
    def of(cls, cluster: Ints, counts: Floats, force: Floats, precision: Floats) -> "_Sums":
        def total(values: Floats) -> Floats:
            return np.bincount(cluster, counts * values).astype(float)

        forces, precisions = total(force), total(precision)
        return cls(
            forces, precisions, forces**2 - total(force**2), precisions**2 - total(precision**2)
        )


def _quirk(pairs: _Sums, doubt: Floats, last: float) -> float:
    weight = 1 / (1 + last * pairs.precision) ** 2
    evidence = float(weight @ pairs.precisions) + LEAST_EVIDENCE
    found = weight @ (pairs.forces + pairs.precisions * doubt) / evidence
    return _shrunk(float(found), 2 / evidence)


def _taste(own: _Sums, anyones: _Sums) -> float:
    """How much more two answers about an item agree if one participant gave both."""
    within = float(own.precisions.sum()) + LEAST_EVIDENCE
    between = float(anyones.precisions.sum() - own.precisions.sum()) + LEAST_EVIDENCE
    agreement = own.forces.sum()
    found = agreement / within - (anyones.forces.sum() - agreement) / between
    return _shrunk(float(found), 2 / within + 2 / between)


def _shrunk(estimate: float, variance: float) -> float:
    """Towards 0, as far as chance could have given it."""
    return estimate**3 / (estimate**2 + variance) if estimate > 0 else 0.0


def _numbered(keys: Ints) -> Ints:
    return np.unique(keys, return_inverse=True)[1].reshape(keys.shape)
