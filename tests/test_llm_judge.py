"""examples/llm_judge.py, against a mock endpoint on loopback that errs as the providers do.

The mock's texts end in numbers. The lowest goes first, and those with near numbers are alike.
Most tests rank, since a map needs JAX.
"""

import json
import runpy
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import N

import frft_engine as fe
from frft_engine.api.judging.calls import Limits
from frft_engine.evaluation import mean_tau_ap

EXAMPLE = str(Path(__file__).parent.parent / "examples" / "llm_judge.py")
RANK = "--rank", "the lowest"


def saying(content, finish_reason="stop", **more):
    choice = {"message": {"content": content, **more}, "finish_reason": finish_reason}
    return 200, {"choices": [choice]}, {}


def failing(status, code, headers=None):
    return status, {"error": {"message": f"the reason is {code}", "code": code}}, headers or {}


def truth(numbers):
    if (head := numbers.get("reference")) is not None:
        a, b = abs(numbers["A"] - head), abs(numbers["B"] - head)
        return "Unsure." if a == b else "A" if a < b else "**b**"
    letters = sorted(numbers, key=numbers.get)
    return ", ".join(letters) if len(letters) > 2 else letters[0]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        system, user = (message["content"] for message in request["messages"])
        numbers = {key: int(text.split()[-1]) for key, text in json.loads(user).items()}
        with self.server.counting:
            self.server.calls.append(numbers)
            self.server.seen.add((self.path, self.headers["Authorization"], request["model"]))
            self.server.task, call = system, len(self.server.calls)
        status, body, headers = self.server.reply(call, numbers) or saying(truth(numbers))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        with suppress(ConnectionError):  # the call may have timed out
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


class Endpoint(ThreadingHTTPServer):
    """`reply` is given a call's number, from 1, and its texts' numbers. None is the true reply."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.calls, self.seen, self.counting = [], set(), threading.Lock()
        self.reply = lambda call, numbers: None


@pytest.fixture
def endpoint(monkeypatch):
    with Endpoint() as mock:
        threading.Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{mock.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "k")
        monkeypatch.setenv("no_proxy", "*")
        yield mock
        mock.shutdown()


@pytest.fixture
def example(endpoint, monkeypatch, capsys, tmp_path):
    """Runs the example on `n` texts, with no backoff."""
    monkeypatch.setattr(Limits, "wait_after", lambda *_: 0)

    def run(*arguments, n=5):
        texts, error = tmp_path / "texts.txt", None
        texts.write_text("".join(f'"tëxt" {7 * at % n}\n\n' for at in range(n)), "utf-8")
        monkeypatch.setattr(sys, "argv", [EXAMPLE, str(texts), "m", *map(str, arguments)])
        try:
            runpy.run_path(EXAMPLE, run_name="__main__")
        except SystemExit as stop:
            error = stop.code
        out, err = capsys.readouterr()
        rows = [line.split() for line in out.splitlines()]
        order = [int(row[-1]) for row in rows]
        return SimpleNamespace(rows=rows, order=order, err=err, error=error)

    return run


@pytest.mark.slow
def test_a_map_that_grows_by_a_text_that_is_refused(example, endpoint, tmp_path):
    def reply(call, numbers):
        if N in numbers.values():
            return failing(400, "content_filter")
        return {3: saying("A or B"), 7: failing(500, "oops"), 13: failing(429, "")}.get(call % 20)

    endpoint.reply = reply
    example("--answers", 30, n=N - 2)
    result = example("--answers", 200, n=N + 2)
    assert endpoint.seen == {("/v1/chat/completions", "Bearer k", "m")}
    assert f'the model refuses it: "tëxt" {N}\n' in result.err
    assert sum(N in numbers.values() for numbers in endpoint.calls) < 40
    session = fe.Session.open(tmp_path / "texts.frft", readonly=True)
    numbers = np.array([int(text.split()[-1]) for text in session.items])
    head, winner, loser = numbers[session.answers().rows].T
    assert (len(head), (abs(head - winner) < abs(head - loser)).all()) == (200, True)
    points = np.array([row[:2] for row in result.rows], float)
    assert mean_tau_ap(np.c_[result.order], points) > 0.8


@pytest.mark.parametrize(
    "refusal", [failing(400, "content_filter"), saying(None, "content_filter")]
)
def test_a_text_that_is_refused_is_named_and_not_paid_for_again(example, endpoint, refusal):
    endpoint.reply = lambda _, numbers: refusal if 4 in numbers.values() else None
    first = example(*RANK, "--concurrency", 1, n=8)
    calls = len(endpoint.calls)
    for result in first, example(*RANK, n=8):
        assert (result.error, result.order) == (None, [0, 1, 2, 3, 5, 6, 7])
        assert 'the model refuses it: "tëxt" 4' in result.err
    assert len(endpoint.calls) == calls


@pytest.mark.parametrize(
    ("refusal", "reason"),
    [
        (failing(400, "context_length_exceeded"), "context_length_exceeded"),
        (saying(None, refusal="I cannot help."), "I cannot help."),
        (saying("<think>A", "length"), "finish_reason: length"),
        (saying("A or B"), "it said 'A or B'"),
    ],
)
def test_a_model_that_only_refuses_has_its_reason_shown(example, endpoint, refusal, reason):
    endpoint.reply = lambda *_: refusal
    error = example(*RANK, "--answers", 1).error
    assert ("the oracle refused" in error, reason in error) == (True, True)


@pytest.mark.parametrize("headers", [{"retry-after": "0.2"}, {"retry-after-ms": "200"}])
def test_the_wait_of_a_429_is_kept_to(example, endpoint, headers):
    times = []

    def reply(call, _):
        times.append(time.monotonic())
        return failing(429, "rate_limit_exceeded", headers) if call == 1 else None

    endpoint.reply = reply
    assert "1 of 1 answers" in example(*RANK, "--answers", 1).err
    assert times[1] - times[0] >= 0.2


@pytest.mark.parametrize(
    ("status", "code", "calls"),
    [(429, "insufficient_quota", 1), (400, "no_such_option", 1), (404, "model", 1), (502, "up", 7)],
)
def test_only_what_may_mend_is_tried_again_and_the_reason_is_shown(
    example, endpoint, status, code, calls
):
    endpoint.reply = lambda *_: failing(status, code)
    assert f"the reason is {code}" in example(*RANK, "--concurrency", 1).error
    assert len(endpoint.calls) == calls


@pytest.mark.parametrize("thought", ["<think>\nA or B?\n</think>\n\n", "B, or A?</think>"])
def test_a_model_that_thinks_aloud(example, endpoint, thought):
    endpoint.reply = lambda *_: saying(thought + "A")
    assert "chose A in 3 of 3 answers" in example(*RANK, "--answers", 3).err


@pytest.mark.parametrize("turns_away", [False, True])
def test_a_server_that_takes_one_call_at_a_time(example, endpoint, turns_away):
    working = threading.Lock()

    def reply(*_):
        if not working.acquire(blocking=not turns_away):
            return failing(503, "busy")
        time.sleep(0.005)
        return working.release()

    endpoint.reply = reply
    result = example(*RANK, "--answers", 40, n=N)
    assert (result.error, "40 of 40 answers" in result.err) == (None, True)
    assert len(endpoint.calls) == 40 or turns_away


def test_the_time_out_is_a_flag(example, endpoint):
    done = threading.Event()
    endpoint.reply = lambda *_: done.wait(10) and None
    result = example(*RANK, "--concurrency", 1, "--timeout", 0.01)
    done.set()
    assert "The oracle failed 7 times" in result.error


def test_the_top_by_lists_with_features(example, endpoint, tmp_path):
    table = tmp_path / "features.csv"
    table.write_text("item,guess\n" + "".join(f'"""tëxt"" {k}",{k}\n' for k in range(N)), "utf-8")
    assert example(*RANK, "--top", 3, "--list", 4, "--features", table, n=N).order == [0, 1, 2]
    assert ({len(each) for each in endpoint.calls}, "the lowest" in endpoint.task) == ({4}, True)
    [study] = tmp_path.glob("*.frft")
    sorter = fe.Sorter.open(study, readonly=True)
    assert (sorter.top, sorter.fit().explained > 0.5) == (3, True)


def test_each_criterion_has_its_own_answers(example, endpoint):
    example(*RANK, n=3)
    endpoint.reply = lambda _, numbers: saying(max(numbers, key=numbers.get))
    assert example("--rank", "the highest", n=3).order == [2, 1, 0]
