"""`ItemColumn`: the items of many questions, at four bytes each and with no object per question."""

import copy
from array import array
from collections.abc import Iterator, Sequence

import numpy as np

from frft_engine.common.arrays import Ints


class ItemColumn:
    """A list of equally long tuples of items, held in one flat array. Rows count from 0 only."""

    def __init__(self, places: Sequence[Sequence[int]] = ()) -> None:
        """From what `places` returns."""
        self.width, self.flat = len(places), array("i")
        if places:
            self.flat.frombytes(np.column_stack([array("i", each) for each in places]).tobytes())

    def __len__(self) -> int:
        return len(self.flat) // (self.width or 1)

    def __getitem__(self, row: int) -> tuple[int, ...]:
        return tuple(self.flat[row * self.width : (row + 1) * self.width])

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        return zip(*self.places(), strict=True)

    def __delitem__(self, tail: slice) -> None:
        del self.flat[tail.start * self.width :]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ItemColumn) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"ItemColumn({self.places()})"

    def append(self, items: tuple[int, ...]) -> None:
        self.width = len(items)
        self.flat.extend(items)

    def extend(self, other: "ItemColumn") -> None:
        if other.width != self.width:
            raise ValueError(f"a question shows {other.width} items, not {self.width}")
        self.flat += other.flat

    def copy(self) -> "ItemColumn":
        return copy.deepcopy(self)

    def taken(self, rows: Ints) -> "ItemColumn":
        if not len(rows):
            return ItemColumn()
        column = self.copy()
        flat = np.array(self.flat, np.intc).reshape(-1, self.width)[rows]
        column.flat = array("i", flat.tobytes())
        return column

    def places(self) -> list[list[int]]:
        """All first items, all second items, and so on."""
        return [self.flat[place :: self.width].tolist() for place in range(self.width)]

    def since(self, row: int) -> Ints:
        """The items from this row on, in one flat array."""
        return np.array(self.flat[row * self.width :])
