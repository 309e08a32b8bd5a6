"""Work that one thread of one process should do, such as a plan or a paid question.

A claim ends with its process, so another can then take over. Claims only save work: the log stays
right if two should ever hold the same.
"""

from contextlib import AbstractContextManager

from frft_engine.engine.store import Store

PLANNING = "planning"


class Claims:
    def __init__(self, lock: AbstractContextManager[object], store: Store | None) -> None:
        self._lock, self._store = lock, store
        self._held: set[str] = set()

    def take(self, name: str) -> bool:
        with self._lock:
            if name in self._held or (self._store and not self._store.claim(name)):
                return False
            self._held.add(name)
            return True

    def let_go(self, name: str) -> None:
        with self._lock:
            self._held.remove(name)
            if self._store:
                self._store.let_go(name)

    def is_taken(self, name: str) -> bool:
        with self._lock:
            if not self.take(name):
                return True
            self.let_go(name)
            return False
