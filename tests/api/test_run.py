"""`run` and `arun`. Most sessions here ask at random, which needs no fit."""

import _thread
import asyncio
import contextlib
import email.utils
import random
import re
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, pairwise

import pytest
from helpers import EXACT, MENUS, TRUTH, N, answer, eventually, judge

import frft_engine as fe
from frft_engine.api.judging.calls import Limits
from frft_engine.api.judging.pace import Pace
from frft_engine.engine.evidence import View
from frft_engine.engine.store import PLANNING
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import Oracle
from frft_engine.strategies.maps import tracking


def session_of(budget, strategy="random_tails"):
    return fe.Session(N, strategy=strategy, budget=budget)


class Judge:
    """Keeps the books. `fails` is given a call's number, from 1."""

    def __init__(self, seconds=0.002, fails=lambda call: False, oracle=EXACT):
        self.seconds, self.fails, self.oracle = seconds, fails, oracle
        self.calls, self.answered, self.out, self.most_out = 0, Counter(), 0, 0
        self._lock = threading.Lock()

    def __call__(self, *items):
        call = self._begin()
        time.sleep(self.seconds)
        return self._end(call, items)

    async def later(self, *items):
        call = self._begin()
        await asyncio.sleep(self.seconds)
        return self._end(call, items)

    def run(self, session, way, **options):
        if way == "run":
            return session.run(self, **options)
        return asyncio.run(session.arun(self.later, **options))

    def _begin(self):
        with self._lock:
            self.calls, self.out = self.calls + 1, self.out + 1
            self.most_out = max(self.most_out, self.out)
            return self.calls

    def _end(self, call, items):
        with self._lock:
            self.out -= 1
            if self.fails(call):
                raise ConnectionError("the judge is busy")
            self.answered[items] += 1
            return self.oracle(*items)


both_ways = pytest.mark.parametrize("way", ["run", "arun"])


@both_ways
@pytest.mark.parametrize("options", [{}, {"concurrency": 1}])
@pytest.mark.parametrize("strategy", ["frft", "random_tails"])
def test_one_call_at_a_time_equals_asking_and_telling(way, options, strategy):
    session, by_hand = session_of(60, strategy), session_of(60, strategy)
    Judge(0).run(session, way, **options)
    answer(by_hand)
    assert session.snapshot() == by_hand.snapshot()


def test_a_plain_run_stays_in_its_thread_and_tries_nothing_twice():
    threads = []

    def broken(*_):
        threads.append(threading.current_thread())
        raise KeyError

    with pytest.raises(KeyError):
        session_of(5).run(broken)
    assert threads == [threading.current_thread()]


def test_a_question_that_someone_else_answers_meanwhile_keeps_that_answer():
    session = session_of(2)

    def overtaken(head, left, right):
        session.tell(session.ask().id, right)
        return left

    session.run(overtaken)
    assert session.answers().chose_left.tolist() == [0, 0]


def test_a_run_goes_through_a_subclasss_tell():
    told = []

    class Logging(fe.Sorter):
        def tell(self, question_id, winner):
            told.append(winner)
            super().tell(question_id, winner)

    Logging(["b", "a"], strategy="mergesort").run(min)
    assert told == ["a"]


@both_ways
def test_each_question_is_paid_for_once_and_failed_calls_are_tried_again(way):
    session, paid = session_of(100), Judge(0.02, fails=lambda call: call % 10 == 0)
    paid.run(session, way, concurrency=8, backoff=0.001, participant="model")
    assert (paid.calls, paid.most_out, len(paid.answered)) == (111, 8, 100)
    assert session.answers().participants.tolist() == ["model"] * 100
    assert all(EXACT(*row) == row[1] for row in session.answers())


@pytest.mark.parametrize("strategy", ["frft", "random_tails"])
def test_four_threads_in_run_pay_once(strategy):
    session, paid = session_of(50, strategy), Judge(0.01)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(session.run, [paid] * 4))
    assert (paid.calls, session.progress.answers) == (50, 50)
    assert (paid.most_out > 1) == (strategy != "frft")


@pytest.mark.parametrize("names", [(None, None), ("a", "b")])
def test_two_connections_in_run_share_the_work_and_pay_once(home, names):
    fe.Session.create(home, N, strategy="random_tails", budget=80).close()
    judges = Judge(0.03), Judge(0.03)

    def run(paid, name):
        with fe.Session.open(home, shared=True) as session:
            session.run(paid, concurrency=4, participant=name)
            return session.progress.answers

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(run, judges, names)) == [80, 80]
    assert (judges[0].calls + judges[1].calls, min(paid.calls for paid in judges) > 0) == (80, True)


HANGING = """
import sys, time, frft_engine as fe
fe.Session.open(sys.argv[1], shared=True).run(lambda *_: time.sleep(600), concurrency=4)
"""


def test_a_run_leaves_anothers_questions_alone_until_that_is_killed(home):
    session = fe.Session.create(home, N, strategy="random_tails", budget=20, shared=True)
    paid = Judge()
    with (
        subprocess.Popen([sys.executable, "-c", HANGING, home]) as other,
        ThreadPoolExecutor(1) as pool,
    ):
        try:
            assert eventually(lambda: len(session.open_questions()) == 4)
            running = pool.submit(session.run, paid, concurrency=4)
            assert eventually(lambda: session.progress.answers >= 16)
            time.sleep(0.2)
            assert (paid.calls, running.done()) == (16, False)
        finally:
            other.kill()
        running.result(timeout=60)
    assert (paid.calls, session.progress.answers, session.open_questions()) == (20, 20, [])


@pytest.mark.parametrize(("strategy", "budget"), [("frft", None), ("random_tails", 3)])
def test_a_run_does_not_wait_for_a_person(strategy, budget):
    session = session_of(budget, strategy)
    session.ask(participant="gone")
    with pytest.raises(fe.NotReady):
        session.run(EXACT)


@both_ways
@pytest.mark.parametrize("seed", range(4))
def test_the_cap_counts_failed_calls_and_running_again_goes_on(way, seed):
    rng, session = random.Random(seed), session_of(40)
    paid, cap = Judge(fails=lambda call: rng.random() < 0.4), 7 + 6 * seed
    paid.run(session, way, concurrency=6, max_calls=cap, backoff=0, retries=99)
    assert (paid.calls, session.progress.answers) == (cap, len(paid.answered))
    paid.run(session, way, concurrency=2, backoff=0, retries=99)
    assert (paid.answered.total(), session.progress.answers) == (40, 40)


def test_the_waits_double_and_then_the_error_is_raised():
    times = []
    paid = Judge(0, fails=lambda call: times.append(time.monotonic()) or True)
    with pytest.raises(ConnectionError, match="failed 4 times"):
        session_of(5).run(paid, retries=3, backoff=0.02)
    waits = [later - earlier for earlier, later in pairwise(times)]
    assert [wait >= least for wait, least in zip(waits, (0.015, 0.03, 0.06), strict=True)] == [
        True
    ] * 3


@both_ways
def test_the_calls_that_are_out_when_one_fails_for_good_are_kept(way):
    session, paid = session_of(100), Judge(0.05, fails=lambda call: call == 1)
    with pytest.raises(ConnectionError):
        paid.run(session, way, concurrency=8, retries=0)
    assert 7 <= session.progress.answers == paid.calls - 1 < 30


def test_an_answer_that_is_no_option_is_a_failed_call():
    replies = iter(["Sure! The answer is", N + 1])
    session = session_of(3)
    session.run(lambda *items: next(replies, items[1]), retries=2, backoff=0)
    assert session.progress.answers == 3
    with pytest.raises(fe.AnswerError, match="question 0: winner 'A' is neither option"):
        session_of(3).run(lambda *_: "A")


def test_texts_that_look_like_passwords_are_quoted_as_they_are():
    with pytest.raises(fe.AnswerError) as caught:
        fe.Sorter(["to:ann@x.org", "password = easy"], strategy="mergesort").run(
            lambda *_: "to:bob@x.org"
        )
    assert "***" not in str(caught.value)


def test_a_call_that_hangs_is_given_up_and_tried_again():
    session, never, calls = session_of(3), threading.Event(), []

    def hanging_once(*items):
        calls.append(items)
        return never.wait(60) if len(calls) == 1 else items[1]

    session.run(hanging_once, timeout=0.3, backoff=0)
    never.set()
    assert (session.progress.answers, calls[0] == calls[1]) == (3, True)
    with pytest.raises(TimeoutError, match=r"over 0\.01 s"):
        session_of(3).run(Judge(1), timeout=0.01, retries=0)


def test_an_answer_that_comes_after_its_time_out_is_not_paid_for_again():
    session, paid = session_of(2), Judge(0.1)
    session.run(paid, timeout=0.01, retries=1, backoff=30)
    assert (paid.calls, session.progress.answers) == (2, 2)


def test_a_time_out_cancels_an_async_call():
    fates = []

    async def hanging_once(*items):
        try:
            await asyncio.sleep(0 if fates else 60)
        finally:
            fates.append(sys.exception())
        return items[1]

    asyncio.run(session_of(1).arun(hanging_once, timeout=0.3, retries=5, backoff=0))
    assert (type(fates[0]), fates[-1]) == (asyncio.CancelledError, None)


def test_none_skips_the_question_for_good_and_uses_no_budget():
    session = session_of(60)
    paid = Judge(oracle=lambda *items: None if 0 in items else EXACT(*items))
    session.run(paid, concurrency=4)
    assert paid.calls == len(paid.answered) > 60 == session.progress.answers
    assert 0 not in session.answers().rows


def test_none_is_never_turned_into_an_answer_and_is_not_paid_for_without_end():
    sorter, paid = fe.Sorter(5, strategy="mergesort"), Judge(0, oracle=lambda *_: None)
    with pytest.raises(fe.AnswerError, match="mergesort needs every answer"):
        sorter.run(paid)
    assert (paid.calls, sorter.progress.answers) == (1, 0)
    tiring = Judge(0, oracle=lambda *items: items[1] if tiring.calls == 1 else None)
    with pytest.raises(fe.AnswerError, match="100 times in a row"):
        session_of(5).run(tiring)
    assert tiring.calls == 101


@pytest.mark.parametrize("concurrency", [None, 4])
@pytest.mark.parametrize(("n", "budget"), [(5, None), (N, None), (4, 15), (N, 3)])
def test_an_oracle_that_forgets_to_return_does_no_harm(n, budget, concurrency):
    sorter, paid = fe.Sorter(n, strategy="bayes", budget=budget), Judge(0, oracle=lambda *_: None)
    with pytest.raises(fe.AnswerError, match="returned None"):
        sorter.run(paid, concurrency=concurrency)
    assert len(sorter.open_questions()) >= paid.calls <= 23
    sorter.run(max, concurrency=concurrency)
    assert sorter.order() == list(reversed(range(n))) or sorter.progress.answers == budget == 3


@pytest.mark.parametrize("concurrency", [None, 4])
def test_nor_does_trying_it_out_with_a_few_calls(concurrency):
    sorter = fe.Sorter(6, strategy="bayes")
    with pytest.raises(fe.AnswerError, match="returned None"):
        sorter.run(lambda *_: None, max_calls=15, concurrency=concurrency)
    sorter.run(max)
    assert sorter.order() == [5, 4, 3, 2, 1, 0]


def test_nor_does_one_that_returns_none_and_then_raises():
    session, paid = session_of(9), Judge(0, fails=lambda call: call == 4, oracle=lambda *_: None)
    with pytest.raises(ConnectionError):
        session.run(paid)
    assert len(session.open_questions()) == 4


def test_an_oracle_that_stops_deciding_ends_the_run():
    replies = iter([min] * 400)
    with pytest.raises(fe.AnswerError, match=r"100 times in a row.*stands as it is.*fe\.TIE"):
        fe.Sorter(300).run(lambda *pair: next(replies, lambda _: None)(pair))


def test_a_sort_ends_in_the_right_order_where_only_ties_are_left():
    sorter = fe.Sorter(60, strategy="bayes", budget=500)
    with contextlib.suppress(fe.AnswerError):  # after very many skips in a row
        sorter.run(lambda a, b: None if a % 3 == b % 3 else min(a, b, key=lambda item: item % 3))
    assert [item % 3 for item in sorter.order()] == [0] * 20 + [1] * 20 + [2] * 20


@pytest.mark.parametrize("max_calls", [None, 1])
def test_a_runs_first_questions_are_skipped_too_if_it_cannot_tell(max_calls):
    session = session_of(2)
    answer(session, 1)
    paid = Judge(0, oracle=lambda *items: items[1] if paid.calls > 3 else None)
    for _ in range(4):
        session.run(paid, max_calls=max_calls)
    assert (len(paid.answered), session.progress.answers, session.open_questions()) == (4, 2, [])


def raising(error, when):
    """A judge that raises where `when`, given a call's number and its items, says so."""

    def oracle(*items):
        if when(paid.calls, items):
            raise error
        return EXACT(*items) if len(items) == 3 else min(items)

    return (paid := Judge(0, oracle=oracle))


@both_ways
def test_a_wait_is_kept_to_and_uses_no_retry(way):
    session, together, starts, asked_at = session_of(8), threading.Barrier(4), [], []

    def limited(*items):
        starts.append(time.monotonic())
        if len(starts) <= 4:
            together.wait(20)
            asked_at.append(time.monotonic())
            raise fe.RetryLater("slow down", 0.1)
        return items[1]

    options = {"concurrency": 4, "retries": 0, "backoff": 0}
    if way == "run":
        session.run(limited, **options)
    else:
        asyncio.run(session.arun(partial(asyncio.to_thread, limited), **options))
    assert (len(starts), session.progress.answers) == (12, 8)
    assert min(starts[4:]) >= min(asked_at) + 0.1


def test_other_questions_keep_to_a_wait_too(caplog):
    session, calls, starts, asked_at = session_of(6), count(1), [], []

    def limited(*items):
        if (call := next(calls)) == 1:
            eventually(lambda: starts)
            asked_at.append(time.monotonic())
            raise fe.RetryLater("slow down", 0.2)
        starts.append(time.monotonic())
        if call == 2:  # it fails during the wait, and its own retry would come at once
            eventually(lambda: "all calls wait" in caplog.text)
            raise ConnectionError
        return items[1]

    session.run(limited, concurrency=2, backoff=0)
    assert min(starts[1:]) >= asked_at[0] + 0.2


def test_a_wait_halves_the_concurrency_and_answers_raise_it_again():
    pace = Pace(Limits(8, None, None, None, 0))
    began = time.monotonic()
    for seconds in 30, 60, 0:  # three calls that were out together
        pace.pause(seconds, began)
    assert (pace.concurrency, 30 < pace.seconds_left <= 60) == (4, True)
    for _ in range(100):
        pace.count_answer()
    assert pace.concurrency == 8


@pytest.mark.parametrize(
    ("after", "calls", "note"), [(None, 11, "after 10 waits"), ("86400", 1, "a wait of 86,")]
)
def test_waiting_has_an_end(after, calls, note):
    paid = raising(fe.RetryLater("rate limit", after), lambda *_: True)
    with pytest.raises(fe.RetryLater, match=f"rate limit\n.*{note}"):
        session_of(5).run(paid, backoff=0)
    assert paid.calls == calls


def test_waits_with_answers_between_them_do_not_end_a_run():
    session = session_of(20)
    session.run(raising(fe.RetryLater(), lambda call, _: call % 2), backoff=0)
    assert session.progress.answers == 20


def test_ctrl_c_ends_a_wait(caplog, request):
    def interrupt():
        if eventually(lambda: "all calls wait" in caplog.text, seconds=20):
            _thread.interrupt_main()

    session, paid = session_of(5), raising(fe.RetryLater("busy", 60), lambda call, _: call == 3)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell may ignore it
    request.addfinalizer(partial(signal.signal, signal.SIGINT, before))
    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        session.run(paid)
    assert (paid.calls, session.progress.answers) == (3, 2)


def test_a_wait_may_be_the_text_of_a_header():
    in_an_hour = email.utils.formatdate(time.time() + 3600, usegmt=True)
    assert 3000 < fe.RetryLater("", in_an_hour).seconds <= 3600
    headers = "60", " 1.5", "Wed, 21 Oct 2015 07:28:00 GMT", "soon", "", "nan", "-3"
    assert [fe.RetryLater("", each).seconds for each in headers] == [60, 1.5, 0, 0, 0, 0, 0]
    with pytest.raises(fe.InputError, match="after"):
        fe.RetryLater("", [60])


def test_do_not_retry_ends_the_run_and_keeps_the_answers_that_are_out():
    session, together, calls = session_of(100), threading.Barrier(4), []

    def out_of_credit(*items):
        calls.append(items)
        if len(calls) > 4 or together.wait(20) == 0:
            raise fe.DoNotRetry("no credit")
        time.sleep(0.05)
        return items[1]

    with pytest.raises(fe.DoNotRetry, match="no credit"):
        session.run(out_of_credit, concurrency=4, backoff=0)
    assert (session.progress.answers, len(set(calls))) == (3, len(calls))


def refusing(*refused):
    return raising(fe.Refused("filtered"), lambda _, items: {*refused} & {*items})


def test_items_that_are_always_refused_are_named_and_retired(caplog):
    sorter, paid = fe.Sorter(12), refusing(3, 11)
    sorter.run(paid, concurrency=4)
    assert (sorter.retired, sorter.stop_reason) == ((3, 11), "sorted")
    assert [item for item in sorter.order() if item not in (3, 11)] == [0, 1, 2, *range(4, 11)]
    assert paid.calls - sorter.progress.answers < 30
    assert re.search(r"filtered.*that showed (3, 11|11, 3); retired", caplog.text, re.DOTALL)


def test_of_new_items_that_lists_show_together_only_the_refused_one_is_retired():
    def by_number(*items):
        if 13 in items:
            raise fe.Refused("filtered")
        return sorted(items)

    sorter = fe.Sorter(12, question="list", options=5)
    sorter.run(by_number)
    sorter.add([12, 13, 14])
    sorter.run(by_number)
    assert (sorter.retired, sorter.stop_reason) == ((13,), "sorted")


def test_an_item_that_is_refused_from_the_start_of_a_short_run_costs_few_calls():
    refused = []

    def by_number(*items):
        if 7 in items:
            refused.append(items)
            raise fe.Refused("filtered")
        return sorted(items)

    sorter = fe.Sorter(N, question="list")
    sorter.run(by_number)
    assert (sorter.retired, len(refused) < 16) == ((7,), True)


def test_a_strategy_that_cannot_retire_an_item_names_it(caplog):
    session = session_of(60)
    session.run(refusing(7))
    assert (session.progress.answers, session.retired) == (60, ())
    assert "every question that showed 7; retire()" in caplog.text


def test_refusals_at_random_retire_nothing():
    session, rng = fe.Session(100, strategy="random", budget=200), random.Random(0)

    def fickle(*items):
        if rng.random() < 0.7:
            raise fe.Refused("not now")
        return items[1]

    session.run(fickle)
    assert (session.progress.answers, session.retired) == (200, ())


def test_a_judge_that_refuses_everything_ends_the_run_and_retires_nothing():
    session, paid = fe.Session(6, strategy="random"), refusing(*range(N))
    with pytest.raises(fe.AnswerError, match="refused 20 times in a row, last with: filtered"):
        session.run(paid)
    assert (paid.calls, len(session.open_questions())) == (20, 20)
    session, paid = fe.Session(10, strategy="random", budget=900), refusing(*range(N))
    answer(session, 40)
    session.add(range(10, N))
    with pytest.raises(fe.AnswerError, match="refused 100 times"):
        session.run(paid)
    assert (session.retired, 100 < paid.calls < 180) == ((), True)


def test_quick_refusals_do_not_end_a_run_whose_first_answer_is_slow():
    session, calls = session_of(30), count(1)

    async def slow_to_answer(*items):
        if (call := next(calls)) == 1:
            await asyncio.sleep(0.2)
        elif call <= 21:
            raise fe.Refused("filtered")
        return items[1]

    session.ask_many(30)
    asyncio.run(session.arun(slow_to_answer, concurrency=2))
    assert session.progress.answers == 30


def test_a_plain_sort_ends_at_a_refusal_and_says_why():
    paid = refusing(0, 1)
    with pytest.raises(fe.Refused, match=r"filtered\n.*\[., .\], but mergesort needs every"):
        fe.Sorter(2, strategy="mergesort").run(paid, retries=5)
    assert paid.calls == 1


def test_nothing_is_paid_for_that_cannot_be_stored(tmp_path):
    with fe.Session.create(tmp_path / "s.frft", N, strategy="frft") as session:
        session.ask()
    paid = Judge()
    with pytest.raises(fe.StorageError, match="read-only"):
        fe.Session.open(tmp_path / "s.frft", readonly=True).run(paid)
    assert paid.calls == 0


def test_a_run_at_its_cap_leaves_the_planning_to_others():
    session, is_free = session_of(200), []

    def slow(*items):
        claims = session._engine.claims  # noqa: SLF001
        is_free.append(eventually(lambda: not claims.is_taken(PLANNING), seconds=5))
        return items[1]

    session.run(slow, concurrency=64, max_calls=2)
    assert is_free == [True, True]


def test_a_call_that_is_cancelled_from_within_is_a_failed_one():
    session, calls = session_of(2), []

    async def cancelled_once(*items):
        calls.append(items)
        if len(calls) == 1:
            raise asyncio.CancelledError
        return items[1]

    asyncio.run(session.arun(cancelled_once, retries=1, backoff=0))
    assert (len(calls), session.progress.answers) == (3, 2)


def test_arun_says_that_a_plain_function_cannot_overlap():
    with pytest.warns(UserWarning, match="not async.*give it to run"):
        asyncio.run(session_of(2).arun(EXACT, concurrency=2))


def test_cancelling_loses_only_the_calls_that_are_out():
    session, paid = session_of(200), Judge(0.01)

    async def cancel_midway():
        running = asyncio.create_task(session.arun(paid.later, concurrency=8))
        while paid.calls < 50:
            await asyncio.sleep(0.001)
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running
        before = paid.calls, session.snapshot()
        await asyncio.sleep(0.1)
        assert (paid.calls, session.snapshot()) == before

    asyncio.run(cancel_midway())
    assert paid.calls - 8 <= session.progress.answers < 200
    lost = paid.calls - session.progress.answers
    paid.run(session, "arun", concurrency=8)
    assert (paid.calls, session.progress.answers) == (200 + lost, 200)


def test_ctrl_c_in_an_oracle_is_not_tried_again():
    def interrupted(*_):
        raise KeyboardInterrupt

    session = session_of(5)
    with pytest.raises(KeyboardInterrupt):
        session.run(interrupted, concurrency=2, backoff=60)
    session.run(EXACT)
    assert session.progress.answers == 5


@both_ways
def test_a_late_plan_holds_up_no_call_until_a_tenth_of_the_budget_is_random(way, monkeypatch):
    session, paid, plan, seen = session_of(400), Judge(), View.plan, []

    def late_the_second_time(view, wanted):
        if view.step == 1:  # and the event loop must turn meanwhile, for the calls to be made
            eventually(lambda: paid.calls >= planned + 40, seconds=20)
            time.sleep(0.1)
            seen.append(paid.calls)
        return plan(view, wanted)

    planned = len(session.ask_many(N))
    planned += len(session._engine.state.jobs.free)  # noqa: SLF001
    monkeypatch.setattr(View, "plan", late_the_second_time)
    paid.run(session, way, concurrency=8)
    assert (seen, session.progress.answers) == ([planned + 40], 400)


def test_the_first_fit_is_compiled_before_any_answer_is_in(monkeypatch):
    tracked, session = threading.Event(), session_of(100, "bayes")
    monkeypatch.setattr(tracking, "track", lambda *_: tracked.set())
    session.run(lambda *items: tracked.wait(20) and items[1], concurrency=2, max_calls=2)
    assert session.progress.answers == 2


@pytest.mark.slow
def test_bayes_ends_by_itself_with_a_good_map():
    session = fe.Session(N, strategy="bayes", target=0.9)
    session.run(Judge(), concurrency=8)
    assert (session.stop_reason, session.open_questions()) == ("target", [])
    assert mean_tau_ap(TRUTH, session.embedding()) > 0.85


def test_a_tiny_session_ends_when_every_question_has_been_asked():
    session, paid = fe.Session(5, strategy="random_tails"), Judge()
    session.run(paid, concurrency=16)
    assert (paid.calls, len(paid.answered), session.stop_reason) == (30, 30, "exhausted")


@pytest.mark.parametrize("kind", MENUS.values(), ids=MENUS)
def test_other_kinds_of_question(kind):
    session = fe.Session(N, strategy="random", budget=8, **kind)
    oracle = Oracle(TRUTH, question=kind["question"], picks=kind.get("picks", 1))
    session.run(Judge(oracle=oracle), concurrency=2)
    assert session.progress.answers == 8


@both_ways
def test_a_sorter(way):
    sorter, paid = fe.Sorter(12, strategy="bayes"), Judge(oracle=judge(range(12, 0, -1)))
    paid.run(sorter, way, concurrency=4)
    assert (sorter.order(), sorter.stop_reason) == ([*range(11, -1, -1)], "sorted")
    assert (paid.most_out > 1, paid.calls) == (True, sorter.progress.answers)
    with pytest.warns(UserWarning, match="mergesort has one question at a time"):
        paid.run(fe.Sorter(3, strategy="mergesort"), way, concurrency=4)


def test_progress_is_shown_only_on_request(capsys):
    session_of(9).run(EXACT)
    assert capsys.readouterr() == ("", "")
    session_of(9).run(Judge(fails=lambda call: call == 2), retries=1, backoff=0, progress=True)
    assert "9 of 9 answers; 10 calls, 1 failed" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("oracle", "options", "message"),
    [
        (EXACT, {"concurrency": 0}, "concurrency must be at least 1"),
        (EXACT, {"concurrency": 501}, "at most 500"),
        (EXACT, {"max_calls": 1.5}, "max_calls must be a whole number"),
        (EXACT, {"timeout": 0}, "timeout must be at least"),
        (EXACT, {"retries": -1}, "retries must be at least 0"),
        (EXACT, {"progress": print}, "progress is True or False"),
        ("gpt", {}, "must be a function"),
        (Judge().later, {"concurrency": 2}, "give it to arun"),
    ],
)
def test_bad_arguments(oracle, options, message):
    with pytest.raises(fe.InputError, match=message):
        session_of(5).run(oracle, **options)
