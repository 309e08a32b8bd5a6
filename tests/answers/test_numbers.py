"""Numbers as people write them, in a column and in tables of features and of points."""

import numpy as np
import openpyxl
import pytest

from frft_engine import InputError
from frft_engine.answers.read.numbers import column_of_numbers
from frft_engine.api.features import read_features
from frft_engine.simulation.truth_files import read_geometry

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


@pytest.mark.parametrize("read", [lambda path: read_features(path).rows, read_geometry])
@pytest.mark.parametrize(
    ("columns", "numbers"),
    [
        (("1,250 830 95", "2,500 3,125 4,000"), ([1250, 830, 95], [2500, 3125, 4000])),
        (("1,250 2 3", "0,5 1 2"), ([1.25, 2, 3], [0.5, 1, 2])),
        (("1,250 2 3", "0.5 1 2"), ([1250, 2, 3], [0.5, 1, 2])),
        (("1.250 2 3", "0,5 1 2"), ([1250, 2, 3], [0.5, 1, 2])),
        (("1.250 830 3", "0.5 1 2"), ([1.25, 830, 3], [0.5, 1, 2])),
        (("1.250,5 2.000 3", "1.125 1 2"), ([1250.5, 2000, 3], [1125, 1, 2])),
    ],
)
def test_a_tables_other_columns_are_evidence(file, read, columns, numbers):
    rows = zip("abc", *map(str.split, columns), strict=True)
    path = file("\n".join(map(";".join, [("item", "x", "y"), *rows])))
    assert read(path).T.tolist() == list(numbers)


def test_an_open_cell_is_named_in_a_long_table(file):
    rows = [f"i{k};{k};2" for k in range(700)]
    path = file("\n".join(["item;x;y", *rows, "last;3;1,125"]))
    with pytest.raises(InputError, match=r"row 702 \(item 'last'\), column 'y': '1,125'"):
        read_features(path)
    with pytest.raises(InputError, match=r"row 702 \(item 'last'\), column 'y': 'x' is not"):
        read_features(file(path.read_text().replace("1,125", "x")))


def test_a_number_in_a_workbook_is_never_open(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "a.xlsx"
    for row in ("item", "x"), ("a", 1.125), ("b", 830), ("c", 2):
        book.active.append(row)
    book.save(path)
    assert (
        read_features(path).rows.tolist() == read_geometry(path).tolist() == [[1.125], [830], [2]]
    )


def test_a_column_with_units_is_not_dropped_from_points(file):
    with pytest.raises(InputError, match="row 2: '12 kg' is not a number"):
        read_geometry(file("name,x,y\na,1,12 kg\nb,2,7 kg\nc,4,9 kg\n"))
