"""What the stores on SQLite and on PostgreSQL have in common."""

import os
from abc import ABC, abstractmethod

from frft_engine.common.errors import StorageError
from frft_engine.common.settings import Settings
from frft_engine.engine.engine import Engine
from frft_engine.engine.log import Record
from frft_engine.engine.store import Position, Store
from frft_engine.storage import codec

UNREAD = Position(generation=-1)  # a position behind every log, so that a read gives all of it
WAIT_SECONDS = 60  # for another writer to finish its turn
NOT_WRITTEN = "could not be written, and is as it was"
EXISTS = "exists already; open it, or choose another name"


class StudyExists(StorageError):
    """A study cannot be created, because its file or name is taken."""


class DatabaseStore(Store, ABC):
    """A store with a connection. Once closed, it refuses to write and finds nothing new to read."""

    settings: Settings

    def __init__(self, name: str, shared: bool) -> None:
        self.name, self.shared = name, shared
        self._refusal: str | None = None
        self._process = os.getpid()

    def check_writable(self) -> None:
        if self._refusal:
            raise StorageError(f"{self.name} {self._refusal}")

    def close(self, refusal: str = "is closed") -> None:
        if not self._refusal and not self._is_inherited():
            self._disconnect()
        self._refusal = self._refusal or refusal

    @abstractmethod
    def _disconnect(self) -> None: ...

    def _is_inherited(self) -> bool:
        return self.shared and os.getpid() != self._process

    def _check_own(self) -> None:
        """Refuse a connection inherited by a fork: both processes would use it and its lock."""
        if self._is_inherited():
            raise StorageError(
                f"{self.name} was opened before this process was forked; open it in each worker"
            )

    def _overtaken(self) -> StorageError:
        return StorageError(f"{self.name} has been written by another session meanwhile")


def engine_on(store: DatabaseStore, *, readonly: bool = False) -> Engine:
    """Load the store's log into an engine. With `readonly`, close the store afterwards."""
    try:
        news = store.read(UNREAD)
        assert news
        record = Record(store.settings, news.log, news.memory)
        with codec.decoding(store.name):
            engine = Engine(record, store, news.start.generation)
    except BaseException:
        store.close()
        raise
    if readonly:
        store.close("was opened read-only")
    return engine
