"""Read the truth of a simulation from a file: points, or a matrix of dissimilarities."""

import re
from pathlib import Path

import numpy as np

from frft_engine.answers.read import containers
from frft_engine.answers.read.cells import Row, plain, suffix
from frft_engine.answers.read.numbers import is_number, table_of_numbers, trimmed
from frft_engine.common import checks
from frft_engine.common.arrays import Floats
from frft_engine.common.errors import InputError
from frft_engine.models.distances import Dissimilarities, looks_like_a_matrix

POINTS, MATRIX = KINDS = "points", "matrix"
LABEL_TITLES = "", "item", "items", "name", "label", "id", "index"
SUMMARY_LABELS = "total", "sum", "mean", "average"
_AMOUNT = re.compile(r"-?[$€£] ?[\d.,]+|-?[\d.,]+( ?[%$€£]| [a-zA-Z]{1,3})")


def read_geometry(path: Path, kind: str | None = None) -> Floats | Dissimilarities:
    """A row per item. Without `kind`, a symmetric square with a zero diagonal is a matrix."""
    values = containers.read_array(path) if suffix(path) == ".npy" else _read_numbers(path)
    values = checks.points(values, str(path))
    if kind is None and values.shape[0] == values.shape[1] and not looks_like_a_matrix(values):
        raise InputError(
            f"{path} is square, but not symmetric with a zero diagonal; say which it holds with "
            "--kind points or --kind matrix (in which larger must mean less alike)"
        )
    is_matrix = (
        checks.one_of("kind", kind, KINDS) == MATRIX if kind else looks_like_a_matrix(values)
    )
    return Dissimilarities(values) if is_matrix else values


def _read_numbers(path: Path) -> Floats:
    """Without the header and the columns of labels. One triangle of a matrix gives the other."""
    header, body = _split_header([(row, trimmed(c)) for row, c in containers.read_rows(path, 2)])
    if not body:
        raise InputError(f"{path} holds no rows of numbers")
    if plain(body[-1][1][0]) in SUMMARY_LABELS:
        raise InputError(f"{path}, row {body[-1][0]}: this looks like a summary and not an item")
    width = max(len(cells) for _, cells in body)
    grid = [cells + [""] * (width - len(cells)) for _, cells in body]
    has_labels = len(header) == width > 1 and plain(header[0]) in LABEL_TITLES
    columns = [at for at in range(has_labels, width) if not _is_labels(grid, at)]
    rows = ([cells[at] for at in columns] for cells in grid)
    values = table_of_numbers(rows, lambda at, _: f"{path}, row {body[at][0]}", may_lack=True)
    n = len(values)
    if values.shape == (n, n) and np.isnan(values).sum() >= n * (n - 1) / 2:
        values = np.where(np.isnan(values), values.T, values)
        np.fill_diagonal(values, 0)
    if (bad := ~np.isfinite(values).all(axis=1)).any():
        raise InputError(f"{path}, row {body[bad.argmax()][0]}: a number is missing or not finite")
    return values


def _is_labels(grid: list[list[str]], at: int) -> bool:
    """Past the first column, amounts such as "$830" or "12 kg" are not taken for labels."""
    column = [cells[at] for cells in grid]
    is_amounts = at > 0 and all(_AMOUNT.fullmatch(cell.strip()) for cell in column)
    return any(map(str.strip, column)) and not is_amounts and not any(map(is_number, column))


def _split_header(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """The data start at the first row with a number in it, unless those numbers are titles."""
    start = next((at for at, row in enumerate(rows) if any(map(is_number, row[1]))), len(rows))
    if rows[start + 1 :] and _are_titles(rows[start][1], [cells for _, cells in rows[start + 1 :]]):
        start += 1
    return rows[start - 1][1] if start else [], rows[start:]


def _are_titles(numbers: list[str], below: list[list[str]]) -> bool:
    """Do they repeat the labels of the rows, or count the columns as pandas does?"""
    corner, *others = cells = [cell.strip() for cell in numbers]
    labels = [row[0].strip() for row in below]
    if others == labels and plain(corner) in LABEL_TITLES:
        return True
    titles = cells if corner else others
    if not any(titles == [str(k + first) for k in range(len(titles))] for first in (0, 1)):
        return False
    # Among whole numbers, 0, 1, 2 may as well be a point.
    is_whole = all(cell.strip().lstrip("-").isdigit() for row in below for cell in row)
    return not corner or not is_whole or (len(below) == len(titles) and labels[0] == "0")
