"""`frft embed` and `frft report`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer
from typer import Argument, Option

from frft_engine import checks
from frft_engine.answers import Answers
from frft_engine.api import fits
from frft_engine.api.fit_result import Fit
from frft_engine.api.given_answers import with_features
from frft_engine.api.sorter import Sorter
from frft_engine.cli.terminal import console, given, require_extra, stages
from frft_engine.embedding.data import Data
from frft_engine.errors import InputError
from frft_engine.evaluation.coverage import remarks
from frft_engine.features import Features
from frft_engine.formats import table
from frft_engine.formats.answer_files import read_answers
from frft_engine.formats.csv_out import embedding_csv, individual_csv
from frft_engine.formats.output import check_output, write_whole
from frft_engine.questions.kind import Kind
from frft_engine.questions.triplet import TRIPLET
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
Question = Annotated[
    str | None,
    Option(help="triplet, odd_one_out or pick.", show_default="as the file's titles say"),
]
Picks = Annotated[int | None, Option(help="For pick: how many of a row's options were picked.")]
FeatureFile = Annotated[
    Path | None,
    Option(
        help="A table keyed by item, or a .npy with a row per index.", show_default="a session's"
    ),
]
Individual = Annotated[bool, Option("--individual", help="Fit a map for each participant too.")]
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
    features: Features | None


def embed(
    file: File,
    out: Annotated[
        Path | None, Option("--out", "-o", help="The CSV to write.", show_default="standard output")
    ] = None,
    dim: Dim = None,
    question: Question = None,
    picks: Picks = None,
    features: FeatureFile = None,
    individual: Individual = False,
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
    """Turn answers into coordinates: a CSV with the columns item, x1, x2, ...

    With --individual the first column is participant, which is empty for the common map.
    """
    if out:
        check_output(out, file, features or file)
    columns = given(head=head, winner=winner, loser=loser, left=left, right=right)
    columns |= given(participant=participant, role=role, seconds=seconds)
    with stages() as begin:
        begin("reading")
        reading = _reading(columns, choices, question, picks)
        source = _load(file, reading, features, dim, exclude or [])
        answers = source.answers.without(source.excluded)
        data = Data.from_answers(answers, source.features)
        console.print(f"{len(answers):,} answers about {data.n:,} items{_of_kind(data.kind)}")
        for remark in remarks(answers, source.features is not None):
            console.print(f"note: {remark}")
        begin("fitting" if source.dim else "trying dimensions")
        found = fits.estimate_map(data, source.dim or "auto", seed, method, individual)
    points = found.points
    if individual:
        fit = Fit(found, fits.beliefs_of(found, data), data, answers.items, data.rows[:0])
        maps = {name: fit.embedding_of(name) for name in fit.participants}
        content = individual_csv(answers.items, {"": points} | maps)
    else:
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
        reading = _reading(columns, choices, question, picks)
        answers, excluded, chosen_dim, study, known = _load(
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


def _of_kind(kind: Kind) -> str:
    return "" if kind is TRIPLET else f", {kind.description}"


def _reading(
    columns: dict[str, str], choices: str | None, question: str | None, picks: int | None
) -> dict[str, Any]:
    """The options of `read_answers`."""
    left, _, right = (choices or "").partition(",")
    sides = (left, right) if choices else None
    return {"columns": columns, "choices": sides, "question": question, "picks": picks}


def _load(
    path: Path, reading: dict[str, Any], features: Path | None, dim: str | None, exclude: list[str]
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
        described = study.engine.state.roster.features
        for name, own in ("question", answers.question), ("picks", answers.picks):
            if reading[name] not in (None, own):
                raise InputError(f"{path} has {name} {own}; leave --{name} out")
    else:
        answers, excluded, own_dim, described = read_answers(path, **reading), set(), None, None
    if features:
        if not study and table.suffix(features) == ".npy" and isinstance(answers.items[0], str):
            raise InputError(
                f"{path} names its items, and {features} does not say which row is whose; "
                'save the features as a CSV with a column "item"'
            )
        answers, described = with_features(answers, features)
    known = set(answers.participants)
    for names in exclude:
        for name in [names] if names in known else map(str.strip, names.split(",")):
            if name not in known:
                raise InputError(f"{path} has no participant {name!r} to exclude")
            excluded.add(name)
    if not len(answers.without(excluded)):
        raise InputError(f"{path} has no answers left to fit")
    if dim is None or dim == "auto":
        return Source(answers, excluded, None if dim else own_dim, study, described)
    return Source(
        answers, excluded, checks.dimension(int(dim), len(answers.items)), study, described
    )
