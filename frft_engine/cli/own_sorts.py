"""A user's own sort on the command line, as module:name. Only what they type is ever imported."""

import pkgutil
import sys
from pathlib import Path

from frft_engine.common.errors import InputError
from frft_engine.sorts.protocol import SortFunction
from frft_engine.sorts.registry import is_own


def imported(*names: str | None) -> dict[str, SortFunction]:
    """The functions of those of the names that are module:name."""
    for name in filter(None, names):
        if "." in name and not is_own(name):
            raise InputError(f"a sort of your own is given as module:name, not as {name}")
    return {name: _function(name) for name in names if name and is_own(name)}


def _function(name: str) -> SortFunction:
    if (here := str(Path.cwd())) not in sys.path:  # last, so that no file there hides a library
        sys.path.append(here)
    try:
        function: SortFunction = pkgutil.resolve_name(name)
    except Exception as error:  # importing runs the user's code
        raise InputError(
            f"cannot import the sort {name} ({type(error).__name__}: {error}); for a function "
            "best in a file mine.py of this folder, give mine:best"
        ) from None
    if not callable(function):
        raise InputError(f"{name} is no function")
    return function
