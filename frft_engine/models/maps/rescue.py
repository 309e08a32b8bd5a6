"""Let items jump. Updates only slide an item, so one that is sure of a wrong place stays there."""

import numpy as np
from scipy.spatial.distance import cdist

from frft_engine.common.arrays import Floats, Ints
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.geometry import gaps

SUSPECTS = 0.1  # the share of items looked at: those with most answers against them
PLACES = 128
ANSWERS = 256  # per suspect
LEAST_LAPSE = 0.02


def rescue(beliefs: Beliefs, triples: Ints, rng: np.random.Generator) -> Beliefs:
    """Try suspects at other items' places, and widen their beliefs to the places that fit."""
    n, dim = beliefs.mean.shape
    against = np.bincount(triples[gaps(beliefs.mean, triples) < 0].ravel(), minlength=n)
    counts = np.bincount(triples.ravel(), minlength=n)
    expected = counts * against.sum() / counts.sum()
    surprise = (against - expected) / np.sqrt(expected + 1)
    suspects = np.argsort(-surprise)[: int(np.ceil(SUSPECTS * n))]
    places = beliefs.sample(rng)[rng.permutation(n)[:PLACES]]
    spacing = np.median(np.partition(cdist(places, places), 1, axis=1)[:, 1])
    rows, ends = np.argsort(triples.ravel(), kind="stable") // 3, np.cumsum(counts)
    mean, covariance, variance = beliefs.mean.copy(), beliefs.covariance.copy(), beliefs.variance
    likelihood = beliefs.likelihood._replace(lapse=max(beliefs.lapse, LEAST_LAPSE))
    for item in suspects[surprise[suspects] > 1]:
        own = triples[rng.permutation(rows[ends[item] - counts[item] : ends[item]])[:ANSWERS]]
        tried = np.r_[mean[[item]], places]
        blur = (spacing**2 + variance[own].sum(axis=1) - variance[item]) / dim
        chance = likelihood.chance(_margins(beliefs.mean, own, item, tried), blur)
        log_likelihood = np.log(chance).sum(axis=1)
        weight = np.exp(log_likelihood - log_likelihood.max())
        weight /= weight.sum()
        if weight[0] < 0.5:
            mean[item] = weight @ tried
            offsets = tried - mean[item]
            covariance[item] += offsets.T * weight @ offsets + spacing**2 / dim * np.eye(dim)
    return beliefs._replace(mean=mean, covariance=covariance)


def _margins(points: Floats, triples: Ints, item: int, places: Floats) -> Floats:
    """Per place of the item, and per triple that holds it: d(head, loser) - d(head, winner)."""

    def distances(others: Ints) -> Floats:
        heads = triples[:, 0]
        fixed = np.linalg.norm(points[heads] - points[others], axis=1)
        moving = cdist(places, points[np.where(heads == item, others, heads)])
        return np.asarray(np.where((heads == item) | (others == item), moving, fixed))

    return np.asarray(distances(triples[:, 2]) - distances(triples[:, 1]))
