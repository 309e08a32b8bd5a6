"""The events of a session's log. Their names and the order of their fields are a stored format.

A new field goes last and has a default. A new kind of event is a new class here; a version that
does not know it refuses the log.
"""

from typing import Any, NamedTuple, get_args

from frft_engine.answers.kinds.base import Shown
from frft_engine.answers.table import FIT
from frft_engine.common.settings import Item
from frft_engine.engine.item_column import ItemColumn

NewJobs = ItemColumn | tuple[tuple[Any, ...], ...]  # single questions, or the fields of `SortJob`s


class Planned(NamedTuple):
    """The strategy made a plan. Jobs are numbered in the order of the log."""

    jobs: NewJobs


class Stopped(NamedTuple):
    reason: str
    estimate: float | None = None


class Sorted(NamedTuple):
    """What a sort that may change has returned: see `sortings`."""

    job: int
    order: tuple[int, ...] | None  # perhaps only the first few; None opens the sort again


class Asked(NamedTuple):
    """A question went out. Its id is its ordinal among these events."""

    job: int | None  # None for a question that no job waits on
    shown: Shown
    participant: str | None = None
    role: str = FIT
    time: int | None = None  # since 1970. All times and durations here are in milliseconds.


class Answered(NamedTuple):
    question: int
    choice: int
    participant: str | None = None
    response_time: int | None = None
    time: int | None = None


class Surplus(NamedTuple):
    """A late answer that is kept, but does not count."""

    question: int
    choice: int
    participant: str | None = None
    response_time: int | None = None
    time: int | None = None


class Released(NamedTuple):
    """The question's job is free to be offered again."""

    question: int


class Skipped(NamedTuple):
    question: int


class Withdrawn(NamedTuple):
    question: int


class Configured(NamedTuple):
    changes: dict[str, Any]


class Imported(NamedTuple):
    """An answer to a question that the session did not ask."""

    row: Shown
    participant: str | None = None
    role: str = FIT
    choice: int | None = None  # with the row, it gives the order in which the options were shown
    response_time: int | None = None


class Attached(NamedTuple):
    """A caller's own fact about a participant: see `Engine.attach`."""

    participant: str
    table: str
    entry: tuple[Any, ...]  # a key, and its value if the table has values


class Erased(NamedTuple):
    """Replaces an erased event, so that all other events keep their positions."""

    paid: bool = False  # the event was an answer, and still counts towards the budget


class Added(NamedTuple):
    """New items, which take the next indexes."""

    names: tuple[Item, ...]


class Described(NamedTuple):
    """Features, for the items that have none yet."""

    columns: int
    values: bytes  # row by row, as little-endian doubles
    titles: tuple[str, ...]  # of the columns, if they have any


class Retired(NamedTuple):
    """The whole set of retired items from now on. No question may show them."""

    items: tuple[int, ...]


RosterChange = Added | Described | Retired
Transition = Answered | Surplus | Released | Skipped | Withdrawn  # of a question that was asked
Event = (
    Planned
    | Stopped
    | Asked
    | Transition
    | Configured
    | Imported
    | Attached
    | Erased
    | RosterChange
    | Sorted
)
TYPES: tuple[Any, ...] = get_args(Event)
FIELDS_OF_ITEMS = "shown", "row"  # these hold as many items as a question shows
