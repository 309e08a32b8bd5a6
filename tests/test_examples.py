"""The programs in examples/ run, and print what they promise."""

import io
import os
import re
import runpy
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import httpx
import numpy as np
import pytest

import frft_engine as fe

ROOT = Path(__file__).parent.parent


@pytest.fixture
def example(monkeypatch, capsys):
    """Runs an example in this process, and returns what it printed."""

    def run(name, *arguments, input=""):
        path = str(ROOT / "examples" / name)
        monkeypatch.setattr(sys, "argv", [path, *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.StringIO(input))
        runpy.run_path(path, run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.slow
def test_simulate(example):
    assert float(example("simulate.py").split()[-1]) >= 0.99


def test_terminal(example):
    output = example("terminal.py", input="u\n1\n2\nwhat\nu\n1\n2\nq\n")
    assert "from 3 answers" in output
    assert re.search(r"shark +-?\d", output)


@pytest.mark.slow
def test_pause_and_resume(example, tmp_path):
    assert "paused at 500" in example("pause_and_resume.py", tmp_path / "s")
    runs = (example("pause_and_resume.py", tmp_path / "s") for _ in range(3))
    assert float(next(run for run in runs if "finished" in run).split()[-1]) > 0.9


def test_bare_sort(example):
    assert example("bare_sort.py").endswith("'pine', 'birch', 'willow', 'juniper']\n")


@pytest.mark.slow
def test_thin_a_matrix(example):
    assert float(example("thin_a_matrix.py").split()[-1]) >= 0.99


@pytest.mark.slow
def test_web_app_on_four_workers(home):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "uvicorn", "web_app:app", "--workers", "4", "--no-access-log"]
    command += ["--port", str(port), "--app-dir", ROOT / "examples"]

    def send(method, route, **fields):  # on a connection of its own, which any worker may take
        address = f"http://127.0.0.1:{port}/{route}"
        return httpx.request(
            method, address, params=fields, timeout=120, verify=False, trust_env=False
        )

    def take_part(user):
        for _ in range(4):
            q = send("GET", "question", user=user).json()
            answer = {"user": user, "question": q["id"], "winner": q["left"]}
            assert send("POST", "answer", **answer).is_success
            assert send("POST", "answer", **answer | {"winner": q["right"]}).status_code == 409

    environment = os.environ | {"STUDY": home}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            for _ in range(4):
                assert "complete" in next(
                    line for line in server.stderr if "Application start" in line
                )
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(take_part, "abcd"))
            assert len(send("GET", "map").json()["pear"]) == 2
        finally:
            server.terminate()
    assert fe.Session.open(home, readonly=True).progress.answers == 16


@pytest.mark.slow
def test_from_texts(example, monkeypatch):
    """The model is no dependency, so a bag of words stands in for it."""

    def encode(texts):
        words = sorted({word for text in texts for word in text.split()})
        return np.array([[word in text.split() for word in words] for text in texts], float)

    model = SimpleNamespace(SentenceTransformer=lambda name: SimpleNamespace(encode=encode))
    monkeypatch.setitem(sys.modules, "sentence_transformers", model)
    own, learned = (float(line.split()[-1]) for line in example("from_texts.py").splitlines())
    assert own + 0.1 < learned > 0.8


def test_rank_with_a_crowd(example):
    lines = example("rank_with_a_crowd.py").splitlines()
    assert lines[0].startswith("stopped (sorted)")
    assert [line.split()[1] for line in lines[1:4]] == ["ant", "mouse", "rat"]
