"""Settings for the command's own processes. In an app's process, they are for the app to make."""

import atexit
import gc
import os
import warnings
from contextlib import suppress

from platformdirs import user_cache_path

CACHE_BYTES = 200_000_000  # some thousand programs; those used longest ago then go


def set_up() -> None:
    _set_up_jax()
    # Searching JAX's many objects for cycles, again and again and at exit, would take a second.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _set_up_jax() -> None:
    """By environment variables, which workers inherit. Any that the user has set stay."""
    settings = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}  # or it takes 3/4 of a GPU's memory
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        settings |= _cache_settings()
        # A full disk or a damaged entry only costs a compilation.
        warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
    for name, value in settings.items():
        os.environ.setdefault(name, value)


def _cache_settings() -> dict[str, str]:
    folder = user_cache_path("frft", appauthor=False) / "compiled"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        return {}
    return {
        "JAX_COMPILATION_CACHE_DIR": str(folder),
        "JAX_COMPILATION_CACHE_MAX_SIZE": str(CACHE_BYTES),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
