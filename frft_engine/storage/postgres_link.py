"""A connection to PostgreSQL: how soon each side gives the other up, and what its errors mean."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from frft_engine.common.errors import ConnectionLost, InputError, StorageError
from frft_engine.storage.address import Address
from frft_engine.storage.base import WAIT_SECONDS

Connection = psycopg.Connection[Any]

HOLD_SECONDS = WAIT_SECONDS // 2  # that a frozen writer may keep the lock, before it is cut off
# Left alone, each side would wait for hours on a machine that has vanished. An address may set
# other values for this side.
CLIENT_SETTINGS = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
    "fallback_application_name": "frft_engine",
    "client_encoding": "utf8",
}
SERVER_SETTINGS = f"""
SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
SET lock_timeout = '{WAIT_SECONDS}s';
SET synchronous_commit = on;
"""


def connect_to(address: Address) -> Connection:
    try:
        settings: dict[str, Any] = CLIENT_SETTINGS | conninfo_to_dict(address.url)
    except (psycopg.Error, UnicodeError):
        settings = {}
    if not settings:  # raised out here, since the error above quotes the address
        raise InputError(
            f"PostgreSQL does not understand the address of {address}; check the options after "
            "the ?, and write a % or a space in the password as %25 or %20"
        )
    try:
        # Unprepared, since a plan that was made for an empty table would read all of a full one.
        database = psycopg.connect(autocommit=True, prepare_threshold=None, **settings)
    except (psycopg.Error, UnicodeError) as error:
        raise ConnectionLost(f"cannot connect to {address}: {_first_line(error)}") from None
    with explaining(address, database, "cannot be used"):
        database.execute(SERVER_SETTINGS)
    return database


@contextmanager
def explaining(address: Address, database: Connection, outcome: str) -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        if database.closed:
            raise ConnectionLost(
                f"the connection to {address} was lost ({_first_line(error)}); repeat the call"
            ) from error
        raise StorageError(f"{address} {outcome}: {_first_line(error)}") from error


def _first_line(error: Exception) -> str:
    """The others quote statements, and with them perhaps a participant's id."""
    return str(error).partition("\n")[0]
