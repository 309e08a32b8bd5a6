"""Run a sorter against simulated judges, and measure its order against the truth on the way."""

import math
import re
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from frft_engine.answers.kinds.ordering import LIST
from frft_engine.api.features import table_of
from frft_engine.api.sorter import Sorter
from frft_engine.common import checks, streams
from frft_engine.common.arrays import Floats, Ints
from frft_engine.common.errors import InputError
from frft_engine.simulation.oracles import Judge
from frft_engine.simulation.runner import BaseSimulation
from frft_engine.simulation.scenario import Scenario, crowd, digest_of

USUAL_DATASET, USUAL_LEVELS = "scores", 5
MARK_GROWTH = 1.25
_BUILT_IN = re.compile(r"scores|(levels)([1-9][0-9]{0,8})?")


class SortMark(NamedTuple):
    """A point of the learning curve."""

    answers: int
    tau: float  # with `top`: among the first, times `found`, which is what a sorter estimates
    found: float | None  # the share of the true first `top` that are among the first `top`
    estimated_tau: float | None


def is_built_in(dataset: str) -> bool:
    return bool(_BUILT_IN.fullmatch(dataset))


def resolved(scenario: Scenario) -> Scenario:
    """The scenario, checked; for a file, with its number of items and its digest."""
    checks.real_number("explained", scenario.explained, 0, 1)
    if scenario.explained and scenario.features:
        raise InputError("give --features or --explained, not both")
    if is_built_in(scenario.dataset):
        checks.whole_number("the number of items", scenario.n, 2, checks.MAX_ITEMS)
        return scenario
    if not (path := Path(scenario.dataset)).is_file():
        raise InputError(
            f"there is no dataset {scenario.dataset!r} to sort; choose scores or levels (with "
            "their number if you like, as in levels3), or a file with a score for each item"
        )
    scenario = scenario._replace(dataset=str(path.resolve()), digest=digest_of(path))
    return scenario._replace(n=len(true_scores(scenario)))


def true_scores(scenario: Scenario) -> Floats:
    """In standard deviations. A higher one goes first."""
    rng = streams.dataset(scenario.seed)
    if match := _BUILT_IN.fullmatch(scenario.dataset):
        if not match[1]:
            return rng.normal(size=scenario.n)
        scores: Floats = rng.permutation(scenario.n) % float(match[2] or USUAL_LEVELS)
    else:
        scenario.check_unchanged()
        values = table_of(Path(scenario.dataset)).values
        if values.shape[1] != 1:
            raise InputError(
                f"{scenario.dataset} has {values.shape[1]} numbers per item; a sort takes one score"
            )
        scores = values[:, 0]
    return np.asarray((scores - scores.mean()) / (scores.std() or 1))


class SortSimulation(BaseSimulation[Sorter, SortMark]):
    """A simulated sort."""

    _SESSION, _MARK = Sorter, SortMark

    def __init__(self, scenario: Scenario, session: Sorter, curve: list[SortMark]) -> None:
        super().__init__(scenario, session, curve)
        self._scores = true_scores(scenario)
        self._kind = kind = session.answers().kind
        picks = kind.picks if kind.name == LIST.name else None
        judge = partial(
            Judge, self._scores, question=kind.name, picks=picks, tie_width=scenario.tie_width
        )
        outcomes = kind.outcomes + bool(scenario.tie_width)
        self._crowd = [*crowd(scenario, judge, outcomes, session.progress.answers).items()]

    @classmethod
    def features_of(cls, scenario: Scenario) -> Floats | None:
        if not (share := scenario.explained):
            return scenario.feature_rows()
        rest = streams.cheap_score(scenario.seed).normal(size=scenario.n)
        return np.asarray(math.sqrt(share) * true_scores(scenario) + math.sqrt(1 - share) * rest)

    def _steps_by_answer(self) -> Iterator[SortMark | None]:
        for answers in count(self.session.progress.answers):
            participant, judge = self._crowd[answers % len(self._crowd)]
            if (question := self._ask(participant)) is None:
                return
            self.session.tell(question.id, judge(*question.options))
            last = self.curve[-1].answers if self.curve else 0
            is_due = answers + 1 >= max(
                MARK_GROWTH * last, last + self.scenario.n / 2 / self._kind.worth
            )
            if is_due:
                self.curve.append(self.measure())
            yield self.curve[-1] if is_due else None

    def true_ranks(self) -> Ints:
        """By item, from 1."""
        return (-self._scores[: len(self.session.items)]).argsort(kind="stable").argsort() + 1

    def measure(self) -> SortMark:
        progress, scores = self.session.progress, self._scores[self.session.order()]
        # After a wave, the estimate is still that of the plan before it.
        estimate = None if self.scenario.waves else progress.estimated_tau
        if (top := self.session.top) is None or top >= len(scores):
            return SortMark(progress.answers, _tau(scores), None, estimate)
        found = float(np.mean(scores[:top] >= np.sort(scores)[-top:][0]))
        return SortMark(progress.answers, found * _tau(scores[:top]), found, estimate)

    def summary(self) -> dict[str, Any]:
        held, last = self.session.progress.holdout_accuracy, self.measure()
        if self.scenario.waves:  # the last plan is a whole wave behind
            held = self.session.fit().holdout_accuracy
        curve = [mark for mark in self.curve if mark.answers < last.answers]
        return {
            **self.scenario._asdict(),
            "question": self._kind.name,
            "options": self._kind.options,
            "picks": self._kind.picks,
            "top": None if last.found is None else self.session.top,
            "strategy": self.session.strategy,
            "stop_reason": self.session.stop_reason,
            **last._asdict(),
            "holdout_accuracy": held and asdict(held),
            "curve": [mark._asdict() for mark in (*curve, last)],
        }


def _tau(scores: Floats) -> float:
    """Kendall's τ of scores that should fall, over the pairs that differ (Somers, 1962)."""
    from scipy.stats import kendalltau

    if not np.ptp(scores):
        return 1.0
    counts, pairs = np.unique(scores, return_counts=True)[1], math.comb(len(scores), 2)
    differing = 1 - (counts * (counts - 1) / 2).sum() / pairs
    return float(kendalltau(-scores, np.arange(len(scores))).statistic / math.sqrt(differing))
