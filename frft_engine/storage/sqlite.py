"""A log in an SQLite database: a row per event, each sealed with a checksum."""

import functools
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, compress, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import msgpack
import numpy as np

from frft_engine.engine.events import TYPES, Event
from frft_engine.engine.log import CODES, Log, Record
from frft_engine.engine.store import News, Position
from frft_engine.errors import StorageError
from frft_engine.settings import Settings
from frft_engine.storage import cache, codec
from frft_engine.storage.whereabouts import Whereabouts

APPLICATION_ID = int.from_bytes(b"FRFT")
SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {codec.FORMAT};
CREATE TABLE parts (name TEXT PRIMARY KEY, data BLOB NOT NULL, crc INTEGER NOT NULL);
CREATE TABLE events (number INTEGER PRIMARY KEY, data BLOB NOT NULL, crc INTEGER NOT NULL);
"""
# With NORMAL, a power cut can undo commits. On macOS, so can it after a plain fsync.
DURABLE = "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON;"
# Few enough to stay in the CPU's cache, and to be freed before the garbage collector sees them.
ROWS_AT_ONCE = 256
NOT_WRITTEN = "could not be written, and is as it was"
NOT_READ = "cannot be read as a study file"


@contextmanager
def explaining(path: Path, outcome: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise StorageError(f"{path} {outcome}: {error}") from error


def initialise(database: sqlite3.Connection, record: Record) -> None:
    database.executescript(DURABLE + SCHEMA)
    with database:
        _put(database, "settings", codec.encode_settings(record.settings))
        _put(database, "cache", cache.encode(record.memory))
        _insert(database, enumerate(record.log.events()))
    database.execute("PRAGMA journal_mode = WAL")


class SqliteStore:
    """A `Store`. Closing it also lets go of all that `held` holds."""

    def __init__(self, path: Path, database: sqlite3.Connection, held: ExitStack) -> None:
        self._path, self._database, self._held = path, database, held
        self._refusal: str | None = None
        database.executescript(DURABLE)
        if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise StorageError(f"{path} is not a study file of frft_engine")
        codec.check_format(str(path), database.execute("PRAGMA user_version").fetchone()[0])
        with codec.decoding(str(path)):
            self.settings: Settings = codec.decode_settings(self._part("settings"))
        self._whereabouts, self._was_gone = Whereabouts(path), False

    def check_writable(self) -> None:
        if self._refusal:
            raise StorageError(f"{self._path} {self._refusal}")

    @contextmanager
    def lock(self) -> Iterator[None]:
        if self._refusal or self._database.in_transaction:
            yield
            return
        if gone := self._gone():
            raise StorageError(
                f"{gone} was deleted, moved or replaced, so nothing more can be stored; put it "
                "back, or open the study again where it is now"
            )
        try:
            with explaining(self._path, NOT_WRITTEN):
                self._database.execute("BEGIN IMMEDIATE")
            yield
        finally:
            if not self._refusal:
                self._database.rollback()  # a write has committed by now

    def read(self, since: Position) -> News | None:
        if self._refusal:
            return None
        with explaining(self._path, NOT_READ), codec.decoding(str(self._path)), self._one_view():
            end = self._end()
            if end == since:
                return None
            start = since if since.generation == end.generation else Position(end.generation)
            query = "SELECT data, crc FROM events WHERE number >= ? ORDER BY number"
            log = _log_of(self._database.execute(query, (start.length,)), self.settings)
            if len(log) != end.length - start.length:
                raise ValueError("events are missing")
            memory = cache.decode(self._part("cache"), self.settings)
            return News(start, log, memory)

    def append(self, expected: Position, events: Sequence[Event], memory: Any = None) -> None:
        with self._writing(expected):
            _insert(self._database, enumerate(events, expected.length))
            if memory is not None:
                _put(self._database, "cache", cache.encode(memory))

    def amend(self, expected: Position, edits: Mapping[int, Event], memory: Any = None) -> None:
        with self._writing(expected):
            _insert(self._database, edits.items())
            _put(self._database, "cache", cache.encode(memory))
            _put(self._database, "generation", expected.generation + 1)

    def scrub(self) -> None:
        """Clear old content out of free pages and out of the write-ahead log."""
        self.check_writable()
        with explaining(self._path, "may still hold traces of what was erased; erase again"):
            self._database.execute("VACUUM")
            if self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("a reader is busy with it")

    def close(self, refusal: str = "is closed") -> None:
        if not self._refusal:
            self._gone()
        self._refusal = self._refusal or refusal
        self._held.close()

    def _gone(self) -> Path | None:
        """A file that has just moved is given its latest answers, out of the write-ahead log."""
        gone = self._whereabouts.gone()
        if gone and not self._was_gone:
            with suppress(sqlite3.Error):
                self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        self._was_gone = gone is not None
        return gone

    @contextmanager
    def _writing(self, expected: Position) -> Iterator[None]:
        self.check_writable()
        with self.lock(), explaining(self._path, NOT_WRITTEN), self._database:
            if self._end() != expected:
                raise StorageError(f"{self._path} has been written by another session meanwhile")
            yield

    @contextmanager
    def _one_view(self) -> Iterator[None]:
        """Of both tables, whatever a writer does meanwhile."""
        if self._database.in_transaction:
            yield
            return
        with self._database:
            self._database.execute("BEGIN")
            yield

    def _end(self) -> Position:
        (last,) = self._database.execute("SELECT max(number) FROM events").fetchone()
        return Position(self._part("generation") or 0, 0 if last is None else last + 1)

    def _part(self, name: str) -> Any:
        query = "SELECT data, crc FROM parts WHERE name = ?"
        rows = self._database.execute(query, (name,)).fetchall()
        return _unsealed(rows)[0] if rows else None


def _put(database: sqlite3.Connection, name: str, value: object) -> None:
    database.execute("REPLACE INTO parts VALUES (?, ?, ?)", (name, *_sealed(value)))


def _insert(database: sqlite3.Connection, events: Iterable[tuple[int, Event]]) -> None:
    rows = ((number, *_sealed(codec.encode_event(event))) for number, event in events)
    # Not `executemany`, which lets go of Python's lock for each row, and then has to queue for it.
    while some := list(islice(rows, ROWS_AT_ONCE)):
        places = ", ".join(["(?, ?, ?)"] * len(some))
        database.execute(f"REPLACE INTO events VALUES {places}", list(chain.from_iterable(some)))


def _sealed(value: object) -> tuple[bytes, int]:
    data = codec.pack(value)
    return data, zlib.crc32(data)


def _unsealed(rows: list[tuple[bytes, int]]) -> Any:
    """All at once, as the members of one msgpack array."""
    data, checksums = zip(*rows, strict=True)
    if tuple(map(zlib.crc32, data)) != checksums:
        raise ValueError("a checksum does not match")
    return codec.unpack(msgpack.Packer().pack_array_header(len(data)) + b"".join(data))


def _log_of(cursor: sqlite3.Cursor, settings: Settings) -> Log:
    codes = {name: CODES[event_type] for name, event_type in codec.EVENT_TYPES.items()}
    order = bytearray()
    stored: dict[Any, list[list[Any]]] = {}
    shared = functools.cache(lambda text: text)  # so that a participant's id is in memory once
    while rows := cursor.fetchmany(ROWS_AT_ONCE):
        events = _unsealed(rows)
        types = bytes(map(codes.__getitem__, map(itemgetter(0), events)))
        order += types
        for code in set(types):
            is_own = (np.frombuffer(types, np.uint8) == code).tobytes()
            _, *parts = zip(*compress(events, is_own), strict=True)
            columns = stored.setdefault(TYPES[code], [[] for _ in parts])
            for column, part in zip(columns, parts, strict=True):
                column += map(shared, part) if isinstance(part[0], str) else part
    tables = {each: codec.decode_table(each, stored[each], settings) for each in stored}
    return Log(bytes(order), tables)
