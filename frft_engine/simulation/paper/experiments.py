"""The paper's experiments, and its two baselines that are no session strategies.

Each experiment takes plain values and returns rows of a table, so that it can run on any worker.
The baselines kNN and Landmarks look distances up, and so cannot ask questions.
"""

import operator
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.api.fits import embed
from frft_engine.api.frft_ranking import frft_ranking
from frft_engine.api.session import Session
from frft_engine.common import streams
from frft_engine.common.arrays import Floats, Ints
from frft_engine.evaluation import distance_rmse, mean_tau_ap
from frft_engine.evaluation.metrics import item_errors
from frft_engine.models.distances import Distances
from frft_engine.models.maps.geometry import order_by, ranking_triples, share_satisfied
from frft_engine.simulation.oracles import Oracle
from frft_engine.simulation.runner import Simulation
from frft_engine.simulation.scenario import Scenario
from frft_engine.sorts import disorder
from frft_engine.sorts.protocol import verdicts
from frft_engine.sorts.registry import NEWEST, SORTS
from frft_engine.strategies import registry
from frft_engine.strategies.maps.frft import traverse

Row = dict[str, Any]
GOOD = 0.99  # the mean τ_AP that counts as a good embedding


def learning_curve(method: str, dataset: str, n: int, seed: int, marks: list[int]) -> list[Row]:
    """Quality at about each of the marks, which count triples."""
    truth = Scenario(dataset, n, seed=seed).points()
    fits = _looked_up if method in ("frft_ranking", "knn", "landmarks") else _asked
    return [
        {
            "triples": len(triples),
            "tau_ap": mean_tau_ap(truth, points),
            "rmse": distance_rmse(truth, points),
            "rmse_paper_scaling": distance_rmse(truth, points, paper_scaling=True),
            "satisfied": share_satisfied(points, triples),
        }
        for triples, points in fits(method, truth, seed, marks)
    ]


def _looked_up(
    method: str, truth: Floats, seed: int, marks: list[int]
) -> Iterator[tuple[Ints, Floats]]:
    (n, dim), distances = truth.shape, Distances(truth)
    for per_item in dict.fromkeys(min(round(mark / n), n - 2) or 1 for mark in marks):
        if method == "frft_ranking":
            triples = frft_ranking(truth, anchors=per_item, seed=seed)
        elif method == "knn":
            triples = knn(distances, per_item)
        else:
            triples = landmarks(distances, per_item // 2 + 2, streams.traversal(seed))
        yield triples, embed(triples, dim=dim, seed=seed, n_items=n, method="soe")


def _asked(
    strategy: str, truth: Floats, seed: int, marks: list[int]
) -> Iterator[tuple[Ints, Floats]]:
    (n, dim), oracle = truth.shape, Oracle(truth)
    method = "auto" if strategy == "bayes" else "soe"  # the paper's methods share one embedder
    never_stop = registry.in_use(
        TRIPLET.name, strategy, {"tolerance": 0, "max_anchors": n, "min_gain": 0}
    )
    session = Session(n, dim=dim, strategy=strategy, seed=seed, method=method, **never_stop)
    for mark in marks:
        session.configure(budget=mark)
        session.run(oracle)
        yield session.answers().triples, session.embedding()


def error_maps(n: int, seed: int) -> list[Row]:
    """The cities by FRFT Adaptive Sort, and by Random Tails with 5/3 as many answers."""
    truth, budget = Scenario("cities", n).points(), None
    rows: list[Row] = []
    for strategy in ("frft", "random_tails"):
        session = Session(n, dim=3, strategy=strategy, seed=seed, budget=budget)
        session.run(Oracle(truth))
        progress, errors = session.progress, item_errors(truth, session.embedding()).tolist()
        common = {"method": strategy, "answers": progress.answers}
        rows += [
            common | {"item": item, "error": errors[item], "anchor": item in progress.anchors}
            for item in range(n)
        ]
        budget = progress.answers * 5 // 3
    return rows


def anchor_costs(dataset: str, n: int, seed: int, sort: str, anchors: int) -> list[Row]:
    """The disorder of the guess, and the questions asked, for each of so many anchors."""
    truth = Scenario(dataset, n, seed=seed).points()
    session = Session(
        n,
        dim=truth.shape[1],
        strategy="frft",
        seed=seed,
        sort=sort,
        tolerance=0,
        max_anchors=anchors,
    )
    session.run(Oracle(truth))
    costs = zip(session.progress.disorder, session.progress.questions, strict=True)
    return [
        {"anchor": anchor, "disorder": disorder, "questions": questions}
        for anchor, (disorder, questions) in enumerate(costs, 1)
    ]


def questions_needed(n: int, dim: int, seed: int) -> list[Row]:
    """What it takes to reach a good embedding of a mixture; all n anchors at the worst."""
    scenario = Scenario(f"mixture{dim}", n, seed=seed)
    simulation = Simulation.start(scenario, strategy="frft", dim=dim, tolerance=0, max_anchors=n)
    marks = filter(None, simulation.steps())
    good = next((mark for mark in marks if mark.tau_ap >= GOOD), None) or simulation.measure()
    return [{"questions": good.answers, "anchors": good.anchors, "tau_ap": good.tau_ap}]


def sort_costs(sort: str, n: int, seed: int) -> list[Row]:
    """Questions from guesses whose ranks are off by a Gaussian error of growing spread."""
    rng, rows = streams.guesses(seed), []
    for spread in (0, *np.geomspace(0.3, 2 * n, 14).tolist()):
        guess = np.argsort(np.arange(n) + spread * rng.normal(size=n)).tolist()
        questions = len(list(verdicts(SORTS[NEWEST[sort]](guess), operator.lt)))
        rows.append(
            {"spread": spread, "disorder": disorder(guess, range(n)), "questions": questions}
        )
    return rows


def knn(distances: Distances, k: int) -> Ints:
    """The k triples per head that put its k + 1 nearest neighbours in order."""
    nearest = [np.r_[h, order_by(distances.row(h), h)[: k + 1]] for h in range(distances.n)]
    return ranking_triples(np.array(nearest))


def landmarks(distances: Distances, count: int, rng: np.random.Generator) -> Ints:
    """Every item's order of `count` landmarks, which are taken in farthest-rank-first order.

    Each new landmark adds up to two triples per head: one for its neighbour on either side among
    the landmarks before it.
    """
    n = distances.n
    marks = np.array([ranking[0] for ranking in islice(traverse(n, distances.row, rng), count)])
    to_marks, heads, triples = distances.rows(marks), np.arange(n), []
    for new in range(1, count):
        offset = to_marks[:new] - to_marks[new]
        offset[np.arange(new), marks[:new]] = np.nan  # a head is not in its own order
        for side in (-1, 1):
            gap = np.where(side * offset > 0, side * offset, np.inf)
            pair = [np.full(n, marks[new]), marks[gap.argmin(axis=0)]][::side]
            exists = np.isfinite(gap.min(axis=0)) & (heads != marks[new])
            triples.append(np.column_stack([heads, *pair])[exists])
    return np.concatenate(triples)
