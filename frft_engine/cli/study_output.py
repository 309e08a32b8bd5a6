"""`frft status`, `frft export` and `frft copy`. They only read, so a server can stay up."""

import json
import re
import tempfile
from collections.abc import Container
from dataclasses import astuple
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from frft_engine.answers.kinds.ordering import PAIR
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.write import check_output, make_folder, with_bom, write_whole
from frft_engine.api.values import Rank
from frft_engine.cli.options import AsJson, Bom, Name
from frft_engine.cli.terminal import console, print_notes, printable, stages
from frft_engine.common.errors import InputError
from frft_engine.common.wording import counted
from frft_engine.report import summary
from frft_engine.report.summary import dimensions
from frft_engine.storage import homes
from frft_engine.storage.homes import Home, homes_of
from frft_engine.study import downloads
from frft_engine.study.setup import Study
from frft_engine.study.status import NO_MAP_YET
from frft_engine.study.status import status as status_of

RANKS_SHOWN, PEOPLE_SHOWN = 50, 10
BACKUP = "backup.frft"

Saved = Annotated[str, Argument(help="A study file, a snapshot, or a postgresql:// address.")]


def status(
    study: Saved,
    as_json: AsJson = False,
    name: Name = None,
) -> None:
    """Where a study stands."""
    opened = _read(*homes_of(study, name=name))
    with stages() as begin:
        begin("fitting")
        found = status_of(opened)
    if as_json:
        typer.echo(json.dumps(found, indent=2))
        return
    people, stop = found["participants"], found["stop_reason"]
    tally = (
        f"{sum(bool(p[key]) for p in people)} {word}"
        for key, word in (("completed", "finished"), ("flags", "flagged"), ("excluded", "excluded"))
    )
    work = f"in {dimensions(found['dim'])}" if "dim" in found else "to sort"
    still_open = counted(found["open_questions"], "question")
    lines = [
        f"{opened.home}: {found['items']:,} items {work}, {found['strategy']}, "
        + (f"stopped ({stop})" if stop else found["admission"]),
        f"answers: {found['answers_given']:,}, with {still_open} open",
        f"  {summary.answers_used(found)}",
        f"participants: {len(people):,} ({', '.join(tally)})",
    ]
    if judged := [person for person in people if person["standing"]]:
        lines.append(f"  {printable(summary.standings(judged))}")
    if found["budget"]:
        lines.append(f"budget: {found['spent']:,} of {found['budget']:,} spent")
    for unshown in found["unshown"]:
        seers = counted(unshown["participants"], "participant")
        lines.append(f"could not be shown to {seers}: {printable(unshown['item'])}")
    if (kind := opened.engine.kind).name not in (TRIPLET.name, PAIR.name):
        lines.insert(1, f"question: {kind.description}")
    if found["retired"]:
        lines.append(f"retired: {printable(', '.join(found['retired']))}")
    if found["last_answer"]:
        lines.append(f"last answer: {found['last_answer']}")
    if found["stop_explained"]:
        lines.append(f"stopped: {found['stop_explained']}")
    if found.get("holdout_accuracy"):
        lines.append(summary.held_out_accuracy(found))
    if NO_MAP_YET in found["summary"]:
        lines.append(NO_MAP_YET)
    if left := found.get("questions_left"):
        lines.append(f"questions left: about {left:,}")
    if "order" in found:
        if (tau := found["estimated_tau"]) is not None:
            of = f"the true first {found['top']:,}" if found["top"] else "the true order"
            lines.append(f"estimated Kendall's tau with {of}: {tau:.3f}")
            lines += _habit_lines(people)
        lines += order_lines(
            [Rank(**row) for row in found["order"]], left, found["top"], found["retired"]
        )
    typer.echo("\n".join(lines))


def _habit_lines(people: list[dict[str, Any]]) -> list[str]:
    """How the judges of a sort answer, the least careful first."""
    people = [person for person in people if person.get("noise") is not None]
    people.sort(key=lambda person: (-person["lapse"], -person["noise"]))
    lines = [
        f"  {printable(person['participant'])}: noise {person['noise']:.2f}, "
        f"lapse {person['lapse']:.2f}, lean to the first {round(person['lean'], 2) + 0.0:.2f}"
        for person in people[:PEOPLE_SHOWN]
    ]
    if len(people) > PEOPLE_SHOWN:
        lines.append(f"  and {len(people) - PEOPLE_SHOWN:,} more; frft export writes them all")
    return ["errors of the participants:", *lines] if lines else []


def order_lines(
    ranks: list[Rank], questions_left: int | None, top: int | None, retired: Container[str]
) -> list[str]:
    title = "order" if questions_left == 0 else "best guess at the order so far"
    if top:
        title += f" (the first {top:,})"
    shown = min(top or RANKS_SHOWN, RANKS_SHOWN)
    if ranks[0].low:
        title += ", with the ranks that an item may well have"
    lines = [f"{title}:"]
    for item, rank, low, high in map(astuple, ranks[:shown]):
        interval = "" if low == high else f"  ({low} to {high})"
        mark = "  retired" if str(item) in retired else ""
        lines.append(f"{rank:>4}  {printable(str(item))}{interval}{mark}")
    if len(ranks) > shown:
        lines.append(f"      and {len(ranks) - shown:,} more; frft export writes them all")
    return lines


def export(
    study: Saved,
    out: Annotated[
        Path | None, Option("--out", "-o", help="The folder to write.", show_default="STUDY-export")
    ] = None,
    name: Name = None,
    bom: Bom = False,
) -> None:
    """Write answers, participants, payments, the map or order, a snapshot, and a backup."""
    opened = _read(*homes_of(study, name=name))
    out = out or _usual_folder(opened.home)
    files = downloads.exports(opened)
    make_folder(out)
    for file in (*files, BACKUP):
        check_output(out / file, opened.home)
    if (out / f"{BACKUP}-wal").exists():
        raise InputError(
            f"{out / BACKUP} has been used as a study itself; export to another folder"
        )
    with tempfile.TemporaryDirectory() as scratch:
        homes.create(Path(scratch, BACKUP), opened.engine.record()).close()
        write_whole(out / BACKUP, Path(scratch, BACKUP).read_bytes())
    with stages(len(files)) as begin:
        for file, content in files.items():
            begin(file)
            write_whole(out / file, with_bom(content(), bom and file.endswith(".csv")))
    print_notes(downloads.notes(opened))
    console.print(f"Wrote {', '.join(files)} and {BACKUP} to {out}")


def _usual_folder(home: Home) -> Path:
    if isinstance(home, Path):
        return home.with_name(f"{home.stem}-export")
    return Path(re.sub(r"[^\w-]", "_", home.name) + "-export")


def copy(
    study: Saved,
    to: Annotated[str, Argument(help="A new study file, or a postgresql:// address.")],
    name: Name = None,
) -> None:
    """Copy a study, whole: from a file into a database, back, or to another name."""
    source, target = homes_of(study, to, name=name)
    with stages(2) as begin:
        begin("reading")
        opened = _read(source)
        begin("writing")
        opened.copy_to(target)
    answers = counted(len(opened.session.answers().rows), "answer")
    console.print(f"Copied {source} to {target}, with {answers}")


def _read(home: Home) -> Study:
    if engine := homes.read_saved(home):
        return Study.of(home, engine)
    raise InputError(
        f"{home} is no study file or snapshot" if homes.exists(home) else f"there is no {home}"
    )
