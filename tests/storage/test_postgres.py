"""What only a database has: names, passwords, lost connections, poolers, standbys and settings."""

import random
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

import psycopg
import pytest
from helpers import EXACT, N, answer, eventually, frft_process
from postgres import PASSWORD, Postgres
from workers import Workers, patiently

import frft_engine as fe
from frft_engine.api.judging.supply import PAUSE_SECONDS
from frft_engine.common.errors import ConnectionLost
from frft_engine.engine.store import Position
from frft_engine.simulation import cube
from frft_engine.storage.address import parse
from frft_engine.storage.connection import WRITING, Connection
from frft_engine.storage.postgres import PostgresStore


def sql(url, statement):
    with psycopg.connect(url, autocommit=True) as database:
        cursor = database.execute(statement)
        return cursor.fetchall() if cursor.description else None


@pytest.fixture
def empty(own_postgres, request):
    """A database in which nothing has made the tables yet."""
    name = f"db{random.Random(request.node.name).getrandbits(32)}"
    sql(own_postgres.url, f"CREATE DATABASE {name}")
    return own_postgres.url.removesuffix("postgres") + name


def test_studies_go_by_name_and_are_apart(empty):
    odd = "tré's; DROP TABLE frft_events & %s?"
    with (
        fe.Session.create(empty, N, name=odd, strategy="frft") as one,
        fe.Sorter.create(empty, 5, name="b", strategy="mergesort") as other,
    ):
        answer(one, 3)
        other.run(min)
    assert fe.Session.open(empty, name=odd).progress.answers == 3
    for spelling in "postgres://", "postgresql+psycopg://", "PostgreSQL://":
        address = empty.replace("postgresql://", spelling) + "?sslmode=disable&name=b"
        assert fe.Sorter.open(address).order() == [0, 1, 2, 3, 4]
    with pytest.raises(fe.StorageError, match="exists already"):
        fe.Session.create(empty, N, name="b", strategy="frft")
    with pytest.raises(fe.StorageError, match=r"no study .*name=c; the database has 'b', \"tré"):
        fe.Session.open(empty, name="c")
    with pytest.raises(fe.StorageError, match="say which study"):
        fe.Session.open(empty)
    with pytest.raises(fe.InputError, match="a file needs none"):
        fe.Session.open("trees.frft", name="trees")
    with pytest.raises(fe.InputError, match="name=b names its study already"):
        fe.Session.open(f"{empty}?name=b", name=odd)


def test_of_workers_that_start_together_on_an_empty_database_one_creates(empty):
    def create(_):
        try:
            return fe.Session.create(empty, N, name="s", strategy="frft").close() or "made"
        except fe.StorageError as error:
            return "exists" if "exists already" in str(error) else str(error)

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(create, range(6))) == ["exists"] * 5 + ["made"]


def test_an_erased_participant_is_in_no_row(empty):
    with fe.Session.create(empty, N, name="s", strategy="bayes") as session:
        answer(session, 5, participant="withdrew")
        query = "SELECT count(*) FROM frft_events WHERE position('withdrew' IN data) > 0"
        assert sql(empty, query) == [(10,)]
        session.erase("withdrew")
        assert sql(empty, query) == [(0,)]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("DELETE FROM frft_events WHERE number = 3", "events are missing"),
        ("UPDATE frft_events SET data = '\\x90' WHERE number = 2", "checksum"),
        ("UPDATE frft_studies SET format = 2", "format 2, newer"),
    ],
)
def test_damage_is_refused(empty, damage, message):
    with fe.Session.create(empty, N, name="s", strategy="frft") as session:
        answer(session, 5)
    sql(empty, damage)
    with pytest.raises(fe.StorageError, match=message):
        fe.Session.open(empty, name="s")


def test_a_study_that_was_deleted_takes_no_answer_for_its_namesake(empty):
    with fe.Session.create(empty, N, name="s", strategy="frft") as session:
        sql(empty, "DELETE FROM frft_studies")
        fe.Session.create(empty, N, name="s", strategy="frft").close()
        with pytest.raises(fe.StorageError, match="has been deleted"):
            session.ask()


def cut(database):
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    query = f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}"
    assert eventually(lambda: not sql(database, query))


@pytest.mark.parametrize("concurrency", [1, 4])
def test_two_runs_keep_their_questions_through_a_lost_connection(empty, concurrency):
    fe.Session.create(empty, N, name="s", strategy="random_tails", budget=12).close()
    calls, is_back = [], threading.Event()

    def slow(*items):
        calls.append(items)
        is_back.wait(60)
        return EXACT(*items)

    def run(concurrency):
        with fe.Session.open(empty, name="s") as session:
            session.run(slow, concurrency=concurrency)

    with ThreadPoolExecutor(2) as pool:  # the budget leaves the second run with calls to spare
        runs = [pool.submit(run, concurrency)]
        assert eventually(lambda: len(calls) == concurrency)
        runs.append(pool.submit(run, 16))
        assert eventually(lambda: len(calls) == 12)
        cut(empty)
        time.sleep(PAUSE_SECONDS + 1.5)
        is_back.set()
    assert ([each.result() for each in runs], len(calls)) == ([None, None], 12)


def test_a_lost_connection_fails_one_call_and_a_run_sits_it_out(empty):
    def cutting(*items):
        calls.append(len(calls) == 3 and cut(empty))
        return EXACT(*items)

    with fe.Session.create(empty, N, name="s", strategy="random_tails", budget=9) as session:
        q, calls = session.ask(), []
        for call in lambda: session.tell(q.id, q.left), session.answers:
            cut(empty)
            assert "20 items" in repr(session)
            with pytest.raises(fe.StorageError, match="was lost"):
                call()
            call()
        session.run(cutting)
        assert (len(calls), session.progress.answers) == (8, 9)


def test_after_a_restore_from_a_backup_the_log_is_read_anew(own_postgres, empty):
    first = fe.Session.create(empty, N, name="s", strategy="random_tails")
    answer(first, 3, participant="not in the backup")
    sql(empty, "DELETE FROM frft_events WHERE number > 0")
    own_postgres.crash()
    with pytest.raises(fe.StorageError, match="was lost"):
        first.ask()
    with pytest.raises(fe.StorageError, match="cannot connect"):
        first.ask()
    own_postgres.start()
    answer(fe.Session.open(empty, name="s"), 3, participant="p")
    assert first.answers().participants.tolist() == ["p"] * 3


# Behind a pooler


@pytest.fixture
def pooled(empty, own_postgres, pooler):
    """The pooler's address for that database, which has a study s."""
    url = empty.replace(own_postgres.host, pooler.host)
    fe.Session.create(url, N, name="s", strategy="random_tails").close()
    return url


def store_at(url):
    return closing(PostgresStore(parse(url, "s")))


def leftovers(url):
    """The database's advisory locks and open transactions."""
    here = "datname = current_database()"
    locks = f"pg_locks JOIN pg_stat_activity USING (pid) WHERE {here} AND locktype = 'advisory'"
    transactions = f"pg_stat_activity WHERE {here} AND state LIKE 'idle in%'"
    return sql(url, f"SELECT 'lock' FROM {locks} UNION ALL SELECT state FROM {transactions}")


def test_behind_a_pooler_a_claim_has_one_holder_whatever_that_does_meanwhile(empty, pooled):
    def fail():
        with pytest.raises(fe.StorageError, match="check constraint"):
            first.secret("refused")

    sql(empty, "ALTER TABLE frft_parts ADD CHECK (name <> 'secret')")
    with store_at(pooled) as first, store_at(pooled) as second:
        with first.lock():
            assert (first.claim("a"), first.claim("b")) == (True, True)
        for call in (
            lambda: first.let_go("b"),
            lambda: first.read(Position(-1)),
            lambda: first.amend(Position(), {}),
            first.scrub,
            fail,
        ):
            call()
            assert (second.claim("a"), first.claim("a"), second.claim("b")) == (False, False, True)
            second.let_go("b")
            held = "SELECT backend_xmin FROM pg_stat_activity WHERE state LIKE 'idle in%'"
            assert sql(empty, f"{held} AND datname = current_database()") == [(None,)]
        first.let_go("a")
        assert leftovers(empty) == []
        assert second.claim("a")
    assert leftovers(empty) == []


CLAIMING = """
import sys
from frft_engine.storage import address, postgres
store = postgres.PostgresStore(address.parse(sys.argv[1], "s"))
print(store.claim("a"), flush=True)
input()
"""


def test_behind_a_pooler_a_claim_ends_with_its_process(empty, pooled):
    command, pipe = [sys.executable, "-c", CLAIMING, pooled], subprocess.PIPE
    with store_at(pooled) as store, subprocess.Popen(command, stdin=pipe, stdout=pipe) as process:
        assert (process.stdout.readline().strip(), store.claim("a")) == (b"True", False)
        process.kill()
        assert eventually(lambda: not leftovers(empty))
        assert store.claim("a")


def test_more_runs_than_a_pooler_has_connections_pay_once_and_leave_no_setting(empty, pooled):
    calls, query = [], "SELECT name FROM pg_settings WHERE source = 'session' AND name ~ 'timeout'"

    def run(_):
        with fe.Session.open(pooled, name="s") as session:
            session.configure(budget=2 * N)
            session.run(lambda *items: calls.append(1) or EXACT(*items))
            return session.progress.answers

    with ThreadPoolExecutor(3) as pool:
        assert (list(pool.map(run, range(3))), len(calls)) == ([2 * N] * 3, 2 * N)
    assert leftovers(empty) == []
    assert sql(pooled, query) == []


def test_a_restore_is_noticed_though_the_pooler_kept_the_connection(own_postgres, empty, pooled):
    with fe.Session.open(pooled, name="s") as first:
        answer(first, 3, participant="not in the backup")
        sql(empty, "DELETE FROM frft_events WHERE number > 0")
        own_postgres.crash()
        own_postgres.start()
        with patiently(fe.Session.open, pooled, name="s") as second:
            answer(second, 3, participant="p")
        assert first.answers().participants.tolist() == ["p"] * 3


# Several hosts, and the user's settings


def test_a_writer_finds_the_primary_and_a_reader_makes_do_with_a_standby(own_postgres, empty):
    fe.Session.create(empty, N, name="s", strategy="random_tails").close()
    with Postgres(standby_of=own_postgres) as standby, ExitStack() as stack:
        both = empty.replace(own_postgres.host, f"{standby.host},{own_postgres.host}")
        sql(standby.url, "SELECT pg_wal_replay_pause()")
        state = "SELECT pg_get_wal_replay_pause_state()"
        assert eventually(lambda: sql(standby.url, state) == [("paused",)])
        session = stack.enter_context(fe.Session.open(both, name="s"))
        answer(session, 2)
        assert fe.Session.open(both, name="s", readonly=True).progress.answers == 2
        with fe.Session.open(f"{both}?target_session_attrs=standby", name="s") as behind:
            assert behind.progress.answers == 0
        own_postgres.crash()
        assert len(fe.Session.open(both, name="s", readonly=True).items) == N
        with pytest.raises(fe.StorageError, match=r"cannot connect.*is read-only; .*refused"):
            fe.Session.open(both, name="s")
        sql(standby.url, "SELECT pg_promote()")
        with pytest.raises(ConnectionLost, match="was lost"):
            session.ask()
        answer(session, 1, participant="after")
        assert session.answers().participants[-1] == "after"


def test_a_writer_leaves_a_server_that_has_become_read_only(empty, pooled):
    with fe.Session.open(pooled, name="s") as session:
        sql(pooled, "SET default_transaction_read_only = on")  # in the pool's one session
        with pytest.raises(ConnectionLost, match="read-only now"):
            session.ask()
        with pytest.raises(ConnectionLost, match=r"cannot connect.*read-only"):
            session.ask()


@pytest.mark.parametrize(
    ("name", "theirs", "used"),
    [
        ("synchronous_commit", "remote_apply", "remote_apply"),
        ("synchronous_commit", "off", "on"),
        ("lock_timeout", "5s", "5s"),
        ("lock_timeout", None, "1min"),
    ],
)
def test_a_roles_settings_stand_unless_a_commit_could_be_lost(own_postgres, name, theirs, used):
    url = own_postgres.url
    sql(url, f"ALTER ROLE frft SET {name} = {theirs!r}" if theirs else "")
    with closing(Connection(parse(url, "s"))) as database:
        sql(url, "ALTER ROLE frft RESET ALL")
        assert database.begin(WRITING, f"SHOW {name}").fetchall() == [(used,)]


def test_a_claim_is_free_of_a_limit_on_idle_transactions(own_postgres):
    limit = "idle_in_transaction_session_timeout"
    url = f"{own_postgres.url}?options=-c{limit}%3D5min"
    with closing(Connection(parse(url, "s"))) as database:
        assert database.claim(1)
        assert database.execute(f"SHOW {limit}").fetchall() == [("0",)]
        database.begin(WRITING)
        database.commit()
        assert database.execute(f"SHOW {limit}").fetchall() == [("0",)]


@pytest.mark.parametrize("source", ["nowhere", "address", "environment", "service"])
def test_our_libpq_settings_are_only_defaults(source, tmp_path, monkeypatch):
    theirs, used = {"connect_timeout": "3", "target_session_attrs": "standby"}, {}
    url, pairs = "postgresql://", [f"{name}={value}" for name, value in theirs.items()]
    for variable, value in ("PGCONNECT_TIMEOUT", "3"), ("PGTARGETSESSIONATTRS", "standby"):
        monkeypatch.delenv(variable, raising=False)
        if source == "environment":
            monkeypatch.setenv(variable, value)
    if source == "address":
        url += "?" + "&".join(pairs)
    elif source == "service":
        theirs |= {"host": "127.0.0.1", "keepalives_idle": "99"}
        lines = ["[study]", *(f"{name}={value}" for name, value in theirs.items())]
        (tmp_path / "services").write_text("\n".join(lines) + "\n")
        monkeypatch.setenv("PGSERVICEFILE", str(tmp_path / "services"))
        url += "?service=study"
    elif source == "nowhere":
        theirs = {"connect_timeout": "10"}

    def refuse(**settings):
        used.update(settings)
        raise psycopg.OperationalError("refused")

    monkeypatch.setattr(psycopg, "connect", refuse)
    with pytest.raises(fe.StorageError, match="refused"):
        fe.Session.open(url, name="s")
    assert {name: used[name] for name in theirs} == theirs


MISTAKES = [
    "postgresql://frft:{password}x@{host}/postgres",
    "postgresql://frft:{password}@{host}/nothing",
    "postgresql://frft:{password}@{host}/postgres",
    "postgresql://frft@{host}/postgres?password={password}",
    "postgresql://frft@{host}/postgres?password={password}&nonsense=1",
    "postgresql://frft@{host}/postgres?password=a&{password}",
    "postgresql://frft:a@{password}@{host}/postgres",
    "postgresql://frft:a/{password}@{host}/postgres",
    "postgresql://frft:1/{password}@{host}/postgres",
    "postgresql://frft:%zz{password}@{host}/postgres",
    "postgresql://frft:%ff{password}@{host}/postgres",
    "postgresql://frft:{password}",
    "postgresql:/frft:{password}@{host}/postgres",
    "postgresql//frft:{password}@{host}/postgres",
    "postgresql:frft:{password}@{host}/postgres",
    "frft:a@{password}@{host}/postgres",
    "mysql://frft:{password}@{host}/postgres",
    "host={host} password={password}",
]


@pytest.mark.parametrize("mistake", MISTAKES)
def test_no_error_shows_the_password(own_postgres, mistake):
    address = mistake.format(password=PASSWORD, host=f"127.0.0.1:{own_postgres.port}")
    calls = (
        lambda: fe.Session.open(address, name="missing"),
        lambda: fe.Session.open(Path(address), name="missing"),
        lambda: fe.read_answers(address),
    )
    for call in calls:
        with pytest.raises(fe.FrftError) as caught:
            call()
        assert PASSWORD not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("place", ["items", "answers", "features", "strategy"])
def test_no_error_shows_the_password_of_an_address_given_for_something_else(place):
    address = f"postgresql://frft:{PASSWORD * 9}@127.0.0.1/postgres"
    with pytest.raises(fe.FrftError) as caught:
        fe.Session(**{"items": N, "strategy": "bayes", place: address})
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))


def test_no_command_shows_the_password_even_in_the_wrong_place(empty, tmp_path):
    for arguments in ("status", "s.frft", empty), ("ask", "s.frft", "--items", empty), (empty,):
        result = frft_process(*arguments, cwd=tmp_path, env={"COLUMNS": "300"})
        assert (result.returncode > 0, "frft:***@" in result.stderr) == (True, True)
        assert PASSWORD not in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_workers_that_are_killed_lose_no_answer_and_keep_to_the_budget(store, tmp_path, request):
    server = request.getfixturevalue("own_postgres") if store == "postgres" else None
    study = f"{server.url}?name=killed" if server else tmp_path / "s.frft"
    session = fe.Session.create(study, 100, strategy="random_tails", shared=True)
    with Workers(study, 3, cube(100, 2), tmp_path) as workers:
        for turn in range(4):
            enough = len(workers.records()) + 100
            assert eventually(lambda enough=enough: len(workers.records()) > enough)
            workers.kill(turn % 3)
            if server and turn == 1:
                server.crash()
                server.start()
        budget = patiently(lambda: session.progress.answers) + 500
        session.configure(budget=budget)
        assert eventually(workers.are_done)
        audit = workers.audit(session)
    assert budget - 4 <= audit.pop("acknowledged") <= audit.pop("stored") == budget
    assert audit == {"lost": 0, "stored twice": 0, "ids issued twice": 0}
