"""A run's progress, on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from frft_engine.common.settings import BUDGET
from frft_engine.engine.engine import Engine


@dataclass
class Tally:
    calls: int = 0
    failed: int = 0
    undecided: int = 0


@contextmanager
def showing(engine: Engine, tally: Tally) -> Iterator[None]:
    """It draws in a thread of its own. Where there is no terminal, it prints only how it ended."""
    from rich.console import Console
    from rich.live import Live
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    bar = Progress(BarColumn(20), TextColumn("{task.description}"), TimeElapsedColumn())
    task = bar.add_task("")

    def draw() -> Any:
        spent, budget = engine.state.spent, engine.state.settings[BUDGET]
        text = f"{spent:,} of {budget:,} answers" if budget else f"{spent:,} answers"
        text += f"; {tally.calls:,} calls, {tally.failed:,} failed, {tally.undecided:,} undecided"
        bar.update(task, completed=spent, total=budget or float("inf"), description=text)
        return bar.get_renderable()

    try:
        with Live(console=console, get_renderable=draw, redirect_stdout=False):
            yield
    finally:
        if not console.is_terminal:
            console.line()
