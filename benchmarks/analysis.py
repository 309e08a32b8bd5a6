"""`--dim auto`, the flags on participants, and the cost of reading and reporting.

python analysis.py [ANSWERS_FILE]    # times a report on that file too
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import answered, dataset, header, in_new_process, peak_megabytes, row

import frft_engine as fe
from frft_engine.formats.csv_out import csv_bytes
from frft_engine.questions.triplet import random_tails
from frft_engine.report.analysis import analyse
from frft_engine.simulation import Oracle

SEEDS = range(10)


def random_answers(truth: np.ndarray, count: int, seed: int, **errors: float) -> np.ndarray:
    rng, n = np.random.default_rng(seed), len(truth)
    questions = random_tails(rng.integers(n, size=count), n, rng)
    return answered(questions, Oracle(truth, seed=seed, **errors))


def dimensions() -> None:
    for dim in range(1, 6):
        truths = [dataset(f"mixture{dim}", 100, seed) for seed in SEEDS]
        sets = [random_answers(truth, 20_000, seed, noise=0.1) for seed, truth in enumerate(truths)]
        right = sum(fe.embed(triples, dim="auto").shape[1] == dim for triples in sets)
        row(f"`dim auto` on true dimension {dim}", f"right in {right} of {len(sets)}")


def guessers(path: Path) -> None:
    caught, accused = [], []
    for seed in SEEDS:
        truth, rows = dataset("mixture3", 100, seed), []
        for person in range(20):
            errors = {"noise": 0.1, "lapse": 0.5 if person < 3 else 0.07}
            triples = random_answers(truth, 300, 100 * seed + person, **errors)
            rows += [(*triple, person) for triple in triples.tolist()]
        path.write_bytes(csv_bytes(["head", "winner", "loser", "participant"], rows))
        answers = fe.read_answers(path)
        people = analyse(answers, None, set(), seed)["participants"]
        caught.append(sum(bool(person["flags"]) for person in people[:3]))
        accused.append(sum(bool(person["flags"]) for person in people[3:]))
    row(
        "3 guessers among 20",
        f"{sum(caught)} of {3 * len(SEEDS)} flagged, and {sum(accused)} others",
    )


def reading(path: Path) -> None:
    rng = np.random.default_rng(0)
    questions = random_tails(rng.integers(2000, size=10**6), 2000, rng).tolist()
    with path.open("w") as file:
        file.write("head,left,right,winner,participant,role,seconds\n")
        for number, (head, a, b) in enumerate(questions):
            names = ",".join(f"stimulus_{item:05}.png" for item in (head, a, b, a))
            file.write(f"{names},worker{number // 500},random,{1 + number % 977 / 100}\n")
    run = in_new_process(__file__, "read", path)
    size = path.stat().st_size / 1e6
    row(
        f"reading a million rows ({size:.0f} MB)",
        f"{run['process_seconds']:.0f} s, {run['megabytes']:.0f} MB",
    )


def reporting(source: str, page: Path) -> None:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "frft_engine", "report", source, "-o", page], check=True)
    row(
        f"a report on {len(fe.read_answers(source).rows):,} answers",
        f"{time.perf_counter() - start:.0f} s",
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["read"]:
        print(
            json.dumps({"rows": len(fe.read_answers(sys.argv[2])), "megabytes": peak_megabytes()})
        )
    else:
        header("work", "result")
        with tempfile.TemporaryDirectory() as scratch:
            reading(Path(scratch, "million.csv"))
            if sys.argv[1:]:
                reporting(sys.argv[1], Path(scratch, "report.html"))
            guessers(Path(scratch, "guessers.csv"))
        dimensions()
