"""Many items and many dimensions, on Gaussian mixtures. Each row is a process of its own."""

import json
import sys
import time

from common import dataset, header, in_new_process, row
from memory import peak_megabytes

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import Oracle

RUNS = [
    ("session", 500, 3),
    ("session", 5000, 3),
    ("session", 500, 10),
    ("session", 500, 20),
    ("ranking", 100_000, 3),
]


def run(kind: str, n: int, dim: int) -> dict[str, float]:
    truth, start = dataset(f"mixture{dim}", n), time.perf_counter()
    if kind == "session":
        session = fe.Session(n, dim=dim, strategy="frft")
        session.run(Oracle(truth))
        points, triples = session.embedding(), session.progress.answers
    else:
        selected = fe.frft_ranking(truth, dim=dim)
        points, triples = fe.embed(selected, dim=dim), len(selected)
    seconds = time.perf_counter() - start
    tau = mean_tau_ap(truth, points, heads=200)
    return {"seconds": seconds, "triples": triples, "tau": tau, "megabytes": peak_megabytes()}


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(run(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))))
    else:
        header("run", "n", "d", "triples", "τ_AP", "seconds", "peak MB")
        for kind, n, dim in RUNS:
            r = in_new_process(__file__, kind, n, dim)
            figures = f"{r['tau']:.4f}", f"{r['seconds']:.1f}", f"{r['megabytes']:.0f}"
            row(kind, f"{n:,}", dim, f"{r['triples']:,}", *figures)
