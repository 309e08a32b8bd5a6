"""A connection to PostgreSQL that works the same directly and through a pooler.

A pooler in transaction mode lends a client a server's session for one transaction, and then lends
it to another. So nothing may be left in a session between transactions:

- Settings are made with SET LOCAL, in each transaction, and no statement is prepared.
- A claim is an advisory lock that must outlast commits, so it belongs to the session. While any is
  held, each transaction ends with AND CHAIN, which begins the next at once, and so the pooler never
  takes the session back. If the process dies, PgBouncer closes the session, which frees the locks.
  Between calls, the open transaction has no snapshot and locks no table, so it holds up no vacuum.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_attempts, conninfo_to_dict, make_conninfo
from psycopg.errors import ReadOnlySqlTransaction
from psycopg.pq import PGconn

from frft_engine.common.errors import ConnectionLost, InputError, StorageError
from frft_engine.storage.address import Address
from frft_engine.storage.base import WAIT_SECONDS

# These two sets give way to the user's settings. Without them, client and server would each wait
# for hours on a machine that has vanished.
CLIENT_DEFAULTS = {
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
    "fallback_application_name": "frft_engine",
}
SERVER_DEFAULTS = {
    "tcp_keepalives_idle": "10",
    "tcp_keepalives_interval": "5",
    "tcp_keepalives_count": "3",
    "lock_timeout": f"{WAIT_SECONDS}s",
}
SET_BY_THE_USER = """
SELECT name FROM pg_settings WHERE source IN ('client', 'user', 'database', 'database user')
"""
IS_WRITABLE = "SELECT current_setting('transaction_read_only') = 'off'"
# The settings that decide which hosts are tried. psycopg does not look for them in a service file.
ROUTING = "host", "hostaddr", "port", "load_balance_hosts", "target_session_attrs"

# How each kind of transaction starts. The isolation level comes first, as PostgreSQL requires.
READING = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
# A writer must see what was committed while it waited for its lock. If it freezes, it is cut off
# before the others give up. Every level of `synchronous_commit` but `off` waits for the disk.
WRITING = f"""
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
SET LOCAL idle_in_transaction_session_timeout = '{WAIT_SECONDS // 2}s';
SELECT set_config('synchronous_commit', 'on', true)
WHERE current_setting('synchronous_commit') = 'off'
"""
# A claim lasts as long as a plan or a judge's reply takes. `transaction_timeout` is new in 17.
HOLDING = """
SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
SET LOCAL idle_in_transaction_session_timeout = 0;
SELECT set_config('transaction_timeout', '0', true)
WHERE current_setting('transaction_timeout', true) <> '0'
"""


class Connection:
    """One connection, with its transactions and its claims. Once lost, it stays closed."""

    def __init__(self, address: Address, *, readonly: bool = False) -> None:
        self._address, self._database = address, _connect(address, readonly)
        self.execute = self._database.execute
        self._claims: set[int] = set()
        self._has_begun = False  # a transaction of the caller's, and not one that only holds claims
        with self.explaining("cannot be used"):
            theirs = {name for (name,) in self.execute(SET_BY_THE_USER)}
        self._defaults = "; ".join(
            f"SET LOCAL {name} = '{value}'"
            for name, value in SERVER_DEFAULTS.items()
            if name not in theirs
        )

    @property
    def is_closed(self) -> bool:
        return self._database.closed

    def close(self) -> None:
        """Leave the session clean, so that a pooler can lend it again."""
        self.roll_back()
        for key in list(self._claims):
            self.let_go(key)
        self._database.close()

    @contextmanager
    def explaining(self, outcome: str) -> Iterator[None]:
        try:
            yield
        except ReadOnlySqlTransaction as error:
            self.close()  # so that the next call looks for the primary
            raise ConnectionLost(
                f"{self._address} {outcome}: its server is read-only now; repeat the call"
            ) from error
        except psycopg.Error as error:
            reason = _first_line(error)
            if self.is_closed:
                raise ConnectionLost(
                    f"the connection to {self._address} was lost ({reason}); repeat the call"
                ) from error
            raise StorageError(f"{self._address} {outcome}: {reason}") from error

    # Transactions

    def begin(self, kind: str, statements: str = "") -> psycopg.Cursor[Any]:
        """Begin a transaction with these statements, in one round trip. Gives the last result."""
        self._has_begun = True
        start = "ROLLBACK AND CHAIN" if self._claims else "BEGIN"
        return self._last_result(start, kind, self._defaults, statements)

    def commit(self) -> None:
        self._end("COMMIT")

    def roll_back(self) -> None:
        """It does nothing after a commit, and never fails."""
        if self._has_begun:
            with suppress(psycopg.Error), self._or_disconnect():
                self._end("ROLLBACK")

    def execute_alone(self, statement: str) -> None:
        """Run a statement that no transaction may contain, such as VACUUM."""
        if not self._claims:
            self.execute(statement)
            return
        with closing(Connection(self._address)) as another:
            another.execute(statement)

    # Claims

    def claim(self, key: int) -> bool:
        """Take an advisory lock until `let_go`, unless anyone has it. Commits do not end it."""
        if key in self._claims:
            return False
        start = () if self._has_begun or self._claims else ("BEGIN", HOLDING, self._defaults)
        with self._or_disconnect():
            [(is_ours,)] = self._last_result(*start, f"SELECT pg_try_advisory_lock({key})")
            if is_ours:
                self._claims.add(key)
            elif start:
                self.execute("ROLLBACK")
        return bool(is_ours)

    def let_go(self, key: int) -> None:
        """It never fails."""
        if key in self._claims:
            with suppress(psycopg.Error), self._or_disconnect():
                self._claims.remove(key)
                end = "" if self._has_begun or self._claims else "ROLLBACK"
                self.execute(f"SELECT pg_advisory_unlock({key}); {end}")

    def _end(self, verb: str) -> None:
        if self._claims:
            self._last_result(f"{verb} AND CHAIN", HOLDING, self._defaults)
        else:
            self.execute(verb)
        self._has_begun = False

    def _last_result(self, *statements: str) -> psycopg.Cursor[Any]:
        cursor = self.execute("; ".join(statements))
        while cursor.nextset():
            pass
        return cursor

    @contextmanager
    def _or_disconnect(self) -> Iterator[None]:
        """After a failure or Ctrl-C it is unknown which locks are held. Closing frees them all."""
        try:
            yield
        except BaseException:
            self._database.close()
            raise


def _connect(address: Address, readonly: bool) -> psycopg.Connection[Any]:
    """Connect to the first host that takes writes, unless `target_session_attrs` names another.

    A reader settles for a standby only if there is no primary, since it may lack the latest
    answers. Each server is asked: libpq would go by its greeting, which a pooler repeats from
    before a failover.
    """
    settings = CLIENT_DEFAULTS | _users_settings(address)
    has_target = settings.get("target_session_attrs", "any") != "any"
    reasons: list[str] = []
    standbys = []
    with _noting(reasons):
        for host in conninfo_attempts(settings):
            with _noting(reasons), ExitStack() as unwanted:
                database = unwanted.enter_context(closing(_connect_to(host)))
                if has_target or database.execute(IS_WRITABLE).fetchone() == (True,):
                    unwanted.pop_all()
                    return database
                standbys.append(host)
                reasons.append(f"{database.info.host}, port {database.info.port}, is read-only")
        if readonly and standbys:
            return _connect_to(standbys[0])
    raise ConnectionLost(f"cannot connect to {address}: {'; '.join(dict.fromkeys(reasons))}")


def _connect_to(host: Mapping[str, Any]) -> psycopg.Connection[Any]:
    # Only UTF-8 can carry every study's name. A prepared statement would stay in the session.
    settings = {**host, "client_encoding": "utf8"}
    return psycopg.connect(autocommit=True, prepare_threshold=None, **settings)


@contextmanager
def _noting(reasons: list[str]) -> Iterator[None]:
    """Note why a connection failed, and drop the error, which may quote the password."""
    try:
        yield
    except (psycopg.Error, UnicodeError) as error:
        reasons.append(_first_line(error))


def _users_settings(address: Address) -> dict[str, Any]:
    """The address's settings, with those of the environment and a service file that concern us."""
    try:
        given = conninfo_to_dict(address.url)
    except (psycopg.Error, UnicodeError):
        given = None
    if given is None:  # outside the handler, since the caught error quotes the password
        raise InputError(
            f"PostgreSQL does not understand the address of {address}; check the options after "
            "the ?, and write a % or a space in the password as %25 or %20"
        )
    # libpq reads a service file only when it starts to connect. An invalid `sslmode` stops it right
    # after that, before it opens a socket.
    attempt = PGconn.connect_start(make_conninfo(address.url, sslmode="invalid").encode())
    found = {each.keyword.decode(): each.val for each in attempt.info}
    attempt.finish()
    wanted = *CLIENT_DEFAULTS, *ROUTING
    return {name: os.fsdecode(value) for name in wanted if (value := found.get(name))} | given


def _first_line(error: Exception) -> str:
    """An error's first line. The later ones quote statements, which may hold a participant's id."""
    return str(error).partition("\n")[0]
