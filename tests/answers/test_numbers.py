"""Numbers as people write them, in a column and in tables of features and of points."""

import numpy as np
import pytest

from frft_engine import InputError
from frft_engine.answers.read.numbers import column_of_numbers

NAN = np.nan


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ("1,250|830|12,400|95", [1250, 830, 12400, 95]),
        ("1,253|830", [1253, 830]),
        ("-1,250|−830", [-1250, -830]),
        ("45,000|830", [45000, 830]),
        ("1,250|830.5", [1250, 830.5]),
        ("1,250|1,5|830", [1.25, 1.5, 830]),
        ("1,250|0,250", [1.25, 0.25]),
        ("1,250|1250,125", [1.25, 1250.125]),
        ("1.250,5|2.000|3,125", [1250.5, 2000, 3.125]),
        ("1,250.5|2,000|3.125", [1250.5, 2000, 3.125]),
        ("1,250,000|2,500|1,25,000", [1250000, 2500, 125000]),
        ("1.250.000|2.500", [1250000, 2500]),
        ("1 250|1\u00a0250,5|1\u202f250 | 7", [1250, 1250.5, 1250, 7]),
        ("1'250|1\u2019250.5", [1250, 1250.5]),
        ("1.250|830", [1250, 830]),
        ("1.125|2.5|830", [1.125, 2.5, 830]),
        ("1.250|2.375|830.000", [1.25, 2.375, 830]),
        ("1.250|2|0", [1.25, 2, 0]),
        ("1.125|12500", [1.125, 12500]),
        ("1.5e1|1e3|inf", [15, 1000, np.inf]),
        ("|n/a|1,2,3|01.02.2024|12 5|1,250,5|1,250|830", [*[NAN] * 6, 1250, 830]),
    ],
)
def test_a_column(cells, numbers):
    np.testing.assert_array_equal(column_of_numbers(cells.split("|"), "here"), numbers)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("1,250|2,100", "here: '1,250' .* could be 1250 or 1.25.* without the mark.* 1,2500"),
        ("1,125|2", "could be 1125 or 1.125"),
        ("1.125|830", "could be 1125 or 1.125"),
        ("45.000|830", "could be 45000 or 45"),
        ("1.125|2,5", "could be 1125 or 1.125, as the column has both"),
        ("1,5|2.5", "here: the numbers have both decimal points and commas"),
        ("1,5|1,250,000", "both decimal points and commas"),
    ],
)
def test_a_column_that_leaves_it_open(cells, message):
    with pytest.raises(InputError, match=message):
        column_of_numbers(cells.split("|"), "here")


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ("1,250|2,100|", [1.25, 2.1, NAN]),
        ("1,250|-1|2", [1.25, -1, 2]),
        ("1,250|830", [1250, 830]),
        ("1,250|0,5|2.5|1.125", [1.25, 0.5, 2.5, 1.125]),
    ],
)
def test_where_either_will_do(cells, numbers):
    np.testing.assert_array_equal(column_of_numbers(cells.split("|"), "here", True), numbers)


def test_either_will_not_do_where_the_sizes_would_differ():
    with pytest.raises(InputError, match="could be 1253"):
        column_of_numbers(["1.253", "830"], "here", True)


def test_an_empty_column():
    assert column_of_numbers([], "here").shape == (0,)
