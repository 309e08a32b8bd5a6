"""The calls of a session, each as one transaction.

Plans take seconds, so they are made outside every lock, and dropped if an event has outdated them.
One thread of one process makes them at a time.
"""

import math
import time
import warnings
from collections.abc import Callable, Hashable, Mapping, Set
from dataclasses import replace
from functools import partial, wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from frft_engine.answers.kinds.base import Kind
from frft_engine.answers.table import FIT, Answers
from frft_engine.common import streams
from frft_engine.common.errors import AnswerError, InputError, NoisyAnswersWarning, NotReady
from frft_engine.common.settings import SEED, Item, Settings
from frft_engine.engine import answering, dealing, enrolment, erasure, evidence, jobs
from frft_engine.engine import events as ev
from frft_engine.engine.claims import PLANNING
from frft_engine.engine.journal import Journal
from frft_engine.engine.leases import Counts, Questions
from frft_engine.engine.log import Record
from frft_engine.engine.roster import Roster
from frft_engine.engine.state import State
from frft_engine.engine.store import Store
from frft_engine.models.features import Features
from frft_engine.strategies import registry
from frft_engine.strategies.protocol import (
    BUDGET_SPENT,
    EXHAUSTED,
    Evidence,
    Glance,
    Plan,
    Stop,
    Strategy,
)

P = ParamSpec("P")
T = TypeVar("T")
Lease = tuple[int, ev.Asked]  # an open question, after its id

PATIENCE_SECONDS = 60  # with another's plan; its maker may be frozen
POLL_SECONDS = 0.01
HELD_BY_OTHERS = (
    "others hold every question there is for now; ask again, or release one of open_questions() "
    "if its holder has gone"
)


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


class Asker(NamedTuple):
    participant: str | None = None
    avoid: Set[int] = frozenset()  # the items that they cannot be shown


def atomic(method: Callable[Concatenate["Engine", P], T]) -> Callable[Concatenate["Engine", P], T]:
    @wraps(method)
    def in_a_transaction(self: "Engine", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self.transaction(partial(method, self, *args, **kwargs))

    return in_a_transaction


class Engine(Journal):
    """It speaks of items by index."""

    def __init__(self, record: Record, store: Store | None = None, generation: int = 0) -> None:
        super().__init__(record, store, generation)
        self.ran_dry = False  # has someone gone without a planned question since the last plan?
        self.latest_asker = Asker()  # of `ask_at_once`; the next plan is made for them
        # The results of calls that failed, and may have been stored all the same.
        self._unconfirmed: dict[Hashable, Any] = {}

    # Reading. Each value is as of the last transaction or `current()` block.

    @property
    def kind(self) -> Kind:
        return self.state.kind

    @property
    def strategy(self) -> Strategy[Any, Any]:
        return self.state.strategy

    @property
    def settings(self) -> Settings:
        return self.state.settings

    @property
    def roster(self) -> Roster:
        return self.state.roster

    @property
    def questions(self) -> Questions:
        return self.state.leases

    @property
    def counts(self) -> Counts:
        return self.state.leases.counts

    @property
    def stop_reason(self) -> str | None:
        return self.state.stop_reason

    def answers(self) -> Answers:
        """Every answer that was not withdrawn, with what other processes have written."""
        with self.current() as state:
            return evidence.answers(state)

    def pose(self, question: ev.Asked) -> None:
        now = self.now()
        self.append(question if now == question.time else question._replace(time=now))

    def view(self, asker: str | None = None, avoid: Set[int] = frozenset()) -> View:
        with self.current():
            step, known = self.state.log.count(ev.Planned), evidence.evidence(self.state, asker)
            if avoid and self.state.strategy.flexible:
                # Or plans would dwell on them, as the items that least is known about.
                known = replace(known, retired=tuple(sorted({*known.retired, *avoid})))
            return View(known, self.memory, step, self.epoch)

    def glance(self) -> Glance:
        with self.current():
            return evidence.glance(self.state, lambda: self.view().evidence)

    @atomic
    def accept(self, view: View, outcome: Plan | Stop) -> bool:
        """Log what was planned from this view, unless an event has outdated it."""
        if view.epoch != self.epoch:
            return False
        self.ran_dry = False
        state = self.state
        if isinstance(outcome, Plan):
            self.append(jobs.planned(outcome.work))
            self.memory = outcome.memory
        elif not state.stop or state.stop.reason != outcome.reason or state.stop_is_in_doubt:
            self.append(ev.Stopped(outcome.reason, outcome.estimate))
            self.memory = outcome.memory or self.memory
        return True

    def reconsider(self) -> None:
        """Plan again if an answer has put a stop in doubt."""
        while self.state.stop_is_in_doubt:
            self.plan(None, 1, self.epoch)

    def plan(self, participant: str | None, wanted: int, epoch: int) -> bool:
        """Plan, unless another has since `epoch`, or does so first. Returns whether it stopped."""
        is_our_turn = self._await_turn_to_plan(epoch)
        try:
            with self.current() as state:
                if self.epoch != epoch or (state.stopped_for_all and not state.stop_is_in_doubt):
                    return False
                view = self.view(participant)
            outcome = view.plan(wanted)
            accepted = self.accept(view, outcome)
        finally:
            if is_our_turn:
                self.claims.let_go(PLANNING)
        if accepted and isinstance(outcome, Plan) and outcome.warning:
            warnings.warn(outcome.warning, NoisyAnswersWarning, stacklevel=4)
        return accepted and isinstance(outcome, Stop)

    def _await_turn_to_plan(self, epoch: int) -> bool:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.claims.take(PLANNING):
            time.sleep(POLL_SECONDS)
            with self.current():
                if self.epoch != epoch or time.monotonic() > deadline:
                    return False
        return True

    def ask(self, participant: str | None, count: int) -> list[Lease]:
        """Up to `count` open questions of this participant, oldest first; none once stopped."""
        while True:
            with self.lock:
                short, epoch = self.transaction(self.deal, participant, count), self.epoch
                if short == 0:
                    return self._held(participant, count)
            if self.plan(participant, short, epoch):
                with self.lock:
                    return self._held(participant, count, none_will_come=True)

    @atomic
    def ask_at_once(self, participant: str, avoid: Set[int] = frozenset()) -> Lease | None:
        """As `ask`, for where a `Planner` makes the plans. It shows no item to `avoid`."""
        state, none_will_come = self.state, False
        self.latest_asker = Asker(participant, avoid)
        is_short = self.deal(participant, 1, avoid) > 0
        if state.strategy.plans_sorts:  # a sort is waited for, unless they cannot help it on
            is_short = is_short and dealing.sort_shows(state, avoid)
        if is_short:
            self.fill_in(participant, avoid)
            none_will_come = state.stop is not None or bool(avoid)
        return next(iter(self._held(participant, 1, none_will_come)), None)

    def deal(self, participant: str | None, count: int, avoid: Set[int] = frozenset()) -> int:
        """Hand out what is planned. Returns how many more questions a new plan should bring."""
        state = self.state
        if state.stopped_for_all or dealing.is_turned_away(state, participant):
            return 0
        for short in range(count - len(state.leases.held_by(participant)), 0, -1):
            if state.budget_left < 1:
                break
            if (planned := dealing.planned_question(state, participant, avoid)) is None:
                waits = state.jobs.unfinished_sorts() and not dealing.sort_shows(state, avoid)
                return 0 if waits else short
            self.pose(dealing.held_out_question(state, participant, avoid) or planned)
        return 0

    def fill_in(self, participant: str | None, avoid: Set[int] = frozenset()) -> None:
        """A random question is worth less than a planned one, but more than a wait."""
        question = dealing.held_out_question(self.state, participant, avoid)
        question = question or dealing.random_question(self.state, participant, FIT, avoid)
        if question:
            self.pose(question)
        elif not (avoid or self.state.stop or self.state.strategy.repeats):  # none can be left
            self.append(ev.Stopped(EXHAUSTED))
        self.ran_dry = self.state.stop is None

    def _held(
        self, participant: str | None, count: int, none_will_come: bool = False
    ) -> list[Lease]:
        state = self.state
        held = state.leases.held_by(participant)[:count]
        if state.stop_reason == BUDGET_SPENT:
            return []
        is_over = state.stopped_for_all or dealing.is_turned_away(state, participant)
        if held or none_will_come or is_over:
            return [(question, state.leases.open[question]) for question in held]
        raise NotReady(HELD_BY_OTHERS)

    @atomic
    def tell(self, answer: ev.Answered, quota: float = math.inf) -> None:
        """`quota` is the most answers that may count for this participant."""
        now = self.now()
        answer = answer if now == answer.time else answer._replace(time=now)
        self.append(*answering.tell(self.state, answer, quota))

    @atomic
    def release(self, question: int) -> None:
        self.append(*answering.release(self.state, question))

    @atomic
    def skip(self, question: int) -> None:
        self.append(*answering.skip(self.state, question))

    def undo(self, participant: str | None) -> Lease:
        """Withdraw their last answer that counts, and ask its question again."""
        return self.once(
            ("undo", participant),
            partial(self._undo, participant),
            is_stored=lambda lease: self.state.leases.open.get(lease[0]) == lease[1],
        )

    def once(self, call: Hashable, work: Callable[[], T], is_stored: Callable[[T], bool]) -> T:
        """A transaction that must not happen twice, though it is repeated after a lost reply."""

        def unless_stored() -> T:
            if call not in self._unconfirmed or not is_stored(self._unconfirmed[call]):
                self._unconfirmed[call] = work()
            result: T = self._unconfirmed[call]
            return result

        with self.lock:
            result = self.transaction(unless_stored)
            del self._unconfirmed[call]
            return result

    def _undo(self, participant: str | None) -> Lease:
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

    @atomic
    def configure(self, changes: Mapping[str, object]) -> None:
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

    def add(self, names: tuple[Item, ...], features: Callable[[State], Features | None]) -> None:
        def work() -> Roster:
            self.append(*enrolment.add(self.state, names, features(self.state)))
            return self.state.roster

        def is_stored(then: Roster) -> bool:
            now = self.state.roster
            return (now.names, now.retired) == (then.names, then.retired)

        self.once(("add", names), work, is_stored)

    @atomic
    def retire(self, names: tuple[Item, ...]) -> None:
        self.append(*enrolment.retire(self.state, names))

    @atomic
    def bring_back(self, names: tuple[Item, ...]) -> None:
        self.append(*enrolment.bring_back(self.state, names))

    def erase(self, participant: str, *, refund: bool = True) -> int:
        """Returns how many answers had to stay, anonymously. `refund` frees their budget."""
        call = "erase", participant

        def without_them(state: State) -> dict[int, ev.Event]:
            if not erasure.mentions(state.log, participant):
                return {}
            edits, self._unconfirmed[call] = erasure.without(state, participant, refund=refund)
            return edits

        with self.lock:
            self.amend(without_them, erasure.memory_after)
            if call not in self._unconfirmed:
                raise InputError(f"there is no participant {participant!r} here; nobody was erased")
            kept: int = self._unconfirmed.pop(call)
            return kept
