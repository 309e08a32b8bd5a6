"""What a strategy that learns an order has to show."""

from typing import NamedTuple

from frft_engine.common.arrays import Ints

SORTED = "sorted"  # the reason to stop when the order is known


class Order(NamedTuple):
    items: Ints  # first to last
    intervals: tuple[Ints, Ints] | None = None  # for each of them, the lowest and highest rank


class Outlook(NamedTuple):
    """How far the work has come. It must be quick to tell, since apps ask after every answer."""

    questions_left: int | None
    tau: float | None = None
    noise: float | None = None
    lapse: float | None = None
