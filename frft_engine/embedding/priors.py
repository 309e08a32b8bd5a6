"""Priors learned from where the items are believed to lie."""

from typing import NamedTuple

import numpy as np

from frft_engine.arrays import Floats
from frft_engine.embedding.beliefs import Beliefs

ITEMS_PER_COMPONENT = 10
MAX_COMPONENTS = 50
LOCAL_WEIGHT = 0.85  # the rest stays with the overall shape, so that an item can leave its cluster
EM_ROUNDS = 6


class Prior(NamedTuple):
    """A Gaussian per item, in natural parameters."""

    precision: Floats  # (n, dim, dim)
    pull: Floats  # (n, dim): precision times mean


def round_prior(beliefs: Beliefs) -> Prior:
    n, dim = beliefs.mean.shape
    return Prior(np.tile(np.eye(dim), (n, 1, 1)), np.zeros((n, dim)))


def shaped_prior(beliefs: Beliefs) -> Prior:
    """One Gaussian, as long and as flat as the map. Dimensions that answers do not need shrink."""
    n, dim = beliefs.mean.shape
    return Prior(np.tile(np.linalg.inv(shape_of(beliefs)), (n, 1, 1)), np.zeros((n, dim)))


def shape_of(beliefs: Beliefs) -> Floats:
    """The map's covariance, at the one scale that every prior has: the prior alone sets that."""
    shape = _second_moment(beliefs)
    return np.asarray(shape * beliefs.dim / np.trace(shape) + 1e-3 * np.eye(beliefs.dim))


def local_prior(beliefs: Beliefs, rng: np.random.Generator) -> Prior:
    """A mixture of Gaussians, which follows clusters, and curved sheets such as a globe."""
    (n, dim), mean = beliefs.mean.shape, beliefs.mean.astype(np.float64)
    count = int(np.clip(n // ITEMS_PER_COMPONENT, 1, MAX_COMPONENTS))
    outer = (mean[:, :, None] * mean[:, None, :]).reshape(n, -1)
    moments = outer + beliefs.covariance.reshape(n, -1)
    pseudo_item = _second_moment(beliefs) * count ** (-2 / dim)
    seeds = mean[rng.choice(n, count, replace=False)]
    share = np.eye(count)[((seeds**2).sum(axis=1) - 2 * mean @ seeds.T).argmin(axis=1)]
    for _ in range(EM_ROUNDS):
        size = share.sum(axis=0) + 1e-6
        centre = share.T @ mean / size[:, None]
        scatter = (share.T @ moments).reshape(count, dim, dim)
        scatter -= size[:, None, None] * centre[:, :, None] * centre[:, None, :]
        precision = np.linalg.inv((scatter + pseudo_item) / (size + 1)[:, None, None])
        pull = (precision @ centre[:, :, None])[:, :, 0]
        constant = (
            np.log(size) + (np.linalg.slogdet(precision)[1] - (pull * centre).sum(axis=1)) / 2
        )
        log_share = constant + mean @ pull.T - outer @ precision.reshape(count, -1).T / 2
        share = np.exp(np.maximum(log_share - log_share.max(axis=1, keepdims=True), -50))
        share /= share.sum(axis=1, keepdims=True)
    local = (share @ precision.reshape(count, -1)).reshape(n, dim, dim)
    overall = shaped_prior(beliefs).precision
    return Prior(LOCAL_WEIGHT * local + (1 - LOCAL_WEIGHT) * overall, LOCAL_WEIGHT * share @ pull)


def _second_moment(beliefs: Beliefs) -> Floats:
    mean = beliefs.mean.astype(np.float64)
    return np.asarray(mean.T @ mean / len(mean) + beliefs.covariance.mean(axis=0))
