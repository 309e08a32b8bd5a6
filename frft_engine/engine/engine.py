"""The calls of a session, each as one transaction.

A writer takes the store's lock, catches up on what others have written, decides, and appends. Plans
take seconds, so they are made outside every lock, and dropped if an event has outdated them.
"""

import math
import threading
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

from frft_engine import streams
from frft_engine.answers import FIT
from frft_engine.engine import answering, dealing, erasure, evidence, jobs
from frft_engine.engine import events as ev
from frft_engine.engine.log import Record
from frft_engine.engine.state import State
from frft_engine.engine.store import Position, Store
from frft_engine.errors import AnswerError, FrftError, InputError, NoisyAnswersWarning, NotReady
from frft_engine.settings import SEED
from frft_engine.strategies import registry
from frft_engine.strategies.protocol import BUDGET_SPENT, EXHAUSTED, Evidence, Plan, Stop

Lease = tuple[int, ev.Asked]  # an open question, after its id

OUTDATING = ev.Planned, ev.Withdrawn, ev.Configured  # events after which a plan under way is stale


class View(NamedTuple):
    """All that a strategy works from. It is frozen, and can be sent to another process."""

    evidence: Evidence
    memory: Any
    step: int
    epoch: int

    def plan(self, wanted: int) -> Plan | Stop:
        settings = self.evidence.settings
        rng = streams.plan(settings[SEED], self.step)
        return registry.strategy_of(settings).plan(self.evidence, self.memory, rng, wanted)

    def estimate(self) -> Any:
        settings = self.evidence.settings
        rng = streams.plan(settings[SEED], self.step)
        return registry.strategy_of(settings).estimate(self.evidence, self.memory, rng)


class Engine:
    """It speaks of items by index. Any thread may call it, and may read `state` under `lock`."""

    def __init__(self, record: Record, store: Store | None = None, generation: int = 0) -> None:
        self.lock = threading.RLock()
        self.ran_dry = False  # has someone gone without a planned question since the last plan?
        self._planning = threading.Lock()  # so that threads do not all make the same plan
        self._store, self._generation = store, generation
        self._first_settings = record.settings
        self._epoch, self._in_transaction = 0, False
        self._load(record)

    def _load(self, record: Record) -> None:
        self.state = State(record.settings, record.log)
        self.memory = record.memory or self.state.strategy.memory()
        self._epoch += 1

    def record(self) -> Record:
        with self.lock:
            return Record(self._first_settings, self.state.log.copy(), self.memory)

    def now(self) -> int | None:
        """Only a stored session keeps times, so that one in memory follows from its calls."""
        return time.time_ns() // 10**6 if self._store else None

    def close(self) -> None:
        with self.lock:
            if self._store:
                self._store.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """What is appended inside is stored in one commit, or else is undone in memory too.

        So nobody sees the effect of an event that is not on disk, provided that results are
        handed out only after the outermost transaction has ended.
        """
        with self.lock:
            if self._in_transaction:
                yield
                return
            with self._store.lock() if self._store else nullcontext():
                start, memory = self._catch_up(), self.memory
                try:
                    self._in_transaction = True
                    yield
                    if self._store and len(self.state.log) > start.length:
                        events = list(self.state.log.events(start.length))
                        new_memory = None if self.memory is memory else self.memory
                        self._store.append(start, events, new_memory)
                    self.state.commit()
                except BaseException as error:
                    self._roll_back(start.length, memory, error)
                    raise
                finally:
                    self._in_transaction = False

    def _catch_up(self) -> Position:
        position = Position(self._generation, len(self.state.log))
        news = self._store.read(position) if self._store else None
        if news is None:
            return position
        if news.start != position:
            self._load(Record(self._first_settings, news.log, news.memory))
            self._generation = news.start.generation
        else:
            try:
                self._apply(*news.log.events())
            except BaseException as error:
                self._roll_back(position.length, self.memory, error)
                raise
            self.state.commit()
            self.memory = news.memory or self.memory
        return Position(self._generation, len(self.state.log))

    def _roll_back(self, length: int, memory: Any, cause: BaseException) -> None:
        if len(self.state.log) == length:
            return
        self._epoch += 1
        if isinstance(cause, FrftError):
            self.state.roll_back(length)
            self.memory = memory
        else:  # Ctrl-C or a fault, either of which can land in the middle of an event
            self.state.log.truncate(length)
            self._load(Record(self._first_settings, self.state.log, memory))

    def append(self, *events: ev.Event) -> None:
        """Inside a transaction."""
        assert self._in_transaction
        if events and self._store:
            self._store.check_writable()
        self._apply(*events)

    def _apply(self, *events: ev.Event) -> None:
        for event in events:
            self.state.apply(event)
            if isinstance(event, OUTDATING):
                self._epoch += 1

    def pose(self, question: ev.Asked) -> None:
        now = self.now()
        self.append(question if now == question.time else question._replace(time=now))

    def view(self, asker: str | None = None) -> View:
        with self.lock:
            step = self.state.log.count(ev.Planned)
            return View(evidence.evidence(self.state, asker), self.memory, step, self._epoch)

    def accept(self, view: View, outcome: Plan | Stop) -> bool:
        """Log what was planned from this view, unless an event has outdated it."""
        with self.transaction():
            if view.epoch != self._epoch:
                return False
            self.ran_dry = False
            if isinstance(outcome, Plan):
                self.append(jobs.planned(outcome.work))
                self.memory = outcome.memory
            elif not self.state.stop or self.state.stop.reason != outcome.reason:
                self.append(ev.Stopped(*outcome))
            return True

    def ask(self, participant: str | None, count: int) -> list[Lease]:
        """Up to `count` open questions of this participant, oldest first; none once stopped."""
        with self.transaction():
            if not self._deal(participant, count):
                return self._held(participant, count)
        with self._planning:
            while True:
                with self.transaction():
                    if not (short := self._deal(participant, count)):
                        return self._held(participant, count)
                    view = self.view(participant)
                outcome = view.plan(short)
                with self.transaction():
                    accepted = self.accept(view, outcome)
                    if accepted and isinstance(outcome, Stop):
                        return self._held(participant, count, stopped=True)
                if accepted and isinstance(outcome, Plan) and outcome.warning:
                    warnings.warn(outcome.warning, NoisyAnswersWarning, stacklevel=3)

    def ask_at_once(self, participant: str) -> Lease | None:
        """As `ask`, for where a `Planner` makes the plans."""
        with self.transaction():
            stopped = False
            if self._deal(participant, 1) and not self.state.strategy.waits:
                stopped = not self._fill_in(participant)
            return next(iter(self._held(participant, 1, stopped)), None)

    def _deal(self, participant: str | None, count: int) -> int:
        """Hand out what is planned. Returns how many more questions a new plan should bring."""
        state = self.state
        if state.stopped_for_all or dealing.is_turned_away(state, participant):
            return 0
        for short in range(count - len(state.leases.held_by(participant)), 0, -1):
            if state.budget_left < 1:
                break
            if (planned := dealing.planned_question(state, participant)) is None:
                return 0 if state.jobs.unfinished_sorts() else short
            self.pose(dealing.held_out_question(state, participant) or planned)
        return 0

    def _fill_in(self, participant: str) -> bool:
        """A random question is worth less than a planned one, but more than a wait."""
        question = dealing.held_out_question(self.state, participant)
        question = question or dealing.random_question(self.state, participant, FIT)
        if question:
            self.pose(question)
        elif not self.state.stop:
            self.append(ev.Stopped(EXHAUSTED))
        self.ran_dry = question is not None
        return question is not None

    def _held(self, participant: str | None, count: int, stopped: bool = False) -> list[Lease]:
        state = self.state
        held = state.leases.held_by(participant)[:count]
        if state.stop_reason == BUDGET_SPENT:
            return []
        if held or stopped or state.stopped_for_all or dealing.is_turned_away(state, participant):
            return [(question, state.leases.open[question]) for question in held]
        raise NotReady(
            "others hold every question there is for now; ask again, or release one of "
            "open_questions() if its holder has gone"
        )

    def tell(self, answer: ev.Answered, quota: float = math.inf) -> None:
        """`quota` is the most answers that may count for this participant."""
        with self.transaction():
            now = self.now()
            answer = answer if now == answer.time else answer._replace(time=now)
            self.append(*answering.tell(self.state, answer, quota))

    def release(self, question: int) -> None:
        with self.transaction():
            self.append(*answering.release(self.state, question))

    def skip(self, question: int) -> None:
        with self.transaction():
            self.append(*answering.skip(self.state, question))

    def undo(self, participant: str | None) -> Lease:
        """Withdraw their last answer that counts, and ask its question again."""
        with self.transaction():
            state, leases = self.state, self.state.leases
            if not (answered := leases.answered_by(participant)):
                raise AnswerError("there is no answer to undo")
            asked = leases.asked(answered[-1])
            sorting = state.sorting_of(asked)
            holders = dealing.holders(state, sorting) if sorting else []
            stale = leases.held_by(participant)
            self.append(*map(ev.Released, stale), ev.Withdrawn(answered[-1]))
            if dealing.waits_on(state, asked):
                self.append(*(ev.Released(other) for other in holders if other not in stale))
            else:  # its job went by someone else's answer, or has gone further back
                asked = asked._replace(job=None)
            self.pose(asked._replace(participant=participant))
            return len(leases) - 1, leases.open[len(leases) - 1]

    def configure(self, changes: Mapping[str, object]) -> None:
        with self.transaction():
            settings = self.state.settings
            declared = registry.declared(settings.question)
            changeable = [name for name, setting in declared.items() if not setting.fixed]
            if refused := changes.keys() - set(changeable):
                raise InputError(
                    f"{min(refused)} cannot be changed; these can: {', '.join(changeable)}"
                )
            values = registry.in_use(settings.question, settings.strategy, changes)
            registry.check_change(settings, values)
            self.append(ev.Configured(values))

    def erase(self, participant: str) -> int:
        """The one exception to appending. Returns how many answers had to stay, anonymously."""
        with self.lock:
            assert not self._in_transaction
            with self._store.lock() if self._store else nullcontext():
                position = self._catch_up()
                known = erasure.mentions(self.state.log, participant)
                if known:
                    log, kept = erasure.without(self.state, participant)
                    if self._store:
                        self._store.replace(position, log)
                    self._load(Record(self._first_settings, log))  # the memory came from them too
                    self._generation += 1
            if self._store:  # in either case, since this step may have failed the last time
                self._store.scrub()
        if not known:
            raise InputError(f"there is no participant {participant!r} here; nobody was erased")
        return kept
