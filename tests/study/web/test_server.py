"""The JSON API of a real server, and the commands beside it."""

import csv
import itertools
import json
import math
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import EXACT, TRUTH, N, frft, smaller

import frft_engine as fe
from frft_engine.common.arrays import NONE
from frft_engine.evaluation import mean_tau_ap
from frft_engine.storage import homes


@pytest.fixture
def numbers(tmp_path):
    (tmp_path / "items.txt").write_text("\n".join(map(str, range(N))))
    return tmp_path / "items.txt"


def names(question):
    return [question[place]["name"] for place in ("head", "left", "right")]


def careful(question):
    head, left, right = map(int, names(question))
    return "left" if EXACT(head, left, right) == left else "right"


def read(server):
    return fe.Session.open(server.path, readonly=True)


def test_a_design_from_consent_to_export(serve, numbers, tmp_path):
    (tmp_path / "design.toml").write_text(
        'consent = "May we?"\nquota = 99\npractice = 2\nvalidation = 3\nchecks = 2\n'
        'break_every = 10\ncompletion_code = "C0DE"\nredirect = "https://example.org/done"'
    )
    server = serve("--items", numbers, "--design", tmp_path / "design.toml", "--quota", 25)
    assert server.next("=1+1")["status"] == "consent"
    for who in ("=1+1", "<b>"):
        turns, last = server.take_part(who, choose=careful)
        assert [turn["question"]["practice"] for turn in turns] == [True] * 2 + [False] * 25
        assert [turn["answered"] for turn in turns if turn["take_break"]] == [12, 22]
        assert not any(turn["completion_code"] or turn["redirect"] for turn in turns)
        assert (last["status"], last["completion_code"]) == ("done", "C0DE")
        assert server.next(who) == last

    answers = read(server).answers()
    roles = Counter(answers.roles)
    assert (roles["practice"], roles["validation"], roles["check"], roles["holdout"]) == (
        4,
        6,
        4,
        4,
    )
    assert set(Counter(map(tuple, answers.rows[answers.roles == "validation"])).values()) == {2}

    assert "participants: 2 (2 finished" in frft("status", server.path, check=True).stdout
    frft("export", server.path, check=True)
    out = tmp_path / "study-export"
    exported = fe.read_answers(out / "answers.csv")
    assert [tuple(map(str, row)) for row in exported] == list(answers)
    assert exported.participants.tolist() == answers.participants.tolist()
    assert exported.chose_left.tolist() == answers.chose_left.tolist()
    with (out / "participants.csv").open() as file:
        person = next(csv.DictReader(file))
    assert (person["participant"], person["checks"], person["failed_checks"]) == ("'=1+1", "2", "0")
    assert person["consented"] < person["completed"]
    assert list(fe.Session.open(out / "backup.frft", readonly=True).answers()) == list(answers)
    assert list(fe.Session.restore((out / "session.snapshot").read_bytes()).answers()) == list(
        answers
    )
    assert frft("embed", out / "answers.csv", "--dim", 2, check=True).stdout.startswith(
        "item,x1,x2"
    )


@pytest.mark.parametrize("strategy", ["bayes", "frft"])
@pytest.mark.slow
def test_people_at_once_build_a_map(serve, numbers, strategy):
    server = serve("--items", numbers, "--strategy", strategy, "--quota", 70, "--budget", 330)
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda who: server.take_part(who, choose=careful), "abcdef"))
    session = read(server)
    assert sum(len(turns) for turns, _ in results) == session.progress.answers <= 330
    assert all(last["status"] == ("done" if turns else "closed") for turns, last in results)
    assert server.next("late")["status"] == "closed"
    assert mean_tau_ap(TRUTH, session.embedding()) > 0.65


def test_the_server_asks_what_it_has_planned_in_the_background(serve_process, numbers):
    """Without plans, it would go on with random questions, and build a fair map all the same."""
    server, deadline = serve_process("--items", numbers, "--quota", 10_000), time.monotonic() + 120
    people = map(str, itertools.count())  # one alone would run into the rate limit
    while read(server).progress.estimated_tau_ap is None:
        assert time.monotonic() < deadline, "no plan was made from the answers"
        server.take_part(next(people), 10, careful)
        time.sleep(0.5)
    server.take_part(next(people), 10, careful)
    jobs = homes.load(server.path, readonly=True).view().evidence.fitted_jobs
    assert (jobs[-10:] != NONE).any()


def test_resending_counts_once_even_across_a_kill(serve_process, numbers):
    server = serve_process("--items", numbers)
    first = server.next("p")["question"]["id"]
    after = server.answer("p", first).json()
    server.kill()
    server.start()
    assert server.answer("p", first).json() == after
    assert server.answer("p", first, "right").status_code == 409
    assert server.answer("p", after["question"]["id"]).is_success
    assert read(server).progress.answers == 2


@pytest.mark.slow
def test_an_abandoned_question_returns_to_the_pool_and_a_late_answer_is_kept(serve, numbers):
    options = "--strategy", "frft", "--abandon-seconds", 2, "--min-view-seconds", 1
    server = serve("--items", numbers, *options)
    held = server.take_part("gone", 0)[1]
    while held["status"] == "wait":
        time.sleep(0.2)
        held = server.next("gone")
    assert server.answer("gone", held["question"]["id"]).status_code == 429
    (turn,), _ = server.take_part("here", 1)
    assert names(turn["question"]) == names(held["question"])
    assert server.answer("gone", held["question"]["id"]).is_success
    assert read(server).answers().participants.tolist() == ["here", "gone"]


def test_a_tiny_study_ends_with_the_code_when_questions_run_out(serve, tmp_path):
    (tmp_path / "three.csv").write_text("Item;price\nash;1\nelm;2\nfir;3\n")
    server = serve("--items", tmp_path / "three.csv", "--completion-code", "OK")
    for who in "ab":
        turns, last = server.take_part(who)
        assert (len(turns), last["completion_code"]) == (3, "OK")


def test_participants_get_nothing_but_their_own(serve, pictures):
    (pictures / "notes.txt").write_text("private")
    server = serve("--items", pictures, "--origin", "https://lab.example")
    question, get = server.next("a")["question"], server.client.get
    assert (
        server.answer("b", question["id"]).status_code
        == server.answer("b", 10**30).status_code
        == 404
    )
    head = server.owners_item(question["head"])
    assert get(head["url"]).content == (pictures / head["name"]).read_bytes()
    for url in (
        "/media/100000",
        "/media/-1",
        "/media/notes.txt",
        "/media/..%2Fstudy.frft",
        "/static/..%2Fapp.py",
        "/docs",
    ):
        assert get(url).status_code in (404, 422)
    for url in (
        "/dashboard",
        "/dashboard?token=é",
        "/owner/figures",
        "/owner/download/answers.csv",
    ):
        assert get(url).status_code == 403
    for route in ("exclude", "erase"):
        assert server.client.post(f"/owner/{route}", json={"participant": "a"}).status_code == 403
    assert set(get("/openapi.json").json()["paths"]) == {
        "/api/study",
        "/api/next",
        "/api/answer",
        "/api/undo",
        "/api/stay",
        "/media/{index}",
    }
    for origin, allowed in (("https://lab.example", True), ("https://other.example", False)):
        headers = {
            "Origin": origin,
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "content-type",
        }
        assert server.client.options("/api/answer", headers=headers).is_success is allowed


def test_malformed_oversized_and_too_frequent_requests(serve):
    server = serve("--demo")
    good = {"participant": "p", "question": server.next("p")["question"]["id"], "choice": "left"}

    def status(content):
        headers = {"Content-Type": "application/json"}
        return server.client.post("/api/answer", content=content, headers=headers).status_code

    for change in (
        {"participant": ""},
        {"participant": "x" * 201},
        {"participant": "\ud800"},
        {"participant": "a\nb"},
        {"question": -1},
        {"question": True},
        {"choice": "both"},
        {"response_time": math.nan},
        {"response_time": -1},
    ):
        assert status(json.dumps(good | change)) == 422
    assert {status(body) for body in (b"", b"{", b"\xff\xfe\x00", b"[" * 4000)} <= {400, 422}
    assert status(b" " * 5000) == status(iter([b" " * 3000] * 2)) == 413
    assert read(server).progress.answers == 0
    codes = (
        server.client.post("/api/next", json={"participant": "p"}).status_code for _ in range(2000)
    )
    assert 429 in codes
    assert all(server.next(f"pupil {k}")["status"] == "question" for k in range(300))


def test_changes_to_what_is_fixed_are_refused(pictures, tmp_path):
    def ask(*options):
        return frft("ask", "s.frft", *options, input="", cwd=tmp_path)

    assert "give --items or --demo" in ask().stderr
    (pictures / "bad.png").write_text("not a picture")
    assert "bad.png is empty or damaged" in ask("--items", pictures).stderr
    (pictures / "bad.png").unlink()
    assert ask("--items", pictures, "--dim", 3).returncode == 0
    (pictures / "2.png").write_bytes((pictures / "3.png").read_bytes())
    assert frft("ask", tmp_path / "s.frft", input="1\n" * 10).returncode == 0
    assert "has strategy bayes" in ask("--strategy", "frft").stderr
    assert "has seed 0" in ask("--seed", 1).stderr
    assert "are new" in ask("--demo").stderr
    moved = pictures.rename(tmp_path / "moved")
    assert "give their place with --items" in ask().stderr
    assert ask("--items", moved).returncode == ask().returncode == 0
    (moved / "2.png").write_bytes((moved / "1.png").read_bytes())
    assert "'2.png' has other content" in ask().stderr


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ("qouta = 5", "no setting 'qouta'"),
        ("quota = ", "not valid TOML"),
        ('quota = "five"', "whole number"),
        ("quota = 3\nchecks = 4", "do not fit"),
        ('redirect = "javascript:alert(1)"', "must start with https"),
        ("holdout = 10", "between 0 and 0.9"),
    ],
)
def test_a_bad_design_makes_no_study(tmp_path, design, message):
    (tmp_path / "d.toml").write_text(design)
    assert message in frft("serve", "s.frft", "--demo", "--design", "d.toml", cwd=tmp_path).stderr
    assert not (tmp_path / "s.frft").exists()


def test_asking_in_the_terminal(numbers, tmp_path):
    path = tmp_path / "s.frft"
    output = frft(
        "ask", path, "--items", numbers, input="u\n1\n2\nu\ns\nhm\n2\nq\n", check=True
    ).stdout
    assert "no answer to undo" in output
    assert fe.Session.open(path, readonly=True).answers().chose_left.tolist() == [1, 0]
    assert "holds 3 answers" in frft("ask", path, "--quota", 1, input="1\n1\n", check=True).stdout


@pytest.mark.parametrize("strategy", ["bayes", "mergesort"])
@pytest.mark.slow
def test_people_at_once_sort_until_the_order_is_known(serve, numbers, strategy):
    design = "--quota", 5000, "--practice", 1, "--validation", 2, "--completion-code", "OK"
    server = serve("--items", numbers, "--question", "pair", "--strategy", strategy, *design)
    assert server.client.get("/api/study").json()["question"] == "pair"
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda who: server.take_part(who, choose=smaller), "abc"))
    assert {last["completion_code"] for _, last in results} == {"OK"}
    assert {turn["question"]["head"] for turns, _ in results for turn in turns} == {None}
    sorter = fe.Sorter.open(server.path, readonly=True)
    assert (sorter.order(), sorter.stop_reason) == (list(map(str, range(N))), "sorted")
    assert server.next("late")["status"] == "closed"


@pytest.mark.slow
def test_a_late_answer_past_the_quota_is_refused(serve, numbers):
    server = serve("--items", numbers, "--quota", 2, "--abandon-seconds", 1)
    left_open = server.next("p")["question"]
    while read(server).open_questions():
        time.sleep(0.2)
    turns, _ = server.take_part("p")
    assert names(left_open) not in [names(turn["question"]) for turn in turns]
    assert server.answer("p", left_open["id"]).status_code == 409
    assert server.next("p")["answered"] == 2
    assert read(server).answers().roles.tolist() == ["fit", "fit"]
    assert server.owner("erase", participant="q").status_code == 422


@pytest.mark.parametrize("content_type", ["application/json", "application/json; charset=utf-8"])
def test_a_resend_is_taken_and_a_second_answer_is_refused(serve, content_type):
    """Only the first content type takes the fast path. Unknown fields are ignored on both."""
    server = serve("--demo")
    answer = {"participant": "p", "question": server.next("p")["question"]["id"], "choice": 0}

    def status(**more):
        body, headers = json.dumps(answer | more), {"Content-Type": content_type}
        return server.client.post("/api/answer", content=body, headers=headers).status_code

    assert status(response_time=1.5, must_count=True) == status(response_time=1.5) == 200
    assert status(response_time=2) == status(response_time=2, must_count=False) == 409
    assert read(server).answers().seconds.tolist() == [1.5]


def test_downloaded_tables_start_with_the_mark_that_excel_needs(serve):
    server = serve("--demo")
    assert server.owner("download/answers.csv").content.startswith(b"\xef\xbb\xbf")
    assert fe.Session.restore(server.owner("download/session.snapshot").content).items


def test_the_encoding_is_for_the_tables_and_no_setting_of_the_study(serve, tmp_path):
    names = "дуб", "ель", "вяз"
    (tmp_path / "items.txt").write_text("\n".join(names), "cp1251")
    serve("--items", tmp_path / "items.txt", "--encoding", "cp1251")
    assert fe.Session.open(tmp_path / "study.frft", readonly=True).items == names
