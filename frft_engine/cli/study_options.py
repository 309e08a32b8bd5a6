"""The options that `frft serve` and `frft ask` share."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from frft_engine.cli.terminal import console, given, setting_option
from frft_engine.common import progress
from frft_engine.common.errors import InputError
from frft_engine.storage.homes import homes_of
from frft_engine.study.changes import Changes
from frft_engine.study.design import read_design
from frft_engine.study.setup import Study, open_study
from frft_engine.study.stimuli import read_stimuli, swatches

StudyHome = Annotated[
    str, Argument(help="The study file, or a postgresql:// address. A new study is made there.")
]
Shared = Annotated[
    bool,
    Option("--shared", help="Let other processes write to the file too. A database always does."),
]
Items = Annotated[
    Path | None, Option(help="A folder of pictures, sounds or videos; or a text or CSV list.")
]
Demo = Annotated[bool, Option("--demo", help="Use 24 colour swatches as the items.")]
Dim = Annotated[int | None, setting_option("dim")]
Question = Annotated[
    str | None,
    Option(
        help="triplet, odd_one_out and pick learn a map of the items, and pair their order.",
        show_default="triplet",
    ),
]
Options = Annotated[int | None, setting_option("options")]
Picks = Annotated[int | None, setting_option("picks")]
FeatureFile = Annotated[
    Path | None, Option(help="A table keyed by item, or a .npy in the order of the items.")
]
AnswerFile = Annotated[
    str | None,
    Option(help="Earlier answers to start from: a file of them, a snapshot or a study."),
]
UpdateItems = Annotated[
    bool,
    Option("--update-items", help="Add the items that are new, and retire those that are gone."),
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
    study: str,
    name: str | None,
    shared: bool,
    items: Path | None,
    demo: bool,
    design: Path | None,
    flags: dict[str, Any],
    features: Path | None,
    update_items: bool,
    answers: str | None,
    encoding: str | None,
) -> Study:
    home, *others = homes_of(*([study, answers] if answers else [study]), name=name)
    earlier = others[0] if others else None
    if items and demo:
        raise InputError("give --items or --demo, not both")
    stimuli = swatches() if demo else items and read_stimuli(items, encoding)
    settings = (read_design(design, encoding) if design else {}) | given(**flags)

    def agree(changes: Changes) -> bool:
        if update_items or not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
            return update_items
        offer = "Add the new ones and retire the missing ones? Every answer is kept."
        return typer.confirm(f"The items have changed: {changes}. {offer}")

    with progress.listening(console.print):
        return open_study(
            home, stimuli or None, settings, features, agree, earlier, shared, encoding
        )
