"""Servers that share a study. The test is the proxy, and sends each request to the next in turn."""

from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

from helpers import eventually, frft

import frft_engine as fe


def test_two_servers_are_one_study(serve_process, home, tmp_path):
    options = "--demo", "--shared", "--quota", 10, "--budget", 25, "--strategy", "random_tails"
    with ThreadPoolExecutor(2) as pool:  # together, so that both find no study
        first, second = pool.map(lambda _: serve_process(*options, study=home), range(2))
    assert first.token == second.token

    servers = cycle([first, second])
    turns = {who: next(servers).next(who) for who in ("a", "b", "c", "late")}
    assert [turn["total"] for turn in turns.values()][:3] == [10, 10, 5]
    assert turns.pop("late")["status"] == "closed"
    for who, turn in turns.items():
        while turn["status"] == "question":
            turn = next(servers).answer(who, turn["question"]["id"]).json()
        assert (turn["status"], turn["answered"]) == ("done", 5 if who == "c" else 10)

    def people(server):
        return [
            each["participant"] for each in server.owner("figures?drawn=0").json()["participants"]
        ]

    assert people(first) == people(second) == ["a", "b", "c"]
    assert first.owner("erase", participant="b").is_success
    assert people(second) == ["a", "c"]
    assert len(second.owner("download/answers.csv").text.splitlines()) == 1 + 15

    result = frft("ask", home, "--shared", "--prompt", "Which?", input="q\n")
    assert ("holds 15 answers" in result.stdout, result.stderr) == (True, "")
    assert first.next("a")["status"] == "done"
    (tmp_path / "design.toml").write_text("quota = 11")
    result = frft("ask", home, "--shared", "--design", tmp_path / "design.toml", input="q\n")
    assert "until restarted" in " ".join(result.stderr.split())
    assert eventually(lambda: first.client.post("/api/next", json={"participant": "d"}).is_error)
    assert "restart this one" in first.owner("figures?drawn=0").json()["fault"]


def test_a_server_that_cannot_listen_leaves_the_study_to_the_others(serve_process, tmp_path):
    study = tmp_path / "s.frft"
    server = serve_process("--demo", "--shared", "--quota", 10, "--strategy", "random", study=study)
    result = frft("serve", study, "--shared", "--port", server.port, "--quota", 40)
    assert "cannot listen" in result.stderr
    assert server.next("a")["total"] == 10


def test_a_prompt_is_shown_in_the_terminal_and_leaves_a_shared_design_alone(tmp_path):
    ask = "ask", tmp_path / "s.frft", "--demo", "--shared", "--strategy", "random"
    assert "Which now?" in frft(*ask, "--prompt", "Which now?", input="q\n").stdout
    assert "Which now?" not in frft(*ask, input="q\n").stdout


def test_a_server_sits_out_a_restart_of_its_database(serve_process, own_postgres):
    study = f"{own_postgres.url}?name=served"
    server = serve_process("--demo", "--strategy", "random_tails", "--token", "t" * 16, study=study)
    _, turn = server.take_part("p", 2)
    own_postgres.crash()
    assert server.answer("p", turn["question"]["id"]).status_code == 503
    fault = server.owner("figures?drawn=0").json()["fault"]
    rescued = fe.Session.restore(server.owner("download/session.snapshot").content)
    own_postgres.start()
    assert (server.token, rescued.progress.answers) == ("t" * 16, 2)
    assert "postgresql://frft@127.0.0.1" in fault
    assert server.answer("p", turn["question"]["id"]).json()["answered"] == 3
