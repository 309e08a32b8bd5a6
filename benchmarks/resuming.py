"""The cost of opening a large study, of a failed write to it, and of resuming from a snapshot.

python resuming.py [FOLDER]    # the files take minutes to make, and are kept in FOLDER
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from common import dataset, header, in_new_process, row
from memory import peak_megabytes

import frft_engine as fe
from frft_engine.simulation import Oracle

ROUNDS = 5  # each in a new process
NEVER_STOP = {"frft": {"tolerance": 0, "max_anchors": 999}, "bayes": {"min_gain": 0}}


def answer(session: fe.Session, count: int) -> None:
    """By participants who give 100 answers each."""
    oracle = Oracle(dataset("mixture3", len(session.items)))
    for number in range(count):
        q = session.ask(participant=f"participant {number // 100}")
        session.tell(q.id, oracle(q.head, q.left, q.right), response_time=1 + number % 977 / 100)


def make(strategy: str, study: Path, snapshot: Path) -> None:
    options = {"dim": 3, "strategy": strategy, **NEVER_STOP[strategy]}
    with fe.Session.create(study, 2000, **options) as session:
        answer(session, 300_000)
    answer(session := fe.Session(500, **options), 20_000)
    snapshot.write_bytes(session.snapshot())


def opening(path: str) -> dict[str, float]:
    start = time.perf_counter()
    with fe.Session.open(path) as session:
        assert session.progress.answers == 300_000
        return {"seconds": time.perf_counter() - start, "megabytes": peak_megabytes()}


def resuming(path: str) -> dict[str, float]:
    """As an app that keeps nothing but the snapshot between two requests."""
    data, seconds = Path(path).read_bytes(), []
    for _ in range(9):
        start = time.perf_counter()
        session = fe.Session.restore(data)
        q = session.ask()
        session.tell(q.id, q.left)
        data = session.snapshot()
        seconds.append(time.perf_counter() - start)
    return {"seconds": median(seconds), "megabytes": peak_megabytes()}


def refusing(path: str) -> dict[str, float]:
    """A write that fails, because no file may grow."""
    import resource
    import signal

    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    with fe.Session.open(path) as session:
        limits, start = resource.getrlimit(resource.RLIMIT_FSIZE), time.perf_counter()
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
        try:
            session.ask()
        except fe.StorageError:
            return {"seconds": time.perf_counter() - start, "megabytes": peak_megabytes()}
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    raise AssertionError("the write did not fail")


def main(folder: Path) -> None:
    header("work", "strategy", "seconds", "peak MB")
    for strategy in NEVER_STOP:
        study, snapshot = folder / f"{strategy}.frft", folder / f"{strategy}.snapshot"
        if not snapshot.exists():
            make(strategy, study, snapshot)
        for label, work, path in (
            ("opening a study of 300,000 answers", "opening", study),
            ("a failed write to it", "refusing", study),
            ("restore, ask, tell and snapshot at 20,000", "resuming", snapshot),
        ):
            runs = [in_new_process(__file__, work, path) for _ in range(ROUNDS)]
            seconds, peak = (median(run[key] for run in runs) for key in ("seconds", "megabytes"))
            row(label, f"`{strategy}`", f"{seconds:.3g}", f"{peak:.0f}")


if __name__ == "__main__":
    if sys.argv[2:]:
        works = {work.__name__: work for work in (opening, resuming, refusing)}
        print(json.dumps(works[sys.argv[1]](*sys.argv[2:])))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(sys.argv[1] if sys.argv[1:] else scratch))
