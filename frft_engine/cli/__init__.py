"""The `frft` command. A subcommand's module is imported only when it is used, to start quickly."""

import sys
import warnings
from importlib import import_module
from importlib.metadata import version
from keyword import iskeyword
from typing import Annotated, Any

import typer
from typer.core import TyperGroup, TyperOption

from frft_engine.cli import process
from frft_engine.cli.terminal import console, tolerate_any_text
from frft_engine.common.errors import FrftError, concealed

# Each subcommand, and the module that has a function of that name.
MODULES = {
    **{name: name for name in ("simulate", "reproduce", "rank", "embed", "report", "compare")},
    **{name: name for name in ("sort", "ask", "serve")},
    **dict.fromkeys(("questions", "import"), "waves"),
    **dict.fromkeys(("status", "export", "copy"), "study_output"),
}


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        # For a mistyped name all are loaded, so that Typer can suggest the nearest.
        for name in [cmd_name] if cmd_name in MODULES else MODULES:
            self.commands[name] = _loaded(name)
        return self.commands.get(cmd_name)

    def invoke(self, ctx: Any) -> Any:
        """Hide passwords in errors of usage, which may quote an address in the wrong place."""
        try:
            return super().invoke(ctx)
        except Exception as error:
            if isinstance(message := getattr(error, "message", None), str):
                vars(error)["message"] = concealed(message)
            raise


def _loaded(name: str) -> Any:
    single = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
    module = import_module(f"{__name__}.{MODULES[name]}")
    single.command(name)(getattr(module, f"{name}_" if iskeyword(name) else name))
    command = typer.main.get_command(single)
    # An option gives up its second spelling on a command that has an option of that name.
    options = [each for each in command.params if isinstance(each, TyperOption)]
    taken = {option.opts[0] for option in options}
    for option in options:
        option.opts[1:] = [spelling for spelling in option.opts[1:] if spelling not in taken]
    return command


app = typer.Typer(
    cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)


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
    tolerate_any_text()
    try:
        app(arguments, prog_name="frft")
    except FrftError as error:
        sys.exit(f"frft: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(concealed(f"frft: {place}{error.strerror or error}"))
