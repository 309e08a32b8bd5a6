"""`--dim auto`, the flags on participants, and the cost of reading."""

import csv
import json
import sys
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path

import numpy as np
from common import answered, dataset, header, in_new_process, row
from memory import peak_megabytes

import frft_engine as fe
from frft_engine.answers.kinds.two_options import random_tails
from frft_engine.answers.write import csv_bytes
from frft_engine.report.analysis import analyse
from frft_engine.simulation import Oracle

TITLES = ["head", "left", "right", "winner", "participant", "role", "seconds"]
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


def million_rows() -> Iterator[list[str]]:
    rng = np.random.default_rng(0)
    for number, (head, a, b) in enumerate(random_tails(rng.integers(2000, size=10**6), 2000, rng)):
        names = [f"stimulus_{item:05}.png" for item in (head, a, b, a if number % 2 else b)]
        yield [*names, f"worker{number // 500}", "random", f"{1 + number % 977 / 100:.2f}"]


def write_table(path: Path, rows: Iterable[list[str]], quoting: int = csv.QUOTE_MINIMAL) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file, quoting=quoting).writerows(chain([TITLES], rows))


def reading(folder: Path) -> None:
    write_table(folder / "plain.csv", million_rows())
    write_table(folder / "quoted.csv", million_rows(), csv.QUOTE_ALL)
    (folder / "people").mkdir()
    for who, rows in groupby(million_rows(), lambda cells: cells[4]):
        write_table(folder / "people" / f"{who}.csv", rows)
    shapes = {"plain.csv": "(100 MB)", "quoted.csv": "with every cell in quotation marks"}
    for name, shape in (shapes | {"people": "from 2,000 files"}).items():
        run = in_new_process(__file__, "read", folder / name)
        row(
            f"reading a million rows {shape}",
            f"{run['process_seconds']:.1f} s, {run['megabytes']:.0f} MB",
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["read"]:
        print(
            json.dumps({"rows": len(fe.read_answers(sys.argv[2])), "megabytes": peak_megabytes()})
        )
    else:
        header("work", "result")
        with tempfile.TemporaryDirectory() as scratch:
            reading(Path(scratch))
            guessers(Path(scratch, "guessers.csv"))
        dimensions()
