"""Stimuli from a list of items, or from a folder of files."""

import re
import warnings
from pathlib import Path, PurePosixPath

from frft_engine.answers.read.containers import read_text
from frft_engine.answers.read.item_lists import read_items
from frft_engine.common.errors import InputError
from frft_engine.common.wording import counted, listed
from frft_engine.study.stimuli.base import (
    DOCUMENTS,
    MEDIA,
    MEDIA_TYPES,
    TEXT,
    Stimuli,
    medium_of,
    suffix,
)
from frft_engine.study.stimuli.spelling import respelt

UNSHOWABLE = ".tif", ".tiff", ".heic", ".avi", ".wmv", ".mkv", ".aif", ".aiff", ".wma"
FOR_WORD_PROCESSORS = ".doc", ".docx", ".odt", ".rtf", ".pages"
ABOUT_THE_FOLDER = "readme", "license", "licence"  # stems of documents that are no items
LEFT_BY_WINDOWS = "thumbs.db", "desktop.ini"
MAX_TEXT_BYTES = 1_000_000  # a novel; it is sent with each question that shows it
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?=[\w -]+:).*?\n(---|\.\.\.)[ \t]*(\n|\Z)", re.DOTALL)
_CODE_OR_COMMENT = re.compile(r"(```.*?```|`[^`\n]+`)|<!--.*?-->", re.DOTALL)
# A line, and the next one's first word, unless that starts an item of a list.
_INNER_BREAK = re.compile(r"^(.+)\n(?=(\S+))(?![-*•] |\d+[.)] )", re.MULTILINE)
WRAPPED_AT = range(60, 121)  # the widths that editors wrap at; a line of verse is shorter


def read_stimuli(
    path: Path, encoding: str | None = None, before: Stimuli | None = None, documents: bool = False
) -> Stimuli:
    """`before` are a study's stimuli so far. With `documents`, every document is an item."""
    if not path.is_dir():
        items = read_items(path, encoding)
        texts = {name: text for name, text in items.items() if text != name}
        return Stimuli(TEXT, tuple(items), texts=texts)
    files = _files_in(path)
    if bad := [path / name for name in files if suffix(name) in UNSHOWABLE]:
        raise InputError(
            f"browsers cannot show {listed(bad, str)}; convert such files to JPEG, MP3 or MP4, or "
            "take them out"
        )
    media = [name for name in files if suffix(name) in MEDIA_TYPES]
    written = [name for name in files if suffix(name) in DOCUMENTS]
    taken = {*media, *(written if documents else _documents_to_judge(written, media, before))}
    names = tuple(name for name in files if name in taken)
    left_out = _passed_over([name for name in files if name not in taken])
    if len(names) < 2:
        raise InputError(
            f"{path} holds {counted(len(names), 'item')}, too few for a study. Items are pictures, "
            f"sounds, videos, and .txt, .md or .pdf files. {left_out}".strip()
        )
    if left_out:
        warnings.warn(f"{path}: {left_out}", stacklevel=2)
    encoding = encoding or (before.encoding if before else None)
    texts = {name: _text_of(path / name, encoding) for name in names if medium_of(name) == TEXT}
    return Stimuli(MEDIA, names, path.resolve(), texts, encoding if texts else None)


def _files_in(folder: Path) -> list[str]:
    """Less the hidden ones, such as the "._name.jpg" that macOS leaves on other disks."""
    found = sorted(each.relative_to(folder) for each in folder.rglob("*") if each.is_file())
    return [
        name.as_posix()
        for name in found
        if not any(part.startswith(".") for part in name.parts)
        and name.name.lower() not in LEFT_BY_WINDOWS
    ]


def _documents_to_judge(written: list[str], media: list[str], before: Stimuli | None) -> list[str]:
    """The documents that are items. The others are notes, which participants must not see.

    Those are a README, a picture's caption, and a few documents among many pictures.
    """
    known = set(respelt(before.names, written)) if before else set()
    captioned = {*media, *(name.rpartition(".")[0] for name in media)}  # a.jpg.txt, and a.txt

    def is_a_note(name: str) -> bool:
        is_a_caption = name.rpartition(".")[0] in captioned
        return is_a_caption or PurePosixPath(name).stem.lower() in ABOUT_THE_FOLDER

    others = [name for name in written if name in known or not is_a_note(name)]
    are_items = before.has_documents if before else len(others) >= len(media)
    return others if are_items else []


def _passed_over(names: list[str]) -> str:
    """A note that names these files and says how to have them judged; empty if there are none."""
    if not names:
        return ""
    note = f"Not used as items: {listed(names, str, most=20)}."
    if any(suffix(name) in DOCUMENTS for name in names):
        note += " With --documents, every .txt, .md and .pdf is one."
    if any(suffix(name) in FOR_WORD_PROCESSORS for name in names):
        note += " Save a word processor's files as PDF."
    return note


def _text_of(path: Path, encoding: str | None) -> str:
    """A text file's text. Markdown's front matter and comments are metadata, and are left out."""
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_TEXT_BYTES:,} bytes for a text")
    text = "\n".join(read_text(path, encoding).splitlines())
    if suffix(path) == ".md":
        text = _CODE_OR_COMMENT.sub(r"\1", _FRONT_MATTER.sub("", text))
    else:
        text = _unwrapped(text)
    if not text.strip():
        raise InputError(f"{path} has no text; mend it or take it out")
    return text.strip("\n").rstrip()


def _unwrapped(text: str) -> str:
    """Without the breaks that an editor made at a fixed width, which are ragged on any other."""
    width = max(map(len, text.split("\n")))
    if width not in WRAPPED_AT:
        return text

    def is_forced(found: re.Match[str]) -> bool:
        line, next_word = found.groups()
        return len(line) + 1 + len(next_word) > width

    def mended(found: re.Match[str]) -> str:
        return f"{found[1].rstrip()} " if is_forced(found) else found[0]

    forced = [is_forced(found) for found in _INNER_BREAK.finditer(text)]
    was_wrapped = sum(forced) >= max(2, len(forced) / 2)
    return _INNER_BREAK.sub(mended, text) if was_wrapped else text
