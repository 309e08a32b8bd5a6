"""`frft simulate`."""

import json
import shlex
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from frft_engine.cli.terminal import (
    INTERRUPTED,
    console,
    deferred_interrupt,
    progress_bar,
    require_extra,
)
from frft_engine.errors import InputError
from frft_engine.evaluation.metrics import item_errors
from frft_engine.formats.output import check_writable, write_whole
from frft_engine.simulation.runner import Mark, Simulation
from frft_engine.simulation.scenario import DEFAULT_DIM, Scenario, parse_dataset

STOP_REASONS = {
    "tolerance": "the last anchor's order was guessed within the tolerance",
    "budget": "the budget is spent",
    "max_anchors": "the limit on anchors is reached",
    "exhausted": "no question is left",
}


def simulate(
    dataset: Annotated[
        str | None, Argument(help="cities, mixture or cube; cube5 is a cube in 5 dimensions.")
    ] = None,
    n: Annotated[int | None, Option("--n", "-n", help="Items.", show_default="500")] = None,
    dim: Annotated[
        int | None, Option(help="Dimensions of the embedding.", show_default="the dataset's")
    ] = None,
    seed: Annotated[
        int | None, Option(help="For data, oracle and session.", show_default="0")
    ] = None,
    noise: Annotated[float | None, Option(help="The oracle's error, in mean distances.")] = None,
    lapse: Annotated[float | None, Option(help="The chance that an answer is flipped.")] = None,
    sort: Annotated[
        str | None, Option(help="The sort for each anchor.", show_default="hybrid")
    ] = None,
    budget: Annotated[int | None, Option(help="Stop at this many answers.")] = None,
    tolerance: Annotated[
        float | None, Option(help="Stop at a guess with less disorder.", show_default="0.5")
    ] = None,
    max_anchors: Annotated[
        int | None, Option(help="Stop at this many anchors.", show_default="(dim + 1) log2 n")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the summary as JSON.")] = False,
    plot: Annotated[Path | None, Option(help="Draw the error map and learning curve here.")] = None,
    snapshot: Annotated[
        Path | None, Option(help="Save the session here, at the end or at Ctrl-C.")
    ] = None,
    resume: Annotated[Path | None, Option(help="Carry on from this snapshot.")] = None,
) -> None:
    """Run a study on a simulated participant, and measure the map against the truth."""
    if plot:
        require_extra("plot", "matplotlib")
        from frft_engine.report import figures

        figures.check_picture_path(plot)
    if snapshot:
        check_writable(snapshot)
    world = _given(dataset=dataset, n=n, noise=noise, lapse=lapse, seed=seed)
    design = _given(dim=dim, sort=sort)
    limits = _given(budget=budget, tolerance=tolerance, max_anchors=max_anchors)
    simulation = (
        _resume(resume, world | design, limits) if resume else _start(world, design | limits)
    )

    with deferred_interrupt() as interrupted:
        _run(simulation, interrupted.is_set)
        if interrupted.is_set():
            path = snapshot or resume or _unused_path(simulation.scenario.dataset)
            write_whole(path, simulation.snapshot())
            console.print(f"Paused. To carry on: frft simulate --resume {shlex.quote(str(path))}")
            raise typer.Exit(INTERRUPTED)
        summary = simulation.summary()
        if snapshot:
            write_whole(snapshot, simulation.snapshot())
    typer.echo(json.dumps(summary, indent=2) if as_json else _describe(summary))
    if plot:
        errors = item_errors(simulation.truth, simulation.session.embedding())
        figures.save(figures.simulation_figure([summary], simulation.truth, errors), plot)
        console.print(f"Drew {plot}")


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _start(world: dict[str, Any], settings: dict[str, Any]) -> Simulation:
    if "dataset" not in world:
        raise InputError("name a dataset (cities, mixture or cube), or --resume a snapshot")
    kind, true_dim = parse_dataset(world["dataset"])
    if true_dim is None:
        true_dim = settings.get("dim", DEFAULT_DIM)
        world = world | {"dataset": f"{kind}{true_dim}"}
    settings = {"dim": true_dim} | settings
    return Simulation.start(Scenario(**world), metadata={"started_with": settings}, **settings)


def _resume(path: Path, fixed: dict[str, Any], limits: dict[str, Any]) -> Simulation:
    """The command that started a run may be repeated with --resume, but not contradicted."""
    simulation = Simulation.resume(path.read_bytes())
    stored = simulation.scenario._asdict() | simulation.session.metadata.get("started_with", {})
    if fixed.get("dataset") == parse_dataset(stored["dataset"])[0]:
        del fixed["dataset"]
    for name, value in fixed.items():
        if stored.get(name) != value:
            raise InputError(
                f"{path} was not started with {name} {value}; "
                "only the rules for stopping can change on --resume"
            )
    simulation.session.configure(**limits)
    return simulation


def _run(simulation: Simulation, interrupted: Callable[[], bool]) -> None:
    start = simulation.session.progress
    with progress_bar() as bar:
        task = bar.add_task("starting", total=start.budget)
        for answers, mark in enumerate(simulation.steps(), start.answers + 1):
            if mark:
                console.print(_describe_mark(simulation, mark))
            if answers % 20 == 0:
                bar.update(task, completed=answers, description=f"{answers:,} answers")
            if interrupted():
                return


def _describe_mark(simulation: Simulation, mark: Mark) -> str:
    progress = simulation.session.progress
    return (
        f"anchor {mark.anchors:>3}  {progress.sorts[-1]} {progress.questions[-1]:>6,} questions  "
        f"disorder {progress.disorder[-1]:4.2f}  total {mark.answers:>7,}  "
        f"tau_AP {mark.tau_ap:7.4f}"
    )


def _describe(summary: dict[str, Any]) -> str:
    return (
        f"{summary['dataset']}: {summary['n']:,} items in {summary['dim']} dimensions, "
        f"{summary['answers']:,} answers, {len(summary['anchors'])} anchors\n"
        f"stopped: {STOP_REASONS[summary['stop_reason']]}\n"
        f"mean tau_AP {summary['tau_ap']:.4f}, distance RMSE {summary['rmse']:.3g}"
    )


def _unused_path(stem: str) -> Path:
    paths = (Path(f"{stem}{f'-{number}' if number > 1 else ''}.snapshot") for number in count(1))
    return next(path for path in paths if not path.exists())
