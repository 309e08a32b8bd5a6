"""`Stimuli`, and the types of file that they may be."""

import colorsys
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from hashlib import file_digest, sha256
from pathlib import Path, PurePath

from frft_engine.study.stimuli.spelling import located, respelt

TEXT, COLOUR, MEDIA = "text", "colour", "media"
# By suffix. The formats that browsers show are listed here, because `mimetypes` varies by machine.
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
DOCUMENTS = {".txt": TEXT, ".md": TEXT, ".pdf": "pdf"}  # by suffix, the medium


@dataclass(frozen=True)
class Stimuli:
    """The stimuli of a study, in the order of its items."""

    kind: str  # TEXT, COLOUR or MEDIA
    names: tuple[str, ...]
    folder: Path | None = None  # for MEDIA, whose names are paths inside it
    # By name, where it is not the name. A study stores those of a list, and not those of files.
    texts: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None  # of the text files, if the owner has named it

    @property
    def has_documents(self) -> bool:
        return self.kind == MEDIA and any(suffix(name) in DOCUMENTS for name in self.names)

    def text(self, name: str) -> str:
        """What stands for an item in writing: its text if it has one, or else its name."""
        return self.texts.get(name, name)

    def medium(self, index: int) -> str:
        """text, colour, image, audio, video or pdf."""
        return medium_of(self.names[index]) if self.folder else self.kind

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

    def looks(self) -> dict[str, str]:
        """By name, a hash of each picture as it is sent; empty where it cannot be."""
        return {
            name: _look(path) for name, path in self.files().items() if medium_of(name) == "image"
        }

    def without(self, names: Container[str]) -> "Stimuli":
        return replace(self, names=tuple(name for name in self.names if name not in names))

    def spelt_as(self, known: Iterable[str]) -> "Stimuli":
        """The same stimuli, with the known spelling of each name that has one."""
        spellings = dict(zip(self.names, respelt(self.names, known), strict=True))
        texts = {spellings.get(name, name): text for name, text in self.texts.items()}
        return replace(self, names=tuple(spellings.values()), texts=texts)


def _look(picture: Path) -> str:
    try:
        from frft_engine.study.stimuli.pictures import stripped

        return sha256(stripped(picture)).hexdigest()[:16]
    except Exception:  # it is damaged, or there is no web extra
        return ""


def suffix(name: str | Path) -> str:
    return PurePath(name).suffix.lower()


def medium_of(name: str | Path) -> str:
    """An item that was added in Python may be no file, and is shown as text."""
    if media_type := MEDIA_TYPES.get(suffix(name)):
        return media_type.partition("/")[0]
    return DOCUMENTS.get(suffix(name), TEXT)


def swatches() -> Stimuli:
    """Twelve hues at two lightnesses."""
    colours = (
        colorsys.hls_to_rgb(hue / 12, light, 0.7) for light in (0.42, 0.7) for hue in range(12)
    )
    return Stimuli(COLOUR, tuple("#" + bytes(round(255 * c) for c in rgb).hex() for rgb in colours))
