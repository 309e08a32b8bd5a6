"""The options of the commands that start or resume a study, and opening the one they describe."""

import re
import sys
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from frft_engine.answers.read.item_lists import UnclearList
from frft_engine.api.features import read_features
from frft_engine.api.inputs import refuse_misread
from frft_engine.cli import own_sorts
from frft_engine.cli.options import OPTIONS_HELP, Name, Picks, given, parse_dim, setting_option
from frft_engine.cli.source import TableOptions
from frft_engine.cli.terminal import console, printable, stages
from frft_engine.common import progress
from frft_engine.common.errors import InputError
from frft_engine.storage.homes import Home, exists, homes_of, read_saved
from frft_engine.study.changes import Changes
from frft_engine.study.design import read_design
from frft_engine.study.setup import FIXED, Earlier, Study, open_study
from frft_engine.study.stimuli import TEXT, Stimuli, read_stimuli, swatches

DESIGN = "Design (remembered by the study)"  # a panel of the help

StudyHome = Annotated[
    str, Argument(help="The study file, or a postgresql:// address. A new study is made there.")
]
ITEMS = "A folder of pictures, sounds, videos or documents; or a text or CSV list."
Documents = Annotated[
    bool,
    Option(
        "--documents", help="Take every .txt, .md and .pdf as an item, even among many pictures."
    ),
]
Shared = Annotated[
    bool,
    Option("--shared", help="Let other processes write to the file too. A database always does."),
]


@dataclass(frozen=True, kw_only=True)
class StudyOptions:
    """The items, the kind of question and the earlier answers that a study is given."""

    items: Annotated[Path | None, Option(help=ITEMS)] = None
    documents: Documents = False
    demo: Annotated[bool, Option("--demo", help="Use 24 colour swatches as the items.")] = False
    update_items: Annotated[
        bool,
        Option(
            "--update-items", help="Add the items that are new, and retire those that are gone."
        ),
    ] = False
    features: Annotated[
        Path | None, Option(help="A table keyed by item, or a .npy in the order of the items.")
    ] = None
    answers: Annotated[
        str | None,
        Option(help="Earlier answers to start from: a file of them, a snapshot or a study."),
    ] = None
    question: Annotated[
        str | None,
        Option(
            help="triplet, odd_one_out and pick learn a map; pair, list and best_worst an order.",
            show_default="triplet; pair with --top, --ties or a sort",
        ),
    ] = None
    options: Annotated[
        str | None,
        Option(
            metavar="NUMBER",
            help=f"{OPTIONS_HELP} Anything but a number is taken as --options-column.",
        ),
    ] = None
    picks: Picks = None
    top: Annotated[int | None, setting_option("top")] = None
    dim: Annotated[str | None, setting_option("dim", default="auto")] = None
    strategy: Annotated[
        str | None,
        Option(
            help="What picks the questions. For pairs, a sort's name, or module:name of your own.",
            show_default="bayes",
        ),
    ] = None
    sort: Annotated[str | None, setting_option("sort")] = None
    seed: Annotated[int | None, setting_option("seed")] = None
    design: Annotated[
        Path | None, Option(help="A TOML file with the design. Flags override it.")
    ] = None
    name: Name = None
    shared: Shared = False
    table: TableOptions

    def open(self, study: str, **flags: Any) -> Study:
        """Start or resume the study. `flags` are further settings, None where not given."""
        home, *pilots = homes_of(study, *filter(None, [self.answers]), name=self.name)
        count, table = self._count_and_table()
        stimuli, encoding = self._stimuli(home), table.encoding
        flags |= {name: getattr(self, name) for name in FIXED}
        flags |= {"options": count, "dim": parse_dim(self.dim), "top": self.top}
        settings = (read_design(self.design, encoding) if self.design else {}) | given(**flags)
        own_sort = next(iter(own_sorts.imported(self.strategy, self.sort).values()), None)
        with stages() as begin:
            begin("reading")
            earlier = _earlier(pilots[0], table, settings, stimuli) if pilots else None
            features = read_features(self.features, encoding) if self.features else None
        with progress.listening(console.print):
            return open_study(
                home,
                stimuli,
                settings,
                earlier=earlier,
                features=features,
                agree=self._agrees,
                shared=self.shared,
                own_sort=own_sort,
            )

    def _count_and_table(self) -> tuple[int | None, TableOptions]:
        """--options is the number of options if it is a number, and else names columns."""
        count, table = None, self.table
        if self.options is not None:
            if re.fullmatch(r"\s*[+-]?[0-9]{1,20}\s*", self.options):
                count = int(self.options)
            elif self.answers and table.options_column is None:
                table = replace(table, options_column=self.options)
            else:
                raise InputError(f"--options must be a whole number, not {self.options!r}")
        if not self.answers and (named := [*given(**vars(table) | {"encoding": None})]):
            flag = named[0].replace("_", "-")
            raise InputError(f"--{flag} says how to read the file of --answers; give that too")
        return count, table

    def _stimuli(self, home: Home) -> Stimuli | None:
        if not self.items:
            if self.documents:
                raise InputError(
                    "--documents says how to read the folder of --items; give that too"
                )
            return swatches() if self.demo else None
        if self.demo:
            raise InputError("give --items or --demo, not both")

        def read_stored() -> Stimuli | None:
            return Study.read(home).stimuli if exists(home) else None

        try:
            before = read_stored() if self.items.is_dir() else None
            return read_stimuli(self.items, self.table.encoding, before, self.documents)
        except UnclearList as error:
            # The study may have begun with this very list, when only its names were read.
            stored = read_stored()
            if self.update_items or not stored or stored.kind != TEXT or stored.texts:
                raise
            warnings.warn(f"{error}. {home} goes on showing the names that it has", stacklevel=2)
            return None

    def _agrees(self, changes: Changes) -> bool:
        if self.update_items or not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
            return self.update_items
        offer = "Add the new ones and retire the missing ones? Every answer is kept."
        return typer.confirm(f"The items have changed: {changes}. {offer}")


def _earlier(
    place: Home, table: TableOptions, settings: dict[str, Any], stimuli: Stimuli | None
) -> Earlier:
    """Read them before the study is opened: if it is the same file, this would drop its locks."""
    if engine := read_saved(place):
        return Earlier(place, engine.answers())
    try:
        items = stimuli.names if stimuli else ()
        question = settings.get("question")
        reading = table.read([place], question, settings.get("picks"), items)
        refuse_misread(answers := reading.answers, str(place), reading.columns, question)
    except InputError as error:
        raise InputError(_with_long_spellings(str(error))) from None
    for note in map(_with_long_spellings, answers.notes):
        warnings.warn(printable(note if str(place) in note else f"{place}: {note}"), stacklevel=2)
    return Earlier(place, answers)


def _with_long_spellings(advice: str) -> str:
    """The reader advises --participant and --options, which may mean other things for a study."""
    return re.sub(r"--(participant|options)(?![\w-])", r"--\1-column", advice)
