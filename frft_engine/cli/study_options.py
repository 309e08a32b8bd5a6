"""The options that `frft serve` and `frft ask` share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from frft_engine.cli.terminal import given, setting_option
from frft_engine.errors import InputError
from frft_engine.study.design import read_design
from frft_engine.study.setup import Study, open_study
from frft_engine.study.stimuli import read_stimuli, swatches

StudyPath = Annotated[Path, Argument(help="The study file, made if it does not exist.")]
Items = Annotated[
    Path | None, Option(help="A folder of pictures, sounds or videos; or a text or CSV list.")
]
Demo = Annotated[bool, Option("--demo", help="Use 24 colour swatches as the items.")]
Dim = Annotated[int | None, setting_option("dim")]
Question = Annotated[
    str | None,
    Option(help="triplet learns a map of the items, and pair their order.", show_default="triplet"),
]
Strategy = Annotated[
    str | None,
    Option(
        help="What picks the questions. For pairs, a sort's name will do.", show_default="bayes"
    ),
]
Seed = Annotated[int | None, setting_option("seed")]
DesignFile = Annotated[Path | None, Option(help="A TOML file with the design. Flags override it.")]


def study_from(
    path: Path, items: Path | None, demo: bool, design: Path | None, flags: dict[str, Any]
) -> Study:
    if items and demo:
        raise InputError("give --items or --demo, not both")
    stimuli = swatches() if demo else items and read_stimuli(items)
    settings = (read_design(design) if design else {}) | given(**flags)
    return open_study(path, stimuli or None, settings)
