"""How each participant answered, and whether people agree with each other."""

from typing import NamedTuple

import numpy as np

from frft_engine import streams
from frft_engine.answers import CHECK, Answers, answer_kind, informative
from frft_engine.arrays import Floats, Ints
from frft_engine.embedding.beliefs import Beliefs
from frft_engine.embedding.data import Data
from frft_engine.embedding.people import NOBODY
from frft_engine.evaluation.confidence import share
from frft_engine.evaluation.validation import FOLDS, in_threads
from frft_engine.questions.similarity import Similarity, passes_check, repeats_an_item
from frft_engine.questions.triplet import TRIPLET

GUESSING_ODDS = 20  # a coin must explain their answers this much better than the others' map does
FAILED_SHARE = 0.2
SIDEDNESS = 0.4  # of the way from an even share to never, or to always, choosing the first option
HASTE = 0.3  # of the typical participant's median time
FEWEST_TIMED = 10
FEWEST_REPEATS = 30


class Participant(NamedTuple):
    participant: str
    answers: int
    checks: int
    failed_checks: int
    median_seconds: float | None
    left_share: float | None
    agreement: float | None  # the share of their answers that the others' map predicts
    flags: list[str]


class Ceiling(NamedTuple):
    agreement: float  # between two answers to one question
    accuracy: float  # that no map can pass
    questions: int


class Predictions(NamedTuple):
    """Per answer that says something about the map."""

    log_odds: Floats  # of the map against a guess
    hits: Floats


def ceiling(rows: Ints, kind: Similarity = TRIPLET) -> Ceiling | None:
    """If shares p of people pick each of m options first, two agree with chance a = sum of p^2.

    No map does better than the largest p, which is at most (1 + sqrt((m - 1)(m a - 1))) / m. That
    is concave in a, so at the mean agreement it bounds the mean accuracy.
    """
    questions, votes = kind.votes(rows)
    count, agreeing = (np.bincount(questions, each) for each in (votes, votes * (votes - 1)))
    agreeing, count = agreeing[count > 1], count[count > 1]
    if len(count) < FEWEST_REPEATS:
        return None
    agreement, m = float(np.mean(agreeing / (count * (count - 1)))), kind.options
    return Ceiling(agreement, (1 + max((m - 1) * (m * agreement - 1), 0) ** 0.5) / m, len(count))


def others_predictions(data: Data, overall: Beliefs, seed: int, excluded: set[str]) -> Predictions:
    """Of each answer, by a map fitted without its participant; NaN where there is none.

    Participants are left out a fifth at a time, so that the cost does not grow with their number.
    Each refit starts from the `overall` beliefs, and runs until it has settled on the others.
    """
    from frft_engine.embedding import ep
    from frft_engine.embedding.ep_kernels import foresee

    group = data.who % FOLDS
    trusted = np.array([name not in excluded for name in data.names])[data.who]
    chance, hit = np.full((2, len(data)), np.nan)

    def predict(number: int) -> None:
        own, others = group == number, (group != number) & trusted
        if own.any() and others.any():
            beliefs = ep.settle(overall, data.where(others), streams.refit(seed, number))
            # As for a stranger: with their own noise, a guesser would be foreseen well.
            chance[own] = foresee(beliefs._replace(people=NOBODY), data.where(own))[0]
            hit[own] = data.kind.hits(beliefs.mean, data.rows[own])

    in_threads(predict, range(FOLDS))
    return Predictions(np.log(chance * data.kind.outcomes), hit)


def participants(answers: Answers, predictions: Predictions | None = None) -> list[Participant]:
    """A row for each named participant. `predictions` come from `others_predictions`."""
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(answers.participants):
        if name:
            rows.setdefault(name, []).append(row)
    counts, (log_odds, hits) = informative(answers), np.full((2, len(answers.rows)), np.nan)
    if predictions:
        log_odds[counts], hits[counts] = predictions
    even = 1 / answer_kind(answers).options
    too_few, too_many = (1 - SIDEDNESS) * even, even + SIDEDNESS * (1 - even)
    seconds = {name: _known(answers.seconds[own]) for name, own in rows.items()}
    medians = {name: float(np.median(times)) for name, times in seconds.items() if times.size}
    typical = float(np.median(list(medians.values()))) if medians else 0
    found = []
    for name, own in rows.items():
        failed, scored = _score_checks(answers.rows[own][answers.roles[own] == CHECK])
        sides, predicted = _known(answers.chose_left[own]), _known(hits[own])
        left = share(int(sides.sum()), len(sides))
        flags = {
            "answers look like guesses": np.nansum(log_odds[own]) < -np.log(GUESSING_ODDS),
            "failed checks": failed > max(1, FAILED_SHARE * scored),
            "keeps to one side": left and (left.high < too_few or left.low > too_many),
            "very fast": len(seconds[name]) >= FEWEST_TIMED and medians[name] < HASTE * typical,
        }
        found.append(
            Participant(
                name,
                answers=int(counts[own].sum()),
                checks=scored,
                failed_checks=failed,
                median_seconds=medians.get(name),
                left_share=left.value if left else None,
                agreement=float(predicted.mean()) if predicted.size else None,
                flags=[flag for flag, raised in flags.items() if raised],
            )
        )
    return found


def _score_checks(rows: Ints) -> tuple[int, int]:
    """How many were failed, of how many that showed an item twice."""
    scored = rows[repeats_an_item(rows)]
    return int((~passes_check(scored)).sum()), len(scored)


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]
