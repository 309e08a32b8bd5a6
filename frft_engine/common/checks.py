"""Size limits, and checks of a user's arguments that raise `InputError` or return a clean value.

Input is checked once, where it enters the package.
"""

import math
import re
from importlib.util import find_spec
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from frft_engine.common.arrays import Floats, Ints, repeats_an_item
from frft_engine.common.errors import FrftError, InputError, concealed

MAX_ITEMS = 1_000_000
MAX_DIM = 128
MAX_COORDINATES = 10_000_000
MAX_TRIPLES = 20_000_000
MAX_STORED_INTEGER = 2**63 - 1
MAX_PARTICIPANT_LENGTH = 200
MAX_RESPONSE_SECONDS = 1e9
LONGEST_QUOTE = 80
PACKAGES = {"PIL": "pillow", "psycopg": '"psycopg[binary]"', "sklearn": "scikit-learn"}  # by module

# `Path` turns :// into :/, and SQLAlchemy adds +driver to the scheme.
_ANY_ADDRESS = re.compile(
    r"[a-z][\w+]+://|\b(?:postgres[\w+]*:/|password\s*=)"
    r"|^postgres\S*:\S*@"  # a mistyped scheme, and a password
    r"|:\S*@\S*:\d+/",  # no scheme, but a password and a port
    re.IGNORECASE,
)


def require_extra(extra: str, *modules: str) -> None:
    """Say what to install if an optional module is missing. Call this before importing it."""
    if missing := [PACKAGES.get(name, name) for name in modules if find_spec(name) is None]:
        raise FrftError(
            f"this needs the {extra} extra, which is not installed: pip install {' '.join(missing)}"
        )


def is_address(text: str) -> bool:
    """Does this look like a database's address, even a mistyped one?

    Such a text must never be quoted as a file's name, since it may hold a password.
    """
    return _ANY_ADDRESS.search(text) is not None


def quoted(value: object) -> str:
    """A value as an error message shows it: short, however large it is."""
    try:
        spelt = repr(value)[: 10 * LONGEST_QUOTE]
    except ValueError:  # Python refuses to spell out an integer of thousands of digits
        return "a huge number"
    if len(spelt) <= LONGEST_QUOTE:
        return spelt
    return f"{concealed(spelt)[:LONGEST_QUOTE]}..."  # once cut, a password would not be recognised


def whole_number(name: str, value: object, low: int, high: int = MAX_STORED_INTEGER) -> int:
    # Testing for `int` first is ten times faster than testing for `Integral` alone.
    if isinstance(value, bool) or not isinstance(value, int | Integral):
        raise InputError(f"{name} must be a whole number, not {quoted(value)}")
    number = int(value)
    if not low <= number <= high:
        allowed = f"at least {low:,}" if number < low else f"at most {high:,}"
        given = f"{number:,}" if abs(number) <= MAX_STORED_INTEGER else quoted(number)
        raise InputError(f"{name} must be {allowed}, not {given}")
    return number


def real_number(name: str, value: object, low: float, high: float = math.inf) -> float:
    try:
        number = float(value) if isinstance(value, Real) else math.nan
    except OverflowError:
        number = math.inf
    if isinstance(value, bool) or not math.isfinite(number):
        raise InputError(f"{name} must be a finite number, not {quoted(value)}")
    if not low <= number <= high:
        allowed = f"at least {low:g}" if high == math.inf else f"between {low:g} and {high:g}"
        raise InputError(f"{name} must be {allowed}, not {value}")
    return number


def one_of(name: str, value: object, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {quoted(value)}")
    return value


def text(what: str, value: str) -> str:
    """A plain `str` that can be stored."""
    try:
        return value.encode().decode()
    except UnicodeError:
        raise InputError(f"{what} must be valid Unicode text, not {quoted(value)}") from None


def participant(value: object) -> str:
    if not isinstance(value, str) or not 0 < len(value) <= MAX_PARTICIPANT_LENGTH:
        raise InputError(
            f"a participant must be a string of 1 to {MAX_PARTICIPANT_LENGTH} characters, "
            f"not {quoted(value)}"
        )
    return text("a participant", value)


def item_count(value: object, limit: int = MAX_ITEMS) -> int:
    return whole_number("the number of items", value, 3, limit)


def dimension(value: object, n_items: int) -> int:
    dim = whole_number("dim", value, 1, MAX_DIM)
    if n_items * dim > MAX_COORDINATES:
        raise InputError(
            f"{n_items:,} items in {dim} dimensions are past the limit of "
            f"{MAX_COORDINATES:,} coordinates; lower dim"
        )
    return dim


def numbers(name: str, values: ArrayLike, advice: str = "") -> Floats:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"the rows of {name} differ in length") from None
    if array.dtype.kind not in "iuf":
        raise InputError(f"{name} must hold numbers, not values of type {array.dtype}{advice}")
    return array


def _refuse_rows(name: str, array: Floats, bad: np.ndarray, cause: str) -> None:
    if bad.any():
        row = int(bad.reshape(len(array), -1).any(axis=1).argmax())
        shown = f" {array[row].tolist()}" if array.shape[1] <= 6 else ""
        raise InputError(f"{name}, row {row}{shown}: {cause}")


def answer_rows(values: ArrayLike, columns: tuple[str, ...], n_items: object) -> tuple[Ints, int]:
    """Rows of distinct item indexes, and the number of items."""
    name = "triples" if columns == ("head", "winner", "loser") else "answers"
    advice = "; for other kinds of answer, give their question" if name == "triples" else ""
    array = numbers(name, values)
    if array.size == 0:
        raise InputError(f"there are no {name}")
    if array.ndim != 2 or array.shape[1] != len(columns):
        raise InputError(
            f"{name} must be rows of ({', '.join(columns)}), not shape {array.shape}" + advice
        )
    whole_number(f"the number of {name}", len(array), 1, MAX_TRIPLES * 3 // len(columns))
    if array.dtype.kind == "f":
        fractional = ~np.isfinite(array) | (array != np.round(array))
        _refuse_rows(name, array, fractional, "item indexes must be whole numbers")
    limit = MAX_ITEMS if n_items is None else item_count(n_items)
    outside = (array < 0) | (array >= limit)
    _refuse_rows(name, array, outside, f"item indexes must be from 0 to {limit - 1:,}")
    _refuse_rows(name, array, repeats_an_item(array), "it must name different items")
    return array.astype(np.int32), int(array.max()) + 1 if n_items is None else limit


def points(values: ArrayLike, name: str = "points") -> Floats:
    array = numbers(name, values)
    if array.ndim != 2 or array.shape[1] == 0:
        raise InputError(f"{name} must have a row of numbers per item, not shape {array.shape}")
    item_count(len(array))
    _refuse_rows(name, array, ~np.isfinite(array), "every value must be a finite number")
    return array.astype(np.float64, copy=False)


def matrix(values: ArrayLike) -> Floats:
    array = points(values, "the dissimilarity matrix")
    if array.shape[0] != array.shape[1]:
        raise InputError(f"the dissimilarity matrix must be square, not shape {array.shape}")
    return array
