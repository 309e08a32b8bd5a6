"""The best k, lists, ties, features and judges in a sort.

python richer_sorts.py [quality] [costs] [crowd] [verdicts] [forecasts] [speed] [--real FOLDER]

FOLDER holds answers.csv.gz of UKPConvArg1 (Habernal and Gurevych, 2016), with the columns left,
right, winner, judge and topic. The tests use the scenarios here too.
"""

import argparse
import csv
import functools
import gzip
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from common import header, row
from joblib import Parallel, delayed
from scipy.stats import kendalltau

import frft_engine as fe

FIRST_SEED = 60
NOISE, LAPSE = 0.2, 0.05


def over_seeds(scenario: Callable[..., Any], count: int = 8, **options: Any) -> list[Any]:
    seeds = range(FIRST_SEED, FIRST_SEED + count)
    return Parallel(n_jobs=-1)(delayed(scenario)(seed, **options) for seed in seeds)


def mean(runs: Iterable[dict], key: str) -> float:
    return float(np.mean([run[key] for run in runs]))


def judge(scores: np.ndarray, rng: np.random.Generator, noise=NOISE, lapse=LAPSE, take=0):
    """Puts low scores first, or guesses with chance 2 * lapse. It returns `take` of its ranking."""

    def answer(*options: int) -> Any:
        items = np.array(options)
        if rng.random() < 2 * lapse:
            return rng.permutation(items)[take].tolist()
        seen = scores[items] + noise / np.sqrt(2) * rng.normal(size=len(items))
        return items[seen.argsort()][take].tolist()

    return answer


def measured(scores: np.ndarray, sorter: fe.Sorter) -> dict:
    true, ranks, progress = scores.argsort().argsort() + 1, sorter.ranks(), sorter.progress
    found = true[[rank.item for rank in ranks]]
    return {
        "answers": progress.answers,
        "reason": sorter.stop_reason,
        "tau": kendalltau(found, range(len(found)))[0],
        "found": np.mean(found[: sorter.top] <= (sorter.top or len(found))),
        "estimate": progress.estimated_tau,
        "covered": np.mean(
            [each.low <= true[each.item] <= each.high for each in ranks if each.low] or 0
        ),
    }


# Scenarios. Each takes a seed, and returns what it measured.


def sort(seed, n, budget=None, noise=NOISE, lapse=LAPSE, features=None, **options) -> dict:
    """`features`: "score" has r = 0.8; a number is the share that 5 of 32 columns explain."""
    rng = np.random.default_rng(seed)
    columns, share = rng.normal(size=(n, 32)), 0 if features in (None, "score") else features
    scores = (share / 5) ** 0.5 * columns[:, :5].sum(axis=1) + (1 - share) ** 0.5 * rng.normal(
        size=n
    )
    if features == "score":
        columns = -0.8 * scores + 0.6 * columns[:, 0]
    take = {"list": slice(options.get("picks")), "best_worst": [0, -1]}.get(
        options.get("question"), 0
    )
    given = None if features is None else columns
    sorter = fe.Sorter(n, seed=seed, budget=budget, features=given, **options)
    start = time.perf_counter()
    sorter.run(judge(scores, rng, noise, lapse, take))
    return {"seconds": time.perf_counter() - start} | measured(scores, sorter)


def levels(seed, noise=NOISE, lapse=LAPSE, n=60) -> dict:
    """Five levels, one apart. A gap that seems under a half is a tie."""
    rng = np.random.default_rng(seed)
    level, sorter = rng.permutation(n) % 5, fe.Sorter(n, seed=seed, budget=2000)

    def answer(left: int, right: int) -> Any:
        if rng.random() < 2 * lapse:
            return (left, right, fe.TIE)[rng.integers(3)]
        gap = level[right] - level[left] + noise * rng.normal()
        return fe.TIE if abs(gap) < 0.5 else left if gap > 0 else right

    sorter.run(answer)
    apart = (np.diff(level[sorter.order()]) >= 0).all()
    return {"answers": sorter.progress.answers, "reason": sorter.stop_reason, "apart": apart}


def nearly_in_order(seed, n=200, strays=0) -> dict:
    """Each item is given within five places of its own, but for a few that may be anywhere."""
    rng = np.random.default_rng(seed)
    scores = np.arange(n) + rng.uniform(0, 6, n)
    scores[rng.choice(n, strays)] = rng.uniform(0, n, strays)
    sorter = fe.Sorter(n, seed=seed, budget=15 * n)
    sorter.run(judge(scores, rng, 0, 0))
    return measured(scores, sorter)


def two_added(seed, noise=0, lapse=0) -> dict:
    rng = np.random.default_rng(seed)
    scores, sorter = rng.normal(size=52), fe.Sorter(50, seed=seed)
    sorter.run(person := judge(scores, rng, noise, lapse))
    before = sorter.progress.answers
    sorter.add([50, 51])
    sorter.run(person)
    return measured(scores, sorter) | {"answers": sorter.progress.answers - before}


def with_guessers(seed, turns=1500, exclude=False, n=100) -> dict:
    """Thirty take turns, and every third guesses. With `exclude`, their turns are left out."""
    rng = np.random.default_rng(seed)
    scores, sorter = rng.normal(size=n), fe.Sorter(n, seed=seed)
    for turn in range(turns):
        guesses = turn % 3 == 0
        if not (guesses and exclude) and (q := sorter.ask(participant=f"p{turn % 30}")):
            sorter.tell(q.id, judge(scores, rng, lapse=0.5 if guesses else LAPSE)(*q.options))
    found = measured(scores, sorter) | {"people": sorter.fit().participants}
    if not exclude:
        sorter.configure(excluded=[f"p{turn}" for turn in range(0, 30, 3)])
    return found | {"afterwards": measured(scores, sorter)["tau"]}


def same_reply(seed, noise=NOISE, lapse=LAPSE, budget=None, n=60) -> dict:
    """A judge who leans left by 0.3, and always gives the same reply to the same prompt."""
    rng, prompts = np.random.default_rng(seed), Counter()
    scores, sorter = rng.normal(size=n), fe.Sorter(n, seed=seed, budget=budget)

    @functools.cache
    def reply(left: int, right: int) -> int:
        left_wins = scores[right] - scores[left] + 0.3 + noise * rng.normal() > 0
        return left if left_wins != (rng.random() < lapse) else right

    sorter.run(lambda *pair: prompts.update([pair]) or reply(*pair))
    repeats = 1 - len(prompts) / prompts.total()
    return measured(scores, sorter) | {"repeats": repeats, "lean": sorter.fit().lean}


def fixed_mistakes(seed) -> dict:
    """Of 15 items' pairs, 5% are always answered wrongly."""
    rng = np.random.default_rng(seed)
    scores, is_wrong = rng.normal(size=15), rng.random((15, 15)) < 0.05
    sorter = fe.Sorter(15, seed=seed)
    sorter.run(lambda a, b: a if (scores[a] < scores[b]) != is_wrong[min(a, b), max(a, b)] else b)
    return measured(scores, sorter)


def skipping(seed, two_groups=False) -> dict:
    """A faultless judge skips 40% of the calls, or those between odd and even items."""
    rng = np.random.default_rng(seed)
    scores, sorter = rng.normal(size=20), fe.Sorter(20, seed=seed)
    while q := sorter.ask():
        if (q.left + q.right) % 2 if two_groups else rng.random() < 0.4:
            sorter.skip(q.id)
        else:
            sorter.tell(q.id, min(q.options, key=scores.item))
    return measured(scores, sorter)


def second_judge(seed, stays=True) -> dict:
    """Six items. The first judge errs on one pair, once or for good; a faultless one follows."""
    rng = np.random.default_rng(seed)
    scores, sorter, slip = rng.normal(size=6), fe.Sorter(6, seed=seed), rng.integers(8)
    asked = []
    while q := sorter.ask(participant="first"):
        asked.append(set(q.options))
        errs = len(asked) == slip + 1 or (stays and asked[slip : slip + 1] == asked[-1:])
        sorter.tell(q.id, (max if errs else min)(q.options, key=scores.item))
    sorter.run(judge(scores, rng, 0, 0), participant="second")
    return measured(scores, sorter)


def forecasts_of(seed, n, noise=NOISE, lapse=LAPSE, **options) -> dict:
    """How often `questions_left` has a number, and how far a bar of it is off and falls back."""
    rng, lefts = np.random.default_rng(seed), []
    person, sorter = (
        judge(rng.normal(size=n), rng, noise, lapse),
        fe.Sorter(n, seed=seed, **options),
    )
    while q := sorter.ask():
        lefts.append(sorter.progress.questions_left)
        sorter.tell(q.id, person(*q.options))
    left, done = np.array(lefts, float), np.arange(len(lefts))
    bar = done / (done + left)
    return {
        "told": np.mean(~np.isnan(left)),
        "off": np.nanmean(np.abs(bar - done / len(lefts))),
        "back": np.nanmax(np.r_[0, -np.diff(bar)]),
        "lefts": lefts,
    }


def replayed(seed, recorded: list[dict], per_item: int, is_random: bool) -> float:
    """τ with the items' shares of wins in all of a topic's answers. None is used twice."""
    rng, left, points = np.random.default_rng(seed), defaultdict(list), defaultdict(list)
    for at in rng.permutation(len(recorded)):
        each = recorded[at]
        left[frozenset((each["left"], each["right"]))].append(each)
        for side in "left", "right":
            points[each[side]].append(0.5 if each["winner"] == "tie" else each["winner"] == side)
    items = rng.permutation(sorted(points)).tolist()
    sorter = fe.Sorter(items, seed=seed, budget=per_item * len(items), min_gain=0)
    if is_random:
        import pandas

        rows = [recorded[at] for at in rng.permutation(len(recorded))[: per_item * len(items)]]
        sorter = fe.Sorter(items, answers=pandas.DataFrame(rows).drop(columns="topic"))
    while not is_random and (q := sorter.ask()):
        if unused := left[frozenset(q.options)]:
            each = unused.pop()
            winner = fe.TIE if each["winner"] == "tie" else each[each["winner"]]
            sorter.tell(q.id, winner, participant=each["judge"])
        else:
            sorter.skip(q.id)
    return kendalltau([-np.mean(points[item]) for item in sorter.order()], range(len(items)))[0]


# Tables.

LISTS = {"question": "list", "options": 6}
QUALITY = {
    "best 10 of 300, no noise": ((600, 900), {"n": 300, "top": 10, "noise": 0}),
    "best 10 of 300": ((1200,), {"n": 300, "top": 10}),
    "the same, by lists of 6": ((200,), {"n": 300, "top": 10} | LISTS),
    "the same, by pairs, with features": ((300,), {"n": 300, "top": 10, "features": 0.8}),
    "best 20 of 1,000, a score with r = 0.8, lapse 0.08": (
        (500, 1000),
        {"n": 1000, "top": 20, "features": "score", "lapse": 0.08},
    ),
    "all 300": ((300, 900), {"n": 300}),
    "all 300, with features": ((300, 900), {"n": 300, "features": 0.8}),
    "all 300, with useless features": ((300, 900), {"n": 300, "features": 0}),
    "all 100, by lists of 6": ((200,), {"n": 100} | LISTS),
    "all 100, by the first 2 of 6": ((200,), {"n": 100, "picks": 2} | LISTS),
    "all 100, by best and worst of 4": ((200,), {"n": 100, "question": "best_worst"}),
}


def quality() -> None:
    header("work", "questions", "share found, or τ", "intervals hold")
    for name, (budgets, options) in QUALITY.items():
        runs = [over_seeds(sort, budget=budget, **options) for budget in budgets]
        key = "found" if "top" in options else "tau"
        row(
            name,
            "; ".join(f"{budget:,}" for budget in budgets),
            "; ".join(f"{mean(each, key):.3f}" for each in runs),
            "; ".join(f"{mean(each, 'covered'):.0%}" for each in runs),
        )


def _reasons(runs: list[dict]) -> str:
    return ", ".join(
        f"{k} `{reason}`" for reason, k in Counter(r["reason"] for r in runs).most_common()
    )


def _answers(runs: list[dict]) -> str:
    return f"{mean(runs, 'answers'):,.0f}, {max(run['answers'] for run in runs):,}"


def costs() -> None:
    header("work", "questions: mean, most", "stops", "exact")
    for name, runs in {
        "best 10 of 300, faultless": over_seeds(sort, n=300, top=10, noise=0, lapse=0),
        "200 items, each given within five places, faultless": over_seeds(nearly_in_order),
        "two items added to 50, faultless": over_seeds(two_added),
        "60 items on five levels, with ties": over_seeds(levels, 40),
    }.items():
        is_top = "best" in name
        exact = sum(
            run.get("apart", run.get("found" if is_top else "tau", 0) > 0.99999) for run in runs
        )
        row(name, _answers(runs), _reasons(runs), f"{exact} of {len(runs)}")


def crowd() -> None:
    header("turns", "τ", "with them excluded afterwards", "with their turns left out")
    for turns in 750, 1500:
        runs, clean = (
            over_seeds(with_guessers, turns=turns, exclude=each) for each in (False, True)
        )
        taus = mean(runs, "tau"), mean(runs, "afterwards"), mean(clean, "tau")
        row(f"{turns:,}", *(f"{tau:.3f}" for tau in taus))


def verdicts() -> None:
    header("judge", "questions: mean, most", "τ", "estimated", "intervals hold", "stops", "and")
    for name, runs in {
        "same reply, leans left": over_seeds(same_reply),
        "the same, with no noise or lapse": over_seeds(same_reply, noise=0, lapse=0),
        "5% of the pairs always wrong": over_seeds(fixed_mistakes, 40),
        "skips 40%": over_seeds(skipping),
        "never compares two groups": over_seeds(skipping, two_groups=True),
        "one slip, then a second judge": over_seeds(second_judge, 20, stays=False),
        "one mistake that stays, then a second judge": over_seeds(second_judge, 20),
    }.items():
        least = min((run["tau"] for run in runs if run["reason"] == "sorted"), default=None)
        more = "" if least is None else f"least τ when `sorted`: {least:.2f}"
        if "repeats" in runs[0]:
            more = f"{mean(runs, 'repeats'):.0%} repeat a prompt; lean {mean(runs, 'lean'):.2f}"
        estimate = np.mean([run["estimate"] for run in runs if run["estimate"] is not None])
        quality = f"{mean(runs, 'tau'):.3f}", f"{estimate:.3f}", f"{mean(runs, 'covered'):.0%}"
        row(name, _answers(runs), *quality, _reasons(runs), more)


def forecasts() -> None:
    header("n, noise, lapse, top", "has a number", "a bar is off by", "its largest step back")
    for n, noise, lapse, top in (
        (100, 0, 0, None),
        (100, 0, LAPSE, None),
        (60, NOISE, LAPSE, None),
        (100, NOISE, LAPSE, 10),
    ):
        runs = over_seeds(forecasts_of, n=n, noise=noise, lapse=lapse, top=top)
        back = max(run["back"] for run in runs)
        row(
            f"{n}, {noise}, {lapse}, {top}",
            f"{mean(runs, 'told'):.0%}",
            f"{mean(runs, 'off'):.2f}",
            f"{back:.2f}",
        )


def speed() -> None:
    header("5,000 items", "questions", "ms per question")
    for name, budget, options in (
        ("pairs", 20_000, {}),
        ("best 20", 10_000, {"top": 20}),
        ("32 features", 10_000, {"features": 0.8}),
        ("lists of 6", 3000, LISTS),
    ):
        run = sort(FIRST_SEED, 5000, budget, **options)
        row(name, f"{run['answers']:,}", f"{1000 * run['seconds'] / run['answers']:.2f}")


def real(folder: Path) -> None:
    topics = defaultdict(list)
    with gzip.open(folder / "answers.csv.gz", "rt") as file:
        for each in csv.DictReader(file):
            topics[each["topic"]].append(each)
    header("answers per item", "τ, chosen", "τ, random pairs")
    for per_item in 2, 5, 10:
        found = (
            Parallel(n_jobs=-1)(
                delayed(replayed)(*topic, per_item, is_random)
                for topic in enumerate(topics.values())
            )
            for is_random in (False, True)
        )
        row(per_item, *(f"{np.mean(each):.3f}" for each in found))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (quality, costs, crowd, verdicts, forecasts, speed)}
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--real", type=Path)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    given = parser.parse_args()
    FIRST_SEED = given.first_seed
    for name in given.parts or ([] if given.real else parts):
        parts[name]()
    if given.real:
        real(given.real)
