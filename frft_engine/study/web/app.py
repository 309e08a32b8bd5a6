"""The server of a live study: its routes, its middleware and its error responses."""

import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import ValidationError
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from frft_engine.common.errors import AnswerError, FrftError, StorageError
from frft_engine.study.conductor import Conductor, TooSoon, UnknownQuestion
from frft_engine.study.setup import Study
from frft_engine.study.solo import SoloConductor
from frft_engine.study.web import media, owner_api, pages, participant_api, solo_api
from frft_engine.study.web.items import items_of
from frft_engine.study.web.limits import RequestLimits
from frft_engine.study.web.participant_api import ANSWER_ROUTE, Answer, TakeAnswer
from frft_engine.study.web.readers import Readers
from frft_engine.study.web.writer import Writer

OPEN_FILES = 10_240  # the most that every macOS allows
JSON = b"content-type", b"application/json"
# An error gets the code of the first class that it belongs to, and else 422.
STATUS_CODES = {UnknownQuestion: 404, TooSoon: 429, AnswerError: 409, StorageError: 503}


def create_app(study: Study, token: str, solo: bool = False) -> ASGIApp:
    """`token` is the secret of the owner's pages; or, for `solo`, of all pages."""
    conductor = SoloConductor(study) if solo else Conductor(study.engine, study.design)
    items, copies = items_of(study), media.Copies()
    writer, readers = Writer(study.engine, conductor), Readers(study.engine)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with study.session, closing(writer), closing(readers), closing(copies):
            yield

    # FastAPI's own documentation pages would load scripts from other hosts.
    app = FastAPI(title="frft study", version="1", lifespan=lifespan, docs_url=None, redoc_url=None)
    participant_routes, take_answer = participant_api.router(study, items, writer)
    app.include_router(participant_routes)
    app.include_router(pages.router())
    app.include_router(media.router(study.stimuli, items, copies))
    if solo:
        app.include_router(solo_api.router(study, items, writer))
    else:
        app.include_router(owner_api.router(study, items, writer, readers, token))

    @app.exception_handler(owner_api.WrongToken)
    async def wrong_token(request: Request, error: owner_api.WrongToken) -> Response:
        if "text/html" in request.headers.get("accept", ""):  # a browser
            return HTMLResponse(pages.asset("wrong-token.html"), error.status_code)
        return _error_response(error)

    @app.exception_handler(FrftError)
    async def refused(_: Request, error: FrftError) -> Response:
        return _error_response(error)

    @app.exception_handler(RequestValidationError)
    async def not_understood(_: Request, error: RequestValidationError) -> Response:
        """FastAPI's usual reply, less the input, which may be NaN and so not fit for JSON."""
        faults = [{key: fault[key] for key in ("loc", "msg", "type")} for fault in error.errors()]
        return JSONResponse({"detail": faults}, 422)

    routed = AnswerFastPath(app, take_answer)
    return CORSMiddleware(
        RequestLimits(solo_api.BehindASecret(routed, token) if solo else routed),
        allow_origins=study.design.origins,
        allow_methods=["GET", "POST"],
        expose_headers=["Retry-After"],
    )


class AnswerFastPath:
    """Middleware that hands a valid answer straight to its handler, past FastAPI's routing.

    It saves 30% of the server's CPU time per answer (`benchmarks/live.py cpu`). The server is one
    Python process, so that time limits how many people it can serve. Any other request goes on to
    FastAPI, as does an invalid answer, which gets its error there.
    """

    def __init__(self, app: ASGIApp, take_answer: TakeAnswer) -> None:
        self._app, self._take_answer = app, take_answer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_an_answer = scope.get("path") == ANSWER_ROUTE and scope.get("method") == "POST"
        if not is_an_answer or JSON not in scope["headers"]:
            return await self._app(scope, receive, send)
        request = Request(scope, receive)

        async def replay_body() -> Message:
            return {"type": "http.request", "body": await request.body()}

        try:
            turn = await self._take_answer(
                Answer.model_validate_json(await request.body()), request
            )
            response = Response(turn.model_dump_json(), media_type="application/json")
        except ValidationError:
            return await self._app(scope, replay_body, send)
        except ClientDisconnect:
            return None
        except (FrftError, HTTPException) as error:
            response = _error_response(error)
        return await response(scope, receive, send)


def _error_response(error: FrftError | HTTPException) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"detail": error.detail}, error.status_code, error.headers)
    code = next((code for each, code in STATUS_CODES.items() if isinstance(error, each)), 422)
    # A storage error names the study, which is for the owner alone.
    detail = "the study could not be read or written; try again" if code == 503 else str(error)
    headers = {"Retry-After": "1"} if code in (429, 503) else None
    return JSONResponse({"detail": detail}, code, headers)


def _allow_many_connections() -> None:
    """Raise the limit on open files, which is usually 1,024, or 256 on macOS."""
    if sys.platform == "win32":
        return
    import resource

    now, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if most == resource.RLIM_INFINITY else min(OPEN_FILES, most)
    if 0 <= now < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))


def server_for(study: Study, token: str, solo: bool = False) -> uvicorn.Server:
    # No access log: addresses hold participants' ids and the owner's token.
    config = uvicorn.Config(
        create_app(study, token, solo),
        log_level="warning",
        access_log=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=5,
    )
    return uvicorn.Server(config)


def run(study: Study, token: str, listener: socket.socket, solo: bool = False) -> None:
    """Serve until Ctrl-C."""
    _allow_many_connections()
    server_for(study, token, solo).run([listener])
