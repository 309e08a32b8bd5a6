"""What ten times the items, answers or participants cost. Each run is a process of its own."""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import answered, dataset, frft, header, in_new_process, row
from memory import peak_megabytes

import frft_engine as fe
from frft_engine.answers.kinds.two_options import random_tails
from frft_engine.simulation import Oracle

BASE = {"items": 300, "answers": 30_000, "participants": 300}
WORKS = "fit", "report", "export"


def make(path: Path, items: int, answers: int, participants: int) -> None:
    rng, oracle = np.random.default_rng(1), Oracle(dataset("mixture3", items), noise=0.2, lapse=0.1)
    triples = answered(random_tails(rng.integers(items, size=answers), items, rng), oracle)
    lines = (f"i{h},i{a},i{b},p{k % participants}" for k, (h, a, b) in enumerate(triples.tolist()))
    path.with_suffix(".csv").write_text("\n".join(["head,winner,loser,participant", *lines]))
    given = fe.read_answers(path.with_suffix(".csv"))
    fe.Session.create(path, given.items, dim=3, strategy="random", answers=given).close()


def run(work: str, study: Path) -> dict[str, float]:
    """The second time, so that imports and compilation do not flatter the ratios."""
    table, out = study.with_suffix(".csv"), study.with_name(f"{study.stem}-{work}")
    answers = fe.read_answers(table) if work == "fit" else None
    for turn in range(2):
        start = time.perf_counter()
        if answers:
            fe.fit(answers, dim=3)
        else:
            frft(work, table if work == "report" else study, "-o", f"{out}{turn}")
    return {"seconds": time.perf_counter() - start, "megabytes": peak_megabytes()}


def compare(folder: Path) -> None:
    header("ten times the", *(f"`{work}`: time, memory" for work in WORKS))
    base = None
    for grown in [], ["items"], ["answers"], ["participants"], list(BASE):
        study = folder / f"{'-'.join(grown) or 'base'}.frft"
        make(study, **{name: size * (10 if name in grown else 1) for name, size in BASE.items()})
        runs = [in_new_process(__file__, work, study) for work in WORKS]
        costs = np.array([[each["seconds"], each["megabytes"]] for each in runs])
        if base is None:
            base = costs
            row("(the base)", *(f"{seconds:.2g} s, {size:.0f} MB" for seconds, size in costs))
        else:
            row(", ".join(grown), *(f"{a:.1f}×, {b:.1f}×" for a, b in costs / base))


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(run(sys.argv[1], Path(sys.argv[2]))))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            compare(Path(scratch))
