"""Tell a saved session from other files."""

from pathlib import Path

from frft_engine.errors import StorageError
from frft_engine.session import snapshot
from frft_engine.session.session import Session


def saved_session(path: Path) -> Session | None:
    """The session in a snapshot, or None if the file is something else."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        start = file.read(64)
    if snapshot.SIGNATURE not in start:
        return None
    try:
        return Session.restore(path.read_bytes())
    except StorageError as error:
        raise StorageError(f"{path}: {error}") from None
