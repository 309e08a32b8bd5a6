"""Many processes on each store: python benchmarks/apps.py [kills] [rates] [growth]

It starts a PostgreSQL server of its own, so that must be installed.
"""

import os
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import count, cycle
from pathlib import Path
from typing import Any

import numpy as np
from common import ROOT, header, row

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import Oracle, mixture
from frft_engine.storage import homes

sys.path.append(str(ROOT / "tests"))
from postgres import Postgres
from workers import Workers

N, DIM, NOISE, BUDGET = 300, 3, 0.05, 10_000
TRUTH = mixture(N, DIM)
BAYES = {"dim": DIM, "strategy": "bayes", "min_gain": 0}
STORES = "SQLite", "PostgreSQL"


class Bench:
    def __init__(self, scratch: Path, server: Postgres) -> None:
        self.server, self._scratch, self._numbers = server, scratch, count()

    def place(self, store: str) -> tuple[str, Path]:
        """The path or address for a new study, and a folder for its workers."""
        folder = self._scratch / str(next(self._numbers))
        folder.mkdir()
        if store == "SQLite":
            return str(folder / "s.frft"), folder
        return f"{self.server.url}?name={folder.name}", folder


def kills(bench: Bench) -> None:
    alone = fe.Session(N, budget=BUDGET, **BAYES)
    alone.run(Oracle(TRUTH, noise=NOISE, lapse=NOISE))
    header("store", "kills", "restarts", "answers", "τ_AP", "τ_AP of one process")
    for store in STORES:
        (study, folder), killed, restarts = bench.place(store), 0, 0
        session = fe.Session.create(study, N, shared=True, budget=BUDGET, **BAYES)
        with Workers(study, 8, TRUTH, folder, NOISE) as workers:
            while not workers.are_done():
                time.sleep(random.uniform(0.2, 2))
                if not session.stop_reason:
                    workers.kill(random.randrange(8))
                    killed += 1
                if store != "SQLite" and not restarts and len(session.answers()) > BUDGET / 2:
                    bench.server.crash()
                    bench.server.start()
                    session, restarts = fe.Session.open(study), 1
            audit = ", ".join(
                f"{number:,} {what}" for what, number in workers.audit(session).items()
            )
        taus = (f"{mean_tau_ap(TRUTH, each.embedding()):.3f}" for each in (session, alone))
        row(store, killed, restarts, audit, *taus)


def rates(bench: Bench) -> None:
    """Answers a second, over the second half of the answers, when all processes have started."""
    header("answers a second", "1 process", "2", "4", "8")
    for strategy, options in ("random_tails", {}), ("bayes", BAYES):
        for store in STORES:
            found = []
            for processes in 1, 2, 4, 8:
                study, folder = bench.place(store)
                settings: dict[str, Any] = options | {"strategy": strategy, "budget": BUDGET}
                fe.Session.create(study, N, shared=True, **settings).close()
                with Workers(study, processes, TRUTH, folder, NOISE) as workers:
                    while not workers.are_done():
                        time.sleep(0.2)
                    times = sorted(each["at"] for each in workers.records() if "winner" in each)
                found.append(f"{BUDGET / 2 / (times[-1] - times[BUDGET // 2]):,.0f}")
            row(f"`{strategy}`, {store}", *found)


def grown(answers: int) -> fe.Session:
    session, oracle = fe.Session(N, **BAYES), Oracle(TRUTH, noise=NOISE, lapse=NOISE)
    while (done := session.progress.answers) < answers:
        for q in session.ask_many(min(max(done, 1000), answers - done, 100_000)):
            session.tell(q.id, oracle(q.head, q.left, q.right))
    return session


def costs(study: str, plans: int) -> Iterator[float]:
    """Seconds per answer over so many plans. Two connections alternate, so each must catch up."""
    sessions = [fe.Session.open(study, shared=True) for _ in range(2)]
    oracle, made = Oracle(TRUTH, noise=NOISE, lapse=NOISE), 0
    for number, session in cycle(enumerate(sessions)):
        free = session._engine.state.jobs.free  # noqa: SLF001
        before, start = len(free), time.perf_counter()
        q = session.ask(participant=f"w{number}")
        session.tell(q.id, oracle(q.head, q.left, q.right))
        seconds = time.perf_counter() - start
        made += number == 0 and len(free) > before
        if made > plans + 1:
            return
        if made > 1:  # the first compiles
            yield seconds


def growth(bench: Bench) -> None:
    records = [grown(size)._engine.record() for size in (3000, 300_000)]  # noqa: SLF001
    header("`ask` plus `tell`", "at 3,000 answers", "at 300,000", "ratio")
    for store in STORES:
        samples = []
        for record, plans in zip(records, (10, 2), strict=True):
            study, _ = bench.place(store)
            homes.create(*homes.homes_of(study), record).close()
            samples.append(list(costs(study, plans)))
        for name, measure in ("median", np.median), ("mean, with plans", np.mean):
            small, large = (1000 * measure(sample) for sample in samples)
            row(f"{store}, {name}", f"{small:.2f} ms", f"{large:.2f} ms", f"{large / small:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Postgres() as server:
        # As docs/fitting.md advises apps, so that a new process need not compile again.
        os.environ["JAX_COMPILATION_CACHE_DIR"] = f"{scratch}/compiled"
        os.environ["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"
        bench = Bench(Path(scratch), server)
        for part in kills, rates, growth:
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                random.seed(0)
                part(bench)
