"""`fe.Sorter` on standard normal scores: python sorter.py [quality] [exact] [stops] [scale]"""

import json
import sys
import time
from collections import Counter
from collections.abc import Callable

import numpy as np
from common import header, in_new_process, row
from joblib import Parallel, delayed
from memory import peak_megabytes
from scipy.stats import kendalltau

import frft_engine as fe

SEEDS, MORE_SEEDS = range(50, 58), range(1000, 1016)
MARKS = 540, 1000
each = Parallel(n_jobs=-1)
Judge = Callable[[int, int], int]


def setting(n: int, noise: float, lapse: float, seed: int) -> tuple[np.ndarray, Judge]:
    """Scores, and a judge who sees their differences with noise and then flips some answers."""
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=n)

    def first(left: int, right: int) -> int:
        seen_lower = scores[left] + noise * rng.normal() < scores[right]
        return left if seen_lower != (rng.random() < lapse) else right

    return scores, first


def measures(scores: np.ndarray, sorter: fe.Sorter) -> tuple[float, float]:
    """Kendall's τ, and the share of the items whose interval holds their true rank."""
    true, ranks = scores.argsort().argsort() + 1, sorter.ranks()
    tau = kendalltau([true[each.item] for each in ranks], range(len(ranks)))[0]
    held = [each.low <= true[each.item] <= each.high for each in ranks if each.low]
    return tau, sum(held) / len(ranks)


def taus(noise: float, lapse: float, seed: int) -> list[float]:
    """Of mergesort, and of bayes at each mark."""
    scores, judge = setting(100, noise, lapse, seed)
    (merging := fe.Sorter(100, strategy="mergesort")).run(judge)
    found = [measures(scores, merging)[0]]
    scores, judge = setting(100, noise, lapse, seed)
    sorter = fe.Sorter(100, strategy="bayes", seed=seed)
    for mark in MARKS:
        sorter.configure(budget=mark)
        sorter.run(judge)
        found.append(measures(scores, sorter)[0])
    return found


def quality() -> None:
    header("noise, lapse", "seeds", "mergesort", *(f"bayes at {mark:,}" for mark in MARKS))
    for noise, lapse in (0, 0.05), (0.2, 0.05):
        for seeds in SEEDS, MORE_SEEDS:
            found = np.median(each(delayed(taus)(noise, lapse, seed) for seed in seeds), axis=0)
            row(f"{noise}, {lapse}", len(seeds), *(f"{tau:.3f}" for tau in found))


def to_the_end(n: int, noise: float, lapse: float, seed: int, strategy: str = "bayes") -> dict:
    (scores, judge), start = setting(n, noise, lapse, seed), time.perf_counter()
    sorter = fe.Sorter(n, strategy=strategy, seed=seed)
    sorter.run(judge)
    seconds, (tau, covered) = time.perf_counter() - start, measures(scores, sorter)
    return {
        "answers": sorter.progress.answers,
        "reason": sorter.stop_reason,
        "tau": tau,
        "estimate": sorter.progress.estimated_tau,
        "covered": covered,
        "exact": sorter.order() == scores.argsort().tolist(),
        "seconds": seconds,
        "megabytes": peak_megabytes(),
    }


def column(runs: list[dict], key: str) -> np.ndarray:
    return np.array([run[key] for run in runs])


def exact() -> None:
    header("n", "mergesort's questions", "bayes's", "ratio: median, highest", "exact orders")
    for n in 5, 10, 25, 100, 400:
        merging, bayes = (
            each(delayed(to_the_end)(n, 0, 0, seed, strategy) for seed in MORE_SEEDS)
            for strategy in ("mergesort", "bayes")
        )
        counts = column(merging, "answers"), column(bayes, "answers")
        ratios = counts[1] / counts[0]
        row(
            n,
            *(f"{np.median(count):,.0f}" for count in counts),
            f"{np.median(ratios):.2f}, {ratios.max():.2f}",
            f"{column(bayes, 'exact').sum()} of {len(bayes)}",
        )


def stops() -> None:
    header("n, noise, lapse", "answers", "τ", "estimated", "intervals hold", "stops")
    for n, noise, lapse in (
        (10, 0, 0.05),
        (10, 0.2, 0.05),
        (100, 0, 0.05),
        (100, 0, 0.2),
        (100, 0.2, 0.05),
        (100, 1, 0.05),
        (30, 0, 0.5),
    ):
        runs = each(delayed(to_the_end)(n, noise, lapse, seed) for seed in MORE_SEEDS)
        reasons = Counter(run["reason"] for run in runs)
        wrongly = sum(run["reason"] == "sorted" and not run["exact"] for run in runs)
        row(
            f"{n}, {noise}, {lapse}",
            f"{np.median(column(runs, 'answers')):,.0f}",
            *(f"{column(runs, key).mean():.3f}" for key in ("tau", "estimate")),
            f"{column(runs, 'covered').mean():.0%}",
            ", ".join(
                f"{count} `{reason}`" + (f" ({wrongly} not exact)" if reason == "sorted" else "")
                for reason, count in reasons.most_common()
            ),
        )


def scale() -> None:
    header("n, noise, lapse", "answers", "stop", "τ", "ms per question", "peak MB")
    for case in (5000, 0, 0), (5000, 0.2, 0.05), (100_000, 0, 0), (100_000, 0.2, 0.05):
        run = in_new_process(__file__, "one", json.dumps(case))
        row(
            "{:,}, {}, {}".format(*case),
            f"{run['answers']:,}",
            f"`{run['reason']}`",
            "exact" if run["exact"] else f"{run['tau']:.3f}",
            f"{1000 * run['seconds'] / run['answers']:.2f}",
            f"{run['megabytes']:.0f}",
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["one"]:
        print(json.dumps(to_the_end(*json.loads(sys.argv[2]), seed=0)))
    else:
        for part in quality, exact, stops, scale:
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part()
