"""L-BFGS (Liu and Nocedal, 1989) inside one compiled loop."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

# Calibrated by benchmarks/embedder.py:
MEMORY = 6
BACKTRACK = 0.3
MOST_BACKTRACKS = 11
PATIENCE = 10  # iterations between two checks of how fast the loss falls


class Reason(IntEnum):
    """Why a descent stopped. Where several hold, the first counts."""

    RUNNING = 0
    SOLVED = 1  # the loss is 0
    STUCK = 2  # no step lowers it
    SLOW = 3  # it fell by under the tolerance
    OUT_OF_ITERATIONS = 4


class Descent(NamedTuple):
    points: Any
    reason: Any  # a `Reason`; in compiled code, its number


class _State(NamedTuple):
    points: Array
    direction: Array
    search: Any  # holds the loss and its gradient at the points
    curvature: Any
    iteration: Array
    earlier_loss: Array
    reason: Array


def minimise(
    loss_and_gradient: Callable[[Array], tuple[Array, Array]],
    start: Array,
    stiffness: Array,
    iterations: int,
    tolerance: float,
) -> Descent:
    """Descend until the loss is 0, or falls by under `tolerance` of itself in ten iterations.

    `stiffness` is the loss's rough curvature in each coordinate. Dividing it out matters because
    an anchor is in a thousand times more triples than other items are.

    The line search only backtracks. It nearly always takes its first step, so an iteration costs
    one evaluation, and the loss is compiled once; `optax.lbfgs`'s zoom search is dearer on both.
    """
    scale = jax.lax.rsqrt(stiffness)
    lbfgs = optax.scale_by_lbfgs(MEMORY, scale_init_precond=True)
    line_search = optax.scale_by_backtracking_linesearch(
        MOST_BACKTRACKS,
        decrease_factor=BACKTRACK,
        increase_factor=BACKTRACK**-MOST_BACKTRACKS,  # each search starts at a whole step
        store_grad=True,
    )

    @jax.custom_jvp  # the search differentiates the loss, and must get the hand-derived gradient
    def loss_at(points: Array) -> Array:
        return loss_and_gradient(points * scale)[0]

    @loss_at.defjvp
    def _with_slope(at: tuple[Array], along: tuple[Array]) -> tuple[Array, Array]:
        loss, gradient = loss_and_gradient(at[0] * scale)
        return loss, jnp.vdot(gradient * scale, along[0])

    def iterate(state: _State) -> _State:
        before = state.search
        step, search = line_search.update(
            state.direction,
            before,
            state.points,
            value=before.value,
            grad=before.grad,
            value_fn=loss_at,
        )
        loss, gradient = search.value, search.grad
        improved = loss < before.value
        points = jnp.where(improved, state.points + step, state.points)
        ascent, curvature = lbfgs.update(gradient, state.curvature, points)
        # Backtracking does not guarantee positive curvature: where it fails, forget the past.
        downhill = jnp.vdot(ascent, gradient) > 0
        direction = -jnp.where(downhill, ascent, 0.5 * gradient)
        curvature = optax.tree.where(downhill, curvature, lbfgs.init(points))
        look = state.iteration % PATIENCE == 0
        slow = look & (loss > (1 - tolerance) * state.earlier_loss)
        reason = jnp.int32(Reason.RUNNING)
        reason = jnp.where(state.iteration >= iterations, Reason.OUT_OF_ITERATIONS.value, reason)
        reason = jnp.where(slow, Reason.SLOW.value, reason)
        reason = jnp.where(improved, reason, Reason.STUCK.value)
        reason = jnp.where(loss == 0, Reason.SOLVED.value, reason)
        earlier_loss = jnp.where(look, loss, state.earlier_loss)
        return _State(
            points, direction, search, curvature, state.iteration + 1, earlier_loss, reason
        )

    # A first step of length zero evaluates the start.
    first = _State(
        start / scale,
        jnp.zeros_like(start),
        line_search.init(start),
        lbfgs.init(start),
        jnp.int32(0),
        jnp.float32(jnp.inf),
        jnp.int32(Reason.RUNNING),
    )
    last: _State = jax.lax.while_loop(lambda state: state.reason == Reason.RUNNING, iterate, first)
    return Descent(last.points * scale, last.reason)
