"""Run a session against a simulated participant, and measure it against the truth on the way."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from itertools import count
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np

from frft_engine.answers.table import Reply, Submission, map_kind
from frft_engine.api.base import wrap
from frft_engine.api.session import Session
from frft_engine.api.sorter import Sorter
from frft_engine.common.arrays import Floats
from frft_engine.common.errors import InputError
from frft_engine.engine import Asked, Engine, imports, waves
from frft_engine.evaluation import distance_rmse, mean_tau_ap
from frft_engine.models.distances import Dissimilarities
from frft_engine.simulation.oracles import Oracle
from frft_engine.simulation.scenario import Scenario, crowd
from frft_engine.strategies import registry

S = TypeVar("S", bound=Session | Sorter)
M = TypeVar("M")

MARK_GROWTH = 1.15
MEASURED_HEADS = 1000  # past this many items, metrics are averaged over a sample


class Mark(NamedTuple):
    """A point of the learning curve."""

    answers: int
    anchors: int
    tau_ap: float
    rmse: float


class BaseSimulation(ABC, Generic[S, M]):
    """A session or a sorter, the scenario that answers it, and its learning curve so far."""

    _SESSION: type[S]
    _MARK: type[M]
    _crowd: list[tuple[str | None, Any]]  # each participant, and their oracle

    def __init__(self, scenario: Scenario, session: S, curve: list[M]) -> None:
        self.scenario, self.session, self.curve = scenario, session, curve

    @classmethod
    def features_of(cls, scenario: Scenario) -> Floats | None:
        return scenario.feature_rows()

    @classmethod
    def start(cls, scenario: Scenario, **settings: Any) -> Self:
        first, features = scenario.n - scenario.late, cls.features_of(scenario)
        features = None if features is None else features[:first]
        return cls(
            scenario, cls._SESSION(first, seed=scenario.seed, features=features, **settings), []
        )

    @classmethod
    def resume(cls, engine: Engine) -> Self:
        session = wrap(cls._SESSION, engine)
        try:
            scenario = Scenario(**session.metadata["scenario"])
            curve = [cls._MARK(*mark) for mark in session.metadata["curve"]]
        except (KeyError, TypeError):
            raise InputError("this snapshot is of a session, but not of a simulation") from None
        return cls(scenario, session, curve)

    def snapshot(self) -> bytes:
        ours = {"scenario": self.scenario._asdict(), "curve": self.curve}
        self.session.configure(metadata=self.session.metadata | ours)
        return self.session.snapshot()

    @abstractmethod
    def measure(self) -> M: ...

    def steps(self) -> Iterator[M | None]:
        """Answer until the session stops. After each answer or wave, yield the new mark or None."""
        return self._steps_by_wave() if self.scenario.waves else self._steps_by_answer()

    @abstractmethod
    def _steps_by_answer(self) -> Iterator[M | None]: ...

    def _steps_by_wave(self) -> Iterator[M]:
        """Lists are made as for `frft questions`. Each wave has its share of any guessers."""
        engine, total = self.session._engine, self.scenario.waves  # noqa: SLF001
        quota = self.scenario.quota
        for wave in range(waves.count(engine), total):
            people = self._crowd[wave::total]
            waves.check(engine, len(people), quota)
            planned = waves.plan(engine, len(people) * waves.fitted_share(engine, quota))
            if planned is None:
                return
            lists = waves.lists_of(engine, planned, len(people), quota)
            engine.transaction(_answer_lists, engine, lists, people)
            self.curve.append(self.measure())
            yield self.curve[-1]

    def _ask(self, participant: str | None) -> Any:
        """The next question. Late items are added at half the budget, or at an earlier stop."""
        session, present = self.session, len(self.session.items)
        if late := range(present, self.scenario.n):
            progress = session.progress
            is_early = progress.budget is None or progress.answers < progress.budget // 2
            if is_early and (question := session.ask(participant=participant)):
                return question
            features = self.features_of(self.scenario)
            session.add(late, features=None if features is None else features[present:])
        return session.ask(participant=participant)


class Simulation(BaseSimulation[Session, Mark]):
    """A simulated session of a map."""

    _SESSION, _MARK = Session, Mark

    def __init__(self, scenario: Scenario, session: Session, curve: list[Mark]) -> None:
        super().__init__(scenario, session, curve)
        self.truth = scenario.truth()
        self._kind = kind = map_kind(session.answers())
        oracle = partial(Oracle, self.truth, question=kind.name, picks=kind.picks)
        self._crowd = [*crowd(scenario, oracle, kind.outcomes, session.progress.answers).items()]

    def _steps_by_answer(self) -> Iterator[Mark | None]:
        session, head = self.session, None
        by_anchors = registry.named(self._kind.name, session.strategy).plans_sorts
        for answers in count(session.progress.answers):
            participant, oracle = self._crowd[answers % len(self._crowd)]
            question, mark = self._ask(participant), None
            # A new head means that an anchor has ended, and that the session has fitted a map.
            if by_anchors and (question is None or question.head != head):
                mark = self._mark_anchor(is_planned=question is not None)
            if question is None:
                yield from [mark] if mark else []
                return
            head = question.head
            shown = question.options if head is None else (head, *question.options)
            session.tell(question.id, oracle(*shown))
            yield mark if by_anchors else self._mark_growth(answers + 1)

    def _mark_anchor(self, is_planned: bool) -> Mark | None:
        if len(self.session.progress.anchors) == (self.curve[-1].anchors if self.curve else 0):
            return None
        # With exact answers, `embedding` would only repeat the fit that the plan made.
        planned = self.session._engine.memory.points  # noqa: SLF001
        self.curve.append(self.measure(planned if is_planned and self._is_exact() else None))
        return self.curve[-1]

    def _is_exact(self) -> bool:
        """Is there a map that satisfies every answer?"""
        truth = self.truth
        has_room = not isinstance(truth, Dissimilarities) and truth.shape[1] <= self.session.dim
        return has_room and self.scenario.is_exact

    def _mark_growth(self, answers: int) -> Mark | None:
        """For a strategy without anchors: add a mark once the answers have grown enough."""
        last = self.curve[-1].answers if self.curve else 0
        n = self.scenario.n if self.scenario.features is None else min(self.scenario.n, 50)
        if answers < max(MARK_GROWTH * last, last + 3 * n / self._kind.worth):
            return None
        self.curve.append(self.measure())
        return self.curve[-1]

    def measure(self, points: Floats | None = None) -> Mark:
        """Measure `points`, or else the session's embedding, against the truth."""
        progress = self.session.progress
        if self.curve and self.curve[-1].answers == progress.answers:
            return self.curve[-1]
        points = self.session.embedding() if points is None else points
        truth = _of_the_first(len(points), self.truth)
        return Mark(
            progress.answers,
            len(progress.anchors),
            mean_tau_ap(truth, points, heads=MEASURED_HEADS),
            distance_rmse(truth, points, heads=MEASURED_HEADS),
        )

    def summary(self) -> dict[str, Any]:
        progress, last = self.session.progress, self.measure()
        held, estimate = progress.holdout_accuracy, progress.estimated_tau_ap
        if self.scenario.waves:  # the last plan is a whole wave behind
            fit = self.session.fit()
            held, estimate = fit.holdout_accuracy, fit.estimated_tau_ap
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
            "estimated_tau_ap": estimate,
            "holdout_accuracy": held and asdict(held),
            "anchors": [
                dict(zip(("item", "sort", "questions", "disorder"), anchor, strict=True))
                for anchor in zip(*per_anchor, strict=True)
            ],
            "curve": [mark._asdict() for mark in dict.fromkeys([*self.curve, last])],
        }


def _answer_lists(
    engine: Engine, lists: list[list[Asked]], people: list[tuple[str | None, Any]]
) -> None:
    """Ask a wave, and import each participant's answers to their list."""
    kind, submissions = engine.kind, []
    for questions, (participant, oracle) in zip(lists, people, strict=True):
        replies = []
        for asked in questions:
            choice = kind.choice(kind.picked(asked.shown, oracle(*asked.shown)))
            replies.append(Reply(len(engine.questions), asked.shown, choice, None))
            engine.pose(asked)
        submissions.append(Submission(participant, True, (), replies))
    imports.take(engine, submissions, [])


def _of_the_first(n: int, truth: Floats | Dissimilarities) -> Floats | Dissimilarities:
    if n == len(truth):
        return truth
    if isinstance(truth, Dissimilarities):
        return Dissimilarities(np.asarray(truth)[:n, :n])
    return truth[:n]
