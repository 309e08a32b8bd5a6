"""`frft simulate`: run sessions on simulated participants, and measure them against the truth."""

import json
import math
import shlex
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from frft_engine.answers.kinds import kind_of, order_kinds
from frft_engine.answers.kinds.ordering import PAIR
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.write import check_output, write_whole
from frft_engine.api.base import new_record
from frft_engine.cli import own_sorts
from frft_engine.cli.options import OPTIONS_HELP, AsJson, Picks, given, parse_dim, setting_option
from frft_engine.cli.simulate_waves import describe_waves, in_waves
from frft_engine.cli.terminal import INTERRUPTED, console, deferred_interrupt, progress_bar
from frft_engine.common import checks
from frft_engine.common.errors import InputError
from frft_engine.common.worker import Worker
from frft_engine.evaluation.metrics import item_errors
from frft_engine.models.distances import Dissimilarities
from frft_engine.report.summary import dimensions
from frft_engine.simulation import sorting
from frft_engine.simulation.runner import Simulation
from frft_engine.simulation.scenario import Scenario
from frft_engine.simulation.sorting import SortSimulation
from frft_engine.sorts.protocol import SortFunction
from frft_engine.sorts.registry import is_own
from frft_engine.storage import snapshot as snapshots
from frft_engine.strategies import registry, sort_jobs
from frft_engine.study.design import USUAL_QUOTA
from frft_engine.study.setup import MAP_DEFAULTS

STRATEGIES = registry.STRATEGIES[TRIPLET.name]
STOP, PEOPLE = "Stop at", "Simulated participants"
OwnSorts = dict[str, SortFunction]  # by module:name
AnySimulation = Simulation | SortSimulation
USUAL_SUFFIXES = ".png", ".svg", ".pdf"  # only matplotlib knows the others


def _option(text: str, default: str | bool = False, panel: str | None = None) -> Any:
    return Option(help=text, show_default=default, rich_help_panel=panel)


def simulate(
    context: typer.Context,
    dataset: Annotated[
        str | None,
        Argument(
            help="cities, mixture or cube (cube5 has 5 dimensions); "
            "to sort, scores or levels (levels3 has 3); or a file of your own."
        ),
    ] = None,
    n: Annotated[int | None, Option("--n", "-n", help="Items.", show_default="500")] = None,
    dim: Annotated[str | None, _option("Dimensions of the map, or auto.", "the dataset's")] = None,
    kind: Annotated[str | None, _option("What a square file holds: points or matrix.")] = None,
    strategy: Annotated[
        list[str] | None,
        _option(
            f"{', '.join(STRATEGIES)}. For pairs, bayes, a sort's name, or module:name of your "
            "own. Give several to compare.",
            "frft for a map from an oracle that never errs, else bayes",
        ),
    ] = None,
    seed: Annotated[int | None, _option("For data, oracle and session.", "0")] = None,
    question: Annotated[
        str | None, _option("triplet, odd_one_out or pick; or pair, list or best_worst.")
    ] = None,
    options: Annotated[int | None, _option(OPTIONS_HELP)] = None,
    picks: Picks = None,
    top: Annotated[int | None, setting_option("top")] = None,
    features: Annotated[Path | None, _option("A .npy, or a table keyed by index.")] = None,
    explained: Annotated[
        float | None, _option("To sort: make up a cheap score that explains this share.")
    ] = None,
    late: Annotated[int | None, _option("Add so many of the items at half the budget.")] = None,
    noise: Annotated[
        float | None,
        _option("Their error, in mean distances or deviations of the scores.", "0", PEOPLE),
    ] = None,
    lapse: Annotated[float | None, _option("The chance of a wrong answer.", "0", PEOPLE)] = None,
    lean: Annotated[float | None, _option("To the first option, as noise.", "0", PEOPLE)] = None,
    tie_width: Annotated[float | None, _option("Pairs closer than this tie.", "0", PEOPLE)] = None,
    participants: Annotated[int | None, _option("How many take turns.", "1", PEOPLE)] = None,
    guessers: Annotated[int | None, _option("How many of them guess.", "0", PEOPLE)] = None,
    waves: Annotated[
        int | None,
        _option(
            "They come in so many waves. With --target, it finds how many it takes.", False, PEOPLE
        ),
    ] = None,
    quota: Annotated[
        int | None, _option("Answers from each, in waves.", str(USUAL_QUOTA), PEOPLE)
    ] = None,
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
    """Run a study on a simulated participant, and measure the map or order against the truth."""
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
    world |= given(tie_width=tie_width, explained=explained, waves=waves)
    design = given(dim=parse_dim(dim), sort=sort, holdout=holdout, strategies=names)
    design |= given(question=question, options=options, picks=picks, top=top)
    limits = given(budget=budget, tolerance=tolerance, max_anchors=max_anchors)
    limits |= given(target=target, min_gain=min_gain)
    own = own_sorts.imported(*names or (), sort)
    if quota is not None and waves is None:
        raise InputError("--quota is for --waves; without them, give --budget")
    if resume:
        simulation = _resume(resume, world | design, limits, own)
    elif waves is None:
        simulation = _start(world, design | limits, own)
    else:
        simulation = in_waves(partial(_start, own=own), world, design | limits, quota)

    with deferred_interrupt() as interrupted:
        while _run(simulation, interrupted.is_set):
            notes = simulation.session.metadata
            summaries = [*notes["finished"], simulation.summary()]
            if len(summaries) == len(notes["options"]["strategies"]):
                break
            simulation = _next(simulation.scenario, notes | {"finished": summaries}, own)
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
        painter.submit(_draw, plot, summaries, *_to_draw(simulation)).result()
        console.print(f"Drew {plot}")


def _start(world: dict[str, Any], options: dict[str, Any], own: OwnSorts) -> AnySimulation:
    of_sorts = options.keys() & {"top"} | world.keys() & {"tie_width", "explained"}
    if of_sorts or sorting.is_built_in(world.get("dataset", "")):
        options = {"question": PAIR.name, **options}
    if _question(options) in order_kinds():
        world = {"dataset": sorting.USUAL_DATASET, **world}
        scenario = sorting.resolved(Scenario(**world))
        options = {"strategies": ["bayes"], **options}
    elif of_sorts:
        raise InputError(f"--{min(of_sorts).replace('_', '-')} is for sorts; give --question pair")
    else:
        scenario, options = _of_a_map(world, options)
    if world.get("n", scenario.n) != scenario.n:
        raise InputError(f"{world['dataset']} has {scenario.n:,} items; leave --n out")
    kind = kind_of(_question(options), options)
    checks.whole_number("--late", scenario.late, 0, max(scenario.n - kind.width, 0))
    rows = _class_for(kind.name).features_of(scenario)
    for name in options["strategies"]:  # so that the last is not refused after the first has run
        record = new_record(kind.name, scenario.n, name, _settings_of(name, options), features=rows)
        if scenario.late:
            registry.require_flexible(record.settings, "add items")
    registry.refuse_unused(kind.name, options["strategies"], options)
    return _next(scenario, {"world": world, "options": options, "finished": []}, own)


def _of_a_map(world: dict[str, Any], options: dict[str, Any]) -> tuple[Scenario, dict[str, Any]]:
    if "dataset" not in world:
        raise InputError(
            "name a dataset (cities, mixture, cube, scores or a file), or --resume a snapshot"
        )
    scenario, dim = Scenario(**world).resolved(options.get("dim"))
    is_plain = _question(options) == TRIPLET.name and not (
        scenario.features or scenario.late or dim == "auto"
    )
    strategy = "frft" if is_plain and scenario.is_exact and not scenario.waves else "bayes"
    if scenario.waves:  # as a study has them
        for name in options.get("strategies", [strategy]):
            options = registry.in_use(_question(options), name, MAP_DEFAULTS) | options
    return scenario, {"strategies": [strategy], **options, "dim": dim}


def _class_for(question: str) -> type[AnySimulation]:
    return SortSimulation if question in order_kinds() else Simulation


def _next(scenario: Scenario, notes: dict[str, Any], own: OwnSorts) -> AnySimulation:
    """Start the first strategy that has not run. Its metadata keeps the notes, for --resume."""
    name = notes["options"]["strategies"][len(notes["finished"])]
    question = _question(notes["options"])
    options = _settings_of(name, notes["options"])
    if not registry.named(question, name).reasons:
        options.setdefault("budget", round(3 * scenario.n * options["dim"] * math.log2(scenario.n)))
    if options.get("sort") in own:
        options["sort"] = own[options["sort"]]
    return _class_for(question).start(
        scenario, strategy=own.get(name, name), question=question, metadata=notes, **options
    )


def _question(options: dict[str, Any]) -> str:
    return str(options.get("question", TRIPLET.name))


def _settings_of(strategy: str, options: dict[str, Any]) -> dict[str, Any]:
    settings = {name: options[name] for name in options if name not in ("strategies", "question")}
    return registry.in_use(_question(options), strategy, settings)


def _resume(
    path: Path, fixed: dict[str, Any], limits: dict[str, Any], own: OwnSorts
) -> AnySimulation:
    """The command that started a run may be repeated with --resume, but not contradicted."""
    engine = snapshots.decode(path.read_bytes())
    simulation = _class_for(engine.kind.name).resume(engine)
    notes = simulation.session.metadata
    stored = simulation.scenario._asdict() | notes["world"] | notes["options"]
    for name, value in fixed.items():
        if stored.get(name) != value:
            raise InputError(
                f"{path} was not started with {name} {value}; "
                "only the rules for stopping can change on --resume"
            )
    names, sort = notes["options"]["strategies"], notes["options"].get("sort")
    for flag, value in ("strategy", ",".join(names)), ("sort", sort):
        if is_own(value) and not own.keys() & value.split(","):
            raise InputError(f"{path} holds no code of your own; give --{flag} {value} again")
    if sort_jobs.own_sort(engine.settings):
        engine.use_sort(own[sort or names[len(notes["finished"])]])
    if simulation.scenario.waves and any(stored.get(name) != limits[name] for name in limits):
        raise InputError(f"{path} is of waves, whose lists are fixed; start a new simulation")
    question = _question(notes["options"])
    registry.refuse_unused(question, notes["options"]["strategies"], limits)
    used = registry.in_use(question, simulation.session.strategy, limits)
    simulation.session.configure(**used, metadata=notes | {"options": notes["options"] | limits})
    return simulation


def _run(simulation: AnySimulation, interrupted: Callable[[], bool]) -> bool:
    """Run it with a progress bar. Returns False if it was interrupted."""
    start, name = simulation.session.progress, simulation.session.strategy
    with progress_bar() as bar:
        task = bar.add_task(name, total=start.budget)
        for answers, mark in enumerate(simulation.steps(), start.answers + 1):
            if mark:
                console.print(_describe_mark(simulation, mark))
            if simulation.scenario.waves:
                answers = simulation.session.progress.answers
            if mark or answers % 20 == 0:
                bar.update(task, completed=answers, description=f"{name}: {answers:,} answers")
            if interrupted():
                return False
    return True


def _describe_mark(simulation: AnySimulation, mark: Any) -> str:
    if isinstance(simulation, SortSimulation):
        quality = _quality_of_a_sort(mark._asdict(), simulation.session.top)
        return f"{simulation.session.strategy} {mark.answers:>7,} answers  {quality}"
    progress = simulation.session.progress
    quality = f"{mark.answers:>7,} answers  tau_AP {mark.tau_ap:7.4f}"
    if mark.anchors:
        return (
            f"anchor {mark.anchors:>2}  {progress.sorts[-1]} {progress.questions[-1]:>6,}  "
            f"disorder {progress.disorder[-1]:4.2f}  {quality}"
        )
    if (estimate := progress.estimated_tau_ap) and not simulation.scenario.waves:
        quality += f"  estimated {estimate:.4f}"
    return f"{simulation.session.strategy} {quality}"


def _quality_of_a_sort(measures: dict[str, Any], top: int | None) -> str:
    parts = []
    if measures["found"] is not None:
        parts.append(f"{measures['found']:.0%} of the first {top:,} found")
    parts.append(f"tau {measures['tau']:.4f}")
    if measures["estimated_tau"] is not None:
        parts.append(f"estimated {measures['estimated_tau']:.4f}")
    return ", ".join(parts)


def _describe(summary: dict[str, Any]) -> str:
    kind = kind_of(_question(summary), summary)
    answers = f"{summary['answers']:,} answers" + (
        f" ({kind.description})" if kind.settings or kind.options > 2 else ""
    )
    if kind.name in order_kinds():
        work, quality = f", {answers}", _quality_of_a_sort(summary, summary["top"])
    else:
        anchors = f", {len(summary['anchors'])} anchors" if summary["anchors"] else ""
        work = f" in {dimensions(summary['dim'])}, {answers}{anchors}"
        quality = f"mean tau_AP {summary['tau_ap']:.4f}, distance RMSE {summary['rmse']:.3g}"
    lines = [
        f"{summary['strategy']} on {Path(summary['dataset']).name}: {summary['n']:,} items{work}",
        f"stopped: {registry.explain_stop(kind.name, summary['strategy'], summary['stop_reason'])}",
        quality,
    ]
    if summary.get("waves"):
        lines.insert(1, describe_waves(summary))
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


def _to_draw(simulation: AnySimulation) -> tuple[Any, Any]:
    """What its figure shows beside the learning curves."""
    if isinstance(simulation, SortSimulation):
        return simulation.true_ranks(), simulation.session.ranks()
    truth, points = simulation.truth, simulation.session.embedding()
    return points if isinstance(truth, Dissimilarities) else truth, item_errors(truth, points)


def _draw(path: Path, summaries: list[dict[str, Any]], *details: Any) -> None:
    from frft_engine.report.figure_files import save
    from frft_engine.simulation.figures import simulation_figure, sort_figure

    figure = sort_figure if summaries[0]["question"] in order_kinds() else simulation_figure
    save(figure(summaries, *details), path)
