"""The dashboard and its routes, all behind the owner's token."""

import asyncio
import secrets
from typing import Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

from frft_engine.study import downloads, status
from frft_engine.study.setup import Study
from frft_engine.web.assets import asset
from frft_engine.web.desk import Desk
from frft_engine.web.limits import DASHBOARD_HEADERS
from frft_engine.worker import Worker


class Person(BaseModel):
    participant: str


class Exclusion(Person):
    excluded: bool


def router(study: Study, desk: Desk, reader: Worker, token: str) -> APIRouter:
    """Figures and downloads come from another process, which reads the study file."""

    async def require_token(request: Request) -> None:
        header = request.headers.get("authorization", "").removeprefix("Bearer ")
        given = request.query_params.get("token", header)
        if not secrets.compare_digest(given.encode(), token.encode()):
            raise HTTPException(403, "this needs the token that frft serve printed when it started")

    api = APIRouter(dependencies=[Depends(require_token)], include_in_schema=False)
    session, stimuli = study.session, study.stimuli
    pictured = {
        name: f"media/{k}"
        for k, name in enumerate(stimuli.names)
        if stimuli.folder and stimuli.medium(k) == "image" and (stimuli.folder / name).is_file()
    }
    pictured = pictured if stimuli.folder else downloads.pictures(study)
    files = list(downloads.downloads(study))

    @api.get("/dashboard")
    async def dashboard() -> HTMLResponse:
        return HTMLResponse(asset("dashboard.html"), headers=DASHBOARD_HEADERS)

    @api.get("/owner/figures")
    async def figures() -> dict[str, Any]:
        found = await asyncio.wrap_future(reader.submit(status.dashboard, study.path))
        for row in [*found["map"], *found.get("order", ())]:
            row["image"] = pictured.get(row["item"])
        return found | {"title": study.path.name, "downloads": files}

    @api.get("/owner/download/{name}")
    async def download(name: str) -> Response:
        if name not in files:
            raise HTTPException(404, "there is no such download")
        content = await asyncio.wrap_future(reader.submit(downloads.download, study.path, name))
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return Response(content, media_type="application/octet-stream", headers=headers)

    @api.post("/owner/exclude")
    async def exclude(change: Exclusion) -> None:
        def work() -> None:
            others = set(session.excluded) - {change.participant}
            session.configure(excluded=others | {change.participant} if change.excluded else others)

        await desk.do(work)

    @api.post("/owner/erase")
    async def erase(person: Person) -> dict[str, int]:
        return {
            "kept_for_sorts": await desk.do(lambda: session.erase(person.participant), alone=True)
        }

    return api
