"""How each participant answered, and whether people agree with each other."""

from typing import NamedTuple

import numpy as np

from frft_engine import streams
from frft_engine.answers import CHECK, Answers, informative
from frft_engine.arrays import Floats, Ints
from frft_engine.embedding.beliefs import Beliefs
from frft_engine.evaluation.confidence import share
from frft_engine.evaluation.validation import FOLDS, in_threads
from frft_engine.questions.triplet import votes

GUESSING_ODDS = 20  # a coin must explain their answers this much better than the others' map does
FAILED_SHARE = 0.2
FAIR_SIDES = 0.3, 0.7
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


def ceiling(triples: Ints) -> Ceiling | None:
    """If a share p of people choose one way, two agree with chance a = p^2 + (1 - p)^2.

    No map does better than max(p, 1 - p) = (1 + sqrt(2a - 1)) / 2. That is concave in a, so at the
    mean agreement it bounds the mean accuracy.
    """
    one_way, count = votes(triples)
    one_way, count = one_way[count > 1], count[count > 1]
    if len(count) < FEWEST_REPEATS:
        return None
    agreement = float(np.mean(1 - 2 * one_way * (count - one_way) / (count * (count - 1))))
    return Ceiling(agreement, (1 + max(2 * agreement - 1, 0) ** 0.5) / 2, len(count))


def others_predictions(answers: Answers, overall: Beliefs, seed: int, excluded: set[str]) -> Floats:
    """Per row, the chance of its answer by a map fitted without its participant; else NaN.

    Participants are left out a fifth at a time, so that the cost does not grow with their number.
    Each refit starts from the `overall` beliefs, and runs until it has settled on the others.
    """
    from frft_engine.embedding import ep
    from frft_engine.embedding.ep_kernels import foresee

    codes = {name: code for code, name in enumerate(dict.fromkeys(answers.participants))}
    group = np.array([codes[name] % FOLDS for name in answers.participants])
    trusted = np.array([name not in excluded for name in answers.participants])
    chance, counts = np.full(len(group), np.nan), informative(answers)

    def predict(number: int) -> None:
        own, others = (counts & part for part in (group == number, group != number))
        if own.any() and (others & trusted).any():
            rng = streams.refit(seed, number)
            beliefs = ep.settle(overall, answers.rows[others & trusted], rng)
            chance[own] = foresee(beliefs, answers.rows[own])[0]

    in_threads(predict, range(FOLDS))
    return chance


def participants(answers: Answers, chance: Floats | None = None) -> list[Participant]:
    """A row for each named participant. `chance` comes from `others_predictions`."""
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(answers.participants):
        if name:
            rows.setdefault(name, []).append(row)
    chance = np.full(len(answers.rows), np.nan) if chance is None else chance
    seconds = {name: _known(answers.seconds[own]) for name, own in rows.items()}
    medians = {name: float(np.median(times)) for name, times in seconds.items() if times.size}
    typical = float(np.median(list(medians.values()))) if medians else 0
    counts, found = informative(answers), []
    for name, own in rows.items():
        failed, scored = _score_checks(answers.rows[own][answers.roles[own] == CHECK])
        sides, predicted = _known(answers.chose_left[own]), _known(chance[own])
        left = share(int(sides.sum()), len(sides))
        flags = {
            "answers look like guesses": np.log(2 * predicted).sum() < -np.log(GUESSING_ODDS),
            "failed checks": failed > max(1, FAILED_SHARE * scored),
            "keeps to one side": left and (left.high < FAIR_SIDES[0] or left.low > FAIR_SIDES[1]),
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
                agreement=float((predicted > 0.5).mean()) if predicted.size else None,
                flags=[flag for flag, raised in flags.items() if raised],
            )
        )
    return found


def _score_checks(rows: Ints) -> tuple[int, int]:
    """How many were failed, of how many that had the head among their options."""
    failed, passed = (int((rows[:, 0] == rows[:, option]).sum()) for option in (-1, -2))
    return failed, failed + passed


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]
