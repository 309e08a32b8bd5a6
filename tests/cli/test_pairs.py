"""Studies of pairs, from the command line."""

import csv
import json
import re
import subprocess
import sys

import numpy as np
import pytest
from helpers import answer, frft

import frft_engine as fe
from frft_engine.answers.write import unguard

WORDS = ["pear", "=fig", "banana", "kiwi", "apple", "lime"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "words.txt").write_text("\n".join(WORDS))
    return tmp_path


def converse(folder, count, *options):
    """Put the words in alphabetical order, for so many questions; returns all that was printed."""
    command = [sys.executable, "-u", "-m", "frft_engine", "ask", "s.frft", *options]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=folder, **pipes) as process:
        lines = []
        for line in process.stdout:
            lines.append(line)
            if line.startswith("  2  "):
                count -= 1
                choice = "1" if lines[-2][5:] < line[5:] else "2"
                print(choice if count >= 0 else "q", file=process.stdin, flush=True)
    assert process.returncode == 0
    return "".join(lines)


@pytest.mark.parametrize("strategy", ["bayes", "mergesort"])
@pytest.mark.slow
def test_ask_pause_resume_status_and_export(folder, strategy):
    start = "--items", "words.txt", "--question", "pair", "--strategy", strategy
    output = converse(folder, 3, *start, "--prompt", "First in a dictionary?")
    assert re.search(r"First in a dictionary\?  \(about \d+ to go\)", output)
    assert "best guess at the order so far" in output
    assert ("s skips" in output) == (strategy == "bayes")
    assert "questions left: about" in frft("status", "s.frft", cwd=folder).stdout

    output = converse(folder, 999)
    assert "First in a dictionary?" in output
    assert "stopped (sorted)" in output
    assert "best guess" not in output
    for text in output, frft("status", "s.frft", cwd=folder).stdout:
        assert re.findall(r"^   \d  (\S+)", text, re.MULTILINE) == sorted(WORDS)
    status = json.loads(frft("status", "s.frft", "--json", cwd=folder).stdout)
    assert [row["item"] for row in status["order"]] == sorted(WORDS)

    frft("export", "s.frft", "-o", "out", cwd=folder, check=True)
    order, answers = (
        list(csv.DictReader((folder / "out" / name).read_text().splitlines()))
        for name in ("order.csv", "answers.csv")
    )
    bound = "1" if strategy == "bayes" else ""
    assert order[0] == {"item": "'=fig", "rank": "1", "low": bound, "high": bound}
    assert len(answers) == status["answers_given"]
    assert all(row["winner"] == min(row["left"], row["right"]) for row in answers)
    assert fe.Sorter.open(folder / "out" / "backup.frft", readonly=True).order() == sorted(WORDS)
    ranked = frft("rank", folder / "out" / "answers.csv", check=True).stdout
    assert [unguard(line.split(",")[0]) for line in ranked.splitlines()[1:]] == sorted(WORDS)


def test_a_sorters_snapshot_has_a_status_but_no_map(tmp_path):
    sorter = fe.Sorter(60, strategy="bayes")
    answer(sorter, 10, min)
    (tmp_path / "s").write_bytes(sorter.snapshot())
    output = frft("status", tmp_path / "s", check=True).stdout
    assert re.search(r"   1  \d+  \(1 to \d+\)", output)
    assert "and 10 more" in output
    assert "not a map; use frft rank" in frft("embed", tmp_path / "s").stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--question", "pairs"), "question must be one of triplet, odd_one_out, pick, pair"),
        (("--question", "pair", "--dim", 3), "no setting called 'dim' for pair questions"),
        (("--question", "list", "--ties"), "only pairs can tie"),
        (
            ("--question", "pair", "--strategy", "mergesort", "--checks", 2),
            "cannot check attention",
        ),
        (("--question", "pair", "--strategy", "frft"), "must be one of mergesort"),
        (("--question", "triplet", "--strategy", "mergesort"), "must be one of frft"),
    ],
)
def test_what_pairs_cannot_do_makes_no_study(folder, options, message):
    assert message in frft("serve", "s.frft", "--demo", *options, cwd=folder).stderr
    assert not (folder / "s.frft").exists()


def test_the_kind_of_question_cannot_change(folder):
    frft("ask", "s.frft", "--demo", "--question", "pair", input="", cwd=folder, check=True)
    assert "has question pair" in frft("ask", "s.frft", "--question", "triplet", cwd=folder).stderr
    assert "leave --dim out" in frft("ask", "s.frft", "--dim", "2", cwd=folder).stderr


@pytest.mark.parametrize(
    ("options", "typed", "titles"),
    [
        (("--top", 2), "=\n1\n2\n", "winner,loser,left"),
        (
            ("--question", "list", "--options", 3),
            "=\n2 1 3\n3 1\n",
            "rank_1,rank_2,rank_3,option_1",
        ),
        (("--question", "best_worst"), "1\n4 1\n2,3\n", "best,other_1,other_2,worst"),
    ],
)
def test_typed_answers_are_exported_and_start_another_study(folder, options, typed, titles):
    frft("ask", "s.frft", "--items", "words.txt", *options, input=typed, cwd=folder, check=True)
    frft("export", "s.frft", cwd=folder, check=True)
    written = (folder / "s-export/answers.csv").read_text()
    assert written.startswith(titles)
    assert ("\ntie,," in written) == ("--top" in options)
    given = "--items", "words.txt", "--answers", "s-export/answers.csv"
    frft("ask", "next.frft", *given, cwd=folder, check=True)
    first, second = (
        fe.Sorter.open(folder / name, readonly=True) for name in ("s.frft", "next.frft")
    )
    assert len(first.answers().rows) == (3 if "--top" in options else 2)
    assert np.array_equal(second.answers().rows, first.answers().rows)


def simulated(*options, cwd="."):
    return json.loads(frft("simulate", *options, "--json", cwd=cwd, check=True).stdout)


def test_a_simulated_sort_is_measured_against_its_truth(tmp_path):
    exact = simulated("scores", "-n", 12, "--strategy", "mergesort,bayes")
    assert [(run["tau"], run["stop_reason"]) for run in exact] == [(pytest.approx(1), "sorted")] * 2
    levels = simulated("levels3", "-n", 12, "--tie-width", 0.5)
    assert (levels["tau"], levels["stop_reason"]) == (pytest.approx(1), "sorted")
    (tmp_path / "own.csv").write_text("item,score\na,1\nb,9\nc,4\nd,2\ne,7")
    assert simulated("own.csv", "--top", 2, cwd=tmp_path)["found"] == 1
    assert simulated("scores", "-n", 30, "--lapse", 0.5, "--budget", 30)["tau"] < 0.4
    assert "is for sorts" in frft("simulate", "cube", "--question", "pick", "--top", 2).stderr


def test_a_simulated_sort_resumes_as_if_it_had_never_stopped(tmp_path):
    options = "--question", "list", "-n", 30, "--top", 5, "--explained", 0.5, "--noise", 0.3
    options += "--participants", 3, "--guessers", 1
    simulated(*options, "--budget", 8, "--snapshot", "s", cwd=tmp_path)
    resumed = simulated("--resume", "s", "--budget", 14, cwd=tmp_path)
    assert resumed == simulated(*options, "--budget", 14)
