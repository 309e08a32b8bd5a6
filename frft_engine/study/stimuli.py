"""What stands for the items on a participant's screen."""

import colorsys
import re
from hashlib import file_digest
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import NamedTuple

from frft_engine.answers.read.item_lists import read_item_list
from frft_engine.common.errors import InputError
from frft_engine.study.spelling import located

TEXT, COLOUR, MEDIA = "text", "colour", "media"
# Only what browsers show. Spelt out, since `mimetypes` differs from one machine to the next.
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
# Of a picture's track, and a sound's: WebM's codec id, and the handler box of MP4 and QuickTime.
TRACK_MARKS = {
    "webm": (rb"\x86[\x84-\x9f]V_[A-Z]", rb"\x86[\x84-\x9f]A_[A-Z]"),
    "mp4": (rb"(?s)hdlr.{8}vide", rb"(?s)hdlr.{8}soun"),
}


class Stimuli(NamedTuple):
    kind: str
    names: tuple[str, ...]
    folder: Path | None = None  # for MEDIA, whose names are paths inside it

    def medium(self, index: int) -> str:
        """text, colour, image, audio or video."""
        medium = medium_by_suffix(Path(self.names[index])) if self.folder else self.kind
        return "audio" if medium == "video" and _is_only_sound(self.file(index)) else medium

    def media_type(self, index: int) -> str:
        return _media_type(Path(self.names[index]))

    def file(self, index: int) -> Path:
        assert self.folder
        return located(self.folder, self.names[index])

    def files(self) -> dict[str, Path]:
        """By name; none for texts and colours."""
        return {name: self.file(index) for index, name in enumerate(self.names) if self.folder}

    def digests(self) -> list[str]:
        """Of each file, so that a picture swapped mid-study does not go unnoticed."""
        found = []
        for path in self.files().values():
            with path.open("rb") as file:
                found.append(file_digest(file, "sha256").hexdigest()[:16])
        return found


def medium_by_suffix(path: Path) -> str:
    return _media_type(path).partition("/")[0]


def _media_type(path: Path) -> str:
    """An item that was added in Python may be no file, and is shown as text."""
    return MEDIA_TYPES.get(path.suffix.lower(), "text/plain")


def _is_only_sound(video: Path) -> bool:
    """As a browser's own recordings are. A page cannot tell that from a codec that it lacks."""
    try:
        with video.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
            picture, sound = TRACK_MARKS["webm" if video.suffix.lower() == ".webm" else "mp4"]
            return not re.search(picture, content) and bool(re.search(sound, content))
    except (OSError, ValueError):  # it is missing, or empty
        return False


def read_stimuli(path: Path, encoding: str | None = None) -> Stimuli:
    if not path.is_dir():
        return Stimuli(TEXT, tuple(read_item_list(path, encoding)))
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
