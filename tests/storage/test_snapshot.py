import json
import random
import zlib
from hashlib import sha256

import msgpack
import numpy as np
import pytest
from helpers import TRUTH, N, answer, python
from hypothesis import given, settings
from hypothesis import strategies as st

import frft_engine as fe
from frft_engine.simulation import Oracle
from frft_engine.strategies import registry

STRATEGIES = [
    name if name == "frft" else pytest.param(name, marks=pytest.mark.slow)
    for name in registry.STRATEGIES["triplet"]
]


def restored(session):
    return fe.Session.restore(session.snapshot())


def rewritten(data, change):
    """A snapshot with changed content and a checksum to match."""
    envelope = msgpack.unpackb(data)
    content = msgpack.unpackb(zlib.decompress(envelope["body"]))
    change(content)
    body = zlib.compress(msgpack.packb(content))
    return msgpack.packb(envelope | {"body": body, "checksum": sha256(body).digest()})


@pytest.fixture(scope="module")
def data():
    session = fe.Session(N, strategy="frft")
    answer(session, 100)
    return session.snapshot()


@pytest.mark.parametrize("strategy", STRATEGIES)
@settings(max_examples=3)
@given(st.lists(st.integers(0, 90), min_size=1, max_size=4), st.booleans(), st.integers(0, 99))
@pytest.mark.slow
def test_resuming_equals_never_having_stopped(strategy, stretches, while_open, seed):
    whole, session = (fe.Session(N, strategy=strategy, seed=seed, budget=300) for _ in range(2))
    oracles = [Oracle(TRUTH, lapse=0.02 * (seed % 2), seed=seed) for _ in range(2)]
    asked = []
    for count in stretches:
        asked += answer(session, count, oracles[0])
        if while_open:
            session.ask()
        session = restored(session)
    assert asked + answer(session, oracle=oracles[0]) == answer(whole, oracle=oracles[1])
    assert np.array_equal(session.embedding(), whole.embedding())
    assert (session.progress, session.stop_reason) == (whole.progress, whole.stop_reason)


@pytest.mark.parametrize("strategy", STRATEGIES)
@settings(max_examples=7)
@given(st.integers())
def test_any_calls_by_several_participants_replay(strategy, seed):
    rng, session = random.Random(seed), fe.Session(N, strategy=strategy, budget=150)
    asked = []

    def act(session, call, who, q, left):
        try:
            if call == "tell":
                return session.tell(q.id, q.left if left else q.right)
            if call in ("release", "skip"):
                return getattr(session, call)(q.id)
            return getattr(session, call)(participant=who)
        except (fe.AnswerError, fe.NotReady) as error:
            return str(error)

    for step in range(400):
        if step % 40 == 0:
            twin = restored(session)
        calls = ["ask", "tell", "undo", "release", "skip"]
        call = rng.choices(calls, [10, 12, 2, 2, 1])[0] if asked else "ask"
        q = asked[-min(len(asked), rng.choice([1, 1, 1, 2, 9]))] if asked else None
        move = call, rng.choice(["p1", "p2", None]), q, rng.random() < 0.5
        result = act(session, *move)
        assert result == act(twin, *move)
        if isinstance(result, fe.Question):
            asked.append(result)
    assert session.progress.answers == len(session.answers()) > 0
    assert twin.snapshot() == session.snapshot()


RESUME = """
import json, sys, pathlib, frft_engine as fe
session = fe.Session.restore(pathlib.Path(sys.argv[1]).read_bytes())
session.ask(), session.progress, session.snapshot()
assert "jax" not in sys.modules
sys.path.insert(0, sys.argv[2])
from helpers import answer
print(json.dumps([[q.head, q.left, q.right] for q in answer(session)]))
print(json.dumps(session.embedding().tolist()))
"""


@pytest.mark.slow
def test_a_new_process_resumes_without_jax(data, tmp_path, request):
    (tmp_path / "s").write_bytes(data)
    output = python("-c", RESUME, tmp_path / "s", request.path.parents[1], check=True).stdout
    questions, points = map(json.loads, output.splitlines())
    whole = fe.Session(N, strategy="frft")
    assert questions == [[q.head, q.left, q.right] for q in answer(whole)][100:]
    assert np.array_equal(points, whole.embedding())


def test_names_and_metadata_come_back():
    metadata = {"lab": "Zürich", "runs": [1, {"x": None}], "rate": np.float32(0.5), "n": np.int8(3)}
    session = restored(fe.Session(["007", "NA", "=1\n"], metadata=metadata, strategy="frft"))
    assert (session.items, session.metadata) == (("007", "NA", "=1\n"), metadata)


def test_every_truncation_and_bit_flip_is_refused(data):
    for length in range(len(data)):
        with pytest.raises(fe.StorageError):
            fe.Session.restore(data[:length])
    for bit in range(8 * len(data)):
        damaged = bytearray(data)
        damaged[bit // 8] ^= 1 << bit % 8
        with pytest.raises(fe.StorageError):
            fe.Session.restore(damaged)


@pytest.mark.parametrize("foreign", [b"", b"a,b,c\n", msgpack.packb({"format": 1}), "s.bin", None])
def test_foreign_data_is_refused(foreign):
    with pytest.raises(fe.StorageError, match=r"not a snapshot|a snapshot is bytes"):
        fe.Session.restore(foreign)


def test_a_newer_format_asks_for_an_upgrade(data):
    with pytest.raises(fe.StorageError, match="format 2, newer"):
        fe.Session.restore(msgpack.packb(msgpack.unpackb(data) | {"format": 2}))


def test_a_log_that_the_sort_would_not_have_asked_is_refused(data):
    def flip_an_answer(content):
        chose_left = dict(content["events"])["Answered"][1]
        chose_left[1] = not chose_left[1]

    with pytest.raises(fe.StorageError, match="is not the one that mergesort/1 asks"):
        fe.Session.restore(rewritten(data, flip_an_answer))


def test_a_session_goes_on_without_its_stored_fit(data):
    session = fe.Session.restore(rewritten(data, lambda c: c["cache"].update(format=99)))
    assert session.progress.answers == 100
    answer(session)
    assert session.stop_reason == "tolerance"


def test_only_the_settings_in_use_are_stored(data):
    stored = msgpack.unpackb(zlib.decompress(msgpack.unpackb(data)["body"]))["settings"]
    assert {"tolerance", "dim", "seed"} <= stored.keys()
    assert not {"target", "min_gain"} & stored.keys()


@pytest.mark.parametrize(
    ("event", "column", "value"),
    [
        ("Asked", 0, 99),  # a job that was never planned
        ("Asked", 1, N),  # no such item
        ("Asked", 2, -1),
        ("Asked", 3, "oak"),
        ("Asked", 4, 7),  # a participant that is no text
        ("Answered", 0, 0),  # answered twice
        ("Answered", 0, -1),
        ("Answered", 0, 10**15),
        ("Planned", 0, [["bogosort/1", 0, [1, 2]]]),
        ("Planned", 0, [["mergesort/1", 0, []]]),
    ],
)
def test_a_log_that_no_session_could_have_written_is_refused(data, event, column, value):
    def change(content):
        dict(content["events"])[event][column][1] = value

    with pytest.raises(fe.StorageError, match="does not replay"):
        fe.Session.restore(rewritten(data, change))


@pytest.mark.parametrize("question", ["triplet", "odd_one_out"])
def test_planned_questions_are_stored_as_the_format_says(question):
    session = fe.Session(N, question=question, strategy="random", holdout=0)
    session.ask()
    content = msgpack.unpackb(zlib.decompress(msgpack.unpackb(session.snapshot())["body"]))
    columns = dict(content["events"])
    [[jobs]] = columns["Planned"]  # one field, of one event
    job, *shown = (value for [value] in columns["Asked"][:4])
    name, first, others = jobs[job]
    assert (name, sorted([first, *others])) == ("one", sorted(shown))


@pytest.mark.parametrize(
    "jobs",
    [
        [["one", 0, [1]]],
        [["one", 0, [1, 2, 3]]] * 3,  # as many items as four triplets have
        [["one", 0, [1, 2]], ["one", 0, [1, 2, 3]]],
        [["one", 0, [1, 2]], ["one", 0, [1, 2], []]],
        [["one", 0, [1, 2]], ["bogosort/1", 0, [1, 2]]],
        [["one", 0, [1, N]]],
        [["one", 0, [1, 2**32 + 2]]],
        [["one", 0, [1, "oak"]]],
    ],
)
def test_planned_questions_that_no_session_could_have_written_are_refused(jobs):
    session = fe.Session(N, strategy="random")
    session.ask()

    def planning(jobs):
        def change(content):
            dict(content["events"])["Planned"][0][0] = jobs

        return rewritten(session.snapshot(), change)

    [asked] = session.open_questions()
    session.release(asked.id)
    assert fe.Session.restore(planning([["one", 0, [1, 2]]])).ask().head == 0
    with pytest.raises(fe.StorageError, match="does not replay"):
        fe.Session.restore(planning(jobs))


def test_undo_reaches_back_into_sorts_that_had_ended_before_the_snapshot():
    session = fe.Session(N, tolerance=0, strategy="frft")
    answer(session, 200)
    assert len(session.progress.anchors) >= 3
    twin = restored(session)
    for _ in range(170):
        assert twin.undo() == session.undo()
    assert twin.progress == session.progress
    assert answer(twin, 100) == answer(session, 100)


@pytest.mark.parametrize("place", [1, 2])  # the head, and an option
def test_a_sort_that_has_ended_is_checked_against_the_log_too(data, place):
    def change(content):
        columns = dict(content["events"])["Asked"]
        columns[place][5] = min(set(range(N)) - {column[5] for column in columns[1:4]})

    assert fe.Session.restore(data).progress.anchors
    with pytest.raises(fe.StorageError, match="question 5 is not the one that mergesort"):
        fe.Session.restore(rewritten(data, change))
