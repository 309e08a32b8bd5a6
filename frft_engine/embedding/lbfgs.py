"""L-BFGS (Liu and Nocedal, 1989) inside one compiled loop."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

MEMORY = 6
SUFFICIENT_DECREASE = 1e-4
BACKTRACK = 0.3
SMALLEST_STEP = 1e-6
PATIENCE = 10  # iterations between two looks at how fast the loss falls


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
    loss: Array
    direction: Array
    slope: Array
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
    blank = lbfgs.init(start)
    infinity = jnp.float32(jnp.inf)

    def iterate(state: _State) -> _State:
        def too_long(trial: tuple[Array, Array, Array]) -> Array:
            step, loss, _ = trial
            promised = state.loss + SUFFICIENT_DECREASE * step * state.slope
            return ~(loss <= promised) & (step > SMALLEST_STEP)

        def shorten(trial: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
            step = trial[0] * BACKTRACK
            return step, *loss_and_gradient((state.points + step * state.direction) * scale)

        untried = (jnp.float32(1 / BACKTRACK), jnp.float32(jnp.nan), start)
        step, loss, gradient = jax.lax.while_loop(too_long, shorten, untried)
        improved = loss < state.loss
        points = jnp.where(improved, state.points + step * state.direction, state.points)
        gradient = gradient * scale
        ascent, curvature = lbfgs.update(gradient, state.curvature, points)
        # Backtracking does not guarantee positive curvature: where it fails, forget the past.
        downhill = jnp.vdot(ascent, gradient) > 0
        direction = -jnp.where(downhill, ascent, 0.5 * gradient)
        curvature = curvature._replace(weights_memory=curvature.weights_memory * downhill)
        look = state.iteration % PATIENCE == 0
        slow = look & (loss > (1 - tolerance) * state.earlier_loss)
        reason = jnp.int32(Reason.RUNNING)
        reason = jnp.where(state.iteration >= iterations, Reason.OUT_OF_ITERATIONS.value, reason)
        reason = jnp.where(slow, Reason.SLOW.value, reason)
        reason = jnp.where(improved, reason, Reason.STUCK.value)
        reason = jnp.where(loss == 0, Reason.SOLVED.value, reason)
        return _State(
            points,
            loss,
            direction,
            jnp.vdot(direction, gradient),
            curvature,
            state.iteration + 1,
            jnp.where(look, loss, state.earlier_loss),
            reason,
        )

    # A first step of length zero evaluates the start.
    first = _State(
        start / scale,
        infinity,
        jnp.zeros_like(start),
        jnp.float32(0),
        blank,
        jnp.int32(0),
        infinity,
        jnp.int32(Reason.RUNNING),
    )
    last: _State = jax.lax.while_loop(lambda state: state.reason == Reason.RUNNING, iterate, first)
    return Descent(last.points * scale, last.reason)
