"""Waves of 24 people with 60 questions each, about 40 items: python benchmarks/waves.py

Each figure is a mean over seeds. A study goes through its files, with `frft questions` and `frft
import`, and has their defaults. It is set beside `frft simulate`, and beside random questions.
"""

import contextlib
import csv
import json
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from statistics import fmean

from common import frft, header, row
from scipy.stats import kendalltau

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import Judge, Oracle, mixture
from frft_engine.simulation.scenario import Scenario
from frft_engine.simulation.sorting import true_scores

ITEMS, PEOPLE, QUOTA = 40, 24, 60
SEEDS = range(int(sys.argv[1]) if sys.argv[1:] else 10)
ERRORS = {"triplet": {"noise": 0.1, "lapse": 0.05}, "pair": {"noise": 0.5, "lapse": 0.05}}


def simulated(question: str, seed: int, *flags: object) -> float:
    errors = [f"--{name}={value}" for name, value in ERRORS[question].items()]
    dataset = "mixture3" if question == "triplet" else "scores"
    people = "--participants", PEOPLE, "--budget", PEOPLE * QUOTA, "--min-gain", 0
    found = json.loads(
        frft("simulate", dataset, "-n", ITEMS, "--seed", seed, "--json", *errors, *people, *flags)
    )
    return found["tau_ap" if question == "triplet" else "tau"]


def study(question: str, seed: int, waves: int, *flags: object) -> tuple[float, int]:
    """The result's quality, and the most trials of one list that show the same item."""
    is_map, most = question == "triplet", 0
    truth = (
        mixture(ITEMS, 3, seed=seed)
        if is_map
        else true_scores(Scenario("scores", ITEMS, seed=seed))
    )
    person = (Oracle if is_map else Judge)(truth, seed=1000 + seed, **ERRORS[question])
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("items.txt").write_text("\n".join(f"item{item}" for item in range(ITEMS)))
        start = "--items", "items.txt", "--question", question, "--seed", 1000 + seed, *flags
        for wave in range(waves):
            size = "--participants", PEOPLE // waves, "--quota", QUOTA
            frft("questions", "s.frft", *start, *size, "-o", f"{wave}.json")
            answers, shown = [("question_id", "participant", "answer")], Counter()
            for each in json.loads(Path(f"{wave}.json").read_text()):
                items = [int(each[at][4:]) for at in ("head", "left", "right") if at in each]
                who = f"{wave}-{each['list_number']}"
                answers.append((each["question_id"], who, f"item{person(*items)}"))
                shown.update((who, item) for item in items)
            with Path("answers.csv").open("w", newline="") as file:
                csv.writer(file).writerows(answers)
            frft("import", "s.frft", "answers.csv")
            most = max(most, *shown.values())
        with (fe.Session if is_map else fe.Sorter).open("s.frft") as session:
            if is_map:
                return mean_tau_ap(truth, session.embedding()), most
            return kendalltau(session.fit().scores, truth).statistic, most


warnings.simplefilter("ignore")
header("question", "waves", "study", "simulated", "largest gap", "most showings of an item")
for question in ERRORS:
    for waves in 1, 2, 4:
        real, most = zip(*(study(question, seed, waves) for seed in SEEDS), strict=True)
        promised = [simulated(question, seed, "--waves", waves) for seed in SEEDS]
        gap = max(abs(a - b) for a, b in zip(real, promised, strict=True))
        row(
            question, waves, f"{fmean(real):.3f}", f"{fmean(promised):.3f}", f"{gap:.3f}", max(most)
        )
    row(question, "none", "", f"{fmean(simulated(question, seed) for seed in SEEDS):.3f}", "", "")
at_random = fmean(study("triplet", seed, 1, "--strategy", "random")[0] for seed in SEEDS)
row("triplet, at random", 1, f"{at_random:.3f}", "", "", "")
