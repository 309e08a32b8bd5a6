"""Tools for compiled JAX code: a bounded cache of programs, padding, and fast indexing.

JAX compiles a program per shape. Each takes a second, and holds some 10 MB and 200 memory mappings;
Linux allows a process 65,530 of those, and LLVM aborts at the limit. So sizes are padded to a few
buckets, and old programs are freed. Gathers and sums take the forms that XLA runs fastest on a CPU.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial, update_wrapper
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpy.typing import NDArray

MOST_PROGRAMS = 64
FINE_FROM = 4096  # items, past which padding would cost more than a compilation
LONGEST_UNROLLED = 8
REPEATABLE = {"xla_gpu_deterministic_ops": True}  # so that on a GPU too, a seed decides the map

R = TypeVar("R")


def compiled(function: Callable[..., R]) -> Callable[..., R]:
    """As `jax.jit`, but only the `MOST_PROGRAMS` programs used last are kept.

    They run under JAX's default rules for types and shapes, whatever the host app has set. The
    app's own settings stay as they are, in other threads too.
    """

    def call(*arguments: Any) -> R:
        leaves, structure = jax.tree.flatten(arguments)
        program = _program(function, structure, tuple(map(np.shape, leaves)))
        with (
            jax.enable_x64(False),
            jax.numpy_rank_promotion("allow"),
            jax.numpy_dtype_promotion("standard"),
        ):
            result: R = program(*arguments)
        return result

    return update_wrapper(call, function)


@lru_cache(MOST_PROGRAMS)
def _program(function: Callable[..., Any], *_shapes: object) -> Callable[..., Any]:
    # JAX's caches hold on for as long as this new `partial` lives.
    return jax.jit(partial(function), compiler_options=REPEATABLE if is_on_gpu() else None)


def is_on_gpu() -> bool:
    return jax.default_backend() == "gpu"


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
    used = pad(rows, -(-len(rows) // chunk) * chunk).reshape(-1, chunk, rows.shape[1])
    chunks = np.zeros((size // chunk, rows.shape[1], chunk), used.dtype)
    chunks[: len(used)] = used.mT
    return chunks


def gather(values: Array, indexes: Array) -> Array:
    """`values[indexes]` without bounds checks, since indexes are validated on input."""
    rows = values.at[indexes.ravel()].get(mode="promise_in_bounds", wrap_negative_indices=False)
    return rows.reshape(*indexes.shape, *values.shape[1:])


def scatter_add(totals: Array, indexes: Array, values: Array) -> Array:
    """`totals.at[indexes].add(values)`, for valid indexes. The same input gives the same bits."""
    indexes, rows = indexes.ravel(), values.reshape(indexes.size, *totals.shape[1:])
    if is_on_gpu():
        return totals + _fixed_point_sums(len(totals), indexes, rows)
    return totals.at[indexes].add(rows, mode="promise_in_bounds", wrap_negative_indices=False)


def _fixed_point_sums(n: int, indexes: Array, rows: Array) -> Array:
    """The sum of the rows at each index, taken in whole numbers. Each index has its own unit.

    A GPU adds in no fixed order. That changes a sum of floats, and XLA's cure for it is slow.
    The unit is as small as 31 bits allow, given a bound on the sum. That bound must not depend on
    the order either, so it is a sum of whole shares of the largest row, for up to 2**17 rows.
    """
    sizes = jnp.abs(rows).max(axis=range(1, rows.ndim), keepdims=True, initial=0)
    share = jax.ops.segment_max(sizes, indexes, n).clip(min=1e-20) / 2**13  # never 0
    shares = jnp.ceil(sizes / gather(share, indexes)).astype(jnp.int32)
    units = share * (1 + jax.ops.segment_sum(shares, indexes, n)) / 2**30
    whole = jnp.round(rows / gather(units, indexes)).astype(jnp.int32)
    return units * jax.ops.segment_sum(whole, indexes, n)


def dot(a: Array, b: Array) -> Array:
    """Dot products along the last axis. Unrolled, short ones fuse with the gathers around them."""
    if a.shape[-1] > LONGEST_UNROLLED:
        return product(a * b, jnp.ones(a.shape[-1], "f"))
    return total([a[..., k] * b[..., k] for k in range(a.shape[-1])])


def total(parts: Sequence[Array]) -> Array:
    """Their sum, unrolled so that it fuses."""
    return sum(parts[1:], parts[0])


def product(a: Array, b: Array) -> Array:
    """A matrix product at full precision. A GPU would otherwise multiply with 10 bits."""
    return jnp.matmul(a, b, precision="highest")
