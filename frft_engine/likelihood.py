"""How people err in choosing between two options. Every fit takes its chances from here."""

import math
from typing import Any, NamedTuple

import numpy as np


class Probit(NamedTuple):
    """P(the first option is chosen) = lapse + (1 - 2 lapse) Φ(margin / sigma).

    This is Thurstone's (1927) model of a comparison, with answers that are flipped now and then
    however easy the question. The methods take arrays of NumPy or of JAX, and average over a margin
    that is only known to within a Gaussian `variance`.
    """

    sigma: Any
    lapse: Any

    def chance(self, margin: Any, variance: Any = 0) -> Any:
        z, _ = self.standardised(margin, variance)
        return self.chance_at(z)

    def chance_at(self, z: Any) -> Any:
        return self.lapse + (1 - 2 * self.lapse) * _normal_cdf(z)

    def slope(self, margin: Any, variance: Any) -> Any:
        """The derivative of the chance by the margin."""
        z, precision = self.standardised(margin, variance)
        xp = z.__array_namespace__()
        return (1 - 2 * self.lapse) * xp.exp(-z * z / 2) * xp.sqrt(precision / (2 * math.pi))

    def information(self, margin: Any, variance: Any) -> Any:
        """The Fisher information that an answer holds about the margin."""
        chance = self.chance(margin, variance)
        return self.slope(margin, variance) ** 2 / (chance * (1 - chance))

    def standardised(self, margin: Any, variance: Any) -> tuple[Any, Any]:
        """The margin in standard deviations of all that blurs it, and that blur's precision."""
        precision = 1 / (variance + self.sigma**2)
        return margin * margin.__array_namespace__().sqrt(precision), precision


def _normal_cdf(z: Any) -> Any:
    # Both are slow to import, and a session may need neither.
    if isinstance(z, np.ndarray):
        import scipy.special

        return scipy.special.ndtr(z)
    import jax.scipy.special

    return jax.scipy.special.ndtr(z)
