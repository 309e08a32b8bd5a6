"""Whether an open study's files are still where they were.

The system lets a program write on to a file that has been deleted or moved, and reports no error.
"""

from pathlib import Path

Identity = tuple[int, int] | None  # device and inode; None if there is no such file


class Whereabouts:
    def __init__(self, path: Path) -> None:
        files = path.resolve(), Path(f"{path.resolve()}-wal")
        self._opened = {file: found for file in files if (found := _identity(file))}

    def gone(self) -> Path | None:
        """The first of them that is not."""
        return next((file for file, was in self._opened.items() if _identity(file) != was), None)


def _identity(path: Path) -> Identity:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_dev, found.st_ino
