"""`fe.embed` beside cblearn and beside release 0.1, each in an environment and process of its own.

    python embedder.py FOLDER [exact] [hard] [noisy] [things] [large] [full] [report] [gpu]

The folder holds things and cfd36_faces, each with an answers.csv.gz. The sides take turns, since a
machine's speed drifts. A figure is the median of a data seed's rounds, as a range over the seeds.
`gpu` runs only if it is named. It sets a GPU beside the same machine's processor, with no peers.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import (
    answered,
    cblearn_python,
    dataset,
    header,
    in_new_process,
    release_python,
    row,
)
from richer_real import things_split
from scipy.spatial.distance import cdist

import frft_engine as fe
from frft_engine.answers.kinds.menus import ODD_ONE_OUT
from frft_engine.answers.kinds.two_options import random_tails
from frft_engine.common.arrays import Floats, Ints
from frft_engine.evaluation import mean_tau_ap
from frft_engine.models.maps.geometry import share_satisfied
from frft_engine.simulation import Oracle

HERE = Path(__file__).parent
SEEDS, ROUNDS, TESTED = range(5), 3, 100_000
THINGS_ITEMS = 1854
PLATFORMS = "cuda", "cpu"


class Work(NamedTuple):
    rows: Ints
    dim: int
    quality: Callable[[Floats], float]


class Side(NamedTuple):
    label: str
    python: str
    script: str
    options: tuple[object, ...]
    clock: str = "seconds"
    platform: str = "cpu"  # JAX's


def ours(label: str, *options: object, clock: str = "seconds") -> list[Side]:
    """Of this checkout, and of the release."""
    pythons = {"ours": sys.executable, "0.1": release_python()}
    return [Side(f"{who}, {label}", p, "our_side.py", options, clock) for who, p in pythons.items()]


def cblearn(model: str = "SOE", clock: str = "seconds") -> Side:
    """With one start."""
    return Side(f"cblearn's {model}", cblearn_python(), "cblearn_side.py", (1, model), clock)


def spanned(values: Floats, form: str = ".3g") -> str:
    low, high = (format(each, form) for each in (values.min(), values.max()))
    return low if low == high else f"{low} to {high}"


def measured(work: Work, side: Side) -> tuple[float, float, float]:
    """Seconds, quality and megabytes."""
    with tempfile.TemporaryDirectory() as scratch:
        files = Path(scratch, "rows.npy"), Path(scratch, "points.npy")
        np.save(files[0], work.rows)
        command = HERE / side.script, *files, work.dim, *side.options
        run = in_new_process(*command, python=side.python, JAX_PLATFORMS=side.platform)
        return run[side.clock], work.quality(np.load(files[1])), run["megabytes"]


def compare(title: str, works: Sequence[Work], sides: list[Side], rounds: int = ROUNDS) -> Floats:
    """Print a row per side, with its time over that of the first, whose seconds are returned."""
    runs = [[[measured(work, side) for side in sides] for _ in range(rounds)] for work in works]
    seconds, quality, megabytes = np.median(runs, axis=1).T  # each by side and by seed
    header(title, "seconds", "times ours", "quality", "peak MB")
    for at, side in enumerate(sides):
        times = spanned(seconds[at]), spanned(seconds[at] / seconds[0], ".1f")
        row(side.label, *times, f"{quality[at].mean():.3f}", f"{megabytes[at].max():.0f}")
    return seconds[0]


def known(truth: Floats, triples: Ints) -> Work:
    return Work(triples, truth.shape[1], lambda points: mean_tau_ap(truth, points))


def exact_cities(seed: int) -> Work:
    cities, rng = dataset("cities"), np.random.default_rng(seed)
    questions = random_tails(rng.integers(500, size=40_000), 500, rng)
    return known(cities, answered(questions, Oracle(cities)))


def exact(_: Path) -> None:
    works = [exact_cities(seed) for seed in SEEDS]
    compare("cities, 40,000 exact; τ_AP", works, [*ours("compiled", 7), cblearn()])
    whole = [*ours("whole process", 0, clock="process_seconds"), cblearn(clock="process_seconds")]
    compare("the same, as whole processes", works, whole, rounds=1)


def hard(_: Path) -> None:
    """Exact triples on which one start of cblearn's fails."""
    rng, cities, points = np.random.default_rng(0), dataset("cities"), dataset("mixture3", 1000)
    weight = np.arange(1, 1001) ** -1.5  # the first five heads hold 70% of the triples
    questions = random_tails(rng.choice(1000, 160_000, p=weight / weight.sum()), 1000, rng)
    for title, work in {
        "cities, 12 anchors": known(cities, rng.permutation(fe.frft_ranking(cities, anchors=12))),
        "1,000 items, 160,000, a few heads": known(points, answered(questions, Oracle(points))),
    }.items():
        compare(f"{title}; τ_AP", [work], [*ours("compiled", 3), cblearn()], rounds=1)


def held_out(train: Ints, test: Ints, dim: int) -> Work:
    return Work(train, dim, lambda points: share_satisfied(points, test))


def noisy_triplets(seed: int) -> Work:
    rng = np.random.default_rng(seed)
    oracle = Oracle(rng.normal(size=(900, 5)), noise=0.8, lapse=0.1, seed=seed)
    triples = answered(random_tails(rng.integers(900, size=80_000 + TESTED), 900, rng), oracle)
    return held_out(triples[TESTED:], triples[:TESTED], 5)


def noisy(_: Path) -> None:
    works = [noisy_triplets(seed) for seed in SEEDS]
    sides = [*ours("compiled", 5), ours("first call", 0)[0], cblearn()]
    compare("80,000 noisy, 900 items, d = 5; accuracy", works, sides, rounds=1)


def things_as_triplets(folder: Path) -> None:
    work = held_out(*map(ODD_ONE_OUT.triples, things_split(folder, 40_000)), 5)
    sides = [*ours("compiled", 3), *map(cblearn, ("SOE", "STE", "TSTE", "CKL"))]
    compare("80,000 from THINGS, d = 5; accuracy", [work], sides, rounds=1)


def like_things(count: int, dim: int, seed: int) -> Work:
    """Odd-one-out answers of which two thirds can be predicted. Axis k has the variance 1 / k."""
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=(THINGS_ITEMS, dim)) / np.sqrt(np.arange(1, dim + 1))
    shown, distances = ODD_ONE_OUT.draw(len(truth), count + TESTED, rng), cdist(truth, truth)
    of_the_others = distances[np.roll(shown, 1, axis=1), np.roll(shown, 2, axis=1)]
    odd = rng.normal(of_the_others, 0.6 * distances.std()).argmin(axis=1)
    odd = np.where(rng.random(len(odd)) < 0.1, rng.integers(3, size=len(odd)), odd)
    rows = np.take_along_axis(shown, (odd[:, None] + [1, 2, 0]) % 3, axis=1)
    return Work(rows[TESTED:], dim, lambda points: ODD_ONE_OUT.hits(points, rows[:TESTED]).mean())


def large(_: Path) -> None:
    sides, seconds = ours("first call", 0, ODD_ONE_OUT.name), []
    for count in 100_000, 1_000_000:
        works = [like_things(count, 30, seed) for seed in SEEDS[:2]]
        seconds.append(compare(f"{count:,} odd-one-out, d = 30; accuracy", works, sides, rounds=1))
    print("ten times the answers cost", spanned(seconds[1] / seconds[0], ".1f"))


def full(_: Path) -> None:
    sides = ours("first call", 0, ODD_ONE_OUT.name)[:1]  # the release refuses it
    compare("4,700,000 odd-one-out, d = 66; accuracy", [like_things(4_700_000, 66, 0)], sides, 1)


def gpu(_: Path) -> None:
    first_call = 0, ODD_ONE_OUT.name
    for title, works, options in (
        ("cities, 40,000 exact, compiled", map(exact_cities, SEEDS[:2]), (3,)),
        ("80,000 noisy, compiled", map(noisy_triplets, SEEDS[:2]), (3,)),
        ("1,000,000, d = 30", (like_things(1_000_000, 30, seed) for seed in SEEDS[:2]), first_call),
        ("4,700,000, d = 66", [like_things(4_700_000, 66, 0)], first_call),
    ):
        sides = [Side(on, sys.executable, "our_side.py", options, platform=on) for on in PLATFORMS]
        compare(title, list(works), sides, rounds=1)


def report(folder: Path) -> None:
    faces = folder.resolve() / "cfd36_faces" / "answers.csv.gz"

    def seconds(python: str, scratch: str) -> float:
        command: list[Any] = [python, "-m", "frft_engine", "report", faces, "-o", "report.html"]
        env, start = os.environ | {"XDG_CACHE_HOME": scratch}, time.perf_counter()
        subprocess.run(command, cwd=scratch, env=env, check=True, capture_output=True)
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as scratch:
        pythons = sys.executable, release_python()
        first, *later = np.array([[seconds(each, scratch) for each in pythons] for _ in range(6)])
    header("`frft report` on the faces", "first run", "five later ones", "times ours")
    for name, once, again in zip(("ours", "0.1"), first, np.transpose(later), strict=True):
        row(
            name,
            f"{once:.1f}",
            spanned(again, ".1f"),
            spanned(again / np.array(later)[:, 0], ".1f"),
        )


if __name__ == "__main__":
    parts = {each.__name__: each for each in (exact, hard, noisy, large, full, report)}
    parts["things"] = things_as_triplets
    if not sys.argv[1:]:
        sys.exit(__doc__)
    for name in sys.argv[2:] or parts:
        part = gpu if name == "gpu" else parts[name]
        part(Path(sys.argv[1]))
