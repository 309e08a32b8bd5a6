"""`--images`: the items' pictures, for the commands that write a page or a figure."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from frft_engine.cli.terminal import printable
from frft_engine.common import checks
from frft_engine.common.errors import InputError
from frft_engine.report.pictures import find_pictures
from frft_engine.study import downloads
from frft_engine.study.setup import Study

Images = Annotated[Path | None, Option(help="A folder of pictures named after the items.")]


def check_folder(images: Path | None) -> None:
    if images:
        checks.require_extra("plot", "PIL")
        if not images.is_dir():
            raise InputError(f"{images} is not a folder; --images takes a folder of pictures")


def pictures_of(
    folder: Path | None, study: Study | None, items: Sequence[object]
) -> tuple[dict[str, str], list[str]]:
    """Thumbnails by item, and notes on how they were chosen."""
    if not folder:
        return downloads.pictures(study) if study else {}, []
    from frft_engine.report.thumbnails import thumbnails

    paths, notes = find_pictures(folder, items)
    if not paths:
        problem = f"{folder} holds no picture that is named after an item"
        raise InputError(f"{folder}: {printable(notes[0])}" if notes else problem)
    return thumbnails(paths), notes
