"""A judge that takes 200 ms and fails one call in ten: python benchmarks/judge.py [SEEDS]

Each run is a new process, so its time includes importing JAX and compiling. Those with one call in
flight mostly sleep, and share the machine. Those with 16 have it to themselves.
"""

import asyncio
import json
import logging
import random
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any

import numpy as np
from common import ROOT, header, in_new_process, row

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap, tau_ap
from frft_engine.simulation import Oracle, mixture

sys.path.append(str(ROOT / "tests"))
from postgres import Postgres

SECONDS, FAILURES, NOISE = 0.2, 0.1, 0.05
# name: items, answers
JOBS = {"map": (50, 1500), "small map": (30, 600), "order": (100, 1000)}


def one_run(job: str, how: str, concurrency: int, seed: int, study: str) -> dict[str, float]:
    (n, budget), luck = JOBS[job], random.Random(seed)
    truth = mixture(n, 2, seed=seed)
    person = Oracle(truth, noise=NOISE, lapse=NOISE, seed=seed)
    cls: Any = fe.Sorter if job == "order" else fe.Session
    session = cls.create(study, n, strategy="bayes", budget=budget, min_gain=0, seed=seed)
    stalls = [0.0]

    def answer(*items: int) -> int:
        if luck.random() < FAILURES:
            raise ConnectionError
        if job != "order":
            return int(person(*items))
        first, second = sorted(items, key=lambda item: truth[item, 0] + luck.gauss(0, NOISE))
        return second if luck.random() < NOISE else first

    def judge(*items: int) -> int:
        time.sleep(SECONDS)
        return answer(*items)

    async def async_judge(*items: int) -> int:
        await asyncio.sleep(SECONDS)
        return answer(*items)

    async def timing_stalls() -> None:
        running = asyncio.create_task(session.arun(async_judge, concurrency=concurrency))
        while not running.done():
            before = time.perf_counter()
            await asyncio.sleep(0.01)
            stalls.append(time.perf_counter() - before - 0.01)
        await running

    start = time.perf_counter()
    if how == "arun":
        asyncio.run(timing_stalls())
    else:
        session.run(judge, concurrency=concurrency)
    seconds = time.perf_counter() - start
    if job == "order":
        tau = tau_ap(session.order(), truth[:, 0].argsort().tolist())
    else:
        tau = mean_tau_ap(truth, session.embedding())
    return {"seconds": seconds, "tau": tau, "stall": max(stalls)}


def main(seeds: range, folder: str, url: str) -> None:
    def measured(job: str, how: str, concurrency: int, seed: int, store: str) -> dict[str, Any]:
        name = f"{job[0]}-{how}-{concurrency}-{seed}"
        study = f"{folder}/{name}.frft" if store == "SQLite" else f"{url}?name={name}"
        return in_new_process(__file__, job, how, concurrency, seed, study)

    ways = ("run", "SQLite"), ("run", "PostgreSQL"), ("arun", "PostgreSQL")
    with ThreadPoolExecutor(len(JOBS) * len(seeds) * 2) as pool:
        alone = defaultdict(list)
        for job, store, seed in product(JOBS, ("SQLite", "PostgreSQL"), seeds):
            alone[job, store].append(pool.submit(measured, job, "run", 1, seed, store))
            time.sleep(4)  # so that they do not slow each other down by compiling together
    header("job", "way", "one", "16", "times sooner", "τ_AP, one", "τ_AP, 16", "longest stall")
    for job in JOBS:
        for how, store in ways:
            ones = [each.result() for each in alone[job, store]]
            many = [measured(job, how, 16, seed, store) for seed in seeds]
            one, sixteen = (np.array([run["seconds"] for run in runs]) for runs in (ones, many))
            ratios = one / sixteen
            taus = (f"{np.mean([run['tau'] for run in runs]):.3f}" for runs in (ones, many))
            stall = f"{1000 * max(run['stall'] for run in many):.0f} ms" if how == "arun" else ""
            sooner = f"{ratios.mean():.1f} ({ratios.min():.1f} to {ratios.max():.1f})"
            times = f"{one.mean():.0f} s", f"{sixteen.mean():.1f} s"
            row(job, f"`{how}`, {store}", *times, sooner, *taus, stall)


if __name__ == "__main__":
    if len(sys.argv) > 2:
        logging.getLogger("frft_engine").setLevel(logging.ERROR)
        job, how, concurrency, seed, study = sys.argv[1:]
        print(json.dumps(one_run(job, how, int(concurrency), int(seed), study)))
    else:
        with tempfile.TemporaryDirectory() as scratch, Postgres() as server:
            main(range(int(sys.argv[1]) if sys.argv[1:] else 4), scratch, server.url)
