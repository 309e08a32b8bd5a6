"""What the engine needs of a log's durable home. tests/storage/test_contract.py holds the rules."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from frft_engine.engine.events import Event
from frft_engine.engine.log import Log


class Position(NamedTuple):
    generation: int = 0  # counts the times that the log was amended
    length: int = 0


class News(NamedTuple):
    start: Position  # where the reader was; or the start of the log, if that has been amended
    log: Log  # the events from there on
    memory: Any  # as last stored; None may stand for it if the events hold no plan and no stop


class Store(Protocol):
    """Each call is all or nothing, and raises StorageError if it is nothing.

    After ConnectionLost, only the next `read` tells which of the two it was.
    """

    shared: bool  # may other processes write to it too?

    def check_writable(self) -> None: ...

    def lock(self) -> AbstractContextManager[Position | None]:
        """Keeps other writers out, up to the end of the block or the first write in it.

        Gives the end of the log; None once the store is closed.
        """

    def read(self, since: Position) -> News | None:
        """None if nothing has happened since."""

    def append(self, expected: Position, events: Sequence[Event], memory: Any = None) -> None:
        """Fails if the log does not end at `expected`. Without a memory, the stored one stays."""

    def amend(self, expected: Position, edits: Mapping[int, Event], memory: Any = None) -> None:
        """As `append`, but by position. It drops the stored memory, and starts a new generation."""

    def scrub(self) -> None:
        """Remove what traces the events that were amended have left."""

    def claim(self, name: str) -> bool:
        """Take a piece of work, unless another process has it. A claim ends with its process."""

    def let_go(self, name: str) -> None:
        """Of a claim. This never fails."""

    def secret(self, proposal: str) -> str:
        """The first that any process proposed. It is kept beside the log, and is in no copy."""

    def close(self) -> None: ...
