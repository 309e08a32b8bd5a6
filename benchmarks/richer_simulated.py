"""Features, richer questions, people and added items, in simulation.

    python richer_simulated.py [picks] [kinds] [features] [useless] [guessers] [added] [regions]

Figures are medians of five seeds, from $FIRST_SEED on. Unless said, there are 100 items of
mixture3, the noise is 0.05, and a tenth of the answers are random.
"""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from common import header, row
from joblib import Parallel, delayed
from scipy.linalg import orthogonal_procrustes
from scipy.spatial.distance import cdist
from scipy.stats import chi2

import frft_engine as fe
from frft_engine.answers.kinds import map_kind_of
from frft_engine.common.arrays import Floats
from frft_engine.evaluation import mean_tau_ap, tau_ap
from frft_engine.simulation import Oracle, mixture

FIRST_SEED = int(os.environ.get("FIRST_SEED", 0))
KINDS: dict[str, dict[str, Any]] = {
    "triplet": {"question": "triplet"},
    "odd-one-out": {"question": "odd_one_out"},
    "pick 2 of 8": {"question": "pick", "options": 8, "picks": 2},
}
BUDGETS = {"triplet": 4000, "odd-one-out": 3000, "pick 2 of 8": 1300}


def medians(run: Callable[..., Any], *arguments: Any) -> Floats:
    seeds = range(FIRST_SEED, FIRST_SEED + 5)
    return np.median(Parallel(n_jobs=-1)(delayed(run)(s, *arguments) for s in seeds), axis=0)


def figures(values: Floats) -> Iterator[str]:
    return (f"{value:.3f}" for value in np.atleast_1d(values))


def person(truth: Floats, kind: str, seed: int, guesses: float = 0.1, **more: float) -> Oracle:
    asked = map_kind_of(KINDS[kind]["question"], KINDS[kind])
    errors = {"noise": 0.05, "lapse": guesses * (1 - 1 / asked.outcomes)} | more
    return Oracle(truth, question=asked.name, picks=asked.picks, seed=seed, **errors)


def fits(
    truth: Floats, kind: str, seed: int, marks: Sequence[int], **options: Any
) -> Iterator[fe.Fit]:
    oracle, options = person(truth, kind, seed), {"strategy": "bayes", **KINDS[kind], **options}
    session = fe.Session(len(truth), dim=truth.shape[1], seed=seed, min_gain=0, **options)
    for mark in marks:
        session.configure(budget=int(mark))
        session.run(oracle)
        yield session.fit()


def curve(seed: int, kind: str, marks: Sequence[int], strategy: str = "bayes") -> list[float]:
    truth = mixture(100, 3, seed=seed)
    return [
        mean_tau_ap(truth, f.embedding) for f in fits(truth, kind, seed, marks, strategy=strategy)
    ]


def picks() -> None:
    header("pick 2 of 8: τ_AP at 700", "1,000", "1,300")
    row(*figures(medians(curve, "pick 2 of 8", (700, 1000, 1300))))


def against_random(name: str, run: Callable[..., Any], case: Any, budget: int) -> None:
    marks = np.array([0.3, 0.4, 0.5, 0.6, 0.7, 1]) * budget
    bayes, (goal,) = medians(run, case, marks), medians(run, case, [budget], "random")
    needed = np.interp(goal, np.maximum.accumulate(bayes), marks, right=np.inf)
    row(name, f"{budget:,}", *figures(np.array([bayes[-1], goal])), f"{needed / budget:.2f}")


def kinds() -> None:
    header("question", "answers", "bayes", "random", "share of random's answers")
    for kind, budget in BUDGETS.items():
        against_random(kind, curve, kind, budget)


def featured(seed: int, n: int, dim: int, residual: float = 0) -> tuple[Floats, Floats]:
    """32 features, of which 5 give the true positions: as they are, or by a random linear map."""
    rng = np.random.default_rng([seed, 32])
    features = rng.normal(size=(n, 32))
    truth = features[:, :5] @ (np.eye(5) if dim == 5 else rng.normal(size=(5, dim)) / 5**0.5)
    return truth + residual * rng.normal(size=truth.shape), features


def featured_curve(seed: int, case: Any, marks: Sequence[int], strategy: str = "bayes") -> Any:
    kind, dim = case
    truth, features = featured(seed, 2000, dim)
    found = fits(truth, kind, seed, marks, strategy=strategy, features=features)
    return [mean_tau_ap(truth, fit.embedding, heads=200) for fit in found]


def features() -> None:
    header("2,000 items with features", "answers", "bayes", "random", "share of random's answers")
    for kind, dim in ("triplet", 5), ("odd-one-out", 3), ("pick 2 of 8", 3):
        budget = BUDGETS[kind] // 2
        against_random(f"{kind}, d = {dim}", featured_curve, (kind, dim), budget)


def loss_by_noise(seed: int, columns: int, strategy: str) -> Floats:
    truth, noise = (
        mixture(100, 3, seed=seed),
        np.random.default_rng([seed, 1]).random((100, columns)),
    )
    with_them, without = (
        [mean_tau_ap(truth, fit.embedding) for fit in found]
        for given in (noise, None)
        for found in [
            fits(truth, "triplet", seed, (1000, 2000, 4000), strategy=strategy, features=given)
        ]
    )
    return np.subtract(without, with_them)


def useless() -> None:
    header("features of pure noise", "τ_AP lost at 1,000", "2,000", "4,000")
    for columns in 5, 32, 384:
        row(columns, *figures(medians(loss_by_noise, columns, "bayes")))


def with_guessers(seed: int, kind: str, strategy: str) -> list[float]:
    truth = mixture(100, 3, seed=seed)
    crowd = [person(truth, kind, 100 * seed + k, 1 if k % 3 == 0 else 0.1) for k in range(30)]
    budget = BUDGETS[kind] * 3 // 2
    options = {"strategy": strategy, "seed": seed, "min_gain": 0, "budget": budget}
    session = fe.Session(100, dim=3, **KINDS[kind], **options)
    for k in np.arange(budget) % 30:
        q = session.ask(participant=f"p{k}")
        session.tell(q.id, crowd[k](*([] if q.head is None else [q.head]), *q.options))
    answers = session.answers()
    picked = {name: value for name, value in KINDS[kind].items() if name != "options"}
    unnamed = fe.embed(answers.rows, dim=3, **picked)
    excluded = fe.embed(answers.without(f"p{k}" for k in range(0, 30, 3)), dim=3)
    return [mean_tau_ap(truth, points) for points in (unnamed, session.embedding(), excluded)]


def with_a_lean(seed: int) -> list[float]:
    truth = mixture(100, 3, seed=seed)
    session = fe.Session(100, dim=3, strategy="bayes", seed=seed, min_gain=0, budget=4000)
    session.run(person(truth, "triplet", seed, lean=0.15))
    fit, blind = session.fit(), fe.embed(session.answers().triples, dim=3)
    return [mean_tau_ap(truth, blind), mean_tau_ap(truth, fit.embedding), fit.lean]


def guessers() -> None:
    header("10 guessers among 30", "strategy", "ids not given", "ids given", "guessers excluded")
    for kind, strategy in ("triplet", "random"), *((kind, "bayes") for kind in KINDS):
        row(kind, strategy, *figures(medians(with_guessers, kind, strategy)))
    header("a judge with lean 0.15: τ_AP without the sides", "with them", "estimated lean")
    row(*figures(medians(with_a_lean)))


def catching_up(seed: int, kind: str, strategy: str) -> float:
    """Answers per new item until their τ_AP is what the old ones' was, over answers per old one."""
    truth, spent = mixture(70, 3, seed=seed), BUDGETS[kind] * 60 // 100
    options = {"strategy": strategy, "seed": seed, "min_gain": 0, "budget": spent}
    session, oracle = fe.Session(60, dim=3, **KINDS[kind], **options), person(truth, kind, seed)
    session.run(oracle)
    goal = mean_tau_ap(truth[:60], session.embedding())
    session.add(range(60, 70))
    for ratio in np.arange(0.5, 3, 0.1):
        session.configure(budget=spent + round(ratio * spent / 6))
        session.run(oracle)
        fitted, true = (cdist(x[60:], x).argsort()[:, 1:] for x in (session.embedding(), truth))
        if np.mean(list(map(tau_ap, fitted.tolist(), true.tolist()))) >= goal:
            return float(ratio)
    return np.inf


def added() -> None:
    header("10 items added to 60", "strategy", "answers per item, as a share of the others'")
    for kind, strategy in *((kind, "bayes") for kind in KINDS), ("triplet", "random"):
        row(kind, strategy, f"{medians(catching_up, kind, strategy):.1f}")


def covered(truth: Floats, fit: fe.Fit) -> float:
    """The truth is turned and scaled onto the map first."""
    truth = truth - truth.mean(axis=0)
    rotation, scale = orthogonal_procrustes(truth, fit.embedding)
    errors = truth @ rotation * scale / (truth**2).sum() - fit.embedding
    squares = np.einsum("ni,nij,nj->n", errors, np.linalg.inv(fit.covariance), errors)
    return float((squares < chi2.ppf(0.95, fit.dim)).mean())


def coverage(seed: int, kind: str, residual: float | None, strategy: str) -> list[float]:
    truth, given = mixture(100, 3, seed=seed), None
    if residual is not None:
        truth, given = featured(seed, 100, 3, residual)
    marks = [BUDGETS[kind] // part for part in (4, 2, 1)]
    return [
        covered(truth, f) for f in fits(truth, kind, seed, marks, strategy=strategy, features=given)
    ]


def regions() -> None:
    header("95% regions", "features", "strategy", "a quarter of the answers", "half", "all")
    plain = ((kind, None, strategy) for kind in KINDS for strategy in ("bayes", "random"))
    for kind, residual, strategy in *plain, ("triplet", 0, "bayes"), ("triplet", 0.3, "random"):
        given = "none" if residual is None else f"residual {residual}"
        row(kind, given, strategy, *figures(medians(coverage, kind, residual, strategy)))


if __name__ == "__main__":
    parts = picks, kinds, features, useless, guessers, added, regions
    for part in parts:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
