"""`frft serve`."""

import secrets
import socket
from contextlib import suppress
from typing import Annotated, Any

import typer
from typer import Option

from frft_engine.cli import study_options as shared
from frft_engine.cli.terminal import require_extra, setting_option
from frft_engine.errors import InputError
from frft_engine.study.setup import MAP_DEFAULTS

DESIGN = "Design (remembered by the study)"


def _design(text: str, default: str | bool = False) -> Any:
    return Option(help=text, show_default=default, rich_help_panel=DESIGN)


def serve(
    study: shared.StudyPath,
    items: shared.Items = None,
    demo: shared.Demo = False,
    update_items: shared.UpdateItems = False,
    features: shared.FeatureFile = None,
    question: shared.Question = None,
    options: shared.Options = None,
    picks: shared.Picks = None,
    dim: shared.Dim = None,
    strategy: shared.Strategy = None,
    seed: shared.Seed = None,
    design: shared.DesignFile = None,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(help="0 picks a free one.", min=0, max=65535)] = 8000,
    title: Annotated[str | None, _design("The page's title.")] = None,
    instructions: Annotated[str | None, _design("Shown before the first question.")] = None,
    prompt: Annotated[str | None, _design("Shown with each question.")] = None,
    consent: Annotated[str | None, _design("A text to agree to first.")] = None,
    quota: Annotated[int | None, _design("Answers per participant.", "100")] = None,
    holdout: Annotated[
        float | None, setting_option("holdout", DESIGN, MAP_DEFAULTS["holdout"])
    ] = None,
    practice: Annotated[int | None, _design("Questions that do not count, at the start.")] = None,
    validation: Annotated[int | None, _design("Questions that everyone gets.")] = None,
    checks: Annotated[int | None, _design("Attention checks per participant.")] = None,
    break_every: Annotated[int | None, _design("Offer a rest after so many answers.")] = None,
    min_view_seconds: Annotated[float | None, _design("Before an answer is taken.")] = None,
    abandon_seconds: Annotated[float | None, _design("Until a question is freed.", "120")] = None,
    completion_code: Annotated[str | None, _design("Shown at the end.")] = None,
    redirect: Annotated[str | None, _design("The address to go to at the end.")] = None,
    budget: Annotated[int | None, setting_option("budget", DESIGN)] = None,
    origin: Annotated[list[str] | None, _design("Let pages from this origin call the API.")] = None,
) -> None:
    """Run a study in the browser, or resume one."""
    require_extra("web", "fastapi", "uvicorn")
    from frft_engine.web.app import run

    flags: dict[str, Any] = {
        "question": question,
        "options": options,
        "picks": picks,
        "dim": dim,
        "strategy": strategy,
        "seed": seed,
        "title": title,
        "instructions": instructions,
        "prompt": prompt,
        "consent": consent,
        "quota": quota,
        "holdout": holdout,
        "practice": practice,
        "validation": validation,
        "checks": checks,
        "break_every": break_every,
        "min_view_seconds": min_view_seconds,
        "abandon_seconds": abandon_seconds,
        "completion_code": completion_code,
        "redirect": redirect,
        "budget": budget,
        "origins": origin,
    }
    opened = shared.study_from(study, items, demo, design, flags, features, update_items)
    with opened.session as session, _listen(host, port) as listener, suppress(KeyboardInterrupt):
        token = secrets.token_urlsafe(24)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        retired = len(opened.engine.state.roster.retired)
        count = f"{len(session.items) - retired:,} items"
        if retired:
            count += f" and {retired:,} retired"
        typer.echo(
            f"{study}: {count}, {session.progress.answers:,} answers so far\n"
            f"Participants: {address}/\n"
            f"Dashboard (keep it secret): {address}/dashboard?token={token}\n"
            "Ctrl-C stops the server. Every answer is saved as it comes."
        )
        run(opened, token, listener)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}, port {port} ({error.strerror}); try another --port or --host"
        ) from None
