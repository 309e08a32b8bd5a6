"""The route for the items' files, which are sent without their metadata."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import FileResponse

from frft_engine.study.stimuli import MEDIA_TYPES, Stimuli, documents, pictures, recordings, suffix
from frft_engine.study.web.items import Item

# An SVG item that is opened in its own tab could otherwise run scripts on this origin.
HEADERS = {"Content-Security-Policy": "sandbox"}
FOR_GOOD, UNTIL_CHANGED = "private, max-age=31536000, immutable", "private, no-cache"
NO_SUCH_ITEM = "there is no such item"

logger = logging.getLogger("frft_engine")


class Copies:
    """Files that are slow to make. Each is made once, in a folder that ends with the server."""

    def __init__(self) -> None:
        self._folder: TemporaryDirectory[str] | None = None  # most studies never need one
        self._folder_lock = threading.Lock()
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    def of(self, original: Path, name: str, make: Callable[[Path], None]) -> Path:
        """It is made anew if the original has changed."""
        with self._folder_lock:
            # A system may clear the folder out while a study runs for weeks.
            if not (self._folder and Path(self._folder.name).exists()):
                self._folder = TemporaryDirectory(prefix="frft-", ignore_cleanup_errors=True)
            copy = Path(self._folder.name, f"{name}-{original.stat().st_mtime_ns}")
        with self._locks[name]:
            if not copy.exists():
                make(unfinished := copy.with_suffix(".part"))
                unfinished.rename(copy)
        return copy

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()


def router(stimuli: Stimuli, items: list[Item], copies: Copies) -> APIRouter:
    api = APIRouter()
    places = {item.index: place for place, item in enumerate(items) if item.url}

    def stripped(item: Item, path: Path, page: int) -> Response:
        if item.kind == "image":  # quick, so no copy is kept
            return Response(pictures.stripped(path), media_type=MEDIA_TYPES[suffix(path)])
        name = f"{item.index}-{page}"
        if item.kind == "pdf":
            copy = copies.of(path, name, lambda to: documents.draw_page(path, page - 1, to))
            return FileResponse(copy, media_type=documents.PAGE_TYPE)
        copy = copies.of(path, name, lambda to: recordings.strip(path, to))
        return FileResponse(copy, media_type=MEDIA_TYPES[suffix(path)])

    @api.get("/media/{index}", response_class=FileResponse)
    def media(index: int, v: str = "", page: int = 1) -> Response:
        """An item's file. Requests name a number and never a path, so no other file is in reach."""
        if index not in places or not 1 <= page <= (items[places[index]].pages or 1):
            raise HTTPException(404, NO_SUCH_ITEM)
        item, path = items[places[index]], stimuli.file(places[index])
        try:
            response = stripped(item, path, page)
        except Exception as error:  # decoders raise errors of many types
            logger.warning("%s cannot be sent: %s", path, error)
            raise HTTPException(404, NO_SUCH_ITEM) from None
        caching = FOR_GOOD if v and str(item.url).endswith(f"={v}") else UNTIL_CHANGED
        response.headers.update(HEADERS | {"Cache-Control": caching})
        return response

    return api
