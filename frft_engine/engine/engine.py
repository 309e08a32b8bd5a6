"""`Engine`: the calls of a session, each as one transaction."""

import math
import time
import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence, Set
from dataclasses import replace
from functools import partial, wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

import numpy as np

from frft_engine.answers.kinds.base import Kind
from frft_engine.answers.table import FIT, Answers
from frft_engine.common.arrays import Ints
from frft_engine.common.errors import AnswerError, InputError, NoisyAnswersWarning, NotReady
from frft_engine.common.settings import EXCLUDED, Item, Settings
from frft_engine.engine import dealing, erasure, evidence, jobs, rules, sortings
from frft_engine.engine import events as ev
from frft_engine.engine.evidence import View
from frft_engine.engine.journal import Journal
from frft_engine.engine.leases import Counts, Questions
from frft_engine.engine.log import Record
from frft_engine.engine.roster import Roster
from frft_engine.engine.sortings import BrokenSort, ChangingSorting, Code
from frft_engine.engine.state import State
from frft_engine.engine.store import PLANNING, Store
from frft_engine.models.features import Table
from frft_engine.sorts.protocol import SortFunction
from frft_engine.sorts.registry import SORTS, is_own
from frft_engine.strategies import registry, sort_jobs
from frft_engine.strategies.protocol import BUDGET_SPENT, EXHAUSTED, Plan, Stop, Strategy

P = ParamSpec("P")
T = TypeVar("T")
Lease = tuple[int, ev.Asked]  # an open question: (its id, the event)

PATIENCE_SECONDS = 60  # to wait for another thread's or process's plan, which may hang
POLL_SECONDS = 0.01
HELD_BY_OTHERS = (
    "others hold every question there is for now; ask again, or release one of open_questions() "
    "if its holder has gone"
)


class Asker(NamedTuple):
    participant: str | None = None
    avoid: Set[int] = frozenset()  # the items that they cannot be shown


def atomic(method: Callable[Concatenate["Engine", P], T]) -> Callable[Concatenate["Engine", P], T]:
    @wraps(method)
    def in_a_transaction(self: "Engine", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self.transaction(partial(method, self, *args, **kwargs))

    return in_a_transaction


class Engine(Journal):
    """One session: it deals questions, takes answers, and logs both. Items are indexes here.

    `Session` and `Sorter` put names and checked arguments over it. A live study calls it directly.

    Invariants:
    - The state follows from the log. A call that raises leaves both as they were.
    - The log only grows, except that `erase` replaces events and so starts a new `generation`.
    - Replay computes nothing: a plan is logged when it is accepted. `memory` is only a cache.

    Locking:
    - Any thread may call any method. Each change is a `transaction`, which holds `lock` and the
      store's write lock, and first catches up on what other processes have written. `deal`,
      `fill_in`, `pose` and `attach` must be called inside one, and `erase` outside.
    - A property is as of the last call. Inside a transaction or a `current()` block, properties are
      up to date and agree with each other. Do not change what they return, or keep it for later.
    - A plan takes seconds, so it is made from a frozen `View` with no lock held, by whoever has the
      claim `PLANNING`. It is dropped if an event has advanced `epoch` in the meantime.

    `state` is for this package and `api/`. Other code reads the properties below.
    """

    def __init__(self, record: Record, store: Store | None = None, generation: int = 0) -> None:
        super().__init__(record, store, generation)
        self.ran_dry = False  # has someone found no planned question since the last plan?
        self.latest_asker = Asker()  # of `ask_at_once`; the next plan is made for them
        self.own_sort: SortFunction | None = None  # it is never stored: see `use_sort`
        # By call, the results of transactions that raised, but that the store may have committed.
        self._unconfirmed: dict[Hashable, Any] = {}

    # Reading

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

    @property
    def stopped_for_all(self) -> bool:
        return self.state.stopped_for_all

    @property
    def spent(self) -> int:
        return self.state.spent

    @property
    def budget_left(self) -> float:
        return self.state.budget_left

    @property
    def plans(self) -> int:
        """How often the strategy has planned or stopped."""
        return self.state.log.count(ev.Planned) + self.state.log.count(ev.Stopped)

    @property
    def revision(self) -> int:
        """A number that grows with every change, and that all processes agree on."""
        return len(self.state.log) + self.state.log.count(ev.Erased)

    @property
    def answer_times(self) -> Sequence[int | None]:
        """When each answer came, in milliseconds since 1970. Withdrawn ones are among them."""
        times: list[int | None] = self.state.log.column(ev.Answered, "time")
        return times

    def answers(self) -> Answers:
        """Every answer that was not withdrawn, with what other processes have written."""
        with self.current() as state:
            return evidence.answers(state)

    def answers_with_role(self, role: str) -> Answers:
        """Quick if the role is rare. Like a property, it is as of the last call."""
        with self.lock:
            return evidence.with_role(self.state, role)

    # Attachments

    def attach(self, table: str, participant: str, key: Any, *value: Any) -> None:
        """Store a caller's own fact about a participant. A key keeps its first value.

        The engine never interprets it. Like any event, it is rolled back with its transaction, seen
        by other processes, kept in copies, and erased with the participant. The stored format
        lists the tables: see storage/codec.py.
        """
        if (participant, key) not in self.attachments(table):
            self.append(ev.Attached(participant, table, (key, *value)))

    def attachments(self, table: str) -> Mapping[tuple[str, Any], Any]:
        """The values by (participant, key), oldest first."""
        return self.state.attachments.get(table, {})

    # Sorts that may change

    @atomic
    def use_sort(self, function: SortFunction) -> None:
        """Run this function for the user's own sort that the settings name."""
        if not sort_jobs.own_sort(self.settings):
            raise InputError(
                f"this was started with {self.settings.strategy}, and no sort of your own; leave "
                "the function out"
            )
        sortings.check(function, self.roster.names)
        self.own_sort = function
        self._reopen_if_changed()

    def require_sort(self) -> None:
        """Raise if the session needs a user's own sort to go on, and has not been given it."""
        if (
            not self.own_sort
            and not self.stopped_for_all
            and (own := sort_jobs.own_sort(self.settings))
        ):
            setting, name = own
            raise BrokenSort(
                f"to ask more, this needs the sort {name}, whose code is not stored. Pass the "
                f"function to restore or open as {setting}=, or give a command --{setting} {name}"
            )

    def _code(self, sorting: ChangingSorting) -> Code | None:
        if is_own(sorting.job.sort):
            return Code(self.own_sort, {}) if self.own_sort else None
        return Code(SORTS[sorting.job.sort], sort_jobs.options(self.settings))

    def _run_sorts(self) -> None:
        """Bring the oldest sort to its next pair, and log the result of any that ends."""
        self.require_sort()
        for sorting in self.state.jobs.unfinished_sorts():
            if not isinstance(sorting, ChangingSorting) or not (code := self._code(sorting)):
                return
            if (order := sorting.run(code, self.roster.names)) is None:
                return
            self.append(ev.Sorted(sorting.number, order))

    def _reopen_if_changed(self) -> None:
        """Take back a sorter's result if its sort no longer gives it. A map's anchors stay."""
        last = next(reversed(self.state.jobs.sorts.values()), None)
        if not isinstance(last, ChangingSorting) or last.job.head is not None or not last.has_ended:
            return
        if (code := self._code(last)) and last.run(code, self.roster.names) != last.order:
            self.append(ev.Sorted(last.number, None))

    # Planning

    def view(self, asker: str | None = None, avoid: Set[int] = frozenset()) -> View:
        with self.current():
            step, known = self.state.log.count(ev.Planned), evidence.evidence(self.state, asker)
            if avoid and self.state.strategy.flexible:
                # Treat them as retired, because their variance would attract every plan.
                known = replace(known, retired=tuple(sorted({*known.retired, *avoid})))
            return View(known, self.memory, step, self.epoch)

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

    def plan(
        self, participant: str | None, wanted: int, epoch: int, avoid: Set[int] = frozenset()
    ) -> bool:
        """Plan, unless someone else does after `epoch`. Returns whether the strategy stopped."""
        is_our_turn = self._await_turn_to_plan(epoch)
        try:
            with self.current() as state:
                if self.epoch != epoch or (state.stopped_for_all and not state.stop_is_in_doubt):
                    return False
                view = self.view(participant, avoid)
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

    # Asking

    def ask(
        self, participant: str | None, count: int, avoid: Set[int] = frozenset()
    ) -> list[Lease]:
        """Up to `count` open questions of this participant, oldest first; none once stopped.

        Only a `flexible` strategy can `avoid` items.
        """
        while True:
            with self.lock:
                short, epoch = self.transaction(self.deal, participant, count, avoid), self.epoch
                if short == 0:
                    return self._held(participant, count)
            if self.plan(participant, short, epoch, avoid):
                with self.lock:
                    return self._held(participant, count, none_will_come=True)

    @atomic
    def ask_at_once(self, participant: str, avoid: Set[int] = frozenset()) -> Lease | None:
        """One question with no item to `avoid`. It never plans, so a `Planner` must run."""
        state, none_will_come = self.state, False
        self.latest_asker = Asker(participant, avoid)
        is_short = self.deal(participant, 1, avoid) > 0
        if state.strategy.plans_sorts:  # wait for a sort, unless it shows an item to avoid
            is_short = is_short and dealing.sort_shows(state, avoid)
        if is_short:
            self.fill_in(participant, avoid)
            none_will_come = state.stop is not None or bool(avoid)
        return next(iter(self._held(participant, 1, none_will_come)), None)

    def deal(self, participant: str | None, count: int, avoid: Set[int] = frozenset()) -> int:
        """Hand out what is planned. Returns how many more questions a new plan should bring."""
        state = self.state
        if state.strategy.plans_sorts:
            self._run_sorts()
        if dealing.is_over(state, participant):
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
        """Ask a random question, so that the participant need not wait for a plan."""
        question = dealing.held_out_question(self.state, participant, avoid)
        question = question or dealing.random_question(self.state, participant, FIT, avoid)
        if question:
            self.pose(question)
        elif not (avoid or self.state.stop or self.state.strategy.repeats):  # none can be left
            self.append(ev.Stopped(EXHAUSTED))
        self.ran_dry = self.state.stop is None

    def random_question(self, participant: str, role: str, avoid: Set[int]) -> ev.Asked | None:
        """A question to `pose`, which the participant has not had; None if there is none."""
        return dealing.random_question(self.state, participant, role, avoid)

    def draw_check(self, items: Ints, rng: np.random.Generator) -> Ints | None:
        """A question about these items, as the row of its right answer; None if none is sure."""
        draw = self.strategy.draw_check
        return draw(self.memory, self.kind, items, rng) if draw else None

    def pose(self, question: ev.Asked) -> None:
        """Log a question as asked now."""
        now = self.now()
        self.append(question if now == question.time else question._replace(time=now))

    def _held(
        self, participant: str | None, count: int, none_will_come: bool = False
    ) -> list[Lease]:
        state = self.state
        held = state.leases.held_by(participant)[:count]
        if state.stop_reason == BUDGET_SPENT:
            return []
        if held or none_will_come or dealing.is_over(state, participant):
            return [(question, state.leases.open[question]) for question in held]
        raise NotReady(HELD_BY_OTHERS)

    # Answering

    @atomic
    def tell(self, answer: ev.Answered, quota: float = math.inf) -> None:
        """Log an answer. `quota` is the most answers that may count for its participant."""
        now = self.now()
        answer = answer if now == answer.time else answer._replace(time=now)
        self.append(*rules.tell(self.state, answer, quota))

    def is_extra(self, answer: ev.Answered, quota: float) -> bool:
        """Would a late answer count its participant twice on its question, or pass their quota?"""
        return rules.is_extra(self.state, answer, quota)

    @atomic
    def release(self, question: int) -> None:
        self.append(*rules.release(self.state, question))

    @atomic
    def skip(self, question: int) -> None:
        self.append(*rules.skip(self.state, question))

    def undo(self, participant: str | None) -> Lease:
        """Withdraw their last answer that counts, and ask its question again."""
        return self._once(
            ("undo", participant),
            partial(self._undo, participant),
            is_stored=lambda lease: self.state.leases.open.get(lease[0]) == lease[1],
        )

    def _once(self, call: Hashable, work: Callable[[], T], is_stored: Callable[[T], bool]) -> T:
        """A transaction that takes effect once, even if it is repeated after a lost connection."""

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
        if (last := leases.last_answered_by(participant)) is None:
            raise AnswerError("there is no answer to undo")
        asked = leases.asked(last)
        sorting = state.sorting_of(asked)
        holders = dealing.holders(state, sorting) if sorting else []
        stale = leases.held_by(participant)
        self.append(*map(ev.Released, stale), ev.Withdrawn(last))
        if isinstance(sorting, ChangingSorting) and sorting.has_ended:
            self.append(ev.Sorted(sorting.number, None))
        if dealing.waits_on(state, asked):
            self.append(*(ev.Released(other) for other in holders if other not in stale))
        else:  # another answer settled its job, or its sort has gone back to an earlier pair
            asked = asked._replace(job=None)
        self.pose(asked._replace(participant=participant))
        return len(leases) - 1, leases.open[len(leases) - 1]

    # Changing the settings, the items and the participants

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
        registry.refuse_unused(settings.question, [settings.strategy], changes)
        registry.check_change(settings, values)
        newly_excluded = sorted({*values.get(EXCLUDED.name, ())} - {*settings[EXCLUDED]})
        for who in newly_excluded:
            if not erasure.took_part(self.state.log, who):
                raise InputError(
                    f"there is no participant {who!r} here, so nothing was changed; check the "
                    "spelling, and that they have taken part and have not been erased"
                )
        held = [question for who in newly_excluded for question in self.state.leases.held_by(who)]
        self.append(*map(ev.Released, held), ev.Configured(values))
        if values.keys() & sort_jobs.options(settings).keys():
            self._reopen_if_changed()
        self.append(*rules.stop_that_stands(self.state, self._first_settings))

    def add(self, names: tuple[Item, ...], features: Table | None) -> None:
        def work() -> Roster:
            self.append(*rules.add(self.state, names, features))
            return self.state.roster

        def is_stored(then: Roster) -> bool:
            now = self.state.roster
            return (now.names, now.retired) == (then.names, then.retired)

        self._once(("add", names), work, is_stored)

    @atomic
    def retire(self, names: tuple[Item, ...]) -> None:
        self.append(*rules.retire(self.state, names))

    @atomic
    def bring_back(self, names: tuple[Item, ...]) -> None:
        self.append(*rules.bring_back(self.state, names))

    def erase(self, participant: str, *, refund: bool = True) -> int:
        """Returns how many answers stay, anonymously, for sorts. `refund` frees their budget."""
        call = "erase", participant

        def without_them(state: State) -> dict[int, ev.Event]:
            if not erasure.mentions(state.log, participant):
                return {}
            edits, self._unconfirmed[call] = erasure.without(state, participant, refund=refund)
            return edits

        with self.lock:
            self.amend(without_them)
            if call not in self._unconfirmed:
                raise InputError(f"there is no participant {participant!r} here; nobody was erased")
            kept: int = self._unconfirmed.pop(call)
            return kept
