"""The participant's page, and the scripts and styles of every page."""

from functools import cache
from importlib import resources

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import HTMLResponse

from frft_engine.report import page

STATIC = resources.files(__package__) / "static"
BORROWED = "report.css", *page.SHARED_SCRIPTS, *page.MAP_SCRIPTS  # from the report
MEDIA_TYPES = {"css": "text/css", "js": "text/javascript"}


@cache
def asset(name: str) -> str:
    if name in BORROWED:
        return page.static(name)
    return (STATIC / name).read_text(encoding="utf-8")


def router() -> APIRouter:
    api = APIRouter(include_in_schema=False)
    own = {each.name for each in STATIC.iterdir() if each.name.rpartition(".")[2] in MEDIA_TYPES}

    @api.get("/")
    async def participant_page() -> HTMLResponse:
        return HTMLResponse(asset("participant.html"))

    @api.get("/static/{name}")
    async def static(name: str) -> Response:
        if name not in own and name not in BORROWED:
            raise HTTPException(404)
        return Response(asset(name), media_type=MEDIA_TYPES[name.rpartition(".")[2]])

    return api
