"""A scenario: the dataset that a simulation runs on, and the simulated participants who answer."""

import re
from collections.abc import Callable
from hashlib import file_digest
from pathlib import Path
from typing import Any, NamedTuple

from frft_engine.api.features import table_of
from frft_engine.common import checks
from frft_engine.common.arrays import Floats
from frft_engine.common.errors import InputError
from frft_engine.models.distances import Dissimilarities
from frft_engine.models.features import checked
from frft_engine.simulation import datasets
from frft_engine.simulation.truth_files import read_geometry
from frft_engine.strategies.maps.fitting import Dim

DEFAULT_ITEMS, DEFAULT_DIM = 500, 3
MAX_PARTICIPANTS = 1000
_BUILT_IN = re.compile(r"cities|(mixture|cube)([0-9]{1,9})?")


class Scenario(NamedTuple):
    """A simulation's dataset and participants. Snapshots store it, by field name, as metadata."""

    dataset: str  # "cities"; a kind and its dimension, as in "cube5"; or the path of a file
    n: int = DEFAULT_ITEMS
    noise: float = 0
    lapse: float = 0
    seed: int = 0
    kind: str | None = None  # for a file: "points" or "matrix"
    digest: str | None = None  # for a file, so that a run is not resumed on other data
    lean: float = 0
    participants: int | None = None  # how many take turns; None for a single unnamed one
    guessers: int = 0  # how many of them guess: the last ones
    late: int = 0  # the last so many items, which are added once half the budget is spent
    features: str | None = None  # the path of a file
    tie_width: float = 0  # for a sort
    explained: float = 0  # for a sort: the share of the variance that a made-up score explains
    waves: int = 0  # if not 0, the participants come in so many, and each gets a whole list
    quota: int = 0  # of that length

    @property
    def is_exact(self) -> bool:
        """Whether its participants never err."""
        return not (self.noise or self.lapse or self.lean or self.guessers or self.tie_width)

    def points(self) -> Floats:
        """The points of a built-in dataset."""
        match = _BUILT_IN.fullmatch(self.dataset)
        assert match
        if not match[1]:
            cities = datasets.cities()
            return cities[: checks.item_count(self.n, len(cities))]
        make = datasets.mixture if match[1] == "mixture" else datasets.cube
        return make(self.n, int(match[2]), seed=self.seed)

    def truth(self) -> Floats | Dissimilarities:
        if self.digest is None:
            return self.points()
        self.check_unchanged()
        return read_geometry(Path(self.dataset), self.kind)

    def check_unchanged(self) -> None:
        if digest_of(Path(self.dataset)) != self.digest:
            raise InputError(f"{self.dataset} has changed since this simulation started")

    def feature_rows(self) -> Floats | None:
        if self.features is None:
            return None
        return checked(table_of(self.features), range(self.n)).values

    def resolved(self, dim: Dim | None) -> tuple["Scenario", Dim]:
        """The scenario with its dataset in full ("cube3" for "cube"), and the map's dimension."""
        if match := _BUILT_IN.fullmatch(self.dataset):
            own = dim if match[1] and isinstance(dim, int) else DEFAULT_DIM
            if match[2]:
                own = int(match[2])
            name = f"{match[1]}{own}" if match[1] else self.dataset
            return self._replace(dataset=name), own if dim is None else dim
        path = Path(self.dataset)
        if not path.is_file():
            raise InputError(
                f"there is no dataset {self.dataset!r}; choose cities, mixture or cube (with a "
                "dimension if you like, as in cube5), or a file of points or dissimilarities"
            )
        truth = read_geometry(path, self.kind)
        if dim is None:
            if isinstance(truth, Dissimilarities):
                raise InputError(
                    f"{path} is a matrix, which has no dimension of its own; give --dim"
                )
            dim = truth.shape[1]
        return self._replace(dataset=str(path.resolve()), n=len(truth), digest=digest_of(path)), dim


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def crowd(
    scenario: Scenario, oracle: Callable[..., Any], outcomes: int, answered: int
) -> dict[str | None, Any]:
    """Each participant's oracle by name, advanced past their turns among `answered` answers.

    `oracle` makes one from its errors and its seed. A question has so many `outcomes`.
    """
    names: list[str | None] = [None]
    if scenario.participants is not None:
        count = checks.whole_number("participants", scenario.participants, 1, MAX_PARTICIPANTS)
        names = [f"p{turn + 1}" for turn in range(count)]
    elif scenario.guessers:
        raise InputError("guessers are among the participants, so give their number too")
    careful = len(names) - checks.whole_number("guessers", scenario.guessers, 0, len(names))
    return {
        name: oracle(
            noise=scenario.noise,
            lapse=scenario.lapse if turn < careful else 1 - 1 / outcomes,
            lean=scenario.lean,
            seed=(scenario.seed * len(names) + turn) % checks.MAX_STORED_INTEGER,
            answered=0 if scenario.waves else len(range(turn, answered, len(names))),
        )
        for turn, name in enumerate(names)
    }
