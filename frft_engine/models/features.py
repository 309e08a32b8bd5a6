"""Item features: a row of numbers per item, known before any answer.

A `Table` holds them as the user gave them. `checked` validates it and matches its rows to the
items, which gives `Features`. A fit uses their principal components, so units do not matter.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from frft_engine.common import checks
from frft_engine.common.arrays import Floats, Ints
from frft_engine.common.errors import InputError
from frft_engine.common.threads import cached_property
from frft_engine.common.wording import listed

MAX_COLUMNS = 8192
MAX_VALUES = 50_000_000
MAX_COMPONENTS = 512  # a fit's time grows with the square of their number
ROUNDING = 1e-12  # a column that varies by less of its size than this is a constant


class Features:
    """Checked features, of shape (items, columns). `titles` is empty if the columns have none."""

    def __init__(self, values: Floats, titles: tuple[str, ...] = ()) -> None:
        self.values, self.titles = values, titles

    @cached_property
    def components(self) -> Floats:
        """(items, components): centred, of mean square norm 1; none if no column varies."""
        return self.components_of(self.values)

    @cached_property
    def predictors(self) -> Floats:
        """For an order: the `components`, or of a lone column its order, so any scale will do."""
        return normal_scores(self.values) if self.values.shape[1] == 1 else self.components

    def components_of(self, values: Floats) -> Floats:
        centre, weights = self._basis
        return np.asarray((values - centre) @ weights)

    @cached_property
    def _basis(self) -> tuple[Floats, Floats]:
        """The centre, and the weights of the standardised columns' principal components."""
        centre, size = self.values.mean(axis=0), np.abs(self.values).max(axis=0)
        size[size == 0] = 1
        centred = (self.values - centre) / size  # so that no square overflows
        deviation = centred.std(axis=0)
        scale = np.where(deviation > ROUNDING, 1 / np.maximum(deviation, ROUNDING), 0)
        variances, axes = _principal_components(centred * scale)
        return centre, (scale / size)[:, None] * axes / np.sqrt(variances.sum() or 1)


def normal_scores(column: Floats | Ints) -> Floats:
    """The quantiles of a standard normal sample that is in the same order. Equal values stay so."""
    from scipy.special import ndtri

    _, inverse, counts = np.unique(column, return_inverse=True, return_counts=True)
    scores = ndtri((counts.cumsum() - counts / 2) / len(column))[inverse].reshape(-1, 1)
    return np.asarray((scores - scores.mean()) / (scores.std() or 1))


def _principal_components(centred: Floats) -> tuple[Floats, Floats]:
    """Variances and axes, largest first, by way of the smaller of the two Gram matrices."""
    n, columns = centred.shape
    squares, vectors = np.linalg.eigh(centred.T @ centred if columns <= n else centred @ centred.T)
    kept = np.flatnonzero(squares > 1e-9 * squares[-1])[::-1][:MAX_COMPONENTS]
    squares, vectors = squares[kept], vectors[:, kept]
    if columns > n:
        vectors = centred.T @ vectors / np.sqrt(squares)
    return squares / n, vectors


@dataclass(frozen=True)
class Table:
    """Features as they were given, before any check."""

    rows: Any
    labels: tuple[str, ...] = ()  # the item of each row, as text: a file cannot tell 7 from "7"
    titles: tuple[str, ...] = ()  # of the columns
    name: str = "features"  # what an error calls them

    @classmethod
    def of(cls, given: Any) -> "Table":
        """From an array, a mapping by item, or a pandas DataFrame or Series."""
        if isinstance(given, Table):
            return given
        if isinstance(given, Mapping):
            return cls(list(given.values()), tuple(map(str, given)))
        if callable(getattr(given, "index", len)):
            return cls(given)
        titles = tuple(map(str, getattr(given, "columns", ())))
        if key := next((title for title in titles if title.casefold() == "item"), None):
            return cls.of(given.set_index(key))
        return cls(given, tuple(map(str, given.index)), titles)

    @property
    def is_positional(self) -> bool:
        """Whether the rows have no labels, or just 0, 1, 2 and so on."""
        return self.labels == tuple(map(str, range(len(self.labels))))

    def count(self) -> int:
        return len(self.labels) or len(self.values)

    @cached_property
    def values(self) -> Floats:
        """The rows as a matrix of floats. One-dimensional rows become one column."""
        try:
            array = np.asarray(self.rows)
            if array.dtype.kind not in "biufO":
                raise TypeError(f"these are of type {array.dtype}")
            array = array[:, None] if array.ndim == 1 else array
            if array.ndim == 2:
                check_size(len(array), array.shape[1], self.name)
            values = array.astype(np.float64)
        except InputError:
            raise
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"{self.name} must be equally long rows of numbers: {error}") from None
        if values.ndim != 2 or not values.size:
            raise InputError(
                f"{self.name} must have a row of numbers per item, not shape {values.shape}"
            )
        return values


def checked(
    table: Table,
    items: Sequence[Any] | None = None,
    like: Features | None = None,
    spare: Sequence[Any] = (),
) -> Features:
    """The table's row for each of `items`, with the columns of `like`. Raises `InputError`.

    A row that belongs to no item is an error, unless its label is in `spare`.
    """
    names = None if items is None else list(map(str, items))
    is_keyed = bool(table.labels)
    if is_keyed and table.is_positional:  # labels 0, 1, ... are keys only if they cover the items
        is_keyed = set(names or ()) <= set(table.labels)
    _check_finite(table, table.labels if is_keyed else items)
    values = table.values
    if like and values.shape == (like.values.shape[1], 1) and np.ndim(table.rows) == 1:
        # This is one item's row, so its labels are the titles of the columns.
        values = values.T
        table = replace(table, titles=() if table.is_positional else table.labels)
    elif names is not None and is_keyed:
        values = values[_rows_of_items(table, names, set(map(str, spare)))]
    if names is not None and len(values) != len(names):
        raise InputError(
            f"{table.name}: there are {len(values):,} rows for {len(names):,} items; "
            "give one for each"
        )
    return Features(values, table.titles) if like is None else _with_columns_of(like, values, table)


def _with_columns_of(like: Features, values: Floats, table: Table) -> Features:
    if (ours := values.shape[1]) != (theirs := like.values.shape[1]):
        raise InputError(
            f"{table.name}: there are {ours:,} columns, where the other items have {theirs:,}"
        )
    if like.titles and table.titles and table.titles != like.titles:
        places = {title.casefold(): place for place, title in enumerate(table.titles)}
        if missing := [title for title in like.titles if title.casefold() not in places]:
            raise InputError(f"{table.name}: there is no column {listed(missing)}")
        values = values[:, [places[title.casefold()] for title in like.titles]]
    return Features(values, like.titles)


def check_size(rows: int, columns: int, name: str = "features") -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_VALUES:
        raise InputError(
            f"{name}: {rows:,} rows of {columns:,} are past the limit of {MAX_COLUMNS:,} columns "
            f"and {MAX_VALUES:,} values; keep their main principal components"
        )


def _check_finite(table: Table, labels: Sequence[Any] | None) -> None:
    name, values = table.name, table.values
    if (bad := ~np.isfinite(values)).any():
        row, column = np.argwhere(bad)[0].tolist()
        item = f" (item {labels[row]!r})" if labels and len(labels) == len(values) else ""
        raise InputError(
            f"{name}, row {row}{item}, column {column}: {values[row, column]} is not a finite "
            "number; fill it in, or drop the column"
        )


def _rows_of_items(table: Table, names: list[str], spare: set[str]) -> list[int]:
    rows = {label: row for row, label in enumerate(table.labels)}
    if len(rows) < len(table.labels):
        twice, _ = Counter(table.labels).most_common(1)[0]
        raise InputError(f"{table.name}: item {checks.quoted(twice)} has more than one row")
    missing = [each for each in names if each not in rows]
    if unknown := sorted(rows.keys() - spare - set(names)):
        advice = f"and no row for {listed(missing)}" if missing else "so leave its row out"
        raise InputError(f"{table.name}: there is no item {listed(unknown)} here, {advice}")
    if missing:
        raise InputError(f"{table.name}: there is no row for item {listed(missing)}")
    return [rows[each] for each in names]
