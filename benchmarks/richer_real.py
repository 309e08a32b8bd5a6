"""Features, richer questions and people, on people's recorded answers.

    python richer_real.py FOLDER [faces] [things] [people] [words]

The folder holds cfd36_faces, alien_eggs_30, things and word_rankings, each with an answers.csv.gz.
Accuracy is on the answers to a fifth of the distinct questions, which the fit does not see.
"""

import sys
import time
from pathlib import Path

import numpy as np
from common import header, row

import frft_engine as fe
from frft_engine.answers.kinds import kind_of_rows
from frft_engine.answers.kinds.menus import ODD_ONE_OUT
from frft_engine.common.arrays import Ints, Mask
from frft_engine.models.maps.geometry import share_satisfied


def load(folder: Path) -> tuple[Ints, Ints]:
    """The rows of the randomly drawn questions, and who answered each."""
    answers = fe.read_answers(folder / "answers.csv.gz")
    kept = np.isin(answers.roles, ["random", "test", "fit"])
    return answers.rows[kept], answers.participants[kept]


def split(rows: Ints, has_head: bool, seed: int) -> tuple[Ints, Mask]:
    """The places of shuffled answers to learn from, and which are held out."""
    rng, questions = np.random.default_rng(seed), rows.copy()
    questions[:, int(has_head) :].sort(axis=1)
    distinct, question = np.unique(questions, axis=0, return_inverse=True)
    held = np.isin(question.ravel(), rng.permutation(len(distinct))[: len(distinct) // 5])
    return rng.permutation(np.flatnonzero(~held)), held


def things_split(folder: Path, count: int) -> tuple[Ints, Ints]:
    """Odd-one-out answers to learn from, and to test on."""
    rows, _ = load(folder / "things")
    at, held = split(rows, False, 0)
    return rows[at[:count]], rows[held]


def faces(folder: Path) -> None:
    rows, _ = load(folder / "cfd36_faces")
    splits = [split(rows, True, seed) for seed in range(5)]
    header("faces, d = 4: answers", "without features", "with them")
    for count in 200, 500, 2000:
        accuracies = [
            [
                share_satisfied(
                    fe.embed(rows[at[:count]], dim=4, n_items=36, features=f), rows[held]
                )
                for f in (None, folder / "cfd36_faces/features.csv")
            ]
            for at, held in splits
        ]
        row(f"{count:,}", *(f"{value:.3f}" for value in np.mean(accuracies, axis=0)))


def things(folder: Path) -> None:
    (rows, _), features = load(folder / "things"), np.load(folder / "things/features.npy")
    at, held = split(rows, False, 0)
    train, test, options = rows[at], rows[held], {"question": "odd_one_out", "dim": 10}
    header("THINGS, d = 10", "answers", "accuracy", "seconds")
    for count, given in (20_000, None), (1000, features), (5000, features), (100_000, features):
        start = time.perf_counter()
        points = fe.embed(train[:count], n_items=len(features), features=given, **options)
        accuracy, seconds = ODD_ONE_OUT.hits(points, test).mean(), time.perf_counter() - start
        name = "no features" if given is None else "features"
        row(name, f"{count:,}", f"{accuracy:.3f}", f"{seconds:.0f}")

    unseen, start = np.random.default_rng(1).random(len(features)) < 0.2, time.perf_counter()
    train, test = train[~unseen[train].any(axis=1)], test[unseen[test].sum(axis=1) >= 2]
    fit = fe.fit((np.cumsum(~unseen) - 1)[train], features=features[~unseen], **options)
    points = fit.place(features)
    points[~unseen] = fit.embedding
    accuracy, seconds = ODD_ONE_OUT.hits(points, test).mean(), time.perf_counter() - start
    row("two or three items from `place`", f"{len(train):,}", f"{accuracy:.3f}", f"{seconds:.0f}")


def people(folder: Path) -> None:
    header("data", "d", "answers", "no ids", "ids", "individual: common map", "own maps")
    for name, dim, count in (
        ("cfd36_faces", 5, None),
        ("cfd36_faces", 5, 3900),
        ("alien_eggs_30", 2, None),
        ("alien_eggs_30", 2, 2000),
        ("things", 10, None),
    ):
        (rows, who), question = (
            load(folder / name),
            "odd_one_out" if name == "things" else "triplet",
        )
        kind = kind_of_rows(question, rows.shape, None)
        at, held = split(rows, kind.has_head, 0)
        train, options = rows[at[:count]], {"dim": dim, "question": question}
        named = options | {"participants": who[at[:count]]}
        fit = fe.fit(train, individual=True, **named)
        maps = fe.embed(train, **options), fe.embed(train, **named), fit.embedding
        own = [
            kind.hits(
                fit.embedding_of(p) if p in fit.participants else fit.embedding,
                rows[held & (who == p)],
            )
            for p in set(who[held])
        ]
        hits = *(kind.hits(points, rows[held]) for points in maps), np.concatenate(own)
        row(name, dim, f"{len(train):,}", *(f"{each.mean():.3f}" for each in hits))


def words(folder: Path) -> None:
    rows, _ = load(folder / "word_rankings")
    splits = [split(rows, True, seed) for seed in range(5)]
    ranking = kind_of_rows("pick", rows.shape, 7)
    header("words, d = 4: answers", "pick", "first pick predicted", "pairs of options in order")
    for count in 100, 300, len(splits[0][0]):
        for picks in 1, 2, 7:
            accuracies = []
            for at, held in splits:
                # The order of the options that were not picked must not give anything away.
                train = rows[at[:count]]
                train[:, 1 + picks :].sort(axis=1)
                points = fe.embed(train, question="pick", picks=picks, dim=4, n_items=37)
                pairs = share_satisfied(points, ranking.triples(rows[held]))
                accuracies.append((ranking.hits(points, rows[held]).mean(), pairs))
            row(count, f"{picks} of 8", *(f"{value:.3f}" for value in np.mean(accuracies, axis=0)))


if __name__ == "__main__":
    for part in faces, things, people, words:
        if part.__name__ in sys.argv or len(sys.argv) == 2:
            part(Path(sys.argv[1]))
