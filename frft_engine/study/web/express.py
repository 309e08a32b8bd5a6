"""A short way for the one request that comes a thousand times a second.

FastAPI's own way to a route costs as much as all the work on an answer. Whatever is not plainly
well formed still takes that way, and so gets its errors.
"""

from collections.abc import Awaitable, Callable

from fastapi import HTTPException, Request, Response
from pydantic import ValidationError
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from frft_engine.common.errors import FrftError
from frft_engine.study.web.refusals import refusal
from frft_engine.study.web.schemas import Answer, Turn

ANSWER_ROUTE = "/api/answer"
JSON = b"content-type", b"application/json"

TakeAnswer = Callable[[Answer, Request], Awaitable[Turn]]


class Express:
    def __init__(self, app: ASGIApp, take_answer: TakeAnswer) -> None:
        self._app, self._take_answer = app, take_answer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_an_answer = scope.get("path") == ANSWER_ROUTE and scope.get("method") == "POST"
        if not is_an_answer or JSON not in scope["headers"]:
            return await self._app(scope, receive, send)
        request = Request(scope, receive)

        async def again() -> Message:
            return {"type": "http.request", "body": await request.body()}

        try:
            turn = await self._take_answer(
                Answer.model_validate_json(await request.body()), request
            )
            response = Response(turn.model_dump_json(), media_type="application/json")
        except ValidationError:
            return await self._app(scope, again, send)
        except ClientDisconnect:
            return None
        except (FrftError, HTTPException) as error:
            response = refusal(error)
        return await response(scope, receive, send)
