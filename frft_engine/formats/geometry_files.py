"""Read points, or a dissimilarity matrix, to simulate with."""

from pathlib import Path

import numpy as np

from frft_engine import checks
from frft_engine.arrays import Floats
from frft_engine.distances import Dissimilarities, looks_like_a_matrix
from frft_engine.errors import InputError
from frft_engine.formats import table
from frft_engine.formats.table import Row, number

POINTS, MATRIX = KINDS = "points", "matrix"
LABEL_TITLES = "", "item", "items", "name", "label", "id", "index"


def read_geometry(path: Path, kind: str | None = None) -> Floats | Dissimilarities:
    """A row per item. Without `kind`, a symmetric square with a zero diagonal is a matrix."""
    values = table.read_array(path) if table.suffix(path) == ".npy" else _read_numbers(path)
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
    rows = [(row, _trimmed(cells)) for row, cells in table.read_rows(path, columns=2)]
    start = next((at for at, (_, cells) in enumerate(rows) if _is_data(cells, rows[-1][1])), None)
    if start is None:
        raise InputError(f"{path} holds no rows of numbers")
    body, header = rows[start:], rows[start - 1][1] if start else []
    width = max(len(cells) for _, cells in body)
    if len(header) == width != len(body) and number(header[0]) is not None:
        body, header = rows[start - 1 :], []  # not titles, but a first row with a slip in it
    if len(body) > 1 and _numbers_the_columns(body[0][1], body[1:]):
        (_, header), *body = body
    titled = len(header) == width > 1 and table.plain(header[0]) in LABEL_TITLES
    labels = int(titled or all(number(cells[0]) is None for _, cells in body))
    values = np.full((len(body), width - labels), np.nan)
    for at, (row, cells) in enumerate(body):
        for column, cell in enumerate(cells[labels:]):
            if cell and (value := number(cell)) is None:
                raise InputError(f"{path}, row {row}: {cell!r} is not a number")
            values[at, column] = value if cell else np.nan
    if (
        values.shape[0] == values.shape[1]
        and np.isnan(values).sum() >= len(values) * (len(values) - 1) / 2
    ):
        values = np.where(np.isnan(values), values.T, values)  # one triangle of a matrix
        np.fill_diagonal(values, 0)
    if (bad := ~np.isfinite(values).all(axis=1)).any():
        raise InputError(f"{path}, row {body[bad.argmax()][0]}: a number is missing or not finite")
    return values


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while not cells[-1]:
        cells.pop()
    return cells


def _is_data(cells: list[str], last: list[str]) -> bool:
    """Numbers, after a label if the last row has one too."""
    labelled = number(last[0]) is None or not cells[0]
    numbers = [number(cell) for cell in cells[labelled:] if cell]
    return bool(numbers) and None not in numbers


def _numbers_the_columns(cells: list[str], below: list[Row]) -> bool:
    """Is this a header of 0, 1, 2, ... or 1, 2, 3, ..., as pandas and spreadsheets write?"""
    titles = cells[not cells[0] :]
    counts = any(titles == [str(k + first) for k in range(len(titles))] for first in (0, 1))
    whole = all(cell.lstrip("-").isdigit() for _, later in below for cell in later)
    above_a_matrix = len(below) == len(titles) and below[0][1][0] == "0"
    return counts and (not cells[0] or not whole or above_a_matrix)
