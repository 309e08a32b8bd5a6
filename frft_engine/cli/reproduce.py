"""`frft reproduce`: redo the paper's experiments, and write their tables and figures."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from frft_engine.answers.write import csv_bytes, write_whole
from frft_engine.cli.terminal import INTERRUPTED, console, progress_bar
from frft_engine.common import checks
from frft_engine.common.checks import require_extra
from frft_engine.common.errors import InputError

if TYPE_CHECKING:
    from frft_engine.simulation.paper.sweep import Scale


def reproduce(
    out: Annotated[Path, Argument(help="The folder for figures, tables and finished runs.")],
    quick: Annotated[bool, Option("--quick", help="Fewer items and one seed.")] = False,
    seeds: Annotated[int | None, Option(help="Runs per setting.", show_default="3")] = None,
    jobs: Annotated[int | None, Option(help="Processes.", show_default="one per core")] = None,
    dask: Annotated[str | None, Option(help="Run on the Dask scheduler at this address.")] = None,
) -> None:
    """Redo the paper's experiments. Run it again to go on after an interruption."""
    require_extra("plot", "matplotlib")
    import joblib

    from frft_engine.simulation.paper.sweep import FULL, QUICK

    scale = QUICK if quick else FULL
    if seeds is not None:
        scale = scale._replace(seeds=checks.whole_number("--seeds", seeds, 1, 1000))
    n_jobs = -1 if jobs is None else checks.whole_number("--jobs", jobs, 1, 4096)
    with ExitStack() as stack:
        if dask:
            require_extra("dask", "distributed")
            from distributed import Client

            try:
                stack.enter_context(Client(dask))
            except ValueError as error:
                raise InputError(f"--dask {dask}: {error}") from None
        stack.enter_context(joblib.parallel_config("dask" if dask else "loky", n_jobs=n_jobs))
        try:
            write_results(out, scale)
        except KeyboardInterrupt:
            console.print("Stopped. The same command goes on from here.")
            raise typer.Exit(INTERRUPTED) from None


def write_results(out: Path, scale: "Scale") -> None:
    from frft_engine.report.figure_files import save
    from frft_engine.simulation.paper import sweep
    from frft_engine.simulation.paper.claims import claims
    from frft_engine.simulation.paper.figures import figures

    runs, folder = sweep.runs(scale), out / "runs"
    finished = sum(run.path(folder).exists() for run in runs)
    with progress_bar() as bar:
        task = bar.add_task("runs", total=len(runs), completed=finished)
        for done, run in enumerate(sweep.run_missing(runs, folder), finished + 1):
            labels = (f"{name}={value}" for name, value in run.arguments.items() if name != "marks")
            console.print(f"{done}/{len(runs)} {run.table}", *labels)
            bar.advance(task)
    tables = sweep.tables(runs, folder)
    tables["claims"] = claims(tables)
    for name, rows in tables.items():
        write_whole(out / f"{name}.csv", csv_bytes(list(rows[0]), (row.values() for row in rows)))
    for name, figure in figures(tables).items():
        save(figure, out / f"{name}.png")
    typer.echo(f"Figures and tables are in {out}")
