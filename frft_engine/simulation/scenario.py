"""What a simulation runs on, as plain data that can travel in a session's metadata."""

import re
from typing import NamedTuple

from frft_engine import checks
from frft_engine.arrays import Floats
from frft_engine.errors import InputError
from frft_engine.simulation import datasets

DEFAULT_ITEMS, DEFAULT_DIM = 500, 3


class Scenario(NamedTuple):
    dataset: str  # "cities", or a kind and its dimension, as in "cube5"
    n: int = DEFAULT_ITEMS
    noise: float = 0
    lapse: float = 0
    seed: int = 0

    def truth(self) -> Floats:
        kind, dim = parse_dataset(self.dataset)
        if kind == "cities":
            cities = datasets.cities()
            return cities[: checks.item_count(self.n, len(cities))]
        make = datasets.mixture if kind == "mixture" else datasets.cube
        return make(self.n, DEFAULT_DIM if dim is None else dim, seed=self.seed)


def parse_dataset(name: str) -> tuple[str, int | None]:
    if name == "cities":
        return name, 3
    if match := re.fullmatch(r"(mixture|cube)([0-9]{1,9})?", name):
        return match[1], int(match[2]) if match[2] else None
    raise InputError(
        f"there is no dataset {name!r}; choose cities, mixture or cube "
        "(with a dimension if you like, as in cube5)"
    )
