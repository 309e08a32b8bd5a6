"""`frft questions` and `frft import`: a wave goes out as a file, and its answers come in."""

import json
from collections import Counter
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from frft_engine.answers.table import CHECK
from frft_engine.answers.write import check_output, csv_bytes, with_bom, write_whole
from frft_engine.api.importing import import_answers
from frft_engine.cli.options import Bom, Name, setting_option, with_groups
from frft_engine.cli.source import TableOptions
from frft_engine.cli.study_options import DESIGN, Shared, StudyHome, StudyOptions
from frft_engine.cli.terminal import console, stages
from frft_engine.common.errors import InputError
from frft_engine.common.wording import counted
from frft_engine.engine import Asked, imports
from frft_engine.engine import waves as engine_waves
from frft_engine.storage import homes
from frft_engine.strategies import registry
from frft_engine.study import waves
from frft_engine.study.design import USUAL_QUOTA
from frft_engine.study.setup import MAP_DEFAULTS, Study


def _design(text: str, default: str | bool = False) -> Any:
    return Option(help=text, show_default=default, rich_help_panel=DESIGN)


@with_groups
def questions(
    study: StudyHome,
    *,
    out: Annotated[Path, Option("--out", "-o", help="The file to write: CSV, or .json.")],
    participants: Annotated[
        int | None, Option(help="How many lists to make, one for each.")
    ] = None,
    wave: Annotated[
        int | None, Option(help="Write this earlier wave again, and make none.")
    ] = None,
    setup: StudyOptions,
    quota: Annotated[
        int | None, _design("Questions per list, practice aside.", str(USUAL_QUOTA))
    ] = None,
    practice: Annotated[int | None, _design("Questions that do not count, at its start.")] = None,
    validation: Annotated[int | None, _design("Questions that every list has.")] = None,
    checks: Annotated[int | None, _design("Attention checks per list.")] = None,
    holdout: Annotated[
        float | None, setting_option("holdout", DESIGN, MAP_DEFAULTS["holdout"])
    ] = None,
    budget: Annotated[int | None, setting_option("budget", DESIGN)] = None,
    bom: Bom = False,
) -> None:
    """Write a wave of questions to a file, for jsPsych, PsychoPy, Qualtrics or a batch of calls."""
    if (participants is None) == (wave is None):
        raise InputError("give --participants for a new wave, or --wave for an earlier one")
    if out.suffix.lower() not in (".csv", ".json"):
        raise InputError(f"a wave is written as .csv or .json, not as {out}")
    check_output(out, Path(study), setup.items, setup.features, Path(setup.answers or ""))
    if out.exists():  # answers may have been typed into it
        raise InputError(f"{out} exists already; give each wave a file of its own")
    if setup.strategy and registry.plans_sorts(setup.strategy):  # before a study is made with it
        raise InputError(f"{setup.strategy} {engine_waves.ONE_AT_A_TIME}")
    design = {"quota": quota, "practice": practice, "validation": validation, "checks": checks}
    opened = setup.open(study, holdout=holdout, budget=budget, **design)
    engine = opened.engine

    def ask_and_write(lists: list[list[Asked]]) -> list[dict[str, Any]]:
        if lists and lists[0][0].participant in engine.counts.asked:
            raise InputError("another process has just made a wave; try again")
        for question in chain.from_iterable(lists):
            engine.pose(question)
        rows = waves.table(opened, engine_waves.count(engine) if wave is None else wave)
        if out.suffix.lower() == ".json":
            write_whole(out, json.dumps(rows, ensure_ascii=False, indent=1).encode())
        else:
            write_whole(out, with_bom(csv_bytes(list(rows[0]), map(dict.values, rows)), bom))
        return rows

    with opened.session, stages() as begin:
        begin("planning")
        still_out = len(waves.unanswered(engine))
        lists = [] if participants is None else waves.plan(opened, participants)
        rows = engine.transaction(ask_and_write, lists)
    roles, count = Counter(row["role"] for row in rows), rows[-1]["list_number"]
    each = ", ".join(f"{number // count:,} {role}" for role, number in roles.items())
    typer.echo(
        f"Wrote wave {rows[0]['wave']} to {out}: {counted(count, 'list')} of "
        f"{counted(len(rows) // count, 'question')} ({each})."
    )
    if lists and opened.design.checks and not roles[CHECK]:
        console.print("It has no attention checks, since none of the order is sure yet.")
    if lists and still_out:
        console.print(f"Still out from earlier waves: {counted(still_out, 'question')}.")


@with_groups
def import_(
    study: Annotated[str, Argument(help="The study file, or a postgresql:// address.")],
    files: Annotated[
        list[Path] | None, Argument(help="Files, folders or zips of answers; or a study.")
    ] = None,
    *,
    release: Annotated[
        bool, Option("--release", help="Then give up the questions of waves that have no answer.")
    ] = False,
    replace: Annotated[
        bool, Option("--replace", help="Correct answers that are stored, as after wrong --choices.")
    ] = False,
    name: Name = None,
    shared: Shared = False,
    table: TableOptions,
) -> None:
    """Add answers to a study: a wave's, or any others. What it has already is passed over."""
    if not (files or release):
        raise InputError("give the files of answers, or --release")
    [home] = homes.homes_of(study, name=name)
    if any(homes.are_one(file, home) for file in files or () if file.exists()):
        raise InputError(f"{home} is the study itself, and no file of answers")
    given: Any = files
    if files and not files[1:] and (other := homes.read_saved(files[0])):
        given = other.answers()
    opened = Study.of(home, homes.load(home, shared=shared))
    with opened.session:
        engine = opened.engine
        if files:
            with stages() as begin:
                begin("importing")
                request, texts = table.request(None, None), opened.stimuli.texts
                tally = import_answers(engine, given, request, table.encoding, texts, replace)
                engine.transaction(waves.record_finishers, engine, sorted(tally.participants))
            typer.echo(_told(tally))
        if release:
            released = engine.transaction(waves.release_unanswered, engine)
            typer.echo(f"Released {counted(released, 'question')}. Late answers still count.")
        elif still_out := waves.unanswered(engine):
            typer.echo(
                f"Still out: {counted(len(still_out), 'question')}; --release gives them up."
            )


def _told(tally: imports.Tally) -> str:
    text = f"Imported {counted(tally.counted, 'answer')}"
    if tally.participants:
        text += f" from {counted(len(tally.participants), 'participant')}"
    if tally.repeated:
        text += f"; {tally.repeated:,} were stored already"
    if tally.surplus:
        text += f"; {tally.surplus:,} that differ from stored ones count only with --replace"
    return f"{text}."
