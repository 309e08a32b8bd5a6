"""The JSON API that the participant's page uses, and that any other app may.

`/openapi.json` is made from the models and the routes here.
"""

from collections.abc import Awaitable, Callable
from dataclasses import asdict, replace
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, ConfigDict, Field

from frft_engine.answers.kinds.ordering import TIE, Tie
from frft_engine.answers.table import PRACTICE
from frft_engine.common.checks import MAX_PARTICIPANT_LENGTH, MAX_RESPONSE_SECONDS
from frft_engine.engine import ALIASES
from frft_engine.study import conductor, metadata, recruiting
from frft_engine.study.roll import Roll
from frft_engine.study.setup import Study
from frft_engine.study.web import limits
from frft_engine.study.web.items import Item, has_long_texts
from frft_engine.study.web.writer import Writer

ANSWER_ROUTE = "/api/answer"
SIDES = "left", "right"
MAX_FIELD_LENGTH, MAX_UNSHOWABLE = 300, 300
PRINTABLE = r"^[^\x00-\x1f\x7f]*$"

FieldValue = Annotated[str, Field(max_length=MAX_FIELD_LENGTH, pattern=PRINTABLE)]


class Sender(BaseModel):
    model_config = ConfigDict(strict=True)
    participant: str = Field(min_length=1, max_length=MAX_PARTICIPANT_LENGTH, pattern=PRINTABLE)
    study: str | None = Field(
        default=None, description="The `id` from /api/study. Any other study then replies with 412."
    )
    cannot_show: list[int] = Field(
        default_factory=list,
        max_length=MAX_UNSHOWABLE,
        description="The `index` of each item that failed to load so far. No question shows them.",
    )


class Arrival(Sender):
    consent: bool = Field(
        default=False, description="True once they have agreed to the consent text."
    )
    decline: bool = Field(default=False, description="True if they have not. Nothing is stored.")
    start: bool = Field(
        default=True,
        description="With false, someone who has not started gets the status `ready`, and no "
        "question.",
    )
    fields: dict[str, FieldValue] = Field(
        default_factory=dict, description="From their address. Those of the design are stored."
    )


class Answer(Sender):
    question: int = Field(ge=0, description="The question's id.")
    choice: Literal["left", "right", "tie"] | int | list[int] = Field(
        description="The chosen option's position in `options`, from 0; for several picks, a list "
        "of them in order. For best_worst, the best and then the worst. "
        "With two options, it may be left or right; and tie, if the study has `ties`."
    )
    response_time: float | None = Field(
        default=None, ge=0, le=MAX_RESPONSE_SECONDS, description="Seconds. A resend has the same."
    )


class Undo(Sender):
    answered: int = Field(description="As in the last turn. With any other, nothing is undone.")


class Question(BaseModel):
    id: int
    head: Item | None = Field(default=None, description="Only triplets and picks have one.")
    left: Item | None = Field(default=None, description="Null if there are more than two options.")
    right: Item | None = None
    options: list[Item] = Field(description="In the order to show them in.")
    practice: bool
    instruction: str | None = Field(
        default=None,
        description="An attention check's. Show it instead of the prompt, and number the options "
        "from 1.",
    )


class Turn(BaseModel):
    status: conductor.Stage = Field(
        description="consent: show the consent text. ready: show the instructions. question: show "
        "it. wait: call /api/next again in a second. done: their part is over. closed: they cannot "
        "take part."
    )
    reason: conductor.Reason | None = Field(
        default=None,
        description="For done: finished or screened_out. For closed: closed, declined, excluded, "
        "or unshowable if too few items are left that they can be shown. For wait: paused, or "
        "null.",
    )
    answered: int
    total: int
    question: Question | None = None
    take_break: bool = Field(default=False, description="Offer a rest before this question.")
    may_undo: bool = Field(default=False, description="Offer to take their last answer back.")
    enrolled: bool = Field(
        description="Whether the study holds their id. It does once they have consented or "
        "started, and until they are erased."
    )
    estimated_tau: float | None = Field(default=None, description="Only in frft sort.")
    completion_code: str | None = Field(default=None, description="The one for this `reason`.")
    redirect: str | None = None


class Description(BaseModel):
    id: str = Field(description="Of the study.")
    question: str = Field(
        description="triplet: which is more like the head? pair: which goes first? odd_one_out: "
        "which is least like the others? pick: which are most like the head, in order? "
        "list: which go first, in order? best_worst: which goes first, and which last?"
    )
    options: int = Field(description="How many each question shows.")
    picks: int = Field(description="How many of them an answer names.")
    ties: bool = Field(description="Whether to offer the answer that a pair is equal.")
    undo: bool = Field(description="Whether answers can be taken back.")
    show_names: bool = Field(description="Whether to show each item's name with it.")
    long_texts: bool = Field(description="Whether the items are documents, to be read as pages.")
    solo: bool = Field(description="Whether one person ranks their own items, by frft sort.")
    title: str
    instructions: str
    prompt: str
    consent: str
    practice: int
    min_view_seconds: float
    min_play_seconds: float = Field(description="Of each sound or video, before a choice.")
    abandon_seconds: float = Field(description="Call /api/stay well within so long of each call.")
    fields: list[str] = Field(description="The names of those to send from the address.")


TakeAnswer = Callable[[Answer, Request], Awaitable[Turn]]


def router(study: Study, every_item: list[Item], writer: Writer) -> tuple[APIRouter, TakeAnswer]:
    """The routes, and the handler of answers by itself, for `AnswerFastPath`."""
    api, design = APIRouter(), study.design
    kind, roll = study.engine.kind, Roll(study.engine)
    per_participant = limits.Rate(*limits.PER_PARTICIPANT)
    newcomers = limits.Rate(*limits.NEWCOMERS_PER_ADDRESS)

    identity = metadata.identity(study.engine)
    places = {item.index: place for place, item in enumerate(every_item)}
    description = Description(
        **asdict(design),
        id=identity,
        question=kind.name,
        options=kind.options,
        picks=kind.picks,
        long_texts=has_long_texts(study),
        solo=not writer.conductor.serves_a_crowd,
    )

    def visit_of(sender: Sender, request: Request) -> conductor.Visit:
        """Refuses a sender who may not make this request."""
        who = sender.participant
        if sender.study not in (None, identity):
            raise HTTPException(412, "another study is served at this address now")
        if who in ALIASES:
            raise HTTPException(422, f"{who} cannot be a participant's id")
        if not per_participant.knows(who):
            if recruiting.is_unfilled(who):
                raise HTTPException(422, f"{who} is a placeholder that was not filled, and no id")
            if not roll.is_enrolled(who):
                newcomers.require(limits.address(request.scope))
        per_participant.require(who)
        unshowable = frozenset(places[index] for index in sender.cannot_show if index in places)
        return conductor.Visit(who, cannot_show=unshowable)

    def present(turn: conductor.Turn) -> Turn:
        question = None
        if turn.asked and turn.question is not None:
            items = [every_item[index] for index in turn.asked.shown]
            options = items[-kind.options :]
            question = Question(
                id=turn.question,
                practice=turn.asked.role == PRACTICE,
                instruction=turn.instruction,
                head=items[0] if kind.has_head else None,
                options=options,
                **(dict(zip(SIDES, options, strict=True)) if kind.options == 2 else {}),
            )
        return Turn(
            status=turn.status,
            reason=turn.reason,
            answered=turn.answered,
            total=turn.total,
            question=question,
            take_break=turn.take_break,
            may_undo=turn.may_undo,
            enrolled=turn.enrolled,
            estimated_tau=turn.estimated_tau,
            completion_code=turn.exit.code or None,
            redirect=turn.exit.redirect or None,
        )

    def positions(choice: str | int | list[int]) -> list[int] | Tie:
        if choice == TIE.value:
            return TIE
        if isinstance(choice, str):  # left and right are valid only with two options
            return [SIDES.index(choice)] if kind.options == 2 else []
        return choice if isinstance(choice, list) else [choice]

    @api.post(
        ANSWER_ROUTE,
        responses={
            404: {"description": "No such question was asked of this participant."},
            409: {"description": "It has another answer already, or the quota is met."},
            429: {
                "description": "Too frequent, or before the minimum viewing time. Send it again."
            },
            503: {"description": "It could not be stored. Send it again."},
        },
    )
    async def answer(answer: Answer, request: Request) -> Turn:
        """Store an answer, and get the next turn. It is on disk by then, and safe to send twice."""
        visit = visit_of(answer, request)
        reply = answer.question, positions(answer.choice), answer.response_time
        return present(await writer.write(lambda: writer.conductor.answer(visit, *reply)))

    @api.post("/api/next")
    async def next_turn(arrival: Arrival, request: Request) -> Turn:
        """Where a participant stands. It gives the same question until that is answered."""
        visit = replace(
            visit_of(arrival, request),
            consents=arrival.consent,
            declines=arrival.decline,
            starts=arrival.start,
            fields=recruiting.fields_of(design, arrival.fields),
        )
        return present(await writer.write(lambda: writer.conductor.turn(visit)))

    @api.post("/api/undo")
    async def undo(undo: Undo, request: Request) -> Turn:
        """Take back their last answer, and get its question again. It is safe to send twice."""
        visit = visit_of(undo, request)
        return present(await writer.write(lambda: writer.conductor.undo(visit, undo.answered)))

    @api.post("/api/stay")
    async def stay(sender: Sender, request: Request) -> None:
        """Say that their page is still open, so that they keep their part of the budget."""
        who = visit_of(sender, request).participant
        await writer.write(lambda: writer.conductor.stay(who))

    @api.get("/api/study")
    async def describe() -> Description:
        """The study's texts. Show them as plain text."""
        return description

    return api, answer
