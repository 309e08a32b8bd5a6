"""The pages' own files. The dashboard borrows the report's."""

from functools import cache
from importlib.resources import files

from frft_engine.report import page

BORROWED = "report.css", *page.SHARED_SCRIPTS, *page.MAP_SCRIPTS
MEDIA_TYPES = {"css": "text/css", "js": "text/javascript"}
_FOLDER = files(__package__) / "static"
_OWN = [each.name for each in _FOLDER.iterdir() if each.name.rpartition(".")[2] in MEDIA_TYPES]
PUBLIC = {*BORROWED, *_OWN}


@cache
def asset(name: str) -> str:
    if name in BORROWED:
        return page.static(name)
    return (_FOLDER / name).read_text(encoding="utf-8")
