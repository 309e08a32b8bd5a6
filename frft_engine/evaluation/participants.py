"""A summary of each participant's answers, with flags; and how far participants agree."""

from typing import NamedTuple

import numpy as np

from frft_engine.answers.kinds.similarity import Similarity, passes_check, repeats_an_item
from frft_engine.answers.kinds.two_options import TRIPLET
from frft_engine.answers.table import CHECK, Answers, informative
from frft_engine.common.arrays import Floats, Ints
from frft_engine.evaluation.accuracy import share
from frft_engine.evaluation.guessing import GUESSES, UNCHECKED, Finding, findings
from frft_engine.models.features import Features
from frft_engine.models.maps.data import Data

DOUBTFUL = "doubtful"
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
    standing: str  # DOUBTFUL if there are flags, or else as `guessing` found


class Ceiling(NamedTuple):
    agreement: float  # between two answers to one question
    accuracy: float  # that no map can pass
    questions: int


def ceiling(rows: Ints, kind: Similarity = TRIPLET) -> Ceiling | None:
    """The highest accuracy that any map could reach, from repeated questions; None if too few.

    If shares p of people pick each of m options first, two agree with chance a = sum of p². No map
    does better than the largest p, which is at most (1 + sqrt((m - 1)(m a - 1))) / m. That is
    concave in a, so at the mean agreement it bounds the mean accuracy.
    """
    questions, votes = kind.votes(rows)
    count, agreeing = (np.bincount(questions, each) for each in (votes, votes * (votes - 1)))
    agreeing, count = agreeing[count > 1], count[count > 1]
    if len(count) < FEWEST_REPEATS:
        return None
    agreement, m = float(np.mean(agreeing / (count * (count - 1)))), kind.options
    return Ceiling(agreement, (1 + max((m - 1) * (m * agreement - 1), 0) ** 0.5) / m, len(count))


def participants(
    answers: Answers, excluded: set[str], features: Features | None = None
) -> list[Participant]:
    """A row for each named participant. For answers about a map, this takes some fits."""
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(answers.participants):
        if name:
            rows.setdefault(name, []).append(row)
    counts, kind, checked = informative(answers), answers.kind, {}
    if isinstance(kind, Similarity) and rows and counts.any():
        checked = findings(Data.from_answers(answers, features), excluded)
    even = 1 / kind.options
    too_few, too_many = (1 - SIDEDNESS) * even, even + SIDEDNESS * (1 - even)
    seconds = {name: _known(answers.seconds[own]) for name, own in rows.items()}
    medians = {name: float(np.median(times)) for name, times in seconds.items() if times.size}
    typical = float(np.median(list(medians.values()))) if medians else 0
    found = []
    for name, own in rows.items():
        failed, scored = _score_checks(answers.rows[own][answers.roles[own] == CHECK])
        finding = checked.get(name, Finding(UNCHECKED, None))
        sides = _known(answers.chose_left[own])
        left = share(int(sides.sum()), len(sides))
        flags = {
            GUESSES: finding.standing == GUESSES,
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
                agreement=finding.agreement,
                flags=[flag for flag, raised in flags.items() if raised],
                standing=DOUBTFUL if any(flags.values()) else finding.standing,
            )
        )
    return found


def _score_checks(rows: Ints) -> tuple[int, int]:
    """How many attention checks were failed, and how many there were."""
    scored = rows[repeats_an_item(rows)]
    return int((~passes_check(scored)).sum()), len(scored)


def _known(values: Floats) -> Floats:
    return values[~np.isnan(values)]
