"""Shared by the benchmarks."""

import contextlib
import io
import json
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from frft_engine.common.arrays import Floats, Ints
from frft_engine.simulation import Oracle
from frft_engine.simulation.scenario import Scenario

ROOT = Path(__file__).resolve().parent.parent
RELEASE = "e52f0ab"  # the commit of version 0.1


def dataset(name: str, n: int = 500, seed: int = 0) -> Floats:
    return Scenario(name, n, seed=seed).points()


def in_new_process(*arguments: object, python: str = sys.executable, **env: str) -> dict[str, Any]:
    """What a script prints as JSON, and the seconds that its whole process took."""
    command, start = [python, *map(str, arguments)], time.perf_counter()
    output = subprocess.run(command, env=os.environ | env, check=True, stdout=subprocess.PIPE)
    return {**json.loads(output.stdout), "process_seconds": time.perf_counter() - start}


def frft(*arguments: object) -> str:
    """Run a command in this process, and return its output. Its messages would bury a table."""
    from frft_engine import cli  # only here, so that it adds to no other benchmark's memory

    out = io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(io.StringIO()):
        try:
            cli.run(list(map(str, arguments)))
        except SystemExit as end:
            if end.code:
                raise
    return out.getvalue()


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|" + "---|" * len(cells))


@cache
def peer_python(name: str, *requirements: str) -> str:
    """The Python of an environment with a peer, which may pin an old NumPy.

    For cblearn that is $CBLEARN_VENV, or else .venv-cblearn. It is made on first use.
    """
    folder = Path(os.environ.get(f"{name.upper()}_VENV", ROOT / f".venv-{name}"))
    python = str(folder / "bin" / "python")
    if not folder.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
    return python


def cblearn_python() -> str:
    return peer_python("cblearn", "cblearn==0.4.0")


def release_python() -> str:
    return peer_python("release", f"git+file://localhost{ROOT}@{RELEASE}")


def answered(questions: Ints, oracle: Oracle) -> Ints:
    rows = questions.tolist()
    return np.array([(h, a, b) if oracle(h, a, b) == a else (h, b, a) for h, a, b in rows])
