"""Run a session against a simulated participant, and measure it against the truth on the way."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, NamedTuple, Self

from frft_engine.api.session import Session
from frft_engine.errors import InputError
from frft_engine.evaluation import distance_rmse, mean_tau_ap
from frft_engine.questions.triplet import TRIPLET
from frft_engine.simulation.oracles import Oracle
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
        self._oracle = Oracle(
            self.truth,
            noise=scenario.noise,
            lapse=scenario.lapse,
            seed=scenario.seed,
            answered=session.progress.answers,
        )

    @classmethod
    def start(cls, scenario: Scenario, **settings: Any) -> Self:
        return cls(scenario, Session(scenario.n, seed=scenario.seed, **settings), [])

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
        while (question := session.ask()) is not None:
            session.tell(question.id, self._oracle(question.head, question.left, question.right))
            if self._mark_is_due():
                self.curve.append(self.measure())
                yield self.curve[-1]
            else:
                yield None

    def _mark_is_due(self) -> bool:
        """At the end of each anchor; without anchors, each time the answers have grown a little."""
        progress, last = self.session.progress, self.curve[-1] if self.curve else Mark(0, 0, 0, 0)
        if registry.named(TRIPLET.name, self.session.strategy).plans_sorts:
            return len(progress.anchors) > last.anchors
        return progress.answers >= max(
            MARK_GROWTH * last.answers, last.answers + 3 * self.scenario.n
        )

    def measure(self) -> Mark:
        progress = self.session.progress
        if self.curve and self.curve[-1].answers == progress.answers:
            return self.curve[-1]
        points = self.session.embedding()
        return Mark(
            progress.answers,
            len(progress.anchors),
            mean_tau_ap(self.truth, points, heads=MEASURED_HEADS),
            distance_rmse(self.truth, points, heads=MEASURED_HEADS),
        )

    def summary(self) -> dict[str, Any]:
        progress, last = self.session.progress, self.measure()
        held = progress.holdout_accuracy
        per_anchor = progress.anchors, progress.sorts, progress.questions, progress.disorder
        return {
            **self.scenario._asdict(),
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
