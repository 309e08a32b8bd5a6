"""Padding, blocks, and how many compiled programs there are."""

import gc

import jax.extend
import numpy as np
import pytest
from helpers import python, random_triples

from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.evaluation import mean_tau_ap
from frft_engine.models.maps import blocks, ep, programs, soe_kernels
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.data import Data
from frft_engine.models.maps.priors import round_prior
from frft_engine.simulation import mixture


@pytest.mark.slow
def test_sessions_of_many_sizes_share_their_programs_and_set_nothing_global():
    script = """
import gc, os, jax
import frft_engine as fe
from frft_engine.simulation import Oracle, mixture
state = lambda: (dict(os.environ), dict(jax.config.values), gc.get_threshold())
jax.devices()
before, events = state(), []
jax.monitoring.register_event_duration_secs_listener(lambda event, *_, **__: events.append(event))
for n in range(10, 120, 18):
    for strategy in "bayes", "frft":
        session = fe.Session(n, strategy=strategy, budget=8 * n if strategy == "frft" else 4 * n)
        session.run(Oracle(mixture(n, 2)))
        session.embedding()
print(sum("backend_compile" in event for event in events), state() == before)
"""
    compilations, untouched = python("-c", script, check=True).stdout.split()
    assert 2 <= int(compilations) <= 7
    assert untouched == "True"


@pytest.mark.slow
def test_programs_past_the_limit_are_freed():
    client = jax.extend.backend.get_backend()
    programs._program.cache_clear()  # noqa: SLF001
    gc.collect()
    before, doubled = len(client.live_executables()), programs.compiled(lambda x: 2 * x)
    for size in range(1, programs.MOST_PROGRAMS + 20):
        assert np.asarray(doubled(np.ones(size, "f"))).sum() == 2 * size
    gc.collect()
    assert len(client.live_executables()) - before == programs.MOST_PROGRAMS


@pytest.mark.parametrize("n", [4097, 5000, 8192, 8193, 100_000, 1_000_000])
def test_many_items_are_padded_by_a_quarter_at_most(n):
    assert n <= programs.item_bucket(n, 256, growth=4) <= 1.25 * n


@pytest.mark.slow
def test_padding_changes_no_belief(monkeypatch):
    truth = mixture(20, 3)
    data = Data.of(TRIPLET, 20, random_triples(truth, 600, noise=0.1))
    beliefs = Beliefs.around(truth, 0.1, 0.3, 0.02)
    padded = ep.sweep(beliefs, data, round_prior(beliefs), 5, curved=True).beliefs
    monkeypatch.setattr(blocks, "SHARED_DIMS", ())
    monkeypatch.setattr(blocks, "item_bucket", lambda n, *_, **__: n)
    bare = ep.sweep(beliefs, data, round_prior(beliefs), 5, curved=True).beliefs
    assert not np.allclose(bare.mean, truth, atol=0.01)
    assert np.allclose(padded.mean, bare.mean, atol=1e-4)
    assert np.allclose(padded.covariance, bare.covariance, atol=1e-5)


@pytest.mark.slow
def test_padding_changes_no_descent(monkeypatch):
    rng, stage, room = (
        np.random.default_rng(0),
        soe_kernels.Stage(0.1, 5, 0),
        soe_kernels.Sizes(9, 4),
    )
    start, triples = rng.normal(size=(20, 2)), random_triples(mixture(20, 2), 300)
    rankings, strides = np.array([rng.permutation(20) for _ in range(3)]), np.array([1, 2, 5])

    def descents():
        return [
            soe_kernels.descend_triples(start, triples, stage, room).points,
            soe_kernels.descend_rankings(start, rankings, strides, stage, room).points,
        ]

    padded = descents()
    monkeypatch.setattr(soe_kernels, "item_bucket", lambda n, *_, **__: n)
    assert not any(np.allclose(points, start, atol=0.01) for points in padded)
    assert np.allclose(padded, descents(), atol=1e-3)


@pytest.mark.parametrize("shape", [(), (0,), (3, 3)])
def test_sums_for_a_gpu_are_precise_at_every_scale_and_alike_in_any_order(shape, monkeypatch):
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    rng, scales = np.random.default_rng(0), np.array([0, 1e-12, 1, 1e9, 1])  # the last has no rows
    items = rng.choice(4, 30_000, p=[0.1, 0.001, 0.8, 0.099])
    rows = (scales[items] * rng.normal(1, 1, (*shape, len(items)))).T.astype("f")
    rows[np.argmax(items == 2)] *= 1e5  # one that dwarfs the others of its item
    expected = np.zeros((5, *shape))
    np.add.at(expected, items, rows)
    one, other = (
        programs.scatter_add(jax.numpy.zeros((5, *shape)), items[order], rows[order])
        for order in (rng.permutation(len(items)) for _ in range(2))
    )
    assert np.allclose(one, expected, rtol=1e-5, atol=0)
    assert np.array_equal(one, other)


def test_blocks_hold_what_is_known_along_each_items_radius():
    rng = np.random.default_rng(0)
    points, vectors = rng.normal(size=(2, 30, 20))
    radii = points - points.mean(axis=0)
    matrices = np.eye(20) + radii[:, :, None] * radii[:, None]
    packing = blocks.Packing(Beliefs.around(points, 1, 1, 0))
    blocked = packing.blocks(matrices)
    assert blocked.rest.shape[1] == 24 - blocks.BLOCK  # padded
    assert np.allclose(packing.blocks_back(blocked), matrices, atol=1e-4)
    reflected = blocked.reflected
    product = packing.vectors_back(reflected(blocked.times(reflected(packing.vectors(vectors)))))
    assert np.allclose(product, (matrices @ vectors[..., None])[..., 0], atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_blocks_fit_as_well_as_whole_matrices(seed, monkeypatch):
    truth = mixture(40, 18, seed=seed)
    data = Data.of(TRIPLET, 40, random_triples(truth, 3000, seed, noise=0.05, lapse=0.02))

    def fitted():  # from the truth, so that both end at the same optimum
        return ep.settle(Beliefs.around(truth, 0.3, 0.5, 0.02), data, np.random.default_rng(0), 6)

    blocked = fitted()
    monkeypatch.setattr(blocks, "BLOCK", 64)
    whole = fitted()
    assert not np.allclose(blocked.covariance, whole.covariance)
    assert mean_tau_ap(truth, blocked.mean) == pytest.approx(
        mean_tau_ap(truth, whole.mean), abs=0.01
    )
    assert blocked.uncertain_share == pytest.approx(whole.uncertain_share, rel=0.25)
