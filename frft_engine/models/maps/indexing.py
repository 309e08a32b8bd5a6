"""Gathers, scatters and sums, in the forms that XLA runs fastest on a CPU."""

import jax.numpy as jnp
from jax import Array

LONGEST_UNROLLED = 8


def gather(values: Array, indexes: Array) -> Array:
    """`values[indexes]` without bounds checks: indexes are validated at the door."""
    return values.at[indexes].get(mode="promise_in_bounds", wrap_negative_indices=False)


def scatter_add(totals: Array, indexes: Array, values: Array) -> Array:
    return totals.at[indexes].add(values, mode="promise_in_bounds", wrap_negative_indices=False)


def dot(a: Array, b: Array) -> Array:
    """Dot products along the last axis. Unrolled, short ones fuse with the gathers around them."""
    if a.shape[-1] > LONGEST_UNROLLED:
        return row_sums(a * b)
    first, *rest = (a[..., k] * b[..., k] for k in range(a.shape[-1]))
    return sum(rest, first)


def row_sums(values: Array) -> Array:
    return product(values, jnp.ones(values.shape[-1], "f"))


def product(a: Array, b: Array) -> Array:
    """Of matrices, which a GPU would otherwise multiply in 10-bit precision."""
    return jnp.matmul(a, b, precision="highest")
