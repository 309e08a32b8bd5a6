"""The terminal as the commands use it: text that is safe to print, progress, and Ctrl-C."""

import io
import signal
import sys
import threading
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from frft_engine.common import progress

INTERRUPTED = 130  # the exit status that shells give to Ctrl-C
QUIET_SECONDS = 10  # between lines of progress, where there is no terminal to draw a bar in
JOINERS = "\u200c\u200d"  # invisible, but part of the spelling in Persian and of many emoji

# Without markup, so that brackets in users' names stay text.
console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def tolerate_any_text() -> None:
    """Let the standard streams escape what their encoding lacks, where they would raise an error.

    Data loses nothing by this: JSON is printed in ASCII, and CSV is written as UTF-8 bytes.
    """
    for stream in sys.stdin, sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def printable(text: str) -> str:
    """The text with its control characters spelt out, so that a name cannot steer the terminal."""
    return "".join(
        c if c.isprintable() or c in JOINERS or unicodedata.category(c) == "Zs" else repr(c)[1:-1]
        for c in text
    )


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        console.print(f"note: {printable(note)}")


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
    """Yields a function that begins a named stage. The bar shows the name and a fit's progress."""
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
    """Turn Ctrl-C into a flag. As an exception, JAX's compiler or an import may swallow it."""
    interrupted = threading.Event()
    before = signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, before)
