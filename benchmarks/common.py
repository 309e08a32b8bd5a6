"""Shared by the benchmarks."""

import json
import resource
import subprocess
import sys
import time
from typing import Any

from frft_engine.arrays import Floats
from frft_engine.simulation.scenario import Scenario


def dataset(name: str, n: int = 500, seed: int = 0) -> Floats:
    return Scenario(name, n, seed=seed).truth()


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in kB


def in_new_process(*arguments: object, python: str = sys.executable) -> dict[str, Any]:
    """What a script prints as JSON, and the seconds that its whole process took."""
    start = time.perf_counter()
    output = subprocess.run([python, *map(str, arguments)], check=True, stdout=subprocess.PIPE)
    return {**json.loads(output.stdout), "process_seconds": time.perf_counter() - start}


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|" + "---|" * len(cells))
