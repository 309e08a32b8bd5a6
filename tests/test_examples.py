import re
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from fastapi.testclient import TestClient
from helpers import python

ROOT = Path(__file__).parent.parent


def example(name, *arguments, **options):
    return python(ROOT / "examples" / name, *arguments, check=True, **options).stdout


def test_simulate():
    assert float(example("simulate.py").split()[-1]) >= 0.99


def test_terminal():
    output = example("terminal.py", input="u\n1\n2\nwhat\nu\n1\n2\nq\n")
    assert "from 3 answers" in output
    assert re.search(r"shark +-?\d", output)


def test_pause_and_resume(tmp_path):
    assert "paused at 500" in example("pause_and_resume.py", tmp_path / "s")
    runs = (example("pause_and_resume.py", tmp_path / "s") for _ in range(3))
    assert float(next(run for run in runs if "finished" in run).split()[-1]) > 0.9


def test_bare_sort():
    assert example("bare_sort.py").endswith("'pine', 'birch', 'willow', 'juniper']\n")


def test_thin_a_matrix():
    assert float(example("thin_a_matrix.py").split()[-1]) >= 0.99


def test_web_app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = runpy.run_path(ROOT / "examples" / "web_app.py")["app"]
    for _ in range(2):
        with TestClient(app) as client:
            q = client.get("/question", params={"user": "u"}).json()
            answer = {"user": "u", "question": q["id"], "winner": q["left"]}
            assert client.post("/answer", params=answer).is_success
            assert client.post("/answer", params=answer | {"winner": q["head"]}).status_code == 409
            assert len(client.get("/map").json()["pear"]) == 2
    assert app.state.session.progress.answers == 2


def test_from_texts(monkeypatch, capsys):
    """The model is no dependency, so a bag of words stands in for it."""

    def encode(texts):
        words = sorted({word for text in texts for word in text.split()})
        return np.array([[word in text.split() for word in words] for text in texts], float)

    model = SimpleNamespace(SentenceTransformer=lambda name: SimpleNamespace(encode=encode))
    monkeypatch.setitem(sys.modules, "sentence_transformers", model)
    runpy.run_path(str(ROOT / "examples" / "from_texts.py"))
    own, learned = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines())
    assert own + 0.1 < learned > 0.8


def test_rank_with_a_crowd():
    lines = example("rank_with_a_crowd.py").splitlines()
    assert lines[0].startswith("stopped (sorted)")
    assert [line.split()[1] for line in lines[1:4]] == ["ant", "mouse", "rat"]
