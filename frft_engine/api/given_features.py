"""Features as callers give them: in memory, or as the path of a file."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from frft_engine import features
from frft_engine.arrays import Floats
from frft_engine.formats.feature_files import read_features

GivenFeatures: TypeAlias = ArrayLike | Mapping[Any, ArrayLike] | os.PathLike[str]


def feature_rows(
    given: GivenFeatures, items: Sequence[Any] | None = None, columns: int | None = None
) -> Floats:
    values, name = read_given(given)
    return features.checked(values, items, columns, name)


def read_given(given: GivenFeatures) -> tuple[Any, str]:
    """Unchecked, with what an error should call them."""
    if isinstance(given, str | os.PathLike):
        return read_features(Path(given)), str(given)
    return given, "features"
