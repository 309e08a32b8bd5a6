"""The paper's datasets, as arrays with a row per item."""

import csv
from importlib.resources import files

import numpy as np

from frft_engine.common import checks, streams
from frft_engine.common.arrays import Floats

COMPONENTS = 10


def cities() -> Floats:
    """500 cities as points on the unit sphere. From GeoNames (geonames.org), under CC BY 4.0."""
    text = (files(__package__) / "data" / "cities500.csv").read_text(encoding="utf-8")
    rows = csv.DictReader(text.splitlines())
    lat, lon = np.radians([(float(row["latitude"]), float(row["longitude"])) for row in rows]).T
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=1)


def mixture(n: int, dim: int, *, seed: int = 0) -> Floats:
    """Ten overlapping round Gaussians: standard normal means, deviations from 0.25 to 0.6."""
    rng = _generator(n, dim, seed)
    component = rng.integers(COMPONENTS, size=n)
    means, deviations = rng.normal(size=(COMPONENTS, dim)), rng.uniform(0.25, 0.6, COMPONENTS)
    return np.asarray(means[component] + deviations[component, None] * rng.normal(size=(n, dim)))


def cube(n: int, dim: int, *, seed: int = 0) -> Floats:
    """Uniform in the unit cube."""
    return _generator(n, dim, seed).random((n, dim))


def _generator(n: int, dim: int, seed: int) -> np.random.Generator:
    checks.dimension(dim, checks.item_count(n))
    return streams.dataset(checks.whole_number("seed", seed, 0))
