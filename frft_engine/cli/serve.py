"""`frft serve`: run a study's web server, with a flag for each setting of the design."""

import re
import secrets
import socket
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, fields, make_dataclass
from typing import Annotated, Any, get_origin

import typer
from typer import Option

from frft_engine.cli.options import setting_option, with_groups
from frft_engine.cli.study_options import DESIGN, StudyHome, StudyOptions
from frft_engine.cli.terminal import console
from frft_engine.common.checks import require_extra
from frft_engine.common.errors import InputError
from frft_engine.common.wording import counted
from frft_engine.study import controls, recruiting
from frft_engine.study.design import Design, Recruiting
from frft_engine.study.setup import MAP_DEFAULTS, Study
from frft_engine.study.stimuli import huge_files

RECRUITING = "Recruiting (remembered too)"
SHORTEST_TOKEN = 16
LOOPBACK = "127.0.0.1"
Host = Annotated[str, Option(help="The address to listen on.")]
Port = Annotated[int, Option(help="0 picks a free one.", min=0, max=65535)]


def _design_flags() -> Iterator[tuple[str, Any, None]]:
    """A field for each setting. It is None unless given, so that the stored value stays."""
    of_recruiting = [field.name for field in fields(Recruiting)]
    settings = vars(Design)["__pydantic_fields__"]
    for name in sorted(settings, key=of_recruiting.__contains__):
        setting, flag = settings[name], f"--{name.replace('_', '-')}"
        value_type = setting.annotation
        if get_origin(value_type) is tuple:  # --origin A --origin B gives the origins
            flag, value_type = flag.removesuffix("s"), list[str]
        if value_type is bool:
            flag += f"/--no-{flag.removeprefix('--')}"
        option = Option(
            flag,
            help=setting.description,
            show_default=str(setting.default) if setting.default else False,
            rich_help_panel=RECRUITING if name in of_recruiting else DESIGN,
        )
        yield name, Annotated[value_type | None, option], None


DesignFlags: Any = make_dataclass("DesignFlags", _design_flags())


@with_groups
def serve(
    study: StudyHome,
    *,
    setup: StudyOptions,
    host: Host = LOOPBACK,
    port: Port = 8000,
    token: Annotated[
        str | None,
        Option(
            envvar="FRFT_TOKEN",
            help="The secret in the dashboard's address.",
            show_default="a new one at each start; a shared study keeps its first",
        ),
    ] = None,
    holdout: Annotated[
        float | None, setting_option("holdout", DESIGN, MAP_DEFAULTS["holdout"])
    ] = None,
    budget: Annotated[
        int | None,
        Option(
            help="Answers in all, practice aside. Each newcomer's quota is set aside.",
            rich_help_panel=DESIGN,
        ),
    ] = None,
    flags: DesignFlags,
) -> None:
    """Run a study in the browser, or resume one."""
    require_web()
    from frft_engine.study.web.app import run

    if token is not None and not re.fullmatch(rf"[\w.~-]{{{SHORTEST_TOKEN},}}", token, re.ASCII):
        raise InputError(f"a token must have at least {SHORTEST_TOKEN} letters, digits or - _ . ~")
    # Listen first: a changed design would stop the study's other servers even if this one fails.
    with listen(host, port) as listener:
        opened = setup.open(study, holdout=holdout, budget=budget, **asdict(flags))
        with opened.session, suppress(KeyboardInterrupt):
            for warning in _warnings(opened):
                console.print(f"warning: {warning}")
            token = token or opened.engine.secret(secrets.token_urlsafe(24))
            address = address_of(host, listener)
            typer.echo(
                f"{opened.home}: {_standing(opened)}\n"
                f"Participants: {address}/\n"
                f"Dashboard (keep it secret): {address}/dashboard?token={token}\n"
                "Ctrl-C stops the server. Every answer is saved as it comes."
            )
            run(opened, token, listener)


def _standing(study: Study) -> str:
    roster, counts = study.engine.roster, study.engine.counts
    text = f"{len(roster.active):,} items"
    if roster.retired:
        text += f" and {len(roster.retired):,} retired"
    text += f", {counted(counts.answered, 'answer')} so far"
    if earlier := counts.imported.total():
        text += f", and {earlier:,} from before"
    return text


def _warnings(study: Study) -> Iterator[str]:
    if huge := huge_files(study.stimuli.without(study.retired_names()).files()):
        yield huge
    for slot in recruiting.unknown_slots(study.design):
        yield f"{slot} in a redirect is not filled in; only {{participant}} and each --field are"
    if (admission := controls.admission(study.engine)) != controls.OPEN:
        state = "has ended" if admission == controls.ENDED else f"is {admission}"
        yield f"the study {state}; the dashboard can reopen it"
    design = study.design
    if design.failures_to_screen_out > design.checks:
        yield "one failed check screens nobody out; give --checks 2 or more"
    elif design.failures_to_screen_out == 1:
        yield "Prolific allows no rejection for one failed check in a study of 5 minutes or more"


def require_web() -> None:
    require_extra("web", "fastapi", "uvicorn", "PIL", "av", "pypdfium2")


def address_of(host: str, listener: socket.socket) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"cannot listen on {host}, port {port} ({error.strerror}); try another --port or --host"
        ) from None
