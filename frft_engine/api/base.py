"""What `Session` and `Sorter` share: named items and checked arguments, over an engine."""

import copy
import inspect
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

from frft_engine import checks
from frft_engine.answers import Answers
from frft_engine.api.given_features import GivenFeatures, table_of
from frft_engine.api.importing import imported
from frft_engine.api.values import OpenQuestion
from frft_engine.engine import erasure, evidence
from frft_engine.engine import events as ev
from frft_engine.engine.engine import Engine
from frft_engine.engine.log import Log, Record
from frft_engine.engine.roster import Roster, checked_names, described
from frft_engine.errors import AnswerError, InputError, StorageError
from frft_engine.features import checked
from frft_engine.questions import kind_of
from frft_engine.questions.kind import Kind
from frft_engine.questions.pair import PAIR
from frft_engine.settings import EXCLUDED, METADATA, SEED, Item
from frft_engine.storage import snapshot, study_file
from frft_engine.strategies import registry

Q = TypeVar("Q")
Face = TypeVar("Face", bound="BaseSession[Any]")
Items = int | Iterable[str] | Iterable[int]

MAX_BATCH = 100_000


def new_record(
    question: str,
    items: Items,
    strategy: str,
    options: Mapping[str, object],
    answers: Iterable[Sequence[Any]] | None = None,
    features: GivenFeatures | None = None,
) -> Record:
    kind = kind_of(question, options)
    settings = registry.settings_for(checked_names(items, kind.width), question, strategy, options)
    registry.check_workable(settings)
    registry.warn_of_unused(question, [strategy], options, stacklevel=3)
    events = [] if answers is None else imported(answers, Roster(settings.items), kind)
    if features is not None:
        registry.require_flexible(settings, "use features")
        events.append(described(checked(table_of(features), settings.items)))
    return Record(settings, Log.of(events))


def documenting_settings(question: str) -> Callable[[type[Face]], type[Face]]:
    """Ends a class's docstring with its settings and reasons to stop, as they are declared."""

    def document(face: type[Face]) -> type[Face]:
        face.__doc__ = f"{inspect.cleandoc(face.__doc__ or '')}\n\n{registry.describe(question)}"
        return face

    return document


def wrap(face: type[Face], engine: Engine) -> Face:
    """A `Session` or a `Sorter` over an engine that exists already."""
    session = face.__new__(face)
    BaseSession.__init__(session, engine)
    return session


class BaseSession(Generic[Q]):
    _KINDS: ClassVar[tuple[str, ...]]  # of question

    @staticmethod
    def _posed(kind: Kind, question_id: int, items: list[Item]) -> Q:
        raise NotImplementedError

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        if (kind := engine.state.kind).name not in self._KINDS:
            engine.close()
            right = "Sorter" if kind is PAIR else "Session"
            raise StorageError(f"this was saved by a {right}; open it with fe.{right}")

    @classmethod
    def restore(cls, data: bytes) -> Self:
        """A class method: go on from the bytes that `snapshot` returned."""
        return wrap(cls, snapshot.decode(data))

    @classmethod
    def create(cls, path: str | os.PathLike[str], items: Items, **options: Any) -> Self:
        """A class method: start in a new study file. Every call is on disk when it returns.

        >>> with fe.Sorter.create("fruit.frft", ["pear", "fig", "lime"]) as sorter:
        ...     q = sorter.ask()
        ...     sorter.tell(q.id, q.left)
        >>> with fe.Sorter.open("fruit.frft") as sorter:
        ...     sorter.progress.answers
        1
        """
        constructor: Callable[..., Self] = cls
        session = constructor(items, **options)
        session._engine = study_file.create(Path(path), session._engine.record())  # noqa: SLF001
        return session

    @classmethod
    def open(cls, path: str | os.PathLike[str], *, readonly: bool = False) -> Self:
        """A class method: go on from a study file.

        It has one writer at a time. A reader may open it too, and sees no later answers.
        """
        return wrap(cls, study_file.load(Path(path), readonly=readonly))

    def close(self) -> None:
        """Let go of the study file, if there is one. Nothing is lost without this call."""
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def snapshot(self) -> bytes:
        """The whole state as msgpack bytes. Any moment will do, the middle of a sort too.

        Pickling stores the same bytes. What comes back is a copy in memory, with no study file.
        """
        return snapshot.encode(self._engine.record())

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_engine": self.snapshot()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _engine=snapshot.decode(state["_engine"]))

    def ask(self, *, participant: str | None = None) -> Q | None:
        """The next question, and the same one until it is answered; None if nothing remains.

        Raises `NotReady` while other participants hold the only questions there are.
        """
        held = self._engine.ask(_name(participant), 1)
        return self._question(*held[0]) if held else None

    def ask_many(self, count: int, *, participant: str | None = None) -> list[Q]:
        """Up to `count` questions, the open ones first, to answer in any order.

        `frft` and the plain sorts have only one at a time.
        """
        count = checks.whole_number("count", count, 1, MAX_BATCH)
        return [self._question(*lease) for lease in self._engine.ask(_name(participant), count)]

    def tell(
        self,
        question_id: int,
        winner: Item | Sequence[Item],
        *,
        participant: str | None = None,
        response_time: float | None = None,
    ) -> None:
        """Say which option wins: the one closer to the head, or in a sorter the one to go first.

        For odd-one-out it is the odd one, and for a pick a list of the picks, the closest first.
        The same answer twice counts once. `response_time` is in seconds.
        """
        milliseconds = None
        if response_time is not None:
            limit = checks.MAX_RESPONSE_SECONDS
            milliseconds = round(
                1000 * checks.real_number("response_time", response_time, 0, limit)
            )
        with self._engine.lock:
            state, question = self._engine.state, self._known(question_id)
            names = state.roster.named(state.leases.asked(question).shown)
            try:
                choice = state.kind.choice(names, winner)
            except ValueError as error:
                raise AnswerError(f"question {question}: {error}") from None
            self._engine.tell(ev.Answered(question, choice, _name(participant), milliseconds))
        self._engine.reconsider()

    def undo(self, *, participant: str | None = None) -> Q:
        """Withdraw the participant's last answer. Returns its question, open under a new id.

        >>> sorter = fe.Sorter(["pear", "fig"])
        >>> sorter.tell(sorter.ask().id, "pear")
        >>> sorter.tell(sorter.undo().id, "fig")
        >>> sorter.order()
        ['fig', 'pear']
        """
        return self._question(*self._engine.undo(_name(participant)))

    def release(self, question_id: int) -> None:
        """Let an open question be offered again.

        If its answer does come, it is still kept. It counts too, unless that would count its
        participant twice on this question or pass the budget; it then has the role "surplus".
        """
        self._engine.release(self._known(question_id))

    def skip(self, question_id: int) -> None:
        """Give up a question for good. Not for `frft` or a plain sort, which need every answer."""
        self._engine.skip(self._known(question_id))

    def open_questions(self) -> list[OpenQuestion]:
        """Who holds what, and since when; oldest first.

        After a restore, release those of participants who have gone:

        >>> session = fe.Session(10)
        >>> _ = session.ask(participant="gone")
        >>> session = fe.Session.restore(session.snapshot())
        >>> for held in session.open_questions():
        ...     session.release(held.id)
        >>> session.ask(participant="here").id
        1
        """
        with self._engine.lock:
            leases = sorted(self._engine.state.leases.open.items())
        return [
            OpenQuestion(
                id=question,
                question=self._question(question, asked),
                participant=asked.participant,
                since=None if asked.time is None else asked.time / 1000,
            )
            for question, asked in leases
        ]

    def configure(self, **changes: Any) -> None:
        """Change settings that are not fixed. If it had stopped, it goes on where they allow it.

        >>> sorter = fe.Sorter(10, budget=5)
        >>> sorter.run(min)
        >>> sorter.stop_reason
        'budget'
        >>> sorter.configure(budget=None)
        >>> sorter.run(min)
        >>> sorter.stop_reason
        'sorted'
        """
        with self._engine.lock:
            before = set(self.excluded)
            self._engine.configure(changes)
            log = self._engine.state.log
            strangers = [
                p for p in self.excluded if p not in before and not erasure.took_part(log, p)
            ]
        registry.warn_of_unused(self._engine.state.kind.name, [self.strategy], changes)
        if strangers:
            warnings.warn(f"{strangers[0]!r} is excluded, but has not taken part", stacklevel=2)

    def erase(self, participant: str) -> int:
        """Remove a participant and their answers for good, from the study file too.

        `frft` and the plain sorts cannot be replayed without their answers, so those stay, with no
        id and no times. Returns how many did. Raises `InputError` if there is no such participant.
        """
        return self._engine.erase(checks.participant(participant))

    def answers(self) -> Answers:
        """Every answer that was not undone: imported, held-out and excluded ones too."""
        with self._engine.lock:
            return evidence.answers(self._engine.state)

    @property
    def stop_reason(self) -> str | None:
        """Why it has stopped, or None. The end of the work shows once `ask` has returned None."""
        with self._engine.lock:
            return self._engine.state.stop_reason

    @property
    def items(self) -> tuple[Any, ...]:
        """The items' names, in the order that they were given."""
        return self._engine.state.roster.names

    @property
    def strategy(self) -> str:
        """The strategy's name."""
        return self._engine.state.settings.strategy

    @property
    def seed(self) -> int:
        """The seed that it was started with."""
        return self._engine.state.settings[SEED]

    @property
    def excluded(self) -> tuple[str, ...]:
        """The participants whose answers are not used."""
        return self._engine.state.settings[EXCLUDED]

    @property
    def metadata(self) -> dict[str, Any]:
        """A copy of your metadata. Change it with `configure`."""
        return copy.deepcopy(self._engine.state.settings[METADATA])

    def _describe(self, *details: str) -> str:
        answers, status = self._engine.state.leases.answered, self.stop_reason or "running"
        parts = f"{len(self.items)} items", *details, self.strategy, f"{answers} answers", status
        return f"<{type(self).__name__}: {', '.join(parts)}>"

    def _known(self, question_id: int) -> int:
        is_whole = isinstance(question_id, (int, Integral)) and not isinstance(question_id, bool)
        if not is_whole or not 0 <= question_id < len(self._engine.state.leases):
            raise AnswerError(f"no question has the id {checks.quoted(question_id)}")
        return int(question_id)

    def _question(self, question_id: int, asked: ev.Asked) -> Q:
        state = self._engine.state
        return self._posed(state.kind, question_id, state.roster.named(asked.shown))


def _name(participant: object) -> str | None:
    if participant is None:
        return None
    if (name := checks.participant(participant)) in erasure.ALIASES:
        raise InputError(f"{name} cannot be a participant's id")
    return name
