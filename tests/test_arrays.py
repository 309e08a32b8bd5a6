"""The helpers for arrays, against plain Python."""

import numpy as np
import pytest

from frft_engine.common.arrays import NARROW, repeats_an_item


@pytest.mark.parametrize("width", [2, NARROW, NARROW + 1, 30])
def test_repeats_are_found_in_rows_of_any_width(width):
    rows = np.random.default_rng(0).integers(width**2, size=(200, width))
    expected = [len(set(row)) < width for row in rows.tolist()]
    assert 0 < sum(expected) < len(rows)
    assert repeats_an_item(rows).tolist() == expected
