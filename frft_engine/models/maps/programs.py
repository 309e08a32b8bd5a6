"""Keep compiled programs few: sizes are padded to buckets, and old programs are let go.

Each takes a second to compile, and holds some 10 MB and 200 memory mappings. Linux allows a process
65,530 of those, and LLVM aborts it at the limit.
"""

from collections.abc import Callable
from functools import lru_cache, partial, update_wrapper
from typing import Any, TypeVar

import jax
import numpy as np
from numpy.typing import NDArray

MOST_PROGRAMS = 64
FINE_FROM = 4096  # items, past which padding would cost more than a compilation

R = TypeVar("R")


def compiled(function: Callable[..., R]) -> Callable[..., R]:
    """As `jax.jit`, which would keep the program for each shape for ever."""

    def call(*arguments: Any) -> R:
        leaves, structure = jax.tree.flatten(arguments)
        result: R = _program(function, structure, tuple(map(np.shape, leaves)))(*arguments)
        return result

    return update_wrapper(call, function)


@lru_cache(MOST_PROGRAMS)
def _program(function: Callable[..., Any], *_shapes: object) -> Callable[..., Any]:
    return jax.jit(partial(function))  # JAX's caches hold on for as long as this new object lives


def bucket(size: int, smallest: int, growth: int = 2) -> int:
    """The padded size for `size`."""
    while smallest < size:
        smallest *= growth
    return smallest


def item_bucket(n: int, smallest: int, growth: int) -> int:
    """As `bucket`, but many items are padded by a quarter at most."""
    if n <= FINE_FROM:
        return bucket(n, smallest, growth)
    step = bucket(n, FINE_FROM) // 8
    return -(-n // step) * step


def pad(rows: NDArray[Any], size: int, value: Any = 0) -> NDArray[Any]:
    """To `size` rows, in the 32 bits that compiled code works with."""
    padded = np.empty((size, *rows.shape[1:]), np.float32 if rows.dtype.kind == "f" else np.int32)
    padded[: len(rows)], padded[len(rows) :] = rows, value
    return padded


def chunked(rows: NDArray[Any], size: int, chunk: int) -> Any:
    """Padded to `size` rows and cut into chunks, with shape (chunks, width, chunk)."""
    return pad(rows, size).reshape(-1, chunk, rows.shape[1]).transpose(0, 2, 1)
