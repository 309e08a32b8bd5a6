"""The answers that a command analyses: the options that name them, and their loading."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Argument, Option

from frft_engine.answers import read
from frft_engine.answers.kinds.two_options import PAIR
from frft_engine.answers.read import cells
from frft_engine.answers.read.request import Request
from frft_engine.answers.table import Answers
from frft_engine.api.features import read_features
from frft_engine.api.inputs import with_features
from frft_engine.api.sorter import Sorter
from frft_engine.cli.terminal import console, printable
from frft_engine.common import checks
from frft_engine.common.errors import InputError
from frft_engine.models.features import Features
from frft_engine.storage.homes import Home, read_saved
from frft_engine.study.setup import Study

COLUMNS = "Columns of any other table, by title or by position from 1"

File = Annotated[
    str,
    Argument(help="A file, folder or zip of answers; a snapshot; a study's file or address."),
]
MoreFiles = Annotated[list[str] | None, Argument(help="More files of answers, to read with it.")]
Dim = Annotated[
    str | None,
    Option(help="A number of dimensions, or auto.", show_default="a session's own, or auto"),
]
Exclude = Annotated[
    list[str] | None, Option(help="Leave these participants out; repeat it, or use commas.")
]
Seed = Annotated[int, Option(help="For the random starts of the map.")]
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
Column = Annotated[str | None, Option(metavar="COLUMN", rich_help_panel=COLUMNS)]
Winner = Annotated[
    str | None,
    Option(
        metavar="COLUMN",
        help="What was chosen: the winner, the odd one, or the picks in a list or in A,B.",
        rich_help_panel=COLUMNS,
    ),
]
Options = Annotated[
    str | None,
    Option(
        metavar="A,B,...",
        help="What there was to choose from: several columns, or one that holds a list.",
        rich_help_panel=COLUMNS,
    ),
]
Choices = Annotated[
    str | None,
    Option(
        metavar="LEFT,RIGHT",
        help="What the winner column holds, if it names a place: 0,1 or f,j or 1,2,3.",
        rich_help_panel=COLUMNS,
    ),
]


class Source(NamedTuple):
    answers: Answers
    excluded: set[str]
    dim: int | None  # None to choose it from the answers
    study: Study | None
    features: Features | None
    files: list[Path]  # those of answers, which may have been found in a folder


def request_of(
    columns: dict[str, str], choices: str | None, question: str | None, picks: int | None
) -> Request:
    if question == PAIR.name:
        raise InputError(
            "answers about pairs give an order, not a map; frft ask --answers takes them"
        )
    return Request.checked(columns, choices.split(",") if choices else None, question, picks)


def named_participants(exclude: list[str], known: set[str], place: str) -> set[str]:
    """Those of `--exclude`. An id may itself hold a comma."""
    found = set()
    for names in exclude:
        for name in [names] if names in known else map(str.strip, names.split(",")):
            if name not in known:
                raise InputError(f"{place} has no participant {name!r} to exclude")
            found.add(name)
    return found


def load(
    homes: Sequence[Home],
    request: Request,
    encoding: str | None,
    features: Path | None,
    dim: str | None,
    exclude: list[str],
) -> Source:
    if dim not in (None, "auto") and not (dim and dim.isdecimal() and len(dim) < 10):
        raise InputError(f"--dim must be a whole number or auto, not {dim!r}")
    path, study = homes[0], _study_among(homes)
    account, files = list[str](), list[Path]()
    if study:
        session = study.session
        if isinstance(session, Sorter):
            raise InputError(
                f"{path} is a sort, and has no map; frft status and frft export give its order"
            )
        answers, excluded, own_dim = session.answers(), set(session.excluded), session.dim
        described = study.engine.state.roster.features
        for name, own in ("question", answers.question), ("picks", answers.picks):
            if getattr(request, name) not in (None, own):
                raise InputError(f"{path} has {name} {own}; leave --{name} out")
    else:
        answers, account, files = read.read(list(map(str, homes)), request, encoding)
        excluded, own_dim, described = set(), None, None
    if features:
        if not study and cells.suffix(features) == ".npy" and isinstance(answers.items[0], str):
            raise InputError(
                f"{path} names its items, and {features} does not say which row is whose; "
                'save the features as a CSV with a column "item"'
            )
        answers, described = with_features(answers, read_features(features, encoding))
    excluded |= named_participants(exclude, set(answers.participants), str(path))
    if not len(answers.without(excluded)):
        raise InputError(f"{path} has no answers left to fit")
    if dim is None or dim == "auto":
        chosen = None if dim else own_dim
    else:
        chosen = checks.dimension(int(dim), len(answers.items))
    for line in account:
        console.print(printable(line))
    return Source(answers, excluded, chosen, study, described, files)


def _study_among(homes: Sequence[Home]) -> Study | None:
    for home in homes:
        if engine := read_saved(home):
            if len(homes) > 1:
                raise InputError(
                    f"{home} is a study, and is read alone; frft export writes its answers.csv"
                )
            return Study.of(home, engine)
    return None
