"""Stimuli: what participants see or hear for each item. That is a text, a colour or a file.

This module reads them from a list or a folder, checks the files before any participant meets one,
and matches names that are spelt in two ways.
"""

import colorsys
import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from hashlib import file_digest
from importlib.util import find_spec
from math import inf
from mmap import ACCESS_READ, mmap
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree

from frft_engine.answers.read.item_lists import read_items
from frft_engine.common import progress
from frft_engine.common.errors import InputError
from frft_engine.common.wording import listed

TEXT, COLOUR, MEDIA = "text", "colour", "media"
# The formats that browsers show. They are listed here because `mimetypes` varies by machine.
MEDIA_TYPES = {
    **{f".{name}": f"image/{name}" for name in ("png", "jpeg", "gif", "webp", "avif", "bmp")},
    **{f".{name}": f"audio/{name}" for name in ("wav", "ogg", "flac", "aac")},
    **{f".{name}": f"video/{name}" for name in ("mp4", "webm")},
    ".jpg": "image/jpeg",
    ".svg": "image/svg+xml",
    ".mp3": "audio/mpeg",
    ".m4a": "audio/mp4",
    ".opus": "audio/ogg",
    ".m4v": "video/mp4",
    ".mov": "video/quicktime",
}
UNSHOWABLE = ".tif", ".tiff", ".heic", ".avi", ".wmv", ".mkv", ".aif", ".aiff", ".wma"
# The bytes that mark a video track and an audio track: WebM's codec id, and MP4's handler box.
TRACK_MARKS = {
    "webm": (rb"\x86[\x84-\x9f]V_[A-Z]", rb"\x86[\x84-\x9f]A_[A-Z]"),
    "mp4": (rb"(?s)hdlr.{8}vide", rb"(?s)hdlr.{8}soun"),
}
BROWSERS_DECODE = "PNG", "JPEG", "GIF", "WEBP", "BMP", "AVIF"  # by content, whatever the suffix
FILES_PER_LINE = 500  # of progress
MEGABYTE = 10**6  # which takes a second at 8 Mbit/s
HUGE = {"image": MEGABYTE, "audio": 3 * MEGABYTE, "video": 10 * MEGABYTE}


@dataclass(frozen=True)
class Stimuli:
    """The stimuli of a study, in the order of its items."""

    kind: str  # TEXT, COLOUR or MEDIA
    names: tuple[str, ...]
    folder: Path | None = None  # for MEDIA, whose names are paths inside it
    texts: Mapping[str, str] = field(default_factory=dict)  # by name, where it is not the name

    def text(self, name: str) -> str:
        """What stands for an item in writing: its text if it has one, or else its name."""
        return self.texts.get(name, name)

    def medium(self, index: int) -> str:
        """text, colour, image, audio or video."""
        medium = _medium_by_suffix(Path(self.names[index])) if self.folder else self.kind
        return "audio" if medium == "video" and _is_only_sound(self.file(index)) else medium

    def media_type(self, index: int) -> str:
        return _media_type(Path(self.names[index]))

    def file(self, index: int) -> Path:
        assert self.folder
        return located(self.folder, self.names[index])

    def files(self) -> dict[str, Path]:
        """The files by name. There are none for texts and colours."""
        return {name: self.file(index) for index, name in enumerate(self.names) if self.folder}

    def digests(self) -> list[str]:
        """A hash of each file, so that a picture swapped mid-study does not go unnoticed."""
        found = []
        for path in self.files().values():
            with path.open("rb") as file:
                found.append(file_digest(file, "sha256").hexdigest()[:16])
        return found

    def without(self, names: Container[str]) -> "Stimuli":
        return replace(self, names=tuple(name for name in self.names if name not in names))

    def spelt_as(self, known: Iterable[str]) -> "Stimuli":
        """The same stimuli, with the known spelling of each name that has one."""
        spellings = dict(zip(self.names, _respelt(self.names, known), strict=True))
        texts = {spellings.get(name, name): text for name, text in self.texts.items()}
        return replace(self, names=tuple(spellings.values()), texts=texts)


def _medium_by_suffix(path: Path) -> str:
    return _media_type(path).partition("/")[0]


def _media_type(path: Path) -> str:
    """An item that was added in Python may be no file, and is shown as text."""
    return MEDIA_TYPES.get(path.suffix.lower(), "text/plain")


def _is_only_sound(video: Path) -> bool:
    """Whether a video file has no picture, like the recordings that browsers make.

    The page cannot find this out, because to it such a file looks like one with an unknown codec.
    """
    try:
        with video.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
            picture, sound = TRACK_MARKS["webm" if video.suffix.lower() == ".webm" else "mp4"]
            return not re.search(picture, content) and bool(re.search(sound, content))
    except (OSError, ValueError):  # it is missing, or empty
        return False


def read_stimuli(path: Path, encoding: str | None = None) -> Stimuli:
    """From a list of items, or from a folder of pictures, sounds and videos."""
    if not path.is_dir():
        items = read_items(path, encoding)
        texts = {name: text for name, text in items.items() if text != name}
        return Stimuli(TEXT, tuple(items), texts=texts)
    names = sorted(each.relative_to(path) for each in path.rglob("*") if each.is_file())
    # Hidden files include the "._name.jpg" that macOS leaves on other disks.
    names = [name for name in names if not any(part.startswith(".") for part in name.parts)]
    if bad := next((name for name in names if name.suffix.lower() in UNSHOWABLE), None):
        raise InputError(f"browsers cannot show {path / bad}; convert it to PNG, MP3 or MP4")
    media = tuple(name.as_posix() for name in names if name.suffix.lower() in MEDIA_TYPES)
    if len(media) < 2:
        raise InputError(
            f"{path} holds {len(media)} pictures, sounds or videos; too few for a study"
        )
    return Stimuli(MEDIA, media, path.resolve())


def swatches() -> Stimuli:
    """Twelve hues at two lightnesses."""
    colours = (
        colorsys.hls_to_rgb(hue / 12, light, 0.7) for light in (0.42, 0.7) for hue in range(12)
    )
    return Stimuli(COLOUR, tuple("#" + bytes(round(255 * c) for c in rgb).hex() for rgb in colours))


# Checking the files.


def check_files(files: Mapping[str, Path], judged: Container[str] = ()) -> None:
    """Refuse damaged files. The `judged` ones may not be replaced, so they only get a warning."""
    damaged = []
    with ThreadPoolExecutor() as pool:  # Pillow decodes outside Python's lock
        checked = zip(files, pool.map(_is_intact, files.values()), strict=True)
        for count, (name, is_intact) in enumerate(checked, 1):
            if not is_intact:
                damaged.append(name)
            if count % FILES_PER_LINE == 0:
                progress.tell(f"checked {count:,} of {len(files):,} files")
    mendable = [files[name] for name in damaged if name not in judged]
    if len(mendable) == 1:
        raise InputError(f"{mendable[0]} is empty or damaged; mend it or take it out")
    if mendable:
        raise InputError(
            "these are empty or damaged; mend them or take them out: "
            + listed(mendable, str, most=20)
        )
    if damaged:
        warnings.warn(
            f"damaged, so browsers may not show them: {listed(damaged, str, most=20)}", stacklevel=2
        )


def huge_files(files: Mapping[str, Path]) -> str | None:
    """A warning if some files are so large that participants will wait for them."""
    huge = {}
    for name, path in files.items():
        if path.is_file() and path.stat().st_size > HUGE.get(_medium_by_suffix(path), inf):
            huge[name] = path.stat().st_size / MEGABYTE
    if not huge:
        return None
    largest, megabytes = max(huge.items(), key=lambda pair: pair[1])
    return (
        f"{len(huge):,} of {len(files):,} files are huge. {largest!r} has {megabytes:.1f} MB, "
        f"which takes each participant {megabytes:.0f} s at 8 Mbit/s. Shrink them before the "
        "first answer; a picture is shown at most 380 pixels wide"
    )


def _is_intact(path: Path) -> bool:
    """Pictures are decoded. Sounds and videos need only be non-empty, since browsers differ."""
    if not path.stat().st_size:
        return False
    if path.suffix.lower() == ".svg":
        return _is_a_drawing(path)
    # Without Pillow there is no web extra either, so no picture will be shown.
    return _medium_by_suffix(path) != "image" or not find_spec("PIL") or _decodes(path)


def _is_a_drawing(path: Path) -> bool:
    try:
        return ElementTree.parse(path).getroot().tag == "{http://www.w3.org/2000/svg}svg"
    except ElementTree.ParseError:
        return False
    except (ValueError, LookupError):  # an encoding that only browsers know
        return True


def _decodes(path: Path) -> bool:
    from PIL import Image, ImageSequence

    try:
        with Image.open(path, formats=BROWSERS_DECODE) as image:
            image.draft(None, (1, 1))  # a JPEG is still read to its end, but much faster
            for frame in ImageSequence.Iterator(image):
                frame.load()
    except Exception:  # Pillow's decoders raise errors of many types
        return False
    return True


# Matching names. Copying to or from macOS may store an accent apart from its letter, or join them.


def as_items(labels: Sequence[str], items: Sequence[str]) -> tuple[str, ...]:
    """The items that a table's labels mean. A label may also leave a file's suffix out."""
    by_stem = defaultdict(list)
    for name in (known := set(items)):
        by_stem[name.rpartition(".")[0]].append(name)
    full = {stem: own[0] for stem, own in by_stem.items() if len(own) == 1 and stem not in known}
    return tuple(full.get(label, label) for label in _respelt(labels, [*known, *full]))


def located(folder: Path, relative: str) -> Path:
    """The path as the disk spells it; as given, where there is no such file."""
    for part in PurePosixPath(relative).parts:
        spellings = part, _composed(part), unicodedata.normalize("NFD", part)
        folder /= next((each for each in spellings if (folder / each).exists()), part)
    return folder


def _respelt(names: Sequence[str], known: Iterable[str]) -> tuple[str, ...]:
    exact = set(known)
    others = {_composed(name): name for name in exact.difference(names)}
    return tuple(name if name in exact else others.get(_composed(name), name) for name in names)


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
