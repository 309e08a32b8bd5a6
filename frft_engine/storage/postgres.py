"""A session's log in a PostgreSQL database, beside other studies. Needs the `postgres` extra.

Writers queue for an advisory lock. An answer only inserts rows, so it leaves no dead rows behind.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from hashlib import blake2b
from itertools import chain
from typing import Any

import psycopg

from frft_engine.common.errors import StorageError
from frft_engine.common.wording import listed
from frft_engine.engine.events import Event
from frft_engine.engine.log import Record
from frft_engine.engine.store import News, Position
from frft_engine.storage import cache, codec, rows
from frft_engine.storage.address import Address
from frft_engine.storage.base import EXISTS, NOT_WRITTEN, DatabaseStore, StudyExists
from frft_engine.storage.connection import READING, WRITING, Connection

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
END = """
SELECT generation, coalesce((
    SELECT number + 1 FROM frft_events WHERE study = {study} ORDER BY number DESC LIMIT 1
), 0), extract(epoch FROM pg_postmaster_start_time()) FROM frft_studies WHERE id = {study}
"""
OR_REPLACE = "DO UPDATE SET data = excluded.data, crc = excluded.crc"
VACUUM = "VACUUM (SKIP_LOCKED, TRUNCATE false) frft_events, frft_parts"
GENERATIONS_PER_SERVER = 2**32
NOT_READ = "cannot be read"


def exists(address: Address) -> bool:
    with closing(Connection(address, readonly=True)) as database, database.explaining(NOT_READ):
        database.begin(READING)
        return _row_of(address, database) is not None


def create(address: Address, record: Record) -> "PostgresStore":
    with closing(Connection(address)) as database, database.explaining("could not be created"):
        # Workers that start together must not all make the tables.
        database.begin(WRITING, f"SELECT pg_advisory_xact_lock({_key('creating')})")
        if _row_of(address, database):
            raise StudyExists(f"{address} {EXISTS}")
        if not _has_tables(database):
            database.execute(SCHEMA)
        query = "INSERT INTO frft_studies (name, format) VALUES (%s, %s) RETURNING id"
        [(study,)] = database.execute(query, (address.name, codec.FORMAT))
        _put(database, study, "settings", codec.encode_settings(record.settings))
        _put(database, study, "cache", cache.encode(record.memory))
        _insert(database, study, enumerate(record.log.events()))
        database.commit()
    return PostgresStore(address)


class PostgresStore(DatabaseStore):
    """The store on one study of a database. If its connection is lost, the next call reconnects."""

    def __init__(self, address: Address, *, readonly: bool = False) -> None:
        super().__init__(str(address), shared=True)
        self._address, self._readonly = address, readonly
        self._database = Connection(address, readonly=readonly)
        self._claims: set[int] = set()  # their keys, to take again on a new connection
        self._locked_at: Position | None = None  # the end of the log, while the lock is held
        self._servers: list[object] = []  # the start time of each server that it has met
        try:
            with self._database.explaining(NOT_READ), codec.decoding(self.name):
                self._database.begin(READING)
                self._study = self._find_study()
                self.settings = codec.decode_settings(self._part("settings"))
                self._database.roll_back()
        except BaseException:
            self._database.close()
            raise

    @contextmanager
    def lock(self) -> Iterator[Position | None]:
        if self._refusal or self._locked_at:
            yield self._locked_at
            return
        take_turn = f"SELECT pg_advisory_xact_lock({self._key('writing')})"
        try:
            with self._connected(NOT_WRITTEN):
                self._locked_at = self._begin(WRITING, take_turn)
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
            self._database.execute_alone(VACUUM)

    def claim(self, name: str) -> bool:
        if self._refusal:
            return True
        key = self._key(name)
        with self._connected(NOT_WRITTEN):
            is_ours = self._database.claim(key)
        if is_ours:
            self._claims.add(key)
        return is_ours

    def let_go(self, name: str) -> None:
        key = self._key(name)
        self._claims.discard(key)
        if not self._is_inherited():
            self._database.let_go(key)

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
        is_new = self._database.is_closed and not self._locked_at
        if is_new:
            self._database = Connection(self._address, readonly=self._readonly)
        with self._database.explaining(outcome):
            if is_new:
                self._claims = set(filter(self._database.claim, self._claims))
            yield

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
            self._database.commit()
            self._locked_at = None

    @contextmanager
    def _one_view(self) -> Iterator[Position]:
        """Read all tables as of one moment. Yields the end of the log."""
        if self._locked_at:
            yield self._locked_at
            return
        try:
            yield self._begin(READING)
        finally:
            self._roll_back()

    def _roll_back(self) -> None:
        self._locked_at = None
        if not self._is_inherited():
            self._database.roll_back()

    def _begin(self, kind: str, first: str = "") -> Position:
        """Begin a transaction, run `first`, and find the end of the log, in one round trip."""
        cursor = self._database.begin(kind, f"{first}; {END.format(study=self._study)}")
        if not (found := cursor.fetchone()):
            raise StorageError(f"{self.name} has been deleted")
        generation, length, started = found
        # A standby or a restored backup may hold another log, so a new server counts as a new
        # generation, which makes the reader start over. A pooler changes servers without a word.
        if started not in self._servers[-1:]:
            self._servers.append(started)
        return Position(generation + GENERATIONS_PER_SERVER * (len(self._servers) - 1), length)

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
