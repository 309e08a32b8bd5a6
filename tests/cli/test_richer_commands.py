"""Other kinds of question, features, people and changing items, from the command line."""

import csv
import json
import os
import pty
import subprocess
import sys

import numpy as np
import pytest
from helpers import MENUS, TRUTH, N, answer, frft
from typer.testing import CliRunner

import frft_engine as fe
from frft_engine.cli import app
from frft_engine.evaluation import mean_tau_ap, validation
from frft_engine.simulation import Oracle

PICK = "--question", "pick", "--options", 5, "--picks", 2
TREES = ["ash", "birch", "elm", "fir", "larch", "oak", "pine"]


def table(text):
    return list(csv.DictReader(text.splitlines()))


@pytest.mark.slow
def test_simulate_with_all_of_it_and_resumed(tmp_path):
    np.save(tmp_path / "truth.npy", TRUTH)
    np.save(tmp_path / "features.npy", TRUTH + np.sin(np.arange(2 * N)).reshape(N, 2) / 2)
    command = "simulate", "truth.npy", *PICK, "--features", "features.npy", "--noise", 0.05
    command += "--participants", 4, "--guessers", 1, "--lean", 0.1, "--late", 4, "--min-gain", 0
    done = frft(*command, "--budget", 300, "--snapshot", "s", "--json", cwd=tmp_path, check=True)
    summary = json.loads(done.stdout)
    assert (summary["strategy"], summary["picks"], summary["answers"]) == ("bayes", 2, 300)
    assert summary["tau_ap"] > 0.9
    session = fe.Session.restore((tmp_path / "s").read_bytes())
    assert session.answers().rows[:150].max() == 15 < session.answers().rows[150, 0]
    people = session.fit().participants
    assert people["p4"].lapse > 0.7 > 0.1 > people["p1"].lapse
    more = frft("simulate", "--resume", "s", "--budget", 320, cwd=tmp_path, check=True)
    assert "320 answers (pick 2 of 5)" in more.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--question", "odd_one_out", "--strategy", "frft"), "one of bayes, random"),
        (("--late", 3, "--strategy", "frft"), "frft cannot add items"),
        (("--late", 18), "--late must be at most 17"),
        (("--guessers", 2), "give their number too"),
        (("--features", "none.csv"), "no file of features"),
    ],
)
def test_what_simulate_refuses(options, message, tmp_path):
    done = frft("simulate", "cube2", "-n", N, *options, cwd=tmp_path)
    assert (done.returncode, message in done.stderr) == (1, True)


@pytest.mark.parametrize("name", MENUS)
@pytest.mark.slow
def test_an_export_reads_back_and_is_embedded_and_reported(name, tmp_path, monkeypatch):
    kind = MENUS[name]
    asked = {key: value for key, value in kind.items() if key != "options"}
    with fe.Session.create(
        tmp_path / "s.frft", N, strategy="random", min_gain=0, **kind
    ) as session:
        for seed, person in enumerate(["ann", "bo", "cy", "guesser"]):
            noise = 99 if person == "guesser" else 0.1
            answer(session, 125, Oracle(TRUTH, noise=noise, seed=seed, **asked), person)
        ours = session.answers()
    frft("export", "s.frft", "-o", "out", cwd=tmp_path, check=True)
    read = fe.read_answers(tmp_path / "out" / "answers.csv")
    assert (read.question, list(read)) == (name, list(ours))
    assert np.array_equal(read.positions, ours.positions)
    people = {
        row["participant"]: row for row in table((tmp_path / "out/participants.csv").read_text())
    }
    assert float(people["guesser"]["lapse"]) > 0.5 > 0.1 > float(people["ann"]["lapse"])

    lines = ["item,x,y", *(f"{k},{x},{y}" for k, (x, y) in reversed(list(enumerate(TRUTH))))]
    (tmp_path / "f.csv").write_text("\n".join(lines))
    options = "out/answers.csv", "--dim", 2, "--features", "f.csv"
    monkeypatch.chdir(tmp_path)
    if name == "pick":  # each kind compiles its own programs, so they take a command each
        rows = table(CliRunner().invoke(app, ["embed", *map(str, options), "--individual"]).stdout)
        assert [row["participant"] for row in rows[::N]] == ["", *people]
        points = [[float(row["x1"]), float(row["x2"])] for row in rows[:N]]
        assert mean_tau_ap(TRUTH, points) > 0.93
        return
    monkeypatch.setattr(validation, "FIRST_DIMS", (2, 4))  # each further one is compiled anew
    figures = json.loads(CliRunner().invoke(app, ["report", *map(str, options), "--json"]).stdout)
    assert figures["chance"] == 1 / kind.get("options", 3)
    assert (figures["best_dim"], figures["explained"] > 0.9) == (2, True)
    assert figures["accuracy_by_answers"][-1]["value"] > 0.6
    assert [p["participant"] for p in figures["participants"] if p["flags"]] == ["guesser"]


def test_an_array_of_features_is_not_matched_to_names_by_guessing(tmp_path):
    (tmp_path / "a.csv").write_text("head,winner,loser\nfir,ash,elm\n")
    np.save(tmp_path / "f.npy", np.eye(3))
    assert (
        "which row is whose" in frft("embed", "a.csv", "--features", "f.npy", cwd=tmp_path).stderr
    )


@pytest.fixture
def ask(tmp_path):
    def run(items, *options, typed="q\n"):
        (tmp_path / "trees.txt").write_text("\n".join(items))
        return frft("ask", "s.frft", "--items", "trees.txt", *options, cwd=tmp_path, input=typed)

    run.session = lambda: fe.Session.open(tmp_path / "s.frft", readonly=True)
    return run


def test_asking_picks_and_odd_ones_in_the_terminal(ask, tmp_path):
    done = ask(TREES, *PICK, typed="1\n2 2\n6 1\n5 1\nu\n2,4\nq\n")
    assert done.stdout.count("Type 2 different numbers from 1 to 5") == 4
    assert ask.session().answers().positions.tolist() == [[1, 3]]
    assert "options 5, which cannot change to 4" in ask(TREES, "--options", 4).stderr
    (tmp_path / "s.frft").unlink()
    done = ask(TREES, "--question", "odd_one_out", typed="3\nq\n")
    ((*_, odd),) = ask.session().answers()
    assert "least like the other two?\n  1  " in done.stdout
    assert f"  3  {odd}\n" in done.stdout


def test_a_changed_list_is_offered_and_taken_in_only_on_request(ask, tmp_path):
    ask(TREES, typed="1\n2\nq\n")
    changed = ["yew", *TREES[1:]]
    refused = ask(changed)
    assert "'yew' is new; 'ash' is missing. --update-items" in refused.stderr
    assert ask.session().items == tuple(TREES)
    assert "yew" in ask(changed, "--update-items", typed="1\n1\nq\n").stdout
    session = ask.session()
    assert (session.items, session.retired) == ((*TREES, "yew"), ("ash",))
    assert session.progress.answers == 4
    assert frft("ask", "s.frft", cwd=tmp_path, input="q\n").returncode == 0
    assert "retired: ash" in frft("status", "s.frft", cwd=tmp_path).stdout
    assert "other items altogether" in ask(["a", "b", "c"], "--update-items").stderr

    (tmp_path / "trees.txt").write_text("\n".join([*TREES, "yew"]))
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "frft_engine", "ask", "s.frft", "--items", "trees.txt"]
    os.write(ours, b"y\nq\n")
    subprocess.run(command, cwd=tmp_path, stdin=theirs, stdout=theirs, check=True, timeout=100)
    assert b"'ash' is back. Add the new ones" in os.read(ours, 9999)
    assert ask.session().retired == ()


def test_a_study_with_features_needs_those_of_new_items(ask, tmp_path):
    def described(values):
        rows = (f"{name},{value},1" for name, value in values.items())
        (tmp_path / "f.csv").write_text("\n".join(["item,a,b", *rows]))
        return "--features", "f.csv", "--update-items"

    sizes, more = {name: len(name) for name in TREES}, [*TREES, "yew"]
    assert "no item 'yew'" in ask(TREES, *described(sizes | {"yew": 3})).stderr
    assert ask(TREES, *described(sizes)).returncode == 0
    assert "with --features" in ask(more, "--update-items").stderr
    assert "no row for item 'yew'" in ask(more, *described(sizes)).stderr
    assert "'ash' are not those" in ask(more, *described(sizes | {"ash": 9, "yew": 3})).stderr
    assert ask.session().items == tuple(TREES)
    assert ask(more, *described({"yew": 3})).returncode == 0
    assert ask.session().items == tuple(more)


def test_frft_and_sorts_refuse_a_changed_list(ask, tmp_path):
    for options in ("--strategy", "frft"), ("--question", "pair", "--strategy", "mergesort"):
        ask(TREES, *options)
        assert "Only the strategies bayes and random" in ask(TREES[1:], "--update-items").stderr
        (tmp_path / "s.frft").unlink()
