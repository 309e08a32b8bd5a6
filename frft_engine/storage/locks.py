"""File locks that keep the writers of a study file apart. A lock ends with its process.

A sole writer holds NAME.lock for as long as it is open. A shared writer holds NAME.lock only while
it opens, and from then on a lock of its own in the folder NAME.locks. Claims on work, and the turn
to write, are locks in that folder too.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import count
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from frft_engine.common.errors import StorageError
from frft_engine.storage.base import WAIT_SECONDS

ENTERING_SECONDS = 3  # how long a shared writer waits for NAME.lock, which others hold briefly
TRY_EVERY = 0.002  # seconds
WRITER, TURN = "writer", "turn"


def beside(path: Path, suffix: str) -> Path:
    return Path(f"{path.resolve()}{suffix}")


def identity(path: Path) -> tuple[int, int] | None:
    """A file's device and inode, or None if there is no such file."""
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino


class Turn:
    """The lock that shared writers take for each write: the write lock of an empty database.

    That stays open, so it is several times as quick as a FileLock, and moves with its folder.
    """

    def __init__(self, study: Path, file: Path) -> None:
        self._study, self._file = study.resolve(), file
        self._open()

    @contextmanager
    def taken(self) -> Iterator[None]:
        """Try at short, even intervals. SQLite's own wait backs off, and would starve a writer."""
        if identity(self._file) != self._identity and self._study.exists():
            self.close()  # it was deleted, and those who come later will lock a new one
            self._open()
        deadline = time.monotonic() + WAIT_SECONDS
        try:
            while not self._try():
                if time.monotonic() > deadline:
                    raise TimeoutError(f"others kept it busy for {WAIT_SECONDS} s")
                time.sleep(TRY_EVERY)
            yield
        finally:
            with suppress(sqlite3.ProgrammingError):  # closing has released it already
                self._database.rollback()

    def close(self) -> None:
        self._database.close()

    def _open(self) -> None:
        self._file.parent.mkdir(exist_ok=True)
        self._database = sqlite3.connect(self._file, timeout=0, check_same_thread=False)
        self._database.execute("PRAGMA journal_mode = MEMORY")
        self._identity = identity(self._file)

    def _try(self) -> bool:
        try:
            self._database.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
            return False
        return True


class Locks:
    """The locks that one connection holds on a study file."""

    def __init__(self, path: Path, shared: bool) -> None:
        self._path, self._shared, self._folder = path, shared, beside(path, ".locks")
        self._door = FileLock(beside(path, ".lock"), thread_local=False)
        self._held: dict[str, BaseFileLock] = {}
        self._turn: Turn | None = None

    @contextmanager
    def entering(self) -> Iterator[None]:
        """Hold NAME.lock while the block opens the study. If it fails, release every lock."""
        try:
            self._enter()
            yield
        except BaseException:
            self.close()
            raise
        if self._shared:
            self._door.release()

    def turn(self) -> AbstractContextManager[None]:
        """Keep all other writers from writing or checkpointing. A sole writer has no others."""
        return self._turn.taken() if self._turn else nullcontext()

    def take(self, name: str) -> bool:
        lock = FileLock(self._folder / name, timeout=0, thread_local=False)
        try:
            lock.acquire()
        except Timeout:
            return False
        self._held[name] = lock
        return True

    def let_go(self, name: str) -> None:
        if lock := self._held.pop(name, None):
            with suppress(OSError):  # Windows deletes no open file, but does so on release
                (self._folder / name).unlink()
            lock.release()

    def close(self) -> None:
        if self._turn:
            self._turn.close()
        for name in list(self._held):
            self.let_go(name)
        self._door.release(force=True)

    def _enter(self) -> None:
        try:
            self._door.acquire(timeout=ENTERING_SECONDS if self._shared else 0)
        except Timeout:
            raise StorageError(
                f"{self._path} is being written by another session; close that one, open it "
                "read-only, or open both with shared=True (--shared)"
            ) from None
        if self._shared:
            self._turn = Turn(self._path, self._folder / TURN)
            next(number for number in count() if self.take(f"{WRITER}-{number}"))
            return
        # The turn comes last, since no FileLock tells whether it is in use.
        for left_behind in sorted(self._folder.glob("*"), key=lambda file: file.name == TURN):
            if not self.take(left_behind.name):
                raise StorageError(
                    f"{self._path} is shared by other sessions; open it with shared=True "
                    "(--shared) too, or read-only"
                )
            self.let_go(left_behind.name)
