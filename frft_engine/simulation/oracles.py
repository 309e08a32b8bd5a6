"""A simulated participant."""

from statistics import NormalDist

from numpy.typing import ArrayLike

from frft_engine import checks, streams
from frft_engine.distances import Dissimilarities, Distances


class Oracle:
    """Answers `oracle(head, left, right)`, by item index, from points or from `Dissimilarities`.

    It adds a Gaussian error of `noise` mean distances to d(head, right) - d(head, left), then flips
    its answer with probability `lapse`. An exact tie goes to the lower index. To carry on where
    another oracle of the same seed stopped, pass the number of answers it gave as `answered`.

    >>> Oracle([[0.0], [1.0], [5.0]])(0, 2, 1)
    1
    """

    def __init__(
        self,
        truth: ArrayLike | Dissimilarities,
        *,
        noise: float = 0,
        lapse: float = 0,
        seed: int = 0,
        answered: int = 0,
    ) -> None:
        self._distances = Distances(truth)
        self._lapse = checks.real_number("lapse", lapse, 0, 1)
        self._deviation = checks.real_number("noise", noise, 0) and noise * self._distances.mean()
        # Every answer takes exactly two draws, so any number of them can be jumped over.
        skipped = 2 * checks.whole_number("answered", answered, 0)
        self._rng = streams.oracle(checks.whole_number("seed", seed, 0), skipped)

    def __call__(self, head: int, left: int, right: int) -> int:
        margin = self._distances.between(head, right) - self._distances.between(head, left)
        error, flip = self._rng.random(), self._rng.random() < self._lapse
        if self._deviation:
            margin += NormalDist(0, self._deviation).inv_cdf(error or 0.5)
        left_wins = margin > 0 if margin else left < right
        return left if left_wins != flip else right
