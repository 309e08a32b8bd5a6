"""Transactions, which keep a state in memory in step with its store.

A writer takes the store's lock, catches up on what others have written, decides, and appends.
"""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from frft_engine.common.errors import FrftError
from frft_engine.engine import erasure
from frft_engine.engine import events as ev
from frft_engine.engine.log import Log, Record
from frft_engine.engine.state import State
from frft_engine.engine.store import Claims, Position, Store

T = TypeVar("T")

# Events after which a plan under way is stale.
OUTDATING = ev.Planned, ev.Sorted, ev.Imported, ev.Configured, ev.Added, ev.Retired
FAR_BEHIND = 5000  # events; a writer this far behind catches up before it takes the store's lock


class Journal:
    """A state, the strategy's memory and an optional store. `Engine` gives the locking rules."""

    def __init__(self, record: Record, store: Store | None = None, generation: int = 0) -> None:
        self.lock = threading.RLock()
        self.epoch = 0  # grows whenever a plan under way becomes stale
        self.generation = generation  # changes whenever the log is rewritten
        self.claims = Claims(self.lock, store)
        self.is_stored = store is not None
        self.is_shared = store is not None and store.shared
        # Called after catching up, with the participants that other processes wrote about, in
        # order; or with None if they rewrote the log.
        self.on_news: Callable[[list[str] | None], None] | None = None
        self._store, self._first_settings = store, record.settings
        self._in_transaction = self._is_current = False
        self._load(record.log, record.memory)

    def _load(self, log: Log, memory: Any) -> None:
        self.state = State(self._first_settings, log)
        self.memory = memory or self.state.strategy.memory()
        self.epoch += 1

    def record(self) -> Record:
        with self.lock:
            return Record(self._first_settings, self.state.log.copy(), self.memory)

    def secret(self, proposal: str) -> str:
        """A secret that all processes of a shared store agree on: the first that was proposed."""
        with self.lock:
            return self._store.secret(proposal) if self._store and self.is_shared else proposal

    def now(self) -> int | None:
        """Milliseconds since 1970; None without a store, so that such a session is repeatable."""
        return time.time_ns() // 10**6 if self._store else None

    def close(self) -> None:
        with self.lock:
            if self._store:
                self._store.close()

    @contextmanager
    def current(self) -> Iterator[State]:
        """Catch up on what other processes have written, and hold the lock for the block."""
        with self.lock:
            was_current = self._is_current
            if self._store and self.is_shared and not (was_current or self._in_transaction):
                self._catch_up(self._store)
            try:
                self._is_current = True
                yield self.state
            finally:
                self._is_current = was_current

    def transaction(self, work: Callable[..., T], *arguments: Any) -> T:
        """Run `work`, and store what it appends in one commit, or else undo it in memory too.

        Transactions nest. Hand out results only after the outermost has ended, so that nobody sees
        the effect of an event that is not on disk.
        """
        with self.lock:
            if self._in_transaction:
                return work(*arguments)
            if self._store is None:
                return self._all_or_nothing(work, arguments)
            with self._turn_to_write():
                return self._all_or_nothing(work, arguments)

    def append(self, *events: ev.Event) -> None:
        """Log and apply events, inside a transaction."""
        assert self._in_transaction
        if events:
            self.check_writable()
        for event in events:
            self._apply(event)

    def check_writable(self) -> None:
        if self._store:
            self._store.check_writable()

    def amend(self, edits_to: Callable[[State], Mapping[int, ev.Event]]) -> None:
        """Replace events by position, for an erasure. Nothing else rewrites the log."""
        with self.lock:
            assert not self._in_transaction
            with self._turn_to_write():
                if edits := edits_to(self.state):
                    log = self.state.log.amended(edits)
                    memory = erasure.memory_after(self.state, log, self.memory)
                    if self._store:
                        self._store.amend(self._position(), edits, memory)
                    self._load(log, memory)
                    self.generation += 1
            if self._store:  # even without edits, since scrubbing may have failed the last time
                self._store.scrub()

    def _position(self) -> Position:
        return Position(self.generation, len(self.state.log))

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        """Lock the store for the block, and catch up on it."""
        if self._store is None:
            yield
            return
        while True:
            with self._store.lock() as end:
                position = self._position()
                if end is None or _is_near(position, end):
                    if end != position:
                        self._catch_up(self._store)
                    yield
                    return
            self._catch_up(self._store)

    def _all_or_nothing(self, work: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        log, memory = self.state.log, self.memory
        length = len(log)
        try:
            self._in_transaction = True
            result = work(*arguments)
            if self._store and len(log) > length:
                start, events = Position(self.generation, length), list(log.events(length))
                self._store.append(start, events, None if self.memory is memory else self.memory)
            self.state.commit()
        except BaseException as error:
            self._roll_back(length, memory, error)
            raise
        finally:
            self._in_transaction = False
        return result

    def _apply(self, event: ev.Event) -> None:
        self.state.apply(event)
        # An undo changes one answer. A sort depends on it, but a plan of single questions must
        # outlast it, or a crowd that may undo would never get one.
        turns_a_sort_back = type(event) is ev.Withdrawn and self.state.strategy.plans_sorts
        if type(event) in OUTDATING or turns_a_sort_back:
            self.epoch += 1

    def _catch_up(self, store: Store) -> None:
        position = self._position()
        if (news := store.read(position)) is None:
            return
        if news.start != position:
            self._load(news.log, news.memory)
            self.generation = news.start.generation
            if self.on_news:
                self.on_news(None)
            return
        try:
            for event in news.log.events():
                self._apply(event)
        except BaseException as error:
            self._roll_back(position.length, self.memory, error)
            raise
        self.state.commit()
        self.memory = news.memory or self.memory
        if self.on_news:
            self.on_news(_participants_in(news.log))

    def _roll_back(self, length: int, memory: Any, cause: BaseException) -> None:
        if len(self.state.log) == length:
            return
        self.epoch += 1
        if isinstance(cause, FrftError):
            self.state.roll_back(length)
            self.memory = memory
        else:  # Ctrl-C or a fault, either of which can land in the middle of an event
            self.state.log.truncate(length)
            self._load(self.state.log, memory)


def _participants_in(log: Log) -> list[str]:
    named = (e for e in log.events() if isinstance(e, ev.Asked | ev.Answered | ev.Attached))
    return list(dict.fromkeys(event.participant for event in named if event.participant))


def _is_near(position: Position, end: Position) -> bool:
    return end.generation == position.generation and end.length < position.length + FAR_BEHIND
