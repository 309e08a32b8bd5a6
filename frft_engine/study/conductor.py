"""Takes each participant through a design: consent, practice, their quota, and the end."""

import logging
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from typing import Final, Literal, NamedTuple

from frft_engine.answers.table import CHECK, PRACTICE
from frft_engine.common import checks
from frft_engine.common.errors import AnswerError, InputError, NotReady, StorageError
from frft_engine.engine import answering, dealing
from frft_engine.engine import events as ev
from frft_engine.engine.engine import Engine
from frft_engine.engine.log import Log
from frft_engine.study import controls, metadata, recruiting, roll
from frft_engine.study.design import CLOSED, DECLINED, FINISHED, SCREENED_OUT, Design, Exit
from frft_engine.study.roll import COMPLETED, CONSENTED, CUT_SHORT, STARTED
from frft_engine.study.script import Script, failed_checks
from frft_engine.study.seats import Seats
from frft_engine.study.stopwatch import Stopwatch

Stage = Literal["consent", "ready", "question", "wait", "done", "closed"]
Reason = Literal["finished", "screened_out", "declined", "closed", "unshowable", "paused"]
UNSHOWABLE: Final = "unshowable"

logger = logging.getLogger("frft_engine")


class UnknownQuestion(AnswerError):
    pass


class TooSoon(AnswerError):
    pass


@dataclass(frozen=True)
class Visit:
    """What a request says of a participant."""

    participant: str
    consents: bool = False
    declines: bool = False
    starts: bool = True  # or a newcomer only looks, and nothing is stored
    fields: Mapping[str, str] = field(default_factory=dict)
    cannot_show: Set[int] = frozenset()


class Reply(NamedTuple):
    question: int
    positions: list[int]  # of the picks among the options, from 0
    seconds: float | None
    must_count: bool = False  # or it may be taken as a resend, or be kept as surplus


class Turn(NamedTuple):
    status: Stage
    reason: Reason | None = None
    question: int | None = None
    asked: ev.Asked | None = None
    answered: int = 0  # like the total, with practice
    total: int = 0
    take_break: bool = False
    exit: Exit = Exit()


class Conductor:
    """It never plans, so each call is quick. Call it inside a transaction of the engine."""

    def __init__(self, engine: Engine, design: Design) -> None:
        self._engine, self._design = engine, design
        self._total = design.practice + design.quota
        self._script, self._stopwatch = Script(engine.state, design), Stopwatch(engine)
        self.seats = Seats(engine, design)
        self._started_with = metadata.setup(engine.state)
        engine.on_news = self._follow

    def check_setup(self) -> None:
        if metadata.setup(self._engine.state) != self._started_with:
            raise StorageError(
                "another process has changed the study's items or design; restart this one"
            )

    def turn(self, visit: Visit) -> Turn:
        state, who = self._engine.state, visit.participant
        answered = self._progress(who)
        turn = self._ending(visit, answered) or self._entrance(visit)
        turn = turn or self._question(visit, answered)
        is_enrolled, total = roll.is_enrolled(state, who), self._total
        if is_enrolled:
            self._keep_fields(visit)
        if is_enrolled and turn.status not in ("done", "closed"):
            total = self._design.practice + self.seats.keep(who, for_a_break=turn.take_break)
        else:
            self.seats.leave(who)
        return turn._replace(answered=answered, total=total, exit=self._exit(visit, turn.reason))

    def answer(self, visit: Visit, reply: Reply) -> Turn:
        state, who, design = self._engine.state, visit.participant, self._design
        question, choice, leases = reply.question, self._choice(reply.positions), state.leases
        if question >= len(leases) or (asked := leases.asked(question)).participant != who:
            raise UnknownQuestion(f"you were not asked a question with the id {question}")
        if question in leases.open and self._stopwatch.seconds(question) < design.min_view_seconds:
            raise TooSoon(f"a question must be shown for {design.min_view_seconds:g} s")
        milliseconds = None if reply.seconds is None else round(1000 * reply.seconds)
        answer = ev.Answered(question, choice, who, milliseconds)
        # These two bound a late answer, which must not take the budget that others were promised.
        given, owed = len(leases.answered_by(who)), self._owed(who)
        affordable = len(leases.held_by(who)) + self.seats.budget_for(who)
        if reply.must_count and self._is_one_too_many(answer, given + owed):
            raise AnswerError(
                f"question {question} has been dealt with elsewhere; it is not stored"
            )
        self._engine.tell(answer, given + min(owed, affordable))
        if asked.role == CHECK and 0 < design.failures_to_screen_out <= failed_checks(state, who):
            self._note(who, SCREENED_OUT)
        return self.turn(visit)

    def release_abandoned(self) -> None:
        for question in self._stopwatch.out_for(self._design.abandon_seconds):
            self._engine.release(question)
        self.seats.sweep()

    def erase(self, participant: str) -> int:
        """Outside any transaction. Their answers were paid for, so the budget stays spent."""
        self.seats.leave(checks.participant(participant))
        return self._engine.erase(participant, refund=False)

    def _follow(self, news: Log | None) -> None:
        if news is None:
            self.seats.reseat()
            return
        turns = (
            each for each in news.events() if isinstance(each, ev.Asked | ev.Answered | ev.Noted)
        )
        self.seats.follow(dict.fromkeys(each.participant for each in turns if each.participant))

    def _choice(self, positions: list[int]) -> int:
        kind = self._engine.state.kind
        if len({*positions} & {*range(kind.options)}) != kind.picks or len(positions) != kind.picks:
            wanted = "a position" if kind.picks == 1 else f"{kind.picks} different positions"
            raise InputError(f"choice must be {wanted} from 0 to {kind.options - 1}")
        return kind.choice(positions)

    def _progress(self, participant: str) -> int:
        """Answers so far, with as much practice as the design has now. That may have changed."""
        state, practice = self._engine.state, self._design.practice
        if counted := roll.towards_quota(state, participant):
            return practice + counted
        return min(state.leases.counts.given[participant, PRACTICE], practice)

    def _owed(self, participant: str) -> int:
        is_out = (participant, SCREENED_OUT) in self._engine.state.notes
        return 0 if is_out else self._total - self._progress(participant)

    def _is_one_too_many(self, answer: ev.Answered, quota: int) -> bool:
        """As one from a second tab can be. Only a resend has the very same response time."""
        state = self._engine.state
        if stored := state.leases.answer(answer.question):
            return (stored.choice, stored.response_time) != (answer.choice, answer.response_time)
        if state.budget_left < 1 and len(state.leases.answered_by(answer.participant)) < quota:
            return False  # it is only too late for the budget, and is kept as surplus
        would_log = answering.tell(state, answer, quota)
        return not any(isinstance(event, ev.Answered) for event in would_log)

    # The steps of a turn. The first two give None to let someone on to the next.

    def _ending(self, visit: Visit, answered: int) -> Turn | None:
        state, who = self._engine.state, visit.participant
        if (who, SCREENED_OUT) in state.notes:
            return Turn("done", SCREENED_OUT)
        if (who, COMPLETED) in state.notes or answered >= self._total:
            return self._finish(who)
        if controls.admission(state) == controls.CLOSED and not roll.is_enrolled(state, who):
            return Turn("closed", CLOSED)
        self._give_up_unshowable(visit)
        if not state.leases.held_by(who) and (state.stopped_for_all or not self.seats.room(who)):
            return self._finish(who)
        if len(dealing.showable(state, visit.cannot_show)) < state.kind.width:
            return Turn("closed", UNSHOWABLE)
        return None

    def _entrance(self, visit: Visit) -> Turn | None:
        state, who = self._engine.state, visit.participant
        lacks_consent = self._design.consent and (who, CONSENTED) not in state.notes
        if lacks_consent and visit.declines:
            return Turn("closed", DECLINED)
        if lacks_consent and visit.consents:
            self._note(who, CONSENTED)
        if controls.admission(state) == controls.PAUSED:
            return Turn("wait", "paused")
        if lacks_consent and not visit.consents:
            return Turn("consent")
        if not roll.has_started(state, who):
            if not visit.starts:
                return Turn("ready")
            self._note(who, STARTED)
        return None

    def _question(self, visit: Visit, answered: int) -> Turn:
        state, who, avoid = self._engine.state, visit.participant, visit.cannot_show
        if not state.leases.held_by(who) and (
            scripted := self._script.question(state, who, answered, avoid)
        ):
            self._engine.pose(scripted)
        try:
            lease = self._engine.ask_at_once(who, avoid)
        except NotReady:
            return Turn("wait")
        if lease is None:
            # With most of the items missing, questions soon run out, and the work is not done.
            lacks_most = 2 * len(dealing.showable(state, avoid)) < len(state.roster.active)
            return Turn("closed", UNSHOWABLE) if lacks_most else self._finish(who)
        self._stopwatch.seconds(lease[0])  # which starts it
        is_break_due = self._design.has_break_after(answered - self._design.practice)
        return Turn("question", None, *lease, take_break=is_break_due)

    def _finish(self, participant: str) -> Turn:
        """If the study ends early, the code is for those who have got past the practice."""
        if (participant, COMPLETED) not in self._engine.state.notes:
            answered, practice = self._progress(participant), self._design.practice
            # Practice alone earns it only while they have a seat: not after they have walked away.
            has_practised = practice > 0 and answered == practice and participant in self.seats
            if answered <= practice and not has_practised:
                return Turn("closed", CLOSED)
            if answered < self._total:
                self._note(participant, CUT_SHORT)
            self._note(participant, COMPLETED)
        return Turn("done", FINISHED)

    def _give_up_unshowable(self, visit: Visit) -> None:
        state, who = self._engine.state, visit.participant
        for question in state.leases.held_by(who) if visit.cannot_show else ():
            items = visit.cannot_show & {*state.leases.open[question].shown}
            if items:
                self._engine.release(question)
            for item in sorted(items):
                self._report(ev.Unshown(who, item))

    def _report(self, unshown: ev.Unshown) -> None:
        state = self._engine.state
        if all(earlier.item != unshown.item for earlier in state.unshown):
            name = state.roster.names[unshown.item]
            logger.warning("a participant's browser could not show %r; see the dashboard", name)
        if unshown not in state.unshown:
            self._engine.append(unshown)

    def _keep_fields(self, visit: Visit) -> None:
        for name, value in visit.fields.items():
            if (visit.participant, name) not in self._engine.state.tags:
                self._engine.append(ev.Tagged(visit.participant, name, value))

    def _exit(self, visit: Visit, reason: Reason | None) -> Exit:
        if reason is None or reason not in self._design.exits:
            return Exit()
        design, who, tags = self._design, visit.participant, self._engine.state.tags
        code, redirect = design.exits[reason]
        fields = {
            name: tags.get((who, name)) or visit.fields.get(name, "") for name in design.fields
        }
        return Exit(code, recruiting.filled(design, redirect, who, fields))

    def _note(self, participant: str, note: str) -> None:
        if (participant, note) not in self._engine.state.notes:
            self._engine.append(ev.Noted(participant, note, self._engine.now()))
