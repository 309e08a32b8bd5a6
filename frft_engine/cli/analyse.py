"""`frft embed` and `frft report`."""

import json
import sys
from pathlib import Path
from typing import Annotated, NamedTuple

import typer
from typer import Argument, Option

from frft_engine import checks
from frft_engine.answers import Answers
from frft_engine.api import fits
from frft_engine.api.sorter import Sorter
from frft_engine.cli.terminal import console, given, progress_bar, require_extra
from frft_engine.errors import InputError
from frft_engine.evaluation.coverage import remarks
from frft_engine.formats.answer_files import read_answers
from frft_engine.formats.csv_out import embedding_csv
from frft_engine.formats.output import check_output, write_whole
from frft_engine.report import analysis, page
from frft_engine.report.verdict import dimensions
from frft_engine.storage.files import read_saved
from frft_engine.study import downloads
from frft_engine.study.setup import Study

MAX_REPORT_ITEMS = 20_000
COLUMNS = "Columns of any other table"

File = Annotated[Path, Argument(help="A file of answers, a snapshot or a study file.")]
Dim = Annotated[
    str | None,
    Option(help="A number of dimensions, or auto.", show_default="a session's own, or auto"),
]
Exclude = Annotated[
    list[str] | None, Option(help="Leave these participants out; repeat it, or use commas.")
]
Seed = Annotated[int, Option(help="For the random starts and the folds.")]
Column = Annotated[str | None, Option(metavar="TITLE", rich_help_panel=COLUMNS)]
Choices = Annotated[
    str | None,
    Option(
        metavar="LEFT,RIGHT",
        help="What the winner column holds, if it names a side: 0,1 or f,j.",
        rich_help_panel=COLUMNS,
    ),
]


class Source(NamedTuple):
    answers: Answers
    excluded: set[str]
    dim: int | None  # None to choose it from the answers
    study: Study | None


def embed(
    file: File,
    out: Annotated[
        Path | None, Option("--out", "-o", help="The CSV to write.", show_default="standard output")
    ] = None,
    dim: Dim = None,
    exclude: Exclude = None,
    method: Annotated[str, Option(help="auto, soe or noise_aware.")] = "auto",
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
    """Turn answers into coordinates: a CSV with the columns item, x1, x2, ..."""
    if out:
        check_output(out, file)
    columns = given(head=head, winner=winner, loser=loser, left=left, right=right)
    columns |= given(participant=participant, role=role, seconds=seconds)
    with progress_bar() as bar:
        task = bar.add_task("reading", total=None)
        source = _load(file, columns, choices, dim, exclude or [])
        answers = source.answers.without(source.excluded)
        console.print(f"{len(answers):,} answers about {len(answers.items):,} items")
        for remark in remarks(answers):
            console.print(f"note: {remark}")
        bar.update(task, description="fitting" if source.dim else "trying dimensions")
        n = len(answers.items)
        points = fits.embed(
            answers.triples, dim=source.dim or "auto", seed=seed, n_items=n, method=method
        )
    content = embedding_csv(answers.items, points)
    if out:
        write_whole(out, content)
    else:
        sys.stdout.buffer.write(content)
    chosen = "" if source.dim else ", chosen by cross-validation"
    console.print(f"Wrote {out or 'the map'} in {dimensions(points.shape[1])}{chosen}")


def report(
    file: File,
    out: Annotated[
        Path | None,
        Option("--out", "-o", help="The page to write; the figures, if it ends in .json."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the figures as JSON.")] = False,
    dim: Dim = None,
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
        check_output(out, file)
    if images:
        require_extra("plot", "PIL")
    columns = given(head=head, winner=winner, loser=loser, left=left, right=right)
    columns |= given(participant=participant, role=role, seconds=seconds)
    with progress_bar() as bar:
        task = bar.add_task("reading", total=analysis.STEPS + 1)
        answers, excluded, chosen_dim, study = _load(file, columns, choices, dim, exclude or [])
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
            announce=lambda step: bar.update(task, description=step, advance=1),
        )
    if as_json:
        typer.echo(json.dumps(figures))
    if out:
        is_json = out.suffix.lower() == ".json"
        text = json.dumps(figures) if is_json else page.render(file.name, figures, pictures)
        write_whole(out, text.encode(errors="replace"))
        console.print(*(v for v in figures["verdict"].values() if isinstance(v, str)), sep="\n")
        console.print(f"Wrote {out}")


def _load(
    path: Path, columns: dict[str, str], choices: str | None, dim: str | None, exclude: list[str]
) -> Source:
    if dim not in (None, "auto") and not (dim and dim.isdecimal() and len(dim) < 10):
        raise InputError(f"--dim must be a whole number or auto, not {dim!r}")
    engine = read_saved(path)
    study = None if engine is None else Study.of(path, engine)
    if study:
        session = study.session
        if isinstance(session, Sorter):
            raise InputError(
                f"{path} is a sort, and has no map; frft status and frft export give its order"
            )
        answers, excluded, own_dim = session.answers(), set(session.excluded), session.dim
    else:
        left, _, right = (choices or "").partition(",")
        answers = read_answers(path, columns=columns, choices=(left, right) if choices else None)
        excluded, own_dim = set(), None
    known = set(answers.participants)
    for names in exclude:
        for name in [names] if names in known else map(str.strip, names.split(",")):
            if name not in known:
                raise InputError(f"{path} has no participant {name!r} to exclude")
            excluded.add(name)
    if not len(answers.without(excluded)):
        raise InputError(f"{path} has no answers left to fit")
    if dim is None or dim == "auto":
        return Source(answers, excluded, None if dim else own_dim, study)
    return Source(answers, excluded, checks.dimension(int(dim), len(answers.items)), study)
