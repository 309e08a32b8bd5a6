"""The sweep: every run of an experiment that the paper needs, in parallel and cached on disk."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed

from frft_engine.answers.write import make_folder, write_whole
from frft_engine.simulation.paper import experiments
from frft_engine.simulation.paper.experiments import Row
from frft_engine.strategies.maps.frft import HYBRID

DATASETS = {"cities": 3, "mixture3": 3, "mixture5": 5, "cube5": 5}
METHODS = {
    "frft_ranking": "FRFT Ranking",
    "frft": "FRFT Adaptive Sort",
    "random_tails": "Random Tails",
    "knn": "kNN",
    "landmarks": "Landmarks",
    "crowd_kernel": "Crowd Kernel",
    "bayes": "bayes (not in the paper)",
}


# Those that are compared with the hybrid.
SORTS = (
    "mergesort",
    "splaysort",
    "binary_insertion",
    "quicksort",
    "natural_mergesort",
    "timsort",
    "neatsort",
)


class Scale(NamedTuple):
    """The size of a sweep."""

    n: int
    seeds: int
    datasets: tuple[str, ...]
    marks: int  # points per learning curve
    anchors: int  # for the disorder per anchor, and the sorts' totals
    growth_n: tuple[int, ...]
    growth_dim: tuple[int, ...]
    all_anchors_n: tuple[int, ...]


FULL = Scale(500, 3, tuple(DATASETS), 10, 24, (200, 400, 800, 1600), (2, 3, 5, 8), (100, 200, 400))
QUICK = Scale(100, 1, tuple(DATASETS), 6, 16, (100, 200), (3, 5), (50, 100))


class Trial(NamedTuple):
    """One run of an experiment, and the table that its rows go to."""

    table: str
    experiment: Callable[..., list[Row]]
    arguments: dict[str, Any]

    def path(self, folder: Path) -> Path:
        identity = json.dumps([version("frft-engine"), self.arguments])
        return folder / f"{self.table}-{sha256(identity.encode()).hexdigest()[:16]}.json"


def runs(scale: Scale) -> list[Trial]:
    """Every run of a sweep. The longest come first, so that the workers finish together."""
    found: list[Trial] = []

    def add(table: str, experiment: Callable[..., list[Row]], **values: Iterable[Any]) -> None:
        """A run for each combination of the values."""
        for combination in product(*values.values()):
            found.append(Trial(table, experiment, dict(zip(values, combination, strict=True))))

    seeds, costs = list(range(scale.seeds)), experiments.anchor_costs
    sized, curve = {"n": [scale.n], "seed": seeds}, experiments.learning_curve
    for n in reversed(scale.all_anchors_n):
        add("all_anchors", costs, dataset=["mixture3"], n=[n], seed=[0], sort=[HYBRID], anchors=[n])
    for method, dataset in product(reversed(METHODS), scale.datasets):
        marks = _marks(scale.n, DATASETS[dataset], scale.marks)
        add("curves", curve, method=[method], dataset=[dataset], **sized, marks=[marks])
    add("growth", experiments.questions_needed, n=scale.growth_n, dim=scale.growth_dim, seed=seeds)
    sorts = [HYBRID, *SORTS]
    add("anchors", costs, dataset=scale.datasets, **sized, sort=sorts, anchors=[scale.anchors])
    add("error_maps", experiments.error_maps, n=[scale.n], seed=[0])
    add("sorts", experiments.sort_costs, sort=SORTS, n=[scale.n - 1], seed=seeds)
    return found


def _marks(n: int, dim: int, count: int) -> list[int]:
    """Numbers of triples to measure at: dense at first, and up to well past what FRFT needs."""
    last = 1.6 * (dim + 2) * n * np.log2(n)
    return [round(last * (step / count) ** 1.3) for step in range(1, count + 1)]


def run_missing(wanted: list[Trial], folder: Path) -> Iterator[Trial]:
    """Do the runs that `folder` lacks, on joblib's configured backend, and yield each when saved.

    Results are saved here and not by the workers, which then need no shared disk.
    """
    make_folder(folder)
    missing = [run for run in wanted if not run.path(folder).exists()]
    parallel = Parallel(return_as="generator_unordered", batch_size=1)
    for run, rows in parallel(delayed(_perform)(run) for run in missing):
        write_whole(run.path(folder), json.dumps(rows).encode())
        yield run


def _perform(run: Trial) -> tuple[Trial, list[Row]]:
    return run, run.experiment(**run.arguments)


def tables(wanted: list[Trial], folder: Path) -> dict[str, list[Row]]:
    found: defaultdict[str, list[Row]] = defaultdict(list)
    for run in wanted:
        labels = {name: value for name, value in run.arguments.items() if name != "marks"}
        rows = json.loads(run.path(folder).read_bytes())
        found[run.table] += [labels | {"step": step} | row for step, row in enumerate(rows)]
    return dict(found)
