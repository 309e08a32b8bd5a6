"""`frft report`: analyse answers, and write the result as a page, a figure, tables or JSON."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from frft_engine.answers.write import check_output, with_bom, write_whole
from frft_engine.api.features import read_attributes
from frft_engine.cli.images import Images, check_folder, pictures_of
from frft_engine.cli.options import AsJson, Bom, Unit, given, parse_axes, with_groups
from frft_engine.cli.source import FeatureFile, File, Individual, MapOptions, MoreFiles, load
from frft_engine.cli.terminal import console, print_notes, printable, stages
from frft_engine.common import checks
from frft_engine.common.errors import InputError
from frft_engine.common.wording import listed
from frft_engine.models.orders.units import DEVIATIONS, UNITS
from frft_engine.report import analysis, page, tables
from frft_engine.report.file_types import FileType, check_table_name, file_type
from frft_engine.report.map_analysis import Presentation
from frft_engine.report.pictures import unpictured
from frft_engine.storage.homes import homes_of
from frft_engine.study.setup import Study

MAX_REPORT_ITEMS = 20_000
LABELS_TOLD = 50
NARROWEST, WIDEST = 3, 24  # inches: from a journal's column to a poster


def _of_figure(text: str, default: str | bool = True, metavar: str | None = None) -> Any:
    panel = "The result as a figure"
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
            help="The page to write; a figure, if it ends in .svg, .png or .pdf; the data, if in "
            ".json. Repeat it for several.",
        ),
    ] = None
    scores: Annotated[
        Path | None, Option(help="A CSV to write: an order's scores and ranks, with intervals.")
    ] = None
    unit: Unit = DEVIATIONS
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
    ids: Annotated[
        bool, Option("--ids", help="Show participants' ids on the page, and not labels.")
    ] = False
    axes: Annotated[str | None, _of_figure("The axes to show.", "1,2", "ACROSS,UP")] = None
    width: Annotated[float | None, _of_figure("In inches. More has room for more.", "7")] = None
    labels: Annotated[bool, _of_figure("Name the items.")] = True
    uncertainty: Annotated[bool, _of_figure("Shade where each item may lie.")] = True

    @property
    def paths(self) -> list[Path]:
        return [*(self.out or []), *self._tables]

    @property
    def _tables(self) -> list[Path]:
        return list(filter(None, [self.scores, self.coordinates, self.distances]))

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
                raise InputError(
                    f"for a table, give --coordinates {path} or --distances {path}; "
                    "for an order's, --scores"
                )
        for path in self._tables:
            check_table_name(path)
        checks.one_of("--unit", self.unit.lower(), tuple(UNITS))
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
        unit = self.unit.lower()
        for path in self._of(FileType.JSON):
            _write_text(path, json.dumps(figures))
        for path in self._of(FileType.PAGE):
            _write_text(
                path,
                page.render(title, figures | {"unit": unit}, thumbnails, notes, self.bom, self.ids),
            )
            if figures["participants"] and not self.ids:
                console.print(printable(_who_is_who(figures["participants"])))
        items = figures["items"]
        if figures["is_order"]:
            items = tables.in_unit(items, figures["units"][unit])
        if self.scores:
            _write_text(self.scores, tables.scores_csv({"": items}), self.bom)
        if self.coordinates:
            _write_text(self.coordinates, tables.coordinates_csv(items), self.bom)
        if self.distances:
            _write_text(self.distances, tables.distances_csv(items), self.bom)
        # Figures come last, because a dimension chosen from the answers may be too low for --axes.
        omissions = []
        for path in self._of(FileType.FIGURE):
            from frft_engine.report import map_figure, order_figure

            width = given(inches=self.width)
            if figures["is_order"]:
                omissions += order_figure.write_figure(
                    path, {"": items}, UNITS[unit], thumbnails, **width
                )
            else:
                axes, colouring = (
                    parse_axes(self.axes, figures["dim"]),
                    next(iter(figures["colourings"]), None),
                )
                view = map_figure.View(
                    axes, self.labels, self.uncertainty, colouring=colouring, **width
                )
                omissions += map_figure.write_figure(path, items, thumbnails, view)
            console.print(f"Wrote {path}")
        print_notes(dict.fromkeys(omissions))


def _who_is_who(people: list[dict[str, Any]]) -> str:
    """Of many, the doubtful ones come first."""
    if len(people) > LABELS_TOLD:
        people = sorted(people, key=lambda person: not (person["flags"] or person["excluded"]))
    told = listed(
        people, lambda person: f"{person['label']} is {person['participant']}", LABELS_TOLD
    )
    rest = " (--json has them all)" if len(people) > LABELS_TOLD else ""
    return f"The page shows labels for participants, unless you give --ids: {told}{rest}"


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
    attributes: Annotated[
        Path | None,
        Option(help="A table of numbers or words by item, to describe a map's axes. Not fitted."),
    ] = None,
    colour: Annotated[
        str | None,
        Option(
            "--colour",
            "--color",
            help="The attribute or feature to colour a map by.",
            show_default="the clearest",
        ),
    ] = None,
    rotate: Annotated[
        bool, Option("--rotate", help="Turn a map's axes so that each tends to mean one thing.")
    ] = False,
    images: Images = None,
    more: MoreFiles = None,
) -> None:
    """One page: the map or the order, how far to trust it, and the participants."""
    if not (outputs.paths or as_json):
        raise InputError("say where the report goes: -o report.html, or --json")
    homes = homes_of(file, *more or [], name=options.name)
    outputs.check(*homes, features, attributes, options.items)
    if rotate and individual:
        raise InputError("--individual gives the axes a meaning of their own; leave --rotate out")
    if rotate:
        checks.require_extra("sklearn", "sklearn")
    check_folder(images)
    with stages(analysis.STEPS + 1) as begin:
        begin("reading")
        (source,) = load([homes], options, features)
        answers, engine = source.answers, source.engine
        study = Study.of(homes[0], engine) if engine else None
        outputs.check(*source.files)
        own: dict[str, object] = {"--scores": outputs.scores, "--unit": outputs.unit != DEVIATIONS}
        if source.is_order:
            own = {"--coordinates": outputs.coordinates, "--distances": outputs.distances}
            own |= {"--axes": outputs.axes, "--individual": individual, "--rotate": rotate}
            own |= {"--attributes": attributes, "--colour": colour}
            own |= {"--no-labels": not outputs.labels, "--no-uncertainty": not outputs.uncertainty}
        if flag := next((flag for flag, value in own.items() if value), None):
            gives = "an order" if source.is_order else "a map"
            raise InputError(f"{source.home} gives {gives}, which {flag} is not for")
        checks.whole_number(
            "the number of items in a report",
            len(answers.items),
            2 if source.is_order else 3,
            MAX_REPORT_ITEMS,
        )
        if outputs.distances:
            tables.check_matrix_size(len(answers.items))
        parse_axes(outputs.axes, source.dim)
        names = answers.items, source.indexes
        described = attributes and read_attributes(
            attributes, *names, encoding=options.table.encoding
        )
        pictures, notes = pictures_of(images, study, answers.items)
        print_notes([*notes, *unpictured(answers.items, pictures)])
        figures = analysis.analyse(
            answers,
            source.dim,
            source.excluded,
            checks.whole_number("seed", options.seed, 0),
            announce=begin,
            features=source.features,
            session=study.session if study else None,
            presentation=Presentation(individual, rotate, described or None, colour),
        )
    print_notes(figures["notes"])
    if as_json:
        typer.echo(json.dumps(figures))
    if outputs.paths:
        console.print(*map(printable, page.paragraphs(figures["verdict"])), sep="\n")
        outputs.write(homes[0].name, figures, pictures, notes)
