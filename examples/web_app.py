"""The engine inside a web app of your own: uvicorn web_app:app

The routes are plain `def`, so FastAPI runs them in threads. That matters, since `ask` takes a
second or so when it has to plan. In `async def`, call it through `asyncio.to_thread`.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict
from pathlib import Path

from fastapi import FastAPI, HTTPException

import frft_engine as fe

STUDY = Path("fruit.frft")
FRUIT = ["apple", "pear", "lemon", "lime", "orange", "cherry", "plum", "banana"]


@asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    exists = STUDY.exists()
    with (
        fe.Session.open(STUDY)
        if exists
        else fe.Session.create(STUDY, FRUIT, strategy="bayes") as session
    ):
        app.state.session = session
        yield


app = FastAPI(lifespan=lifespan)


@app.get("/question")
def question(user: str) -> dict[str, object] | None:
    asked = app.state.session.ask(participant=user)
    return asked and asdict(asked)


@app.post("/answer")
def answer(user: str, question: int, winner: str) -> None:
    try:
        app.state.session.tell(question, winner, participant=user)
    except fe.AnswerError as error:
        raise HTTPException(409, str(error)) from None


@app.get("/map")
def fruit_map() -> dict[str, list[float]]:
    return dict(zip(FRUIT, app.state.session.embedding().tolist(), strict=True))
