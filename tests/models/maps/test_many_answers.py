"""What makes many answers cheap changes no result: shards, threads, samples and shared work."""

import logging
import os
import threading
from functools import cache

import jax
import numpy as np
import pytest
from helpers import random_rows, random_triples, satisfied
from scipy.stats import norm

import frft_engine as fe
from frft_engine.answers.kinds import kind_of
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.common.threads import in_threads
from frft_engine.evaluation import mean_tau_ap
from frft_engine.models.graph import Graph, pair_counts
from frft_engine.models.maps import ep, ep_kernels, programs, soe, spectral
from frft_engine.models.maps.beliefs import Beliefs
from frft_engine.models.maps.data import Data
from frft_engine.models.maps.geometry import gaps
from frft_engine.models.maps.noise import Cavities, log_likelihoods
from frft_engine.models.maps.priors import round_prior
from frft_engine.models.people import People
from frft_engine.simulation import mixture

TRUTH = mixture(30, 2, seed=1)


def answered(truth, count, noise, seed=0):
    """Random triplets, made in bulk. `noise` is in standard deviations of the distances."""
    rng, distances = np.random.default_rng(seed), np.linalg.norm(truth[:, None] - truth, axis=2)
    head, a, b = (rows := TRIPLET.draw(len(truth), count, rng)).T
    is_a = rng.normal(distances[head, a], noise * distances.std()) < distances[head, b]
    return np.where((is_a != (rng.random(count) < 0.05))[:, None], rows, rows[:, [0, 2, 1]])


def swept(question, copies):
    """Two people's answers, so many times over, from beliefs in which the two differ."""
    rows = np.tile(random_rows(TRUTH, 1101, question, noise=0.2), (copies, 1))
    rng = np.random.default_rng(0)
    sides, who = rng.integers(2, size=len(rows)), rng.choice(["a", "b"], len(rows))
    data = Data.of(kind_of(question, {}), len(TRUTH), rows, sides, who)
    people = People(("a", "b"), *np.array([[0.3, 0.9], [0.02, 0.2], [0, 0.4]]))
    beliefs = Beliefs.around(TRUTH, 0.01, 0.5, 0.05)._replace(people=people)
    result = ep_kernels.sweep(beliefs, data, round_prior(beliefs), 3, curved=0.5)
    return result.beliefs.mean, result.beliefs.covariance, result.force, *result.cavities


@pytest.mark.parametrize(
    "question", ["triplet", pytest.param("odd_one_out", marks=pytest.mark.slow)]
)
def test_shards_give_what_one_call_does(question, monkeypatch):
    whole = swept(question, 10)
    monkeypatch.setattr(ep_kernels, "GAPS_PER_SHARD", 2 * ep_kernels.CHUNK)
    for one, sharded in zip(whole, swept(question, 10), strict=True):
        assert np.allclose(one, sharded, rtol=1e-3, atol=1e-4 * np.abs(one).max())


@pytest.mark.slow
@pytest.mark.parametrize(("question", "copies"), [("triplet", 1), ("odd_one_out", 20)])
def test_the_form_for_a_gpu_gives_what_that_for_a_cpu_does(question, copies, monkeypatch):
    results, program = [], programs._program.__wrapped__  # noqa: SLF001
    for device in "cpu", "gpu":
        monkeypatch.setattr(jax, "default_backend", lambda device=device: device)
        monkeypatch.setattr(programs, "_program", cache(program))  # each traces its own
        results.append(swept(question, copies))
    for one, other in zip(*results, strict=True):
        assert np.allclose(one, other, rtol=1e-3, atol=1e-4 * np.abs(one).max())


def test_the_number_of_cores_changes_no_bit(monkeypatch):
    results = []
    for cores in 1, 3, 64:
        monkeypatch.setattr(os, "cpu_count", lambda cores=cores: cores)
        results.append([each.tobytes() for each in swept("triplet", 300)])
    assert all(result == results[0] for result in results)  # pytest takes minutes over their diff


def test_two_fits_run_side_by_side(monkeypatch):
    data, both = Data.of(TRIPLET, 30, answered(TRUTH, 2000, 0.2)), threading.Barrier(2, timeout=20)
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    monkeypatch.setattr(spectral, "spectral_map", lambda *_: both.wait())
    fits = [spectral.SpectralFit(data, 2, np.random.default_rng(0)) for _ in range(2)]
    assert sorted(in_threads(lambda fit: fit.start, fits)) == [0, 1]


def test_tallied_log_likelihoods_equal_their_definition():
    rng, sigmas, lapses = np.random.default_rng(0), np.array([1e-4, 0.5]), np.array([1e-4, 0.1])
    margins, variances = rng.normal(0.5, 1, 3000), rng.exponential(0.1, 3000)
    cavities, starts = Cavities(margins[None], variances[None, None]), np.array([0, 100, 1000])
    attentive = norm.cdf(margins, scale=np.sqrt(variances + sigmas[:, None, None] ** 2))
    each = np.log(lapses[:, None] + (1 - 2 * lapses[:, None]) * attentive)
    expected = np.stack([run.sum(axis=2) for run in np.split(each, starts[1:], axis=2)], axis=2)
    assert np.allclose(log_likelihoods(TRIPLET, cavities, sigmas, lapses, starts), expected, 1e-3)


@pytest.mark.slow
@pytest.mark.parametrize(("dim", "noise"), [(3, 0.02), (6, 0.2)])
def test_early_rounds_on_a_sample_save_half_and_leave_tight_clusters_right(dim, noise, monkeypatch):
    rng = np.random.default_rng(dim)
    truth = np.tile(rng.normal(size=(4, dim)), (15, 1)) + 0.15 * rng.normal(size=(60, dim))
    triples, counts = answered(truth, 50_000, noise), []

    def sweep(beliefs, data, prior, times, curved):
        counts.append(times * len(data))
        return ep_kernels.sweep(beliefs, data, prior, times, curved)

    def fitted():
        counts.clear()
        return mean_tau_ap(truth, fe.embed(triples, dim=dim)), sum(counts)

    monkeypatch.setattr(ep, "sweep", sweep)
    tau, work = fitted()
    monkeypatch.setattr(spectral, "LONGEST_STRIDE", 1)
    tau_of_all, work_of_all = fitted()
    assert tau > tau_of_all - 0.01
    assert work < 0.6 * work_of_all


@pytest.mark.slow
@pytest.mark.parametrize(("count", "noise"), [(15_000, 1), (45_000, 0.3), (45_000, 1)])
def test_rounds_go_on_while_spare_axes_shrink(count, noise):
    truth, rng = np.random.default_rng(0).normal(size=(100, 3)), np.random.default_rng(0)
    data = Data.of(TRIPLET, 100, answered(truth, count, noise))
    quick = spectral.SpectralFit(data, 8, rng).beliefs
    longer = ep.settle(quick, data, rng, briefly=True)
    assert mean_tau_ap(truth, quick.mean) > mean_tau_ap(truth, longer.mean) - 0.004


@pytest.mark.slow
def test_a_map_has_as_many_dimensions_as_the_things_study_and_logs_its_progress(caplog):
    truth = np.random.default_rng(0).normal(size=(140, 66)) / np.arange(1, 67)
    with caplog.at_level(logging.DEBUG, "frft_engine.progress"):
        points = fe.embed(answered(truth, 40_000, 0.6), dim=66)
    assert points.shape == (140, 66)
    assert mean_tau_ap(truth, points) > 0.7
    assert "round 1 at dim 66, sweep 2 of 5 over 40,000 answers" in caplog.messages


def test_exact_answers_take_one_graph_and_no_random_start_and_are_all_satisfied(monkeypatch):
    truth, built, build = mixture(60, 2, seed=2), [], Graph.__init__
    monkeypatch.setattr(Graph, "__init__", lambda *given: built.append(build(*given)))
    monkeypatch.delattr(soe, "ROUGH_STAGE")
    triples = random_triples(truth, 8000)
    assert satisfied(fe.embed(triples), triples) == 1
    assert len(built) == 1


@pytest.mark.slow
def test_exact_answers_about_clusters_get_a_map_as_good_as_the_noise_aware_one():
    behind = []
    for truth in (mixture(50, 6, seed=seed) for seed in range(8)):
        triples = random_triples(truth, 12_000)
        plain, other = (fe.embed(triples, dim=6, method=m) for m in ("auto", "noise_aware"))
        behind.append(mean_tau_ap(truth, other) - mean_tau_ap(truth, plain))
    assert max(behind) < 0.02  # what `PREDICTED` is set for


@pytest.mark.parametrize("dim", [1, 3, 70])
def test_gaps_of_many_triples_equal_their_definition(dim):
    rng = np.random.default_rng(0)
    points, triples = rng.normal(size=(20, dim)), TRIPLET.draw(20, 20_001, rng)
    head, winner, loser = points[triples.T]
    expected = np.linalg.norm(head - loser, axis=1) - np.linalg.norm(head - winner, axis=1)
    assert np.allclose(gaps(points, triples), expected)


@pytest.mark.parametrize("count", [0, 1, 500])
def test_pair_counts_equal_a_dense_table(count):
    ones, others = np.random.default_rng(0).integers(1, 9, size=(2, count))
    table = np.zeros((10, 10))
    np.add.at(table, (ones, others), 1)
    counts = pair_counts(ones, others, 10)
    assert (counts.toarray() == table).all()
    assert counts.nnz == np.count_nonzero(table)
