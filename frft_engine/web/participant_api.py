"""The JSON API that the participant's page uses, and that any other app may."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import FileResponse
from pydantic import BaseModel, ConfigDict, Field

from frft_engine.answers import PRACTICE
from frft_engine.checks import MAX_PARTICIPANT_LENGTH, MAX_RESPONSE_SECONDS
from frft_engine.engine.erasure import ALIASES
from frft_engine.study import conductor
from frft_engine.study.setup import Study
from frft_engine.web import limits
from frft_engine.web.desk import Desk

# A drawing opened by itself could run its scripts on this origin.
MEDIA_HEADERS = {"Content-Security-Policy": "sandbox", "Cache-Control": "private, no-cache"}

SIDES = "left", "right"

ParticipantId = Annotated[
    str, Field(min_length=1, max_length=MAX_PARTICIPANT_LENGTH, pattern=r"^[^\x00-\x1f\x7f]+$")
]


class Arrival(BaseModel):
    model_config = ConfigDict(strict=True)
    participant: ParticipantId
    consent: bool = Field(
        default=False, description="True once they have agreed to the consent text."
    )


class Answer(BaseModel):
    model_config = ConfigDict(strict=True)
    participant: ParticipantId
    question: int = Field(ge=0, description="The question's id.")
    choice: Literal["left", "right"] | int | list[int] = Field(
        description="The chosen option's position in `options`, from 0; for several picks, a list "
        "of them in order. With two options, left or right will do."
    )
    response_time: float | None = Field(
        default=None, ge=0, le=MAX_RESPONSE_SECONDS, description="Seconds."
    )


class Item(BaseModel):
    name: str
    kind: str = Field(description="text, colour (the name is #rrggbb), image, audio or video.")
    url: str | None = Field(description="Of the file, relative to the study's address.")


class Question(BaseModel):
    id: int
    head: Item | None = Field(default=None, description="Null for pairs and odd-one-out.")
    left: Item | None = Field(default=None, description="Null if there are more than two options.")
    right: Item | None = None
    options: list[Item] = Field(description="In the order to show them in.")
    practice: bool


class Turn(BaseModel):
    status: conductor.Stage = Field(
        description="consent: show the consent text. question: show it. wait: call /api/next "
        "again in a second. done: they have finished. closed: the study takes nobody new."
    )
    answered: int
    total: int
    question: Question | None = None
    take_break: bool = Field(default=False, description="Offer a rest before this question.")
    completion_code: str | None = None
    redirect: str | None = None


class Description(BaseModel):
    question: str = Field(
        description="triplet: which is more like the head? pair: which goes first? odd_one_out: "
        "which is least like the others? pick: which are most like the head, in order?"
    )
    options: int = Field(description="How many each question shows.")
    picks: int = Field(description="How many of them an answer names.")
    title: str
    instructions: str
    prompt: str
    consent: str
    practice: int
    min_view_seconds: float


def router(study: Study, desk: Desk) -> APIRouter:
    api, design, stimuli = APIRouter(), study.design, study.stimuli
    kind = study.engine.state.kind
    per_participant = limits.Rate(*limits.PER_PARTICIPANT)
    newcomers = limits.Rate(*limits.NEWCOMERS_PER_ADDRESS)

    def admit(participant: str, request: Request) -> None:
        if participant in ALIASES:
            raise HTTPException(422, f"{participant} cannot be a participant's id")
        if not per_participant.knows(participant) and not study.engine.state.leases.knows(
            participant
        ):
            newcomers.require(limits.address(request.scope))
        per_participant.require(participant)

    def item(index: int) -> Item:
        url = f"media/{index}" if stimuli.folder else None
        return Item(name=stimuli.names[index], kind=stimuli.medium(index), url=url)

    def present(turn: conductor.Turn) -> Turn:
        shown = Turn(
            status=turn.status, answered=turn.answered, total=design.practice + design.quota
        )
        if turn.asked and turn.question is not None:
            items = list(map(item, turn.asked.shown))
            options = items[-kind.options :]
            shown.question = Question(
                id=turn.question,
                practice=turn.asked.role == PRACTICE,
                head=items[0] if kind.has_head else None,
                options=options,
                **(dict(zip(SIDES, options, strict=True)) if kind.options == 2 else {}),
            )
            counted = turn.answered - design.practice
            if design.break_every and counted > 0:
                shown.take_break = counted % design.break_every == 0
        if turn.status == "done":
            shown.completion_code = design.completion_code or None
            shown.redirect = design.redirect or None
        return shown

    def positions(choice: str | int | list[int]) -> list[int]:
        if isinstance(choice, str):  # among more options, a side names none
            return [SIDES.index(choice)] if kind.options == 2 else []
        return choice if isinstance(choice, list) else [choice]

    @api.get("/api/study")
    async def describe() -> Description:
        """The study's texts. Show them as plain text."""
        asked = {"question": kind.name, "options": kind.options, "picks": kind.picks}
        return Description.model_validate(asked | asdict(design))

    @api.post("/api/next")
    async def next_turn(arrival: Arrival, request: Request) -> Turn:
        """Where a participant stands. It gives the same question until that is answered."""
        who = arrival.participant
        admit(who, request)
        return present(await desk.do(lambda: desk.conductor.turn(who, consents=arrival.consent)))

    @api.post(
        "/api/answer",
        responses={
            404: {"description": "No such question was asked of this participant."},
            409: {"description": "It has another answer already."},
            429: {
                "description": "Too frequent, or before the minimum viewing time. Send it again."
            },
            503: {"description": "It could not be stored. Send it again."},
        },
    )
    async def answer(answer: Answer, request: Request) -> Turn:
        """Store an answer, and get the next turn. It is on disk by then, and safe to send twice."""
        admit(answer.participant, request)
        given = answer.participant, answer.question, positions(answer.choice), answer.response_time
        return present(await desk.do(lambda: desk.conductor.answer(*given)))

    @api.get("/media/{index}", response_class=FileResponse)
    async def media(index: int) -> FileResponse:
        """An item's file. Requests name a number and never a path, so no other file is in reach."""
        if stimuli.folder and 0 <= index < len(stimuli.names):
            path = Path(stimuli.folder, stimuli.names[index])
            if path.is_file():
                return FileResponse(
                    path, media_type=stimuli.media_type(index), headers=MEDIA_HEADERS
                )
        raise HTTPException(404, "there is no such item")

    return api
