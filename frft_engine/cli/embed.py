"""`frft embed`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from frft_engine.answers.kinds.base import Kind
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.write import (
    check_output,
    embedding_csv,
    individual_csv,
    with_bom,
    write_whole,
)
from frft_engine.api import fits
from frft_engine.api.fit_result import Fit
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
from frft_engine.evaluation import validation
from frft_engine.evaluation.coverage import remarks
from frft_engine.models.maps.data import Data
from frft_engine.report.summary import dimensions
from frft_engine.storage.homes import homes_of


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
    bom: Bom = False,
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
    """Turn answers into coordinates: a CSV with the columns item, x1, x2, ...

    With --individual the first column is participant, which is empty for the common map.
    """
    homes = homes_of(file, *more or [], name=name)
    if out:
        check_output(out, *homes, features)
    columns = given(head=head, winner=winner, loser=loser, left=left, right=right, options=options)
    columns |= given(participant=participant, role=role, seconds=seconds)
    with stages() as begin:
        begin("reading")
        request = request_of(columns, choices, question, picks)
        source = load(homes, request, encoding, features, dim, exclude or [])
        if out:
            check_output(out, *source.files)
        answers = source.answers.without(source.excluded)
        data = Data.from_answers(answers, source.features)
        console.print(f"{len(answers):,} answers about {data.n:,} items{_of_kind(data.kind)}")
        for remark in remarks(answers, source.features is not None):
            console.print(f"note: {printable(remark)}")
        fits.check_options(data, seed, method, individual)
        begin("fitting" if source.dim else "trying dimensions")
        found = fits.estimate_map(data, source.dim or _dimension(data), seed, method, individual)
    points = found.points
    if individual:
        fit = Fit(found, fits.beliefs_of(found, data), data, answers.items, data.rows[:0])
        maps = {who: fit.embedding_of(who) for who in fit.participants}
        content = individual_csv(answers.items, {"": points} | maps)
    else:
        content = embedding_csv(answers.items, points)
    content = with_bom(content, bom)
    if out:
        write_whole(out, content)
    else:
        sys.stdout.buffer.write(content)
    chosen = "" if source.dim else ", chosen by cross-validation"
    console.print(f"Wrote {out or 'the map'} in {dimensions(points.shape[1])}{chosen}")


def _dimension(data: Data) -> int:
    tested = validation.by_dimension(data)
    allowed = validation.dimension_range(tested, data)
    if allowed is None:
        console.print("note: no map predicts these answers clearly better than chance")
    elif allowed[1] is None:
        console.print("note: the answers do not rule out more dimensions; frft report says more")
    return validation.smallest_good(tested)


def _of_kind(kind: Kind) -> str:
    return "" if kind is TRIPLET else f", {kind.description}"
