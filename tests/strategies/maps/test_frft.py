"""The anchor loop."""

import json
import random

import numpy as np
import pytest
from helpers import TRUTH, N, answer, python, satisfied
from scipy.spatial.distance import cdist

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import Oracle, cube

CITIES = """
import json, jax.monitoring, frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import Oracle, cities
events = []
jax.monitoring.register_event_duration_secs_listener(lambda name, *_, **__: events.append(name))
session = fe.Session(500, dim=3, strategy="frft", seed=11)
session.run(Oracle(cities()))
print(json.dumps({
    "tau": mean_tau_ap(cities(), session.embedding()),
    "compilations": sum(name.endswith("jaxpr_to_mlir_module_duration") for name in events),
    "reason": session.stop_reason,
    "questions": session.progress.questions,
    "sorts": session.progress.sorts,
    "bytes": len(session.snapshot()),
}))
"""


@pytest.mark.slow
def test_the_cities_run():
    result = json.loads(python("-c", CITIES, check=True).stdout)
    assert result["reason"] == "tolerance"
    assert result["tau"] >= 0.99
    assert 1 <= result["compilations"] <= 10
    assert result["questions"][-1] < 1000
    assert result["bytes"] / sum(result["questions"]) < 500_000 / 25_000
    switch = result["sorts"].index("splaysort")
    assert switch >= 5
    assert set(result["sorts"][switch:]) == {"splaysort"}


@pytest.mark.parametrize("seed", range(3))
def test_each_anchor_has_the_largest_smallest_rank(seed):
    session = fe.Session(N, seed=seed, tolerance=0, max_anchors=N, strategy="frft")
    answer(session)
    anchors = list(session.progress.anchors)
    assert sorted(anchors) == list(range(N))
    assert session.stop_reason == "exhausted"
    ranks = cdist(TRUTH, TRUTH).argsort(axis=1).argsort(axis=1)
    for k in range(1, N):
        smallest = ranks[anchors[:k]].min(axis=0)
        assert smallest[anchors[k]] == smallest.max()
    assert mean_tau_ap(TRUTH, session.embedding()) > 0.999


@pytest.mark.parametrize("seed", range(4))
def test_a_lucky_guess_does_not_end_a_small_run(seed):
    truth, session = cube(N, 2, seed=seed), fe.Session(N, seed=seed, strategy="frft")
    session.run(Oracle(truth))
    assert session.stop_reason == "tolerance"
    assert mean_tau_ap(truth, session.embedding()) >= 0.97


def test_a_larger_tolerance_stops_sooner_but_not_on_a_lucky_guess():
    tolerances = np.array([10, 2, 0.6])
    losses, answers = np.zeros((2, 8, len(tolerances)))
    for seed in range(8):
        truth, session = cube(N, 2, seed=seed), fe.Session(N, seed=seed, strategy="frft")
        for step, tolerance in enumerate(tolerances):
            session.configure(tolerance=tolerance)
            session.run(Oracle(truth))
            assert session.stop_reason == "tolerance"
            losses[seed, step] = 1 - mean_tau_ap(truth, session.embedding())
            answers[seed, step] = session.progress.answers
    # The guesses only estimate the loss, so the bound is on its mean.
    assert (losses.mean(axis=0) < tolerances / 50).all()
    assert (losses < 3 * tolerances / 50).all()
    assert (np.diff(answers.mean(axis=0)) > 0).all()


def test_early_guesses_neither_stop_the_run_nor_switch_the_sort():
    session = fe.Session(N, tolerance=99, strategy="frft")
    answer(session)
    assert session.stop_reason == "tolerance"
    assert session.progress.sorts == ("mergesort",) * 4


@pytest.mark.parametrize(
    ("limit", "reason"),
    [
        ({"budget": 90}, "budget"),
        ({"max_anchors": 2}, "max_anchors"),
        ({"tolerance": 40}, "tolerance"),
    ],
)
def test_a_stopped_session_goes_on_as_if_it_never_stopped(limit, reason):
    wide = {"budget": 10_000, "max_anchors": 8, "tolerance": 0}
    whole, stopped = (
        fe.Session(N, strategy="frft", **wide),
        fe.Session(N, strategy="frft", **wide | limit),
    )
    asked = answer(stopped)
    assert (stopped.stop_reason, stopped.ask()) == (reason, None)
    assert len(asked) == limit.get("budget", len(asked))
    stopped.configure(**wide)
    assert stopped.stop_reason is None
    assert asked + answer(stopped) == answer(whole)
    assert np.array_equal(stopped.embedding(), whole.embedding())


def test_answers_of_an_unfinished_sort_count():
    session = fe.Session(N, budget=100, strategy="frft", method="soe")
    triples = [
        (q.head, *sorted((q.left, q.right), key=cdist(TRUTH, TRUTH)[q.head].__getitem__))
        for q in answer(session)
    ]
    assert len(session.progress.anchors) == 1
    assert satisfied(session.embedding(), triples) == 1


def test_successive_embeddings_keep_their_orientation():
    session = fe.Session(N, tolerance=0, strategy="frft")
    answer(session, 330)
    before = session.embedding()
    for _ in range(5):
        answer(session, 25)
        before, earlier = session.embedding(), before
        assert np.abs(before - earlier).mean() < 0.15


@pytest.mark.slow
@pytest.mark.parametrize(
    ("points", "dim"),
    [
        (TRUTH[:3], 2),
        (TRUTH, 1),
        (np.zeros((N, 2)), 2),
        (np.repeat(TRUTH[:5], 4, axis=0), 2),
        (np.indices((4, 5)).reshape(2, -1).T, 2),
    ],
    ids=["three items", "one dimension", "identical", "duplicates", "tied distances"],
)
def test_awkward_truths_finish(points, dim):
    session = fe.Session(len(points), dim=dim, strategy="frft")
    session.run(Oracle(points))
    assert session.stop_reason
    assert session.embedding().shape == (len(points), dim)
    assert np.isfinite(session.embedding()).all()


def test_random_answers_finish():
    session, rng = fe.Session(N, strategy="frft"), random.Random(0)
    session.run(lambda head, left, right: rng.choice([left, right]))
    assert session.stop_reason == "max_anchors"
    assert np.isfinite(session.embedding()).all()
