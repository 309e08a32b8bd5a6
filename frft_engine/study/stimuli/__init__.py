"""Stimuli: what participants see or hear for each item. That is a text, a colour or a file.

base        `Stimuli`, and the types of file
reading     from a list or a folder
checking    finds damaged and huge files before any participant meets one
spelling    matches names that are spelt in two ways

A file's metadata may name its author, its place or its condition, so no file is sent as it is.
These make what is sent, and need the `web` extra:

pictures    a picture with its metadata taken out
drawings    an SVG, likewise
recordings  a sound or a video, likewise
documents   a PDF's pages as pictures, and Markdown as HTML
"""

from frft_engine.study.stimuli.base import (
    COLOUR,
    MEDIA,
    MEDIA_TYPES,
    TEXT,
    Stimuli,
    suffix,
    swatches,
)
from frft_engine.study.stimuli.checking import check_files, huge_files
from frft_engine.study.stimuli.reading import read_stimuli
from frft_engine.study.stimuli.spelling import as_items, located

__all__ = [
    "COLOUR",
    "MEDIA",
    "MEDIA_TYPES",
    "TEXT",
    "Stimuli",
    "as_items",
    "check_files",
    "huge_files",
    "located",
    "read_stimuli",
    "suffix",
    "swatches",
]
