"""File locks that keep the writers of a study file apart. A lock ends with its process.

A sole writer holds NAME.lock for as long as it is open. A shared writer holds NAME.lock only while
it opens, and from then on a lock of its own in the folder NAME.locks. Claims on work are locks in
that folder too.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from frft_engine.common.errors import StorageError

ENTERING_SECONDS = 3  # how long a shared writer waits for NAME.lock, which others hold briefly
WRITER = "writer"


def beside(path: Path, suffix: str) -> Path:
    return Path(f"{path.resolve()}{suffix}")


class Locks:
    """The locks that one connection holds on a study file."""

    def __init__(self, path: Path, shared: bool) -> None:
        self._path, self._shared, self._folder = path, shared, beside(path, ".locks")
        self._door = FileLock(beside(path, ".lock"), thread_local=False)
        self._held: dict[str, BaseFileLock] = {}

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
            self._folder.mkdir(exist_ok=True)
            next(number for number in count() if self.take(f"{WRITER}-{number}"))
            return
        for left_behind in self._folder.glob("*"):
            if not self.take(left_behind.name):
                raise StorageError(
                    f"{self._path} is shared by other sessions; open it with shared=True "
                    "(--shared) too, or read-only"
                )
            self.let_go(left_behind.name)
