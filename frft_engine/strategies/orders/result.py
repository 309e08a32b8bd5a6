"""What a strategy for orders returns: the order so far, and the progress."""

from typing import NamedTuple

from frft_engine.common.arrays import Ints

SORTED = "sorted"  # the reason to stop when the order is known


class Order(NamedTuple):
    items: Ints  # first to last
    intervals: tuple[Ints, Ints] | None = None  # for each of them, the lowest and highest rank


class Outlook(NamedTuple):
    """A sorter's progress. It must be quick to compute, since apps ask after every answer."""

    questions_left: int | None
    tau: float | None = None
    noise: float | None = None
    lapse: float | None = None
