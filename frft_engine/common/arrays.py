"""Names for the kinds of array that pass between modules; grouping and hashing them."""

import math
from collections.abc import Sequence
from dataclasses import fields
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]

NONE = -1  # in a column of whole numbers, marks a value that is unknown or does not apply
NARROW = 10  # up to so many columns, comparing each two is quicker than sorting each row


def columns_of(table: Any) -> dict[str, Any]:
    """The fields of a dataclass that are arrays, by name."""
    every = {each.name: getattr(table, each.name) for each in fields(table)}
    return {name: column for name, column in every.items() if isinstance(column, np.ndarray)}


def grouped(labels: Ints) -> dict[int, Ints]:
    """The indexes at which each label occurs, in rising order."""
    places = np.argsort(labels, kind="stable")
    starts = np.flatnonzero(np.diff(labels[places])) + 1
    return {int(labels[group[0]]): group for group in np.split(places, starts) if len(group)}


def group_means(values: Floats, groups: Ints) -> Floats:
    """For each row of `values`, the mean of the rows that are in its group."""
    sums = np.zeros((groups.max() + 1, *values.shape[1:]))
    np.add.at(sums, groups, values)
    return np.asarray((sums[groups].T / np.bincount(groups)[groups]).T)


def distinct_rows(columns: Sequence[Ints]) -> tuple[list[Ints], Ints]:
    """Of a table of whole numbers from 0: its different rows, sorted, and how often each occurs."""
    sizes = [int(column.max(initial=0)) + 1 for column in columns]
    if math.prod(sizes) >= 2**63:
        rows, counts = np.unique(np.column_stack(columns), axis=0, return_counts=True)
        return list(rows.T), counts
    # One number for each row sorts many times as fast.
    keys, counts = np.unique(np.ravel_multi_index(tuple(columns), sizes), return_counts=True)
    return list(np.unravel_index(keys, sizes)), counts


def repeats_an_item(rows: Ints | Floats) -> Mask:
    """Per row, whether it holds a number twice. Among questions, only an attention check does."""
    if rows.shape[1] > NARROW:
        ordered = np.sort(rows, axis=1)
        return np.asarray((ordered[:, 1:] == ordered[:, :-1]).any(axis=1))
    found = np.zeros(len(rows), bool)
    for one, other in combinations(rows.T, 2):
        found |= one == other
    return found


def scrambled(values: Any) -> Any:
    """A hash of each uint64. Multiplying spreads bits upwards, and shifting brings them down."""
    for _ in range(3):
        values = (values + 1) * np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
        values ^= values >> 32
    return values
