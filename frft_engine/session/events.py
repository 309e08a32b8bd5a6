"""The events of a session's log. Their names and the order of their fields are a stored format.

A new field goes last and has a default. A new kind of event, such as one that adds or retires
items, is a new class here; a version that does not know it refuses the log.
"""

from typing import Any, NamedTuple

from frft_engine.answers import FIT
from frft_engine.strategies.protocol import Job


class Planned(NamedTuple):
    """The strategy took a step. Jobs are numbered in the order of the log."""

    jobs: tuple[Job, ...]


class Stopped(NamedTuple):
    reason: str
    estimate: float | None = None


class Asked(NamedTuple):
    """A question went out. Its id is its ordinal among these events."""

    job: int | None  # None for a question that no job waits on
    head: int
    left: int
    right: int
    participant: str | None = None
    role: str = FIT
    time: int | None = None  # like all times here, in milliseconds; this one since 1970


class Answered(NamedTuple):
    question: int
    chose_left: bool
    participant: str | None = None
    response_time: int | None = None
    time: int | None = None


class Released(NamedTuple):
    """The question's job is free to be offered again. A late answer is still kept."""

    question: int


class Skipped(NamedTuple):
    question: int


class Withdrawn(NamedTuple):
    question: int


class Configured(NamedTuple):
    changes: dict[str, Any]


class Imported(NamedTuple):
    """An answer from before the session."""

    head: int
    winner: int
    loser: int
    participant: str | None = None


class Noted(NamedTuple):
    """A step in someone's taking part, such as giving consent."""

    participant: str
    note: str
    time: int | None = None


Event = (
    Planned
    | Stopped
    | Asked
    | Answered
    | Released
    | Skipped
    | Withdrawn
    | Configured
    | Imported
    | Noted
)
