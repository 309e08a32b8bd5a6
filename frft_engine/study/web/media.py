"""The items as a page gets them, and their files."""

import os

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from frft_engine.study import metadata
from frft_engine.study.setup import Study

# A drawing opened by itself could run its scripts on this origin.
HEADERS = {"Content-Security-Policy": "sandbox"}
FOR_GOOD, UNTIL_CHANGED = "private, max-age=31536000, immutable", "private, no-cache"


class Item(BaseModel):
    index: int
    name: str
    kind: str = Field(description="text, colour (the name is #rrggbb), image, audio or video.")
    url: str | None = Field(description="Of the file, relative to the study's address.")


def items_of(study: Study) -> list[Item]:
    """An address holds its file's digest, so a browser may keep the file, and never mistakes it."""
    stimuli, digests = study.stimuli, _digests(study)
    return [
        Item(
            index=index,
            name=name,
            kind=stimuli.medium(index),
            url=f"media/{index}?v={digests.get(index, '')}" if stimuli.folder else None,
        )
        for index, name in enumerate(stimuli.names)
    ]


def router(study: Study) -> APIRouter:
    api, stimuli, digests = APIRouter(), study.stimuli, _digests(study)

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
    return dict(enumerate(metadata.stored(study.engine.state).get("digests", ())))
