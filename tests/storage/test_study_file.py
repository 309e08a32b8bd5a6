import random
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import partial
from itertools import product
from pathlib import PureWindowsPath

import numpy as np
import pytest
from helpers import N, answer, meddle, python
from hypothesis import given, settings
from hypothesis import strategies as st

import frft_engine as fe
from frft_engine.storage import locks, study_file
from frft_engine.storage.study_file import _uri


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a study?.frft"


def sql(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


@pytest.mark.parametrize("strategy", ["frft", "bayes"])
def test_a_reopened_study_equals_a_session_that_never_stopped(path, strategy):
    fe.Session.create(path, N, strategy=strategy, budget=200, metadata={"k": [1]}).close()
    asked = []
    for count in (70, 1, 200):
        with fe.Session.open(path) as session:
            asked += answer(session, count)
    whole = fe.Session(N, strategy=strategy, budget=200)
    assert asked == answer(whole)
    assert np.array_equal(session.embedding(), whole.embedding())
    assert session.metadata == {"k": [1]}
    assert np.isfinite(fe.Session.restore(session.snapshot()).answers().times).all()


def test_one_writer_and_any_readers(path):
    with fe.Session.create(path, N, strategy="frft") as writer:
        answer(writer, 5)
        with pytest.raises(fe.StorageError, match="another session"):
            fe.Session.open(path)
        with fe.Session.open(path, readonly=True) as reader:
            assert reader.progress.answers == 5
            with pytest.raises(fe.StorageError, match="read-only"):
                reader.ask()
        answer(writer, 5)
    with pytest.raises(fe.StorageError, match="is closed"):
        writer.ask()
    with pytest.raises(fe.StorageError, match="exists already"):
        fe.Session.create(path, N, strategy="frft")
    assert fe.Session.open(path, readonly=True).progress.answers == 10


def test_shared_writers_and_a_sole_one_keep_each_other_out(path, monkeypatch):
    monkeypatch.setattr(locks, "ENTERING_SECONDS", 0)
    with (
        fe.Session.create(path, N, strategy="frft"),
        pytest.raises(fe.StorageError, match="another session"),
    ):
        fe.Session.open(path, shared=True)
    first, second = (fe.Session.open(path, shared=True) for _ in range(2))
    for session in first, second:
        with pytest.raises(fe.StorageError, match="open it with shared=True"):
            fe.Session.open(path)
        assert locks.beside(path, ".locks").joinpath(locks.TURN).exists()
        session.close()
    path.with_name(f"{path.name}.locks").joinpath("writer-0").touch()  # as after a kill
    fe.Session.open(path).close()


def test_an_erased_participant_is_in_no_byte_of_a_shared_study(path):
    with (
        fe.Session.create(path, N, strategy="bayes", shared=True) as first,
        fe.Session.open(path, shared=True) as second,
    ):
        answer(first, 30, participant="withdrew-consent")
        second.erase("withdrew-consent")
        script = "import sys; print(any(b'withdrew' in open(f, 'rb').read() for f in sys.argv[1:]))"
        assert python("-c", script, path, f"{path}-wal").stdout == "False\n"
        assert not len(first.answers())


@pytest.mark.parametrize("mishap", [None, "locks deleted", "moved"])
def test_nobody_can_commit_at_a_moment_when_another_may_checkpoint(path, monkeypatch, mishap):
    """Such an overlap is what SQLite's WAL-reset bug needs. SQLite's own lock is free at each."""
    if mishap and sys.platform == "win32":
        pytest.skip("there, an open file cannot be moved or deleted")
    moments = []

    def intrude(moment):
        try:
            with other.turn():
                moments.append(f"overlap at {moment}")
        except TimeoutError:
            moments.append(moment)

    class Watched(sqlite3.Connection):
        def execute(self, statement, *arguments):
            if statement.startswith(("VACUUM", "PRAGMA wal_checkpoint")):
                intrude(statement)
            return super().execute(statement, *arguments)

        def __exit__(self, *error):
            super().__exit__(*error)
            intrude("commit")

    fe.Session.create(path, N, strategy="random_tails").close()
    monkeypatch.setattr(locks, "WAIT_SECONDS", 0)
    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, factory=Watched))
    with closing(study_file.connect(path, shared=True)) as store:
        reader = study_file.connect(path, readonly=True)
        if mishap == "locks deleted":
            shutil.rmtree(f"{path}.locks")
        with closing(locks.Locks(path, shared=True)) as other, other.entering():
            store.secret("a write")
            store.scrub()
            if mishap == "moved":
                path.rename(path.with_name("moved"))
            reader.close()
            store.close()
    checkpoints = ["PRAGMA wal_checkpoint(TRUNCATE)"] * (2 if mishap == "moved" else 1)
    assert moments == ["commit", "VACUUM", *checkpoints]


WRITER = """
import sys, frft_engine as fe
session = fe.Session.create(sys.argv[1], 500)
while q := session.ask():
    session.tell(q.id, q.left)
    print(q.id, flush=True)
"""


def test_a_killed_writer_leaves_every_answer_and_no_lock(path):
    with subprocess.Popen([sys.executable, "-c", WRITER, path], stdout=subprocess.PIPE) as process:
        told = [process.stdout.readline() for _ in range(50)]
        process.send_signal(signal.SIGKILL)
        told += process.stdout.readlines()
    path.rename(path.with_name("moved"))
    with pytest.raises(fe.StorageError, match="moved away"):
        fe.Session.create(path, N, strategy="frft")
    path.with_name("moved").rename(path)
    with fe.Session.open(path) as session:
        assert session.progress.answers in (len(told), len(told) + 1)
        assert session.ask()


FULL_DISK = """
import resource, sys, frft_engine as fe
session = fe.Session.create(sys.argv[1], 500)
for _ in range(5):
    q = session.ask()
    session.tell(q.id, q.left)
q, limits = session.ask(), resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (1, limits[1]))
try:
    session.tell(q.id, q.left)
except fe.StorageError as error:
    print(error)
assert session.progress.answers == 5 and session.ask() == q
resource.setrlimit(resource.RLIMIT_FSIZE, limits)
session.tell(q.id, q.right)
"""


def test_a_full_disk_fails_that_tell_and_harms_nothing(path):
    assert "could not be written" in python("-c", FULL_DISK, path, check=True).stdout
    assert fe.Session.open(path, readonly=True).answers().chose_left.tolist() == [1] * 5 + [0]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), "there is no study file"),
        (lambda path: path.write_text("head,winner,loser\n" * 99), "cannot be read as a study"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "cannot be read as a study"),
        (lambda path: sql(path, "PRAGMA application_id = 1"), "not a study file"),
        (lambda path: sql(path, "PRAGMA user_version = 2"), "format 2, newer"),
        (lambda path: sql(path, "DELETE FROM events WHERE number = 3"), "events are missing"),
        (lambda path: sql(path, "UPDATE events SET data = x'90' WHERE number = 2"), "checksum"),
    ],
)
def test_damage_is_refused(path, damage, message):
    with fe.Session.create(path, N, strategy="frft") as session:
        answer(session, 5)
    damage(path)
    for _ in range(2):  # the second time shows that the first let go of the lock
        with pytest.raises(fe.StorageError, match=message):
            fe.Session.open(path)


@pytest.mark.parametrize(("strategy", "kept"), [("bayes", 0), ("frft", 30)])
def test_an_erased_participant_is_in_no_byte_of_the_study(path, strategy, kept):
    with fe.Session.create(path, N, strategy=strategy) as session:
        answer(session, 30, participant="stays")
        answer(session, 30, participant="withdrew-consent")
        session.configure(excluded=["withdrew-consent"])
        held = session.ask(participant="stays")
        assert session.erase("withdrew-consent") == kept
        assert all(b"withdrew" not in each.read_bytes() for each in path.parent.iterdir())
        session.tell(held.id, held.left)
    with fe.Session.open(path) as session:
        answers = session.answers()
        assert len(answers) == 31 + kept
        assert np.isnan(answers.times).sum() == kept
        assert len(answers.without(session.excluded)) == 31
        assert len(answer(session, 50)) == 50


@pytest.mark.parametrize("strategy", ["frft", "random_tails"])
@settings(max_examples=60)
@given(st.integers())
@pytest.mark.slow
def test_erasing_after_any_calls_keeps_everyone_elses_answers(strategy, seed):
    rng, session, asked = random.Random(seed), fe.Session(N, strategy=strategy, budget=40), []
    for _ in range(120):
        meddle(session, rng, asked)
    before = session.answers()
    try:
        kept = session.erase("a")
    except fe.InputError:
        kept = 0
        assert "a" not in before.participants
    after = fe.Session.restore(session.snapshot()).answers()
    assert list(after.without(["(erased)"])) == list(before.without(["a"]))
    assert len(after) == len(before.without(["a"])) + kept


def test_erasing_an_excluded_participant_excludes_nobody_else():
    session = fe.Session(N, strategy="frft")
    for participant in "ab":
        answer(session, 4, participant=participant)
    session.configure(excluded=["a"])
    assert (session.erase("a"), session.erase("b")) == (4, 4)
    assert len(session.answers().without(session.excluded)) == 4


@pytest.mark.parametrize("strategy", ["bayes", "frft"])
@pytest.mark.parametrize("asked_of", ["gone", None])
def test_an_erased_participants_questions_take_no_answers(strategy, asked_of):
    session = fe.Session(N, strategy=strategy)
    done = session.ask(participant=asked_of)
    session.tell(done.id, done.left, participant="gone")
    held = session.ask(participant="gone")
    session.erase("gone")
    before = session.snapshot()
    for q, who in product((done, held), ("gone", None)):
        with pytest.raises(fe.AnswerError, match=r"erased"):
            session.tell(q.id, q.left, participant=who)
        with pytest.raises(fe.AnswerError, match="erased"):
            session.skip(q.id)
    with pytest.raises(fe.InputError, match="cannot be a participant's id"):
        session.undo(participant="(erased)")
    assert session.snapshot() == before


def test_erasing_a_mistyped_id_is_refused_and_changes_nothing(path):
    with fe.Session.create(path, N, strategy="bayes", target=0.6) as session:
        answer(session, participant="p1")
        before = session.snapshot()
        with pytest.raises(fe.InputError, match="no participant 'pl' here; nobody was erased"):
            session.erase("pl")
        assert session.snapshot() == before


def test_each_face_refuses_the_others_file_and_lets_go_of_it(path):
    fe.Sorter.create(path, N, strategy="mergesort").close()
    with pytest.raises(fe.StorageError, match=r"open it with fe\.Sorter"):
        fe.Session.open(path)
    fe.Sorter.open(path).close()
    with pytest.raises(fe.StorageError, match=r"open it with fe\.Session"):
        fe.Sorter.restore(fe.Session(N, strategy="frft").snapshot())


@pytest.mark.skipif(sys.platform == "win32", reason="there, an open file cannot be moved")
@pytest.mark.parametrize("mishap", ["deleted", "replaced", "log deleted", "folder moved", "moved"])
def test_no_answer_is_taken_once_the_file_has_gone(tmp_path, mishap):
    (tmp_path / "here").mkdir()
    path, found_at = tmp_path / "here" / "s.frft", None
    with fe.Session.create(path, N, strategy="frft") as session:
        answer(session, 5)
        question = session.ask()
        if mishap == "moved":
            found_at = path.rename(tmp_path / "moved.frft")
        elif mishap == "folder moved":
            found_at = path.parent.rename(tmp_path / "there") / path.name
        elif mishap == "log deleted":
            found_at = path
            path.with_name("s.frft-wal").unlink()
        else:
            path.unlink()
        if mishap == "replaced":
            path.write_text("another file")
        with pytest.raises(fe.StorageError, match="deleted, moved or replaced"):
            session.tell(question.id, question.left)
        assert session.progress.answers == 5
    if found_at:
        assert fe.Session.open(found_at, readonly=True).progress.answers == 5


@pytest.mark.skipif(sys.platform == "win32", reason="there, an open file cannot be moved")
def test_a_file_that_is_put_back_takes_answers_again(path):
    with fe.Session.create(path, N, strategy="frft") as session:
        answer(session, 2)
        moved = path.rename(path.with_name("away"))
        with pytest.raises(fe.StorageError):
            session.ask()
        moved.rename(path)
        answer(session, 2)
    assert fe.Session.open(path, readonly=True).progress.answers == 4


def test_commits_ask_macos_for_a_full_sync(path, monkeypatch):
    opened, connect = [], sqlite3.connect
    monkeypatch.setattr(
        sqlite3, "connect", lambda *a, **k: opened.append(connect(*a, **k)) or opened[-1]
    )
    with fe.Session.create(path, N, strategy="frft"):
        assert opened[-1].execute("PRAGMA fullfsync").fetchone() == (1,)


def test_windows_paths_are_in_the_forms_that_sqlite_takes(path):
    """It refuses a URI that names a host. Linux reads a leading // as /, and so can try one."""
    assert _uri(PureWindowsPath(r"C:\a b\s.frft")) == "file:///C:/a%20b/s.frft"
    assert _uri(PureWindowsPath(r"\\server\share\s.frft")) == "file:////server/share/s.frft"
    if sys.platform == "linux":
        fe.Session.create(path, N, strategy="frft").close()
        with closing(sqlite3.connect(_uri(PureWindowsPath(f"/{path}")), uri=True)) as database:
            assert database.execute("SELECT count(*) FROM parts").fetchone() > (0,)
