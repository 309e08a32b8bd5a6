"""An order of items, participants and answers that depends on no name and on no row's place.

Random starts and folds are dealt by position. Dealt in this order, they give the same map and the
same verdicts however the answers were written down. It is found by colour refinement (Weisfeiler
and Leman, 1968): an answer's hash is made from its items', and an item's or a participant's from
those of their answers.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from frft_engine.common.arrays import Ints
from frft_engine.models.features import Features
from frft_engine.models.maps.data import Data

MOST_ROUNDS = 6  # a few answers per item settle it in two
TIE_BITS = 16

Hashes = NDArray[np.uint64]


class Canonical(NamedTuple):
    data: Data
    items: Ints  # for each of its items, the index that it had
    rows: Ints  # and for each of its answers

    @property
    def places(self) -> Ints:
        """For each item as it was given, its index here."""
        return np.argsort(self.items)


def canonical(data: Data) -> Canonical:
    """Items that the answers and features cannot tell apart stay in the order that they had."""
    items, rows = np.zeros(data.n, np.uint64), np.zeros(len(data), np.uint64)
    columns, distinct = data.rows.T.astype(np.intp), 0
    for _ in range(MOST_ROUNDS):
        items = _mixed(items)
        for place, column in enumerate(columns):
            np.add.at(items, column, _mixed(rows + np.uint64(place)))
        for column in columns:
            rows = _mixed(rows + items[column])
        before, distinct = distinct, len(np.unique(items))
        if distinct in (before, data.n):
            break
    people, layouts = np.zeros(len(data.names), np.uint64), data.shown_first.astype(np.uint64)
    np.add.at(people, data.who, _mixed(rows + layouts))
    # Who gave an answer, and in what layout, only orders those that are otherwise the same.
    rows = (rows << TIE_BITS) + (_mixed(people[data.who] + layouts) >> (64 - TIE_BITS))

    features = data.features
    tie_break = np.zeros(data.n) if features is None else _weighted_sums(features.values)
    by_item, by_person = np.lexsort((tie_break, items)), np.argsort(people, kind="stable")
    by_row = np.argsort(rows)
    ordered = Data(
        data.kind,
        data.n,
        np.argsort(by_item).astype(data.rows.dtype)[data.rows[by_row]],
        data.shown_first[by_row],
        np.argsort(by_person)[data.who[by_row]],
        tuple(data.names[at] for at in by_person),
        features and Features(features.values[by_item], features.titles),
    )
    return Canonical(ordered, by_item, by_row)


def _weighted_sums(values: NDArray[np.floating]) -> NDArray[np.floating]:
    """A number per row, which differs between rows that differ."""
    return np.asarray(values @ (np.cos(np.arange(values.shape[1])) / values.shape[1]))


def _mixed(values: Hashes) -> Hashes:
    """A hash of each: times 2⁶⁴ over the golden ratio, with the high bits folded in."""
    values = (values + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    return values ^ (values >> np.uint64(29))
