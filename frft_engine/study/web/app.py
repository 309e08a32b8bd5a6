"""The server, put together."""

import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import HTMLResponse
from starlette.types import ASGIApp

from frft_engine.common.errors import FrftError
from frft_engine.study.setup import Study
from frft_engine.study.web import assets, media, owner_api, participant_api
from frft_engine.study.web.desk import Desk
from frft_engine.study.web.express import Express
from frft_engine.study.web.limits import Gate
from frft_engine.study.web.readers import Readers
from frft_engine.study.web.refusals import malformed, refusal

OPEN_FILES = 10_240  # the most that every macOS allows


def create_app(study: Study, token: str) -> ASGIApp:
    desk, readers, items = Desk(study), Readers(study.engine), media.items_of(study)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with study.session, closing(desk), closing(readers):
            yield

    # FastAPI's own documentation pages would load scripts from other hosts.
    app = FastAPI(title="frft study", version="1", lifespan=lifespan, docs_url=None, redoc_url=None)
    participant_routes, take_answer = participant_api.router(study, items, desk)
    app.include_router(participant_routes)
    app.include_router(media.router(study))
    app.include_router(owner_api.router(study, items, desk, readers, token))

    @app.get("/", include_in_schema=False)
    async def participant_page() -> HTMLResponse:
        return HTMLResponse(assets.asset("participant.html"))

    @app.get("/static/{name}", include_in_schema=False)
    async def static(name: str) -> Response:
        if name not in assets.PUBLIC:
            raise HTTPException(404)
        return Response(assets.asset(name), media_type=assets.MEDIA_TYPES[name.rpartition(".")[2]])

    @app.exception_handler(owner_api.WrongToken)
    async def wrong_token(request: Request, error: owner_api.WrongToken) -> Response:
        if "text/html" in request.headers.get("accept", ""):  # a person, and no program
            return HTMLResponse(assets.asset("wrong-token.html"), error.status_code)
        return refusal(error)

    @app.exception_handler(FrftError)
    async def refused(_: Request, error: FrftError) -> Response:
        return refusal(error)

    @app.exception_handler(RequestValidationError)
    async def not_understood(_: Request, error: RequestValidationError) -> Response:
        return malformed(error)

    return CORSMiddleware(
        Gate(Express(app, take_answer)),
        allow_origins=study.design.origins,
        allow_methods=["GET", "POST"],
        expose_headers=["Retry-After"],
    )


def _allow_many_connections() -> None:
    """Each is an open file, and the usual limit is 1,024; on macOS, 256."""
    if sys.platform == "win32":
        return
    import resource

    now, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if most == resource.RLIM_INFINITY else min(OPEN_FILES, most)
    if 0 <= now < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))


def run(study: Study, token: str, listener: socket.socket) -> None:
    _allow_many_connections()
    # No access log: addresses hold participants' ids and the owner's token.
    config = uvicorn.Config(
        create_app(study, token),
        log_level="warning",
        access_log=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=5,
    )
    uvicorn.Server(config).run([listener])
