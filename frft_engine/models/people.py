"""Each participant's parameters in the likelihood: noise, lapse, lean and stretched axes."""

from typing import NamedTuple

import numpy as np

from frft_engine.common.arrays import Floats


class People(NamedTuple):
    """The participants' parameters, an entry per name. Lengths are in the units of the map."""

    names: tuple[str, ...]
    sigma: Floats
    lapse: Floats
    lean: Floats  # how much the option shown first may lose by, and still be picked
    stretch: Floats | None = None  # (people, dim): what each axis is multiplied by

    def among(self, names: tuple[str, ...], sigma: float, lapse: float) -> "People":
        """The entries for these names. An unknown one gets this noise, no lean and no stretch."""
        if names == self.names:
            return self
        known = {name: place for place, name in enumerate(self.names)}
        places = [known.get(name, len(known)) for name in names]

        def of(values: Floats, usual: float) -> Floats:
            return np.concatenate([values, np.full((1, *values.shape[1:]), usual)])[places]

        stretch = None if self.stretch is None else of(self.stretch, 1)
        return People(
            names, of(self.sigma, sigma), of(self.lapse, lapse), of(self.lean, 0), stretch
        )

    def tempered(self) -> "People":
        """Noise and lapse moved half-way to the group's, on a log scale, for weighing answers.

        Some noise is real disagreement, so at full weights the map would drift to the majority.
        """
        if self.stretch is not None:  # the stretches model the disagreement
            return self
        attentive = np.maximum(1 - 2 * self.lapse, 1e-6)
        typical = np.average(attentive, weights=attentive)
        sigma = np.exp(np.average(np.log(self.sigma), weights=attentive))
        lapse = (1 - np.sqrt(attentive * typical)) / 2
        return self._replace(sigma=np.sqrt(self.sigma * sigma), lapse=lapse)

    def scaled(self, scale: float) -> "People":
        return self._replace(sigma=scale * self.sigma, lean=scale * self.lean)


NOBODY = People((), np.zeros(0), np.zeros(0), np.zeros(0))
