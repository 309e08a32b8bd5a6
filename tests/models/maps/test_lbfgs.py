import jax
import jax.numpy as jnp
import pytest

from frft_engine.models.maps.lbfgs import Reason, minimise


def hinge(x):
    return (jnp.maximum(x, 0) ** 2).sum()


def valley(x):
    return 1 + (1 - x[0]) ** 2 + 100 * (x[1] - x[0] ** 2) ** 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("loss", "iterations", "tolerance", "reason"),
    [
        (hinge, 99, 0, Reason.SOLVED),
        (valley, 999, 0, Reason.STUCK),
        (valley, 999, 0.999, Reason.SLOW),
        (valley, 3, 0, Reason.OUT_OF_ITERATIONS),
    ],
)
def test_a_descent_says_why_it_stopped(loss, iterations, tolerance, reason):
    start = jnp.array([-1.2, 1.0])
    descent = minimise(jax.value_and_grad(loss), start, jnp.ones(2), iterations, tolerance)
    assert descent.reason == reason
    assert loss(descent.points) < loss(start)
    if reason == Reason.STUCK:
        assert descent.points.tolist() == pytest.approx([1, 1], abs=0.01)
