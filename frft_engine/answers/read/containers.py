"""Finds the tables in whatever people save or download: files, folders, zips and gzipped files.

Each file goes to `text`, `records` or `workbooks` by its content. What its rows mean is for the
callers to say.
"""

import gzip
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from lzma import LZMAError
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from frft_engine.answers.read import cells, records, text, workbooks
from frft_engine.answers.read.cells import NotATable, Row, Table, batched, suffix, text_of
from frft_engine.common.errors import InputError

# What is looked at in a folder or a zip, among the pictures and the logs.
SUFFIXES = {"", ".csv", ".tsv", ".txt", ".dat", ".npy", ".zip"}
SUFFIXES |= {*records.SUFFIXES, *workbooks.SUFFIXES}
DEEPEST_ZIP = 3
PIECE = 2**20  # bytes
ZIP_SIGNATURES = b"PK\x03\x04", b"PK\x05\x06"  # the second of an empty one
# A zip with a password raises RuntimeError, and one packed in an unknown way NotImplementedError.
_DAMAGE = gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, LZMAError, EOFError, RuntimeError

# The formats that we do not read: what each is, and what to do with it.
FOREIGN = {
    ".mat": ("a MATLAB file", "save a row per answer with writetable or writematrix"),
    ".rds .rda .rdata": ("an R data file", "save the table with write.csv"),
    ".sav .zsav": ("an SPSS file", "export it as CSV"),
    ".dta": ("a Stata file", "save it with export delimited"),
    ".sas7bdat": ("a SAS file", "export it as CSV"),
    ".parquet .feather .arrow": ("a Parquet or Arrow file", "load it in pandas, and use to_csv"),
    ".h5 .hdf5": ("an HDF5 file", "save a row per answer as CSV"),
    ".pkl .pickle .pt .pth": ("a pickle, which could run code", "save its table as CSV"),
    ".npz": ("an archive of NumPy arrays", "save the one that you mean with numpy.save"),
    ".psydat": ("PsychoPy's own record of a run", "give the CSV that lies beside it"),
    ".numbers": ("a Numbers workbook", "export it as CSV or for Excel"),
    ".db .sqlite .sqlite3": ("a database", "export its table as CSV"),
    ".tar .tgz .7z .rar .bz2 .xz .zst": ("an archive that is no zip", "unpack it"),
    ".pdf .doc .docx .odt": ("a document", "save the table as CSV"),
}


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
        cells.check_bytes(self.size, self.name)
        try:
            with self.open() as file:
                content = gzip.GzipFile(fileobj=file) if self.path.suffix.lower() == ".gz" else file
                # In pieces, since asking for the limit at once would reserve that much memory.
                pieces = iter(partial(content.read, PIECE), b"")
                data = b"".join(islice(pieces, cells.MAX_BYTES // PIECE + 1))
        except _DAMAGE as error:
            raise InputError(f"{self.name}: cannot be decompressed ({error})") from None
        cells.check_bytes(len(data), self.name)
        ending = suffix(self.name)
        for suffixes, (what, advice) in FOREIGN.items():
            # Text is let through, since MATLAB also saves tables as text in .mat.
            if ending in suffixes.split() and (b"\0" in data or not data[:1000].isascii()):
                raise NotATable(f"{self.name} is {what}, and cannot be read; {advice}")
        return data


class Tables:
    """The tables in some files, folders and zips, one at a time. The limits are on all together."""

    def __init__(
        self,
        paths: Sequence[Path],
        columns: int,
        encoding: str | None = None,
        separators: str = text.SEPARATORS,
    ) -> None:
        """A table has at least so many `columns`, which helps to tell its separator."""
        text.check_encoding(encoding)
        self.name = str(paths[0]) + (f" with {len(paths) - 1:,} more" if paths[1:] else "")
        self.passed_over: dict[str, InputError | None] = {}  # by name; None for a picture, say
        self.notes: list[str] = []  # on text that was not UTF-8
        self._paths, self._columns = paths, columns
        self._encoding, self._separators = encoding, separators
        self._bytes = 0

    def __iter__(self) -> Iterator[Table]:
        for path in self._paths:
            if path.is_dir():
                found = (File.at(each, path) for each in path.rglob("*") if each.is_file())
                yield from self._among(_in_order(found, str(path)), depth=0)
            else:
                yield from self._in(File.at(path), was_named=True, depth=0)

    def pass_over(self, name: str, was_named: bool, error: InputError) -> None:
        """A folder may hold other things, but a file that the user named must be read."""
        if was_named:
            raise error
        self.passed_over[name] = error

    def first_error(self) -> InputError:
        """For when every table was passed over."""
        return next(filter(None, self.passed_over.values()))

    def warn(self) -> None:
        """For readers whose result has no place for notes."""
        for note in self.notes[:1]:
            warnings.warn(note, stacklevel=3)

    def _among(self, found: list[File], depth: int) -> Iterator[Table]:
        wanted = [file for file in found if suffix(file.path) in SUFFIXES]
        cells.check_bytes(self._bytes + sum(file.size for file in wanted), self.name)
        for file in wanted or found[:1]:  # the first of the others will say what it is
            try:
                yield from self._in(file, was_named=False, depth=depth)
            except NotATable as error:
                self.pass_over(file.name, False, error)
        for file in found:
            if suffix(file.path) not in SUFFIXES:
                self.passed_over.setdefault(file.name, None)

    def _in(self, file: File, was_named: bool, depth: int) -> Iterator[Table]:
        name, label, data = file.name, _without_suffix(file.path), file.read()
        members = _in_zip(data, name) if data.startswith(ZIP_SIGNATURES) else []
        is_workbook = any(str(member.path) in workbooks.MAIN_PARTS for member in members)
        if members and not is_workbook and depth < DEEPEST_ZIP:
            inner = [each._replace(path=PurePath(label, each.path)) for each in members]
            yield from self._among(inner, depth + 1)
            return
        self._bytes += sum(member.size for member in members) or len(data)
        cells.check_bytes(self._bytes, self.name)
        table = partial(Table, name, label, was_named)
        if is_workbook or data.startswith(workbooks.OLD_SIGNATURE):
            sheets = workbooks.sheets(data, name)
            for title, rows in sheets.items():
                if len(sheets) > 1:
                    table = partial(Table, f"{name}, sheet {title}", f"{label}/{title}", False)
                yield table(batched(rows))
        elif suffix(name) == ".npy":
            yield table(batched(_rows_of_indexes(_array_of(data, name), name)))
        else:
            content, notes = text.decode(data, name, self._encoding)
            self.notes += notes
            del data  # here and below, not to hold a large file more than once
            if records.is_json(content, name):
                found = table(batched(records.rows_of(content, name)), records.record_name)
            else:
                found = table(text.split(content, name, self._columns, self._separators))
            del content
            yield found


def read_rows(
    path: Path, columns: int, encoding: str | None = None, separators: str = text.SEPARATORS
) -> Iterator[Row]:
    """The rows that are not empty, of a file with one table in it."""
    tables = Tables([path], columns, encoding, separators)
    found = list(islice(tables, 2))
    if not found:
        raise tables.first_error()
    if len(found) > 1:
        raise InputError(
            f"{path} holds several tables, such as {found[0].name} and {found[1].name}; "
            "save the one that you mean by itself"
        )
    tables.warn()
    return found[0].rows()


def read_text(path: Path, encoding: str | None = None) -> str:
    text.check_encoding(encoding)
    content, notes = text.decode(File.at(path).read(), str(path), encoding)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return content


def read_array(path: Path) -> NDArray[Any]:
    return _array_of(File.at(path).read(), str(path))


def distinct_labels(paths: list[str]) -> list[str]:
    """Files' own names; or, where those clash, the parts of their paths that differ."""
    parts = [path.split("/") for path in paths]
    if len({each[-1] for each in parts}) == len({*paths}):
        return [each[-1] for each in parts]
    common = set.intersection(*map(set, parts))
    return ["/".join(part for part in each if part not in common) or each[-1] for each in parts]


def _without_suffix(path: PurePath) -> str:
    stem = PurePath(path.stem if path.suffix.lower() == ".gz" else path.name).stem
    return (path.parent / stem).as_posix()


def _in_zip(data: bytes, name: str) -> list[File]:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except (*_DAMAGE, ValueError) as error:
        raise InputError(f"{name} is damaged or cut off ({error})") from None
    files = (
        File(f"{name}/{path}", path, member.file_size, partial(archive.open, member))
        for member in archive.infolist()
        if not member.is_dir() and (path := PurePosixPath(member.filename))
    )
    return _in_order(files, name)


def _in_order(files: Iterator[File], name: str) -> list[File]:
    """By their names, without what macOS and Excel leave lying about."""
    hidden = ".", "~$", "__MACOSX"
    shown = (file for file in files if not any(part.startswith(hidden) for part in file.path.parts))
    found = list(islice(shown, cells.MAX_FILES + 1))
    if len(found) > cells.MAX_FILES:
        raise InputError(f"{name} is past the limit of {cells.MAX_FILES:,} files")
    if not found:
        raise NotATable(f"{name} holds no files")
    return sorted(found, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name))


def _array_of(data: bytes, name: str) -> NDArray[Any]:
    try:
        return np.lib.format.read_array(io.BytesIO(data))
    except (ValueError, MemoryError) as error:  # a damaged header may claim any size
        raise NotATable(f"{name} is not a NumPy array of numbers ({error})") from None


def _rows_of_indexes(array: NDArray[Any], name: str) -> Iterator[list[str]]:
    if array.ndim != 2 or array.dtype.kind not in "iuf":
        what = f"{array.dtype} of shape {array.shape}"
        raise NotATable(f"{name} must hold rows of item indexes, not {what}")
    if (bad := ((array != array.round()) & ~np.isnan(array)).any(axis=1)).any():  # NaN is a gap
        row = bad.argmax()
        raise NotATable(f"{name}, row {row + 1}: {array[row].tolist()} are not all item indexes")
    cells.check_rows(len(array), name)
    spell = text_of if array.dtype.kind == "f" else str
    return (list(map(spell, row.tolist())) for row in array)
