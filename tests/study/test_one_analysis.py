"""Status, dashboard, export and report give one set of figures."""

import csv
import io
import json

import numpy as np
import pytest
from helpers import TRUTH, N, answer, random_triples

import frft_engine as fe
from frft_engine.cli.embed import embed
from frft_engine.cli.report import report
from frft_engine.cli.study_output import export
from frft_engine.cli.study_output import status as print_status
from frft_engine.simulation import Oracle
from frft_engine.study import downloads, status
from frft_engine.study.setup import Study


def table(content):
    return list(csv.DictReader(io.StringIO(content.decode())))


def dashboard(path):
    return status.combined(status.facts(Study.read(path)), status.analysis(path))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    """Its answers are imported, so that no plan has seen them."""
    session = fe.Session(N, strategy="random", holdout=0.2, min_gain=0)
    for number, who in enumerate(["a", "b", "c", "guesser", "gone"]):
        oracle = Oracle(TRUTH, noise=0.1, lapse=0.5 if who == "guesser" else 0.03, seed=10 + number)
        answer(session, 140, oracle, who)
    session.configure(excluded=["gone"])
    path = tmp_path_factory.mktemp("study") / "study.frft"
    fe.Session.create(path, N, strategy="random", answers=session.answers()).close()
    return path


@pytest.mark.slow
def test_all_four_agree(path, capsys):
    print_status(path, as_json=True)
    told = json.loads(capsys.readouterr().out)
    report(path, as_json=True)
    reported, shown = json.loads(capsys.readouterr().out), dashboard(path)
    exported = table(downloads.download(path, "participants.csv"))

    standings = dict.fromkeys(["a", "b", "c", "gone"], "all clear") | {"guesser": "doubtful"}
    for people in exported, told["participants"], shown["participants"], reported["participants"]:
        assert {person["participant"]: person["standing"] for person in people} == standings
    assert [row["flags"] for row in exported if row["flags"]] == ["answers look like guesses"]
    for figures in told, shown, reported:
        assert (figures["answers_given"], figures["answers_used"]) == (700, 560)
        held = fe.Session.open(path, readonly=True).fit().holdout_accuracy
        assert figures["holdout_accuracy"]["value"] == held.value > 0.7
    assert "answers" not in told | shown
    assert told["summary"] == shown["summary"] == list(reported["verdict"].values())[-3:]
    assert "Look at guesser (answers look like guesses). Excluded: gone." in told["summary"][-1]

    embed(path, path.with_suffix(".csv"))
    rows = table(path.with_suffix(".csv").read_bytes())
    for row, item in zip(rows, reported["items"], strict=True):
        assert [float(row["x1"]), float(row["x2"])] == pytest.approx(item["position"], abs=1e-3)


@pytest.mark.slow
def test_status_says_when_there_is_no_map(tmp_path, capsys):
    with fe.Session.create(tmp_path / "left.frft", N, strategy="bayes") as session:
        answer(session, 200, lambda head, left, right: left)
    print_status(tmp_path / "left.frft")
    assert "no clear map so far" in capsys.readouterr().out


def test_without_answers_there_are_no_coordinates(tmp_path):
    fe.Session.create(tmp_path / "empty.frft", N, strategy="bayes").close()
    assert downloads.download(tmp_path / "empty.frft", "embedding.csv").split() == [b"item,x1,x2"]
    assert dashboard(tmp_path / "empty.frft")["estimated_tau_ap"] is None


def test_an_item_in_no_answer_is_named_and_gets_no_random_place(tmp_path, capsys):
    rows = random_triples(TRUTH[:-1], 300)
    fe.Session.create(tmp_path / "study.frft", N, strategy="frft", answers=rows).close()
    export(tmp_path / "study.frft", tmp_path)
    points = np.loadtxt(tmp_path / "embedding.csv", delimiter=",", skiprows=1)[:, 1:]
    assert points[-1] == pytest.approx([0, 0], abs=1e-3)
    assert points.std() == pytest.approx(1, abs=1e-3)
    assert f"places mean nothing: {N - 1}" in " ".join(capsys.readouterr().err.split())
