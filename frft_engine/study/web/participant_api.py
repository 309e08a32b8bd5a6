"""The JSON API that the participant's page uses, and that any other app may."""

from dataclasses import asdict

from fastapi import APIRouter, HTTPException, Request

from frft_engine.answers.table import PRACTICE
from frft_engine.engine.erasure import ALIASES
from frft_engine.study import conductor, recruiting, roll
from frft_engine.study.setup import Study
from frft_engine.study.web import limits
from frft_engine.study.web.desk import Desk
from frft_engine.study.web.express import ANSWER_ROUTE, TakeAnswer
from frft_engine.study.web.media import Item
from frft_engine.study.web.schemas import Answer, Arrival, Description, Question, Turn

SIDES = "left", "right"


def router(study: Study, every_item: list[Item], desk: Desk) -> tuple[APIRouter, TakeAnswer]:
    """And the function of the route for answers, for the `Express`."""
    api, design = APIRouter(), study.design
    kind = study.engine.state.kind
    per_participant = limits.Rate(*limits.PER_PARTICIPANT)
    newcomers = limits.Rate(*limits.NEWCOMERS_PER_ADDRESS)

    def check_sender(who: str, request: Request) -> None:
        if who in ALIASES:
            raise HTTPException(422, f"{who} cannot be a participant's id")
        if not per_participant.knows(who):
            if recruiting.is_unfilled(who):
                raise HTTPException(422, f"{who} is a placeholder that was not filled, and no id")
            if not roll.is_enrolled(study.engine.state, who):
                newcomers.require(limits.address(request.scope))
        per_participant.require(who)

    def unshowable(indexes: list[int]) -> frozenset[int]:
        return frozenset(index for index in indexes if 0 <= index < len(every_item))

    def present(turn: conductor.Turn) -> Turn:
        question = None
        if turn.asked and turn.question is not None:
            items = [every_item[index] for index in turn.asked.shown]
            options = items[-kind.options :]
            question = Question(
                id=turn.question,
                practice=turn.asked.role == PRACTICE,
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
            completion_code=turn.exit.code or None,
            redirect=turn.exit.redirect or None,
        )

    def positions(choice: str | int | list[int]) -> list[int]:
        if isinstance(choice, str):  # among more options, a side names none
            return [SIDES.index(choice)] if kind.options == 2 else []
        return choice if isinstance(choice, list) else [choice]

    @api.post(
        ANSWER_ROUTE,
        responses={
            404: {"description": "No such question was asked of this participant."},
            409: {"description": "It has another answer already, or must count and cannot."},
            429: {
                "description": "Too frequent, or before the minimum viewing time. Send it again."
            },
            503: {"description": "It could not be stored. Send it again."},
        },
    )
    async def answer(answer: Answer, request: Request) -> Turn:
        """Store an answer, and get the next turn. It is on disk by then, and safe to send twice."""
        check_sender(answer.participant, request)
        visit = conductor.Visit(answer.participant, cannot_show=unshowable(answer.cannot_show))
        reply = conductor.Reply(
            answer.question, positions(answer.choice), answer.response_time, answer.must_count
        )
        return present(await desk.do(lambda: desk.conductor.answer(visit, reply)))

    @api.post("/api/next")
    async def next_turn(arrival: Arrival, request: Request) -> Turn:
        """Where a participant stands. It gives the same question until that is answered."""
        check_sender(arrival.participant, request)
        visit = conductor.Visit(
            arrival.participant,
            consents=arrival.consent,
            declines=arrival.decline,
            starts=arrival.start,
            fields=recruiting.fields_of(design, arrival.fields),
            cannot_show=unshowable(arrival.cannot_show),
        )
        return present(await desk.do(lambda: desk.conductor.turn(visit)))

    @api.get("/api/study")
    async def describe() -> Description:
        """The study's texts. Show them as plain text."""
        asked = {"question": kind.name, "options": kind.options, "picks": kind.picks}
        return Description.model_validate(asked | asdict(design))

    return api, answer
