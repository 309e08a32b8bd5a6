"""Is the plain call right? A sweep over kinds of question, sizes, noise, features and designs.

    python defaults.py [FOLDER] [--seeds 4] [--first-seed 0] [--only WORD] [--all]

Each setting is fitted on nested prefixes of its answers. Three things are measured at each:

    behind    how far the default is below the best option: another `method`, no features, the
              session that chose the answers or, for that session, a fit of them; for
              `dim="auto"`, a session that is told
    fall      how far it is below its best on fewer answers
    estimate  its estimate of τ_AP less the truth

Quality is τ_AP, a sort's τ or, on real answers, held-out accuracy. FOLDER has the real sets, as for
richer_real.py. `--only` keeps the settings whose name has that word, and `--all` prints
each prefix.
"""

import argparse
import math
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from common import header, row
from joblib import Parallel, delayed
from richer_real import load, split
from scipy.stats import kendalltau

import frft_engine as fe
from frft_engine.answers.kinds import kind_of
from frft_engine.common.arrays import Floats, Ints
from frft_engine.evaluation import mean_tau_ap
from frft_engine.simulation import Oracle, cube, mixture

# Noise and lapse. A lapse of 1/6 is a third of the answers guessed.
ERRORS = {"exact": (0, 0), "light": (0.1, 0.03), "guessed": (0.05, 1 / 6), "heavy": (0.4, 0.15)}
COINS = 0, 0.5
QUESTIONS = {"triplet": {}, "odd_one_out": {}, "pick": {"options": 6, "picks": 2}}
PER_COORDINATE = 1, 1.5, 2, 3, 4, 6, 10, 20, 40, 100  # answers, counted in bits
WITH_FEATURES = 0.25, 0.4, 0.5, 0.7, *PER_COORDINATE[:-2]
CHOSEN = PER_COORDINATE[:-2]
STRATEGIES = {
    "chosen": {"strategy": "bayes", "min_gain": 0},
    "drawn": {"strategy": "random", "min_gain": 0},
    "sorted": {"strategy": "frft", "tolerance": 0},
}
BRIDGE = 6  # answers that join two halves of the items


class Result(NamedTuple):
    """Of one call on one prefix."""

    call: str  # "fit" or "session"
    answers: int
    quality: float
    options: dict[str, float]  # the quality of each of the others
    estimate: float | None = None


@dataclass(frozen=True)
class Simulated:
    n: int
    true_dim: int
    errors: str  # one of ERRORS, or "coins"
    question: str = "triplet"
    design: str = "random"  # or one of STRATEGIES, "few heads", "one head" or "bridge"
    features: str = ""  # or "linear", "partial", "useless"
    columns: int = 10
    dim: int | str | None = None  # by default, the true one
    per_coordinate: tuple[float, ...] = ()

    def __str__(self) -> str:
        words = [f"{self.n} items", f"d {self.true_dim}", self.question, self.errors, self.design]
        words += [f"{self.columns} {self.features} features"] if self.features else []
        return ", ".join(words + ([f"dim {self.dim}"] if self.dim else []))

    @property
    def kind(self) -> Any:
        return kind_of(self.question, QUESTIONS[self.question])

    def counts(self) -> list[int]:
        usual = CHOSEN if self.design in STRATEGIES else PER_COORDINATE
        marks = self.per_coordinate or (WITH_FEATURES if self.features else usual)
        counts = (math.ceil(mark * self.n * self.true_dim / self.kind.worth) for mark in marks)
        return [count for count in counts if count <= self.kind.count(self.n)]

    def world(self, seed: int) -> tuple[Floats, Floats | None, Oracle]:
        """The truth, the features and the oracle."""
        rng = np.random.default_rng([seed, 1])
        truth, features = (mixture, cube)[seed % 2](self.n, self.true_dim, seed=seed), None
        if self.features:
            features = rng.normal(size=(self.n, self.columns))
            linear = features @ np.linalg.qr(rng.normal(size=(self.columns, self.true_dim))).Q
            share = {"linear": 1, "partial": 0.6, "useless": 0}[self.features]
            truth = share**0.5 * linear + (1 - share) ** 0.5 * truth / truth.std(axis=0)
        noise, lapse = ERRORS.get(self.errors, COINS)
        options = {"question": self.question, "picks": self.kind.picks, "seed": seed}
        return truth, features, Oracle(truth, noise=noise, lapse=lapse, **options)

    def questions(self, count: int, rng: np.random.Generator) -> Ints:
        kind, half = self.kind, self.n // 2
        if self.design == "bridge":
            within = kind.draw(half, count - BRIDGE, rng) + half * rng.integers(
                2, size=(count - BRIDGE, 1)
            )
            drawn = kind.draw(self.n, 20 * BRIDGE, rng)
            return np.r_[drawn[np.ptp(drawn // half, axis=1) > 0][:BRIDGE], within]
        if self.design == "random":
            return kind.draw(self.n, count, rng)
        weights = np.arange(1, self.n + 1) ** -1.5
        if self.design == "one head":
            weights[1:] = 0
        heads = rng.choice(self.n, (count, 1), p=weights / weights.sum())
        options = kind.draw(self.n - 1, count, rng)[:, 1:]
        return np.c_[heads, options + (options >= heads)]

    def answered(self, oracle: Oracle, seed: int) -> Ints:
        kind, rows = self.kind, []
        for shown in self.questions(self.counts()[-1], np.random.default_rng([seed, 2])).tolist():
            rows.append(kind.row(shown, kind.choice(kind.picked(shown, oracle(*shown)))))
        return np.array(rows)

    def run(self, seed: int) -> Iterator[Result]:
        truth, features, oracle = self.world(seed)
        given = {"dim": self.dim or self.true_dim, "question": self.question, "features": features}
        of_fits = given | {"n_items": self.n, "picks": QUESTIONS[self.question].get("picks")}

        def quality(points: Floats) -> float:
            return mean_tau_ap(truth, points)

        if self.design not in STRATEGIES:
            rows = self.answered(oracle, seed)
            yield from (fitted(rows[:count], of_fits, quality) for count in self.counts())
            return
        options = given | STRATEGIES[self.design] | QUESTIONS[self.question] | {"seed": seed}
        session = fe.Session(self.n, **options)
        told = fe.Session(self.n, **options | {"dim": self.true_dim})
        for count in self.counts():
            own = quality(continued(session, count, oracle))
            # Shuffled, since a fit may not count on the order in which they came.
            rows = np.random.default_rng(seed).permutation(session.answers().rows)
            if self.dim == "auto":
                others = {"told": quality(continued(told, count, oracle))}
                yield fitted(rows, of_fits | {"dim": 2}, quality)  # the default of `fit`
            else:
                fit = fitted(rows, of_fits, quality)
                yield fit._replace(options=fit.options | {"the session": own})
                others = {"a fit": fit.quality}
            yield Result("session", count, own, others, session.progress.estimated_tau_ap)


@dataclass(frozen=True)
class Sorted:
    """The default sorter, beside mergesort. Quality is Kendall's τ."""

    n: int
    errors: str

    def __str__(self) -> str:
        return f"{self.n} items, pair, {self.errors}"

    def run(self, seed: int) -> Iterator[Result]:
        rng = np.random.default_rng([seed, 1])
        scores, (noise, lapse) = rng.normal(size=self.n), ERRORS[self.errors]

        def first(left: int, right: int) -> int:
            left_wins = scores[left] + noise * rng.normal() < scores[right]
            return left if left_wins != (rng.random() < lapse) else right

        def quality(sorter: fe.Sorter, budget: int) -> float:
            sorter.configure(budget=budget)
            sorter.run(first)
            return kendalltau(scores[sorter.order()], range(self.n)).statistic

        default, plain = fe.Sorter(self.n, seed=seed), fe.Sorter(self.n, strategy="mergesort")
        for share in 0.5, 1, 2, 4:
            budget = round(share * self.n * math.log2(self.n))
            own, options = quality(default, budget), {"mergesort": quality(plain, budget)}
            yield Result("session", budget, own, options, default.progress.estimated_tau)


@dataclass(frozen=True)
class Real:
    folder: Path
    dim: int
    answers: tuple[int, ...]
    question: str = "triplet"
    features: str = ""  # the name of their file

    def __str__(self) -> str:
        return f"{self.folder.name}, dim {self.dim}" + (", features" if self.features else "")

    def run(self, seed: int) -> Iterator[Result]:
        rows, _ = load(self.folder)
        picks = 2 if self.question == "pick" else None
        kind = kind_of(
            self.question, {"options": rows.shape[1] - 1, "picks": picks} if picks else {}
        )
        at, held = split(rows, kind.has_head, seed)
        given = {"dim": self.dim, "question": self.question, "picks": picks}
        given |= {"n_items": int(rows.max()) + 1}
        given |= {"features": self.folder / self.features if self.features else None}

        def quality(points: Floats) -> float:
            return float(kind.hits(points, rows[held]).mean())

        for count in self.answers:
            yield fitted(rows[at[:count]], given, quality, estimates=False)


def continued(session: fe.Session, budget: int, oracle: Oracle) -> Floats:
    """The session's map once it has had so many answers."""
    session.configure(budget=budget)
    session.run(oracle)
    return session.embedding()


def fitted(
    rows: Ints, given: dict[str, Any], quality: Callable[[Floats], float], estimates: bool = True
) -> Result:
    """The default fit of these rows, beside the other options."""
    fit = fe.fit(rows, **given)
    if given["features"] is not None:
        others = {"no features": {"features": None}}
    else:
        others = {m: {"method": m} for m in ("soe", "noise_aware") if m != fit.method}
    options = {name: quality(fe.embed(rows, **given | other)) for name, other in others.items()}
    estimate = fit.estimated_tau_ap if estimates else None
    return Result("fit", len(rows), quality(fit.embedding), options, estimate)


SIMULATED = [
    *(Sorted(100, errors) for errors in ERRORS),
    *(Simulated(n, d, errors) for n, d in ((20, 1), (30, 2), (100, 3)) for errors in ERRORS),
    Simulated(50, 6, "exact"),
    Simulated(50, 6, "light"),
    Simulated(300, 2, "exact"),
    Simulated(300, 4, "heavy"),
    *(
        Simulated(40, 2, errors, q)
        for errors in ("exact", "heavy")
        for q in ("odd_one_out", "pick")
    ),
    *(Simulated(100, 2, e, features=f) for e in ("exact", "light") for f in ("linear", "useless")),
    Simulated(100, 2, "heavy", features="linear"),
    Simulated(40, 3, "light", features="partial"),
    Simulated(60, 2, "light", features="useless", columns=200),
    Simulated(600, 5, "heavy", "odd_one_out", features="partial", per_coordinate=(0.3, 0.5, 1)),
    Simulated(300, 3, "light", "odd_one_out", features="linear", columns=30),
    *(Simulated(40, 2, errors, design="chosen") for errors in ERRORS),
    Simulated(20, 1, "light", design="chosen"),
    Simulated(100, 3, "guessed", design="chosen"),
    Simulated(40, 3, "light", "odd_one_out", "chosen"),
    Simulated(40, 2, "guessed", "pick", "chosen"),
    *(
        Simulated(100, 3, "light", design="chosen", features=f, columns=20)
        for f in ("linear", "useless")
    ),
    *(Simulated(40, 2, errors, design="sorted") for errors in ("exact", "light")),
    Simulated(60, 5, "light", dim=2),
    Simulated(60, 5, "exact", dim=2),
    Simulated(40, 5, "light", design="chosen", dim=2),
    Simulated(60, 2, "light", dim=5),
    *(Simulated(40, d, "light", design="chosen", dim="auto") for d in (2, 3, 6)),
    Simulated(40, 3, "light", design="drawn", dim="auto"),
    Simulated(40, 2, "light", design="one head", features="useless", per_coordinate=(4, 10)),
    *(Simulated(30, 2, "coins", design=design) for design in ("random", "chosen")),
    *(
        Simulated(60, 2, errors, design=design)
        for design in ("few heads", "one head", "bridge")
        for errors in ("exact", "light")
    ),
]


def real(folder: Path) -> list[Real]:
    few = 50, 100, 150, 200, 300, 500, 1000, 3000
    return [
        Real(folder / "alien_eggs_30", 2, few),
        Real(folder / "cfd36_faces", 2, few),
        Real(folder / "cfd36_faces", 4, few),
        Real(folder / "cfd36_faces", 4, few, features="features.csv"),
        Real(folder / "word_rankings", 3, (20, 40, 80, 160, 400), "pick"),
        Real(folder / "things", 5, (500, 2000, 4000, 12_000), "odd_one_out", "features.npy"),
    ]


def run(setting: Simulated | Sorted | Real, seed: int) -> list[Result]:
    with warnings.catch_warnings(action="ignore"):
        return list(setting.run(seed))


class Finding(NamedTuple):
    value: float
    where: str


def findings(name: str, runs: list[list[Result]]) -> dict[str, list[Finding]]:
    """By measure, a finding for each call and prefix, from the means over these runs."""
    found, best = defaultdict(list), defaultdict(lambda: -math.inf)
    for results in zip(*runs, strict=True):
        call, answers = results[0][:2]
        where = f"{name}: {call} of {answers:,}"
        quality = np.mean([result.quality for result in results])
        for option in sorted({option for result in results for option in result.options}):
            # An option that is missing is what the default chose.
            other = np.mean([each.options.get(option, each.quality) for each in results])
            found["behind"].append(Finding(other - quality, f"{where}, against {option}"))
        best[call] = max(best[call], quality)
        found["fall"].append(Finding(best[call] - quality, where))
        errors = [each.estimate - each.quality for each in results if each.estimate is not None]
        if errors:
            found["estimate too high"].append(Finding(np.mean(errors), where))
            found["estimate too low"].append(Finding(-np.mean(errors), where))
    return found


def worst(every: Iterable[dict[str, list[Finding]]]) -> dict[str, Finding]:
    found: dict[str, Finding] = {}
    for by_measure in every:
        for measure, some in by_measure.items():
            found[measure] = max(*some, found.get(measure, some[0]))
    return found


def show(name: str, runs: list[list[Result]]) -> None:
    print(name)
    for results in zip(*runs, strict=True):
        call, answers = results[0][:2]
        cells = [f"{call:>8} {answers:6} {np.mean([each.quality for each in results]):.3f}"]
        if estimates := [each.estimate for each in results if each.estimate is not None]:
            cells.append(f"estimated {np.mean(estimates):.3f}")
        for option in sorted({option for result in results for option in result.options}):
            cells.append(
                f"{option} {np.mean([r.options.get(option, r.quality) for r in results]):.3f}"
            )
        print(*cells, sep="  ", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--only", default="")
    parser.add_argument("--all", action="store_true")
    given = parser.parse_args()
    settings = SIMULATED + (real(given.folder) if given.folder else [])
    settings = [setting for setting in settings if given.only in str(setting)]
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    jobs = (delayed(run)(setting, seed) for setting in settings for seed in seeds)
    done, runs = Parallel(n_jobs=-1, return_as="generator")(jobs), {}
    for name in map(str, settings):
        runs[name] = [next(done) for _ in seeds]
        if given.all:
            show(name, runs[name])
    means = worst(findings(name, each) for name, each in runs.items())
    singles = worst(
        findings(f"{name}, seed {seed}", [one])
        for name, each in runs.items()
        for seed, one in zip(seeds, each, strict=True)
    )
    header("measure", "worst mean over seeds", "where", "worst single run", "where")
    for measure, mean in means.items():
        single = singles[measure]
        row(measure, f"{mean.value:.3f}", mean.where, f"{single.value:.3f}", single.where)


if __name__ == "__main__":
    main()
