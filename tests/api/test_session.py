"""Ask, tell and undo."""

import copy
import pickle
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from fractions import Fraction

import numpy as np
import pytest
from helpers import EXACT, TRUTH, N, answer

import frft_engine as fe
from frft_engine.engine import rules
from frft_engine.engine.evidence import View
from frft_engine.engine.leases import Leases
from frft_engine.evaluation import mean_tau_ap
from frft_engine.models.maps import beliefs
from frft_engine.simulation import Oracle

NAMES = [f"tree {i}" for i in range(N)]


def content(questions):
    return [(q.head, q.left, q.right) for q in questions]


def restored(session):
    return fe.Session.restore(session.snapshot())


def wrong(q):
    return q.left + q.right - EXACT(q.head, q.left, q.right)


@pytest.mark.parametrize("items", [NAMES, np.array(NAMES), [100 - i for i in range(N)]])
def test_questions_hold_the_items_as_given(items):
    session, index = fe.Session(items, strategy="frft"), list(items).index
    session.run(lambda *names: items[EXACT(*map(index, names))])
    assert set(session.progress.anchors) <= set(items)
    assert mean_tau_ap(TRUTH, session.embedding()) > 0.8


def test_asking_again_gives_the_same_question_and_telling_again_counts_once():
    session = fe.Session(N, strategy="frft")
    q = session.ask()
    assert session.ask() == q
    assert session.ask_many(5) == [q]
    session.tell(q.id, q.left)
    session.tell(np.int64(q.id), np.int64(q.left))
    assert session.progress.answers == 1
    assert session.ask().id != q.id


def test_refused_calls_change_nothing():
    session = fe.Session(NAMES, strategy="frft")
    done = session.ask()
    session.tell(done.id, done.left)
    q = session.ask(participant="p1")
    before = session.snapshot()
    for call, message in [
        (lambda: session.tell(99, q.left), "no question has the id 99"),
        (lambda: session.tell(-1, q.left), "no question"),
        (lambda: session.tell(True, q.left), "no question"),
        (lambda: session.tell(q, q.left), "no question"),
        (lambda: session.tell(q.id, q.head), "neither option"),
        (lambda: session.tell(q.id, None), "neither option"),
        (lambda: session.tell(done.id, done.right), "different answer"),
        (lambda: session.tell(q.id, q.left, participant="p2"), "another participant"),
        (lambda: session.tell(q.id, q.left, response_time=float("nan")), "response_time"),
        (lambda: session.skip(q.id), "part of a sort"),
        (lambda: session.release(done.id), "was answered"),
        (lambda: session.undo(participant="p1"), "no answer to undo"),
        (lambda: session.configure(seed=3), "seed cannot be changed"),
        (lambda: session.configure(tolerance=0.1, budget=0), "budget"),
    ]:
        with pytest.raises(fe.FrftError, match=message):
            call()
    assert session.snapshot() == before


def test_the_side_gives_nothing_away():
    asked = answer(fe.Session(N, tolerance=0, max_anchors=N, strategy="frft"))
    assert np.mean([EXACT(*q) == q[1] for q in content(asked)]) == pytest.approx(0.5, abs=0.06)


def test_looking_changes_nothing():
    watched, asked = fe.Session(N, strategy="frft"), []
    while batch := answer(watched, 17):
        asked += batch
        watched.embedding()[:] = 0
        watched.snapshot()
        assert watched.progress.answers == len(asked)
    assert asked == answer(fe.Session(N, strategy="frft"))


def test_a_wrong_answer_undone_leaves_no_trace():
    clean, session, asked = fe.Session(N, strategy="frft"), fe.Session(N, strategy="frft"), []
    while (q := session.ask()) is not None:
        session.tell(q.id, wrong(q))
        again = session.undo()
        assert again == session.ask()
        assert again.id != q.id
        assert content([again]) == content([q])
        with pytest.raises(fe.AnswerError, match="withdrawn"):
            session.tell(q.id, q.left)
        asked += answer(session, 1)
    assert content(asked) == content(answer(clean))
    assert np.array_equal(session.embedding(), clean.embedding())


def test_undo_goes_back_across_anchors_and_past_a_stop():
    session = fe.Session(N, max_anchors=3, strategy="frft")
    asked = answer(session)
    for q in reversed(asked):
        assert content([session.undo()]) == content([q])
    assert (session.progress.answers, session.progress.anchors, session.stop_reason) == (
        0,
        (),
        None,
    )
    assert content(answer(session)) == content(asked)


def test_undo_does_not_ask_again_what_others_answered_since():
    session = fe.Session(N, max_anchors=1, strategy="frft")
    answer(session, 1, participant="p1")
    answer(session, 30, participant="p2")
    session.undo(participant="p1")
    answer(session, participant="p1")
    assert session.progress.answers == len(answer(fe.Session(N, max_anchors=1, strategy="frft")))


def test_one_participant_at_a_time_and_a_late_answer_is_kept():
    session = fe.Session(N, strategy="frft")
    first = session.ask(participant="p1")
    with pytest.raises(fe.NotReady):
        session.ask(participant="p2")
    session.release(first.id)
    second = session.ask(participant="p2")
    assert content([first]) == content([second])
    session.tell(second.id, second.left)
    following = session.ask(participant="p2")
    session.tell(first.id, first.right)
    assert session.progress.answers == 2
    assert session.ask(participant="p2") == following


def test_an_excluded_participant_leaves_the_fit_but_not_the_log():
    session = fe.Session(N, tolerance=0, max_anchors=N, strategy="frft")
    answer(session, 380, participant="careful")
    answer(session, 380, lambda *q: q[1] + q[2] - EXACT(*q), participant="contrary")
    assert mean_tau_ap(TRUTH, session.embedding()) < 0.5
    session.configure(excluded=["contrary"])
    assert mean_tau_ap(TRUTH, session.embedding()) > 0.9
    assert session.progress.answers == 760


def test_an_oracle_that_raises_loses_nothing():
    session, rng = fe.Session(N, strategy="frft"), random.Random(0)

    def flaky(*question):
        if rng.random() < 0.05:
            raise ConnectionError
        return EXACT(*question)

    failures = 0
    while not session.stop_reason:
        try:
            session.run(flaky)
        except ConnectionError:
            failures += 1
    steady = fe.Session(N, strategy="frft")
    steady.run(EXACT)
    assert failures > 5
    assert session.snapshot() == steady.snapshot()


def test_an_interrupt_inside_a_transition_is_rolled_back(monkeypatch):
    session = fe.Session(N, strategy="frft")
    asked, q = answer(session, 10), session.ask()
    move = Leases.move

    def interrupted(*arguments):
        monkeypatch.setattr(Leases, "move", move)
        raise KeyboardInterrupt

    monkeypatch.setattr(Leases, "move", interrupted)
    with pytest.raises(KeyboardInterrupt):
        session.tell(q.id, wrong(q))
    assert asked + answer(session) == answer(fe.Session(N, strategy="frft"))


def test_a_thread_waits_for_another_that_is_in_the_middle_of_a_call(monkeypatch):
    session, tell = fe.Session(N, strategy="frft"), rules.tell
    q, both_decided = session.ask(), threading.Barrier(2)

    def lingering(*arguments):
        events = tell(*arguments)
        # Only without the lock do both get here before either has logged.
        with suppress(threading.BrokenBarrierError):
            both_decided.wait(0.5)
        return events

    monkeypatch.setattr(rules, "tell", lingering)
    with ThreadPoolExecutor(2) as pool:
        told = [pool.submit(session.tell, q.id, winner) for winner in (q.left, q.right)]
    assert {type(each.exception()) for each in told} == {type(None), fe.AnswerError}
    assert restored(session).progress.answers == 1


def test_threads_share_a_session_and_make_each_plan_once(monkeypatch):
    session, alone, plan, plans = (
        fe.Session(N, strategy="frft"),
        fe.Session(N, strategy="frft"),
        View.plan,
        [],
    )
    alone.run(EXACT)

    def slow(view, wanted):
        plans.append(view.step)
        time.sleep(0.02)
        return plan(view, wanted)

    monkeypatch.setattr(View, "plan", slow)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(session.run, [EXACT] * 4))
    assert session.snapshot() == alone.snapshot()
    assert len(plans) == len(set(plans))


def test_calls_go_on_while_a_plan_is_made_and_one_that_they_outdate_is_dropped(monkeypatch):
    session, plan = fe.Session(N, max_anchors=1, strategy="frft"), View.plan
    asked = answer(session, answer(fe.Session(N, max_anchors=1, strategy="frft"))[-1].id + 1)

    def undone_meanwhile(view, wanted):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(session.undo).result(timeout=30)
        return plan(view, wanted)

    monkeypatch.setattr(View, "plan", undone_meanwhile)
    assert content([session.ask()]) == content(asked[-1:])
    assert session.stop_reason is None


def test_open_questions_say_who_holds_what_and_since_when(tmp_path):
    with fe.Session.create(tmp_path / "s.frft", NAMES, strategy="frft") as session:
        before, q = time.time(), session.ask(participant="gone")
    session = restored(session)
    with pytest.raises(fe.NotReady, match="open_questions"):
        session.ask(participant="here")
    (held,) = session.open_questions()
    assert (held.id, held.question, held.participant) == (q.id, q, "gone")
    assert before - 0.01 <= held.since <= time.time()
    session.release(held.id)
    assert content([session.ask(participant="here")]) == content([q])
    assert [(each.participant, each.since) for each in session.open_questions()] == [("here", None)]


@pytest.mark.parametrize(
    "duplicate",
    [pytest.param(copy.deepcopy, marks=pytest.mark.slow), lambda s: pickle.loads(pickle.dumps(s))],
)
def test_a_pickled_session_goes_on_alike_but_a_stored_one_is_refused(duplicate, tmp_path):
    with (
        fe.Session.create(tmp_path / "s.frft", N) as stored,
        pytest.raises(fe.StorageError, match=r"would store no answers; call fe.Session.open"),
    ):
        duplicate(stored)
    session = fe.Session(N, strategy="frft")
    answer(session, 70)
    twin = duplicate(session)
    assert answer(twin) == answer(session)
    for value in session.progress, session.ask_many(1), session.open_questions():
        assert duplicate(value) == value
    assert duplicate(session.answers()).table() == session.answers().table()
    assert duplicate(session.fit()).noise == session.fit().noise


@pytest.mark.parametrize(
    ("strategy", "setting", "owners"),
    [
        ("frft", {"target": 0.9}, "bayes and random"),
        ("frft", {"min_gain": 0}, "bayes and random"),
        ("bayes", {"tolerance": 0.1}, "frft"),
        ("crowd_kernel", {"max_anchors": 3}, "frft"),
    ],
)
def test_another_strategys_setting_is_refused(strategy, setting, owners):
    message = f"{min(setting)} is a setting of {owners}, not of {strategy}; leave it out, or start"
    with pytest.raises(fe.InputError, match=message):
        fe.Session(N, strategy=strategy, **setting)
    session = fe.Session(N, strategy=strategy)
    with pytest.raises(fe.InputError, match=message):
        session.configure(budget=5, **setting)
    assert session.progress.budget is None
    fe.Session(N, strategy=owners.split()[0], **setting).configure(**setting)


def test_excluding_a_mistyped_id_is_refused():
    session = fe.Session(N)
    answer(session, 1, participant="p1")
    with pytest.raises(fe.InputError, match="no participant 'pl' here, so nothing was changed"):
        session.configure(excluded=["p1", "pl"])
    assert session.excluded == ()


@pytest.mark.parametrize("make", [fe.Session, fe.Sorter])
def test_someone_who_is_excluded_spends_no_more_of_the_budget(make):
    session = make(N, budget=10)
    answer(session, 3, lambda *items: items[-1], "vandal")
    session.ask_many(5, participant="vandal")
    session.configure(excluded=["vandal"])
    assert session.ask(participant="vandal") is None
    assert session.open_questions() == []
    session.run(lambda *items: pytest.fail("it was asked"), participant="vandal")
    assert len(answer(session, 99, lambda *items: items[-1], "careful")) == 7


@pytest.mark.parametrize(
    "huge", [10**400, -(10**400), 10**5000, Fraction(10**400, 3)], ids=range(4)
)
def test_huge_numbers_get_our_own_errors(huge):
    session = fe.Session(N, strategy="frft")
    q = session.ask()
    for call in (
        lambda: session.tell(q.id, q.left, response_time=huge),
        lambda: session.tell(q.id, huge),
        lambda: session.tell(huge, q.left),
        lambda: session.ask_many(huge),
        lambda: session.ask(participant=huge),
        lambda: session.configure(tolerance=huge),
        lambda: session.configure(metadata={"a": huge}),
        lambda: fe.Session(huge, strategy="frft"),
        lambda: fe.Session(N, strategy=huge),
        lambda: fe.Session(N, holdout=huge, strategy="frft"),
        lambda: fe.Session(N, answers=[(0, 1, huge)], strategy="frft"),
        lambda: Oracle(TRUTH, noise=huge),
    ):
        with pytest.raises(fe.FrftError) as caught:
            call()
        assert len(str(caught.value)) < 300


@pytest.mark.parametrize(
    "options",
    [{"strategy": "bayes"}, {"strategy": "random", "method": "soe"}, {"method": "noise_aware"}],
)
def test_a_size_that_the_first_fit_would_refuse_is_refused_at_the_start(options):
    with pytest.raises(fe.InputError, match="too many for the noise-aware fit"):
        fe.Session(12_000, dim=64, **options)
    assert fe.Session(11_000, dim=64, **options).dim == 64


def test_a_session_too_large_for_beliefs_keeps_to_soe(monkeypatch):
    monkeypatch.setattr(beliefs, "MAX_COVARIANCE", N * 4**2 - 1)
    session = fe.Session(N, budget=300, strategy="frft")
    with pytest.raises(fe.InputError, match="too many"):
        session.configure(method="noise_aware")
    session.run(Oracle(TRUTH, lapse=0.1))
    assert session.fit().method == "soe"


@pytest.mark.parametrize(
    ("items", "options", "message"),
    [
        (2, {}, "at least 3"),
        (["a", "b"], {}, "at least 3"),
        (10**12, {}, "at most 100,000"),
        ("abc", {}, "list of names or a count"),
        (3.0, {}, "list of names or a count"),
        (["a", "b", "a"], {}, "'a' is repeated"),
        (["a", "b", 1], {}, "all strings or all integers"),
        (["a", "b", "\ud800"], {}, "valid Unicode"),
        ([1, 2, 2**70], {}, "at most"),
        (5, {"dim": 0}, "dim"),
        (5, {"dim": True}, "dim"),
        (5, {"budget": -1}, "budget"),
        (5, {"budget": 2.5}, "budget"),
        (5, {"tolerance": float("nan")}, "tolerance"),
        (5, {"max_anchors": 0}, "max_anchors"),
        (5, {"seed": 2**64}, "seed"),
        (5, {"strategy": "best"}, "strategy must be one of frft"),
        (5, {"sort": "bogosort"}, "sort must be one of hybrid"),
        (5, {"metadata": {1: 2}}, "keys must be strings"),
        (5, {"metadata": {"a": object()}}, "JSON"),
        (5, {"metadata": {"a": [2**100]}}, "JSON"),
    ],
)
def test_bad_settings(items, options, message):
    with pytest.raises(fe.InputError, match=message):
        fe.Session(items, **options)
