"""Run a session against a simulated participant, and measure it against the truth on the way."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np

from frft_engine.answers import map_kind
from frft_engine.api.session import Session
from frft_engine.arrays import Floats
from frft_engine.distances import Dissimilarities
from frft_engine.errors import InputError
from frft_engine.evaluation import distance_rmse, mean_tau_ap
from frft_engine.simulation.crowd import crowd
from frft_engine.simulation.scenario import Scenario
from frft_engine.strategies import registry

MARK_GROWTH = 1.15
MEASURED_HEADS = 1000  # past this many items, metrics are averaged over a sample


class Mark(NamedTuple):
    """A point of the learning curve."""

    answers: int
    anchors: int
    tau_ap: float
    rmse: float


class Simulation:
    def __init__(self, scenario: Scenario, session: Session, curve: list[Mark]) -> None:
        self.scenario, self.session, self.curve = scenario, session, curve
        self.truth = scenario.truth()
        self._kind = map_kind(session.answers())
        self._crowd = crowd(scenario, self.truth, self._kind, session.progress.answers)

    @classmethod
    def start(cls, scenario: Scenario, **settings: Any) -> Self:
        first, features = scenario.n - scenario.late, scenario.feature_rows()
        features = None if features is None else features[:first]
        return cls(scenario, Session(first, seed=scenario.seed, features=features, **settings), [])

    @classmethod
    def resume(cls, snapshot: bytes) -> Self:
        session = Session.restore(snapshot)
        try:
            scenario = Scenario(**session.metadata["scenario"])
            curve = [Mark(*mark) for mark in session.metadata["curve"]]
        except (KeyError, TypeError):
            raise InputError("this snapshot is of a session, but not of a simulation") from None
        return cls(scenario, session, curve)

    def snapshot(self) -> bytes:
        ours = {"scenario": self.scenario._asdict(), "curve": self.curve}
        self.session.configure(metadata=self.session.metadata | ours)
        return self.session.snapshot()

    def steps(self) -> Iterator[Mark | None]:
        """Answer until the session stops. After each answer, yield the new mark or None."""
        session = self.session
        for answers in count(session.progress.answers):
            if self._late_items_are_due():
                self._add_late_items()
            participant, oracle = self._crowd[answers % len(self._crowd)]
            question = session.ask(participant=participant)
            if question is None and len(session.items) < self.scenario.n:  # it has stopped early
                self._add_late_items()
                question = session.ask(participant=participant)
            if question is None:
                return
            head = () if question.head is None else (question.head,)
            session.tell(question.id, oracle(*head, *question.options))
            if self._mark_is_due():
                self.curve.append(self.measure())
                yield self.curve[-1]
            else:
                yield None

    def _late_items_are_due(self) -> bool:
        if len(self.session.items) == self.scenario.n:
            return False
        progress = self.session.progress
        return progress.budget is not None and progress.answers >= progress.budget // 2

    def _add_late_items(self) -> None:
        first, features = len(self.session.items), self.scenario.feature_rows()
        late = range(first, self.scenario.n)
        self.session.add(late, features=None if features is None else features[first:])

    def _mark_is_due(self) -> bool:
        """At the end of each anchor; without anchors, each time the answers have grown a little."""
        progress, last = self.session.progress, self.curve[-1] if self.curve else Mark(0, 0, 0, 0)
        if registry.named(self._kind.name, self.session.strategy).plans_sorts:
            return len(progress.anchors) > last.anchors
        n = self.scenario.n if self.scenario.features is None else min(self.scenario.n, 50)
        step = 3 * n / self._kind.worth
        return progress.answers >= max(MARK_GROWTH * last.answers, last.answers + step)

    def measure(self) -> Mark:
        progress = self.session.progress
        if self.curve and self.curve[-1].answers == progress.answers:
            return self.curve[-1]
        points = self.session.embedding()
        truth = _of_the_first(len(points), self.truth)
        return Mark(
            progress.answers,
            len(progress.anchors),
            mean_tau_ap(truth, points, heads=MEASURED_HEADS),
            distance_rmse(truth, points, heads=MEASURED_HEADS),
        )

    def summary(self) -> dict[str, Any]:
        progress, last = self.session.progress, self.measure()
        held = progress.holdout_accuracy
        per_anchor = progress.anchors, progress.sorts, progress.questions, progress.disorder
        return {
            **self.scenario._asdict(),
            "question": self._kind.name,
            "options": self._kind.options,
            "picks": self._kind.picks,
            "dim": self.session.dim,
            "strategy": self.session.strategy,
            "stop_reason": self.session.stop_reason,
            "answers": last.answers,
            "tau_ap": last.tau_ap,
            "rmse": last.rmse,
            "estimated_tau_ap": progress.estimated_tau_ap,
            "holdout_accuracy": held and asdict(held),
            "anchors": [
                dict(zip(("item", "sort", "questions", "disorder"), anchor, strict=True))
                for anchor in zip(*per_anchor, strict=True)
            ],
            "curve": [mark._asdict() for mark in dict.fromkeys([*self.curve, last])],
        }


def _of_the_first(n: int, truth: Floats | Dissimilarities) -> Floats | Dissimilarities:
    if n == len(truth):
        return truth
    if isinstance(truth, Dissimilarities):
        return Dissimilarities(np.asarray(truth)[:n, :n])
    return truth[:n]
