"""Tables from whatever people save or download. What their rows mean is for others to say."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path, PurePath
from typing import Any

from numpy.typing import NDArray

from frft_engine.errors import InputError
from frft_engine.formats import table
from frft_engine.formats.containers import arrays, files, foreign, records, text, workbooks
from frft_engine.formats.containers.files import File
from frft_engine.formats.table import PastLimit, Row, Table, batched

# What is looked at in a folder or a zip, among the pictures and the logs.
SUFFIXES = {
    "",
    ".csv",
    ".tsv",
    ".txt",
    ".dat",
    ".npy",
    ".zip",
    *records.SUFFIXES,
    *workbooks.SUFFIXES,
}
DEEPEST_ZIP = 3


class Tables:
    """Those in some files, folders and zips, one at a time. The limits are on all together."""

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
                yield from self._among(files.in_folder(path), depth=0)
            else:
                yield from self._in(File.at(path), was_named=True, depth=0)

    def pass_over(self, name: str, was_named: bool, error: InputError) -> None:
        """A folder may hold other things, but a file that the user named must be read."""
        if was_named or isinstance(error, PastLimit):
            raise error
        self.passed_over[name] = error

    def first_error(self) -> InputError:
        """For when every table was passed over."""
        return next(filter(None, self.passed_over.values()))

    def warn(self) -> None:
        """For readers whose result has no place for notes."""
        _warn(self.notes[:1])

    def _among(self, found: list[File], depth: int) -> Iterator[Table]:
        wanted = [file for file in found if table.suffix(file.path) in SUFFIXES]
        table.check_bytes(self._bytes + sum(file.size for file in wanted), self.name)
        for file in wanted or found[:1]:  # the first of the others will say what it is
            try:
                yield from self._in(file, was_named=False, depth=depth)
            except InputError as error:
                self.pass_over(file.name, False, error)
        for file in found:
            if table.suffix(file.path) not in SUFFIXES:
                self.passed_over.setdefault(file.name, None)

    def _in(self, file: File, was_named: bool, depth: int) -> Iterator[Table]:
        name, label, data = file.name, _without_suffix(file.path), file.read()
        foreign.refuse(name, data)
        members = files.in_zip(data, name) if data.startswith(files.ZIP_SIGNATURES) else []
        is_workbook = any(str(member.path) in workbooks.PARTS for member in members)
        if members and not is_workbook and depth < DEEPEST_ZIP:
            inner = [each._replace(path=PurePath(label, each.path)) for each in members]
            yield from self._among(inner, depth + 1)
            return
        self._bytes += sum(member.size for member in members) or len(data)
        table.check_bytes(self._bytes, self.name)
        if is_workbook or data.startswith(workbooks.OLD_SIGNATURE):
            yield from _sheets(data, name, label, was_named)
        elif table.suffix(name) == ".npy":
            rows = arrays.rows_of_indexes(arrays.array_of(data, name), name)
            yield Table(name, label, was_named, batched(rows))
        else:
            found = self._of_text(data, name, label, was_named)
            del data  # not to hold the file twice while it is read
            yield found

    def _of_text(self, data: bytes, name: str, label: str, was_named: bool) -> Table:
        content, notes = text.decode(data, name, self._encoding)
        self.notes += notes
        if is_json := records.is_json(content, name):
            batches = batched(records.rows_of(content, name))
        else:
            batches = text.split(content, name, self._columns, self._separators)
        return Table(name, label, was_named, batches, is_json)


def _sheets(data: bytes, name: str, label: str, was_named: bool) -> Iterator[Table]:
    sheets = workbooks.sheets(data, name)
    for title, rows in sheets.items():
        if len(sheets) == 1:
            yield Table(name, label, was_named, batched(rows))
        else:
            yield Table(f"{name}, sheet {title}", f"{label}/{title}", False, batched(rows))


def _without_suffix(path: PurePath) -> str:
    stem = PurePath(path.stem if path.suffix.lower() == ".gz" else path.name).stem
    return (path.parent / stem).as_posix()


def distinct_labels(paths: list[str]) -> list[str]:
    """Files' own names; or, where those clash, the parts of their paths that differ."""
    parts = [path.split("/") for path in paths]
    if len({each[-1] for each in parts}) == len({*paths}):
        return [each[-1] for each in parts]
    common = set.intersection(*map(set, parts))
    return ["/".join(part for part in each if part not in common) or each[-1] for each in parts]


def read_rows(
    path: Path, columns: int, encoding: str | None = None, separators: str = text.SEPARATORS
) -> Iterator[Row]:
    """Those that are not empty, of a file with one table in it."""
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
    foreign.refuse(str(path), data := File.at(path).read())
    content, notes = text.decode(data, str(path), encoding)
    _warn(notes)
    return content


def read_array(path: Path) -> NDArray[Any]:
    return arrays.array_of(File.at(path).read(), str(path))


def _warn(notes: Sequence[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=3)
