"""A study file: making one, and connecting to it."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path, PurePath
from urllib.parse import quote

from frft_engine.common.errors import StorageError
from frft_engine.engine.log import Record
from frft_engine.storage.base import EXISTS, StudyExists
from frft_engine.storage.locks import Locks, beside
from frft_engine.storage.sqlite import BUSY_SECONDS, NOT_READ, SqliteStore, explaining, initialise

SIGNATURE = b"SQLite format 3\0"


def create(path: Path, record: Record, *, shared: bool = False) -> SqliteStore:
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
        # Built aside and then renamed, so that the name never stands for half a study.
        draft = beside(path, ".part")
        try:
            draft.unlink(missing_ok=True)
            with closing(sqlite3.connect(draft)) as database:
                initialise(database, record)
            draft.rename(path)
        finally:
            draft.unlink(missing_ok=True)
        return _store(path, locks, shared)


def connect(path: Path, *, readonly: bool = False, shared: bool = False) -> SqliteStore:
    if not path.is_file():
        raise StorageError(f"there is no study file {path}")
    with explaining(path, NOT_READ):
        locks = Locks(path, shared)
        if readonly:
            return _store(path, locks, shared=False)
        with locks.entering():
            return _store(path, locks, shared)


def _store(path: Path, locks: Locks, shared: bool) -> SqliteStore:
    # Readers too ask for write access where they can, or the last one could not tidy up the log.
    mode = "rw"
    if not os.access(path, os.W_OK) or not os.access(path.resolve().parent, os.W_OK):
        mode = "ro" if beside(path, "-wal").exists() else "ro&immutable=1"
    uri = f"{_uri(path.resolve())}?mode={mode}"
    # Any thread may use it, since the engine has a lock.
    database = sqlite3.connect(uri, timeout=BUSY_SECONDS, uri=True, check_same_thread=False)
    try:
        return SqliteStore(path, database, locks, shared)
    except BaseException:
        database.close()
        raise


def _uri(path: PurePath) -> str:
    """Not `as_uri`, which gives the server of a network path as a host. SQLite refuses any."""
    slashed = path.as_posix()
    return "file://" + quote(
        os.fsencode(slashed if slashed.startswith("/") else f"/{slashed}"), "/:"
    )
