"""Gathers, scatters and padding, in the forms that XLA runs fastest on a CPU."""

from typing import Any

import numpy as np
from jax import Array
from numpy.typing import NDArray


def gather(values: Array, indexes: Array) -> Array:
    """`values[indexes]` without bounds checks: indexes are validated at the door."""
    return values.at[indexes].get(mode="promise_in_bounds", wrap_negative_indices=False)


def scatter_add(totals: Array, indexes: Array, values: Array) -> Array:
    return totals.at[indexes].add(values, mode="promise_in_bounds", wrap_negative_indices=False)


def dot(a: Array, b: Array) -> Array:
    """Dot products along a short last axis. Unrolled, they fuse with the gathers around them."""
    first, *rest = (a[..., k] * b[..., k] for k in range(a.shape[-1]))
    return sum(rest, first)


def bucket(size: int, smallest: int, growth: int = 2) -> int:
    """The padded size for `size`. Each new size costs a compilation, so there are few."""
    while smallest < size:
        smallest *= growth
    return smallest


def chunked(rows: NDArray[Any], size: int, chunk: int) -> NDArray[np.int32]:
    """Padded to `size` rows and cut into chunks, with shape (chunks, width, chunk)."""
    return pad(rows.astype(np.int32), size).reshape(-1, chunk, rows.shape[1]).transpose(0, 2, 1)


def pad(rows: NDArray[Any], size: int) -> NDArray[Any]:
    padded = np.zeros((size, *rows.shape[1:]), rows.dtype)
    padded[: len(rows)] = rows
    return padded
