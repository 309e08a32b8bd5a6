"""What the engine needs of storage. tests/storage/test_contract.py checks each store against it."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol

from frft_engine.engine.events import Event
from frft_engine.engine.log import Log

PLANNING = "planning"  # the claim on making the next plan


class Position(NamedTuple):
    """The end of a log, as some process last saw it."""

    generation: int = 0  # counts the times that the log was amended
    length: int = 0


class News(NamedTuple):
    """What has been written since a position."""

    start: Position  # where the reader was; or the start of the log, if that has been amended
    log: Log  # the events from there on
    memory: Any  # as last stored; it may be None if the events hold no plan and no stop


class Store(Protocol):
    """A durable log. Each call is atomic, and raises StorageError if it fails.

    After ConnectionLost, a write may or may not have been stored. The next `read` tells which.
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
        """Remove the bytes that amended events have left on disk."""

    def claim(self, name: str) -> bool:
        """Take a piece of work, unless another process has it. A claim ends with its process."""

    def let_go(self, name: str) -> None:
        """Give up a claim. This never fails."""

    def secret(self, proposal: str) -> str:
        """The first secret that any process proposed. It is kept beside the log, and not copied."""

    def close(self) -> None: ...


class Claims:
    """Named locks on work that only one thread of one process should do, such as a paid question.

    A claim ends with its process, so another can take over. Claims only save work: the log stays
    right even if two holders do the same.
    """

    def __init__(self, lock: AbstractContextManager[object], store: Store | None) -> None:
        self._lock, self._store = lock, store
        self._held: set[str] = set()

    def take(self, name: str) -> bool:
        with self._lock:
            if name in self._held or (self._store and not self._store.claim(name)):
                return False
            self._held.add(name)
            return True

    def let_go(self, name: str) -> None:
        with self._lock:
            self._held.remove(name)
            if self._store:
                self._store.let_go(name)

    def is_taken(self, name: str) -> bool:
        with self._lock:
            if not self.take(name):
                return True
            self.let_go(name)
            return False
