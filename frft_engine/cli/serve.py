"""`frft serve`."""

import re
import secrets
import socket
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any

import typer
from typer import Option

from frft_engine.cli import study_options as common
from frft_engine.cli.terminal import Encoding, Name, console, setting_option
from frft_engine.common.checks import require_extra
from frft_engine.common.errors import InputError
from frft_engine.study import controls, recruiting
from frft_engine.study.inspection import huge_files
from frft_engine.study.setup import MAP_DEFAULTS, Study

DESIGN, RECRUITING = "Design (remembered by the study)", "Recruiting (remembered too)"
# Every other parameter of the command is a setting of the same name.
NOT_SETTINGS = {"study", "items", "demo", "update_items", "features", "answers", "design"}
NOT_SETTINGS |= {"name", "shared", "encoding", "host", "port", "token", "origin", "field"}
SHORTEST_TOKEN = 16


def _design(text: str, default: str | bool = False) -> Any:
    return Option(help=text, show_default=default, rich_help_panel=DESIGN)


def _recruiting(text: str, default: str | bool = False) -> Any:
    return Option(help=text, show_default=default, rich_help_panel=RECRUITING)


def serve(
    context: typer.Context,
    study: common.StudyHome,
    items: common.Items = None,
    demo: common.Demo = False,
    update_items: common.UpdateItems = False,
    features: common.FeatureFile = None,
    answers: common.AnswerFile = None,
    question: common.Question = None,
    options: common.Options = None,
    picks: common.Picks = None,
    dim: common.Dim = None,
    strategy: common.Strategy = None,
    seed: common.Seed = None,
    design: common.DesignFile = None,
    name: Name = None,
    shared: common.Shared = False,
    encoding: Encoding = None,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(help="0 picks a free one.", min=0, max=65535)] = 8000,
    token: Annotated[
        str | None,
        Option(
            envvar="FRFT_TOKEN",
            help="The dashboard's.",
            show_default="a new one at each start; a shared study keeps its first",
        ),
    ] = None,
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
    min_play_seconds: Annotated[
        float | None, _design("Each sound or video must play so long, or to its end, first.")
    ] = None,
    abandon_seconds: Annotated[float | None, _design("Until a question is freed.", "120")] = None,
    budget: Annotated[
        int | None, _design("Answers in all, practice aside. Each newcomer's quota is set aside.")
    ] = None,
    origin: Annotated[list[str] | None, _design("Let pages from this origin call the API.")] = None,
    field: Annotated[
        list[str] | None, _recruiting("A field of the address to store, such as SESSION_ID.")
    ] = None,
    completion_code: Annotated[str | None, _recruiting("For those who finish.")] = None,
    redirect: Annotated[
        str | None, _recruiting("Where they go then. {participant} and {FIELD} are filled in.")
    ] = None,
    screen_out_after: Annotated[
        int | None, _recruiting("So many failed checks.", "2 with a code or redirect, or never")
    ] = None,
    screened_out_code: Annotated[str | None, _recruiting("For those who are screened out.")] = None,
    screened_out_redirect: Annotated[str | None, _recruiting("Where they go then.")] = None,
    declined_code: Annotated[str | None, _recruiting("For those who do not consent.")] = None,
    declined_redirect: Annotated[str | None, _recruiting("Where they go then.")] = None,
    closed_code: Annotated[str | None, _recruiting("For those who come too late.")] = None,
    closed_redirect: Annotated[str | None, _recruiting("Where they go then.")] = None,
) -> None:
    """Run a study in the browser, or resume one."""
    require_extra("web", "fastapi", "uvicorn")
    from frft_engine.study.web.app import run

    if token is not None and not re.fullmatch(rf"[\w.~-]{{{SHORTEST_TOKEN},}}", token, re.ASCII):
        raise InputError(f"a token must have at least {SHORTEST_TOKEN} letters, digits or - _ . ~")
    flags = {flag: value for flag, value in context.params.items() if flag not in NOT_SETTINGS}
    flags |= {"origins": origin, "fields": field}
    # Listen first: a changed design would stop the study's other servers even if this one fails.
    with _listen(host, port) as listener:
        opened = common.study_from(
            study,
            name,
            shared,
            items,
            demo,
            design,
            flags,
            features,
            update_items,
            answers,
            encoding,
        )
        with opened.session, suppress(KeyboardInterrupt):
            for doubt in _doubts(opened):
                console.print(f"warning: {doubt}")
            token = token or opened.engine.secret(secrets.token_urlsafe(24))
            typer.echo(_greeting(opened, host, listener.getsockname()[1], token))
            run(opened, token, listener)


def _greeting(study: Study, host: str, port: int, token: str) -> str:
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    return (
        f"{study.home}: {_standing(study)}\n"
        f"Participants: {address}/\n"
        f"Dashboard (keep it secret): {address}/dashboard?token={token}\n"
        "Ctrl-C stops the server. Every answer is saved as it comes."
    )


def _standing(study: Study) -> str:
    state = study.engine.state
    text = f"{len(state.roster.active):,} items"
    if state.roster.retired:
        text += f" and {len(state.roster.retired):,} retired"
    text += f", {state.leases.answered:,} answers so far"
    if earlier := state.leases.imported.total():
        text += f", and {earlier:,} from before"
    return text


def _doubts(study: Study) -> Iterator[str]:
    if huge := huge_files(study.active_files()):
        yield huge
    for slot in recruiting.unknown_slots(study.design):
        yield f"{slot} in a redirect is not filled in; only {{participant}} and each --field are"
    if (admission := controls.admission(study.engine.state)) != controls.OPEN:
        yield f"the study is {admission}; the dashboard can reopen it"


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}, port {port} ({error.strerror}); try another --port or --host"
        ) from None
