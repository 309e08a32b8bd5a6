"""The test for two groups: how often it errs, how often it finds a difference, and its cost.

    python groups.py level [RUNS [START OF A SETTING'S NAME]]
    python groups.py power | cost
    python groups.py recorded FOLDER...

Each folder holds answers.csv.gz, with the columns head, winner, loser, participant and role.
"""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import header, in_new_process, row
from memory import peak_megabytes
from scipy.spatial.distance import pdist
from simulated_groups import Crowd, answers_of, own_maps

import frft_engine as fe
from frft_engine.answers.kinds.menus import ODD_ONE_OUT, PickKind
from frft_engine.answers.kinds.similarity import Similarity
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.table import with_participants
from frft_engine.api import compare
from frft_engine.api.groups import checked_groups, pooled
from frft_engine.common.arrays import Floats, Mask
from frft_engine.evaluation import permutation
from frft_engine.evaluation.permutation import LEVEL, Outcome, permutation_test
from frft_engine.evaluation.pulls import pulls

ITEMS, DIM = 30, 2
NULL_RUNS, POWER_RUNS = 100, 25
PERMUTATIONS = 1000  # a tenth of the usual, to save time

Change = Callable[[Floats, np.random.Generator], Floats]


class Setting(NamedTuple):
    first: Crowd = Crowd()
    second: Crowd = Crowd()
    kind: Similarity = TRIPLET
    ids: str = "different"  # or "same people", or "colliding"
    dim: int = DIM  # of the truth


CAREFUL = Crowd(30, noise=0.1, lapse=0.01)
NULLS = {
    "20 and 20 people": Setting(),
    "5 and 35, with 10 to 500 answers each, a fifth guessing": Setting(
        *(Crowd(people, (10, 500), guessers=0.2) for people in (5, 35))
    ),
    "10 answers each": Setting(Crowd(answers=(10, 10)), Crowd(answers=(10, 10))),
    "5 with 400 answers, 60 with 20": Setting(Crowd(5, (400, 400)), Crowd(60, (20, 20))),
    "30 careful; 10 with noise 0.6, lapse 0.15, three guessing": Setting(
        CAREFUL, Crowd(10, noise=0.6, lapse=0.15, guessers=0.3)
    ),
    "8 who differ much among themselves (0.5), 32 who hardly do (0.05)": Setting(
        Crowd(8, quirks=0.5), Crowd(32, quirks=0.05)
    ),
    "near-ties against random questions, 5 true dimensions": Setting(
        Crowd(questions="near-ties"), dim=5
    ),
    "a fixed list of questions per group": Setting(*[Crowd(questions="one list")] * 2),
    "the same 20 people twice, noisier the second time": Setting(
        second=Crowd(noise=0.5), ids="same people"
    ),
    "20 and 10 different people, whose ids collide": Setting(second=Crowd(10), ids="colliding"),
    "odd-one-out: 30 careful, 10 noisy": Setting(
        replace(CAREFUL, answers=(50, 50)), Crowd(10, (50, 50), noise=0.5), ODD_ONE_OUT
    ),
    "pick 2 of 4: 30 careful with 10 answers, 10 noisy with 50": Setting(
        replace(CAREFUL, answers=(10, 10)), Crowd(10, (50, 50), noise=0.5), PickKind(4, 2)
    ),
}


def moving(count: int, distance: float) -> Change:
    def moved(truth: Floats, rng: np.random.Generator) -> Floats:
        steps = rng.normal(size=truth.shape)
        steps *= distance * pdist(truth).mean() / np.linalg.norm(steps, axis=1, keepdims=True)
        return truth + steps * (np.arange(len(truth)) < count)[:, None]

    return moved


# With how many of the first items moved, where the others stayed.
EFFECTS: dict[str, tuple[Change, int]] = {
    "3 items move by 0.25": (moving(3, 0.25), 3),
    "3 items move by 0.5": (moving(3, 0.5), 3),
    "3 items move by 1": (moving(3, 1), 3),
    "all move by 0.15": (moving(ITEMS, 0.15), 0),
    "one group has a third dimension": (lambda t, rng: np.c_[t, 0.8 * rng.normal(size=len(t))], 0),
    "unrelated maps": (lambda truth, rng: rng.normal(size=truth.shape), 0),
}


def tested(first: fe.Answers, second: fe.Answers, rng: np.random.Generator) -> Outcome:
    """As `fe.compare` does it, less the groups' own maps."""
    pool = pooled(checked_groups(first, second, None, None), paired=True)
    assert not pool.obstacle
    return permutation_test(
        partial(pulls, compare.common_map(pool.data, DIM, 0), pool.data),
        pool.data,
        pool.labels,
        rng,
    )


def simulated(setting: Setting, change: Change | None, rng: np.random.Generator) -> Outcome:
    truth = rng.normal(size=(ITEMS, setting.dim))
    other_truth = change(truth, rng) if change else truth
    maps, other_maps = (
        own_maps(truth, setting.first, rng),
        own_maps(other_truth, setting.second, rng),
    )
    if setting.ids == "same people":
        other_maps = maps + other_truth - truth
    prefix = "b" if setting.ids == "different" else "a"
    first = answers_of(maps, setting.first, "a", rng, setting.kind)
    return tested(first, answers_of(other_maps, setting.second, prefix, rng, setting.kind), rng)


def stream(name: str) -> np.random.Generator:
    return np.random.default_rng(list(name.encode()))


def report_errors(name: str, outcomes: list[Outcome]) -> None:
    rejected = sum(each.p_value <= LEVEL for each in outcomes)
    row(name, rejected, sum((each.item_p_values <= LEVEL).any() for each in outcomes))


def level(runs: int | str = NULL_RUNS, only: str = "") -> None:
    header("one true map", f"rejected, of {runs}", "an item named")
    for name, setting in NULLS.items():
        if name.startswith(only):
            rng = stream(name)
            report_errors(name, [simulated(setting, None, rng) for _ in range(int(runs))])


def power() -> None:
    sizes, wrong, runs = (5, 10, 20), 0, 0
    header("difference: found (share of the moved items named)", *(f"{n} and {n}" for n in sizes))
    for name, (change, count) in EFFECTS.items():
        cells, rng = [], stream(name)
        for size in sizes:
            setting = Setting(Crowd(size), Crowd(size))
            outcomes = [simulated(setting, change, rng) for _ in range(POWER_RUNS)]
            cells.append(f"{np.mean([each.p_value <= LEVEL for each in outcomes]):.0%}")
            if count:
                named = np.array([each.item_p_values <= LEVEL for each in outcomes])
                cells[-1] += f" ({named[:, :count].mean():.0%})"
                wrong, runs = wrong + named[:, count:].any(axis=1).sum(), runs + len(named)
        row(name, *cells)
    print(f"\nAn item that stayed was named in {wrong} of {runs} runs.")


def recorded(*folders: str) -> None:
    header("recorded answers", f"rejected, of {NULL_RUNS}", "an item named")
    for folder in map(Path, folders):
        answers, rng = fe.read_answers(folder / "answers.csv.gz"), stream(folder.name)
        people = np.unique(answers.participants)
        halves = answers.without(people[::2]), answers.without(people[1::2])
        pool = pooled(checked_groups(*halves, None, None), paired=True)
        beliefs, count = compare.common_map(pool.data, DIM, 0), len(pool.data.names)
        for size in count // 2, count // 6:  # the common map does not depend on the split
            splits = (rng.permutation(count) < size for _ in range(NULL_RUNS))
            labels = (replace(pool.labels, is_first=split) for split in splits)
            outcomes = [
                permutation_test(partial(pulls, beliefs, pool.data), pool.data, each, rng)
                for each in labels
            ]
            report_errors(f"{folder.name}: {size} and {count - size} people, at random", outcomes)
        if any(role.startswith("adaptive") for role in answers.roles):
            outcomes = [by_kind_of_question(answers, rng) for _ in range(NULL_RUNS)]
            report_errors(
                f"{folder.name}: 40 people's adaptive answers, 40 others' random", outcomes
            )


def by_kind_of_question(answers: fe.Answers, rng: np.random.Generator) -> Outcome:
    people = rng.permutation(np.unique(answers.participants))
    is_adaptive = np.array([role.startswith("adaptive") for role in answers.roles])

    def part(who: np.ndarray, kept: Mask) -> fe.Answers:
        marked = with_participants(answers, np.where(kept, answers.participants, ""))
        return marked.without({"", *people} - set(who))

    return tested(part(people[:40], is_adaptive), part(people[40:80], ~is_adaptive), rng)


def cost() -> None:
    header("items", "dim", "participants", "answers", "the test", "all of `compare`", "memory")
    for sizes in (30, 2, 40, 100), (2000, 5, 1000, 200):
        run = in_new_process(__file__, "time", *sizes)
        counts = (f"{count:,}" for count in (*sizes[:3], sizes[2] * sizes[3]))
        row(*counts, f"{run['test']:.1f} s", f"{run['all']:.0f} s", f"{run['megabytes']:.0f} MB")


def timed(items: int, dim: int, people: int, each: int) -> dict[str, float]:
    """In seconds of processor time."""
    rng, crowd, began = stream("cost"), Crowd(people // 2, (each, each)), []
    truth = rng.normal(size=(items, dim))
    first, second = (answers_of(own_maps(truth, crowd, rng), crowd, name, rng) for name in "ab")
    groups = checked_groups(first, second, None, None)
    compare.compare_groups(groups, True, dim, 0, lambda _: began.append(time.process_time()))
    whole = time.process_time() - began[0]
    return {"test": began[3] - began[2], "all": whole, "megabytes": peak_megabytes()}


if __name__ == "__main__":
    part, *arguments = sys.argv[1:] or [""]
    if part == "time":
        print(json.dumps(timed(*map(int, arguments))))
    elif part == "cost":
        cost()
    else:
        permutation.MOST_LABELLINGS = PERMUTATIONS
        parts = {"level": level, "power": power, "recorded": recorded}
        parts.get(part, lambda *_: sys.exit(__doc__))(*arguments)
