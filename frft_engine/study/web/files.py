"""The files that the server sends: the items' media, and the pages with their scripts."""

import os
from functools import cache
from importlib import resources

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import FileResponse, HTMLResponse
from pydantic import BaseModel, Field

from frft_engine.report import page
from frft_engine.study import metadata
from frft_engine.study.setup import Study

STATIC = resources.files(__package__) / "static"
BORROWED = "report.css", *page.SHARED_SCRIPTS, *page.MAP_SCRIPTS  # from the report
MEDIA_TYPES = {"css": "text/css", "js": "text/javascript"}
# An SVG item that is opened in its own tab could otherwise run scripts on this origin.
HEADERS = {"Content-Security-Policy": "sandbox"}
FOR_GOOD, UNTIL_CHANGED = "private, max-age=31536000, immutable", "private, no-cache"


class Item(BaseModel):
    index: int
    name: str
    text: str = Field(description="What to show for the kind text. Often the same as the name.")
    kind: str = Field(description="text, colour (the name is #rrggbb), image, audio or video.")
    url: str | None = Field(description="Of the file, relative to the study's address.")


@cache
def asset(name: str) -> str:
    if name in BORROWED:
        return page.static(name)
    return (STATIC / name).read_text(encoding="utf-8")


def items_of(study: Study) -> list[Item]:
    """The items as a page gets them. A URL holds its file's digest, so it may be cached."""
    stimuli, digests = study.stimuli, _digests(study)
    return [
        Item(
            index=index,
            name=name,
            text=stimuli.text(name),
            kind=stimuli.medium(index),
            url=f"media/{index}?v={digests.get(index, '')}" if stimuli.folder else None,
        )
        for index, name in enumerate(stimuli.names)
    ]


def router(study: Study) -> APIRouter:
    api, stimuli, digests = APIRouter(), study.stimuli, _digests(study)
    own = {each.name for each in STATIC.iterdir() if each.name.rpartition(".")[2] in MEDIA_TYPES}

    @api.get("/", include_in_schema=False)
    async def participant_page() -> HTMLResponse:
        return HTMLResponse(asset("participant.html"))

    @api.get("/static/{name}", include_in_schema=False)
    async def static(name: str) -> Response:
        if name not in own and name not in BORROWED:
            raise HTTPException(404)
        return Response(asset(name), media_type=MEDIA_TYPES[name.rpartition(".")[2]])

    @api.get("/media/{index}", response_class=FileResponse)
    async def media(index: int, v: str = "") -> FileResponse:
        """An item's file. Requests name a number and never a path, so no other file is in reach."""
        if stimuli.folder and 0 <= index < len(stimuli.names):
            path = stimuli.file(index)
            if path.is_file() and os.access(path, os.R_OK):
                caching = FOR_GOOD if v and v == digests.get(index) else UNTIL_CHANGED
                headers = HEADERS | {"Cache-Control": caching}
                return FileResponse(path, media_type=stimuli.media_type(index), headers=headers)
        raise HTTPException(404, "there is no such item")

    return api


def _digests(study: Study) -> dict[int, str]:
    return dict(enumerate(metadata.stored(study.engine).get("digests", ())))
