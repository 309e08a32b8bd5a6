"""The `frft` command."""

import sys
import warnings
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from frft_engine.cli import process
from frft_engine.cli.ask import ask
from frft_engine.cli.compare import compare
from frft_engine.cli.embed import embed
from frft_engine.cli.report import report
from frft_engine.cli.reproduce import reproduce
from frft_engine.cli.serve import serve
from frft_engine.cli.simulate import simulate
from frft_engine.cli.study_output import copy, export, status
from frft_engine.cli.terminal import console
from frft_engine.common.errors import FrftError, concealed


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """An error of usage quotes its argument, which may be an address in the wrong place."""
        try:
            return super().invoke(ctx)
        except Exception as error:
            if isinstance(message := getattr(error, "message", None), str):
                vars(error)["message"] = concealed(message)
            raise


app = typer.Typer(
    cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
for command in (simulate, reproduce, embed, report, compare, ask, serve, status, export, copy):
    app.command()(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"frft {version('frft-engine')}")
        raise typer.Exit


@app.callback()
def _frft(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Learn a map of items from answers to "is A more like B or C?", or their order from pairs."""


def main() -> None:
    """The entry point of the command's own process."""
    warnings.showwarning = show_warning
    process.set_up()
    run(sys.argv[1:])


def show_warning(message: Warning | str, *_: object, **__: object) -> None:
    console.print(f"warning: {message}")


def run(arguments: list[str]) -> None:
    """Run one command. It ends in SystemExit, with a message where the user can mend something."""
    try:
        app(arguments, prog_name="frft")
    except FrftError as error:
        sys.exit(f"frft: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(concealed(f"frft: {place}{error.strerror or error}"))
