"""A session's state: everything that follows from its log.

It is built from a whole log in bulk, and then updated event by event. tests/engine/test_state.py
checks that the two ways agree. Applying an event also records its inverse, so a failed transaction
is rolled back without reading the log again.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, get_args

import numpy as np

from frft_engine.answers.kinds import kind_of
from frft_engine.answers.table import UNINFORMATIVE
from frft_engine.common.settings import BUDGET, EXCLUDED, METADATA, Settings
from frft_engine.engine import events as ev
from frft_engine.engine.jobs import Jobs
from frft_engine.engine.leases import STANDING, Leases
from frft_engine.engine.log import Log
from frft_engine.engine.roster import Roster
from frft_engine.engine.sortings import Sorting, TwoItems
from frft_engine.strategies import registry
from frft_engine.strategies.protocol import BUDGET_SPENT, EXHAUSTED

# The ids under which a sort keeps the answers of those who were erased.
ANONYMOUS, ANONYMOUS_EXCLUDED = "(erased)", "(erased and excluded)"


class State:
    """The settings, items, questions, jobs and attachments at the end of a log.

    Raises ValueError, LookupError or TypeError on a log that no session could have written.
    """

    def __init__(self, settings: Settings, log: Log) -> None:
        self.log, self.settings = log, settings
        self.kind = kind_of(settings.question, settings.values)
        self.strategy = registry.strategy_of(settings)
        self.roster = _roster(settings, log)
        self._check_items()
        self.leases = Leases(log, self.kind)
        self.jobs = Jobs(log, self.kind, self.roster, self.leases)
        for configured in log.each(ev.Configured):
            self.settings = self._settings_after(configured)
        self.attachments: dict[str, dict[tuple[str, Any], Any]] = {}
        for attached in log.each(ev.Attached):
            self._attach(attached)
        self._paid_and_erased: int = sum(log.column(ev.Erased, "paid"))
        self.stop = _standing_stop(log)
        self._inverses: list[Callable[[], object]] = []  # of what is not committed yet

    def _check_items(self) -> None:
        for event_type, field in (ev.Asked, "shown"), (ev.Imported, "row"):
            roles = self.log.codes(event_type, "role")
            may_repeat = np.array([text in UNINFORMATIVE for text in self.log.texts])[roles]
            self.roster.check(self.log.items(event_type, field, self.kind.width), may_repeat)

    @property
    def spent(self) -> int:
        """The answers that count towards the budget. Practice answers do not."""
        return self.leases.paid + self._paid_and_erased

    @property
    def stop_reason(self) -> str | None:
        budget = self.settings[BUDGET]
        if budget is not None and self.spent >= budget:
            return BUDGET_SPENT
        return self.stop.reason if self.stop else None

    @property
    def stopped_for_all(self) -> bool:
        """Has it stopped for everyone? Single questions can run out for one participant alone."""
        reason = self.stop_reason
        return reason is not None and (reason != EXHAUSTED or self.strategy.plans_sorts)

    @property
    def stop_is_in_doubt(self) -> bool:
        """Has an answer come after the stop, with a strategy that may then decide to go on?"""
        if not self.stop or not self.strategy.reconsiders:
            return False
        return self.log.last(ev.Answered) > self.log.last(ev.Stopped)

    @property
    def budget_left(self) -> float:
        """The budget, less what is spent and one answer for each open question."""
        if (budget := self.settings[BUDGET]) is None:
            return np.inf
        return budget - self.spent - self.leases.reserved

    def sorting_of(self, asked: ev.Asked) -> Sorting | None:
        return None if asked.job is None else self.jobs.sorts.get(asked.job)

    def verdict(self, asked: ev.Asked, choice: int) -> TwoItems:
        """For a question of a sort: (winner, loser)."""
        row = self.kind.row(asked.shown, choice)
        return row[-2], row[-1]

    def apply(self, event: ev.Event) -> None:
        self.log.append(event)
        if self.stop and _lifts(event, self.stop):
            self._set("stop", None)
        match event:
            case ev.Asked():
                self.leases.ask(event)
                self._inverses.append(partial(self.leases.take_back_ask, event))
                self._cover(event.job, 1)
            case ev.Answered() | ev.Surplus() | ev.Released() | ev.Skipped() | ev.Withdrawn():
                self._transition(event)
            case ev.Imported():
                self.leases.count_imported(event, 1)
                self._inverses.append(partial(self.leases.count_imported, event, -1))
            case ev.Planned(jobs):
                self.jobs.add(jobs)
                self._inverses.append(partial(self.jobs.take_back, len(jobs)))
            case ev.Sorted(job, order):
                sorting = self.jobs.changing(job)
                self._inverses.append(partial(sorting.end, sorting.order))
                sorting.end(order)
            case ev.Stopped():
                self._set("stop", event)
            case ev.Configured():
                self._set("settings", self._settings_after(event))
            case ev.Added() | ev.Described() | ev.Retired():
                self._set("roster", self.roster.after(event))
                self._inverses.append(self.jobs.cancel_all())
            case ev.Attached():
                self._inverses.append(self._attach(event))

    def commit(self) -> None:
        self._inverses.clear()

    def roll_back(self, length: int) -> None:
        """Undo everything since the last commit, at which the log had this length."""
        while self._inverses:
            self._inverses.pop()()
        self.log.truncate(length)

    def _attach(self, event: ev.Attached) -> Callable[[], object]:
        """Returns its inverse."""
        entries, (key, *value) = self.attachments.setdefault(event.table, {}), event.entry
        entries[event.participant, key] = value[0] if value else None
        return partial(entries.pop, (event.participant, key))

    def _transition(self, event: ev.Transition) -> None:
        question, leases = event.question, self.leases
        asked, before = leases.asked(question), leases.status[question]
        sorting = self.sorting_of(asked)
        if sorting and isinstance(event, ev.Withdrawn) and (answer := leases.answer(question)):
            verdict = self.verdict(asked, answer.choice)
            if sorting.rests_on(verdict, question):
                sorting.forget(verdict, question)
                self._inverses.append(partial(_send, sorting, verdict, question))
        leases.apply(event, asked)
        self._inverses.append(partial(leases.take_back, event, asked, before))
        self._cover(asked.job, (leases.status[question] in STANDING) - (before in STANDING))
        if sorting and isinstance(event, ev.Answered):
            verdict = self.verdict(asked, event.choice)
            _send(sorting, verdict, question)
            self._inverses.append(partial(sorting.forget, verdict, question))

    def _cover(self, job: int | None, change: int) -> None:
        if change and job is not None and job not in self.jobs.sorts:
            self.jobs.cover(job, change)
            self._inverses.append(partial(self.jobs.cover, job, -change))

    def _set(self, name: str, value: Any) -> None:
        self._inverses.append(partial(setattr, self, name, getattr(self, name)))
        setattr(self, name, value)

    def _settings_after(self, event: ev.Configured) -> Settings:
        settings = self.settings
        values = registry.in_use(settings.question, settings.strategy, event.changes)
        # Nobody can name someone who was excluded and then erased, so they stay on every list.
        answerers = self.log.column(ev.Answered, "participant") if EXCLUDED.name in values else ()
        if ANONYMOUS_EXCLUDED in answerers:
            values[EXCLUDED.name] = EXCLUDED.checked([*values[EXCLUDED.name], ANONYMOUS_EXCLUDED])
        return settings.changed(values)


def _roster(settings: Settings, log: Log) -> Roster:
    roster = Roster(settings.items)
    for _, event in log.placed(*get_args(ev.RosterChange)):
        roster = roster.after(event)
    if roster.features and len(roster.features.values) < len(roster):
        raise ValueError("some items have no features")
    return roster


def _send(sorting: Sorting, verdict: TwoItems, question: int) -> None:
    sorting.record([(verdict, question)])
    sorting.advance()


def _lifts(event: ev.Event, stop: ev.Stopped) -> bool:
    """Does the session go on after this event, although it had stopped?"""
    match event:
        case ev.Planned() | ev.Imported() | ev.Withdrawn() | ev.Added() | ev.Retired():
            return True
        case ev.Sorted(_, order):
            return order is None
        case ev.Configured(changes):
            return bool(changes.keys() - {METADATA.name})
        case ev.Asked():
            return stop.reason == EXHAUSTED
    return False


def _standing_stop(log: Log) -> ev.Stopped | None:
    if not log.count(ev.Stopped):
        return None
    stop, since = log.event(ev.Stopped, -1), log.last(ev.Stopped)
    return None if any(_lifts(event, stop) for event in log.events(since)) else stop
