"""People's recorded answers: how well the fit predicts them, and how many `bayes` needs.

    python real_answers.py FOLDER...

Each folder holds answers.csv.gz, with the columns head, winner, loser and role.
"""

import csv
import gzip
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

import numpy as np
from common import cblearn_python, header, row
from joblib import Parallel, delayed

import frft_engine as fe
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.table import from_rows
from frft_engine.common.arrays import Ints
from frft_engine.models.maps.geometry import share_satisfied
from frft_engine.strategies import registry
from frft_engine.strategies.maps import selection
from frft_engine.strategies.protocol import Evidence, Plan

SEEDS = range(10)
DIM = 2
SIZES = 500, 2000, 6000
MARKS = np.array([200, 300, 400, 500, 700, 1000, 1400, 2000, 3000, 4000, 6000])
each = Parallel(n_jobs=-1)


def load(folder: Path) -> Ints:
    with gzip.open(folder / "answers.csv.gz", "rt") as file:
        rows = [row for row in csv.DictReader(file) if row["role"] in ("random", "test")]
    return np.array([(row["head"], row["winner"], row["loser"]) for row in rows], int)


def split(triples: Ints, seed: int) -> tuple[Ints, Ints]:
    """Shuffled answers to learn from, and the answers to a fifth of the distinct questions."""
    rng, questions = np.random.default_rng(seed), TRIPLET.keys(triples)
    distinct = rng.permutation(np.unique(questions))
    held = np.isin(questions, distinct[: len(distinct) // 5])
    return rng.permutation(triples[~held]), triples[held]


def compare_fits(name: str, triples: Ints, scratch: Path) -> None:
    splits = [split(triples, seed) for seed in SEEDS]
    sets = {f"{m}-{seed}": splits[seed][0][:m] for m in SIZES for seed in SEEDS}
    np.savez(scratch / "sets.npz", **sets)
    script = Path(__file__).with_name("cblearn_models.py")
    command = [cblearn_python(), script, scratch / "sets.npz", scratch / "maps.npz", str(DIM)]
    with subprocess.Popen(command):
        ours = {label: fe.embed(rows, dim=DIM) for label, rows in sets.items()}
    theirs = np.load(scratch / "maps.npz")
    for m in SIZES:
        accuracies = [
            [share_satisfied(p, splits[s][1]) for p in (ours[f"{m}-{s}"], *theirs[f"{m}-{s}"])]
            for s in SEEDS
        ]
        row(name, f"{m:,}", *(f"{value:.3f}" for value in np.mean(accuracies, axis=0)))


def replay(triples: Ints, strategy_name: str, seed: int) -> list[float]:
    """Held-out accuracy at each mark, asking only what has an unused recorded answer."""
    n, (recorded, held_out) = int(triples.max()) + 1, split(triples, seed)
    unused = defaultdict(list)
    for triple in recorded.tolist():
        unused[TRIPLET.key(tuple(triple))].append(triple)
    options = {"dim": DIM, "seed": seed, "min_gain": 0}
    settings = registry.settings_for(tuple(range(n)), TRIPLET.name, strategy_name, options)
    strategy, rng = registry.strategy_of(settings), np.random.default_rng(seed)
    answers, memory, accuracies, none = [], strategy.memory(), [], np.zeros((0, 3), int)

    def evidence() -> Evidence:
        given = np.array(answers, int).reshape(-1, 3)
        return Evidence(
            settings=settings,
            n=n,
            fitted=from_rows(TRIPLET, range(n), given),
            held_out=from_rows(TRIPLET, range(n), none),
            question_jobs=none[:, 0],
            sorts=(),
            pending=none,
            skipped=none[:, 0],
            skips=np.zeros(n, int),
            had=none[:, 0],
        )

    def pool() -> Ints:
        questions = np.array([left[0] for left in unused.values() if left])
        questions[:, 1:].sort(axis=1)  # so that a question does not give its answer away
        return rng.permutation(questions)

    # The strategies get their questions from these two functions.
    recorded_only = patch.multiple(
        selection,
        uniform=lambda evidence, lagging, count, rng: pool()[:count],
        propose=lambda evidence, orders, lagging, size, *_: pool()[:size],
    )
    for mark in MARKS:
        while len(answers) < mark:
            with recorded_only:
                plan = strategy.plan(evidence(), memory, rng, 1)
            assert isinstance(plan, Plan)
            questions, memory = plan.work[: mark - len(answers)], plan.memory
            answers += [unused[key].pop() for key in TRIPLET.keys(questions).tolist()]
        accuracies.append(
            share_satisfied(strategy.estimate(evidence(), memory, rng).points, held_out)
        )
    return accuracies


def compare_strategies(name: str, triples: Ints) -> None:
    bayes, random = (
        np.mean(each(delayed(replay)(triples, strategy, seed) for seed in SEEDS), axis=0)
        for strategy in ("bayes", "random")
    )
    for mark in (1000, 2000, 4000, 6000):
        goal = random[mark == MARKS][0]
        needed = np.interp(goal, np.maximum.accumulate(bayes), MARKS, right=np.inf)
        row(name, f"{mark:,}", f"{goal:.3f}", f"{needed:,.0f}", f"{needed / mark:.2f}")


if __name__ == "__main__":
    data = {folder.name: load(folder) for folder in map(Path, sys.argv[1:])}
    header("data", "random answers", "their accuracy", "bayes needs", "share")
    for name, triples in data.items():
        compare_strategies(name, triples)
    header("data", "answers", "ours", "SOE", "STE", "t-STE", "CKL")
    with tempfile.TemporaryDirectory() as scratch:
        for name, triples in data.items():
            compare_fits(name, triples, Path(scratch))
