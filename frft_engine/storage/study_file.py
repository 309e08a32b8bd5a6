"""A study file: a session's log in an SQLite database. docs/storage.md has the format.

Each write is one durable transaction. The system lets a program write on to a file that was deleted
or moved, so each write first checks that the study's files are still the ones that were opened.

SQLite before 3.51.3 has the WAL-reset bug (sqlite.org/wal.html#walresetbug). If one connection
starts a checkpoint just as another's commit resets the write-ahead log, the new pages are marked as
copied, and never reach the file. SQLite's own write lock does not prevent that: a commit's
automatic checkpoint runs after the lock is released, and `wal_checkpoint` goes on without the lock
if it is busy. Here a checkpoint and another connection's commit never overlap:

- A writer commits, vacuums and checkpoints only inside `Locks.turn`, which one has at a time.
- A reader, such as the source of a copy, does none of these.
- Closing checkpoints only under SQLite's exclusive lock, when no other connection is open.
"""

import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from frft_engine.common.errors import StorageError
from frft_engine.engine.events import Event
from frft_engine.engine.log import Record
from frft_engine.engine.store import News, Position
from frft_engine.storage import cache, codec, rows
from frft_engine.storage.base import EXISTS, NOT_WRITTEN, WAIT_SECONDS, DatabaseStore, StudyExists
from frft_engine.storage.locks import TRY_EVERY, Locks, beside, identity

SIGNATURE = b"SQLite format 3\0"
APPLICATION_ID = int.from_bytes(b"FRFT")
SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {codec.FORMAT};
CREATE TABLE parts (name TEXT PRIMARY KEY, data BLOB NOT NULL, crc INTEGER NOT NULL);
CREATE TABLE events (number INTEGER PRIMARY KEY, data BLOB NOT NULL, crc INTEGER NOT NULL);
"""
# With NORMAL, a power cut can undo commits. On macOS, so can it after a plain fsync.
DURABLE = "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON;"
BUSY_SECONDS = 5  # how long a statement waits for a reader or a checkpoint
NOT_READ = "cannot be read as a study file"


def create(path: Path, record: Record, *, shared: bool = False) -> "SqliteStore":
    if not path.parent.is_dir():
        raise StorageError(f"cannot create {path}: there is no folder {path.parent}")
    locks = Locks(path, shared)
    with explaining(path, "could not be created"), locks.entering():
        if path.exists():
            raise StudyExists(f"{path} {EXISTS}")
        if beside(path, "-wal").exists():
            raise StorageError(
                f"{beside(path, '-wal')} may hold answers of a study that was moved away; put it "
                "beside that study, or delete it"
            )
        # Build it under another name and rename it, so that a crash leaves no half-made study.
        draft = beside(path, ".part")
        try:
            draft.unlink(missing_ok=True)
            with closing(sqlite3.connect(draft)) as database:
                initialise(database, record)
            draft.rename(path)
        finally:
            draft.unlink(missing_ok=True)
        return SqliteStore(path, locks, shared)


def connect(path: Path, *, readonly: bool = False, shared: bool = False) -> "SqliteStore":
    if not path.is_file():
        raise StorageError(f"there is no study file {path}")
    with explaining(path, NOT_READ):
        locks = Locks(path, shared)
        if readonly:
            return SqliteStore(path, locks, shared=False, readonly=True)
        with locks.entering():
            return SqliteStore(path, locks, shared)


def _open(path: Path) -> sqlite3.Connection:
    # Readers ask for write access too, so that the last to close can remove the write-ahead log.
    mode = "rw"
    if not os.access(path, os.W_OK) or not os.access(path.resolve().parent, os.W_OK):
        mode = "ro" if beside(path, "-wal").exists() else "ro&immutable=1"
    uri = f"{_uri(path.resolve())}?mode={mode}"
    # Any thread may use it, since the engine has a lock.
    return sqlite3.connect(uri, timeout=BUSY_SECONDS, uri=True, check_same_thread=False)


def _uri(path: PurePath) -> str:
    """A file URI with no host. SQLite refuses the one that `as_uri` gives a network path."""
    slashed = path.as_posix()
    return "file://" + quote(
        os.fsencode(slashed if slashed.startswith("/") else f"/{slashed}"), "/:"
    )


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


class SqliteStore(DatabaseStore):
    """The store on a study file. `create` and `connect` make one."""

    def __init__(self, path: Path, locks: Locks, shared: bool, readonly: bool = False) -> None:
        super().__init__(str(path), shared)
        self._path, self._database, self._locks = path, _open(path), locks
        try:
            self._database.executescript(DURABLE)
            if self._database.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise StorageError(f"{path} is not a study file of frft_engine")
            [(format_number,)] = self._database.execute("PRAGMA user_version")
            codec.check_format(self.name, format_number)
            with codec.decoding(self.name):
                self.settings = codec.decode_settings(self._part("settings"))
        except BaseException:
            self._database.close()
            raise
        files = () if readonly else (path.resolve(), beside(path, "-wal"))
        self._opened = {file: found for file in files if (found := identity(file))}
        self._was_gone = False

    @contextmanager
    def lock(self) -> Iterator[Position | None]:
        if self._refusal:
            yield None
            return
        if self._database.in_transaction:
            yield self._end()
            return
        self._check_own()
        if gone := self._gone():
            raise StorageError(
                f"{gone} was deleted, moved or replaced, so nothing more can be stored; put it "
                "back, or open the study again where it is now"
            )
        with ExitStack() as stack:
            with explaining(self._path, NOT_WRITTEN), codec.decoding(self.name):
                stack.enter_context(self._locks.turn())
                stack.callback(self._roll_back)  # a write has committed by then
                self._database.execute("BEGIN IMMEDIATE")
                end = self._end()
            yield end

    def read(self, since: Position) -> News | None:
        if self._refusal:
            return None
        self._check_own()
        with explaining(self._path, NOT_READ), codec.decoding(self.name), self._one_view():
            return rows.news(since, self._end(), self.settings, self._rows_from, self._part)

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
            with self._locks.turn():
                self._database.execute("VACUUM")
            # The other writers read the whole log now, and a checkpoint has to wait for them.
            deadline = time.monotonic() + (WAIT_SECONDS if self.shared else 0)
            while not self._checkpoint():
                if time.monotonic() > deadline:
                    raise sqlite3.OperationalError("a reader is busy with it")
                time.sleep(TRY_EVERY)

    def claim(self, name: str) -> bool:
        if self._refusal or not self.shared:
            return True
        with explaining(self._path, NOT_WRITTEN):
            return self._locks.take(name)

    def let_go(self, name: str) -> None:
        self._locks.let_go(name)

    def secret(self, proposal: str) -> str:
        with self._writing():
            secret: str = self._part("secret") or proposal
            _put(self._database, "secret", secret)
        return secret

    def _disconnect(self) -> None:
        self._gone()
        self._database.close()
        self._locks.close()

    def _roll_back(self) -> None:
        if not self._refusal:
            self._database.rollback()

    def _checkpoint(self) -> bool:
        """Move the write-ahead log into the file, and empty it. False if a reader is in the way."""
        with self._locks.turn():
            [(is_busy, _, _)] = self._database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return not is_busy

    def _gone(self) -> Path | None:
        """The first of the study's files that was deleted, moved or replaced, if any.

        On first finding one, checkpoint, so that a moved study holds its latest answers.
        """
        gone = next((file for file, was in self._opened.items() if identity(file) != was), None)
        if gone and not self._was_gone:
            with suppress(sqlite3.Error, OSError):
                self._checkpoint()
        self._was_gone = gone is not None
        return gone

    @contextmanager
    def _writing(self, expected: Position | None = None) -> Iterator[None]:
        self.check_writable()
        with explaining(self._path, NOT_WRITTEN), self.lock() as end, self._database:
            if expected not in (None, end):
                raise self._overtaken()
            yield

    @contextmanager
    def _one_view(self) -> Iterator[None]:
        """Read both tables as of one moment, whatever a writer does meanwhile."""
        if self._database.in_transaction:
            yield
            return
        with self._database:
            self._database.execute("BEGIN")
            yield

    def _end(self) -> Position:
        (last,) = self._database.execute("SELECT max(number) FROM events").fetchone()
        return Position(self._part("generation") or 0, 0 if last is None else last + 1)

    def _rows_from(self, number: int) -> sqlite3.Cursor:
        query = "SELECT data, crc FROM events WHERE number >= ? ORDER BY number"
        return self._database.execute(query, (number,))

    def _part(self, name: str) -> Any:
        query = "SELECT data, crc FROM parts WHERE name = ?"
        found = self._database.execute(query, (name,)).fetchall()
        return rows.unsealed(found)[0] if found else None


def _put(database: sqlite3.Connection, name: str, value: object) -> None:
    database.execute("REPLACE INTO parts VALUES (?, ?, ?)", (name, *rows.sealed(value)))


def _insert(database: sqlite3.Connection, events: Iterable[tuple[int, Event]]) -> None:
    # One statement a batch: `executemany` would release the GIL, and wait for it, at every row.
    for batch in rows.in_batches(events):
        places = ", ".join(["(?, ?, ?)"] * len(batch))
        database.execute(f"REPLACE INTO events VALUES {places}", list(chain.from_iterable(batch)))
