"""Limits, and the checks that input passes once, at the door."""

import math
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from frft_engine.arrays import Floats, Ints
from frft_engine.errors import InputError

MAX_ITEMS = 1_000_000
MAX_DIM = 64
MAX_COORDINATES = 10_000_000
MAX_TRIPLES = 20_000_000
MAX_STORED_INTEGER = 2**63 - 1


def whole_number(name: str, value: object, low: int, high: int = MAX_STORED_INTEGER) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    if int(value) < low:
        raise InputError(f"{name} must be at least {low:,}, not {value}")
    if int(value) > high:
        raise InputError(f"{name} must be at most {high:,}, not {int(value):,}")
    return int(value)


def real_number(name: str, value: object, low: float, high: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}")
    if not low <= float(value) <= high:
        allowed = f"at least {low:g}" if high == math.inf else f"between {low:g} and {high:g}"
        raise InputError(f"{name} must be {allowed}, not {value}")
    return float(value)


def one_of(name: str, value: object, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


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


def _numbers(name: str, values: ArrayLike) -> Floats:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"the rows of {name} differ in length") from None
    if array.dtype.kind not in "iuf":
        raise InputError(f"{name} must hold numbers, not values of type {array.dtype}")
    return array


def _refuse_rows(name: str, array: Floats, bad: np.ndarray, cause: str) -> None:
    if bad.any():
        row = int(bad.reshape(len(array), -1).any(axis=1).argmax())
        shown = f" {array[row].tolist()}" if array.shape[1] <= 6 else ""
        raise InputError(f"{name}, row {row}{shown}: {cause}")


def triples(values: ArrayLike, n_items: object = None) -> tuple[Ints, int]:
    """Rows of three distinct item indexes, and the number of items."""
    array = _numbers("triples", values)
    if array.size == 0:
        raise InputError("there are no triples")
    if array.ndim != 2 or array.shape[1] != 3:
        raise InputError(f"triples must be rows of (head, winner, loser), not shape {array.shape}")
    whole_number("the number of triples", len(array), 1, MAX_TRIPLES)
    if array.dtype.kind == "f":
        fractional = ~np.isfinite(array) | (array != np.round(array))
        _refuse_rows("triples", array, fractional, "item indexes must be whole numbers")
    limit = MAX_ITEMS if n_items is None else item_count(n_items)
    outside = (array < 0) | (array >= limit)
    _refuse_rows("triples", array, outside, f"item indexes must be from 0 to {limit - 1:,}")
    repeats = array == np.roll(array, 1, axis=1)
    _refuse_rows("triples", array, repeats, "head, winner and loser must be three different items")
    return array.astype(np.int32), int(array.max()) + 1 if n_items is None else limit


def points(values: ArrayLike, name: str = "points") -> Floats:
    array = _numbers(name, values)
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
