"""Matching names. Copying to or from macOS may part an accent from its letter, or join them."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath


def as_items(labels: Sequence[str], items: Sequence[str]) -> tuple[str, ...]:
    """The items that a table's labels mean. A label may also leave a file's suffix out."""
    by_stem = defaultdict(list)
    for name in (known := set(items)):
        by_stem[name.rpartition(".")[0]].append(name)
    full = {stem: own[0] for stem, own in by_stem.items() if len(own) == 1 and stem not in known}
    return tuple(full.get(label, label) for label in respelt(labels, [*known, *full]))


def located(folder: Path, relative: str) -> Path:
    """The path as the disk spells it; as given, where there is no such file."""
    for part in PurePosixPath(relative).parts:
        spellings = part, _composed(part), unicodedata.normalize("NFD", part)
        folder /= next((each for each in spellings if (folder / each).exists()), part)
    return folder


def respelt(names: Sequence[str], known: Iterable[str]) -> tuple[str, ...]:
    exact = set(known)
    others = {_composed(name): name for name in exact.difference(names)}
    return tuple(name if name in exact else others.get(_composed(name), name) for name in names)


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
