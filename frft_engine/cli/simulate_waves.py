"""`frft simulate --waves`: what so many people would give, or how many a target takes."""

import warnings
from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from statistics import fmean
from typing import Any

from frft_engine.cli.terminal import console
from frft_engine.common import checks
from frft_engine.common.errors import InputError, TooFewAnswersWarning
from frft_engine.common.wording import counted
from frft_engine.simulation.runner import Simulation
from frft_engine.simulation.scenario import MAX_PARTICIPANTS
from frft_engine.simulation.sorting import SortSimulation
from frft_engine.study.design import MAX_QUOTA, USUAL_QUOTA

RUNS = 3  # on as many seeds, for each number of people that is tried
STEP = 1.15  # between those numbers, which is about the luck in a mean of so few runs

Options = dict[str, Any]
Start = Callable[[Options, Options], Simulation | SortSimulation]


def in_waves(
    start: Start, world: Options, options: Options, quota: int | None
) -> Simulation | SortSimulation:
    """Start a simulation. Two of participants, quota and budget give the third; a target, too."""
    if "late" in world:
        raise InputError("give --waves or --late, not both")
    people, budget = world.get("participants"), options.get("budget")
    waves = checks.whole_number("--waves", world["waves"], 1, people or MAX_PARTICIPANTS)
    if quota is None:
        quota = budget // people if people and budget else USUAL_QUOTA
    quota = checks.whole_number("the quota of each participant", quota, 1, MAX_QUOTA)
    if people and budget and budget // people != quota:
        raise InputError("give only two of --participants, --quota and --budget")

    def sized(people: int, **changes: int) -> Simulation | SortSimulation:
        return start(
            world | changes | {"participants": people, "quota": quota},
            options | {"budget": people * quota},
        )

    if budget and not people:
        people = budget // quota
    if people is not None:
        return sized(checks.whole_number("the number of participants", people, waves))
    if "target" not in options:
        raise InputError("with --waves, give --participants; or --target, to find how many")
    target = checks.real_number("--target", options.pop("target"), 0, 1)

    @cache
    def suffices(people: int) -> bool:
        runs = (sized(people, seed=world.get("seed", 0) + run) for run in range(RUNS))
        with warnings.catch_warnings(action="ignore", category=TooFewAnswersWarning):
            quality = fmean(map(_final_quality, runs))
        console.print(f"{counted(people, 'participant')}: {quality:.3f}, the mean of {RUNS} runs")
        return quality >= target

    people = _fewest(suffices, max(waves, world.get("guessers", 0)))
    console.print(f"{people:,} reach the target on average. One run with them, which may not:")
    return sized(people)


def _final_quality(simulation: Simulation | SortSimulation) -> float:
    for _ in simulation.steps():
        pass
    if isinstance(simulation, Simulation):
        return simulation.measure().tau_ap
    return simulation.measure().tau


def _fewest(suffices: Callable[[int], bool], least: int) -> int:
    """By doubling, and then by bisection."""
    low = high = least
    while not suffices(high):
        if high == MAX_PARTICIPANTS:
            raise InputError(
                f"even {high:,} participants miss the target; lower it, or raise --quota"
            )
        low, high = high, min(2 * high, MAX_PARTICIPANTS)
    between = sorted({min(round(low * STEP**step), high) for step in range(1, 6)})
    return between[bisect_left(between, True, key=suffices)]


def describe_waves(summary: Options) -> str:
    people = summary["answers"] // summary["quota"]
    return (
        f"to pay for: {counted(people, 'participant')} with {counted(summary['quota'], 'answer')} "
        f"each, in {counted(len(summary['curve']), 'wave')}"
    )
