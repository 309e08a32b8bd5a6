"""The bytes of files, wherever they lie: alone, gzipped, in a folder or in a zip."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from lzma import LZMAError
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, NamedTuple

from frft_engine.errors import InputError
from frft_engine.formats import table

ZIP_SIGNATURES = b"PK\x03\x04", b"PK\x05\x06"  # the second of an empty one
# A zip with a password raises RuntimeError, and one packed in an unknown way NotImplementedError.
_DAMAGE = gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, LZMAError, EOFError, RuntimeError


class File(NamedTuple):
    name: str  # for messages
    path: PurePath  # from the folder or the zip that it was found in
    size: int
    open: Callable[[], IO[bytes]]

    @classmethod
    def at(cls, path: Path, folder: Path | None = None) -> "File":
        within = path.relative_to(folder) if folder else path
        return cls(str(path), within, path.stat().st_size, lambda: path.open("rb"))

    def read(self) -> bytes:
        table.check_bytes(self.size, self.name)
        try:
            with self.open() as file:
                is_gzipped = self.path.suffix.lower() == ".gz"
                data = (gzip.GzipFile(fileobj=file) if is_gzipped else file).read(
                    table.MAX_BYTES + 1
                )
        except _DAMAGE as error:
            raise InputError(f"{self.name}: cannot be decompressed ({error})") from None
        table.check_bytes(len(data), self.name)
        return data


def in_folder(folder: Path) -> list[File]:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return _listed((File.at(path, folder) for path in paths), str(folder))


def in_zip(data: bytes, name: str) -> list[File]:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (*_DAMAGE, ValueError) as error:
        raise InputError(f"{name}: cannot be decompressed ({error})") from None
    files = (
        File(f"{name}/{path}", path, member.file_size, partial(archive.open, member))
        for member in archive.infolist()
        if not member.is_dir() and (path := PurePosixPath(member.filename))
    )
    return _listed(files, name)


def _listed(files: Iterator[File], name: str) -> list[File]:
    """In the order of their names, without what macOS and Excel leave lying about."""
    shown = (
        f for f in files if not any(p.startswith((".", "~$", "__MACOSX")) for p in f.path.parts)
    )
    found = list(islice(shown, table.MAX_FILES + 1))
    if len(found) > table.MAX_FILES:
        raise table.PastLimit(f"{name} is past the limit of {table.MAX_FILES:,} files")
    if not found:
        raise InputError(f"{name} holds no files")
    return sorted(found, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name))
