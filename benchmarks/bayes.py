"""The `bayes` strategy on simulated participants. The rule that stops on progress is off."""

import json
import sys
import time
from collections.abc import Callable
from statistics import median

import numpy as np
from common import dataset, header, in_new_process, row
from joblib import Parallel, delayed
from memory import peak_megabytes

import frft_engine as fe
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import Oracle

SEEDS = range(5)
STEP = 250  # answers between two checkpoints, when counting the questions needed
each = Parallel(n_jobs=-1)


def questions_needed(name: str, start: int, seed: int) -> int:
    truth = dataset(name, seed=seed)
    session = fe.Session(500, dim=truth.shape[1], strategy="bayes", seed=seed, min_gain=0)
    for budget in range(start, 40_000, STEP):
        session.configure(budget=budget)
        session.run(Oracle(truth))
        if mean_tau_ap(truth, session.embedding()) >= 0.99:
            break
    assert budget > start
    return budget


def quality(
    truth: np.ndarray | fe.Dissimilarities,
    oracle: Callable[[int, int, int], int],
    strategy: str,
    dim: int,
    budgets: list[int],
    seed: int,
) -> list[tuple[float, float]]:
    """The true and the estimated τ_AP at each budget."""
    session, results = fe.Session(len(truth), dim=dim, strategy=strategy, seed=seed, min_gain=0), []
    for budget in budgets:
        session.configure(budget=budget)
        session.run(oracle)
        fit = session.fit()
        results.append((mean_tau_ap(truth, fit.embedding), fit.estimated_tau_ap))
    return results


def mixture_run(dim: int, noise: float, lapse: float, budgets: list[int], seed: int) -> list:
    truth = dataset(f"mixture{dim}", 100, seed)
    return quality(
        truth, Oracle(truth, noise=noise, lapse=lapse, seed=seed), "bayes", dim, budgets, seed
    )


def targets() -> None:
    header("work", "result")
    for name, start in (("cities", 11_500), ("cube5", 19_000)):
        needed = each(delayed(questions_needed)(name, start, seed) for seed in SEEDS)
        row(
            f"{name}, exact: questions to 0.99",
            f"{median(needed):,} ({min(needed):,} to {max(needed):,})",
        )
    errors = []
    for dim, noise, lapse, budgets, seeds in (
        (3, 0.05, 0.05, [2000, 3000, 4000], range(20)),
        (3, 0.05, 0.2, [4000], SEEDS),
        (1, 0, 0, [2000], SEEDS),
    ):
        runs = np.array(each(delayed(mixture_run)(dim, noise, lapse, budgets, s) for s in seeds))
        final = runs[:, -1, 0]
        row(
            f"mixture{dim}, noise {noise}, lapse {lapse}: τ_AP at {budgets[-1]:,}",
            f"{np.median(final[:5]):.4f}; worst of {len(final)} seeds {final.min():.4f}",
        )
        errors += [abs(true - estimate) for true, estimate in runs.reshape(-1, 2) if true > 0.8]
    row(
        f"error of the estimated τ_AP, at the {len(errors)} checkpoints above 0.8",
        f"median {median(errors):.3f}, largest {max(errors):.3f}",
    )


def wrong_model_run(case: str, strategy: str, seed: int, matrix: np.ndarray | None) -> float:
    truth = (
        fe.Dissimilarities(matrix) if case == "a real matrix" else dataset("mixture3", 100, seed)
    )
    careful, rng = Oracle(truth, noise=0.05, seed=seed), np.random.default_rng(seed)

    def oracle(head: int, left: int, right: int) -> int:
        guesses = case == "a fifth guessed" and rng.random() < 0.2
        return (left, right)[rng.integers(2)] if guesses else careful(head, left, right)

    dim = {"dim 2 for 3": 2, "dim 6 for 3": 6}.get(case, 3)
    return quality(truth, oracle, strategy, dim, [4000], seed)[0][0]


def wrong_models(matrix: np.ndarray | None) -> None:
    header("where the model fails; τ_AP at 4,000", "bayes", "random")
    cases = ["dim 2 for 3", "dim 6 for 3", "a fifth guessed"]
    for case in cases if matrix is None else [*cases, "a real matrix"]:
        taus = [
            each(delayed(wrong_model_run)(case, strategy, seed, matrix) for seed in SEEDS)
            for strategy in ("bayes", "random")
        ]
        row(case, *(f"{median(values):.3f}" for values in taus))


def cost(n: int, budget: int) -> dict[str, float]:
    truth, start = dataset("mixture3", n), time.perf_counter()
    session = fe.Session(n, dim=3, strategy="bayes", budget=budget, min_gain=0)
    session.run(Oracle(truth))
    milliseconds = 1000 * (time.perf_counter() - start) / budget
    tau = mean_tau_ap(truth, session.embedding(), heads=200)
    return {"milliseconds": milliseconds, "megabytes": peak_megabytes(), "tau": tau}


def costs() -> None:
    header("n", "answers", "τ_AP", "ms per question, compilation included", "peak MB")
    for n, budget in ((500, 14_000), (5000, 140_000)):
        run = in_new_process(__file__, "cost", n, budget)
        figures = f"{run['tau']:.3f}", f"{run['milliseconds']:.2f}", f"{run['megabytes']:.0f}"
        row(f"{n:,}", f"{budget:,}", *figures)


if __name__ == "__main__":
    if sys.argv[1:2] == ["cost"]:
        print(json.dumps(cost(*map(int, sys.argv[2:]))))
    else:
        targets()
        wrong_models(np.loadtxt(sys.argv[1], delimiter=",") if sys.argv[1:] else None)
        costs()
