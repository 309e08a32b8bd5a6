"""`frft embed`: fit a map to answers, and write its coordinates."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.write import check_output, embedding_csv, with_bom, write_whole
from frft_engine.api import fits
from frft_engine.api.fit_result import Fit
from frft_engine.cli.options import Bom, with_groups
from frft_engine.cli.source import FeatureFile, File, Individual, MapOptions, MoreFiles, load
from frft_engine.cli.terminal import console, print_notes, stages
from frft_engine.common.errors import InputError
from frft_engine.common.wording import counted
from frft_engine.evaluation import validation
from frft_engine.evaluation.coverage import remarks
from frft_engine.models.maps.canonical import canonical
from frft_engine.models.maps.data import Data
from frft_engine.report.summary import dimensions
from frft_engine.storage.homes import homes_of


@with_groups
def embed(
    file: File,
    out: Annotated[
        Path | None, Option("--out", "-o", help="The CSV to write.", show_default="standard output")
    ] = None,
    *,
    options: MapOptions,
    features: FeatureFile = None,
    individual: Individual = False,
    method: Annotated[str, Option(help="auto, soe or noise_aware.")] = "auto",
    bom: Bom = False,
    more: MoreFiles = None,
) -> None:
    """Turn answers into coordinates: a CSV with the columns item, x1, x2, ...

    With --individual the first column is participant, which is empty for the common map.
    """
    homes = homes_of(file, *more or [], name=options.name)
    if out:
        check_output(out, *homes, features, options.items)
    with stages() as begin:
        begin("reading")
        (source,) = load([homes], options, features)
        if source.is_order:
            raise InputError(
                f"{source.home} has {source.answers.kind.description} answers, which give an order "
                "and not a map; use frft rank. If they have a head, name its column with --head"
            )
        if out:
            check_output(out, *source.files)
        answers = source.answers.without(source.excluded)
        data = Data.from_answers(answers, source.features)
        kind = "" if data.kind is TRIPLET else f", {data.kind.description}"
        console.print(f"{counted(len(answers), 'answer')} about {data.n:,} items{kind}")
        print_notes(remarks(answers, source.features is not None))
        fits.check_options(data, options.seed, method, individual)
        begin("fitting" if source.dim else "trying dimensions")
        dim = source.dim or _dimension(data)
        found = fits.estimate_map(canonical(data), dim, options.seed, method, individual)
    points, own_maps = found.points, None
    if individual:
        fit = Fit(found, fits.beliefs_of(found, data), data, answers.items, data.rows[:0])
        own_maps = {who: fit.embedding_of(who) for who in fit.participants}
    content = with_bom(embedding_csv(answers.items, points, own_maps), bom)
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
