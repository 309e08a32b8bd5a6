"""What the commands share: progress on standard error, Ctrl-C, and optional packages."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from typer import Option

from frft_engine.answers.kinds import map_kinds
from frft_engine.common import progress
from frft_engine.strategies import registry

INTERRUPTED = 130  # the exit status that shells give to Ctrl-C
QUIET_SECONDS = 10  # between lines of progress, where there is no terminal to draw a bar in

# Without markup, so that brackets in users' names stay text.
console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)

Name = Annotated[
    str | None, Option(help="Which study of a database. Its address may end in ?name= instead.")
]
Encoding = Annotated[
    str | None,
    Option(
        help="That of the tables to read, such as cp1251 or cp932.",
        show_default="UTF-8, or else Windows-1252",
    ),
]
Bom = Annotated[
    bool,
    Option("--bom", help="Start each CSV with a byte-order mark, so that Excel keeps its accents."),
]


def progress_bar() -> Progress:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    return Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )


@contextmanager
def stages(total: int | None = None) -> Iterator[Callable[[str], None]]:
    """Gives a function that begins a stage. Its name is shown with how far a fit in it has got."""
    stage, last_line = "", time.monotonic()

    def show(detail: str) -> None:
        nonlocal last_line
        text = f"{stage}: {detail}" if detail else stage
        bar.update(task, description=text)
        if not console.is_terminal and time.monotonic() - last_line >= QUIET_SECONDS:
            last_line = time.monotonic()
            console.print(text)

    def begin(name: str) -> None:
        nonlocal stage
        if stage:
            bar.advance(task)
        stage = name
        show("")

    with progress_bar() as bar, progress.listening(show):
        task = bar.add_task("", total=total)
        yield begin


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """Turn Ctrl-C into a flag. As an exception it gets lost inside JAX's compiler and imports."""
    interrupted = threading.Event()
    before = signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, before)


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def setting_option(name: str, panel: str | None = None, default: object = None) -> Any:
    """The flag for a session's setting, in the words of its declaration."""
    question = next(each for each in map_kinds() if name in registry.declared(each))
    setting, users = registry.declared(question)[name], registry.users(question, name)
    owner = "" if users == list(registry.STRATEGIES[question]) else f" For {' and '.join(users)}."
    default = setting.default if default is None else default
    shown = False if default is None else str(default)
    return Option(help=setting.help + owner, show_default=shown, rich_help_panel=panel)


def printable(text: str) -> str:
    """Control characters spelt out, so that a name cannot steer the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
