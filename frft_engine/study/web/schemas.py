"""What participants' requests and their replies hold. `/openapi.json` is made from these."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from frft_engine.common.checks import MAX_PARTICIPANT_LENGTH, MAX_RESPONSE_SECONDS
from frft_engine.study import conductor
from frft_engine.study.web.media import Item

MAX_FIELD_LENGTH, MAX_UNSHOWABLE = 300, 300
PRINTABLE = r"^[^\x00-\x1f\x7f]*$"

FieldValue = Annotated[str, Field(max_length=MAX_FIELD_LENGTH, pattern=PRINTABLE)]


class Sender(BaseModel):
    model_config = ConfigDict(strict=True)
    participant: str = Field(min_length=1, max_length=MAX_PARTICIPANT_LENGTH, pattern=PRINTABLE)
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
    choice: Literal["left", "right"] | int | list[int] = Field(
        description="The chosen option's position in `options`, from 0; for several picks, a list "
        "of them in order. With two options, left or right will do."
    )
    response_time: float | None = Field(
        default=None, ge=0, le=MAX_RESPONSE_SECONDS, description="Seconds."
    )
    must_count: bool = Field(
        default=False,
        description="With true, a second answer to a question, or one past the quota, gets a 409 "
        "and is not stored. A resend must then have the same `response_time`.",
    )


class Question(BaseModel):
    id: int
    head: Item | None = Field(default=None, description="Null for pairs and odd-one-out.")
    left: Item | None = Field(default=None, description="Null if there are more than two options.")
    right: Item | None = None
    options: list[Item] = Field(description="In the order to show them in.")
    practice: bool


class Turn(BaseModel):
    status: conductor.Stage = Field(
        description="consent: show the consent text. ready: show the instructions. question: show "
        "it. wait: call /api/next again in a second. done: their part is over. closed: they cannot "
        "take part."
    )
    reason: conductor.Reason | None = Field(
        default=None,
        description="For done: finished or screened_out. For closed: closed, declined, or "
        "unshowable if too few items are left that they can be shown. For wait: paused, or null.",
    )
    answered: int
    total: int
    question: Question | None = None
    take_break: bool = Field(default=False, description="Offer a rest before this question.")
    completion_code: str | None = Field(default=None, description="The one for this `reason`.")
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
    min_play_seconds: float = Field(description="Of each sound or video, before a choice.")
    fields: list[str] = Field(description="The names of those to send from the address.")
