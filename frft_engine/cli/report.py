"""`frft report`: analyse answers, and write the result as a page, a figure, tables or JSON."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from frft_engine.answers.write import check_output, with_bom, write_whole
from frft_engine.api.session import Session
from frft_engine.cli.options import AsJson, Bom, given, parse_axes, with_groups
from frft_engine.cli.source import FeatureFile, File, Individual, MapOptions, MoreFiles, load
from frft_engine.cli.terminal import console, print_notes, printable, stages
from frft_engine.common import checks
from frft_engine.common.errors import InputError
from frft_engine.report import analysis, page, tables
from frft_engine.report.file_types import FileType, check_table_name, file_type
from frft_engine.report.pictures import find_pictures, unpictured
from frft_engine.storage.homes import homes_of
from frft_engine.study import downloads
from frft_engine.study.setup import Study

MAX_REPORT_ITEMS = 20_000
NARROWEST, WIDEST = 3, 24  # inches: from a journal's column to a poster


def _of_figure(text: str, default: str | bool = True, metavar: str | None = None) -> Any:
    panel = "The map as a figure"
    return Option(help=text, show_default=default, metavar=metavar, rich_help_panel=panel)


@dataclass(frozen=True)
class Outputs:
    """The files to write. They are checked before the fit, so that its work is not lost."""

    out: Annotated[
        list[Path] | None,
        Option(
            "--out",
            "-o",
            metavar="<path>",
            help="The page to write; the map, if it ends in .svg, .png or .pdf; the data, if in "
            ".json. Repeat it for several.",
        ),
    ] = None
    coordinates: Annotated[
        Path | None, Option(help="A CSV to write: the coordinates, with their uncertainty.")
    ] = None
    distances: Annotated[
        Path | None,
        Option(
            help=f"A CSV to write: the distances among up to {tables.MAX_MATRIX_ITEMS:,} items."
        ),
    ] = None
    bom: Bom = False
    axes: Annotated[str | None, _of_figure("The axes to show.", "1,2", "ACROSS,UP")] = None
    width: Annotated[float | None, _of_figure("In inches. More has room for more.", "7")] = None
    labels: Annotated[bool, _of_figure("Name the items.")] = True
    uncertainty: Annotated[bool, _of_figure("Shade where each item may lie.")] = True

    @property
    def paths(self) -> list[Path]:
        return [*(self.out or []), *filter(None, [self.coordinates, self.distances])]

    def _of(self, wanted: FileType) -> list[Path]:
        return [path for path in self.out or [] if file_type(path) is wanted]

    def check(self, *inputs: object) -> None:
        parse_axes(self.axes)
        targets = [path.resolve() for path in self.paths]
        for path in self.paths:
            check_output(path, *inputs)
            if targets.count(path.resolve()) > 1:
                raise InputError(f"{path} is given for two outputs; give each its own name")
        for path in self.out or []:
            if path.suffix.lower() == ".csv":
                raise InputError(f"for a table, give --coordinates {path} or --distances {path}")
        for path in filter(None, [self.coordinates, self.distances]):
            check_table_name(path)
        if self.width is not None and not NARROWEST <= self.width <= WIDEST:
            raise InputError(f"--width must be {NARROWEST} to {WIDEST} inches, not {self.width:g}")
        if self._of(FileType.FIGURE):
            checks.require_extra("plot", "matplotlib", "PIL")
        elif self.axes or not self.labels or not self.uncertainty or self.width:
            raise InputError(
                "--axes, --width, --no-labels and --no-uncertainty are for a figure; add -o map.svg"
            )

    def write(
        self, title: str, figures: dict[str, Any], thumbnails: dict[str, str], notes: Sequence[str]
    ) -> None:
        for path in self._of(FileType.JSON):
            _write_text(path, json.dumps(figures))
        for path in self._of(FileType.PAGE):
            _write_text(path, page.render(title, figures, thumbnails, notes, self.bom))
        if self.coordinates:
            _write_text(self.coordinates, tables.coordinates_csv(figures["items"]), self.bom)
        if self.distances:
            _write_text(self.distances, tables.distances_csv(figures["items"]), self.bom)
        # Figures come last, because a dimension chosen from the answers may be too low for --axes.
        if paths := self._of(FileType.FIGURE):
            from frft_engine.report.figure import View, write_figure

            axes = parse_axes(self.axes, figures["dim"])
            view = View(axes, self.labels, self.uncertainty, **given(inches=self.width))
            omissions = []
            for path in paths:
                omissions += write_figure(path, figures["items"], thumbnails, view)
                console.print(f"Wrote {path}")
            print_notes(dict.fromkeys(omissions))


def _write_text(path: Path, text: str, bom: bool = False) -> None:
    write_whole(path, with_bom(text.encode(errors="replace"), bom))
    console.print(f"Wrote {path}")


@with_groups
def report(
    file: File,
    *,
    outputs: Outputs,
    as_json: AsJson = False,
    options: MapOptions,
    features: FeatureFile = None,
    individual: Individual = False,
    images: Annotated[
        Path | None, Option(help="A folder of pictures named after the items.")
    ] = None,
    more: MoreFiles = None,
) -> None:
    """One page: the map, its dimensions, whether more answers would help, and the participants."""
    if not (outputs.paths or as_json):
        raise InputError("say where the report goes: -o report.html, or --json")
    homes = homes_of(file, *more or [], name=options.name)
    outputs.check(*homes, features)
    if images:
        checks.require_extra("plot", "PIL")
        if not images.is_dir():
            raise InputError(f"{images} is not a folder; --images takes a folder of pictures")
    with stages(analysis.STEPS + 1) as begin:
        begin("reading")
        (source,) = load([homes], options, features)
        answers, engine = source.answers, source.engine
        study = Study.of(homes[0], engine) if engine else None
        outputs.check(*source.files)
        checks.whole_number(
            "the number of items in a report", len(answers.items), 3, MAX_REPORT_ITEMS
        )
        if outputs.distances:
            tables.check_matrix_size(len(answers.items))
        parse_axes(outputs.axes, source.dim)
        pictures, notes = _pictures(images, study, answers.items)
        print_notes([*notes, *unpictured(answers.items, pictures)])
        figures = analysis.analyse(
            answers,
            source.dim,
            source.excluded,
            checks.whole_number("seed", options.seed, 0),
            announce=begin,
            features=source.features,
            individual=individual,
            session=study.session if study and isinstance(study.session, Session) else None,
        )
    print_notes(figures["notes"])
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
