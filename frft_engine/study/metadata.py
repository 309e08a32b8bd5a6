"""A study keeps its design, its stimuli and its admission in its session's metadata."""

from hashlib import sha256
from typing import Any, NamedTuple

from frft_engine.common.settings import METADATA
from frft_engine.engine import Engine

KEY = "frft_study"


def stored(engine: Engine) -> dict[str, Any]:
    """The study's part of the metadata, not copied. It is empty for a session made in Python."""
    found: dict[str, Any] = engine.settings[METADATA].get(KEY, {})
    return found


def secret(engine: Engine) -> str:
    """Random, and made when the study is first opened. Participants never get it."""
    return str(stored(engine).get("secret", ""))


def identity(engine: Engine) -> str:
    """By which a page tells this study from another at the same address."""
    return sha256(secret(engine).encode()).hexdigest()[:16]


class Setup(NamedTuple):
    """What a server reads only at its start, so that it must restart if this changes."""

    items: int
    design: dict[str, Any] | None  # None for a session that was made in Python


def setup(engine: Engine) -> Setup:
    return Setup(len(engine.roster), stored(engine).get("design"))


def changed(engine: Engine, changes: dict[str, Any]) -> dict[str, Any]:
    """The session's whole metadata, with these changes to the study's part."""
    return engine.settings[METADATA] | {KEY: stored(engine) | changes}
