"""`frft simulate`: run sessions on simulated participants, and measure them against the truth."""

import json
import math
import shlex
from collections.abc import Callable
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from frft_engine.answers.kinds import map_kind_of
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.write import check_output, write_whole
from frft_engine.api.base import new_record
from frft_engine.cli.options import AsJson, given, parse_dim, setting_option
from frft_engine.cli.terminal import INTERRUPTED, console, deferred_interrupt, progress_bar
from frft_engine.common import checks
from frft_engine.common.arrays import Floats
from frft_engine.common.errors import InputError
from frft_engine.common.worker import Worker
from frft_engine.evaluation.metrics import item_errors
from frft_engine.models.distances import Dissimilarities
from frft_engine.report.summary import dimensions
from frft_engine.simulation.runner import Mark, Simulation
from frft_engine.simulation.scenario import Scenario
from frft_engine.strategies import registry

STRATEGIES = registry.STRATEGIES[TRIPLET.name]
STOP, PEOPLE = "Stop at", "Simulated participants"
USUAL_SUFFIXES = ".png", ".svg", ".pdf"  # only matplotlib knows the others


def _option(text: str, default: str | bool = False, panel: str | None = None) -> Any:
    return Option(help=text, show_default=default, rich_help_panel=panel)


def simulate(
    context: typer.Context,
    dataset: Annotated[
        str | None,
        Argument(help="cities, mixture or cube (cube5 has 5 dimensions); or a file of your own."),
    ] = None,
    n: Annotated[int | None, Option("--n", "-n", help="Items.", show_default="500")] = None,
    dim: Annotated[str | None, _option("Dimensions of the map, or auto.", "the dataset's")] = None,
    kind: Annotated[str | None, _option("What a square file holds: points or matrix.")] = None,
    strategy: Annotated[
        list[str] | None,
        _option(
            f"{', '.join(STRATEGIES)}. Give several to compare.",
            "frft if the oracle never errs, else bayes",
        ),
    ] = None,
    seed: Annotated[int | None, _option("For data, oracle and session.", "0")] = None,
    question: Annotated[str | None, _option("triplet, odd_one_out or pick.", "triplet")] = None,
    options: Annotated[int | None, setting_option("options")] = None,
    picks: Annotated[int | None, setting_option("picks")] = None,
    features: Annotated[Path | None, _option("A .npy, or a table keyed by index.")] = None,
    late: Annotated[int | None, _option("Add so many of the items at half the budget.")] = None,
    noise: Annotated[float | None, _option("Their error, in mean distances.", "0", PEOPLE)] = None,
    lapse: Annotated[float | None, _option("The chance of a wrong answer.", "0", PEOPLE)] = None,
    lean: Annotated[float | None, _option("To the first option, as noise.", "0", PEOPLE)] = None,
    participants: Annotated[int | None, _option("How many take turns.", "1", PEOPLE)] = None,
    guessers: Annotated[int | None, _option("How many of them guess.", "0", PEOPLE)] = None,
    holdout: Annotated[float | None, setting_option("holdout")] = None,
    sort: Annotated[str | None, setting_option("sort")] = None,
    budget: Annotated[int | None, setting_option("budget", STOP)] = None,
    tolerance: Annotated[float | None, setting_option("tolerance", STOP)] = None,
    max_anchors: Annotated[int | None, setting_option("max_anchors", STOP)] = None,
    target: Annotated[float | None, setting_option("target", STOP)] = None,
    min_gain: Annotated[float | None, setting_option("min_gain", STOP)] = None,
    as_json: AsJson = False,
    plot: Annotated[Path | None, _option("Draw the error map and learning curves here.")] = None,
    snapshot: Annotated[
        Path | None, _option("Save the session here, at the end or at Ctrl-C.")
    ] = None,
    resume: Annotated[Path | None, _option("Carry on from this snapshot.")] = None,
) -> None:
    """Run a study on a simulated participant, and measure the map against the truth."""
    if plot:
        checks.require_extra("plot", "matplotlib")
        check_output(plot)
        # Another process draws, so that matplotlib loads while the simulation runs.
        painter = context.with_resource(closing(Worker(niceness=0)))
        checked = painter.submit(_check_format, plot)
        if plot.suffix.lower() not in USUAL_SUFFIXES:
            checked.result()
    if snapshot:
        check_output(snapshot, Path(dataset or ""))
    names = strategy and list(dict.fromkeys(",".join(strategy).replace(" ", "").split(",")))
    world = given(dataset=dataset, n=n, noise=noise, lapse=lapse, seed=seed, kind=kind)
    world |= given(lean=lean, participants=participants, guessers=guessers, late=late)
    world |= given(features=features and str(features.resolve()))
    design = given(dim=parse_dim(dim), sort=sort, holdout=holdout, strategies=names)
    design |= given(question=question, options=options, picks=picks)
    limits = given(budget=budget, tolerance=tolerance, max_anchors=max_anchors)
    limits |= given(target=target, min_gain=min_gain)
    simulation = (
        _resume(resume, world | design, limits) if resume else _start(world, design | limits)
    )

    with deferred_interrupt() as interrupted:
        while _run(simulation, interrupted.is_set):
            notes = simulation.session.metadata
            summaries = [*notes["finished"], simulation.summary()]
            if len(summaries) == len(notes["options"]["strategies"]):
                break
            simulation = _next(simulation.scenario, notes | {"finished": summaries})
        else:
            path = snapshot or resume or _unused_path(Path(simulation.scenario.dataset).stem)
            write_whole(path, simulation.snapshot())
            console.print(f"Paused. To carry on: frft simulate --resume {shlex.quote(str(path))}")
            raise typer.Exit(INTERRUPTED)
        if snapshot:
            write_whole(snapshot, simulation.snapshot())
    if as_json:
        typer.echo(json.dumps(summaries[0] if len(summaries) == 1 else summaries, indent=2))
    else:
        typer.echo("\n\n".join(map(_describe, summaries)))
    if plot:
        truth, points = simulation.truth, simulation.session.embedding()
        places = points if isinstance(truth, Dissimilarities) else truth
        painter.submit(_draw, plot, summaries, places, item_errors(truth, points)).result()
        console.print(f"Drew {plot}")


def _start(world: dict[str, Any], options: dict[str, Any]) -> Simulation:
    if "dataset" not in world:
        raise InputError("name a dataset (cities, mixture, cube or a file), or --resume a snapshot")
    scenario, dim = Scenario(**world).resolved(options.get("dim"))
    if world.get("n", scenario.n) != scenario.n:
        raise InputError(f"{world['dataset']} has {scenario.n:,} items; leave --n out")
    kind = map_kind_of(_question(options), options)
    checks.whole_number("--late", scenario.late, 0, max(scenario.n - kind.width, 0))
    is_plain = kind is TRIPLET and not (scenario.features or scenario.late or dim == "auto")
    options = {
        "strategies": ["frft" if is_plain and scenario.is_exact else "bayes"],
        **options,
        "dim": dim,
    }
    rows = scenario.feature_rows()
    for name in options["strategies"]:  # so that the last is not refused after the first has run
        record = new_record(kind.name, scenario.n, name, _settings_of(name, options), features=rows)
        if scenario.late:
            registry.require_flexible(record.settings, "add items")
    registry.refuse_unused(kind.name, options["strategies"], options)
    return _next(scenario, {"world": world, "options": options, "finished": []})


def _next(scenario: Scenario, notes: dict[str, Any]) -> Simulation:
    """Start the first strategy that has not run. Its metadata keeps the notes, for --resume."""
    name = notes["options"]["strategies"][len(notes["finished"])]
    options = _settings_of(name, notes["options"])
    if not STRATEGIES[name].reasons:
        options.setdefault("budget", round(3 * scenario.n * options["dim"] * math.log2(scenario.n)))
    question = _question(notes["options"])
    return Simulation.start(scenario, strategy=name, question=question, metadata=notes, **options)


def _question(options: dict[str, Any]) -> str:
    return str(options.get("question", TRIPLET.name))


def _settings_of(strategy: str, options: dict[str, Any]) -> dict[str, Any]:
    settings = {name: options[name] for name in options if name not in ("strategies", "question")}
    return registry.in_use(_question(options), strategy, settings)


def _resume(path: Path, fixed: dict[str, Any], limits: dict[str, Any]) -> Simulation:
    """The command that started a run may be repeated with --resume, but not contradicted."""
    simulation = Simulation.resume(path.read_bytes())
    notes = simulation.session.metadata
    stored = simulation.scenario._asdict() | notes["world"] | notes["options"]
    for name, value in fixed.items():
        if stored.get(name) != value:
            raise InputError(
                f"{path} was not started with {name} {value}; "
                "only the rules for stopping can change on --resume"
            )
    question = _question(notes["options"])
    registry.refuse_unused(question, notes["options"]["strategies"], limits)
    own = registry.in_use(question, simulation.session.strategy, limits)
    simulation.session.configure(**own, metadata=notes | {"options": notes["options"] | limits})
    return simulation


def _run(simulation: Simulation, interrupted: Callable[[], bool]) -> bool:
    """Run it with a progress bar. Returns False if it was interrupted."""
    start, name = simulation.session.progress, simulation.session.strategy
    with progress_bar() as bar:
        task = bar.add_task(name, total=start.budget)
        for answers, mark in enumerate(simulation.steps(), start.answers + 1):
            if mark:
                console.print(_describe_mark(simulation, mark))
            if answers % 20 == 0:
                bar.update(task, completed=answers, description=f"{name}: {answers:,} answers")
            if interrupted():
                return False
    return True


def _describe_mark(simulation: Simulation, mark: Mark) -> str:
    progress = simulation.session.progress
    quality = f"{mark.answers:>7,} answers  tau_AP {mark.tau_ap:7.4f}"
    if mark.anchors:
        return (
            f"anchor {mark.anchors:>2}  {progress.sorts[-1]} {progress.questions[-1]:>6,}  "
            f"disorder {progress.disorder[-1]:4.2f}  {quality}"
        )
    if estimate := progress.estimated_tau_ap:
        quality += f"  estimated {estimate:.4f}"
    return f"{simulation.session.strategy} {quality}"


def _describe(summary: dict[str, Any]) -> str:
    anchors = f", {len(summary['anchors'])} anchors" if summary["anchors"] else ""
    kind = map_kind_of(_question(summary), summary)
    asked = "" if kind is TRIPLET else f" ({kind.description})"
    reason = registry.explain_stop(kind.name, summary["strategy"], summary["stop_reason"])
    lines = [
        f"{summary['strategy']} on {Path(summary['dataset']).name}: {summary['n']:,} items in "
        f"{dimensions(summary['dim'])}, {summary['answers']:,} answers{asked}{anchors}",
        f"stopped: {reason}",
        f"mean tau_AP {summary['tau_ap']:.4f}, distance RMSE {summary['rmse']:.3g}",
    ]
    if held := summary["holdout_accuracy"]:
        lines.append(
            f"held-out accuracy {held['value']:.1%} ({held['low']:.1%} to {held['high']:.1%}); "
            f"guessing gives {kind.chance:.0%}"
        )
    return "\n".join(lines)


def _unused_path(stem: str) -> Path:
    paths = (Path(f"{stem}{f'-{number}' if number > 1 else ''}.snapshot") for number in count(1))
    return next(path for path in paths if not path.exists())


def _check_format(path: Path) -> None:
    from frft_engine.report.figure_files import check_picture_format

    check_picture_format(path)


def _draw(path: Path, summaries: list[dict[str, Any]], places: Floats, errors: Floats) -> None:
    from frft_engine.report.figure_files import save
    from frft_engine.simulation.figures import simulation_figure

    save(simulation_figure(summaries, places, errors), path)
