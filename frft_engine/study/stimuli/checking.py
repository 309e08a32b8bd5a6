"""Checks of the items' files, made at each start, before any participant meets one."""

import warnings
from collections.abc import Container, Mapping
from concurrent.futures import ThreadPoolExecutor
from math import inf
from pathlib import Path

from frft_engine.common import progress
from frft_engine.common.errors import InputError
from frft_engine.common.wording import listed
from frft_engine.study.stimuli.base import medium_of

FILES_PER_LINE = 100  # of progress
MEGABYTE = 10**6  # which takes a second at 8 Mbit/s
HUGE = {"image": MEGABYTE, "audio": 3 * MEGABYTE, "video": 10 * MEGABYTE}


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
        if path.is_file() and path.stat().st_size > HUGE.get(medium_of(path), inf):
            huge[name] = path.stat().st_size / MEGABYTE
    if not huge:
        return None
    largest, megabytes = max(huge.items(), key=lambda pair: pair[1])
    return (
        f"{len(huge):,} of {len(files):,} files are huge. {largest!r} has {megabytes:.1f} MB, "
        f"which takes each participant {megabytes:.0f} s at 8 Mbit/s. Shrink them before the "
        "first answer; 2,000 pixels across fill most screens"
    )


def _is_intact(path: Path) -> bool:
    """Whether it can be read and sent. A text was checked as it was read."""
    try:
        match medium_of(path):
            case "image":
                from frft_engine.study.stimuli import pictures

                pictures.check(path)
            case "audio" | "video":
                from frft_engine.study.stimuli import recordings

                recordings.medium(path)
            case "pdf":
                from frft_engine.study.stimuli import documents

                documents.count_pages(path)
    except ImportError:  # without the web extra, no file will be shown
        return True
    except InputError:  # it names a better cause than damage
        raise
    except Exception:  # decoders raise errors of many types
        return False
    return True
