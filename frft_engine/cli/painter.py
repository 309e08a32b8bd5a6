"""Draw a simulation in another process, which loads matplotlib while the simulation runs."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from frft_engine.answers.write import check_output
from frft_engine.common.arrays import Floats
from frft_engine.common.checks import require_extra
from frft_engine.common.worker import Worker

USUAL_SUFFIXES = ".png", ".svg", ".pdf"  # only matplotlib knows the others

Summaries = list[dict[str, Any]]


@contextmanager
def painter(path: Path) -> Iterator[Callable[[Summaries, Floats, Floats], None]]:
    """Refuses a bad path at once. Gives a function of the summaries, places and errors to draw."""
    require_extra("plot", "matplotlib")
    check_output(path)
    with closing(Worker(niceness=0)) as worker:
        checked = worker.submit(_check_format, path)
        if path.suffix.lower() not in USUAL_SUFFIXES:
            checked.result()
        yield lambda *subject: worker.submit(_draw, path, *subject).result()


def _check_format(path: Path) -> None:
    from frft_engine.report.figure_files import check_picture_format

    check_picture_format(path)


def _draw(path: Path, summaries: Summaries, places: Floats, errors: Floats) -> None:
    from frft_engine.report.figure_files import save
    from frft_engine.simulation.figures import simulation_figure

    save(simulation_figure(summaries, places, errors), path)
