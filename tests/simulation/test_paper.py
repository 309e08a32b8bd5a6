"""The paper's baselines, and its reproduction."""

import csv
from itertools import combinations

import joblib
import numpy as np
import pytest
from helpers import TRUTH, N, answer, frft, random_triples, satisfied
from scipy.spatial.distance import cdist
from scipy.stats import entropy

import frft_engine as fe
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.api.base import new_record, wrap
from frft_engine.cli.reproduce import write_results
from frft_engine.engine.engine import Engine
from frft_engine.evaluation import mean_tau_ap
from frft_engine.models.distances import Distances
from frft_engine.simulation.paper import experiments, sweep
from frft_engine.simulation.paper.claims import claims
from frft_engine.sorts.registry import NEWEST
from frft_engine.strategies.maps import baselines

TINY = sweep.Scale(N, 1, ("cities",), 2, 6, (N, N + 1), (2, 3), (N, N + 1))


@pytest.mark.parametrize("sort", NEWEST)
def test_a_session_uses_the_sort_it_is_set_to(sort):
    session = fe.Session(N, sort=sort, tolerance=0, max_anchors=8, strategy="frft")
    answer(session, 100)
    session = fe.Session.restore(session.snapshot())
    answer(session)
    assert session.progress.sorts == (sort,) * 8
    assert mean_tau_ap(TRUTH, session.embedding()) > 0.85


def test_knn_orders_the_nearest_neighbours():
    order = cdist(TRUTH, TRUTH).argsort(axis=1)
    expected = [[h, order[h, k], order[h, k + 1]] for h in range(N) for k in (1, 2, 3)]
    assert experiments.knn(Distances(TRUTH), 3).tolist() == expected


def test_landmarks_give_every_head_its_order_of_the_landmarks():
    triples = experiments.landmarks(Distances(TRUTH), 6, np.random.default_rng(0))
    marks, known = set(triples[:, 1:].ravel()), set(map(tuple, triples))
    assert len(marks) == 6
    assert satisfied(TRUTH, triples) == 1
    assert len(triples) <= 2 * N * 5
    for head, distances in enumerate(cdist(TRUTH, TRUTH)):
        order = sorted(marks - {head}, key=distances.__getitem__)
        assert {(head, order[i], order[i + 1]) for i in range(len(order) - 1)} <= known


def test_random_tails_takes_the_heads_in_turn():
    assert [q.head for q in answer(fe.Session(N, strategy="random_tails"), 2 * N)] == [
        *range(N)
    ] * 2


def test_crowd_kernel_asks_ten_rounds_at_random_then_each_head_its_best_pair():
    engine = Engine(new_record("triplet", N, "crowd_kernel", {"method": "soe", "seed": 1}))
    session = wrap(fe.Session, engine)
    answer(session, 1)
    while engine.state.jobs.free or session.progress.answers < 10 * N:
        answer(session, 1)
    assert np.bincount(session.answers().triples[:, 0]).tolist() == [10] * N
    points, triples = session.embedding(), session.answers().triples
    pairs = np.array(list(combinations(range(N), 2)))
    best = baselines.best_questions(
        points / np.sqrt(2), triples, np.arange(N), pairs, TRIPLET.keys(triples)
    )
    asked = answer(session, N)
    assert [q.head for q in asked] == list(range(N))
    same = [{q.left, q.right} == set(row[1:]) for q, row in zip(asked, best.tolist(), strict=True)]
    assert np.mean(same) >= 0.9


@pytest.mark.slow
def test_crowd_kernel_picks_the_pair_that_brute_force_does():
    triples, squares = random_triples(TRUTH, 200), cdist(TRUTH, TRUTH) ** 2
    pairs = np.array(list(combinations(range(N), 2)))

    def chance(b, c):
        return (0.05 + squares[:, c]) / (0.1 + squares[:, b] + squares[:, c])

    def gain(head, b, c):
        belief = np.prod([chance(w, v) for a, w, v in triples if a == head], axis=0)
        outcomes = [belief * p / belief.sum() for p in (chance(b, c), chance(c, b))]
        return entropy(belief) - sum(o.sum() * entropy(o) for o in outcomes)

    chosen = baselines.best_questions(TRUTH, triples, np.arange(5), pairs, np.zeros(0, int))
    for head, b, c in chosen:
        best = max(gain(head, *pair) for pair in pairs if head not in pair)
        assert gain(head, b, c) == pytest.approx(best, rel=1e-3)


def test_claims_recover_a_known_law():
    growth = [
        {"n": n, "dim": d, "questions": 2 * n * d * np.log2(n), "anchors": d}
        for n in (100, 400)
        for d in (2, 5)
    ]
    every = [{"n": n, "questions": 3 * n} for n in (10, 20) for _ in range(n)]
    values = {
        row["measure"]: row["value"]
        for row in claims({"growth": growth, "all_anchors": every, "anchors": []})
    }
    assert values["a in (n log n)^a d^b"] == values["b in (n log n)^a d^b"] == 1
    assert (values["a in n^a"], values["n = 20: all questions / n^2"]) == (2, 3)


@pytest.mark.slow
def test_an_interrupted_sweep_goes_on_and_writes_everything(tmp_path):
    runs, folder = sweep.runs(TINY), tmp_path / "runs"
    with joblib.parallel_config(n_jobs=2):
        done = list(sweep.run_missing(runs[-3:], folder))
    written = {run.path(folder): run.path(folder).stat().st_mtime_ns for run in done}
    write_results(tmp_path, TINY)
    assert len(written) == 3
    assert all(path.stat().st_mtime_ns == time for path, time in written.items())
    assert len(list(tmp_path.glob("*.png"))) == 5
    with (tmp_path / "curves.csv").open() as file:
        assert {row["method"] for row in csv.DictReader(file)} == set(sweep.METHODS)


def test_reproduce_refuses_a_file_as_its_folder():
    result = frft("reproduce", __file__)
    assert (result.returncode, "Not a directory" in result.stderr) == (1, True)
