"""`frft sort`: rank your own photos, or any other items, in the browser."""

import secrets
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from frft_engine.cli.serve import LOOPBACK, Host, Port, address_of, listen, require_web
from frft_engine.cli.source import TableOptions
from frft_engine.cli.study_options import ITEMS, Documents, StudyOptions
from frft_engine.common.errors import InputError
from frft_engine.storage.homes import exists
from frft_engine.study import solo

USUAL_PROMPT = "Which do you prefer?"


def sort(
    items: Annotated[Path, Argument(help=ITEMS)],
    *,
    prompt: Annotated[
        str | None, Option(help="Shown with each pair. Remembered.", show_default=USUAL_PROMPT)
    ] = None,
    top: Annotated[int | None, Option(help="Find only the best so many, in order.")] = None,
    study: Annotated[
        Path | None,
        Option(help="The file that keeps your answers.", show_default="ITEMS-ranking.frft"),
    ] = None,
    documents: Documents = False,
    encoding: Annotated[str | None, Option(help="Of texts that are not UTF-8.")] = None,
    browser: Annotated[bool, Option(help="Open the page by itself.")] = True,
    host: Host = LOOPBACK,
    port: Port = 0,
) -> None:
    """Rank your own photos, texts or sounds in the browser. Run it again to go on."""
    require_web()
    from frft_engine.study.web.app import run

    if not items.exists():
        raise InputError(f"there is no {items}")
    study = study or _usual_study(items.resolve())
    if prompt is None and not exists(study):
        prompt = USUAL_PROMPT
    setup = StudyOptions(
        items=items,
        documents=documents,
        update_items=True,
        question="pair",
        strategy="bayes",
        top=top,
        table=TableOptions(encoding=encoding),
    )
    with listen(host, port) as listener:
        opened = setup.open(str(study), prompt=prompt, title=prompt)
        with opened.session, suppress(KeyboardInterrupt):
            opened.session.configure(top=top)  # so that leaving --top out goes on to the rest
            token = secrets.token_urlsafe(12)
            address = f"{address_of(host, listener)}/{token}/?participant=me"
            typer.echo(
                f"Rank {len(opened.engine.roster.active):,} items at {address}\n"
                f"Each answer is saved in {study}. Ctrl-C stops; the same command goes on."
            )
            if browser:  # some block until they are closed
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            run(solo.for_one_person(opened), token, listener, solo=True)


def _usual_study(items: Path) -> Path:
    """Beside the items, and not under a name that a study for a crowd is likely to have."""
    return items.parent / f"{items.name if items.is_dir() else items.stem}-ranking.frft"
