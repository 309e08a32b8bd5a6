"""`frft status` and `frft export`. Both work beside a running server."""

import json
import tempfile
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from frft_engine.cli.terminal import console, progress_bar
from frft_engine.errors import InputError
from frft_engine.formats.output import check_output, write_whole
from frft_engine.report.verdict import dimensions
from frft_engine.session import study_file
from frft_engine.session.files import saved_session
from frft_engine.session.session import Session
from frft_engine.study import outputs
from frft_engine.study.setup import Study

BACKUP = "backup.frft"

Saved = Annotated[Path, Argument(help="A study file or a snapshot.")]


def status(
    study: Saved, as_json: Annotated[bool, Option("--json", help="Print it as JSON.")] = False
) -> None:
    """Where a study stands."""
    found = outputs.status(_read(study))
    if as_json:
        typer.echo(json.dumps(found, indent=2))
        return
    people, stop = found["participants"], found["stop_reason"]
    tally = (
        f"{sum(bool(p[key]) for p in people)} {word}"
        for key, word in (("completed", "finished"), ("flags", "flagged"), ("excluded", "excluded"))
    )
    lines = [
        f"{study}: {found['items']:,} items in {dimensions(found['dim'])}, {found['strategy']}, "
        + (f"stopped ({stop})" if stop else "open"),
        f"answers: {found['answers']:,}, with {found['open_questions']:,} questions open",
        f"participants: {len(people):,} ({', '.join(tally)})",
    ]
    if found["last_answer"]:
        lines.append(f"last answer: {found['last_answer']}")
    if held := found["holdout_accuracy"]:
        lines.append(
            f"held-out accuracy: {held['value']:.1%} ({held['low']:.1%} to {held['high']:.1%}), "
            f"on {held['count']:,} answers"
        )
    typer.echo("\n".join(lines))


def export(
    study: Saved,
    out: Annotated[
        Path | None, Option("--out", "-o", help="The folder to write.", show_default="STUDY-export")
    ] = None,
) -> None:
    """Write answers, participants, the embedding, a snapshot, and a backup to serve from."""
    session, out = _read(study), out or study.with_name(f"{study.stem}-export")
    out.mkdir(parents=True, exist_ok=True)
    for name in (*outputs.EXPORTS, BACKUP):
        check_output(out / name, study)
    if (out / f"{BACKUP}-wal").exists():
        raise InputError(
            f"{out / BACKUP} has been used as a study itself; export to another folder"
        )
    with tempfile.TemporaryDirectory() as scratch:
        study_file.create(Path(scratch, BACKUP), session._log.record()).close()
        write_whole(out / BACKUP, Path(scratch, BACKUP).read_bytes())
    with progress_bar() as bar:
        for name, content in bar.track(outputs.EXPORTS.items(), description="exporting"):
            write_whole(out / name, content(Study.of(study, session)))
    console.print(f"Wrote {', '.join(outputs.EXPORTS)} and {BACKUP} to {out}")


def _read(path: Path) -> Session:
    if session := saved_session(path):
        return session
    raise InputError(
        f"{path} is no study file or snapshot" if path.exists() else f"there is no {path}"
    )
