"""The options that `frft serve` and `frft ask` share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from frft_engine.cli.terminal import given
from frft_engine.errors import InputError
from frft_engine.study.design import read_design
from frft_engine.study.setup import Study, open_study
from frft_engine.study.stimuli import read_stimuli, swatches

StudyPath = Annotated[Path, Argument(help="The study file, made if it does not exist.")]
Items = Annotated[
    Path | None, Option(help="A folder of pictures, sounds or videos; or a text or CSV list.")
]
Demo = Annotated[bool, Option("--demo", help="Use 24 colour swatches as the items.")]
Dim = Annotated[int | None, Option(help="Dimensions of the map.", show_default="2")]
Strategy = Annotated[str | None, Option(help="What picks the questions.", show_default="bayes")]
Seed = Annotated[int | None, Option(help="Decides everything random.", show_default="0")]
DesignFile = Annotated[Path | None, Option(help="A TOML file with the design. Flags override it.")]


def study_from(
    path: Path, items: Path | None, demo: bool, design: Path | None, flags: dict[str, Any]
) -> Study:
    if items and demo:
        raise InputError("give --items or --demo, not both")
    stimuli = swatches() if demo else items and read_stimuli(items)
    changes = (read_design(design) if design else {}) | given(**flags)
    fixed: dict[str, Any] = {
        name: changes.pop(name) for name in ("dim", "strategy", "seed") if name in changes
    }
    return open_study(path, stimuli or None, fixed, changes)
