"""Which file is an item's picture, and what to tell the user where that is in doubt."""

import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from frft_engine.common.wording import listed

IMAGE_SUFFIXES = ".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff"


class Pictures(NamedTuple):
    paths: dict[str, Path]  # by item
    notes: list[str]  # on names that fit more than one file


def find_pictures(folder: Path, items: Iterable[object]) -> Pictures:
    """An item's name is a path in the folder or a file's name, with or without the suffix.

    The closest fit wins, so a file at the top beats one in a subfolder. With a tie, none does.
    """
    fits = _fits(folder)
    chosen: dict[str, PurePosixPath] = {}
    rivals, ties = {}, []
    for name in map(str, items):
        if not (looseness := fits.get(_composed(name))):
            continue
        closest = [file for file, each in looseness.items() if each == min(looseness.values())]
        if len(closest) > 1:
            ties.append(f"{name} ({_listed(closest)})")
        else:
            chosen[name], rivals[name] = closest[0], list(looseness)

    used, preferred, notes = set(chosen.values()), [], []
    for name, files in rivals.items():
        if passed_over := [file for file in files if file not in used]:
            preferred.append(f"{chosen[name]} (not {_listed(passed_over)})")
    if preferred:
        notes.append(f"where pictures share a name, these are shown: {_listed(preferred)}")
    if ties:
        notes.append(f"several pictures fit equally well, so none is shown, for: {_listed(ties)}")
    return Pictures({name: folder / file for name, file in chosen.items()}, notes)


def unpictured(items: Iterable[object], pictured: Container[str]) -> list[str]:
    """A note on the items that have no picture, if some have one and some do not."""
    names = list(map(str, items))
    missing = [name for name in names if name not in pictured]
    if len(missing) in (0, len(names)):
        return []
    return [f"no picture for {len(missing):,} of {len(names):,} items: {_listed(missing)}"]


def _listed(things: Sequence[object]) -> str:
    return listed(things, str, most=20)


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
    """macOS may store the accent of a file's name apart from its letter."""
    return unicodedata.normalize("NFC", name)
