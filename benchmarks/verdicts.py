"""Whether stops, estimates and verdicts hold, where they are weakest.

python verdicts.py [stops] [estimates] [guesses] [anchors] [flags] [dimensions]
"""

import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count, product

import numpy as np
from common import answered, header, row

import frft_engine as fe
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.evaluation import mean_tau_ap, validation
from frft_engine.evaluation.participants import GUESSES, findings
from frft_engine.models.maps.data import Data
from frft_engine.simulation import Oracle, cube

NOISES = {"none": (0, 0), "light": (0.1, 0.03), "medium": (0.2, 0.1), "heavy": (0.4, 0.15)}
FIRST_SEED = 500  # the constants were set on others
MOST_PER_ITEM = 1500  # answers


def truths(n: int, dim: int, runs: int) -> Iterator[tuple[int, np.ndarray]]:
    """Uniform and Gaussian in turn."""
    for seed in range(FIRST_SEED, FIRST_SEED + runs):
        normal = np.random.default_rng(seed).normal(size=(n, dim))
        yield seed, normal if seed % 2 else cube(n, dim, seed=seed)


def run_as_a_crowd(session: fe.Session, oracle: Callable[..., int], people: Iterator[int]) -> None:
    """Someone new takes over whenever one has had every question."""
    for person in map(str, people):
        while batch := session.ask_many(1, participant=person):
            q = batch[0]
            session.tell(q.id, oracle(q.head, q.left, q.right))
        if session.stop_reason != "exhausted":
            return


def random_answers(truth: np.ndarray, total: int, seed: int, **errors: float) -> np.ndarray:
    questions = TRIPLET.draw(len(truth), total, np.random.default_rng([seed, 1]))
    return answered(questions, Oracle(truth, seed=seed, **errors))


def stops() -> None:
    for (n, runs), (name, (noise, lapse)) in product([(10, 6), (30, 6), (100, 2)], NOISES.items()):
        reasons, added, lengths = Counter(), [], []
        for seed, truth in truths(n, 2, runs):
            session = fe.Session(n, strategy="bayes", seed=seed, budget=MOST_PER_ITEM * n)
            oracle, people = Oracle(truth, noise=noise, lapse=lapse, seed=seed), count()
            run_as_a_crowd(session, oracle, people)
            reasons[session.stop_reason] += 1
            if session.stop_reason == "converged":
                lengths.append(session.progress.answers)
                before = mean_tau_ap(truth, session.embedding())
                session.configure(min_gain=0, budget=round(1.3 * lengths[-1]))
                run_as_a_crowd(session, oracle, people)
                added.append(mean_tau_ap(truth, session.embedding()) - before)
        row(
            f"stops, n = {n}, noise {name}",
            f"{dict(reasons)}, at a median of {np.median(lengths or [0]):,.0f} answers; 30% more "
            f"add {np.mean(added or [0]):.3f}, at most {max(added, default=0):.3f}, and over 0.02 "
            f"in {sum(each > 0.02 for each in added)}",
        )


def estimates() -> None:
    """Twelve estimates a run, from 1 to 20 answers per coordinate, evenly on a log scale."""
    cases = [(n, 2, *errors) for n in (10, 30, 100) for errors in NOISES.values()]
    for label, chosen in ("n of 10 to 100, d = 2", cases), ("n = 150, d = 5", [(150, 5, 0.1, 0.1)]):
        excess = {"progress": [], "Session.fit": [], "fit on random questions": []}
        for n, dim, noise, lapse in chosen:
            for seed, truth in truths(n, dim, 3):
                errors = {"noise": noise, "lapse": lapse}
                session = fe.Session(n, dim=dim, strategy="bayes", seed=seed, min_gain=0)
                oracle = Oracle(truth, seed=seed, **errors)
                rows = random_answers(truth, 20 * n * dim, seed, **errors)
                for look, budget in enumerate(np.geomspace(n * dim, len(rows), 12).astype(int)):
                    session.configure(budget=int(budget))
                    session.run(oracle)
                    fit = session.fit()
                    true = mean_tau_ap(truth, fit.embedding)
                    excess["Session.fit"].append(fit.estimated_tau_ap - true)
                    if (estimate := session.progress.estimated_tau_ap) is not None:
                        excess["progress"].append(estimate - true)
                    if look % 3 == seed % 3:
                        fit = fe.fit(rows[:budget], dim=dim, n_items=n)
                        true = mean_tau_ap(truth, fit.embedding)
                        excess["fit on random questions"].append(fit.estimated_tau_ap - true)
        for source, values in excess.items():
            row(
                f"estimate of {source}, {label}",
                f"at most 0.08 too high in {np.mean(np.array(values) <= 0.08):.0%} of "
                f"{len(values)} estimates; median error {np.median(values):+.2f}",
            )


def guesses() -> None:
    for name, errors in ("coin flips", {"lapse": 0.5}), ("always left", {"lean": 9}):
        reasons, found, last, warned = Counter(), [], [], 0
        for n, runs in (10, 6), (30, 6), (100, 2):
            for seed, truth in truths(n, 2, runs):
                session = fe.Session(n, strategy="bayes", seed=seed)
                oracle = Oracle(truth, seed=seed, **errors)
                with warnings.catch_warnings(record=True, action="always") as caught:
                    while q := session.ask():
                        session.tell(q.id, oracle(q.head, q.left, q.right))
                        if q.id % n == 0:
                            found.append(session.progress.estimated_tau_ap or 0)
                reasons[session.stop_reason] += 1
                warned += bool(caught)
                last += [session.progress.estimated_tau_ap, session.fit().estimated_tau_ap]
        row(
            name,
            f"{dict(reasons)}, {warned} warned; estimate at most {max(last):.2f} at the end, and "
            f"under 0.2 in {np.mean(np.array(found) < 0.2):.1%} of estimates "
            f"(at most {max(found):.2f})",
        )


def anchors() -> None:
    for n, dim in product((20, 30, 40, 80), (1, 2, 3)):
        scores, questions = [], []
        for seed, truth in truths(n, dim, 10):
            session = fe.Session(n, dim=dim, strategy="frft", seed=seed)
            session.run(Oracle(truth))
            scores.append(mean_tau_ap(truth, session.embedding()))
            questions.append(session.progress.answers)
        row(
            f"frft, n = {n}, d = {dim}", f"at least {min(scores):.3f}, in {np.mean(questions):,.0f}"
        )


def flags() -> None:
    """Twelve people about 30 items: two guess, two have maps of their own, and two are sloppy."""
    kinds = ["guessers"] * 2 + ["own view"] * 2 + ["lapse 0.3"] * 2 + ["careful"] * 6
    lapses = {"guessers": 0.5, "lapse 0.3": 0.3}
    for each in 50, 100, 300, 950:
        flagged = Counter()
        for seed, truth in truths(30, 3, 15):
            rows = [
                random_answers(
                    cube(30, 3, seed=seed + 99 * person) if kind == "own view" else truth,
                    each,
                    100 * seed + person,
                    noise=0.15,
                    lapse=lapses.get(kind, 0.05),
                )
                for person, kind in enumerate(kinds)
            ]
            names = np.repeat([f"{person:02}" for person in range(len(kinds))], each)
            found = findings(Data.of(TRIPLET, 30, np.concatenate(rows), None, names), set())
            for person, kind in enumerate(kinds):
                flagged[kind] += found[f"{person:02}"].standing == GUESSES
        shares = (f"{kind} {flagged[kind]} of {15 * kinds.count(kind)}" for kind in flagged)
        row(f"flagged as guessing, {each} answers each", ", ".join(shares))


def dimensions() -> None:
    for total, dim, lapse in (
        (40, 2, 0.5),
        (1000, 2, 0.5),
        *product((40, 600, 6000), (2, 4), [0.05]),
    ):
        ranges = Counter()
        for seed, truth in truths(30, dim, 10):
            data = Data.of(TRIPLET, 30, random_answers(truth, total, seed, noise=0.15, lapse=lapse))
            ranges[validation.dimension_range(validation.by_dimension(data), data)] += 1
        row(f"range of dimensions, {total} answers, d = {dim}, lapse {lapse}", dict(ranges))


if __name__ == "__main__":
    warnings.simplefilter("ignore", fe.TooFewAnswersWarning)
    warnings.simplefilter("ignore", fe.NoisyAnswersWarning)
    parts = stops, estimates, guesses, anchors, flags, dimensions
    header("check", "result")
    for part in parts:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
