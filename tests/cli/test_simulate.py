import json
import signal
import subprocess
import sys

import numpy as np
import pytest
from helpers import TRUTH, N, frft
from scipy.spatial.distance import cdist

SMALL = "simulate", "mixture2", "-n", N


def test_a_line_per_anchor_a_summary_and_a_picture(tmp_path):
    result = frft(*SMALL, "--max-anchors", 3, "--plot", tmp_path / "map.png", check=True)
    assert result.stderr.count("anchor ") == 3
    assert "stopped: the limit on anchors is reached" in result.stdout
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_ctrl_c_then_resume_gives_the_unbroken_result(tmp_path):
    arguments = ["simulate", "cube2", "-n", "120", "--lapse", "0.002"]
    arguments += ["--strategy", "frft", "--max-anchors", "5", "--json"]
    (tmp_path / "cube2.snapshot").write_text("another run's")
    command = [sys.executable, "-m", "frft_engine", *arguments]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("anchor"))
        process.send_signal(signal.SIGINT)
        assert "--resume cube2-2.snapshot" in process.stderr.read()
    assert process.returncode == 130
    assert (tmp_path / "cube2.snapshot").read_text() == "another run's"
    resumed = frft("simulate", "--resume", "cube2-2.snapshot", "--json", cwd=tmp_path, check=True)
    assert json.loads(resumed.stdout) == json.loads(frft(*arguments, check=True).stdout)


def test_resume_takes_a_larger_budget_but_no_other_dataset(tmp_path):
    path = tmp_path / "run"
    frft(*SMALL, "--budget", 50, "--snapshot", path, check=True)
    more = frft(*SMALL, "--resume", path, "--budget", 80, "--json", check=True)
    assert json.loads(more.stdout)["answers"] == 80
    assert "not started with dataset cities" in frft("simulate", "cities", "--resume", path).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a dataset"),
        (["towns"], "no dataset 'towns'"),
        (["cities", "-n", 501], "at most 500"),
        (["cube", "--dim", 0], "dim must be at least 1"),
        (["cube", "--lapse", 3], "lapse must be between 0 and 1"),
        (["cube", "--plot", "nowhere/map.png"], "no folder nowhere"),
        (["cube", "--plot", "map.docx"], "picture format"),
        (["--resume", "missing"], "missing: No such file"),
        (["--resume", __file__], "not a snapshot"),
    ],
)
def test_bad_input_gets_one_line(arguments, message, tmp_path):
    result = frft("simulate", *arguments, cwd=tmp_path)
    assert result.returncode == 1
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1


@pytest.mark.slow
def test_several_strategies_share_a_plot(tmp_path):
    options = "--noise", 0.05, "--budget", 300, "--holdout", 0.1, "--plot", tmp_path / "p.svg"
    result = frft(*SMALL, "--strategy", "bayes,random", *options, "--json", check=True)
    runs = json.loads(result.stdout)
    assert [(run["strategy"], run["answers"]) for run in runs] == [("bayes", 300), ("random", 300)]
    assert all(len(run["curve"]) > 3 and run["holdout_accuracy"]["count"] == 30 for run in runs)
    assert "<!-- random -->" in (tmp_path / "p.svg").read_text()


@pytest.mark.slow
def test_a_matrix_of_ones_own(tmp_path):
    np.savetxt(tmp_path / "m.csv", cdist(TRUTH, TRUTH), delimiter=";")
    assert "give --dim" in frft("simulate", "m.csv", cwd=tmp_path).stderr
    options = "--dim", 2, "--json", "--plot", "p.png", "--snapshot", "s"
    assert json.loads(frft("simulate", "m.csv", *options, cwd=tmp_path).stdout)["tau_ap"] > 0.8
    np.savetxt(tmp_path / "m.csv", TRUTH)
    assert "has changed" in frft("simulate", "--resume", tmp_path / "s").stderr
