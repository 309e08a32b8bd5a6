"""Individual maps: the common one, with each axis stretched (Carroll and Chang, 1970)."""

from collections.abc import Iterator

import numpy as np

from frft_engine.common import progress
from frft_engine.common.arrays import Floats, Ints, grouped
from frft_engine.models.likelihood import Derivatives, gap_signs
from frft_engine.models.maps import ep, noise
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.data import Data
from frft_engine.models.maps.ep_kernels import sweep
from frft_engine.models.maps.geometry import nearest_orthogonal
from frft_engine.models.maps.priors import shaped_prior

# Of the Gaussian prior on the stretches' logs. The one of highest marginal likelihood is taken.
WIDTHS = np.array([0.03, 0.05, 0.07, 0.1, 0.14, 0.2, 0.27, 0.35, 0.45, 0.6, 0.8, 1])
TURNING_STEPS = 100

# Calibrated by benchmarks/richer_real.py:
ROUNDS = 6
LEAST_LOG_RATIO = 8  # twice the log likelihood ratio; short of it, everyone has the common map
STEP, LONGEST_STEP = 0.6, 0.5  # as a share of Newton's, which overshoots; and in a stretch's log


def fit(beliefs: Beliefs, data: Data, rng: np.random.Generator) -> Beliefs:
    """Add stretches to a common map's beliefs. Its axes are then meaningful, widest first."""
    beliefs = beliefs.along(_axes(beliefs, data))
    stretch = np.ones((len(data.names), beliefs.dim))
    beliefs = beliefs._replace(people=beliefs.people_among(data.names)._replace(stretch=stretch))
    for rounds in range(1, ROUNDS + 1):
        with progress.step(f"individual maps, round {rounds} of {ROUNDS}"):
            people = beliefs.people._replace(stretch=_updated_stretches(beliefs, data))
            beliefs = ep.update(beliefs._replace(people=people), data, rng)
    order = np.argsort(-beliefs.mean.var(axis=0))
    assert beliefs.people.stretch is not None
    people = beliefs.people._replace(stretch=beliefs.people.stretch[:, order])
    return beliefs.along(np.eye(beliefs.dim)[:, order])._replace(people=people)


def _each_person(beliefs: Beliefs, data: Data) -> Iterator[tuple[int, Ints, Derivatives]]:
    """Per participant: their number, each distance's two items, and the derivatives by it."""
    cavities = sweep(beliefs, data, shaped_prior(beliefs), 1).cavities
    found = noise.derivatives(beliefs.people_among(data.names), data, cavities)
    signs = gap_signs(data.kind.options, data.kind.picks)
    for person, own in grouped(data.who).items():
        force = found.force[:, own].T @ signs
        curvature = signs.T @ found.curvature[..., own].transpose(2, 0, 1) @ signs
        ends = data.rows[own][:, data.kind.spans].transpose(2, 0, 1)
        yield person, ends, Derivatives(found.log_chance[own], force, curvature)


def _axes(beliefs: Beliefs, data: Data) -> Floats:
    """The axes along which participants differ most, by the fixed-point iteration of varimax."""
    unit, pulls = np.eye(beliefs.dim), []
    for _, (one, other), found in _each_person(beliefs, data):
        offsets = (beliefs.mean[one] - beliefs.mean[other]).reshape(-1, beliefs.dim)
        distances = np.linalg.norm(offsets, axis=1) + 1e-9
        # The gradient by their metric.
        pull = offsets.T * (found.force.ravel() / distances) @ offsets
        pulls.append((pull - unit * np.trace(pull) / beliefs.dim) / len(one) ** 0.5)
    metrics = np.array(pulls)
    axes: Floats = np.linalg.eigh((metrics @ metrics).sum(axis=0))[1]
    for _ in range(TURNING_STEPS):
        images = metrics @ axes
        gradient = (images * (axes * images).sum(axis=1, keepdims=True)).sum(axis=0)
        axes = nearest_orthogonal(gradient + np.abs(gradient).max() * axes)
    return axes


def _updated_stretches(beliefs: Beliefs, data: Data) -> Floats:
    """One step of Newton's method for everyone, under the width that suits their answers best."""
    assert beliefs.people.stretch is not None
    logs, dim = np.log(beliefs.people.stretch), beliefs.dim
    variances = np.diagonal(beliefs.covariance, axis1=1, axis2=2)
    pull, precision = np.zeros_like(logs), np.zeros((len(logs), dim, dim))
    for person, (one, other), found in _each_person(beliefs, data):
        squares = (beliefs.mean[one] - beliefs.mean[other]) ** 2 + variances[one] + variances[other]
        squares *= np.exp(2 * logs[person])
        gradient = squares / np.sqrt(squares.sum(axis=2, keepdims=True))  # of distances, by logs
        flat = gradient.reshape(-1, dim)
        precision[person] = flat.T @ (found.curvature @ gradient).reshape(-1, dim)
        pull[person] = found.force.ravel() @ flat + precision[person] @ logs[person]

    # Stretching all axes alike is the same as being less noisy, which is learned apart from this.
    along_all = precision.sum(axis=2)
    share = along_all / (along_all.sum(axis=1, keepdims=True) + 1e-9)
    pull -= share * pull.sum(axis=1, keepdims=True)
    precision -= share[:, :, None] * along_all[:, None, :]
    # A stretch that everyone shares belongs in the common map.
    pull -= precision @ np.linalg.lstsq(precision.sum(axis=0), pull.sum(axis=0), rcond=1e-6)[0]
    amounts, axes = np.linalg.eigh(precision)
    amounts, pull = np.maximum(amounts, 0), np.einsum("pij,pi->pj", axes, pull)

    def log_ratio(width: float) -> float:
        return float((pull**2 / (amounts + width**-2) - np.log1p(amounts * width**2)).sum())

    width = max(WIDTHS, key=log_ratio)
    if log_ratio(width) < LEAST_LOG_RATIO + dim * dim:  # dim² for choosing the axes
        return np.ones_like(logs)
    found = np.einsum("pij,pj->pi", axes, pull / (amounts + width**-2))
    logs += np.clip(STEP * (found - logs), -LONGEST_STEP, LONGEST_STEP)
    logs -= logs.mean(axis=0)
    return np.asarray(np.exp(logs - logs.mean(axis=1, keepdims=True)))
