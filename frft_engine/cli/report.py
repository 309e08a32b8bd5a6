"""`frft report`."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from frft_engine import checks
from frft_engine.cli.source import (
    Choices,
    Column,
    Dim,
    Exclude,
    FeatureFile,
    File,
    Individual,
    Picks,
    Question,
    Seed,
    load,
    reading_options,
)
from frft_engine.cli.terminal import console, given, require_extra, stages
from frft_engine.errors import InputError
from frft_engine.formats.output import check_output, write_whole
from frft_engine.report import analysis, page
from frft_engine.study import downloads

MAX_REPORT_ITEMS = 20_000


def report(
    file: File,
    out: Annotated[
        Path | None,
        Option("--out", "-o", help="The page to write; the figures, if it ends in .json."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
    dim: Dim = None,
    question: Question = None,
    picks: Picks = None,
    features: FeatureFile = None,
    individual: Individual = False,
    exclude: Exclude = None,
    images: Annotated[
        Path | None, Option(help="A folder of pictures named after the items.")
    ] = None,
    seed: Seed = 0,
    head: Column = None,
    winner: Column = None,
    loser: Column = None,
    left: Column = None,
    right: Column = None,
    participant: Column = None,
    role: Column = None,
    seconds: Column = None,
    choices: Choices = None,
) -> None:
    """One page: the map, its dimensions, whether more answers would help, and the participants."""
    if not (out or as_json):
        raise InputError("say where the report goes: -o report.html, or --json")
    if out:
        check_output(out, file, features or file)
    if images:
        require_extra("plot", "PIL")
    columns = given(head=head, winner=winner, loser=loser, left=left, right=right)
    columns |= given(participant=participant, role=role, seconds=seconds)
    with stages(analysis.STEPS + 1) as begin:
        begin("reading")
        reading = reading_options(columns, choices, question, picks)
        answers, excluded, chosen_dim, study, known = load(
            file, reading, features, dim, exclude or []
        )
        checks.whole_number(
            "the number of items in a report", len(answers.items), 3, MAX_REPORT_ITEMS
        )
        pictures = page.thumbnails(images, answers.items) if images else {}
        if images and not pictures:
            raise InputError(f"{images} holds no picture that is named after an item")
        if study and not images:
            pictures = downloads.pictures(study)
        figures = analysis.analyse(
            answers,
            chosen_dim,
            excluded,
            checks.whole_number("seed", seed, 0),
            announce=begin,
            features=known,
            individual=individual,
        )
    if as_json:
        typer.echo(json.dumps(figures))
    if out:
        is_json = out.suffix.lower() == ".json"
        text = json.dumps(figures) if is_json else page.render(file.name, figures, pictures)
        write_whole(out, text.encode(errors="replace"))
        console.print(*(v for v in figures["verdict"].values() if isinstance(v, str)), sep="\n")
        console.print(f"Wrote {out}")
