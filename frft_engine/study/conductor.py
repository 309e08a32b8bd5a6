"""The flow of a study: each participant goes through consent, practice, a quota and an ending."""

import logging
from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from typing import Final, Literal, NamedTuple

from frft_engine.answers.kinds.ordering import TIE, Tie
from frft_engine.answers.table import CHECK, PRACTICE
from frft_engine.common import checks
from frft_engine.common.errors import AnswerError, InputError, NotReady, StorageError
from frft_engine.common.settings import EXCLUDED
from frft_engine.engine import Answered, Asked, BrokenSort, Engine
from frft_engine.study import attention, controls, metadata, recruiting
from frft_engine.study.design import CLOSED, DECLINED, FINISHED, SCREENED_OUT, Design, Exit
from frft_engine.study.roll import COMPLETED, CONSENTED, CUT_SHORT, STARTED, Roll
from frft_engine.study.script import Script
from frft_engine.study.seats import Seats, Stopwatch

Stage = Literal["consent", "ready", "question", "wait", "done", "closed"]
Reason = Literal[
    "finished", "screened_out", "declined", "closed", "unshowable", "excluded", "paused"
]
UNSHOWABLE: Final = "unshowable"
NOT_SHOWN = "a participant's browser could not show %r; see the dashboard"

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
    starts: bool = True  # if False, nothing is stored of a newcomer
    fields: Mapping[str, str] = field(default_factory=dict)
    cannot_show: Set[int] = frozenset()


class Turn(NamedTuple):
    """What a participant is shown next."""

    status: Stage
    reason: Reason | None = None
    question: int | None = None
    asked: Asked | None = None
    answered: int = 0  # this and the total include practice
    total: int = 0
    take_break: bool = False
    instruction: str | None = None  # of a check
    may_undo: bool = False
    enrolled: bool = False
    estimated_tau: float | None = None  # of their own ranking; a crowd is told no result
    exit: Exit = Exit()


class Conductor:
    """Decides each participant's next turn, and takes their answers.

    Call it inside a transaction of the engine. It never plans, so each call is quick.
    """

    serves_a_crowd = True  # then plans are made beside it, and a stop ends the study

    def __init__(self, engine: Engine, design: Design) -> None:
        self._engine, self._design = engine, design
        self._total = design.practice + design.quota
        self._script, self._stopwatch = Script(engine, design), Stopwatch(engine)
        self._roll, self.seats = Roll(engine), Seats(engine, design)
        self._started_with = metadata.setup(engine)
        self._sort_fault = ""  # the last that was logged
        engine.on_news = self.seats.follow

    def check_setup(self) -> None:
        if metadata.setup(self._engine) != self._started_with:
            raise StorageError(
                "another process has changed the study's items or design; restart this one"
            )

    def turn(self, visit: Visit) -> Turn:
        who = visit.participant
        answered = self._progress(who)
        turn = self._ending(visit, answered) or self._entrance(visit)
        turn = turn or self._question(visit, answered)
        is_enrolled, total = self._roll.is_enrolled(who), self._total
        if is_enrolled:
            for name, value in visit.fields.items():
                self._roll.record_field(who, name, value)
        if is_enrolled and turn.status not in ("done", "closed"):
            total = self._design.practice + self.seats.keep(who, for_a_break=turn.take_break)
        else:
            self.seats.leave(who)
        way_out = self._exit(visit, turn.reason)
        return turn._replace(answered=answered, total=total, enrolled=is_enrolled, exit=way_out)

    def answer(
        self, visit: Visit, question: int, picks: list[int] | Tie, seconds: float | None
    ) -> Turn:
        """`picks` are positions among the options, from 0; `seconds` is the response time."""
        questions, who, design = self._engine.questions, visit.participant, self._design
        choice = self._choice(picks)
        if question >= len(questions) or (asked := questions.asked(question)).participant != who:
            raise UnknownQuestion(f"you were not asked a question with the id {question}")
        least = design.min_view_seconds
        if question in questions.open and self._stopwatch.seconds(question) < least:
            raise TooSoon(f"a question must be shown for {least:g} s")
        milliseconds = None if seconds is None else round(1000 * seconds)
        answer = Answered(question, choice, who, milliseconds)
        given, owed = len(questions.answered_by(who)), self._owed(who)
        if self._is_extra(answer, given + owed):
            raise AnswerError(
                f"question {question} has been dealt with elsewhere; it is not stored"
            )
        # A late answer becomes surplus if it would take budget that is reserved for others.
        affordable = len(questions.held_by(who)) + self.seats.budget_for(who)
        self._engine.tell(answer, given + min(owed, affordable))
        if asked.role == CHECK and self._screens_out(who, asked, picks):
            self._roll.record_step(who, SCREENED_OUT)
        return self.turn(visit)

    def undo(self, visit: Visit, answered: int) -> Turn:
        """Take back their last answer if they have given so many. So a resend does nothing."""
        if not self._design.undo:
            raise InputError("this study takes no answer back; its design must turn undo on")
        if answered == self._progress(visit.participant) and self._may_undo(visit):
            self._engine.undo(visit.participant)
        return self.turn(visit)

    def stay(self, participant: str) -> None:
        """Their page is still open. Nothing is stored of anyone who is not under way."""
        if self._roll.is_enrolled(participant) and self._may_go_on(participant):
            self.seats.stay(participant)

    def release_abandoned(self) -> None:
        for question in self._stopwatch.out_for(self._design.abandon_seconds):
            self._engine.release(question)
        self.seats.sweep()

    def erase(self, participant: str) -> int:
        """Call this outside any transaction. The budget that they used stays spent."""
        self.seats.leave(checks.participant(participant))
        return self._engine.erase(participant, refund=False)

    def _choice(self, picks: list[int] | Tie) -> int:
        kind = self._engine.kind
        if picks is TIE:
            if not self._design.ties:
                raise InputError("this study takes no ties; its design must turn them on")
            return kind.choice([])
        try:
            return kind.choice(kind.picked(range(kind.options), picks))
        except ValueError:
            wanted = "a position" if kind.picks == 1 else f"{kind.picks} different positions"
            raise InputError(f"choice must be {wanted} from 0 to {kind.options - 1}") from None

    def _progress(self, participant: str) -> int:
        """Answers so far. Whoever is past the practice has done it, even if it has since grown."""
        practice = self._design.practice
        if counted := self._roll.towards_quota(participant):
            return practice + counted
        return min(self._engine.counts.given[participant, PRACTICE], practice)

    def _owed(self, participant: str) -> int:
        """How many more answers their part takes."""
        is_out = self._roll.has(participant, SCREENED_OUT)
        return 0 if is_out else self._total - self._progress(participant)

    def _is_extra(self, answer: Answered, quota: int) -> bool:
        """Is it a second answer to a question, or one past the quota, as from a second tab?

        A resent request is neither: it has the stored choice and response time.
        """
        questions = self._engine.questions
        if stored := questions.answer(answer.question):
            return (stored.choice, stored.response_time) != (answer.choice, answer.response_time)
        return answer.question not in questions.open and self._engine.is_extra(answer, quota)

    def _screens_out(self, participant: str, check: Asked, picks: list[int] | Tie) -> bool:
        """Have they just failed one check too many?"""
        if not (limit := self._design.failures_to_screen_out):
            return False
        if picks is not TIE and picks[0] == attention.right_position(self._engine, check.shown):
            return False  # they passed, which spares scoring everyone's checks
        result = attention.results(self._engine).get(participant)
        return result is not None and result.failed_checks >= limit

    @property
    def _has_stopped(self) -> bool:
        return self._engine.stopped_for_all or controls.admission(self._engine) == controls.ENDED

    def _may_go_on(self, participant: str) -> bool:
        is_excluded = participant in self._engine.settings[EXCLUDED]
        return not (is_excluded or self._has_stopped or self._roll.has_ended(participant))

    def _may_undo(self, visit: Visit) -> bool:
        """While they are under way, and if the question is no check and can be shown again."""
        engine = self._engine
        last = engine.questions.last_answered_by(visit.participant) if self._design.undo else None
        if last is None or not self._may_go_on(visit.participant):
            return False
        asked, gone = engine.questions.asked(last), {*engine.roster.retired, *visit.cannot_show}
        return asked.role != CHECK and gone.isdisjoint(asked.shown)

    # The three steps of a turn. The first two return None to pass on to the next step.

    def _ending(self, visit: Visit, answered: int) -> Turn | None:
        engine, who = self._engine, visit.participant
        if self._roll.has(who, SCREENED_OUT):
            return Turn("done", SCREENED_OUT)
        if self._roll.has(who, COMPLETED) or answered >= self._total:
            return self._finish(who)
        if who in engine.settings[EXCLUDED]:  # no step is recorded, since it can be undone
            return Turn("closed", "excluded")
        is_closed = controls.admission(engine) in (controls.CLOSED, controls.CLOSED_AND_PAUSED)
        if is_closed and not self._roll.is_enrolled(who):
            return Turn("closed", CLOSED)
        self._release_unshowable(visit)
        holds_one = engine.questions.held_by(who)
        if not holds_one and (self._has_stopped or not self.seats.room(who)):
            return self._finish(who)
        if len(engine.roster.showable(visit.cannot_show)) < engine.kind.width:
            return Turn("closed", UNSHOWABLE)
        return None

    def _entrance(self, visit: Visit) -> Turn | None:
        engine, who = self._engine, visit.participant
        lacks_consent = self._design.consent and not self._roll.has(who, CONSENTED)
        if lacks_consent and visit.declines:
            return Turn("closed", DECLINED)
        if lacks_consent and visit.consents:
            self._roll.record_step(who, CONSENTED)
        if controls.admission(engine) in (controls.PAUSED, controls.CLOSED_AND_PAUSED):
            return Turn("wait", "paused")
        if lacks_consent and not visit.consents:
            return Turn("consent")
        if not self._roll.has_started(who):
            if not visit.starts:
                return Turn("ready")
            self._roll.record_step(who, STARTED)
        return None

    def _question(self, visit: Visit, answered: int) -> Turn:
        engine, who, avoid = self._engine, visit.participant, visit.cannot_show
        holds_one = engine.questions.held_by(who)
        if not holds_one and (scripted := self._script.question(who, answered, avoid)):
            engine.pose(scripted)
        try:
            lease = self._engine.ask_at_once(who, avoid)
        except NotReady:
            return Turn("wait")
        except BrokenSort as error:  # the owner's to mend, and not for participants to read
            if str(error) != self._sort_fault:
                logger.error("participants have to wait: %s", error)
            self._sort_fault = str(error)
            return Turn("wait")
        if lease is None:
            # Someone who cannot see most items soon runs out of questions, but has not finished.
            lacks_most = 2 * len(engine.roster.showable(avoid)) < len(engine.roster.active)
            return Turn("closed", UNSHOWABLE) if lacks_most else self._finish(who)
        self._stopwatch.seconds(lease[0])  # starts its clock
        return Turn(
            "question",
            None,
            *lease,
            take_break=self._design.has_break_after(answered - self._design.practice),
            instruction=attention.instruction(engine, self._design, lease[1]),
            may_undo=self._may_undo(visit),
        )

    def _finish(self, participant: str) -> Turn:
        """If the study ends early, only those who got past the practice count as finished."""
        if not self._roll.has(participant, COMPLETED):
            answered, practice = self._progress(participant), self._design.practice
            # Practice alone is enough only while they have a seat, and not once they have left.
            has_practised = practice > 0 and answered == practice and participant in self.seats
            if answered <= practice and not has_practised:
                return Turn("closed", CLOSED)
            if answered < self._total:
                self._roll.record_step(participant, CUT_SHORT)
            self._roll.record_step(participant, COMPLETED)
        return Turn("done", FINISHED)

    def _release_unshowable(self, visit: Visit) -> None:
        """Take back their questions that show a broken item, and record the item for the owner."""
        if not visit.cannot_show:
            return
        engine, who = self._engine, visit.participant
        for question in engine.questions.held_by(who):
            items = visit.cannot_show & {*engine.questions.open[question].shown}
            if items:
                engine.release(question)
            for item in sorted(items):
                if all(earlier != item for _, earlier in self._roll.unshown):
                    logger.warning(NOT_SHOWN, engine.roster.names[item])
                self._roll.record_unshown(who, item)

    def _exit(self, visit: Visit, reason: Reason | None) -> Exit:
        if reason is None or reason not in self._design.exits:
            return Exit()
        design, who, stored = self._design, visit.participant, self._roll.fields
        code, redirect = design.exits[reason]
        fields = {
            name: stored.get((who, name)) or visit.fields.get(name, "") for name in design.fields
        }
        return Exit(code, recruiting.filled(design, redirect, who, fields))
