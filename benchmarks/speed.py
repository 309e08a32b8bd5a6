"""The speed of whole commands, and of sessions with many dimensions and sizes.

    python speed.py FOLDER [commands] [dimensions] [sizes]

The folder holds things and alien_eggs_30, each with an answers.csv.gz.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from common import dataset, header, in_new_process, row
from richer_real import things_split

import frft_engine as fe
from frft_engine.answers.kinds.menus import ODD_ONE_OUT
from frft_engine.common.arrays import Ints
from frft_engine.simulation import Oracle

ROUNDS = 5


def commands(folder: Path, scratch: Path) -> None:
    def seconds(command: list[object], cache: Path) -> float:
        arguments = [sys.executable, "-m", "frft_engine", *map(str, command)]
        env, start = os.environ | {"XDG_CACHE_HOME": str(cache)}, time.perf_counter()
        subprocess.run(arguments, cwd=scratch, env=env, check=True, capture_output=True)
        return time.perf_counter() - start

    eggs = folder.resolve() / "alien_eggs_30" / "answers.csv.gz"

    def one_round(command: list[object]) -> list[float]:
        """Two runs. The first starts with an empty cache folder, as on a new machine."""
        cache = Path(tempfile.mkdtemp(dir=scratch))
        return [seconds(command, cache) for _ in range(2)]

    header("command", "first run", "second run")
    for label, command in (
        ("`frft simulate cities --plot`", ["simulate", "cities", "--plot", "cities.png"]),
        ("`frft embed` on the eggs", ["embed", eggs, "-o", "map.csv"]),
    ):
        medians = np.median([one_round(command) for _ in range(ROUNDS)], axis=0)
        row(label, *(f"{each:.1f} s" for each in medians))


def dimensions(folder: Path, _: Path) -> None:
    header("d", "`bayes`, 60 items: ms a question", "THINGS, 100,000: seconds", "accuracy")
    train, test = things_split(folder, 100_000)
    for dim in 10, 20, 30, 50:
        for _ in range(2):  # the first session compiles
            session = fe.Session(60, dim=dim, strategy="bayes", budget=2000, min_gain=0)
            start = time.perf_counter()
            session.run(Oracle(dataset(f"mixture{dim}", 60), noise=0.05, lapse=0.05))
            each = (time.perf_counter() - start) / session.progress.answers
        start = time.perf_counter()
        points = fe.embed(train, dim=dim, question=ODD_ONE_OUT.name)
        seconds, accuracy = time.perf_counter() - start, ODD_ONE_OUT.hits(points, test).mean()
        row(dim, f"{1000 * each:.1f}", f"{seconds:.1f}", f"{accuracy:.3f}")


def sizes(*_: Path) -> None:
    header("200 sessions: compilations", "sessions that compiled", "MB gained", "mappings gained")
    *cells, _seconds = in_new_process(__file__).values()
    row(*cells)


def many_sessions() -> dict[str, int]:
    """Of 10 to 408 items, with both strategies, in two and three dimensions. Needs Linux."""
    import jax

    def usage() -> Ints:
        pages, mappings = (Path("/proc/self", name).read_text() for name in ("statm", "maps"))
        megabytes = int(pages.split()[1]) * os.sysconf("SC_PAGE_SIZE") // 2**20
        return np.array([megabytes, mappings.count("\n")])

    before, compiling = usage(), []
    jax.monitoring.register_event_duration_secs_listener(
        lambda event, *_, **__: "backend_compile" in event and compiling.append(n)
    )
    for number, n in enumerate(range(10, 410, 2)):
        strategy, dim = ("bayes", "frft")[number % 2], 2 + number // 2 % 2
        session = fe.Session(n, dim=dim, strategy=strategy, budget=(4, 10)[number % 2] * n)
        session.run(Oracle(dataset(f"mixture{dim}", n)))
        session.embedding()
    megabytes, mappings = (usage() - before).tolist()
    return {"all": len(compiling), "sessions": len({*compiling}), "MB": megabytes, "maps": mappings}


if __name__ == "__main__":
    warnings.simplefilter("ignore", fe.TooFewAnswersWarning)
    if not sys.argv[1:]:
        print(json.dumps(many_sessions()))
    for part in commands, dimensions, sizes:
        if part.__name__ in sys.argv or len(sys.argv) == 2:
            with tempfile.TemporaryDirectory() as temporary:
                part(Path(sys.argv[1]), Path(temporary))
