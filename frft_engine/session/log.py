"""The log, which is all that is stored of a session, and the state that follows from it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from frft_engine.session.events import Event
from frft_engine.session.state import State
from frft_engine.settings import Settings
from frft_engine.strategies.protocol import Cache


class Record(NamedTuple):
    """Everything that a session is."""

    settings: Settings  # as at the start; Configured events hold the changes
    events: list[Event]
    cache: Cache


class Store(Protocol):
    """A log's durable home. Each call is all or nothing."""

    def check_writable(self) -> None: ...
    def write(self, start: int, events: Sequence[Event], cache: Cache | None) -> None: ...
    def scrub(self) -> None: ...
    def close(self) -> None: ...


class Log:
    def __init__(self, record: Record, store: Store | None = None) -> None:
        self._settings, self.events, self.cache = record
        self.state = State(self._settings, self.events)
        self._store, self._in_transaction = store, False

    def record(self) -> Record:
        return Record(self._settings, self.events.copy(), self.cache)

    def now(self) -> int | None:
        """Only a study file keeps times, so that a session in memory follows from its calls."""
        return time.time_ns() // 10**6 if self._store else None

    def append(self, *events: Event, cache: Cache | None = None) -> None:
        """A plan's cache goes in with its event."""
        if self._store:
            self._store.check_writable()
        with self.transaction():
            self.events += events
            self.cache = self.cache if cache is None else cache
            for event in events:
                self.state.apply(event)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """What is appended inside is stored in one commit, or else is undone in memory too.

        So nobody sees the effect of an event that is not on disk, provided that results are
        handed out only after the outermost transaction has ended.
        """
        if self._in_transaction:
            yield
            return
        start, cache = len(self.events), self.cache
        try:
            self._in_transaction = True
            yield
            if self._store and len(self.events) > start:
                new_cache = None if self.cache is cache else self.cache
                self._store.write(start, self.events[start:], new_cache)
        except BaseException:  # Ctrl-C too, which can land in the middle of a transition
            if len(self.events) > start:
                del self.events[start:]
                self.cache, self.state = cache, State(self._settings, self.events)
            raise
        finally:
            self._in_transaction = False

    def rewrite(self, record: Record) -> None:
        """The one exception to appending: erasing someone. It leaves no trace of the old log."""
        state = State(self._settings, record.events)
        if self._store:
            self._store.check_writable()
            self._store.write(0, record.events, record.cache)
        self.events, self.cache, self.state = record.events, record.cache, state
        if self._store:
            self._store.scrub()

    def close(self) -> None:
        if self._store:
            self._store.close()
