"""What `Session` and `Sorter` share: named items and checked arguments, over an engine."""

import asyncio
import copy
import inspect
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

from frft_engine.answers.kinds import kind_of
from frft_engine.answers.kinds.ordering import Ordering, Tie
from frft_engine.answers.read.request import Columns, Request
from frft_engine.answers.table import Answers
from frft_engine.api import importing
from frft_engine.api.features import GivenFeatures, table_of
from frft_engine.api.inputs import about_the_roster, refuse_misread
from frft_engine.api.judging import calls
from frft_engine.api.judging.calls import FIRST_WAIT, Limits
from frft_engine.api.judging.runner import Runner
from frft_engine.api.values import OpenQuestion, question_of
from frft_engine.common import checks
from frft_engine.common.checks import MAX_RESPONSE_SECONDS
from frft_engine.common.errors import AnswerError, InputError, StorageError
from frft_engine.common.settings import EXCLUDED, METADATA, SEED, Item
from frft_engine.engine import erasure, imports
from frft_engine.engine import events as ev
from frft_engine.engine.engine import Engine
from frft_engine.engine.log import Log, Record
from frft_engine.engine.roster import Roster, checked_names, described
from frft_engine.engine.state import State
from frft_engine.models.features import checked
from frft_engine.sorts.protocol import SortFunction
from frft_engine.sorts.registry import NEWEST, SORTS
from frft_engine.storage import homes, snapshot
from frft_engine.strategies import registry

Q = TypeVar("Q")
S = TypeVar("S", bound="BaseSession[Any]")
Items = int | Iterable[str] | Iterable[int]
Reply = Item | Sequence[Item] | Tie

MAX_BATCH = 100_000


def new_record(
    question: str,
    items: Items,
    strategy: str,
    options: Mapping[str, object],
    answers: Iterable[Sequence[Any]] | None = None,
    features: GivenFeatures | None = None,
) -> Record:
    """The record of a new session, with its settings checked and its earlier answers logged."""
    kind = kind_of(question, options)
    names = checked_names(items, 2 if isinstance(kind, Ordering) else kind.width)
    if len(names) < kind.width:
        raise InputError(
            f"a question shows {kind.width} items, and there are {len(names)}; lower options"
        )
    settings = registry.settings_for(names, question, strategy, options)
    registry.check_workable(settings)
    registry.refuse_unused(question, [strategy], options)
    if answers is not None and isinstance(kind, Ordering):
        registry.require_flexible(settings, "start from earlier answers")
    events = []
    if answers is not None:
        refuse_misread(earlier := about_the_roster(answers, Roster(settings.items), kind))
        events = imports.events_of(earlier)
    if features is not None:
        registry.require_flexible(settings, "use features")
        events.append(described(checked(table_of(features), settings.items)))
    return Record(settings, Log.of(events))


def documenting_settings(question: str) -> Callable[[type[S]], type[S]]:
    """Ends a class's docstring with its settings and reasons to stop, as they are declared."""

    def document(cls: type[S]) -> type[S]:
        cls.__doc__ = f"{inspect.cleandoc(cls.__doc__ or '')}\n\n{registry.describe(question)}"
        return cls

    return document


def wrap(cls: type[S], engine: Engine) -> S:
    """A `Session` or a `Sorter` over an engine that exists already."""
    session = cls.__new__(cls)
    BaseSession.__init__(session, engine)
    return session


class BaseSession(Generic[Q]):
    """The calls that `Session` and `Sorter` share. `Q` is the type of their questions."""

    _KINDS: ClassVar[tuple[str, ...]]  # the kinds of question that the class asks

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        if (kind := engine.kind).name not in self._KINDS:
            engine.close()
            right = "Sorter" if isinstance(kind, Ordering) else "Session"
            raise StorageError(f"this was saved by a {right}; open it with fe.{right}")

    @classmethod
    def restore(
        cls, data: bytes, *, strategy: SortFunction | None = None, sort: SortFunction | None = None
    ) -> Self:
        """A class method: go on from the bytes that `snapshot` returned.

        A [sort of your own](own-sorts.md) is not stored. Give it again, as `strategy` or `sort`.
        """
        return wrap(cls, snapshot.decode(data))._with_sort(strategy or sort)  # noqa: SLF001

    @classmethod
    def create(
        cls,
        path: str | os.PathLike[str],
        items: Items,
        *,
        shared: bool = False,
        name: str | None = None,
        **options: Any,
    ) -> Self:
        """A class method: start a new study. Every call is on disk when it returns.

        `path`, `shared` and `name` are as in `open`, and the options are the class's own.

        >>> with fe.Sorter.create("fruit.frft", ["pear", "fig", "lime"]) as sorter:
        ...     q = sorter.ask()
        ...     sorter.tell(q.id, q.left)
        >>> with fe.Sorter.open("fruit.frft") as sorter:
        ...     sorter.progress.answers
        1
        """
        constructor: Callable[..., Self] = cls
        [home] = homes.homes_of(path, name=name)
        session = constructor(items, **options)
        in_memory = session._engine  # noqa: SLF001
        session._engine = homes.create(home, in_memory.record(), shared=shared)  # noqa: SLF001
        return session._with_sort(in_memory.own_sort)  # noqa: SLF001

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str],
        *,
        readonly: bool = False,
        shared: bool = False,
        name: str | None = None,
        strategy: SortFunction | None = None,
        sort: SortFunction | None = None,
    ) -> Self:
        """A class method: go on with a study. See [many processes](apps.md).

        Args:
            path: A study file, or the `postgresql://` address of a database.
            readonly: Read it as it is now, beside any writers, and see no later answers.
            shared: Let any number of processes write to the file, if all say so. Each call then
                sees what the others have done. A study in a database is always shared.
            name: Which of a database's studies. The address may end in `?name=` instead.
            strategy: With `sort`, as in `restore`.
        """
        [home] = homes.homes_of(path, name=name)
        session = wrap(cls, homes.load(home, readonly=readonly, shared=shared))
        return session if readonly else session._with_sort(strategy or sort)  # noqa: SLF001

    def _with_sort(self, given: SortFunction | None) -> Self:
        """This session, running the given function; or closed, if that is of no use to it."""
        settings = self._engine.settings
        ours = settings.strategy, settings.values.get("sort")
        if given is None or any(SORTS[NEWEST[name]] is given for name in ours if name in NEWEST):
            return self
        try:
            self._engine.use_sort(given)
        except BaseException:
            self.close()
            raise
        return self

    def close(self) -> None:
        """Close the stored study, if there is one. Nothing is lost without this call."""
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def snapshot(self) -> bytes:
        """The whole state as msgpack bytes. It can be taken at any moment, even during a sort.

        Restoring gives a copy in memory, with no study file. Pickling stores the same bytes, so a
        session that has a study refuses it: the copy would take answers, and store none.
        """
        with self._engine.current():
            record = self._engine.record()
        return snapshot.encode(record)

    def __getstate__(self) -> dict[str, Any]:
        if self._engine.is_stored:
            raise StorageError(
                "a stored study cannot be pickled or copied, since the copy would store no "
                f"answers; call fe.{type(self).__name__}.open(..., shared=True) in each process, "
                "or take snapshot() for a copy in memory"
            )
        return vars(self) | {"_engine": self.snapshot(), "_own_sort": self._engine.own_sort}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _engine=snapshot.decode(state["_engine"]))
        self._engine.own_sort = vars(self).pop("_own_sort", None)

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
        winner: Reply,
        *,
        participant: str | None = None,
        response_time: float | None = None,
    ) -> None:
        """Say which option wins: the one closer to the head, or in a sorter the one to go first.

        For a pair it may be `TIE`. For odd-one-out it is the odd one. For a pick or a list it is a
        list of options, from the first on; and for best-worst it is [best, worst].
        The same answer twice counts once. `response_time` is in seconds.
        """
        milliseconds = None
        if response_time is not None:
            seconds = checks.real_number("response_time", response_time, 0, MAX_RESPONSE_SECONDS)
            milliseconds = round(1000 * seconds)
        with self._engine.lock:
            question, state = self._known(question_id), self._engine.state
            names = state.roster.named(state.leases.asked(question).shown)
            try:
                choice = state.kind.choice(state.kind.picked(names, winner))
            except ValueError as error:
                raise AnswerError(f"question {question}: {error}") from None
            self._engine.tell(ev.Answered(question, choice, _name(participant), milliseconds))
        self._engine.reconsider()

    def run(
        self,
        oracle: Callable[..., Reply | None],
        *,
        concurrency: int | None = None,
        max_calls: int | None = None,
        timeout: float | None = None,
        retries: int | None = None,
        backoff: float = FIRST_WAIT,
        participant: str | None = None,
        progress: bool = False,
    ) -> None:
        """Let an oracle answer until the end. See [a paid judge](judges.md).

        It is called as `oracle(head, left, right)`; for a pair as `oracle(left, right)`; for a
        pick as `oracle(head, *options)`; and else as `oracle(*options)`. It returns
        what `tell` takes, or None if it cannot tell, which skips the question. It may raise
        `RetryLater`, `DoNotRetry` or `Refused`; any other error is a failed call.

        Once a question is out of retries, its error is raised. Every answer is kept, and running
        again goes on. Runs in other threads and processes get other questions.

        Args:
            concurrency: How many calls may be out at once, each in a thread. Without this and
                `timeout`, the oracle is called in your own thread.
            max_calls: Return after so many calls, failed ones included.
            timeout: The seconds after which a call counts as failed, and no longer as out. Its
                thread cannot be stopped, so give your client a time-out too.
            retries: How often to try a question again, after an error, a time-out or an answer
                that is no option. By default 6 with `concurrency` or `timeout`, and else 0.
            backoff: The seconds to wait before a question's first retry. It doubles for each.
            participant: Whose answers these are.
            progress: Show a bar on standard error.

        >>> sorter = fe.Sorter([3, 1, 2, 5, 4])
        >>> sorter.run(min, concurrency=4, max_calls=500)
        >>> sorter.order()
        [1, 2, 3, 4, 5]
        """
        limits = Limits(concurrency, max_calls, timeout, retries, backoff)
        caller = calls.at_once if limits.is_plain else calls.in_a_thread
        runner = Runner(self._engine, self.tell, _name(participant), oracle, caller, limits)
        with runner.progress_bar(progress):
            runner.run()

    async def arun(
        self,
        oracle: Callable[..., Awaitable[Reply | None]],
        *,
        concurrency: int | None = None,
        max_calls: int | None = None,
        timeout: float | None = None,
        retries: int | None = None,
        backoff: float = FIRST_WAIT,
        participant: str | None = None,
        progress: bool = False,
    ) -> None:
        """As `run`, to be awaited, for an async oracle. Only its calls run on your event loop.

        A time-out cancels a call. Cancelling `arun` cancels those that are out, and loses no other.
        """
        limits = Limits(concurrency, max_calls, timeout, retries, backoff)
        caller = partial(calls.on_loop, asyncio.get_running_loop(), limits)
        runner = Runner(self._engine, self.tell, _name(participant), oracle, caller, limits)
        with runner.progress_bar(progress):
            await runner.run_in_a_thread()

    def import_answers(
        self,
        answers: Any,
        *,
        columns: Columns | None = None,
        choices: Sequence[str] | None = None,
        replace: bool = False,
    ) -> int:
        """Take in answers that were given elsewhere, at any time. Returns how many are new.

        A row with a `question_id` settles that question. Any other must name its items. What is
        stored already is passed over: see [waves](waves.md#answers-come-back).

        Args:
            answers: A file or a folder, a DataFrame, a list of dicts, or what `answers=` takes.
            columns: With `choices`, as in `read_answers`.
            replace: Let a participant's other answer to a question take the place of the stored.

        >>> sorter = fe.Sorter(["pear", "fig", "banana", "apple"])
        >>> rows = [
        ...     {"question_id": q.id, "participant": "model", "answer": min(q.options, key=len)}
        ...     for q in sorter.ask_many(3)
        ... ]
        >>> sorter.import_answers(rows), sorter.import_answers(rows)
        (3, 0)
        """
        request = Request.checked(columns, choices, None, None)
        return importing.import_answers(self._engine, answers, request, replace=replace).counted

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
        with self._engine.current() as state:
            leases = sorted(state.leases.open.items())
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
        self._engine.configure(changes)

    def add(self, items: Iterable[Item], *, features: GivenFeatures | None = None) -> None:
        """Take in more items, which are asked about first. For bayes and, in a map, random.

        They need features if the others have them. A retired item comes back with its own, so an
        array has rows for the new ones alone; a table by item may have rows for all.
        If it had stopped, it goes on, if its budget allows.

        >>> session = fe.Session(["ash", "birch", "elm", "fir"])
        >>> session.add(["yew"])
        >>> session.retire(["ash"])
        >>> session.items, session.retired
        (('ash', 'birch', 'elm', 'fir', 'yew'), ('ash',))
        """
        self._engine.add(_item_names(items), None if features is None else table_of(features))

    def retire(self, items: Iterable[Item]) -> None:
        """Ask no more about these items. For bayes and, in a map, random.

        They keep their answers, which still count, and their places in `items` and in the result.
        Open questions that show them are released; only `undo` can bring one back.
        """
        self._engine.retire(_item_names(items))

    @property
    def retired(self) -> tuple[Any, ...]:
        """The items that are no longer asked about."""
        roster = self._current().roster
        return tuple(roster.named(roster.retired))

    def erase(self, participant: str) -> int:
        """Remove a participant and their answers for good, from the stored study too.

        `frft` and the plain sorts cannot be replayed without their answers, so those stay, with no
        id and no times. Returns how many did. Raises `InputError` if there is no such participant.
        """
        return self._engine.erase(checks.participant(participant))

    def answers(self) -> Answers:
        """Every answer that was not undone: imported, held-out and excluded ones too."""
        return self._engine.answers()

    @property
    def stop_reason(self) -> str | None:
        """Why it has stopped, or None. The end of the work shows once `ask` has returned None."""
        with self._engine.current() as state:
            return state.stop_reason

    @property
    def items(self) -> tuple[Any, ...]:
        """The items' names, in the order that they were given."""
        return self._current().roster.names

    @property
    def strategy(self) -> str:
        """The strategy's name."""
        return self._engine.settings.strategy

    @property
    def seed(self) -> int:
        """The seed that it was started with."""
        return self._engine.settings[SEED]

    @property
    def excluded(self) -> tuple[str, ...]:
        """The participants whose answers are not used."""
        return self._current().settings[EXCLUDED]

    @property
    def metadata(self) -> dict[str, Any]:
        """A copy of your metadata. Change it with `configure`."""
        return copy.deepcopy(self._current().settings[METADATA])

    def __repr__(self) -> str:
        state = self._engine.state  # as last seen, so that no repr fails or waits on a database
        answers, status = state.leases.counts.answered, state.stop_reason or "running"
        parts = [f"{len(state.roster)} items", self.strategy, f"{answers} answers", status]
        if dim := state.settings.values.get("dim"):
            parts.insert(1, f"dim {dim}")
        return f"<{type(self).__name__}: {', '.join(parts)}>"

    def _current(self) -> State:
        with self._engine.current() as state:
            return state

    def _known(self, question_id: int) -> int:
        is_whole = isinstance(question_id, (int, Integral)) and not isinstance(question_id, bool)
        if is_whole and 0 <= question_id < len(self._engine.questions):
            return int(question_id)
        if is_whole and 0 <= question_id < len(self._current().leases):  # another process asked it
            return int(question_id)
        raise AnswerError(f"no question has the id {checks.quoted(question_id)}")

    def _question(self, question_id: int, asked: ev.Asked) -> Q:
        state = self._engine.state
        return cast(Q, question_of(state.kind, question_id, state.roster.named(asked.shown)))


def _item_names(items: object) -> tuple[Item, ...]:
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise InputError(f"items must be a list of names, not {checks.quoted(items)}")
    return checked_names(items, 0)


def _name(participant: object) -> str | None:
    if participant is None:
        return None
    if (name := checks.participant(participant)) in erasure.ALIASES:
        raise InputError(f"{name} cannot be a participant's id")
    return name
