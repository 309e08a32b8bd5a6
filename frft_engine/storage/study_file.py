"""A study file: making one, and opening it for one writer or any number of readers."""

import os
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path, PurePath
from urllib.parse import quote

from filelock import FileLock, Timeout

from frft_engine.engine.engine import Engine
from frft_engine.engine.log import Record
from frft_engine.engine.store import Position
from frft_engine.errors import StorageError
from frft_engine.storage import codec
from frft_engine.storage.sqlite import NOT_READ, SqliteStore, explaining, initialise

SIGNATURE = b"SQLite format 3\0"
UNREAD = Position(generation=-1)  # behind any log, even an empty one


def create(path: Path, record: Record) -> Engine:
    with explaining(path, "could not be created"), ExitStack() as held:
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
            initialise(database, record)
        draft.rename(path)
    return load(path, readonly=False)


def load(path: Path, *, readonly: bool) -> Engine:
    """A reader lets go of the file at once, and sees it as it was then."""
    if not path.is_file():
        raise StorageError(f"there is no study file {path}")
    store = connect(path, exclusive=not readonly)
    try:
        engine = engine_on(store, str(path))
    except BaseException:
        store.close()
        raise
    if readonly:
        store.close("was opened read-only")
    return engine


def connect(path: Path, *, exclusive: bool) -> SqliteStore:
    with explaining(path, NOT_READ), ExitStack() as held:
        if exclusive:
            _lock(path, held)
        database = held.enter_context(closing(_connect(path)))
        kept = ExitStack()
        store = SqliteStore(path, database, kept)
        kept.push(held.pop_all())
        return store


def engine_on(store: SqliteStore, name: str) -> Engine:
    news = store.read(UNREAD)
    assert news
    with codec.decoding(name):
        return Engine(Record(store.settings, news.log, news.memory), store, news.start.generation)


def _connect(path: Path) -> sqlite3.Connection:
    # Readers too ask for write access where they can, or the last one could not tidy up the log.
    mode = "rw"
    if not os.access(path, os.W_OK) or not os.access(path.resolve().parent, os.W_OK):
        mode = "ro" if _beside(path, "-wal").exists() else "ro&immutable=1"
    uri = f"{_uri(path.resolve())}?mode={mode}"
    return sqlite3.connect(uri, uri=True, check_same_thread=False)  # the engine has a lock


def _uri(path: PurePath) -> str:
    """Not `as_uri`, which gives the server of a network path as a host. SQLite refuses any."""
    slashed = path.as_posix()
    return "file://" + quote(
        os.fsencode(slashed if slashed.startswith("/") else f"/{slashed}"), "/:"
    )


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
