"""`frft rank`: scores and ranks with their intervals, from a file of comparisons."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from rich.console import Console
from rich.table import Table
from typer import Option

from frft_engine.answers.kinds.ordering import PAIR
from frft_engine.answers.write import check_output, with_bom, write_whole
from frft_engine.api.rank import ranking_of, rankings_by, require_an_order
from frft_engine.api.ranking import Ranking
from frft_engine.cli.options import Bom, Unit, with_groups
from frft_engine.cli.source import FeatureFile, File, MoreFiles, SourceOptions, load
from frft_engine.cli.terminal import console, print_notes, printable, stages
from frft_engine.common import checks
from frft_engine.common.errors import InputError
from frft_engine.common.wording import listed
from frft_engine.evaluation.coverage import remarks
from frft_engine.models.orders.units import DEVIATIONS, UNITS
from frft_engine.report import tables
from frft_engine.report.file_types import FIGURE_SUFFIXES, check_table_name
from frft_engine.report.order_text import NOTABLE_LEAN
from frft_engine.storage.homes import homes_of

ROWS_SHOWN = 100  # on a terminal, in all


@with_groups
def rank(
    file: File,
    out: Annotated[
        list[Path] | None,
        Option(
            "--out",
            "-o",
            help="A CSV to write; or a figure: .svg, .png or .pdf. Repeatable.",
            show_default="standard output",
        ),
    ] = None,
    by: Annotated[
        str | None,
        Option(metavar="TITLE", help="Rank by itself each scene or topic of this column."),
    ] = None,
    unit: Unit = DEVIATIONS,
    *,
    options: SourceOptions,
    features: FeatureFile = None,
    bom: Bom = False,
    more: MoreFiles = None,
) -> None:
    """Turn comparisons into a ranking: each item's score and rank, with 95% intervals.

    Into a file or a pipe it writes CSV. frft report says more, and judges the participants.
    """
    homes = homes_of(file, *more or [], name=options.name)
    unit = checks.one_of("--unit", unit.lower(), tuple(UNITS))
    for path in out or []:
        check_output(path, *homes, features, options.items)
        if path.suffix.lower() in FIGURE_SUFFIXES:
            checks.require_extra("plot", "matplotlib", "PIL")
        elif path.suffix.lower() in (".html", ".htm", ".json"):
            raise InputError(f"for a page or JSON, use frft report -o {path}")
        else:
            check_table_name(path)
    with stages() as begin:
        begin("reading")
        (source,) = load([homes], options, features, usual=PAIR.name)
        for path in out or []:
            check_output(path, *source.files)
        answers = source.answers.without(source.excluded)
        require_an_order(
            answers, "Use frft embed; or, if they are pairs after all, give --question pair"
        )
        print_notes(remarks(answers))
        begin("fitting")
        rankings = (
            rankings_by(by, answers, source.features)
            if by
            else {"": ranking_of(answers, source.features)}
        )
    for label, ranking in rankings.items():
        print_notes(f"in {by} {label!r}, {note}" if by else note for note in _notes(ranking))
    if not by and rankings[""].groups.max() > 1 and answers.label_titles:
        print_notes([f"to rank by a column, give --by: there are {listed(answers.label_titles)}"])
    panels = {label: ranking.table(unit) for label, ranking in rankings.items()}
    content = with_bom(tables.scores_csv(panels, by).encode(errors="replace"), bom)
    for path in out or []:
        if path.suffix.lower() in FIGURE_SUFFIXES:
            from frft_engine.report.order_figure import write_figure

            print_notes(write_figure(path, panels, UNITS[unit], {}))
        else:
            write_whole(path, content)
        console.print(f"Wrote {path}")
    if sys.stdout.isatty():
        _print_tables(panels)
    elif not out:
        sys.stdout.buffer.write(content)
    reliabilities = sorted(f"{ranking.reliability:.2f}" for ranking in rankings.values())
    span = " to ".join(dict.fromkeys([reliabilities[0], reliabilities[-1]]))
    console.print(f"Scores are in {UNITS[unit]}. Scale separation reliability: {span}")


def _notes(ranking: Ranking) -> list[str]:
    if abs(ranking.lean) < NOTABLE_LEAN * ranking.noise:
        return list(ranking.notes)
    side = "to" if ranking.lean > 0 else "away from"
    lean = f"the answers lean {side} the option shown first (the left), by {abs(ranking.lean):.2f}"
    return [*ranking.notes, f"{lean} standard deviations; the scores allow for that"]


def _print_tables(panels: Mapping[str, tables.Items]) -> None:
    screen = Console(markup=False, emoji=False, highlight=False)
    most = max(ROWS_SHOWN // len(panels), 3)
    for label, rows in panels.items():
        rest = (
            f"and {len(rows) - most:,} more; -o FILE.csv writes them all" if rows[most:] else None
        )
        table = Table(
            title=printable(label),
            caption=rest,
            box=None,
            title_justify="left",
            caption_justify="left",
        )
        for title in "rank", "item", "score", "95% interval", "likely ranks", "answers":
            table.add_column(title, justify="left" if title == "item" else "right")
        for at, row in enumerate(rows[:most]):
            if at and row["group"] != rows[at - 1]["group"]:
                table.add_row("", f"(group {row['group']})")
            table.add_row(
                str(row["rank"]),
                printable(str(row["item"])),
                f"{row['score']:.2f}",
                f"{row['score_low']:.2f} to {row['score_high']:.2f}",
                " to ".join(dict.fromkeys(str(row[end]) for end in ("rank_low", "rank_high"))),
                f"{row['answers']:,}",
            )
        screen.print(table)
