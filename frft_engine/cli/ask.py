"""`frft ask`: one person answers a study's questions in the terminal."""

import time
from collections.abc import Callable
from functools import partial
from typing import Annotated, TypeVar

import typer
from typer import Option

from frft_engine.answers.kinds.ordering import TIE
from frft_engine.api.sorter import Sorter
from frft_engine.api.values import Choice, Pair, Question
from frft_engine.cli.options import with_groups
from frft_engine.cli.study_options import StudyHome, StudyOptions
from frft_engine.cli.study_output import order_lines
from frft_engine.cli.terminal import printable
from frft_engine.common import checks
from frft_engine.common.checks import is_address
from frft_engine.common.errors import AnswerError, ConnectionLost, NotReady
from frft_engine.common.wording import counted
from frft_engine.engine import wave_and_list
from frft_engine.strategies.registry import explain_stop
from frft_engine.study.setup import Study
from frft_engine.study.stimuli import COLOUR

T = TypeVar("T")
RETRY_SECONDS = 0.5


@with_groups
def ask(
    study: StudyHome,
    *,
    setup: StudyOptions,
    prompt: Annotated[
        str | None, Option(help="Shown with each question. Remembered, unless the study is shared.")
    ] = None,
    participant: Annotated[str, Option(help="Whose answers the typed ones are.")] = "terminal",
    quota: Annotated[int | None, Option(help="Stop after so many more answers.", min=1)] = None,
) -> None:
    """Answer a study's questions in the terminal."""
    checks.participant(participant)
    # Storing a new prompt would change the design, which stops a shared study's servers.
    is_shared = setup.shared or is_address(study)
    opened = setup.open(study, prompt=None if is_shared else prompt)
    with opened.session as session:
        if prompt is not None:
            opened = opened._replace(design=opened.design_with({"prompt": prompt}))
        # Unless the study is shared, nothing runs beside us, so whoever holds a question has gone.
        if not opened.engine.is_shared:
            for held in session.open_questions():
                if held.participant != participant and not wave_and_list(held.participant):
                    session.release(held.id)
        typer.echo(_help(opened))
        try:
            _converse(opened, participant, quota)
            typer.echo(_patiently(partial(_outcome, opened)))
        except (EOFError, KeyboardInterrupt):
            typer.echo()
            typer.echo(_outcome(opened))  # whoever interrupts does not want to wait


def _outcome(study: Study) -> str:
    session, lines = study.session, []
    if isinstance(session, Sorter):
        left = session.progress.questions_left
        lines += order_lines(session.ranks(), left, session.top, study.retired_names())
    held = counted(session.progress.answers, "answer")
    if earlier := study.engine.counts.imported.total():
        held += f", and {earlier:,} from before"
    return "\n".join([*lines, f"{study.home} holds {held}."])


def _may_skip(study: Study) -> bool:
    return not study.engine.strategy.plans_sorts


def _help(study: Study) -> str:
    keys = "u undoes, s skips, q quits" if _may_skip(study) else "u undoes, q quits"
    kind = study.engine.kind
    keys = f"= is a tie, {keys}" if kind.has_ties else keys
    typed = "1 or 2" if kind.options == 2 else f"a number from 1 to {kind.options}"
    if kind.picks > 1:
        typed = f"{kind.picks} different numbers from 1 to {kind.options}, with spaces between,"
    return f"Type {typed} and Enter; {keys}. Every answer is saved as it comes."


def _converse(study: Study, participant: str, quota: int | None) -> None:
    def given() -> int:
        return len(study.engine.questions.answered_by(participant))

    before = given()
    while not quota or given() - before < quota:
        question = _patiently(lambda: study.session.ask(participant=participant))
        if question is None:
            typer.echo(_why_none(study, participant))
            return
        reply, seconds = _show(study, question)
        if reply == "q":
            return
        _patiently(partial(_act, study, participant, question, reply, seconds))


def _patiently(call: Callable[[], T]) -> T:
    """Repeat the call until it succeeds. There is no limit, since the person can press Ctrl-C."""
    said = set()
    while True:
        try:
            return call()
        except NotReady:
            reason = "Others hold every question there is for now."
        except ConnectionLost:
            reason = "The database is out of reach."
        if reason not in said:
            said.add(reason)
            typer.echo(f"{reason} Waiting...")
        time.sleep(RETRY_SECONDS)


def _why_none(study: Study, participant: str) -> str:
    if (reason := study.session.stop_reason) is None:
        return f"{printable(participant)} is excluded from this study."
    explained = explain_stop(study.engine.kind.name, study.session.strategy, reason)
    return f"The study has stopped ({reason}): {explained}."


def _show(study: Study, question: Question | Choice | Pair) -> tuple[str, float]:
    """Print the question. Returns what was typed, and how many seconds that took."""

    def label(item: object) -> str:
        if study.stimuli.kind != COLOUR:
            return "\n     ".join(map(printable, study.stimuli.text(str(item)).splitlines()))
        red, green, blue = bytes.fromhex(str(item)[1:])
        return f"{typer.style(' ' * 8, bg=(red, green, blue))} {item}"

    typer.echo()
    if not isinstance(question, Pair) and question.head is not None:
        typer.echo(f"     {label(question.head)}")
    left = study.session.progress.questions_left if isinstance(study.session, Sorter) else None
    typer.echo(printable(study.design.prompt) + (f"  (about {left:,} to go)" if left else ""))
    for number, option in enumerate(question.options, 1):
        typer.echo(f"{number:>3}  {label(option)}")
    start = time.monotonic()
    return input("> ").strip().lower(), time.monotonic() - start


def _act(
    study: Study, participant: str, question: Question | Choice | Pair, reply: str, seconds: float
) -> None:
    session, kind = study.session, study.engine.kind
    options = {str(number): option for number, option in enumerate(question.options, 1)}
    typed = reply.replace(",", " ").split()
    is_answer = len(options.keys() & typed) == len(typed) and kind.takes(len(typed))
    try:
        match reply:
            case _ if is_answer:
                picked = [options[number] for number in typed]
                session.tell(question.id, picked, response_time=seconds)
            case "=" if kind.has_ties:
                session.tell(question.id, TIE, response_time=seconds)
            case "u":
                session.undo(participant=participant)
            case "s" if _may_skip(study):
                session.skip(question.id)
            case _:
                typer.echo(_help(study))
    except AnswerError as error:
        typer.echo(str(error).capitalize() + ".")
