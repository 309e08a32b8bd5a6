"""Tell a saved session from other files."""

from pathlib import Path

from frft_engine.errors import StorageError
from frft_engine.session import snapshot, study_file
from frft_engine.session.session import Session


def saved_session(path: Path) -> Session | None:
    """The session in a snapshot or a study file, or None if the file is something else.

    Not for a process that is writing the study: closing the file would drop SQLite's locks on it.
    """
    if not path.is_file():
        return None
    with path.open("rb") as file:
        start = file.read(64)
    if start.startswith(study_file.SIGNATURE):
        return Session.open(path, readonly=True)
    if snapshot.SIGNATURE not in start:
        return None
    try:
        return Session.restore(path.read_bytes())
    except StorageError as error:
        raise StorageError(f"{path}: {error}") from None
