"""What is known of each item before any answer: a row of numbers, in whatever units."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from frft_engine import checks
from frft_engine.arrays import Floats
from frft_engine.errors import InputError

MAX_COLUMNS = 8192
MAX_VALUES = 50_000_000
MAX_COMPONENTS = 512  # a fit's time grows with the square of their number
ROUNDING = 1e-12  # a column that varies by less of its size than this is a constant


class Basis(NamedTuple):
    """Turns features into those that a fit uses: centred, free of units, of mean square norm 1."""

    centre: Floats
    weights: Floats  # (columns, components)

    def of(self, values: Floats) -> Floats:
        return np.asarray((values - self.centre) @ self.weights)


class Features:
    def __init__(self, values: Floats) -> None:
        """`values` come from `checked`."""
        self.values = values

    @cached_property
    def basis(self) -> Basis:
        """The principal components of the standardised columns."""
        centre, size = self.values.mean(axis=0), np.abs(self.values).max(axis=0)
        centred = (self.values - centre) / np.where(
            size > 0, size, 1
        )  # so that no square overflows
        deviation = centred.std(axis=0)
        scale = np.where(deviation > ROUNDING, 1 / np.maximum(deviation, ROUNDING), 0)
        variances, axes = _principal_components(centred * scale)
        weights = (scale / np.where(size > 0, size, 1))[:, None] * axes
        return Basis(centre, weights / np.sqrt(variances.sum() or 1))

    @cached_property
    def components(self) -> Floats:
        """Of shape (items, components). There are none if no column varies."""
        return self.basis.of(self.values)


def _principal_components(centred: Floats) -> tuple[Floats, Floats]:
    """Variances and axes, largest first, by way of the smaller of the two Gram matrices."""
    n, columns = centred.shape
    squares, vectors = np.linalg.eigh(centred.T @ centred if columns <= n else centred @ centred.T)
    kept = np.flatnonzero(squares > 1e-9 * squares[-1])[::-1][:MAX_COMPONENTS]
    squares, vectors = squares[kept], vectors[:, kept]
    return squares / n, vectors if columns <= n else centred.T @ vectors / np.sqrt(squares)


def checked(
    given: Any,
    items: Sequence[Any] | None = None,
    columns: int | None = None,
    name: str = "features",
) -> Floats:
    """A row per item, from an array in their order, or from a mapping or a DataFrame by item."""
    if labels := keys(given):
        rows = list(given.values()) if isinstance(given, Mapping) else given
        values = _table(rows, labels, name)
        values = values if items is None else values[_order(labels, items, name)]
    else:
        values = _table(given, items, name)
        if values.shape == (columns, 1) and np.ndim(given) == 1:  # one item's, and not one of each
            values = values.T
    if items is not None and len(values) != len(items):
        raise InputError(
            f"{name}: there are {len(values):,} rows for {len(items):,} items; give one for each"
        )
    if columns not in (None, values.shape[1]):
        raise InputError(
            f"{name}: there are {values.shape[1]:,} columns, where the other items have {columns:,}"
        )
    return values


def check_size(rows: int, columns: int, name: str = "features") -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_VALUES:
        raise InputError(
            f"{name}: {rows:,} rows of {columns:,} are past the limit of {MAX_COLUMNS:,} columns "
            f"and {MAX_VALUES:,} values; keep their main principal components"
        )


def keys(given: Any) -> list[Any]:
    """The items that the rows are labelled with; none if they are only counted."""
    if isinstance(given, Mapping):
        return list(given)
    is_labelled = hasattr(given, "columns") and hasattr(given, "index")
    labels = list(given.index) if is_labelled else []
    return [] if labels == list(range(len(labels))) else labels


def _table(rows: Any, labels: Sequence[Any] | None, name: str) -> Floats:
    try:
        array = np.asarray(rows)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"these are of type {array.dtype}")
        array = array[:, None] if array.ndim == 1 else array
        if array.ndim == 2:
            check_size(len(array), array.shape[1], name)
        values = array.astype(np.float64)
    except InputError:
        raise
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be equally long rows of numbers: {error}") from None
    if values.ndim != 2 or not values.size:
        raise InputError(f"{name} must have a row of numbers per item, not shape {values.shape}")
    if (bad := ~np.isfinite(values)).any():
        row, column = np.argwhere(bad)[0].tolist()
        item = f" (item {labels[row]!r})" if labels and len(labels) == len(values) else ""
        raise InputError(
            f"{name}, row {row}{item}, column {column}: {values[row, column]} is not a finite "
            "number; fill it in, or drop the column"
        )
    return values


def _order(labels: list[Any], items: Sequence[Any], name: str) -> list[int]:
    """Each item's row. Names are compared as text, since a file cannot tell 7 from "7"."""
    rows = {str(key): row for row, key in enumerate(labels)}
    if len(rows) < len(labels):
        twice, _ = Counter(map(str, labels)).most_common(1)[0]
        raise InputError(f"{name}: item {checks.quoted(twice)} has more than one row")
    names = list(map(str, items))
    if unknown := sorted(rows.keys() - set(names)):
        raise InputError(
            f"{name}: there is no item {_first_of(unknown)}; the items are named as in "
            f"{checks.quoted(items[0])}"
        )
    if missing := [each for each in names if each not in rows]:
        raise InputError(f"{name}: there is no row for item {_first_of(missing)}")
    return [rows[each] for each in names]


def _first_of(names: list[str]) -> str:
    more = f" (and {len(names) - 1:,} more)" if len(names) > 1 else ""
    return checks.quoted(names[0]) + more
