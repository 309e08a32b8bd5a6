"""Takes in answers that were given elsewhere: in any order, in part, or again.

A `Reply` names its question. The first one settles that question, under its answerer's id. A second
participant's gets a copy of the question, and counts too. The same participant's is a repeat, or,
if it differs, surplus.

An answer with no question id is logged as `Imported`, unless it is stored already.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from frft_engine.answers.kinds.base import SPAN, Kind, Shown
from frft_engine.answers.table import (
    UNINFORMATIVE,
    Answers,
    Reply,
    choices_of,
    in_milliseconds,
    informative,
    is_tie,
    where,
)
from frft_engine.common.arrays import Mask, scrambled
from frft_engine.common.settings import EXCLUDED
from frft_engine.engine import events as ev
from frft_engine.engine import waves
from frft_engine.engine.engine import Engine
from frft_engine.engine.erasure import ALIASES
from frft_engine.engine.leases import OPEN, RELEASED

COPIES = "Copied"  # the table of attachments from a participant's copy to its original question
# So many answers of nobody's in the same order as before are no chance: at the start of a longer
# import, and as a whole one.
LONG_RUN, SHORT_RUN = 30, 5


@dataclass
class Tally:
    """What became of the answers of one import."""

    counted: int = 0
    surplus: int = 0  # kept, but not counted
    repeated: int = 0  # stored already
    erased: int = 0  # left out
    participants: set[str] = field(default_factory=set)  # of those that were stored


def take(engine: Engine, replies: Sequence[Reply], others: Sequence[Answers]) -> Tally:
    """Log what is new. `others` have no question ids, and the roster's items. In a transaction."""
    tally = Tally()
    for answers in others:
        new = where(answers, _not_stored(answers, engine.answers()))
        engine.append(*events_of(new, engine.settings[EXCLUDED]))
        tally.counted += len(new.shown)
        tally.repeated += len(answers.shown) - len(new.shown)
        tally.participants.update(filter(None, new.participants))
    kept = _without_the_erased(engine, replies)
    tally.erased, settler = len(replies) - len(kept), _Settler(engine, tally)
    for reply in kept:
        settler.take(reply)
    return tally


def events_of(answers: Answers, excluded: tuple[str, ...] = ()) -> list[ev.Event]:
    """For answers whose items are the roster's. Their exclusions add to those that there are."""
    rows = np.where(is_tie(answers)[:, None], answers.shown, answers.rows).tolist()
    columns = rows, answers.participants, answers.roles, choices_of(answers), _milliseconds(answers)
    events: list[ev.Event] = [
        ev.Imported(tuple(row), who or None, role, choice, time)
        for row, who, role, choice, time in zip(*columns, strict=True)
    ]
    if {*answers.excluded} - {*excluded}:
        events.append(ev.Configured({EXCLUDED.name: EXCLUDED.checked(excluded + answers.excluded)}))
    return events


class _Settler:
    """Logs replies one by one."""

    def __init__(self, engine: Engine, tally: Tally) -> None:
        self._engine, self._leases, self._tally = engine, engine.state.leases, tally
        self._copies = defaultdict[int, list[int]](list)  # by original
        for (_, copy), original in engine.attachments(COPIES).items():
            self._copies[original].append(copy)
        # Who has answered what, where the strategy asks nobody a question twice.
        self._had: set[tuple[str, int]] | None = None
        if not engine.strategy.repeats:
            known = where(known := engine.answers(), informative(known))
            self._had = {
                *zip(known.participants, engine.kind.keys(known.shown).tolist(), strict=True)
            }

    def take(self, reply: Reply) -> None:
        kind, asked = self._engine.kind, self._leases.asked(reply.question)
        stand_in = _stand_in(asked)
        who, said = reply.participant or stand_in, _meaning(kind, reply.shown, reply.choice)
        earlier = self._answers_to(reply.question)
        if any(
            meaning == said and (by in (who, stand_in) or not reply.participant)
            for by, meaning in earlier
        ):
            self._tally.repeated += 1
            return
        counts = not any(by == who or not reply.participant for by, _ in earlier)
        counts = counts and self._is_first(who, asked)
        question = self._question_for(reply, who, counts)
        answer = question, reply.choice, who, reply.response_time, self._engine.now()
        if counts:
            self._engine.append(ev.Answered(*answer))
        else:
            self._engine.append(ev.Released(question), ev.Surplus(*answer))
        self._tally.counted += counts
        self._tally.surplus += not counts
        self._tally.participants.update([who] if who else [])

    def _answers_to(self, original: int) -> list[tuple[str | None, Hashable]]:
        """(participant, meaning) of all that the question and its copies have had."""
        leases, kind = self._leases, self._engine.kind
        found = (leases.last_answer(each) for each in (original, *self._copies.get(original, ())))
        return [
            (each.participant, _meaning(kind, leases.asked(each.question).shown, each.choice))
            for each in filter(None, found)
        ]

    def _is_first(self, who: str | None, asked: ev.Asked) -> bool:
        """Whether it is their first answer to these items, under whatever id. It notes that."""
        if self._had is None or who is None or asked.role in UNINFORMATIVE:
            return True
        entry = who, self._engine.kind.key(asked.shown)
        is_first = entry not in self._had
        self._had.add(entry)
        return is_first

    def _question_for(self, reply: Reply, who: str | None, counts: bool) -> int:
        """The reply's own question; or a copy, if that is taken or was shown in another layout."""
        engine, original = self._engine, reply.question
        asked, status = self._leases.asked(original), self._leases.status[original]
        is_free = status in (OPEN, RELEASED) and asked.participant not in ALIASES
        if is_free and counts and asked.shown == reply.shown:
            return original
        if status == OPEN:
            engine.release(original)
        copy = len(self._leases)
        job = asked.job if is_free and counts else None
        engine.pose(asked._replace(job=job, shown=reply.shown, participant=who))
        engine.attach(COPIES, who or "", copy, original)
        self._copies[original].append(copy)
        return copy


def _stand_in(asked: ev.Asked) -> str | None:
    """Whose an answer is that names nobody: that of the list, or of whoever was asked."""
    if waves.wave_and_list(asked.participant):
        return str(asked.participant).strip("()")
    return None if asked.participant in ALIASES else asked.participant


def _meaning(kind: Kind, shown: Shown, choice: int) -> Hashable:
    """What an answer says, whatever its layout."""
    options = shown[-kind.options :]
    return () if kind.is_tie(choice) else tuple(options[at] for at in kind.positions(choice))


def _without_the_erased(engine: Engine, replies: Sequence[Reply]) -> Sequence[Reply]:
    """A file that is read again must not bring back someone who was erased.

    Their id is gone, but their questions stay under an alias: the originals that they settled, and
    their copies. So they are a newcomer who has no question that is taken but those.
    """
    leases = engine.state.leases
    if not any(alias in engine.counts.asked for alias in ALIASES):
        return replies
    erased = {each.shown for each in engine.state.log.each(ev.Asked) if each.participant in ALIASES}
    suspects, others = set[Hashable](), set[Hashable](who for who, _ in engine.counts.given)

    def person(reply: Reply) -> Hashable:
        return reply.participant or reply

    for reply in replies:
        if leases.asked(reply.question).participant in ALIASES or leases.answer(reply.question):
            (suspects if reply.shown in erased else others).add(person(reply))
    return [reply for reply in replies if person(reply) in others or person(reply) not in suspects]


# Answers with no question id.


def _not_stored(new: Answers, stored: Answers) -> Mask:
    """A participant's answer is stored if they gave the same one, in the same time if both say."""
    said, known = _sayings(new), _sayings(stored)
    times = defaultdict[Hashable, Counter[int | None]](Counter)
    for who, saying, time in zip(stored.participants, known, _milliseconds(stored), strict=True):
        times[who, saying][time] += 1
    is_new = np.ones(len(said), bool)
    for at, (who, time) in enumerate(zip(new.participants, _milliseconds(new), strict=True)):
        theirs = (
            +times.get((who, said[at]), Counter[int | None]()) if who else Counter[int | None]()
        )
        if fitting := [
            each for each in ((time, None) if time is not None else theirs) if theirs[each]
        ]:
            times[who, said[at]][fitting[0]] -= 1
            is_new[at] = False
    nobodys = np.flatnonzero(new.participants == "")
    earlier = [saying for who, saying in zip(stored.participants, known, strict=True) if not who]
    is_new[nobodys[: _repeated_start([said[at] for at in nobodys], earlier)]] = False
    return is_new


def _repeated_start(new: list[int], stored: list[int]) -> int:
    """How many of the first answers that name nobody are stored already.

    Two people may well give the same answer, so only whole runs tell: all again in any order, the
    last import again, or a file that has grown.
    """
    if sorted(new) == sorted(stored) or new == stored[len(stored) - len(new) :]:
        return len(new)
    text, done = _spelt(stored), 0
    while done < len(new):
        rest = new[done:]
        run = bisect_left(
            range(1, len(rest) + 1), True, key=lambda size: _spelt(rest[:size]) not in text
        )
        if run < (SHORT_RUN if run in (len(rest), len(stored)) else LONG_RUN):
            break
        done += run
    return done


def _spelt(sayings: list[int]) -> str:
    return f",{','.join(map(str, sayings))},"


def _sayings(answers: Answers) -> list[int]:
    """A hash of what each answer says, whatever its layout."""
    options = answers.shown[:, -answers.kind.options :].astype(np.uint64)
    places = scrambled(options * SPAN + answers.outcome.astype(np.uint64)).sum(axis=1)
    sayings: list[int] = (places.view(np.int64) ^ answers.kind.keys(answers.shown)).tolist()
    return sayings


def _milliseconds(answers: Answers) -> list[int | None]:
    return list(map(in_milliseconds, answers.seconds.tolist()))
