"""What `frft sort` adds to the participant's API: the ranking, to see and to save."""

import secrets
from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from frft_engine.answers.write import with_bom
from frft_engine.api.sorter import Sorter
from frft_engine.strategies.protocol import SORTED
from frft_engine.strategies.registry import explain_stop
from frft_engine.study.downloads import ranks_csv
from frft_engine.study.setup import Study
from frft_engine.study.solo import present_ranks
from frft_engine.study.web.items import Item
from frft_engine.study.web.writer import Writer


def router(study: Study, items: list[Item], writer: Writer) -> APIRouter:
    api, engine, sorter = APIRouter(include_in_schema=False), study.engine, study.session
    assert isinstance(sorter, Sorter)

    @api.get("/api/ranking")
    async def ranking() -> dict[str, Any]:
        ranks, stop = await writer.read(lambda: (present_ranks(sorter), engine.stop_reason))
        rows = [asdict(rank) | {"shown": items[engine.roster.index[rank.item]]} for rank in ranks]
        why = stop and stop != SORTED and explain_stop(engine.kind.name, sorter.strategy, stop)
        return {"order": rows, "top": sorter.top, "stop_explained": why or None}

    @api.get("/ranking.csv")
    async def table() -> Response:
        ranks = await writer.read(lambda: present_ranks(sorter))
        return Response(with_bom(ranks_csv(ranks), True), media_type="text/csv")

    return api


class BehindASecret:
    """Middleware that serves an app at /secret/, and nowhere else. All of a ranking is private."""

    def __init__(self, app: ASGIApp, secret: str) -> None:
        self._app, self._secret = app, secret.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given, slash, path = scope["path"].removeprefix("/").partition("/")
        if slash and secrets.compare_digest(given.encode(), self._secret):
            return await self._app({**scope, "path": f"/{path}"}, receive, send)
        refusal = PlainTextResponse("Open the whole address that frft sort printed.", 403)
        return await refusal(scope, receive, send)
