"""A state that is kept in step with a store, by transactions.

A writer takes the store's lock, catches up on what others have written, decides, and appends.
"""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import Any, TypeVar

from frft_engine.engine import events as ev
from frft_engine.engine.log import Log, Record
from frft_engine.engine.state import State
from frft_engine.engine.store import Position, Store
from frft_engine.errors import FrftError

T = TypeVar("T")

# Events after which a plan under way is stale.
OUTDATING = ev.Planned, ev.Withdrawn, ev.Configured, ev.Added, ev.Retired


class Journal:
    """Any thread may call it, and may read `state` and `memory` under `lock`."""

    def __init__(self, record: Record, store: Store | None = None, generation: int = 0) -> None:
        self.lock = threading.RLock()
        self.epoch = 0  # grows whenever a plan under way becomes stale
        self._store, self._generation = store, generation
        self._first_settings, self._in_transaction = record.settings, False
        self._load(record.log, record.memory)

    def _load(self, log: Log, memory: Any) -> None:
        self.state = State(self._first_settings, log)
        self.memory = memory or self.state.strategy.memory()
        self.epoch += 1

    def record(self) -> Record:
        with self.lock:
            return Record(self._first_settings, self.state.log.copy(), self.memory)

    def now(self) -> int | None:
        """Only a stored session keeps times, so that one in memory follows from its calls."""
        return time.time_ns() // 10**6 if self._store else None

    def close(self) -> None:
        with self.lock:
            if self._store:
                self._store.close()

    def transaction(self, work: Callable[..., T], *arguments: Any) -> T:
        """What `work` appends is stored in one commit, or else is undone in memory too.

        So nobody sees the effect of an event that is not on disk, provided that results are
        handed out only after the outermost transaction has ended.
        """
        with self.lock:
            if self._in_transaction:
                return work(*arguments)
            if self._store is None:
                return self._all_or_nothing(work, arguments)
            with self._store.lock():
                self._catch_up(self._store)
                return self._all_or_nothing(work, arguments)

    def append(self, *events: ev.Event) -> None:
        """Inside a transaction."""
        assert self._in_transaction
        if events and self._store:
            self._store.check_writable()
        for event in events:
            self._apply(event)

    def amend(
        self,
        edits_to: Callable[[State], Mapping[int, ev.Event]],
        memory_after: Callable[[State, Log, Any], Any],
    ) -> None:
        """The one exception to appending: put other events in the place of some."""
        with self.lock:
            assert not self._in_transaction
            with self._store.lock() if self._store else nullcontext():
                if self._store:
                    self._catch_up(self._store)
                if edits := edits_to(self.state):
                    log = self.state.log.amended(edits)
                    memory = memory_after(self.state, log, self.memory)
                    if self._store:
                        end = Position(self._generation, len(self.state.log))
                        self._store.amend(end, edits, memory)
                    self._load(log, memory)
                    self._generation += 1
            if self._store:  # in either case, since this step may have failed the last time
                self._store.scrub()

    def _all_or_nothing(self, work: Callable[..., T], arguments: tuple[Any, ...]) -> T:
        log, memory = self.state.log, self.memory
        length = len(log)
        try:
            self._in_transaction = True
            result = work(*arguments)
            if self._store and len(log) > length:
                start, events = Position(self._generation, length), list(log.events(length))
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
        if type(event) in OUTDATING:
            self.epoch += 1

    def _catch_up(self, store: Store) -> None:
        position = Position(self._generation, len(self.state.log))
        if (news := store.read(position)) is None:
            return
        if news.start != position:
            self._load(news.log, news.memory)
            self._generation = news.start.generation
            return
        try:
            for event in news.log.events():
                self._apply(event)
        except BaseException as error:
            self._roll_back(position.length, self.memory, error)
            raise
        self.state.commit()
        self.memory = news.memory or self.memory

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
