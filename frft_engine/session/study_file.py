"""A session in an SQLite file. docs/storage.md describes the format."""

import os
import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from frft_engine.errors import StorageError
from frft_engine.session import codec
from frft_engine.session.events import Event
from frft_engine.session.log import Log, Record
from frft_engine.strategies.protocol import Cache

SIGNATURE = b"SQLite format 3\0"
APPLICATION_ID = int.from_bytes(b"FRFT")
SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {codec.FORMAT};
CREATE TABLE parts (name TEXT PRIMARY KEY, data BLOB NOT NULL, crc INTEGER NOT NULL);
CREATE TABLE events (number INTEGER PRIMARY KEY, data BLOB NOT NULL, crc INTEGER NOT NULL);
"""


class StudyFile:
    def __init__(
        self, path: Path, database: sqlite3.Connection, held: ExitStack, readonly: bool
    ) -> None:
        self._path, self._database, self._held = path, database, held
        self._refusal = "was opened read-only" if readonly else None

    def check_writable(self) -> None:
        if self._refusal:
            raise StorageError(f"{self._path} {self._refusal}")

    def write(self, start: int, events: Sequence[Event], cache: Cache | None) -> None:
        with _explaining(self._path, "could not be written, and is as it was"):
            _write(self._database, start, events, cache)

    def scrub(self) -> None:
        """Clear old content out of free pages and out of the write-ahead log."""
        with _explaining(self._path, "may still hold traces of what was erased; erase again"):
            self._database.execute("VACUUM")
            if self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("a reader is busy with it")

    def close(self) -> None:
        self._refusal = self._refusal or "is closed"
        self._held.close()


def create(path: Path, record: Record) -> Log:
    with _explaining(path, "could not be created"), ExitStack() as held:
        if not path.parent.is_dir():
            raise StorageError(f"cannot create {path}: there is no folder {path.parent}")
        _lock(path, held)
        if path.exists():
            raise StorageError(f"{path} exists already; open it, or choose another name")
        if _beside(path, "-wal").exists():
            raise StorageError(
                f"{_beside(path, '-wal')} may hold answers of a study that was moved away; put it "
                "beside that study, or delete it"
            )
        # Built aside and then renamed, so that the name never stands for half a study.
        draft = _beside(path, ".part")
        held.callback(draft.unlink, missing_ok=True)
        draft.unlink(missing_ok=True)
        with closing(sqlite3.connect(draft)) as database:
            database.executescript(SCHEMA)
            database.execute(
                "INSERT INTO parts VALUES ('settings', ?, ?)", _sealed(vars(record.settings))
            )
            _write(database, 0, record.events, record.cache)
            database.execute("PRAGMA journal_mode = WAL")
        draft.rename(path)
    return load(path, readonly=False)


def load(path: Path, *, readonly: bool) -> Log:
    if not path.is_file():
        raise StorageError(f"there is no study file {path}")
    with _explaining(path, "cannot be read as a study file"), ExitStack() as held:
        if not readonly:
            _lock(path, held)
        database = held.enter_context(closing(_connect(path)))
        database.execute("PRAGMA synchronous = FULL")  # with NORMAL, a power cut can undo commits
        record = _read(database, path)
        store = StudyFile(path, database, held.pop_all(), readonly)
    try:
        with codec.decoding(str(path)):
            return Log(record, store)
    except BaseException:
        store.close()
        raise
    finally:
        if readonly:
            store.close()


def _connect(path: Path) -> sqlite3.Connection:
    # Readers too ask for write access where they can, or the last one could not tidy up the log.
    mode = "rw"
    if not os.access(path, os.W_OK) or not os.access(path.resolve().parent, os.W_OK):
        mode = "ro" if _beside(path, "-wal").exists() else "ro&immutable=1"
    uri = f"{path.resolve().as_uri()}?mode={mode}"
    return sqlite3.connect(uri, uri=True, check_same_thread=False)  # the session has a lock


def _lock(path: Path, held: ExitStack) -> None:
    """The system's own lock, which ends with the process that holds it."""
    try:
        held.enter_context(FileLock(_beside(path, ".lock"), timeout=0, thread_local=False))
    except Timeout:
        raise StorageError(
            f"{path} is being written by another session; close that one, or open it read-only"
        ) from None


def _beside(path: Path, suffix: str) -> Path:
    return Path(f"{path.resolve()}{suffix}")


@contextmanager
def _explaining(path: Path, outcome: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise StorageError(f"{path} {outcome}: {error}") from error


def _write(
    database: sqlite3.Connection, start: int, events: Sequence[Event], cache: Cache | None
) -> None:
    rows = ((number, *_sealed((type(e).__name__, *e))) for number, e in enumerate(events, start))
    with database:
        # An interrupt just after a commit can leave events that their caller saw fail.
        database.execute("DELETE FROM events WHERE number >= ?", (start,))
        database.executemany("INSERT INTO events VALUES (?, ?, ?)", rows)
        if cache is not None:
            database.execute(
                "REPLACE INTO parts VALUES ('cache', ?, ?)", _sealed(codec.encode_cache(cache))
            )


def _read(database: sqlite3.Connection, path: Path) -> Record:
    if database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise StorageError(f"{path} is not a study file of frft_engine")
    codec.check_format(str(path), database.execute("PRAGMA user_version").fetchone()[0])
    with database:
        database.execute("BEGIN")  # one view of both tables, whatever a writer does meanwhile
        parts = database.execute("SELECT name, data, crc FROM parts").fetchall()
        rows = database.execute("SELECT number, data, crc FROM events ORDER BY number").fetchall()
    with codec.decoding(str(path)):
        if rows and rows[-1][0] != len(rows) - 1:
            raise ValueError("events are missing")
        part = {name: sealed for name, *sealed in parts}
        settings = codec.decode_settings(_unsealed(*part["settings"]))
        decoded = (_unsealed(data, crc) for _, data, crc in rows)
        events = [codec.decode_event(kind, fields) for kind, *fields in decoded]
        return Record(settings, events, codec.decode_cache(_unsealed(*part["cache"]), settings))


def _sealed(value: object) -> tuple[bytes, int]:
    data = codec.pack(value)
    return data, zlib.crc32(data)


def _unsealed(data: bytes, crc: int) -> Any:
    if zlib.crc32(data) != crc:
        raise ValueError("a checksum does not match")
    return codec.unpack(data)
