"""The public ways to turn triples into a map."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from frft_engine import checks, streams
from frft_engine.arrays import Floats, Ints
from frft_engine.distances import Distances
from frft_engine.embedding.beliefs import Beliefs
from frft_engine.embedding.choice import AUTO, METHODS, NOISE_AWARE, SOE, Estimate, estimate
from frft_engine.embedding.orders import find_rankings
from frft_engine.errors import InputError
from frft_engine.evaluation.confidence import Accuracy, accuracy, estimated_tau_ap
from frft_engine.evaluation.validation import by_dimension, smallest_good


class Fit:
    """An embedding, and what the answers say about how far to trust it.

    `fit` and `Session.fit` make these.

    Attributes:
        embedding: Coordinates, of shape (n, dim).
        dim: The number of dimensions.
        method: What gave the coordinates: "soe" or "noise_aware".
        covariance: Of each item's position given the others, of shape (n, dim, dim).
        uncertainty: Each item's root mean square error, in the units of the coordinates.
        lapse: The estimated chance that an answer is flipped, however easy the question.
        holdout_accuracy: On a session's held-out answers; None if there are none.
    """

    def __init__(
        self, found: Estimate, beliefs: Beliefs, items: Sequence[Any], held_out: Ints
    ) -> None:
        self._beliefs = beliefs
        self._items = items
        self.embedding: Floats = found.points.copy()
        self.dim: int = self._beliefs.dim
        self.method: str = NOISE_AWARE if found.beliefs else SOE
        self.covariance: Floats = self._beliefs.covariance.copy()
        self.uncertainty: Floats = np.sqrt(self._beliefs.variance)
        self.lapse: float = self._beliefs.lapse
        self.holdout_accuracy: Accuracy | None = accuracy(found.points, held_out)

    @cached_property
    def noise(self) -> float:
        """The estimated error in judging a difference of two distances, in mean distances."""
        return self._beliefs.sigma / (Distances(self._beliefs.mean).mean() or 1)

    @cached_property
    def estimated_tau_ap(self) -> float:
        """Close to the true mean τ_AP where the model holds; too high where `dim` is too small."""
        return estimated_tau_ap(self._beliefs)

    def probability(self, head: Any, left: Any, right: Any) -> Any:
        """The chance that `left` is chosen as closer to `head`. Takes items, or arrays of them."""
        from frft_engine.embedding.ep_kernels import foresee

        try:
            given = np.stack(
                np.broadcast_arrays(*(np.array(x, object) for x in (head, left, right))), -1
            )
            questions = np.array([self._index[item] for item in given.ravel()], int).reshape(-1, 3)
        except KeyError as error:
            raise InputError(f"there is no item {error.args[0]!r}") from None
        except (ValueError, TypeError):
            raise InputError("head, left and right must be items, or arrays of one shape") from None
        chance = foresee(self._beliefs, questions)[0].astype(float).reshape(given.shape[:-1])
        return chance if chance.ndim else float(chance)

    @cached_property
    def _index(self) -> dict[Any, int]:
        return {item: index for index, item in enumerate(self._items)}

    def __repr__(self) -> str:
        return (
            f"<Fit: {len(self._items)} items, dim {self.dim}, {self.method}, "
            f"noise {self.noise:.2g}, lapse {self.lapse:.2g}>"
        )


def embed(
    triples: ArrayLike,
    *,
    dim: int | Literal["auto"] = 2,
    seed: int = 0,
    n_items: int | None = None,
    method: str = AUTO,
) -> Floats:
    """Coordinates, of shape (n_items, dim), that put each head nearer to its winner than its loser.

    The result is centred and has standard deviation 1: answers say nothing about position, scale or
    orientation.

    Args:
        triples: Rows (head, winner, loser) of item indexes from 0.
        dim: The number of dimensions. "auto" takes the smallest that predicts held-out answers as
            well as any.
        seed: Decides the random starts.
        n_items: By default, the largest index plus one.
        method: "soe" satisfies as many triples as it can, and "noise_aware" expects some to be
            wrong. "auto" keeps SOE's map if it satisfies nearly all of them.

    >>> points = fe.embed([(0, 1, 2), (2, 1, 0)], dim=1)
    >>> sorted(points[:, 0])[1] == points[1, 0]  # item 1 lies between the others
    np.True_
    """
    return estimate_map(*checks.triples(triples, n_items), dim, seed, method).points


def fit(
    triples: ArrayLike,
    *,
    dim: int | Literal["auto"] = 2,
    seed: int = 0,
    n_items: int | None = None,
    method: str = AUTO,
) -> Fit:
    """As `embed`, with each item's uncertainty, the noise, and predictions.

    >>> fit = fe.fit([(0, 1, 2), (2, 1, 0)] * 20, dim=1)
    >>> fit.probability(0, 1, 2) > 0.8
    True
    """
    rows, n = checks.triples(triples, n_items)
    found = estimate_map(rows, n, dim, seed, method)
    return Fit(found, beliefs_of(found, rows), range(n), rows[:0])


def beliefs_of(found: Estimate, triples: Ints) -> Beliefs:
    """SOE has none of its own, so they are worked out around its map."""
    from frft_engine.embedding import ep

    return found.beliefs or ep.around(found.points, triples)


def estimate_map(triples: Ints, n: int, dim: int | str, seed: int, method: str = AUTO) -> Estimate:
    rng = streams.fit(checks.whole_number("seed", seed, 0))
    checks.one_of("method", method, METHODS)
    if isinstance(dim, str) and dim == "auto":
        dim = smallest_good(by_dimension(triples, n, seed))
    dim = checks.dimension(dim, n)
    rankings = find_rankings(triples, n)
    unranked = triples[~np.isin(triples[:, 0], rankings[:, 0])]
    return estimate(triples, rankings, unranked, dim, method, rng)
