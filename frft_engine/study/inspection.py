"""Look at a study's files before any participant has to."""

import warnings
from collections.abc import Container, Mapping
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

from frft_engine.common import progress
from frft_engine.common.errors import InputError
from frft_engine.common.wording import listed
from frft_engine.study.stimuli import medium_by_suffix

BROWSERS_DECODE = "PNG", "JPEG", "GIF", "WEBP", "BMP", "AVIF"  # by content, whatever the suffix
FILES_PER_LINE = 500  # of progress
MEGABYTE = 10**6  # which takes a second at 8 Mbit/s
HUGE = {"image": MEGABYTE, "audio": 3 * MEGABYTE, "video": 10 * MEGABYTE}


def check_files(files: Mapping[str, Path], judged: Container[str] = ()) -> None:
    """Refuses damaged ones. One that answers are about may not be mended, so it gets a warning."""
    mendable, kept = [], []
    with ThreadPoolExecutor() as pool:  # Pillow decodes outside Python's lock
        checked = zip(files.items(), pool.map(_is_intact, files.values()), strict=True)
        for count, ((name, path), is_intact) in enumerate(checked, 1):
            if not is_intact and name in judged:
                kept.append(name)
            elif not is_intact:
                mendable.append(path)
            if count % FILES_PER_LINE == 0:
                progress.tell(f"checked {count:,} of {len(files):,} files")
    if len(mendable) == 1:
        raise InputError(f"{mendable[0]} is empty or damaged; mend it or take it out")
    if mendable:
        raise InputError(
            "these are empty or damaged; mend them or take them out: "
            + listed(mendable, str, most=20)
        )
    if kept:
        warnings.warn(
            f"damaged, so browsers may not show them: {listed(kept, str, most=20)}", stacklevel=2
        )


def huge_files(files: Mapping[str, Path]) -> str | None:
    """A warning, if some will keep people waiting."""
    sizes = {name: path.stat().st_size for name, path in files.items() if path.is_file()}
    huge = [
        name for name, size in sizes.items() if size > HUGE.get(medium_by_suffix(files[name]), size)
    ]
    if not huge:
        return None
    largest = max(huge, key=sizes.__getitem__)
    megabytes = sizes[largest] / MEGABYTE
    return (
        f"{len(huge):,} of {len(files):,} files are huge. {largest!r} has {megabytes:.1f} MB, "
        f"which takes each participant {megabytes:.0f} s at 8 Mbit/s. Shrink them before the "
        "first answer; a picture is shown at most 380 pixels wide"
    )


def _is_intact(path: Path) -> bool:
    """Whether a sound or a video plays depends on the browser, so only a browser can tell."""
    if not path.stat().st_size:
        return False
    if path.suffix.lower() == ".svg":
        return _is_a_drawing(path)
    # Without Pillow there is no web extra either, and pictures go by name.
    return medium_by_suffix(path) != "image" or not find_spec("PIL") or _decodes(path)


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
