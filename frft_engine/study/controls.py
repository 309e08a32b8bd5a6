"""What an owner can change while a study runs. Call these inside a transaction of the engine."""

from typing import Final, Literal

from frft_engine.common.errors import InputError
from frft_engine.common.settings import EXCLUDED, METADATA
from frft_engine.engine import Engine
from frft_engine.study.metadata import changed, stored

Admission = Literal["open", "paused", "closed"]
OPEN: Final = "open"
PAUSED: Final = "paused"  # nobody gets a question
CLOSED: Final = "closed"  # only those who have begun get questions


def admission(engine: Engine) -> Admission:
    found: Admission = stored(engine).get("admission", OPEN)
    return found


def admit(engine: Engine, wanted: Admission) -> None:
    engine.configure({METADATA.name: changed(engine, {"admission": wanted})})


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
