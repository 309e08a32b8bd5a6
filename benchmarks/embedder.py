"""Our embedder beside cblearn's SOE, on the same triples, each in a process of its own."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import (
    CBLEARN_SIDE,
    OUR_SIDE,
    answered,
    cblearn_python,
    dataset,
    header,
    in_new_process,
    row,
)

import frft_engine as fe
from frft_engine.answers.kinds.two_options import random_tails
from frft_engine.common.arrays import Floats, Ints
from frft_engine.evaluation import mean_tau_ap
from frft_engine.models.maps.geometry import share_satisfied
from frft_engine.simulation import Oracle

CBLEARN_DEFAULT_STARTS = 10


def workloads() -> Iterator[tuple[str, Floats, Ints]]:
    rng, cities, points = np.random.default_rng(0), dataset("cities"), dataset("mixture3", 1000)
    questions = random_tails(rng.integers(500, size=40_000), 500, rng)
    yield "cities, 40,000 random", cities, answered(questions, Oracle(cities))
    yield (
        "cities, 12 anchors, shuffled",
        cities,
        rng.permutation(fe.frft_ranking(cities, anchors=12)),
    )
    weight = np.arange(1, 1001) ** -1.5  # the first five heads hold 70% of the triples
    questions = random_tails(rng.choice(1000, 160_000, p=weight / weight.sum()), 1000, rng)
    yield "1,000 items, 160,000, a few heads", points, answered(questions, Oracle(points))


def compare(folder: Path) -> None:
    python, files = cblearn_python(), (folder / "triples.npy", folder / "points.npy")
    header("triples", "embedder", "seconds", "peak MB", "satisfied", "τ_AP")
    for number, (name, truth, triples) in enumerate(workloads()):
        np.save(files[0], triples)
        sides = [
            ("ours, compiled", sys.executable, OUR_SIDE, 5, "seconds"),
            ("cblearn, one start", python, CBLEARN_SIDE, 1, "seconds"),
            ("ours, whole process", sys.executable, OUR_SIDE, 0, "process_seconds"),
            (
                "cblearn, whole process",
                python,
                CBLEARN_SIDE,
                CBLEARN_DEFAULT_STARTS,
                "process_seconds",
            ),
        ]
        for label, interpreter, script, count, clock in sides[: 2 if number else 4]:
            run = in_new_process(script, *files, 3, count, python=interpreter)
            points = np.load(files[1])
            quality = f"{share_satisfied(points, triples):.2%}", f"{mean_tau_ap(truth, points):.3f}"
            row(name, label, f"{run[clock]:.3g}", f"{run['megabytes']:.0f}", *quality)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        compare(Path(scratch))
