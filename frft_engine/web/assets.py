"""The pages' own files. The dashboard borrows the report's."""

from functools import cache
from importlib.resources import files

from frft_engine.report import page

BORROWED = "report.css", *page.SHARED_SCRIPTS, *page.MAP_SCRIPTS
PUBLIC = (*BORROWED, "participant.css", "participant.js", "dashboard.js", "order.js")
MEDIA_TYPES = {"css": "text/css", "js": "text/javascript"}


@cache
def asset(name: str) -> str:
    if name in BORROWED:
        return page.static(name)
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")
