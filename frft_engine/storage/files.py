"""Tell a saved session from other files."""

from pathlib import Path

from frft_engine.engine.engine import Engine
from frft_engine.errors import StorageError
from frft_engine.storage import snapshot, study_file


def read_saved(path: Path) -> Engine | None:
    """The session in a snapshot or a study file, or None if the file is something else.

    Not for a process that is writing the study: closing the file would drop SQLite's locks on it.
    """
    if not path.is_file():
        return None
    with path.open("rb") as file:
        start = file.read(64)
    if start.startswith(study_file.SIGNATURE):
        return study_file.load(path, readonly=True)
    if snapshot.SIGNATURE not in start:
        return None
    try:
        return snapshot.decode(path.read_bytes())
    except StorageError as error:
        raise StorageError(f"{path}: {error}") from None
