"""Read points, or a dissimilarity matrix, to simulate with."""

from pathlib import Path

import numpy as np

from frft_engine.answers.read import containers
from frft_engine.answers.read.cells import Row, number, plain, suffix
from frft_engine.common import checks
from frft_engine.common.arrays import Floats
from frft_engine.common.errors import InputError
from frft_engine.models.distances import Dissimilarities, looks_like_a_matrix

POINTS, MATRIX = KINDS = "points", "matrix"
LABEL_TITLES = "", "item", "items", "name", "label", "id", "index"
SUMMARY_LABELS = "total", "sum", "mean", "average"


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
    header, body = _split_header(
        [(row, _trimmed(cells)) for row, cells in containers.read_rows(path, 2)]
    )
    if not body:
        raise InputError(f"{path} holds no rows of numbers")
    if plain(body[-1][1][0]) in SUMMARY_LABELS:
        raise InputError(f"{path}, row {body[-1][0]}: this looks like a summary and not an item")
    width = max(len(cells) for _, cells in body)
    grid = [cells + [""] * (width - len(cells)) for _, cells in body]
    titles = list(map(plain, header)) if len(header) == width > 1 else ["x"] * width
    columns = [
        column
        for column, (title, cells) in enumerate(zip(titles, zip(*grid, strict=True), strict=True))
        if not _is_labels(cells, titled=column == 0 and title in LABEL_TITLES)
    ]
    decimal_points = any("." in cells[column] for cells in grid for column in columns)
    values = np.full((len(body), len(columns)), np.nan)
    for at, cells in enumerate(grid):
        for to, cell in enumerate(cells[column] for column in columns):
            if cell and (number(cell) is None or (decimal_points and "," in cell)):
                raise InputError(f"{path}, row {body[at][0]}: {cell!r} is not a number")
            values[at, to] = number(cell) if cell else np.nan
    n = len(values)
    if values.shape == (n, n) and np.isnan(values).sum() >= n * (n - 1) / 2:  # one triangle
        values = np.where(np.isnan(values), values.T, values)
        np.fill_diagonal(values, 0)
    if (bad := ~np.isfinite(values).all(axis=1)).any():
        raise InputError(f"{path}, row {body[bad.argmax()][0]}: a number is missing or not finite")
    return values


def _trimmed(cells: list[str]) -> list[str]:
    cells = [cell.strip() for cell in cells]
    while not cells[-1]:
        cells.pop()
    return cells


def _is_labels(cells: tuple[str, ...], titled: bool) -> bool:
    return titled or (any(cells) and all(number(cell) is None for cell in cells))


def _split_header(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """The data start at the first row with a number in it, unless that row titles the columns."""
    numeric = (
        at for at, (_, cells) in enumerate(rows) if any(number(c) is not None for c in cells)
    )
    start = next(numeric, len(rows))
    if len(rows) > start + 1 and _titles_the_columns(rows[start][1], rows[start + 1 :]):
        start += 1
    return rows[start - 1][1] if start else [], rows[start:]


def _titles_the_columns(cells: list[str], below: list[Row]) -> bool:
    """With the labels of the rows below, or by counting, as pandas and spreadsheets do."""
    if cells[1:] == [later[0] for _, later in below] and plain(cells[0]) in LABEL_TITLES:
        return True
    titles = cells[not cells[0] :]
    counts = any(titles == [str(k + first) for k in range(len(titles))] for first in (0, 1))
    whole = all(cell.lstrip("-").isdigit() for _, later in below for cell in later)
    above_a_matrix = len(below) == len(titles) and below[0][1][0] == "0"
    return counts and (not cells[0] or not whole or above_a_matrix)
