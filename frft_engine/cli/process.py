"""Process-wide settings: JAX's cache of compiled code, its use of a GPU, and garbage collection.

Only the command makes them. The library leaves them to the app that imports it.
"""

import atexit
import gc
import logging
import os
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

CACHE_BYTES = 200_000_000  # some thousand programs; past that, the least recently used go


def set_up() -> None:
    _set_up_jax()
    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # our own note on encodings says more
    # Searching JAX's many objects for cycles, again and again and at exit, would take a second.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _set_up_jax() -> None:
    """Set environment variables, which workers inherit. Any that the user has set stay."""
    settings = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}  # or it takes 3/4 of a GPU's memory
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ and (folder := _cache_folder()):
        settings["JAX_COMPILATION_CACHE_DIR"] = str(folder)
        settings["JAX_COMPILATION_CACHE_MAX_SIZE"] = str(CACHE_BYTES)
        settings["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0"
        _empty_when_damaged(folder)
    for name, value in settings.items():
        os.environ.setdefault(name, value)


def _cache_folder() -> Path | None:
    """The folder for compiled code, or None if it cannot be written."""
    try:
        folder = user_cache_path("frft", appauthor=False) / "compiled"
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):  # the second is for a user with no home
        return None
    return folder if os.access(folder, os.W_OK) else None


def _empty_when_damaged(folder: Path) -> None:
    """Empty the cache when JAX warns of a half-written entry, which it would never replace."""
    show = warnings.showwarning

    def empty_or_show(message: Warning | str, *details: Any) -> None:
        if "persistent compilation cache" not in str(message):
            show(message, *details)
            return
        with suppress(OSError):
            for entry in folder.glob("jit_*"):
                entry.unlink(missing_ok=True)

    warnings.showwarning = empty_or_show  # type: ignore[assignment]
