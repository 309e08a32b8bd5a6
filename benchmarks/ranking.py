"""`fe.rank`: its intervals in simulation, its accuracy on real answers, and its speed.

python benchmarks/ranking.py intervals [SEEDS]
python benchmarks/ranking.py verdicts [SEEDS]   # on participants
python benchmarks/ranking.py groups [SEEDS]
python benchmarks/ranking.py accuracy FOLDER   # with arguments/, llm_answers/ and tone_mapping/
python benchmarks/ranking.py speed             # beside evalica and choix, in their own environment
"""

import json
import sys
import time
import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas
from common import header, in_new_process, peer_python, row
from memory import peak_megabytes
from scipy.optimize import minimize
from scipy.special import expit

import frft_engine as fe
from frft_engine.evaluation.participants import GUESSES, REVERSED, participants
from frft_engine.simulation import Judge


@dataclass(frozen=True)
class Study:
    """Random pairs about items whose scores have deviation 1."""

    items: int
    answers: int
    noise: float = 1
    is_logistic: bool = False
    lapse: float = 0  # the share of guesses
    tie_width: float = 0
    judges: int = 1
    unevenness: float = 0  # the deviation of the log of their noise
    guessers: float = 0  # their share
    lean: float = 0  # the deviation of each one's
    taste: float = 0  # the deviation of each one's own view of an item
    quirk: float = 0  # that of an error which all the answers to a pair share

    def __call__(self, seed, scores=None):
        rng, n, count = np.random.default_rng(seed), self.items, self.answers
        scores = standardised(rng.normal(size=n)) if scores is None else scores
        left, who = rng.integers(n, size=count), rng.integers(self.judges, size=count)
        right = (left + 1 + rng.integers(n - 1, size=count)) % n
        views = scores + self.taste * rng.normal(size=(self.judges if self.taste else 1, n))
        gap = views[who % len(views), left] - views[who % len(views), right]
        if self.quirk:
            quirks = self.quirk * rng.normal(size=(n, n)) / np.sqrt(2)
            gap += quirks[left, right] - quirks[right, left]
        error = rng.logistic(size=count) / 1.7 if self.is_logistic else rng.normal(size=count)
        gap += error * self.noise * np.exp(self.unevenness * rng.normal(size=self.judges))[who]
        gap += self.lean * rng.normal(size=self.judges)[who]
        is_guess = (rng.random(count) < self.lapse) | (who < self.guessers * self.judges)
        gap = np.where(is_guess, rng.normal(size=count) * 2, gap)
        winner = np.where(abs(gap) < self.tie_width, "tie", np.where(gap > 0, "left", "right"))
        columns = {"left": left, "right": right, "winner": winner}
        return pandas.DataFrame(columns | ({"judge": who} if self.judges > 1 else {})), scores


def by_a_sorter(seed, items, noise, **settings):
    scores = standardised(np.random.default_rng(seed).normal(size=items))
    sorter = fe.Sorter(items, seed=seed, **settings)
    question = settings.get("question", "pair")
    sorter.run(Judge(scores, noise=noise, question=question, seed=seed))
    return sorter.answers(), scores


def rankings(seed, items, count, lengths, noise=1):
    """Of random items, as rows of a frame."""
    rng = np.random.default_rng(seed)
    scores, rows = standardised(rng.normal(size=items)), []
    for _ in range(count):
        shown = rng.choice(items, rng.choice(lengths), replace=False)
        seen = scores[shown] + noise * rng.normal(size=len(shown)) / np.sqrt(2)
        rows.append({f"rank_{at}": item for at, item in enumerate(shown[np.argsort(-seen)], 1)})
    return pandas.DataFrame(rows), scores


def standardised(scores):
    return (scores - scores.mean()) / scores.std()


SCENARIOS = {
    "100 items, 2 answers each, noise 0.3": Study(100, 200, 0.3),
    "the same, noise 1": Study(100, 200),
    "the same, noise 3": Study(100, 200, 3),
    "10 items, 3 answers each": Study(10, 30),
    "500 items, 5 answers each, logistic noise": Study(500, 2500, 1.7, is_logistic=True),
    "100 items, 10 answers each, noise 0.1, a tenth guesses": Study(100, 1000, 0.1, lapse=0.1),
    "100 items, 10 answers each, pure noise": Study(100, 1000, lapse=1),
    "8 items, 100 answers each": Study(8, 800),
    "30 items, 1,000 answers each, with ties": Study(30, 30_000, tie_width=0.5),
    "200 items, 1,000 answers each, logistic noise": Study(200, 200_000, is_logistic=True),
    "50 items, 1,000 answers each, a tenth guesses": Study(50, 50_000, 0.5, lapse=0.1),
    "20 items, 2,500 answers each, pairs with quirks": Study(20, 50_000, quirk=0.3),
    "30 judges: uneven noise, leans, a fifth guess": Study(
        50, 3000, 0.7, judges=30, unevenness=0.6, guessers=0.2, lean=0.4
    ),
    "18 judges with tastes, 8 items": Study(8, 2000, judges=18, taste=0.5),
    "5 judges with tastes, 40 items": Study(40, 8000, judges=5, taste=0.5),
    "lists of 5": partial(rankings, items=40, count=100, lengths=[5]),
    "lists of 3 to 15": partial(rankings, items=40, count=60, lengths=range(3, 16)),
    "asked by bayes, 5 answers each": partial(by_a_sorter, items=60, noise=0.5, budget=300),
    "asked by bayes, 20 answers each": partial(by_a_sorter, items=40, noise=1, budget=800),
    "asked by bayes, no noise": partial(by_a_sorter, items=40, noise=0, budget=120),
    "asked by mergesort, noise 0.5": partial(
        by_a_sorter, items=60, noise=0.5, strategy="mergesort"
    ),
}


def coverage(scenario, seeds):
    """The shares of true scores and ranks in their intervals; reliability, claimed and true."""
    found = []
    for seed in seeds:
        answers, truth = scenario(seed)
        ranking = fe.rank(answers)
        truth = standardised(truth[list(ranking.items)])
        true_rank = dict(zip(ranking.items, np.argsort(np.argsort(-truth)) + 1, strict=True))
        found.append(
            [
                np.mean(abs(ranking.scores - truth) <= 1.96 * ranking.errors),
                np.mean(
                    [each.low <= true_rank[each.item] <= each.high for each in ranking.ranks()]
                ),
                ranking.reliability,
                np.corrcoef(ranking.scores, truth)[0, 1] ** 2,
            ]
        )
    return np.mean(found, axis=0)


def intervals(seeds=20):
    header("answers", "scores held", "ranks held", "reliability", "true r²")
    for name, scenario in SCENARIOS.items():
        scores, ranks, *reliabilities = coverage(scenario, range(int(seeds)))
        row(name, f"{scores:.1%}", f"{ranks:.1%}", *(f"{each:.2f}" for each in reliabilities))


def crowd(seed, noise, each=60, items=30, **settings):
    """Six honest people, a guesser and one who answers in reverse take turns at a sorter."""
    scores = standardised(np.random.default_rng(seed).normal(size=items))
    asked = {"question": settings.get("question", "pair")}
    judges = {
        f"honest {k}": Judge(scores, noise=noise, seed=10 * seed + k, **asked) for k in range(6)
    }
    judges["guesser"] = Judge(scores, noise=1000, seed=10 * seed + 6, **asked)
    judges["reverse"] = Judge(-scores, noise=noise, seed=10 * seed + 7, **asked)
    sorter = fe.Sorter(items, seed=seed, **settings)
    for who, judge in [*judges.items()] * each:
        if question := sorter.ask(participant=who):
            options = getattr(question, "options", None) or (question.left, question.right)
            sorter.tell(question.id, judge(*options))
    return sorter.answers()


def flags_of(answers):
    """The shares of the honest who are flagged for their answers, and what the other two are."""
    flags = {each.participant: each.flags for each in participants(answers, set())}
    guesser, reverse = flags.pop("guesser"), flags.pop("reverse")
    honest = np.mean([GUESSES in own or REVERSED in own for own in flags.values()])
    return honest, GUESSES in guesser or REVERSED in guesser, REVERSED in reverse


def two_groups(seed, moved=0, noises=(1, 1), sizes=(12, 12), items=20, reverse=False, **errors):
    """Each person gives 60 answers. In the second group, the first `moved` items are 2 higher."""
    rng, frames = np.random.default_rng(seed), []
    scores = standardised(rng.normal(size=items))
    other = -scores if reverse else scores + 2 * (np.arange(items) < moved)
    for group, own in enumerate([scores, other]):
        study = Study(items, 60 * sizes[group], noises[group], judges=sizes[group], **errors)
        frame, _ = study(2 * seed + group + 10**6, own)
        frames.append(frame.assign(judge=frame.judge + 1000 * group))
    return fe.compare(*frames)


GROUPS = {
    "alike": {},
    "alike, with tastes and ties": {"taste": 0.5, "tie_width": 0.4},
    "alike; a small group, four times as noisy": {"noises": (0.5, 2), "sizes": (20, 6)},
    "alike; one group guesses": {"noises": (0.5, 1000)},
    "two of 20 items moved": {"moved": 2},
    "reversed": {"reverse": True},
}


def verdicts(seeds=40):
    seeds = range(int(seeds))
    header("60 answers each", "honest, flagged", "guesser, flagged", "reverse, found")
    for name, noise, settings in [
        ("bayes, noise 0.7", 0.7, {}),
        ("bayes, noise 2", 2, {}),
        ("bayes, lists of 6, 15 each", 0.7, {"question": "list", "each": 15}),
        ("mergesort, 100 items", 0.3, {"strategy": "mergesort", "items": 100}),
    ]:
        found = np.mean([flags_of(crowd(seed, noise, **settings)) for seed in seeds], axis=0)
        row(name, *(f"{share:.0%}" for share in found))


def groups(seeds=150):
    seeds = range(int(seeds))
    header("two groups", "found to differ", "moved items named", "another item named")
    for name, settings in GROUPS.items():
        found, moved = [two_groups(seed, **settings) for seed in seeds], settings.get("moved", 0)
        named = [np.array(each.moved) for each in found]
        row(
            name,
            f"{np.mean([(each.p_value or 1) <= 0.05 for each in found]):.0%}",
            f"{np.mean([(own < moved).sum() / moved for own in named]):.0%}" if moved else "",
            f"{np.mean([(own >= moved).any() for own in named]):.0%}",
        )


def ridge(frame, penalty=1.0):
    """Bradley-Terry scores under a Gaussian prior, with a tie as half a win for each."""
    codes, items = pandas.factorize(pandas.concat([frame.left, frame.right]))
    (left, right), n = codes.reshape(2, -1), len(items)
    won = frame.winner.map({"left": 1, "tie": 0.5, "right": 0}).to_numpy(float)

    def loss(scores):
        gap = scores[left] - scores[right]
        force = expit(gap) - won
        slope = np.bincount(left, force, n) - np.bincount(right, force, n) + penalty * scores
        return (np.logaddexp(0, gap) - won * gap).sum() + penalty * scores @ scores / 2, slope

    return dict(zip(items, minimize(loss, np.zeros(n), jac=True, method="L-BFGS-B").x, strict=True))


def ours(frame):
    ranking = fe.rank(frame)
    return dict(zip(ranking.items, ranking.scores, strict=True))


def accuracy_of(scores, frame):
    """Ties are left out. An item with no score has 0, and equal scores count as a guess."""
    frame = frame[frame.winner != "tie"]
    left, right = (frame[side].map(scores).fillna(0) for side in ("left", "right"))
    gap = np.where(frame.winner == "left", left - right, right - left)
    return np.where(abs(gap) < 1e-6, 0.5, gap > 0).mean()


def real_sets(folder):
    """By name, the tables that each make one ranking."""
    arguments = pandas.read_csv(folder / "arguments/answers.csv.gz")
    tone = pandas.read_csv(folder / "tone_mapping/answers.csv")
    tone = tone.rename(columns={"condition_A": "left", "condition_B": "right"})
    tone["winner"] = np.where(tone.pop("is_A_selected"), "left", "right")
    models = {name: pandas.read_csv(folder / f"llm_answers/{name}.csv.gz") for name in LLM_JUDGES}
    return {
        "arguments": [part for _, part in arguments.groupby("topic")],
        **{f"llm_answers, {name}": [frame] for name, frame in models.items()},
        "tone_mapping": [part for _, part in tone.groupby("scene")],
    }


LLM_JUDGES, PER_ITEM, SPLITS = ("crowd", "gpt3", "gpt4"), (2, 5, 20, 10**6), 160


def accuracy(folder):
    header("answers: ours, ridge", *(f"{count} an item" for count in PER_ITEM[:-1]), "all")
    for name, frames in real_sets(Path(folder)).items():
        found = np.zeros((len(PER_ITEM), 2))
        for seed in range(SPLITS):
            frame = frames[seed % len(frames)].sample(frac=1, random_state=seed)
            tested, rest = frame[: len(frame) // 5], frame[len(frame) // 5 :]
            for at, count in enumerate(PER_ITEM):
                given = rest[: count * len({*frame.left, *frame.right})]
                found[at] += [accuracy_of(fit(given), tested) / SPLITS for fit in (ours, ridge)]
        row(name, *(f"{one:.3f}, {other:.3f}" for one, other in found))


def save_named(path, items, answers, seed):
    """Write random pairs of named items, and return their true scores."""
    frame, truth = Study(items, answers)(seed)
    names = np.array([f"model {item}" for item in range(items)], object)
    frame.assign(left=names[frame.left], right=names[frame.right]).to_csv(path, index=False)
    return pandas.Series(truth, names)


def timed(path):
    frame, seconds = pandas.read_csv(path), []
    for _ in range(3):
        start = time.perf_counter()
        (ranking := fe.rank(frame)).ranks()
        seconds.append(time.perf_counter() - start)
    scores = dict(zip(ranking.items, ranking.scores.tolist(), strict=True))
    print(json.dumps({"seconds": min(seconds), "megabytes": peak_megabytes(), "scores": scores}))


PEERS, PEERS_SIDE = ("evalica", "choix"), Path(__file__).with_name("orders_side.py")


def speed():
    """All sides start from a frame that pandas has read. They take turns, for each data seed."""
    sizes, rounds = [(200, 10**6), (10**4, 2 * 10**5), (10**5, 2 * 10**6)], []
    python = peer_python("orders", "evalica==0.4.2", "choix==0.4.1")
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{items}.csv") for items, _ in sizes]
        for seed in range(5):
            truths = [
                save_named(path, *size, seed) for path, size in zip(paths, sizes, strict=True)
            ]
            found = [in_new_process(PEERS_SIDE, peer, paths[0], python=python) for peer in PEERS]
            found += [in_new_process(__file__, "timed", path) for path in paths]
            for run, truth in zip(found, [truths[0]] * len(PEERS) + truths, strict=True):
                scores = pandas.Series(run["scores"]).reindex(truth.index)
                run["tau"] = scores.corr(truth, method="kendall")
            rounds.append([[run[key] for key in ("seconds", "tau", "megabytes")] for run in found])
    seconds, tau, megabytes = np.transpose(rounds)
    labels = [*PEERS, *(f"ours: {items:,} items, {answers:,} pairs" for items, answers in sizes)]
    header("work", "seconds, median", "times ours on the first", "τ", "peak MB")
    for at, label in enumerate(labels):
        ratios = seconds[at] / seconds[len(PEERS)]
        figures = f"{np.median(seconds[at]):.2f}", f"{ratios.min():.1f} to {ratios.max():.1f}"
        row(label, *figures, f"{tau[at].mean():.3f}", round(megabytes[at].max()))
    print("ten times the size:", (seconds[-1] / seconds[-2]).round(1))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {each.__name__: each for each in (intervals, verdicts, groups, accuracy, speed, timed)}[
        sys.argv[1]
    ](*sys.argv[2:])
