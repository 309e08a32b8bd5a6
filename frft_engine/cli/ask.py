"""`frft ask`."""

import time
from typing import Annotated

import typer
from typer import Option

from frft_engine.cli import study_options as shared
from frft_engine.cli.terminal import printable
from frft_engine.errors import AnswerError
from frft_engine.session.session import Session
from frft_engine.session.values import Question
from frft_engine.settings import participant_name
from frft_engine.study.stimuli import COLOUR

HELP = "Type 1 or 2 and Enter; u undoes, s skips, q quits. Every answer is saved as it comes."


def ask(
    study: shared.StudyPath,
    items: shared.Items = None,
    demo: shared.Demo = False,
    dim: shared.Dim = None,
    strategy: shared.Strategy = None,
    seed: shared.Seed = None,
    design: shared.DesignFile = None,
    participant: Annotated[str, Option(help="Whose answers these are.")] = "terminal",
    quota: Annotated[int | None, Option(help="Stop after so many more answers.", min=1)] = None,
) -> None:
    """Answer a study's questions in the terminal."""
    participant_name(participant)
    opened = shared.study_from(
        study, items, demo, design, {"dim": dim, "strategy": strategy, "seed": seed}
    )
    with opened.session as session:
        # No server can be running beside us, so whoever holds a question has gone.
        for other, held in list(session._log.state.open.items()):
            for question in list(held) if other != participant else ():
                session.release(question)
        typer.echo(HELP)
        before = session.progress.answers
        try:
            while not quota or session.progress.answers - before < quota:
                if (asked := session.ask(participant=participant)) is None:
                    typer.echo(f"The study has stopped ({session.stop_reason}).")
                    break
                reply, seconds = _show(asked, opened.design.prompt, opened.stimuli.kind == COLOUR)
                if reply == "q":
                    break
                _act(session, participant, asked, reply, seconds)
        except (EOFError, KeyboardInterrupt):
            typer.echo()
        typer.echo(f"{study} holds {session.progress.answers:,} answers.")


def _show(question: Question, prompt: str, as_colours: bool) -> tuple[str, float]:
    def label(item: object) -> str:
        if not as_colours:
            return printable(str(item))
        red, green, blue = bytes.fromhex(str(item)[1:])
        return f"{typer.style(' ' * 8, bg=(red, green, blue))} {item}"

    typer.echo(f"\n     {label(question.head)}\n{printable(prompt)}")
    typer.echo(f"  1  {label(question.left)}\n  2  {label(question.right)}")
    start = time.monotonic()
    return input("> ").strip().lower(), time.monotonic() - start


def _act(
    session: Session, participant: str, question: Question, reply: str, seconds: float
) -> None:
    try:
        match reply:
            case "1" | "2":
                winner = question.left if reply == "1" else question.right
                session.tell(question.id, winner, response_time=seconds)
            case "u":
                session.undo(participant=participant)
            case "s":
                session.skip(question.id)
            case _:
                typer.echo(HELP)
    except AnswerError as error:
        typer.echo(str(error).capitalize() + ".")
