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
from frft_engine.cli.options import Bom, given, parse_axes, with_groups
from frft_engine.cli.source import FeatureFile, File, Individual, MapOptions, MoreFiles, load
from frft_engine.cli.terminal import console, printable, stages
from frft_engine.common import checks
from frft_engine.common.checks import require_extra
from frft_engine.common.errors import InputError
from frft_engine.report import analysis, page, tables
from frft_engine.report.file_types import FileType, check_table_name, file_type
from frft_engine.report.pictures import find_pictures, unpictured
from frft_engine.report.summary import dimensions
from frft_engine.storage.homes import homes_of
from frft_engine.study import downloads
from frft_engine.study.setup import Study

MAX_REPORT_ITEMS = 20_000
NARROWEST, WIDEST = 3, 24  # inches: from a journal's column to a poster
FIGURE = "The map as a figure"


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
    axes: Annotated[
        str | None,
        Option(
            metavar="ACROSS,UP",
            help="The axes to show.",
            show_default="1,2",
            rich_help_panel=FIGURE,
        ),
    ] = None
    width: Annotated[
        float | None,
        Option(help="In inches. More has room for more.", show_default="7", rich_help_panel=FIGURE),
    ] = None
    labels: Annotated[bool, Option(help="Name the items.", rich_help_panel=FIGURE)] = True
    uncertainty: Annotated[
        bool, Option(help="Shade where each item may lie.", rich_help_panel=FIGURE)
    ] = True

    @property
    def paths(self) -> list[Path]:
        return [*(self.out or []), *self._tables]

    @property
    def _tables(self) -> list[Path]:
        return [path for path in (self.coordinates, self.distances) if path]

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
        for path in self._tables:
            check_table_name(path)
        if self.width is not None and not NARROWEST <= self.width <= WIDEST:
            raise InputError(f"--width must be {NARROWEST} to {WIDEST} inches, not {self.width:g}")
        if self._of(FileType.FIGURE):
            require_extra("plot", "matplotlib", "PIL")
        elif self.axes or not self.labels or not self.uncertainty or self.width:
            raise InputError(
                "--axes, --width, --no-labels and --no-uncertainty are for a figure; add -o map.svg"
            )

    def check_size(self, items: int, dim: int | None) -> None:
        if self.distances:
            tables.check_matrix_size(items)
        if dim:
            self._check_axes(dim)

    def _check_axes(self, dim: int) -> None:
        if (axes := parse_axes(self.axes)) and max(axes) >= dim:
            axis = max(axes) + 1
            raise InputError(
                f"a map in {dimensions(dim)} has no axis {axis}; change --axes or --dim"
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
            self._check_axes(figures["dim"])
            self._draw(paths, figures["items"], thumbnails)

    def _draw(self, paths: list[Path], items: tables.Items, thumbnails: dict[str, str]) -> None:
        from frft_engine.report.figure import View, write_figure

        chosen = given(axes=parse_axes(self.axes), inches=self.width)
        view = View(labels=self.labels, uncertainty=self.uncertainty, **chosen)
        notes = []
        for path in paths:
            notes += write_figure(path, items, thumbnails, view)
            console.print(f"Wrote {path}")
        for note in dict.fromkeys(notes):
            console.print(f"note: {note}")


def _write_text(path: Path, text: str, bom: bool = False) -> None:
    write_whole(path, with_bom(text.encode(errors="replace"), bom))
    console.print(f"Wrote {path}")


@with_groups
def report(
    file: File,
    *,
    outputs: Outputs,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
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
        require_extra("plot", "PIL")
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
        outputs.check_size(len(answers.items), source.dim)
        pictures, notes = _pictures(images, study, answers.items)
        for note in [*notes, *unpictured(answers.items, pictures)]:
            console.print(f"note: {printable(note)}")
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
