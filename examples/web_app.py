"""The engine inside a web app of your own, on four workers: uvicorn web_app:app --workers 4

No worker keeps anything of a user, so any may take any request. For workers on several machines:

    STUDY="postgresql://host/database?name=fruit" uvicorn web_app:app --workers 4

The routes are plain `def`, so FastAPI runs them in threads. That matters, since `ask` takes a
second or so when it has to plan. In `async def`, call it through `asyncio.to_thread`.
"""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

import frft_engine as fe

STUDY = os.environ.get("STUDY", "fruit.frft")
FRUIT = ["apple", "pear", "lemon", "lime", "orange", "cherry", "plum", "banana"]


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    """Each worker opens the study once, and keeps it open."""
    try:
        session = fe.Session.create(STUDY, FRUIT, shared=True)
    except fe.StorageError:  # it exists; if it was something else, the traceback has both errors
        session = fe.Session.open(STUDY, shared=True)
    with session as app.state.session:
        yield


app = FastAPI(lifespan=lifespan)


@app.exception_handler(fe.FrftError)
def refuse(request: Request, error: fe.FrftError) -> JSONResponse:
    if isinstance(error, fe.StorageError | fe.NotReady):
        return JSONResponse({"detail": "send this again"}, 503, {"Retry-After": "1"})
    return JSONResponse({"detail": str(error)}, 409 if isinstance(error, fe.AnswerError) else 422)


@app.get("/question")
def question(user: str) -> dict[str, object] | None:
    asked = app.state.session.ask(participant=user)
    return asked and asdict(asked)


@app.post("/answer")
def answer(user: str, question: int, winner: str) -> None:
    app.state.session.tell(question, winner, participant=user)


@app.get("/map")
def fruit_map() -> dict[str, list[float]]:
    return dict(zip(FRUIT, app.state.session.embedding().tolist(), strict=True))
