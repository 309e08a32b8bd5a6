"""Two groups of simulated participants, for groups.py."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import pdist

import frft_engine as fe
from frft_engine.answers.kinds.similarity import Similarity
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.table import from_rows, with_participants
from frft_engine.common.arrays import Floats, Ints


@dataclass(frozen=True)
class Crowd:
    people: int = 20
    answers: tuple[int, int] = 100, 100  # each one's number is between these, evenly on a log scale
    noise: float = 0.25  # in mean distances; each one's is within a factor of about 1.5 of this
    lapse: float = 0.05
    guessers: float = 0  # their share
    quirks: float = 0.2  # the deviation of each one's own coordinates, and of their log stretches
    questions: str = "random"  # or "near-ties", or "one list" that all of the crowd get


def own_maps(truth: Floats, crowd: Crowd, rng: np.random.Generator) -> Floats:
    stretches = np.exp(crowd.quirks * rng.normal(size=(crowd.people, 1, truth.shape[1])))
    return stretches * truth + crowd.quirks * rng.normal(size=(crowd.people, *truth.shape))


def answers_of(
    maps: Floats, crowd: Crowd, prefix: str, rng: np.random.Generator, kind: Similarity = TRIPLET
) -> fe.Answers:
    n, rows, who = maps.shape[1], [], []
    one_list = kind.draw(n, crowd.answers[1], rng)
    for person, points in enumerate(maps):
        count = round(np.exp(rng.uniform(*np.log(crowd.answers))))
        questions = one_list[:count] if crowd.questions == "one list" else kind.draw(n, count, rng)
        if crowd.questions == "near-ties":
            questions = near_ties(maps.mean(axis=0), count, rng)
        lapse = 0.5 if person < crowd.guessers * crowd.people else crowd.lapse
        noise = crowd.noise * np.exp(0.3 * rng.normal())
        rows.append(answered(kind, points, questions, noise, lapse, rng))
        who += [f"{prefix}{person}"] * count
    return as_answers(kind, n, np.concatenate(rows), who)


def near_ties(points: Floats, count: int, rng: np.random.Generator) -> Ints:
    """The closest fifth of random questions."""
    questions = TRIPLET.draw(len(points), 5 * count, rng)
    return questions[np.ptp(TRIPLET.distances(points, questions), axis=1).argsort()[:count]]


def answered(
    kind: Similarity,
    points: Floats,
    questions: Ints,
    noise: float,
    lapse: float,
    rng: np.random.Generator,
) -> Ints:
    in_turn = kind.outcome_in_order(len(questions))
    seen = kind.distances(points, kind.rows(questions, in_turn))
    seen[rng.random(len(seen)) < 2 * lapse] = 0
    seen = rng.normal(seen, noise * pdist(points[:200]).mean() / 2**0.5)
    return kind.rows(questions, kind.outcome_of_picks(seen.argsort(axis=1)[:, : kind.picks]))


def as_answers(kind: Similarity, n: int, rows: Ints, who: list[str]) -> fe.Answers:
    return with_participants(from_rows(kind, range(n), rows), who)
