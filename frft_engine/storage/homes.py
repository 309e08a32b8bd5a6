"""Create and open a study by its home, which is a file or a name in a PostgreSQL database.

The layers above use only this module, and so treat the two alike.
"""

import os
from pathlib import Path
from types import ModuleType

from frft_engine.common.checks import is_address, require_extra
from frft_engine.common.errors import InputError, StorageError
from frft_engine.engine.engine import Engine
from frft_engine.engine.log import Record
from frft_engine.storage import address, snapshot, study_file
from frft_engine.storage.address import Address
from frft_engine.storage.base import engine_on

Home = Path | Address


def homes_of(*given: str | os.PathLike[str], name: str | None = None) -> list[Home]:
    """Parse paths and addresses. `name` applies to each address that has no name of its own."""
    texts = [os.fspath(each) for each in given]
    homes: list[Home] = [
        address.parse(text, name) if is_address(text) else Path(text) for text in texts
    ]
    addresses = [home for home in homes if isinstance(home, Address)]
    if name is not None and not addresses:
        raise InputError("a name is for a study in a postgresql:// database; a file needs none")
    if name is not None and all(each.name != name for each in addresses):
        raise InputError(f"{addresses[0]} names its study already; leave out the name {name!r}")
    return homes


def exists(home: Home) -> bool:
    return home.exists() if isinstance(home, Path) else bool(_postgres().exists(home))


def are_one(first: Home, second: Home) -> bool:
    if isinstance(first, Path) and isinstance(second, Path):
        return first.samefile(second)
    return str(first) == str(second)


def create(home: Home, record: Record, *, shared: bool = False) -> Engine:
    if isinstance(home, Path):
        return engine_on(study_file.create(home, record, shared=shared))
    return engine_on(_postgres().create(home, record))


def load(home: Home, *, readonly: bool = False, shared: bool = False) -> Engine:
    if isinstance(home, Path):
        store = study_file.connect(home, readonly=readonly, shared=shared)
    else:
        store = _postgres().PostgresStore(home, readonly=readonly)
    return engine_on(store, readonly=readonly)


def read_saved(home: Home) -> Engine | None:
    """The session in a study or a snapshot, or None if this is a file of something else.

    A process that is writing the study must not call this: closing any descriptor of a file drops
    the process's SQLite locks on it.
    """
    if isinstance(home, Address):
        return load(home, readonly=True)
    if not home.is_file():
        return None
    with home.open("rb") as file:
        start = file.read(64)
    if start.startswith(study_file.SIGNATURE):
        return load(home, readonly=True)
    if snapshot.SIGNATURE not in start:
        return None
    try:
        return snapshot.decode(home.read_bytes())
    except StorageError as error:
        raise StorageError(f"{home}: {error}") from None


def _postgres() -> ModuleType:
    require_extra("postgres", "psycopg")
    from frft_engine.storage import postgres

    return postgres
