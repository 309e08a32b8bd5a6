"""`frft compare`: test whether two groups of participants have different maps, or orders."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from frft_engine.answers.read import cells
from frft_engine.answers.read.groups import read_groups
from frft_engine.answers.write import check_output, write_whole
from frft_engine.api.compare import STEPS, compare_groups
from frft_engine.api.groups import checked_groups
from frft_engine.cli.images import Images, check_folder, pictures_of
from frft_engine.cli.options import AsJson, parse_axes, with_groups
from frft_engine.cli.source import File, MapOptions, Source, load
from frft_engine.cli.terminal import console, print_notes, stages
from frft_engine.common.checks import require_extra
from frft_engine.common.errors import InputError
from frft_engine.report import comparison
from frft_engine.report.file_types import FileType, file_type
from frft_engine.storage.homes import Home, are_one, homes_of
from frft_engine.study.setup import Study


@with_groups
def compare(
    file: File,
    other: Annotated[str | None, Argument(help="The same, for the other group.")] = None,
    by: Annotated[
        str | None,
        Option(
            metavar="TITLE", help="With one file: the column that has each participant's group."
        ),
    ] = None,
    participants: Annotated[
        Path | None,
        Option(help="A table of participants that has that column.", show_default="the answers"),
    ] = None,
    groups: Annotated[
        list[str] | None,
        Option(metavar="A,B", help="With --by, the two to compare. Else what to call the files."),
    ] = None,
    unpaired: Annotated[
        bool, Option("--unpaired", help="Ids that both files have are of different people.")
    ] = False,
    out: Annotated[
        list[Path] | None,
        Option("--out", "-o", help="A page, .json, or a figure: .svg, .png or .pdf. Repeatable."),
    ] = None,
    as_json: AsJson = False,
    axes: Annotated[
        str | None, Option(help="The axes to show.", show_default="those with the most movement")
    ] = None,
    images: Images = None,
    *,
    options: MapOptions,
) -> None:
    """Do two groups see the items differently? Give two files, or one and --by."""
    if (other is None) == (by is None):
        raise InputError("give either two files, or one file and --by COLUMN")
    if participants and by is None:
        raise InputError("--participants goes with one file and --by COLUMN")
    if groups and len(groups) == 1:  # names that hold a comma are given by repeating the option
        groups = [name.strip() for name in groups[0].split(",")]
    homes = homes_of(*([file, other] if other else [file]), name=options.name)
    for path in out or []:
        check_output(path, *homes, participants, options.items)
        if file_type(path) is FileType.FIGURE:
            require_extra("plot", "matplotlib", "PIL")
    parse_axes(axes)
    check_folder(images)
    with stages(STEPS + 1) as begin:
        begin("reading")
        sources = load([[home] for home in homes], options)
        for path in out or []:
            check_output(path, *sources[0].files, *sources[-1].files)
        answers = [replace(each.answers, excluded=tuple(each.excluded)) for each in sources]
        if by is None:
            found = checked_groups(answers[0], answers[1], None, groups or _short_names(homes))
        else:
            people = participants or _as_table(sources[0])
            labels = read_groups(
                people, by, options.table.participant_column, options.table.encoding
            )
            found = checked_groups(answers[0], None, labels, groups or None)
        engine = sources[0].engine
        study = Study.of(homes[0], engine) if engine else None
        pictures, notes = pictures_of(images, study, found.shared_items)
        own_dim = sources[0].dim if sources[0].dim == sources[-1].dim else None
        result = compare_groups(found, not unpaired, own_dim or "auto", options.seed, begin)
    figures = comparison.figures(result, found, not unpaired)
    print_notes([*result.notes, *notes])
    typer.echo(json.dumps(figures) if as_json else f"{result.verdict}\n{figures['likeness']}")
    for path in out or []:
        title = f"{homes[0].name} by {by}" if by else " and ".join(result.groups)
        ids = {name for each in sources for name in each.answers.participants if name}
        shown = figures | {"shown": parse_axes(axes, figures["dim"])} if axes else figures
        _write(path, title, shown, pictures, ids)


def _short_names(homes: list[Home]) -> list[str]:
    """Names for the two files, as short as will tell them apart."""
    if are_one(*homes):
        raise InputError(f"{homes[0]} is given twice; to compare groups within it, use --by")
    stems = [
        Path(home.name.removesuffix(".gz")).stem if isinstance(home, Path) else home.name
        for home in homes
    ]
    return stems if stems[0] != stems[1] else list(map(str, homes))


def _as_table(source: Source) -> Path:
    file = source.home
    if source.engine or not isinstance(file, Path) or cells.suffix(file) == ".npy":
        raise InputError(
            f"{file} has no columns to group by. Give a table with the columns participant and "
            "that of --by, as --participants FILE; frft export writes a study's participants.csv"
        )
    return file


def _write(
    path: Path, title: str, figures: dict[str, Any], pictures: dict[str, str], ids: set[str]
) -> None:
    kind = file_type(path)
    if kind is FileType.FIGURE:
        from frft_engine.report.comparison_figure import write_figure

        print_notes(write_figure(path, figures))
    else:
        text = (
            json.dumps(figures)
            if kind is FileType.JSON
            else comparison.render(title, figures, pictures, ids)
        )
        write_whole(path, text.encode(errors="replace"))
    console.print(f"Wrote {path}")
