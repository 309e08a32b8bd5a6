"""Find each item's picture in a folder, with notes on missing and ambiguous ones."""

import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterable
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from frft_engine.common.wording import listed

IMAGE_SUFFIXES = ".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff"
_names = partial(listed, spell=str, most=20)


class Pictures(NamedTuple):
    paths: dict[str, Path]  # by item
    notes: list[str]  # on names that fit more than one file


def find_pictures(folder: Path, items: Iterable[object]) -> Pictures:
    """Match items to files. A name is a path in the folder or a file's name, the suffix optional.

    The closest match wins, so a file at the top beats one in a subfolder. In a tie, none is shown.
    """
    fits = _fits(folder)
    chosen: dict[str, PurePosixPath] = {}
    rivals, ties = {}, []
    for name in map(str, items):
        if not (looseness := fits.get(_composed(name))):
            continue
        closest = [file for file, each in looseness.items() if each == min(looseness.values())]
        if len(closest) > 1:
            ties.append(f"{name} ({_names(closest)})")
        else:
            chosen[name], rivals[name] = closest[0], list(looseness)

    used, preferred, notes = set(chosen.values()), [], []
    for name, files in rivals.items():
        if passed_over := [file for file in files if file not in used]:
            preferred.append(f"{chosen[name]} (not {_names(passed_over)})")
    if preferred:
        notes.append(f"where pictures share a name, these are shown: {_names(preferred)}")
    if ties:
        notes.append(f"several pictures fit equally well, so none is shown, for: {_names(ties)}")
    return Pictures({name: folder / file for name, file in chosen.items()}, notes)


def unpictured(items: Iterable[object], pictured: Container[str]) -> list[str]:
    """A note on the items that have no picture, if some have one and some do not."""
    names = list(map(str, items))
    missing = [name for name in names if name not in pictured]
    if len(missing) in (0, len(names)):
        return []
    return [f"no picture for {len(missing):,} of {len(names):,} items: {_names(missing)}"]


def _fits(folder: Path) -> dict[str, dict[PurePosixPath, int]]:
    """For each name, the files that it may mean, and how loosely."""
    fits: dict[str, dict[PurePosixPath, int]] = defaultdict(dict)
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in IMAGE_SUFFIXES and path.is_file():
            file = PurePosixPath(path.relative_to(folder).as_posix())
            for looseness, name in enumerate([file, file.with_suffix(""), file.name, file.stem]):
                fits[_composed(str(name))].setdefault(file, looseness)
    return fits


def _composed(name: str) -> str:
    """The name in Unicode's composed form, since macOS may store accents apart from letters."""
    return unicodedata.normalize("NFC", name)
