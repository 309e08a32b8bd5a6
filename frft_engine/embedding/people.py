"""How each participant answers: their noise, their lapses, their leaning, and their own axes."""

from typing import NamedTuple

import numpy as np

from frft_engine.arrays import Floats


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

    def scaled(self, scale: float) -> "People":
        return self._replace(sigma=scale * self.sigma, lean=scale * self.lean)


NOBODY = People((), np.zeros(0), np.zeros(0), np.zeros(0))
