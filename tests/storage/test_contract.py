"""What every store must do. The fixture `home` has a place in each."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
from helpers import N, answer, eventually, python

import frft_engine as fe
from frft_engine.api.base import wrap
from frft_engine.common.errors import ConnectionLost
from frft_engine.engine import engine
from frft_engine.engine import events as ev
from frft_engine.engine.engine import View
from frft_engine.engine.item_column import ItemColumn
from frft_engine.engine.state import State
from frft_engine.engine.store import PLANNING, Position
from frft_engine.sorts.registry import SORTS
from frft_engine.storage import cache, homes, rows, study_file
from frft_engine.storage.base import engine_on
from frft_engine.storage.postgres import PostgresStore
from frft_engine.strategies.maps.fitting import MapMemory

EVENTS = [
    ev.Planned(ItemColumn([[0], [1], [2]])),
    ev.Asked(0, (0, 2, 1), "pé", "fit", 5),
    ev.Released(0),
    ev.Surplus(0, True, "pé", 1200, 6),
    ev.Asked(0, (0, 1, 2)),
    ev.Answered(1, False),
    ev.Withdrawn(1),
    ev.Configured({"budget": 7}),
    ev.Attached("pé", "Noted", ("consented", 4)),
    ev.Attached("pé", "Tagged", ("SESSION_ID", "s1")),
    ev.Attached("pé", "Unshown", (3,)),
    ev.Stopped("exhausted"),
]


def connect(home):
    [place] = homes.homes_of(home)
    return (
        study_file.connect(place, shared=True) if isinstance(place, Path) else PostgresStore(place)
    )


@pytest.fixture
def connections(home):
    """Two connections to one new session, as two processes would have."""
    with ExitStack() as stack:

        def start(strategy="random_tails", **options):
            fe.Session.create(home, N, strategy=strategy, **options).close()
            stores = connect(home), connect(home)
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
    assert (list(news.log.events()), news.memory.points) == (EVENTS[:2], None)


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
    assert asked + answer(session) == answer(fe.Session(N, strategy="frft"))


def test_a_claim_is_one_connections_until_it_lets_go_or_ends(connections):
    first, second = connections()
    assert first.claim("a")
    assert (second.claim("a"), second.claim("b")) == (False, True)
    first.let_go("a")
    assert (second.claim("a"), first.claim("a")) == (True, False)
    second.close()
    assert eventually(lambda: first.claim("a"))


def test_all_agree_on_the_first_secret_and_it_is_not_in_the_log(connections):
    first, second = connections()
    assert [first.secret("one"), second.secret("two"), first.secret("three")] == ["one"] * 3
    assert second.read(Position()) is None


LOOKS = {
    "answers": lambda session: len(session.answers()),
    "progress": lambda session: session.progress.answers,
    "open_questions": lambda session: len(session.open_questions()),
    "snapshot": lambda session: session.snapshot(),
    "embedding": lambda session: session.embedding().tolist(),
    **{
        name: attrgetter(name)
        for name in ("items", "retired", "excluded", "metadata", "stop_reason")
    },
}


@pytest.mark.parametrize("look", LOOKS.values(), ids=LOOKS)
def test_every_look_catches_up(connections, look):
    writer, reader = map(session_on, connections("bayes"))
    answer(writer, 3, participant="p")
    writer.add([N])
    writer.retire([0])
    writer.ask(participant="q")
    writer.configure(excluded=["p"], metadata={"k": 1}, budget=3)
    assert look(reader) == look(writer) != look(fe.Session(N, strategy="bayes"))


def test_one_may_answer_what_another_has_asked(connections):
    first, second = map(session_on, connections())
    for act in lambda q: second.tell(q.id, q.left), lambda q: second.skip(q.id):
        act(first.ask(participant="p"))
    second.release(first.ask(participant="p").id)
    assert (first.progress.answers, first.open_questions()) == (1, [])


def test_catching_up_reads_only_what_is_new(connections, monkeypatch):
    first, second = map(session_on, connections())
    answer(first, 2 * N + 1)
    answer(second, 1)
    read, unsealed = [], rows.unsealed
    monkeypatch.setattr(rows, "unsealed", lambda some: read.extend(some) or unsealed(some))
    monkeypatch.setattr(State, "__init__", None)
    monkeypatch.setattr(cache, "decode", None)
    answer(first, 1)
    assert len(read) == 2


def test_the_log_is_read_again_outside_the_lock(connections, monkeypatch):
    stores = connections()
    first, second = map(session_on, stores)
    answer(first, 3, participant="gone")
    first.erase("gone")
    load = State.__init__
    with ThreadPoolExecutor(1) as pool:

        def while_another_writes(*arguments):
            pool.submit(first.configure, budget=9).result(timeout=5)
            load(*arguments)

        monkeypatch.setattr(State, "__init__", while_another_writes)
        assert second.ask()
    assert second.progress.budget == 9


def test_one_plans_while_the_other_waits_for_that_plan(connections, monkeypatch):
    sessions, plans, plan = list(map(session_on, connections())), [], View.plan

    def slowly(*arguments):
        plans.append(time.sleep(0.2))
        return plan(*arguments)

    monkeypatch.setattr(View, "plan", slowly)
    with ThreadPoolExecutor(2) as pool:
        asked = pool.map(lambda session, who: session.ask(participant=who), sessions, "ab")
        assert (sorted(q.id for q in asked), len(plans)) == ([0, 1], 1)


@pytest.mark.parametrize("fate", ["dies", "freezes"])
def test_another_takes_over_from_a_planner_that(connections, monkeypatch, fate):
    planner, other = connections()
    assert planner.claim(PLANNING)
    monkeypatch.setattr(engine, "PATIENCE_SECONDS", 60 if fate == "dies" else 0.4)
    with ThreadPoolExecutor(1) as pool:
        asked = pool.submit(session_on(other).ask)
        with pytest.raises(TimeoutError):
            asked.result(timeout=0.2)
        if fate == "dies":
            planner.close()
        assert asked.result(timeout=20).id == 0


CALLS = {
    "ask": lambda session: session.ask(participant="new"),
    "tell": lambda session: session.tell(3, session.winner),
    "undo": lambda session: session.undo(participant="p"),
    "skip": lambda session: session.skip(3),
    "release": lambda session: session.release(3),
    "add": lambda session: session.add([N]),
    "retire": lambda session: session.retire([0]),
    "erase": lambda session: session.erase("p"),
}


@pytest.mark.parametrize("is_stored", [True, False])
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_call_is_safe_to_repeat_after_a_lost_connection(
    connections, monkeypatch, call, is_stored
):
    store, _ = connections("bayes")
    session, unbroken = session_on(store), fe.Session(N, strategy="bayes")
    for each in session, unbroken:
        answer(each, 3, participant="p")
        each.winner = each.ask(participant="p").left

    def losing(write):
        def lost(*arguments):
            if is_stored:
                write(*arguments)
            raise ConnectionLost

        return lost

    with monkeypatch.context() as patch:
        for name in "append", "amend":
            patch.setattr(store, name, losing(getattr(store, name)))
        with pytest.raises(fe.StorageError):
            call(session)
    assert call(session) == call(unbroken)
    assert list(session.answers()) == list(unbroken.answers())
    assert (session.items, session.retired) == (unbroken.items, unbroken.retired)
    assert session.ask(participant="last") == unbroken.ask(participant="last")


def test_a_second_undo_after_a_repeated_one_goes_further_back(connections):
    session = session_on(connections()[0])
    answer(session, 3)
    session.undo(), session.undo()
    assert session.progress.answers == 1


FORKING = """
import os, sys, frft_engine as fe
session = fe.Session.create(sys.argv[1], 20, shared=True)
if not os.fork():
    try:
        session.ask()
    except fe.StorageError as error:
        print(error)
    session.close()
    sys.exit()
os.wait()
print(session.ask().id)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="there is no fork")
def test_a_connection_is_refused_in_a_forked_process_and_goes_on_in_its_own(home):
    refusal, question = python("-c", FORKING, home, check=True).stdout.splitlines()
    assert (refusal.endswith("open it in each worker"), question) == (True, "0")
