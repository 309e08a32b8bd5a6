"""Names for the kinds of array that pass between modules; grouping and hashing them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]

NONE = -1  # in a column of whole numbers, marks a value that is unknown or does not apply


def grouped(labels: Ints) -> dict[int, Ints]:
    """The indexes at which each label occurs, in rising order."""
    places = np.argsort(labels, kind="stable")
    starts = np.flatnonzero(np.diff(labels[places])) + 1
    return {int(labels[group[0]]): group for group in np.split(places, starts) if len(group)}


def scrambled(values: Any) -> Any:
    """A hash of each uint64. Multiplying spreads bits upwards, and shifting brings them down."""
    for _ in range(3):
        values = (values + 1) * np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
        values ^= values >> 32
    return values
