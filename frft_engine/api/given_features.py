"""Features as callers give them: in memory, or as the path of a file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from frft_engine.features import Table
from frft_engine.formats.feature_files import read_features

GivenFeatures: TypeAlias = ArrayLike | Mapping[Any, ArrayLike] | os.PathLike[str] | Table


def table_of(given: GivenFeatures) -> Table:
    return read_features(Path(given)) if isinstance(given, str | os.PathLike) else Table.of(given)
