"""The likelihood of an answer: Thurstone's model with lapses, for two options or more.

Each option's distance or score is perceived with Gaussian noise, and the least is picked. With
probability 2 * lapse the answer is a uniform guess instead. A *gap* is the difference between two
options' distances, signed so that it is positive where it agrees with the answer. The one gap of an
answer with two options is its *margin*. A *force* is a gradient of the log likelihood.
"""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

FAR = 8  # standard deviations, past which a gap is simply on one side
# From the gaps of a pick among three options, to those that picking either other one would have.
OTHER_WINNERS = np.array([[[-1, 0], [-1, 1]], [[0, -1], [1, -1]]])


class Probit(NamedTuple):
    """P(the first option is chosen) = lapse + (1 - 2 lapse) Φ(margin / sigma) (Thurstone, 1927).

    The methods take NumPy or JAX arrays, and average over a Gaussian margin with this `variance`.
    """

    sigma: Any
    lapse: Any

    def chance(self, margin: Any, variance: Any = 0) -> Any:
        z, _ = self._standardised(margin, variance)
        return self.lapse + (1 - 2 * self.lapse) * _special(z).ndtr(z)

    def slope(self, margin: Any, variance: Any) -> Any:
        """The derivative of the chance by the margin."""
        z, precision = self._standardised(margin, variance)
        xp = z.__array_namespace__()
        return (1 - 2 * self.lapse) * xp.exp(-z * z / 2) * xp.sqrt(precision / (2 * math.pi))

    def information(self, margin: Any, variance: Any) -> Any:
        """The Fisher information that an answer holds about the margin."""
        chance = self.chance(margin, variance)
        return self.slope(margin, variance) ** 2 / (chance * (1 - chance))

    def _standardised(self, margin: Any, variance: Any) -> tuple[Any, Any]:
        """margin / sqrt(variance + sigma²), and the precision 1 / (variance + sigma²)."""
        precision = 1 / (variance + self.sigma**2)
        return margin * margin.__array_namespace__().sqrt(precision), precision


class Derivatives(NamedTuple):
    """Each answer's log likelihood, and its derivatives by the gaps. Answers are the last axis."""

    log_chance: Any
    force: Any  # (gaps,): the gradient
    curvature: Any  # (gaps, gaps): the Fisher information


class Step(NamedTuple):
    """What one gap of an answer adds to those before it."""

    log_chance: Any  # that the gap is positive
    shift: Any  # of its mean once it is, in standard deviations
    direction: Any  # (gaps,): the gradient of the standardised gap
    # The first two derivatives of the log chance that all gaps so far are positive:
    force: Any
    curvature: Any


class RankedProbit(NamedTuple):
    """The likelihood of `picks` ordered picks among `options`. With two options, it is `Probit`.

    An answer says that `options - 1` gaps between perceived distances are all positive. The noise
    of a gap has deviation `sigma`. Gaps have the shape (gaps, answers), and their covariance (gaps,
    gaps, answers).
    """

    options: int
    picks: int
    sigma: Any
    lapse: Any

    def derivatives(self, gaps: Any, covariance: Any) -> Derivatives:
        """The curvature is the expected one: exact up to three outcomes, approximate beyond."""
        found = self._derivatives_in_turn(gaps, covariance)
        if (self.options, self.picks) != (3, 1):
            return found
        xp = gaps.__array_namespace__()
        information = xp.exp(found.log_chance) * found.force * found.force[:, None]
        for swap in OTHER_WINNERS:
            swapped = _mixed(swap, xp.stack([_mixed(swap, row) for row in covariance]))
            other = self._derivatives_in_turn(_mixed(swap, gaps), swapped)
            force = _mixed(swap.T, other.force)
            information = information + xp.exp(other.log_chance) * force * force[:, None]
        return found._replace(curvature=information)

    def _derivatives_in_turn(self, gaps: Any, covariance: Any) -> Derivatives:
        xp = gaps.__array_namespace__()
        log_attentive, curvature = xp.zeros_like(gaps[0]), 0
        for taken, step in enumerate(self._steps(gaps, covariance)):
            # Treat this gap as a choice between two, given the gaps before it.
            before, after = self._guess(taken), self._guess(taken + 1)
            attentive = (1 - 2 * self.lapse) * xp.exp(log_attentive)
            attentive, guessed = attentive / (attentive + before), after / (attentive + before)
            chance = attentive * xp.exp(step.log_chance) + guessed
            slope = attentive * step.shift * xp.exp(step.log_chance)
            information = slope**2 / (chance * xp.maximum(1 - chance, 1e-6))
            curvature = curvature + information * step.direction * step.direction[:, None]
            log_attentive = log_attentive + step.log_chance
        log_chance = self._with_lapses(log_attentive)
        attentive = (1 - 2 * self.lapse) * xp.exp(log_attentive - log_chance)
        return Derivatives(log_chance, attentive * step.force, curvature)

    def log_chance(self, gaps: Any, covariance: Any) -> Any:
        return self._with_lapses(sum(step.log_chance for step in self._steps(gaps, covariance)))

    def _with_lapses(self, log_chance: Any) -> Any:
        xp = log_chance.__array_namespace__()
        return xp.log((1 - 2 * self.lapse) * xp.exp(log_chance) + self._guess(self.options - 1))

    def _guess(self, gaps: int) -> Any:
        """The chance that an answer is a guess, and makes the first `gaps` gaps positive."""
        return 2 * self.lapse / float(math.perm(gaps + 1, min(self.picks, gaps)))

    def _steps(self, gaps: Any, covariance: Any) -> Iterator[Step]:
        return in_turn(gaps, covariance, gap_signs(self.options, self.picks), self.sigma)


def in_turn(gaps: Any, covariance: Any, signs: Any, sigma: Any) -> Iterator[Step]:
    """Each gap, given that those before it are positive (Mendell and Elston, 1974).

    `signs` makes the gaps from the options. Each option is perceived once, so gaps share its noise.
    """
    xp = gaps.__array_namespace__()
    covariance = covariance + (signs @ signs.T / 2)[..., None] * sigma**2
    force, curvature = xp.zeros_like(gaps), xp.zeros_like(covariance)
    for gap, shared, unit in zip(gaps, covariance, np.eye(len(signs), dtype="f"), strict=True):
        direction = unit[:, None] - (curvature * shared).sum(axis=1)
        deviation = xp.sqrt(xp.maximum((shared * direction).sum(axis=0), 1e-3 * sigma**2))
        z = xp.clip((gap + (shared * force).sum(axis=0)) / deviation, -FAR, FAR)
        log_chance, direction = xp.log(_special(z).ndtr(z)), direction / deviation
        shift = xp.exp(-z * z / 2 - log_chance) / math.sqrt(2 * math.pi)
        force = force + shift * direction
        narrowing = xp.clip(shift * (shift + z), 0, 1)
        curvature = curvature + narrowing * direction * direction[:, None]
        yield Step(log_chance, shift, direction, force, curvature)


@cache
def gap_signs(options: int, picks: int) -> Any:
    """The matrix from distances to gaps, of shape (options - 1, options).

    Each pick is compared with the pick before it, and each other option with the last pick.
    """
    each = np.eye(options, dtype=np.float32)
    return each[1:] - each[np.minimum(np.arange(options - 1), picks - 1)]


def _mixed(matrix: Any, rows: Any) -> Any:
    """`matrix @ rows` for a 2 × 2 matrix, over the first axis of `rows`."""
    return rows.__array_namespace__().stack([a * rows[0] + b * rows[1] for a, b in matrix.tolist()])


def _special(z: Any) -> Any:
    # Both are slow to import, and a session may need neither.
    if isinstance(z, np.ndarray):
        import scipy.special

        return scipy.special
    import jax.scipy.special

    return jax.scipy.special
