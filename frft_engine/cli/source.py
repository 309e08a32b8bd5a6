"""Where a command's answers come from: the options that describe their files, and the loading."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from typer import Argument, Option

from frft_engine.answers import read
from frft_engine.answers.kinds import order_kinds
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.read import cells
from frft_engine.answers.read.item_lists import read_items
from frft_engine.answers.read.request import Request
from frft_engine.answers.table import Answers, informative, with_items
from frft_engine.api.base import wrap
from frft_engine.api.features import read_features
from frft_engine.api.inputs import refuse_misread, with_features
from frft_engine.api.session import Session
from frft_engine.api.sorter import Sorter
from frft_engine.cli.options import Name, given, parse_dim
from frft_engine.cli.terminal import console, printable
from frft_engine.common import checks
from frft_engine.common.errors import InputError
from frft_engine.engine import Engine
from frft_engine.models.features import Features
from frft_engine.storage.homes import Home, read_saved

COLUMNS = "Columns of a table of answers, by title or by position from 1"

File = Annotated[
    str,
    Argument(help="A file, folder or zip of answers; a snapshot; a study's file or address."),
]
MoreFiles = Annotated[list[str] | None, Argument(help="More files of answers, to read with it.")]
FeatureFile = Annotated[
    Path | None,
    Option(
        help="A table keyed by item, or a .npy with a row per index.", show_default="a session's"
    ),
]
Individual = Annotated[bool, Option("--individual", help="Fit a map for each participant too.")]


def _column(text: str, *spellings: str, metavar: str = "COLUMN") -> Any:
    return Option(*spellings, help=text, metavar=metavar, rich_help_panel=COLUMNS)


@dataclass(frozen=True)
class TableOptions:
    """How to read files of answers. Every command that reads them takes these."""

    head: Annotated[str | None, _column("What the options were compared with.")] = None
    winner: Annotated[
        str | None,
        _column("What was chosen: the winner, the odd one, or the picks in a list or in A,B."),
    ] = None
    loser: Annotated[str | None, _column("What was not chosen.")] = None
    left: Annotated[str | None, _column("The option shown first.")] = None
    right: Annotated[str | None, _column("The option shown second.")] = None
    options_column: Annotated[
        str | None,
        _column(
            "What there was to choose from: several columns, or one that holds a list.",
            "--options-column",
            "--options",
            metavar="A,B,...",
        ),
    ] = None
    participant_column: Annotated[
        str | None, _column("Who answered.", "--participant-column", "--participant")
    ] = None
    role: Annotated[str | None, _column("What marks practice and attention checks.")] = None
    seconds: Annotated[str | None, _column("The response time.")] = None
    count: Annotated[
        str | None, _column("How many answers a row stands for. --count= says there is none.")
    ] = None
    choices: Annotated[
        str | None,
        _column(
            "What the winner column holds, if it names a place: 0,1 or f,j or 1,2,3. "
            "For pairs, a third is a tie.",
            metavar="LEFT,RIGHT",
        ),
    ] = None
    missing: Annotated[
        str | None,
        _column("The words that stand for no item. --missing= says there are none.", metavar="A,B"),
    ] = None
    encoding: Annotated[
        str | None,
        Option(
            help="That of the files to read, such as cp1251 or cp932.",
            show_default="UTF-8, or else Windows-1252",
        ),
    ] = None

    def read(
        self,
        files: Sequence[Home],
        question: str | None,
        picks: int | None,
        items: Sequence[str] = (),
        usual: str = TRIPLET.name,
    ) -> read.Read:
        request = self.request(question, picks)._replace(usual=usual)
        return read.read(list(map(str, files)), request, self.encoding, items)

    def request(self, question: str | None, picks: int | None) -> Request:
        named = given(**asdict(self) | dict.fromkeys(("choices", "missing", "encoding")))
        columns = {name.removesuffix("_column"): value for name, value in named.items()}
        choices = self.choices.split(",") if self.choices else None
        missing = None
        if self.missing is not None:
            missing = [word.strip() for word in self.missing.split(",") if word.strip()]
        return Request.checked(columns, choices, question, picks, missing)


@dataclass(frozen=True, kw_only=True)
class SourceOptions:
    """The options of the commands that fit answers: rank, embed, report and compare."""

    question: Annotated[
        str | None,
        Option(
            help="For a map: triplet, odd_one_out or pick. For an order: pair, list or best_worst.",
            show_default="as the file's titles say",
        ),
    ] = None
    picks: Annotated[
        int | None, Option(help="For pick and list: how many of a row's options were picked.")
    ] = None
    items: Annotated[
        Path | None, Option(help="For a file of indexes: the items' names, in their order.")
    ] = None
    exclude: Annotated[
        list[str] | None, Option(help="Leave these participants out; repeat it, or use commas.")
    ] = None
    name: Name = None
    table: TableOptions


@dataclass(frozen=True, kw_only=True)
class MapOptions(SourceOptions):
    """With those for a map."""

    dim: Annotated[
        str | None,
        Option(help="A number of dimensions, or auto.", show_default="a session's own, or auto"),
    ] = None
    seed: Annotated[int, Option(help="Decides everything random.")] = 0


class Source(NamedTuple):
    """The answers to fit, and what else their files or their study say."""

    home: Home  # the first, if there are several files
    answers: Answers
    excluded: set[str]
    dim: int | None = None  # None to choose it from the answers
    engine: Engine | None = None  # of the study or snapshot; None for files of answers
    features: Features | None = None
    files: Sequence[Path] = ()  # those of answers, which may have been found in a folder
    account: Sequence[str] = ()  # of how they were read
    columns: Sequence[str] = ()  # those that hold an answer's row
    indexes: Sequence[int] = ()  # what the files call the items, if --items has named those

    @property
    def is_order(self) -> bool:
        return self.answers.question in order_kinds()


def load(
    groups: Sequence[Sequence[Home]],
    options: SourceOptions,
    features: Path | None = None,
    usual: str = TRIPLET.name,
) -> list[Source]:
    """A source for each group of homes, which is one study or some files of answers.

    `usual` is the kind of question to expect where neither the options nor the titles say.
    """
    dim = parse_dim(options.dim) if isinstance(options, MapOptions) else None
    found = [_read(homes, options, usual) for homes in groups]
    named, sources = _named_participants(options.exclude or [], found), []
    for source in found:
        if options.items:
            source = _with_names(source, options.items, options.table.encoding)
        if features:
            source = _with_features(source, features, options.table.encoding)
        source = source._replace(excluded=source.excluded | named)
        if not informative(kept := source.answers.without(source.excluded)).any():
            raise InputError(f"{source.home} has no answers left to fit")
        if dim is not None and source.is_order:
            raise InputError(
                f"{source.home} gives an order, which has no dimensions; leave --dim out"
            )
        if dim is not None:
            chosen = None if dim == "auto" else checks.dimension(dim, len(kept.items))
            source = source._replace(dim=chosen)
        for line in source.account:  # only now, so that a bad option gets a message of one line
            console.print(printable(line))
        if not source.engine:
            refuse_misread(kept, str(source.home), source.columns, options.question)
        sources.append(source)
    return sources


def _read(homes: Sequence[Home], options: SourceOptions, usual: str) -> Source:
    for home in homes:
        if engine := read_saved(home):
            if len(homes) > 1:
                raise InputError(
                    f"{home} is a study, and is read alone; frft export writes its answers.csv"
                )
            return _of_study(engine, home, options)
    found = options.table.read(homes, options.question, options.picks, usual=usual)
    answers, account, files, columns = found
    return Source(homes[0], answers, set(), files=files, account=account, columns=columns)


def _named_participants(exclude: list[str], sources: list[Source]) -> set[str]:
    """The participants that --exclude names. An id may itself hold a comma."""
    known, found = {name for each in sources for name in each.answers.participants}, set()
    for names in exclude:
        for name in [names] if names in known else map(str.strip, names.split(",")):
            if name not in known:
                place = " with ".join(str(each.home) for each in sources)
                raise InputError(f"{place} has no participant {name!r} to exclude")
            found.add(name)
    return found


def _of_study(engine: Engine, home: Home, options: SourceOptions) -> Source:
    for name, own in ("question", engine.kind.name), ("picks", engine.kind.picks):
        if getattr(options, name) not in (None, own):
            raise InputError(f"{home} has {name} {own}; leave --{name} out")
    is_order = engine.kind.name in order_kinds()
    session = wrap(Sorter, engine) if is_order else wrap(Session, engine)
    dim, features = getattr(session, "dim", None), engine.roster.features
    return Source(home, session.answers(), set(session.excluded), dim, engine, features)


def _with_names(source: Source, file: Path, encoding: str | None) -> Source:
    """The indexes count from 0, or from 1 if the last is the number of names."""
    names, answers = list(read_items(file, encoding)), source.answers
    if isinstance(answers.items[0], str):
        raise InputError(f"{source.home} names its items already; leave --items out")
    low, high = min(answers.items), max(answers.items)
    first = 1 if low > 0 and high == len(names) else 0
    if low < 0 or high - first >= len(names):
        raise InputError(
            f"{source.home} has the items {low} to {high}, and {file} {len(names):,} names"
        )
    if low > 0 and not first:
        raise InputError(
            f"{source.home} has the items {low} to {high}, which may count from 0 or from 1 among "
            f"the {len(names):,} names of {file}; if from 1, end that list with item {high}"
        )
    if source.features and len(names) != len(answers.items):
        raise InputError(
            f"{source.home} has {len(answers.items):,} items, and {file} {len(names):,} names"
        )
    answers = with_items(answers, names, np.array(answers.items) - first)
    return source._replace(answers=answers, indexes=range(first, first + len(names)))


def _with_features(source: Source, file: Path, encoding: str | None) -> Source:
    is_named = not (source.engine or source.indexes) and isinstance(source.answers.items[0], str)
    if is_named and cells.suffix(file) == ".npy":
        raise InputError(
            f"{source.home} names its items, and {file} does not say which row is whose; "
            'save the features as a CSV with a column "item"'
        )
    table, names = read_features(file, encoding), source.answers.items
    name_of = dict(zip(map(str, source.indexes), names, strict=False))
    if {*table.labels} <= name_of.keys() and {*table.labels} != {*names}:  # it has the indexes
        table = replace(table, labels=tuple(map(name_of.__getitem__, table.labels)))
    answers, features = with_features(source.answers, table)
    return source._replace(answers=answers, features=features)
