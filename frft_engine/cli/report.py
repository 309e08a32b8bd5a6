"""`frft report`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from frft_engine.api.session import Session
from frft_engine.cli.report_outputs import Outputs, parse_axes
from frft_engine.cli.source import (
    Choices,
    Column,
    Dim,
    Exclude,
    FeatureFile,
    File,
    Individual,
    MoreFiles,
    Options,
    Picks,
    Question,
    Seed,
    Winner,
    load,
    request_of,
)
from frft_engine.cli.terminal import Bom, Encoding, Name, console, given, printable, stages
from frft_engine.common import checks
from frft_engine.common.checks import require_extra
from frft_engine.common.errors import InputError
from frft_engine.report import analysis, page
from frft_engine.report.pictures import find_pictures, unpictured
from frft_engine.report.tables import MAX_MATRIX_ITEMS
from frft_engine.storage.homes import homes_of
from frft_engine.study import downloads
from frft_engine.study.setup import Study

MAX_REPORT_ITEMS = 20_000
FIGURE = "The map as a figure"


def report(
    file: File,
    out: Annotated[
        list[Path] | None,
        Option(
            "--out",
            "-o",
            metavar="<path>",
            help="The page to write; the map, if it ends in .svg, .png or .pdf; the data, if in "
            ".json. Repeat it for several.",
        ),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
    coordinates: Annotated[
        Path | None, Option(help="A CSV to write: the coordinates, with their uncertainty.")
    ] = None,
    distances: Annotated[
        Path | None,
        Option(help=f"A CSV to write: the distances among up to {MAX_MATRIX_ITEMS:,} items."),
    ] = None,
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
    bom: Bom = False,
    axes: Annotated[
        str | None,
        Option(
            metavar="ACROSS,UP",
            help="The axes to show.",
            show_default="1,2",
            rich_help_panel=FIGURE,
        ),
    ] = None,
    width: Annotated[
        float | None,
        Option(help="In inches. More has room for more.", show_default="7", rich_help_panel=FIGURE),
    ] = None,
    labels: Annotated[bool, Option(help="Name the items.", rich_help_panel=FIGURE)] = True,
    uncertainty: Annotated[
        bool, Option(help="Shade where each item may lie.", rich_help_panel=FIGURE)
    ] = True,
    name: Name = None,
    head: Column = None,
    winner: Winner = None,
    loser: Column = None,
    left: Column = None,
    right: Column = None,
    options: Options = None,
    participant: Column = None,
    role: Column = None,
    seconds: Column = None,
    choices: Choices = None,
    encoding: Encoding = None,
    more: MoreFiles = None,
) -> None:
    """One page: the map, its dimensions, whether more answers would help, and the participants."""
    outputs = Outputs(
        out or [], coordinates, distances, parse_axes(axes), labels, uncertainty, width, bom
    )
    if not (outputs.paths or as_json):
        raise InputError("say where the report goes: -o report.html, or --json")
    homes = homes_of(file, *more or [], name=name)
    outputs.check(*homes, features)
    if images:
        require_extra("plot", "PIL")
        if not images.is_dir():
            raise InputError(f"{images} is not a folder; --images takes a folder of pictures")
    columns = given(head=head, winner=winner, loser=loser, left=left, right=right, options=options)
    columns |= given(participant=participant, role=role, seconds=seconds)
    with stages(analysis.STEPS + 1) as begin:
        begin("reading")
        request = request_of(columns, choices, question, picks)
        answers, excluded, chosen_dim, study, known, files = load(
            homes, request, encoding, features, dim, exclude or []
        )
        outputs.check(*files)
        checks.whole_number(
            "the number of items in a report", len(answers.items), 3, MAX_REPORT_ITEMS
        )
        outputs.check_size(len(answers.items), chosen_dim)
        pictures, notes = _pictures(images, study, answers.items)
        for note in [*notes, *unpictured(answers.items, pictures)]:
            console.print(f"note: {printable(note)}")
        figures = analysis.analyse(
            answers,
            chosen_dim,
            excluded,
            checks.whole_number("seed", seed, 0),
            announce=begin,
            features=known,
            individual=individual,
            session=study.session if study and isinstance(study.session, Session) else None,
        )
    for note in figures["notes"]:
        console.print(f"note: {printable(note)}")
    if as_json:
        typer.echo(json.dumps(figures))
    if outputs.paths:
        console.print(*map(printable, page.paragraphs(figures["verdict"])), sep="\n")
        outputs.write(homes[0].name, figures, pictures, notes)


def _pictures(
    folder: Path | None, study: Study | None, items: Sequence[object]
) -> tuple[dict[str, str], list[str]]:
    """Thumbnails by item, and notes on how they were chosen."""
    if not folder:
        return downloads.pictures(study) if study else {}, []
    from frft_engine.report.thumbnails import thumbnails

    paths, notes = find_pictures(folder, items)
    if not paths:
        problem = f"{folder} holds no picture that is named after an item"
        raise InputError(f"{folder}: {printable(notes[0])}" if notes else problem)
    return thumbnails(paths), notes
