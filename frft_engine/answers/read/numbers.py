"""Numbers as people write them: with a decimal comma, or with marks between the thousands."""

from collections.abc import Sequence

import numpy as np

from frft_engine.answers.read.cells import number
from frft_engine.common.arrays import Floats


def column_of_numbers(cells: Sequence[str], place: str, either_will_do: bool = False) -> Floats:
    """A column's numbers, with NaN for a cell that holds none."""
    return np.array([number(cell) for cell in cells], float)
