"""A session's log in a PostgreSQL database, beside other studies. Needs the `postgres` extra.

Writers queue for an advisory lock. An answer only inserts rows, so it leaves no dead rows behind.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from hashlib import blake2b
from itertools import chain
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from frft_engine.common.errors import ConnectionLost, InputError, StorageError
from frft_engine.common.wording import listed
from frft_engine.engine.events import Event
from frft_engine.engine.log import Record
from frft_engine.engine.store import News, Position
from frft_engine.storage import cache, codec, rows
from frft_engine.storage.address import Address
from frft_engine.storage.base import EXISTS, NOT_WRITTEN, WAIT_SECONDS, DatabaseStore, StudyExists

SCHEMA = """
CREATE TABLE frft_studies (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    format integer NOT NULL,
    generation integer NOT NULL DEFAULT 0
);
CREATE TABLE frft_parts (
    study integer REFERENCES frft_studies ON DELETE CASCADE,
    name text, data bytea NOT NULL, crc bigint NOT NULL,
    PRIMARY KEY (study, name)
);
CREATE TABLE frft_events (
    study integer, number bigint, data bytea NOT NULL, crc bigint NOT NULL,
    PRIMARY KEY (study, number),
    FOREIGN KEY (study) REFERENCES frft_studies ON DELETE CASCADE
);
"""
# Whatever the database's default is: the end of the log must be read after the lock is taken.
BEGIN_WRITING = "BEGIN ISOLATION LEVEL READ COMMITTED"
BEGIN_READING = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
END = """
SELECT generation, coalesce((
    SELECT number + 1 FROM frft_events WHERE study = {study} ORDER BY number DESC LIMIT 1
), 0) FROM frft_studies WHERE id = {study}
"""
OR_REPLACE = "DO UPDATE SET data = excluded.data, crc = excluded.crc"
GENERATIONS_PER_SERVER = 2**32
NOT_READ = "cannot be read"

Connection = psycopg.Connection[Any]
HOLD_SECONDS = WAIT_SECONDS // 2  # how long a frozen writer keeps the lock before it is cut off
# By default, client and server each wait for hours on a machine that has vanished. An address may
# override the client's settings.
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


def exists(address: Address) -> bool:
    with closing(connect_to(address)) as database, explaining(address, database, NOT_READ):
        return _row_of(address, database) is not None


def create(address: Address, record: Record) -> "PostgresStore":
    outcome = "could not be created"
    with closing(connect_to(address)) as database, explaining(address, database, outcome):
        # Workers that start together must not all make the tables.
        database.execute(f"{BEGIN_WRITING}; SELECT pg_advisory_xact_lock({_key('creating')})")
        if _row_of(address, database):
            raise StudyExists(f"{address} {EXISTS}")
        if not _has_tables(database):
            database.execute(SCHEMA)
        query = "INSERT INTO frft_studies (name, format) VALUES (%s, %s) RETURNING id"
        [(study,)] = database.execute(query, (address.name, codec.FORMAT))
        _put(database, study, "settings", codec.encode_settings(record.settings))
        _put(database, study, "cache", cache.encode(record.memory))
        _insert(database, study, enumerate(record.log.events()))
        database.execute("COMMIT")
    return PostgresStore(address)


class PostgresStore(DatabaseStore):
    """The store on one study of a database. If its connection is lost, the next call reconnects."""

    def __init__(self, address: Address) -> None:
        super().__init__(str(address), shared=True)
        self._address, self._database = address, connect_to(address)
        self._claims: set[str] = set()
        self._locked_at: Position | None = None  # the end of the log, while the lock is held
        self._servers: list[object] = []  # the start time of each server it has connected to
        try:
            with explaining(address, self._database, NOT_READ), codec.decoding(self.name):
                self._meet_server()
                self._study = self._find_study()
                self.settings = codec.decode_settings(self._part("settings"))
        except BaseException:
            self._database.close()
            raise

    @contextmanager
    def lock(self) -> Iterator[Position | None]:
        if self._refusal or self._locked_at:
            yield self._locked_at
            return
        begin = (
            f"{BEGIN_WRITING}; SET LOCAL idle_in_transaction_session_timeout = '{HOLD_SECONDS}s'; "
            f"SELECT pg_advisory_xact_lock({self._key('writing')})"
        )
        try:
            with self._connected(NOT_WRITTEN):
                self._locked_at = self._end_after(begin)
            yield self._locked_at
        finally:
            self._roll_back()  # a write has committed by now

    def read(self, since: Position) -> News | None:
        if self._refusal:
            return None
        with self._connected(NOT_READ), codec.decoding(self.name), self._one_view() as end:
            return rows.news(since, end, self.settings, self._rows_from, self._part)

    def append(self, expected: Position, events: Sequence[Event], memory: Any = None) -> None:
        with self._writing(expected):
            _insert(self._database, self._study, enumerate(events, expected.length))
            if memory is not None:
                _put(self._database, self._study, "cache", cache.encode(memory))

    def amend(self, expected: Position, edits: Mapping[int, Event], memory: Any = None) -> None:
        with self._writing(expected):
            clause = f"ON CONFLICT (study, number) {OR_REPLACE}"
            _insert(self._database, self._study, edits.items(), clause)
            _put(self._database, self._study, "cache", cache.encode(memory))
            query = "UPDATE frft_studies SET generation = generation + 1 WHERE id = %s"
            self._database.execute(query, (self._study,))

    def scrub(self) -> None:
        """Vacuum the tables. VACUUM FULL would stop every study in the database meanwhile."""
        self.check_writable()
        with self._connected("may still hold traces of what was erased; erase again"):
            self._database.execute("VACUUM (SKIP_LOCKED, TRUNCATE false) frft_events, frft_parts")

    def claim(self, name: str) -> bool:
        if self._refusal:
            return True
        with self._connected(NOT_WRITTEN):
            is_ours = self._try_lock(name)
        if is_ours:
            self._claims.add(name)
        return is_ours

    def let_go(self, name: str) -> None:
        if name in self._claims:
            self._claims.remove(name)
            try:
                self._database.execute(f"SELECT pg_advisory_unlock({self._key(name)})")
            except psycopg.Error:
                self._database.close()  # which releases the lock too

    def secret(self, proposal: str) -> str:
        with self._writing():
            secret: str = self._part("secret") or proposal
            _put(self._database, self._study, "secret", secret)
        return secret

    def _disconnect(self) -> None:
        self._database.close()

    @contextmanager
    def _connected(self, outcome: str) -> Iterator[None]:
        self._check_own()
        # Never reconnect while the lock is held, since the new connection would not have it.
        is_new = self._database.closed and not self._locked_at
        if is_new:
            self._database = connect_to(self._address)
        with explaining(self._address, self._database, outcome):
            if is_new:
                self._meet_server()
                self._claims = set(filter(self._try_lock, self._claims))  # take them again
            yield

    def _try_lock(self, name: str) -> bool:
        [(is_ours,)] = self._database.execute(f"SELECT pg_try_advisory_lock({self._key(name)})")
        return bool(is_ours)

    def _meet_server(self) -> None:
        [(started,)] = self._database.execute("SELECT pg_postmaster_start_time()")
        if started not in self._servers[-1:]:
            self._servers.append(started)

    def _find_study(self) -> int:
        if not (found := _row_of(self._address, self._database)):
            raise StorageError(f"there is no study {self.name}; {_holdings(self._database)}")
        study, format_number = found
        codec.check_format(self.name, format_number)
        return study

    @contextmanager
    def _writing(self, expected: Position | None = None) -> Iterator[None]:
        self.check_writable()
        with self.lock() as end, self._connected(NOT_WRITTEN):
            if expected not in (None, end):
                raise self._overtaken()
            yield
            self._database.execute("COMMIT")
            self._locked_at = None

    @contextmanager
    def _one_view(self) -> Iterator[Position]:
        """Read all tables as of one moment. Yields the end of the log."""
        if self._locked_at:
            yield self._locked_at
            return
        try:
            yield self._end_after(BEGIN_READING)
        finally:
            self._roll_back()

    def _roll_back(self) -> None:
        self._locked_at = None
        if not self._is_inherited():
            with suppress(psycopg.Error):  # a lost connection has rolled back already
                self._database.rollback()

    def _end_after(self, begin: str) -> Position:
        """Begin a transaction and find the end of the log, in one round trip."""
        cursor = self._database.execute(f"{begin}; {END.format(study=self._study)}")
        while cursor.nextset():
            pass
        if not (found := cursor.fetchone()):
            raise StorageError(f"{self.name} has been deleted")
        # A standby or a restored backup may hold another log, so a new server counts as a new
        # generation, which makes the reader start over.
        generation = found[0] + GENERATIONS_PER_SERVER * (len(self._servers) - 1)
        return Position(generation, found[1])

    def _rows_from(self, number: int) -> psycopg.Cursor[Any]:
        query = (
            "SELECT data, crc FROM frft_events WHERE study = %s AND number >= %s ORDER BY number"
        )
        return self._database.execute(query, (self._study, number), binary=True)

    def _part(self, name: str) -> Any:
        query = "SELECT data, crc FROM frft_parts WHERE study = %s AND name = %s"
        found = self._database.execute(query, (self._study, name), binary=True).fetchall()
        return rows.unsealed(found)[0] if found else None

    def _key(self, work: str) -> int:
        return _key(f"{self._study} {self._address.name} {work}")


def _key(name: str) -> int:
    """The key of an advisory lock: a hash, since all apps on a database share these keys."""
    return int.from_bytes(blake2b(f"frft_engine {name}".encode(), digest_size=8).digest()) // 2


def _has_tables(database: Connection) -> bool:
    # `to_regclass` uses a cache, which may lack a table that another worker has just made.
    query = "SELECT FROM pg_class WHERE relname = 'frft_studies' AND relnamespace IN (%s)"
    schemas = "SELECT oid FROM pg_namespace WHERE nspname = ANY (current_schemas(false))"
    return database.execute(query % schemas).rowcount > 0


def _row_of(address: Address, database: Connection) -> tuple[int, int] | None:
    """The study's id and format."""
    if not address.name:
        raise StorageError(
            f"say which study of {address} is meant, with name= or --name; {_holdings(database)}"
        )
    if not _has_tables(database):
        return None
    query = "SELECT id, format FROM frft_studies WHERE name = %s"
    return database.execute(query, (address.name,)).fetchone()


def _holdings(database: Connection) -> str:
    query = "SELECT name FROM frft_studies ORDER BY name"
    names = [name for (name,) in database.execute(query)] if _has_tables(database) else []
    return f"the database has {listed(names) or 'none'}"


def _put(database: Connection, study: int, name: str, value: object) -> None:
    query = f"INSERT INTO frft_parts VALUES (%s, %s, %s, %s) ON CONFLICT (study, name) {OR_REPLACE}"
    database.execute(query, (study, name, *rows.sealed(value)))


def _insert(
    database: Connection, study: int, events: Iterable[tuple[int, Event]], clause: str = ""
) -> None:
    for batch in rows.in_batches(events):
        places = ", ".join([f"({study}, %s, %s, %s)"] * len(batch))
        query = f"INSERT INTO frft_events VALUES {places} {clause}"
        database.execute(query, list(chain.from_iterable(batch)))


def connect_to(address: Address) -> Connection:
    try:
        settings: dict[str, Any] = CLIENT_SETTINGS | conninfo_to_dict(address.url)
    except (psycopg.Error, UnicodeError):
        settings = {}
    if not settings:  # outside the handler, since the caught error quotes the password
        raise InputError(
            f"PostgreSQL does not understand the address of {address}; check the options after "
            "the ?, and write a % or a space in the password as %25 or %20"
        )
    try:
        # No prepared statements: a plan that was made for an empty table would scan a full one.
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
    """An error's first line. The later ones quote statements, which may hold a participant's id."""
    return str(error).partition("\n")[0]
