"""What an owner can change while a study runs. Call these inside a transaction of the engine."""

from typing import Final, Literal

from frft_engine.common.errors import InputError
from frft_engine.common.settings import EXCLUDED, METADATA
from frft_engine.engine import Engine
from frft_engine.strategies.protocol import BUDGET_SPENT
from frft_engine.study.metadata import changed, stored

Admission = Literal["open", "paused", "closed", "closed and paused", "ended"]
OPEN: Final = "open"
PAUSED: Final = "paused"  # nobody gets a question
CLOSED: Final = "closed"  # only those who have begun get questions
CLOSED_AND_PAUSED: Final = "closed and paused"
ENDED: Final = "ended"  # its strategy has stopped, and nobody gets a question, whatever comes after
RESUMED: Final = "resumed"
Request = Literal["open", "paused", "resumed", "closed"]

# What a request of the owner makes of an admission. Only the request to open lets newcomers in
# again, and one that is not listed changes nothing.
CHANGES: dict[tuple[Admission, Request], Admission] = {
    (OPEN, PAUSED): PAUSED,
    (OPEN, CLOSED): CLOSED,
    (PAUSED, RESUMED): OPEN,
    (PAUSED, CLOSED): CLOSED,
    (CLOSED, PAUSED): CLOSED_AND_PAUSED,
    (CLOSED_AND_PAUSED, RESUMED): CLOSED,
    (CLOSED_AND_PAUSED, CLOSED): CLOSED,
}


def admission(engine: Engine) -> Admission:
    found: Admission = stored(engine).get("admission", OPEN)
    return found


def admit(engine: Engine, request: Request) -> None:
    now = admission(engine)
    _store(engine, OPEN if request == OPEN else CHANGES.get((now, request), now))


def end_if_stopped(engine: Engine) -> None:
    """Make a stop last. Excluding, erasing or retiring lifts it, and newcomers would then be paid.

    A spent budget needs no such help, since only the owner can raise it.
    """
    if engine.stopped_for_all and engine.stop_reason != BUDGET_SPENT:
        _store(engine, ENDED)


def _store(engine: Engine, new: Admission) -> None:
    if new != admission(engine):
        engine.configure({METADATA.name: changed(engine, {"admission": new})})


def exclude(engine: Engine, participant: str, excluded: bool) -> None:
    others = set(engine.settings[EXCLUDED]) - {participant}
    engine.configure({EXCLUDED.name: others | {participant} if excluded else others})


def retire(engine: Engine, index: int, retired: bool) -> None:
    roster = engine.roster
    if not 0 <= index < len(roster):
        raise InputError(f"there is no item number {index}")
    name = roster.names[index]
    if retired:
        engine.retire((name,))
    elif str(name) in stored(engine).get("absent", ()):
        raise InputError(f"{name!r} is missing; put it back, and restart with --update-items")
    else:
        engine.bring_back((name,))
