"""How each participant answers: their noise, their lapses, their leaning, and their own axes."""

from typing import NamedTuple

import numpy as np

from frft_engine.common.arrays import Floats


class People(NamedTuple):
    """Each array has an entry per name. Lengths are in the units of the map."""

    names: tuple[str, ...]
    sigma: Floats
    lapse: Floats
    lean: Floats  # how much the option shown first may lose by, and still be picked
    stretch: Floats | None = None  # (people, dim): what each axis is multiplied by

    def among(self, names: tuple[str, ...], sigma: float, lapse: float) -> "People":
        """Those of these names. Strangers get this noise, and no ways of their own."""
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
        """As their answers are weighed: half-way to a typical earnest person, on a log scale.

        Part of someone's noise is a view of their own, which belongs in the common map. At full
        weights the map would go to the majority's view, and the others then look ever noisier.
        """
        if self.stretch is not None:  # their views are allowed for
            return self
        earnest = np.maximum(1 - 2 * self.lapse, 1e-6)
        typical = np.average(earnest, weights=earnest)
        sigma = np.exp(np.average(np.log(self.sigma), weights=earnest))
        lapse = (1 - np.sqrt(earnest * typical)) / 2
        return self._replace(sigma=np.sqrt(self.sigma * sigma), lapse=lapse)

    def scaled(self, scale: float) -> "People":
        return self._replace(sigma=scale * self.sigma, lean=scale * self.lean)


NOBODY = People((), np.zeros(0), np.zeros(0), np.zeros(0))
