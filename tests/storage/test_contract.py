"""What every store must do. A new store adds a function to STORES."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
from helpers import N, answer

import frft_engine as fe
from frft_engine.api.base import new_record, wrap
from frft_engine.engine import events as ev
from frft_engine.engine.state import State
from frft_engine.engine.store import Position
from frft_engine.sorts.registry import SORTS
from frft_engine.storage import study_file
from frft_engine.storage.base import engine_on
from frft_engine.strategies.maps.fitting import MapMemory

EVENTS = [
    ev.Planned((("one", 0, (1, 2)),)),
    ev.Asked(0, (0, 2, 1), "pé", "fit", 5),
    ev.Released(0),
    ev.Surplus(0, True, "pé", 1200, 6),
    ev.Asked(0, (0, 1, 2)),
    ev.Answered(1, False),
    ev.Withdrawn(1),
    ev.Configured({"budget": 7}),
    ev.Noted("pé", "consented", 4),
    ev.Tagged("pé", "SESSION_ID", "s1"),
    ev.Unshown("pé", 3),
    ev.Stopped("exhausted"),
]


def sqlite(folder, record):
    study_file.create(folder / "study.frft", record).close()
    return lambda: study_file.connect(folder / "study.frft", shared=True)


STORES = [sqlite]  # each stores a record, and returns a function that connects to it


@pytest.fixture(params=STORES)
def connections(request, tmp_path):
    """Two connections to one new session, as two processes would have."""
    with ExitStack() as stack:

        def start(strategy="random_tails", **options):
            connect = request.param(tmp_path, new_record("triplet", N, strategy, options))
            stores = connect(), connect()
            for store in stores:
                stack.callback(store.close)
            return stores

        yield start


def session_on(store):
    return wrap(fe.Session, engine_on(store))


def test_what_one_appends_another_reads_from_any_position(connections):
    writer, reader = connections()
    assert reader.read(Position()) is None
    writer.append(Position(), EVENTS[:4], MapMemory(np.eye(N, 2)))
    writer.append(Position(0, 4), EVENTS[4:])
    for length in range(len(EVENTS)):
        news = reader.read(Position(0, length))
        assert (news.start, list(news.log.events())) == (Position(0, length), EVENTS[length:])
        assert np.array_equal(news.memory.points, np.eye(N, 2))
    assert reader.read(Position(0, len(EVENTS))) is None


@pytest.mark.parametrize("expected", [Position(), Position(0, 3), Position(1, 2)])
def test_a_write_from_a_stale_position_fails_and_changes_nothing(connections, expected):
    first, second = connections()
    first.append(Position(), EVENTS[:2])
    with pytest.raises(fe.StorageError, match="another session"):
        second.append(expected, EVENTS[2:], MapMemory(np.eye(N, 2)))
    with pytest.raises(fe.StorageError, match="another session"):
        second.amend(expected, {0: ev.Erased()})
    news = second.read(Position())
    assert (list(news.log.events()), news.memory) == (EVENTS[:2], None)


def test_a_write_is_all_or_nothing(connections):
    writer, reader = connections()
    with pytest.raises(TypeError):
        writer.append(Position(), [EVENTS[0], ev.Stopped(object())])
    assert reader.read(Position()) is None
    writer.append(Position(), EVENTS[:1])


def test_amending_sends_readers_back_to_the_start_even_at_the_same_length(connections):
    writer, reader = connections()
    writer.append(Position(), EVENTS[:2], MapMemory(np.eye(N, 2)))
    writer.amend(Position(0, 2), {0: ev.Erased(paid=True)})
    writer.scrub()
    news, amended = reader.read(Position(0, 2)), [ev.Erased(paid=True), EVENTS[1]]
    assert (news.start, list(news.log.events()), news.memory) == (Position(1), amended, None)


def test_the_lock_holds_another_writer_back(connections):
    first, second = connections()

    def look():
        with second.lock():
            return second.read(Position())

    with ThreadPoolExecutor(1) as pool, first.lock():
        looked = pool.submit(look)
        with pytest.raises(TimeoutError):
            looked.result(timeout=0.2)
        first.append(Position(), EVENTS[:1])
    assert len(looked.result().log) == 1


def test_a_closed_store_refuses_to_write(connections):
    store, _ = connections()
    store.close()
    with pytest.raises(fe.StorageError, match="is closed"):
        store.append(Position(), EVENTS[:1])


@pytest.mark.parametrize("strategy", ["frft", "random_tails"])
def test_two_engines_in_turn_equal_one(connections, strategy):
    sessions, asked = [session_on(store) for store in connections(strategy, budget=150)], []
    while batch := answer(sessions[len(asked) % 2], 7):
        asked += batch
    assert asked == answer(fe.Session(N, strategy=strategy, budget=150))


def test_an_erasure_reaches_the_other_engine(connections):
    first, second = map(session_on, connections())
    answer(first, 3, participant="gone")
    answer(second, 3, participant="stays")
    first.erase("gone")
    answer(second, 1, participant="stays")
    assert second.answers().participants.tolist() == ["stays"] * 4


def test_a_failed_write_replays_neither_the_log_nor_the_sort(connections, monkeypatch):
    store, _ = connections("frft")
    session = session_on(store)
    asked, q = answer(session, 30), session.ask()

    def failing(*_):
        raise fe.StorageError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(State, "__init__", None)
        patch.setitem(SORTS, "mergesort/1", None)
        with monkeypatch.context() as disk:
            disk.setattr(store, "append", failing)
            with pytest.raises(fe.StorageError, match="full"):
                answer(session, 1)
        assert (session.progress.answers, session.ask()) == (30, q)
        asked += answer(session, 5)
    assert asked + answer(session) == answer(fe.Session(N))
