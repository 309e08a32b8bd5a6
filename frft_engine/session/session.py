"""The public face of a session: named items, checked arguments, and a lock."""

import copy
import os
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np

from frft_engine import checks
from frft_engine.answers import Answers
from frft_engine.arrays import Floats
from frft_engine.embedding.choice import AUTO, Estimate
from frft_engine.errors import AnswerError, InputError, NoisyAnswersWarning
from frft_engine.evaluation.confidence import accuracy
from frft_engine.fits import Fit
from frft_engine.session import erasure, exchange, snapshot, study_file
from frft_engine.session import events as ev
from frft_engine.session.driver import Driver
from frft_engine.session.log import Log, Record
from frft_engine.session.values import Progress, Question
from frft_engine.settings import (
    DEFAULT_MIN_GAIN,
    DEFAULT_TOLERANCE,
    HYBRID,
    Item,
    Settings,
    checked_options,
    participant_name,
)
from frft_engine.sorts.registry import plain_name
from frft_engine.strategies import STRATEGIES
from frft_engine.strategies.protocol import ESTIMATE, POINTS, Evidence

CONFIGURABLE = (
    "budget",
    "tolerance",
    "max_anchors",
    "target",
    "min_gain",
    "holdout",
    "method",
    "excluded",
    "metadata",
)
MAX_BATCH = 100_000
MAX_RESPONSE_SECONDS = 1e9


class Session:
    """One run of a strategy: it asks questions, keeps the answers, and gives the embedding.

    It may be called from any thread. `ask` takes seconds when it has to plan, as does `embedding`.

    Args:
        items: Distinct names, all strings or all integers; or a count, for the items 0 to n - 1.
        dim: The number of dimensions of the embedding.
        strategy: "frft" for an oracle that never errs, "bayes" for people and models; or the
            baselines "random", "random_tails" and "crowd_kernel".
        seed: Decides everything random.
        budget: Stop at this many answers.
        answers: Earlier answers to start from: `Answers`, or rows of items (head, winner, loser).
        holdout: The share of questions that are random, and kept out of the fit to test it.
        method: How the embedding is fitted, as in `embed`.
        tolerance: For frft, stop once an anchor's order was guessed with less disorder than this.
        max_anchors: For frft, stop at this many anchors. The default is (dim + 1) * log2(n).
        sort: For frft. "hybrid" is mergesort until guesses are good, then splaysort.
        target: For bayes and random, stop when the estimated τ_AP reaches this.
        min_gain: For bayes and random, stop when 30% more answers add less τ_AP than this.
        metadata: Anything of your own that JSON could hold, to be stored with the session.
    """

    def __init__(
        self,
        items: int | Iterable[str] | Iterable[int],
        *,
        dim: int = 2,
        strategy: str = "frft",
        seed: int = 0,
        budget: int | None = None,
        answers: Iterable[Sequence[Any]] | None = None,
        holdout: float = 0,
        method: str = AUTO,
        tolerance: float = DEFAULT_TOLERANCE,
        max_anchors: int | None = None,
        sort: str = HYBRID,
        target: float | None = None,
        min_gain: float = DEFAULT_MIN_GAIN,
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        settings = Settings.checked(
            items,
            dim,
            checks.one_of("strategy", strategy, tuple(STRATEGIES)),
            seed=seed,
            budget=budget,
            tolerance=tolerance,
            max_anchors=max_anchors,
            sort=sort,
            holdout=holdout,
            method=method,
            target=target,
            min_gain=min_gain,
            metadata=metadata,
        )
        limit = STRATEGIES[strategy].max_items
        checks.whole_number(f"the number of items for {strategy}", settings.n, 3, limit)
        earlier = [] if answers is None else exchange.imported(answers, settings.items)
        self._attach(Log(Record(settings, earlier, {})))

    def _attach(self, log: Log) -> Self:
        self._log, self._driver, self._lock = log, Driver(log), threading.RLock()
        return self

    @classmethod
    def restore(cls, data: bytes) -> Self:
        """The session that `snapshot` returned these bytes for."""
        return cls.__new__(cls)._attach(snapshot.decode(data))

    @classmethod
    def create(
        cls,
        path: str | os.PathLike[str],
        items: int | Iterable[str] | Iterable[int],
        **options: Any,
    ) -> Self:
        """A new session in a study file, where every call is on disk when it returns."""
        record = cls(items, **options)._log.record()
        return cls.__new__(cls)._attach(study_file.create(Path(path), record))

    @classmethod
    def open(cls, path: str | os.PathLike[str], *, readonly: bool = False) -> Self:
        """The session in a study file. One writer at a time; a reader sees it as it is now."""
        return cls.__new__(cls)._attach(study_file.load(Path(path), readonly=readonly))

    def close(self) -> None:
        """Let go of the study file, if there is one. Nothing is lost without this call."""
        with self._lock:
            self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def snapshot(self) -> bytes:
        """The whole session as msgpack bytes. Any moment will do, the middle of a sort too."""
        with self._lock:
            record = self._log.record()
        return snapshot.encode(record)

    def ask(self, *, participant: str | None = None) -> Question | None:
        """The next question, and the same one until it is answered; None if nothing remains.

        Raises NotReady while other participants hold the only questions there are.
        """
        questions = self.ask_many(1, participant=participant)
        return questions[0] if questions else None

    def ask_many(self, count: int, *, participant: str | None = None) -> list[Question]:
        """Up to `count` questions, the open ones first. A sort has only one at a time."""
        count = checks.whole_number("count", count, 1, MAX_BATCH)
        with self._lock:
            with self._log.transaction():
                ids = self._driver.ask(_name(participant), count)
            if warning := self._driver.take_warning():
                warnings.warn(warning, NoisyAnswersWarning, stacklevel=2)
            return [self._question(each) for each in ids]

    def tell(
        self,
        question_id: int,
        winner: Item,
        *,
        participant: str | None = None,
        response_time: float | None = None,
    ) -> None:
        """Say which of the question's two options is closer to its head. Time is in seconds.

        The same answer twice counts once.
        """
        if response_time is not None:
            seconds = checks.real_number("response_time", response_time, 0, MAX_RESPONSE_SECONDS)
            response_time = round(1000 * seconds)
        with self._lock:
            question = self._question(self._known(question_id))
            is_item = isinstance(winner, str | Integral) and not isinstance(winner, bool)
            if not is_item or winner not in (question.left, question.right):
                raise AnswerError(
                    f"question {question.id}: winner {winner!r} is neither option "
                    f"({question.left!r}, {question.right!r})"
                )
            chose_left = bool(winner == question.left)
            self._driver.tell(
                ev.Answered(question.id, chose_left, _name(participant), response_time)
            )

    def run(self, oracle: Callable[[Any, Any, Any], Item]) -> None:
        """Answer with `oracle(head, left, right)`, which returns the closer option, until the end.

        If it raises, every earlier answer is kept, and `run` goes on from the same question.
        """
        while (question := self.ask()) is not None:
            self.tell(question.id, oracle(question.head, question.left, question.right))

    def undo(self, *, participant: str | None = None) -> Question:
        """Withdraw the participant's last answer. Returns its question, open under a new id."""
        with self._lock, self._log.transaction():
            return self._question(self._driver.undo(_name(participant)))

    def release(self, question_id: int) -> None:
        """Let an open question be offered again. If its answer does come, it is still kept."""
        with self._lock:
            self._driver.release(self._known(question_id))

    def skip(self, question_id: int) -> None:
        """Give up a question for good. A sort's questions cannot be skipped."""
        with self._lock:
            self._driver.skip(self._known(question_id))

    def configure(self, **changes: Any) -> None:
        """Change a rule for stopping, `holdout`, `method`, `metadata` or `excluded`.

        A stopped session goes on if the new settings allow it. `excluded` lists the participants
        whose answers are kept but left out of fits.
        """
        if fixed := changes.keys() - set(CONFIGURABLE):
            raise InputError(
                f"{min(fixed)} cannot be changed; these can: {', '.join(CONFIGURABLE)}"
            )
        with self._lock:
            self._log.append(ev.Configured(checked_options(changes)))

    def erase(self, participant: str) -> int:
        """Remove a participant and their answers for good, from the study file too.

        A sort cannot be replayed without its answers, so those stay, with no id and no times.
        Returns how many did.
        """
        with self._lock:
            record, kept = erasure.without(self._log.record(), participant_name(participant))
            self._log.rewrite(record)
        return kept

    def embedding(self) -> Floats:
        """Coordinates of shape (n, dim), in item order, from the answers so far."""
        return np.array(self._estimate()[0].points)

    def fit(self) -> Fit:
        """The embedding, with each item's uncertainty, the noise, and predictions."""
        found, evidence = self._estimate()
        return Fit(found, evidence.triples, self.items, evidence.held_out)

    def _estimate(self) -> tuple[Estimate, Evidence]:
        with self._lock:
            evidence, cache, rng = self._driver.view()
        return self._driver.strategy.estimate(evidence, cache, rng), evidence

    def answers(self) -> Answers:
        """Every answer that was not undone: imported, held-out and excluded ones too."""
        with self._lock:
            return exchange.exported(self._log.state)

    @property
    def progress(self) -> Progress:
        with self._lock:
            state = self._log.state
            sorts, cache = state.finished_sorts().values(), self._log.cache
            estimate = state.estimate_at_stop if state.stop else None
            if estimate is None and ESTIMATE in cache:
                estimate = float(cache[ESTIMATE][0])
            tested = None
            if POINTS in cache and state.held_out:
                tested = accuracy(
                    cache[POINTS], state.held_out.view(state.settings.excluded).triples
                )
            return Progress(
                answers=len(state.answers),
                open_questions=state.open_count,
                budget=state.settings.budget,
                estimated_tau_ap=estimate,
                holdout_accuracy=tested,
                anchors=tuple(self.items[sort.job.head] for sort in sorts),
                disorder=tuple(sort.disorder for sort in sorts),
                questions=tuple(sort.questions for sort in sorts),
                sorts=tuple(plain_name(sort.job.kind) for sort in sorts),
            )

    @property
    def stop_reason(self) -> str | None:
        """Why `ask` returns None, or None while the session is running."""
        with self._lock:
            return self._driver.stop_reason

    @property
    def items(self) -> tuple[Any, ...]:
        return self._log.state.settings.items

    @property
    def dim(self) -> int:
        return self._log.state.settings.dim

    @property
    def strategy(self) -> str:
        return self._log.state.settings.strategy

    @property
    def seed(self) -> int:
        return self._log.state.settings.seed

    @property
    def excluded(self) -> tuple[str, ...]:
        return self._log.state.settings.excluded

    @property
    def metadata(self) -> dict[str, Any]:
        return copy.deepcopy(self._log.state.settings.metadata)

    def __repr__(self) -> str:
        return (
            f"<Session: {len(self.items)} items, dim {self.dim}, {self.strategy}, "
            f"{self.progress.answers} answers, {self.stop_reason or 'running'}>"
        )

    def _known(self, question_id: int) -> int:
        is_whole = isinstance(question_id, Integral) and not isinstance(question_id, bool)
        if not is_whole or not 0 <= question_id < len(self._log.state.questions):
            raise AnswerError(f"no question has the id {question_id!r}")
        return int(question_id)

    def _question(self, question_id: int) -> Question:
        asked, items = self._log.state.questions[question_id], self.items
        return Question(question_id, items[asked.head], items[asked.left], items[asked.right])


def _name(participant: object) -> str | None:
    return None if participant is None else participant_name(participant)
