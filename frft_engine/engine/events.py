"""The events of a session's log. Their names and the order of their fields are a stored format.

A new field goes last and has a default. A new kind of event is a new class here; a version that
does not know it refuses the log.
"""

from typing import Any, NamedTuple, get_args

from frft_engine.answers.kinds.base import Shown
from frft_engine.answers.table import FIT
from frft_engine.common.settings import Item

ONE = "one"  # in the place of a sort's name, marks a job that is a single question


class Planned(NamedTuple):
    """The strategy took a step. Jobs are numbered in the order of the log."""

    # Each has the fields of a `SortJob`, or is (ONE, first item, others).
    jobs: tuple[tuple[Any, ...], ...]


class Stopped(NamedTuple):
    reason: str
    estimate: float | None = None


class Asked(NamedTuple):
    """A question went out. Its id is its ordinal among these events."""

    job: int | None  # None for a question that no job waits on
    shown: Shown
    participant: str | None = None
    role: str = FIT
    time: int | None = None  # like all times here, in milliseconds; this one since 1970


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
    """An answer from before the session."""

    row: Shown
    participant: str | None = None
    role: str = FIT
    choice: int | None = None  # which, with the row, tells how the question was laid out


class Noted(NamedTuple):
    """A step in someone's taking part, such as giving consent."""

    participant: str
    note: str
    time: int | None = None


class Tagged(NamedTuple):
    """A fact about someone, such as a field of the address that they came by."""

    participant: str
    name: str
    value: str


class Unshown(NamedTuple):
    """Someone's browser could not show this item."""

    participant: str
    item: int


class Erased(NamedTuple):
    """It stands in the place of an event that was erased, so that all others keep theirs."""

    paid: bool = False  # it was an answer, which goes on using up the budget


class Added(NamedTuple):
    """New items, which take the next indexes."""

    names: tuple[Item, ...]


class Described(NamedTuple):
    """Features, for the items that have none yet."""

    columns: int
    values: bytes  # row by row, as little-endian doubles
    titles: tuple[str, ...]  # of the columns, if they have any


class Retired(NamedTuple):
    """From now on, these are all the items that no question may show."""

    items: tuple[int, ...]


RosterChange = Added | Described | Retired
Transition = Answered | Surplus | Released | Skipped | Withdrawn  # of a question that was asked
Personal = Noted | Tagged | Unshown
Event = (
    Planned
    | Stopped
    | Asked
    | Transition
    | Configured
    | Imported
    | Personal
    | Erased
    | RosterChange
)
TYPES: tuple[Any, ...] = get_args(Event)
FIELDS_OF_ITEMS = "shown", "row"  # these hold as many items as a question shows
